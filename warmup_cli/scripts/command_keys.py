"""A command's flags, and the config that they name, as the keys of one document."""

import posixpath
import re
from functools import cached_property
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..settings.quantities import literal
from ..sources.files import Files
from ..sources.flags import Flag, read_flags, why_unknown
from ..sources.shell.words import Command, Word, first_gap, known, spelled
from ..sources.source import Document, Source
from ..sources.values import DASHED_FLAGS, FLAGS, KeyPath, Place, Unknown, Written
from .launchers import Launch

_CONFIG = re.compile(r"\.(ya?ml|json|toml)$")
_NAME_A_CONFIG = ("config", "c", "config_file", "config_path")
_WITH_DASHES = ("timm", "Megatron")
_SHORT = {"timm": {"b": "batch_size", "dr": "decay_rate"}}
_TRL_TRAINERS = {"reward": "Reward"}


def _value(word: Word) -> Any:
    if first_gap(word):
        return Unknown(why_unknown(word, word[0].place.file))
    return None if spelled(word) in ("None", "") else literal(spelled(word))


def _value_of(flag: Flag) -> Any:
    values = list(map(_value, flag.values))
    if flag.doubt:
        return Unknown(flag.doubt)
    return values[0] if len(values) == 1 else values or True


class CommandKeys:
    def __init__(self, command: Command, launch: Launch, files: Files, path: Path) -> None:
        self._command = command
        self._launch = launch
        self._files = files
        self._path = path
        self.flags = read_flags(launch.arguments)
        self.no_config = ""  # why the one that is named cannot be read

    @cached_property
    def config(self) -> Source | None:
        flags = self.flags
        named = (
            value
            for name in _NAME_A_CONFIG
            if name in flags.named
            for value in flags.named[name].values
        )
        listed = [*flags.positional[:1], *named]
        word = next(
            (
                each
                for each in listed
                if _CONFIG.search(spelled(each))
                or (first_gap(each) and self._launch.framework not in ("", "timm"))
            ),
            None,
        )
        if word is None:
            return None
        name, place = known(word), word[0].place
        if name is None:
            self.no_config = f"the config is not known: {why_unknown(word, place.file)}"
        elif posixpath.basename(name) in self._command.rewritten:
            self.no_config = f"the script itself writes {name[:60]}"
        elif path := self._files.find(name, self._path, self._command.folder):
            try:
                return self._files.open(path)
            except InputError as error:
                self.no_config = str(error)
        else:
            self.no_config = f"{name[:60]} is not a file here, beside the script or above it"
        return None

    def document(self, framework: str = "") -> Document:
        syntax = DASHED_FLAGS if framework in _WITH_DASHES else FLAGS
        data: dict[str, Any] = {}
        written: dict[KeyPath, Written] = {}
        if config := self.config:
            data |= config.document.data
            for path, line in config.document.lines.items():
                written[path] = Written(
                    ".".join(path), config.document.syntax, Place(str(config.path), line)
                )
            syntax = syntax if len(self.flags.named) > 1 else config.document.syntax
        overrides = [word for word in self.flags.positional[1:] if re.match(r"\w+=", spelled(word))]
        as_flags = read_flags(
            [(word[0]._replace(text=f"--{word[0].text}"), *word[1:]) for word in overrides]
        )
        for name, flag in (*self.flags.named.items(), *as_flags.named.items()):
            key = _SHORT.get(framework, {}).get(name, name)
            data[key] = _value_of(flag)
            through = next(
                (piece.through for word in flag.values for piece in word if piece.through), ()
            )
            written[key,] = Written(flag.written, FLAGS, flag.place, through)
        if self._launch.framework == "trl":
            from ..frameworks.trl.config import TRAINER

            subcommand = self._launch.subcommand
            data[TRAINER] = _TRL_TRAINERS.get(subcommand, subcommand.upper())
        if self._launch.framework == "swift" and self._launch.subcommand == "rlhf":
            data.setdefault("rlhf_type", "dpo")
        return Document(data, syntax, written=written)

    def source(self, framework: str = "") -> Source:
        return self._files.with_document(self._path, self.document(framework)).open(self._path)
