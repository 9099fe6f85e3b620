"""A command's flags, and the config that they name, as the keys of one document."""

import posixpath
import re
from functools import cached_property
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..frameworks.recipe import FOLDER, ConfigReader, NamedScripts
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
_SHORTEST_START = 4  # of a flag: a shorter one fits others too, which are not listed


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
        word = self._config_word()
        if word is None:
            return None
        name, place = known(word), word[0].place
        if name is None:
            self.no_config = f"the config is not known: {why_unknown(word, place.file)}"
        elif posixpath.basename(name := self._config_name(name)) in self._command.rewritten:
            self.no_config = f"the script itself writes {name[:60]}"
        elif path := self._files.find(name, self._path, self._command.folder):
            try:
                return self._open(path)
            except InputError as error:
                self.no_config = str(error)
        else:
            self.no_config = f"{name[-100:]} is not a file here, beside the script or above it"
        return None

    def _config_name(self, written: str) -> str:
        return written

    def _open(self, config: Path) -> Source:
        return self._files.open(config)

    def _config_word(self) -> Word | None:
        flags = self.flags
        named = (
            value
            for name in _NAME_A_CONFIG
            if name in flags.named
            for value in flags.named[name].values
        )
        listed = [*flags.positional[:1], *named]
        return next(
            (
                each
                for each in listed
                if _CONFIG.search(spelled(each))
                or (first_gap(each) and self._launch.framework not in ("", "timm"))
            ),
            None,
        )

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


class NamedScriptKeys(CommandKeys):
    """Of a script whose parser is known."""

    def __init__(self, plain: CommandKeys, scripts: NamedScripts, reader: ConfigReader) -> None:
        super().__init__(plain._command, plain._launch, plain._files, plain._path)
        self.reader = reader
        self._scripts = scripts
        named = {self._in_full(name): flag for name, flag in self.flags.named.items()}
        self.flags = self.flags._replace(named=named)

    def _in_full(self, name: str) -> str:
        longer = [each for each in self._scripts.flags if each.startswith(name)]
        return longer[0] if len(longer) == 1 and len(name) >= _SHORTEST_START else name

    def _config_word(self) -> Word | None:
        flag = self._scripts.config and self.flags.named.get(self._scripts.config[0])
        if flag and flag.doubt:
            self.no_config = f"the config is not known: {flag.doubt}"
            return None
        return next(filter(spelled, flag.values), None) if flag else None

    def _config_name(self, written: str) -> str:
        _, suffix = self._scripts.config or ("", "")
        return written.removesuffix(suffix) + suffix

    def _open(self, config: Path) -> Source:
        document = self.reader.arranged(self._files.document(config))
        return self._files.with_document(config, document).open(config)

    def document(self, framework: str = "") -> Document:
        document = super().document(framework)
        data = document.data | {FOLDER: self._command.folder}
        for name, flag in self.flags.named.items():
            # A script may tell 10 from 10.0.
            if isinstance(data[name], int | float) and flag.values:
                data[name] = spelled(flag.values[0])
        for key in self._scripts.links:
            if posixpath.basename(str(data.get(key))) in self._command.rewritten:
                data[key] = Unknown("the script itself writes that file")
        return document._replace(data=data)
