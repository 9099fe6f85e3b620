"""TOML"""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from ..core.errors import InputError, Unreadable
from .source import DEEPEST, Document
from .values import TOML, KeyPath

_TABLE = re.compile(r"\s*\[+([^\]]*)\]+\s*(#.*)?$")
_KEY = re.compile(r"""\s*([\w."' -]{1,200})=""")


def read_toml(path: Path, text: str) -> Document:
    try:
        data = tomllib.loads(text)
    except RecursionError:
        raise Unreadable(f"{path} is nested more than {DEEPEST} deep") from None
    except ValueError as error:
        raise InputError(f"{path}: not valid TOML: {str(error)[:200]}") from None
    return Document(data, TOML, lines=dict(_lines(text)))


def _lines(text: str) -> Iterator[tuple[KeyPath, int]]:
    """The parser tells no lines."""
    table: KeyPath = ()
    for number, line in enumerate(text.split("\n"), 1):
        if header := _TABLE.match(line):
            table = _path(header[1])
            yield table, number
        elif key := _KEY.match(line):
            yield (*table, *_path(key[1])), number


def _path(dotted: str) -> KeyPath:
    return tuple(part.strip("\"' \t") for part in dotted.split("."))
