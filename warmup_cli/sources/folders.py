"""Finds the files of a repository that may set up a run, without parsing any."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from ..core.errors import InputError, Unreadable
from .files import LARGEST_FILE, Files
from .kinds import BY_SUFFIX, FileKind, kind_by_name

_NEVER_ENTERED = ("node_modules", "__pycache__", "site-packages")
_MARKS_AN_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")
_OF_A_LAUNCH = ("python", "torchrun", "accelerate", "deepspeed", "train", "swift", "trl", "--")
_OF_PYTHON = re.compile(
    r"TrainingArguments|\b(trl|lightning|pytorch_lightning)\b|\.step\(|\boptim\b|_optimizer\("
)
_HINTS_OF_PYTHON = ("TrainingArguments", "trl", "lightning", ".step(", "optim")  # quicker to find
_OF_A_CONFIG = ("batch", "epoch", "learning_rate", "lr", "warmup", "max_steps")


def walk(folder: Path) -> Iterator[tuple[str, list[str]]]:
    """Each folder and its files, in a fixed order. What is hidden or installed is left out."""
    for parent, folders, names in os.walk(folder):
        if any(mark in names or mark in folders for mark in _MARKS_AN_ENVIRONMENT):
            folders.clear()
            continue
        folders[:] = sorted(f for f in folders if f[0] != "." and f not in _NEVER_ENTERED)
        yield parent, sorted(name for name in names if name[0] != ".")


def candidates_in(folder: Path) -> Iterator[Path]:
    for parent, names in walk(folder):
        for name in names:
            if name[name.rfind(".") :].lower() in BY_SUFFIX:
                yield Path(parent, name)


def may_train(path: Path, files: Files) -> bool:
    """Whether it has any of the words without which no reader would find a run."""
    kind = kind_by_name(path)
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe would never end
        return False
    try:
        text = files.text(path)
    except Unreadable:
        is_data = os.path.isfile(path) and os.path.getsize(path) > LARGEST_FILE
        if os.path.islink(path) or (is_data and not (kind and kind.is_script)):
            return False
        raise
    except InputError:  # it is empty
        return False
    kind = kind or files.kind(path)
    is_python = any(map(text.__contains__, _HINTS_OF_PYTHON)) and bool(_OF_PYTHON.search(text))
    if kind is FileKind.PYTHON:
        return is_python
    if kind is FileKind.NOTEBOOK:
        return is_python or "learning_rate" in text or "train" in text
    return any(map(text.__contains__, _OF_A_LAUNCH if kind is FileKind.SHELL else _OF_A_CONFIG))


def names_in(folder: Path) -> list[str] | None:
    """None if it is no folder that can be listed."""
    try:
        return sorted(os.listdir(folder))
    except (OSError, ValueError):
        return None
