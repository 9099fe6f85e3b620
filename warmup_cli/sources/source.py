"""A file's keys, whatever its syntax."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from ..core.errors import InputError, Missing
from ..wording import shown
from .values import Origin, Syntax, Unit, Unknown, Via

Value = TypeVar("Value")
Default = TypeVar("Default")

KeyPath = tuple[str, ...]

DEEPEST = 100  # levels of a file
DEEPEST_WITH_LINES = 5  # no framework's keys lie deeper


class Document(NamedTuple):
    """What a reader makes of a file."""

    data: dict[str, Any]
    syntax: Syntax
    lines: Mapping[KeyPath, list[int]]  # each line that sets a key; the last one counts


class Source:
    """Looks up dotted keys. A null counts as absent, and errors name the file and the key."""

    def __init__(
        self, path: Path, document: Document, load: Callable[[Path], Document], prefix: KeyPath = ()
    ) -> None:
        self.path = path
        self.document = document
        self.asked: set[str] = set()
        self._load = load
        self._prefix = prefix  # of a section within its file

    def get(self, key: str) -> Any:
        self.asked.add(key)
        value: Any = self.document.data
        for part in key.split("."):
            value = value.get(part) if isinstance(value, dict) else None
        return value

    def has(self, *keys: str) -> bool:
        """Whether any of the keys is set."""
        return self.first(keys) is not None

    def first(self, keys: Iterable[str]) -> str | None:
        return next((key for key in keys if self.get(key) is not None), None)

    def read(
        self, key: str, parse: Callable[[object, str], Value], default: Default
    ) -> Value | Default:
        value = self.get(key)
        if isinstance(value, Unknown):
            raise Missing(f"{self.label(key)} is unknown: {value.reason}")
        return default if value is None else parse(value, self.label(key))

    def label(self, key: str) -> str:
        return f"{self.path}: {key}"

    def lines(self, key: str) -> list[int]:
        return self.document.lines.get(self._path_to(key), [])

    def _path_to(self, key: str) -> KeyPath:
        return (*self._prefix, *key.split("."))

    def origin(self, key: str, unit: Unit | None = None) -> Origin:
        return Origin(
            key,
            via=Via.KEY if self.has(key) else Via.DEFAULT,
            syntax=self.document.syntax,
            file=str(self.path),
            line=max(self.lines(key), default=None),
            unit=unit,
        )

    def section(self, key: str, data: dict[str, Any]) -> "Source":
        """The mapping under a key, as if it were a file of its own."""
        document = self.document._replace(data=data)
        return Source(self.path, document, self._load, prefix=self._path_to(key))

    def linked(self, key: str) -> "Source":
        """The file that a key names, or the section that it holds."""
        value = self.get(key)
        if isinstance(value, dict):
            return self.section(key, value)
        # Trainers look in the working directory; a config is often checked from another.
        name = str(value).strip()
        for path in (Path(name), self.path.parent / name):
            if os.path.isfile(path):
                return Source(path, self._load(path), self._load)
        raise InputError(
            f"{self.label(key)} names {shown(name)}, which is not a file here or beside the config"
        )
