"""A file's keys, whatever its syntax."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from ..core.errors import InputError, Missing
from ..wording import shown
from .values import FLAGS, JSON, NOTHING, KeyPath, Origin, Syntax, Unit, Unknown, Via, Written

if TYPE_CHECKING:
    from .files import Files

Value = TypeVar("Value")
Default = TypeVar("Default")

DEEPEST = 100  # levels of a file
DEEPEST_KEY = 5  # no framework's keys lie deeper
_MOST_REFERENCES = 10  # in a chain
_REFERENCE = re.compile(r"\$\{([\w.]+)\}")


class Document(NamedTuple):
    """What a reader makes of a file."""

    data: dict[str, Any]
    syntax: Syntax
    lines: Mapping[KeyPath, int] = NOTHING
    # For a key that is set twice, whether the two values differ.
    repeated: Mapping[KeyPath, bool] = NOTHING
    # Why strict JSON refuses a file that hjson reads.
    only_hjson: str = ""
    written: Mapping[KeyPath, Written] = NOTHING  # for the keys that a script gave
    saved_class: str = ""  # if these are the attributes of an object that a run saved

    def with_value(self, path: KeyPath, value: object) -> "Document":
        """None removes the key."""
        repeated = {key: differs for key, differs in self.repeated.items() if key != path}
        return self._replace(data=_with_value(self.data, path, value), repeated=repeated)


def _with_value(section: object, path: KeyPath, value: object) -> dict[str, Any]:
    changed = dict(_as_mapping(section) or {})
    key, *rest = path
    if rest:
        changed[key] = _with_value(changed.get(key), tuple(rest), value)
    elif value is None:
        changed.pop(key, None)
    else:
        changed[key] = value
    return changed


def _as_mapping(value: object) -> dict[str, Any] | None:
    """A section may be a JSON string, as on a command line."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        value = json.loads(value)
    return value if isinstance(value, dict) else None


def _within(section: Origin) -> Syntax:
    """A section on a command line is a JSON string."""
    return JSON if section.syntax.name == FLAGS.name else section.syntax


class Source:
    """Looks up dotted keys. A null counts as absent, and errors name the file and the key."""

    def __init__(self, files: "Files", path: Path, section: KeyPath = ()) -> None:
        self.files = files
        self.path = path
        self.document = files.document(path)
        self.asked: set[str] = set()
        self._section = section

    def get(self, key: str) -> Any:
        self.asked.add(key)
        return self._followed(self._at(self._path_to(key)))

    def _path_to(self, key: str) -> KeyPath:
        return (*self._section, *key.split("."))

    def _at(self, path: KeyPath) -> Any:
        value: Any = self.document.data
        for depth, part in enumerate(path):
            if isinstance(value, Unknown):
                return value
            value = (self._mapping(value, path[:depth]) or {}).get(part)
        return value

    def _mapping(self, value: object, path: KeyPath) -> dict[str, Any] | None:
        try:
            return _as_mapping(value)
        except (ValueError, RecursionError):
            label = f"{self.path}: {'.'.join(path)}"
            raise InputError(f"{label} is not valid JSON: {shown(value)}") from None

    def _followed(self, value: Any) -> Any:
        """`${key}` stands for another key of the file."""
        written = value
        for _ in range(_MOST_REFERENCES):
            if not isinstance(value, str) or "${" not in value:
                return value
            reference = _REFERENCE.fullmatch(value.strip())
            if not reference or (value := self._at(tuple(reference[1].split(".")))) is None:
                break
        return Unknown(f"{shown(written)} is not a value of this file")

    def has(self, *keys: str) -> bool:
        """Whether any of the keys is set."""
        self.claim(*keys)
        return self.first(keys) is not None

    def claim(self, *keys: str) -> None:
        """These are the framework's own keys, even where it has no use for their values."""
        self.asked.update(keys)

    def is_set(self, key: str) -> bool:
        """As `has`, for telling what a file is: a section that cannot be read holds nothing."""
        value: Any = self.document.data
        for part in self._path_to(key):
            value = value.get(part) if isinstance(value, dict) else None
        return value is not None

    def first(self, keys: Iterable[str]) -> str | None:
        return next((key for key in keys if self.get(key) is not None), None)

    def read(
        self, key: str, parse: Callable[[object, str], Value], default: Default
    ) -> Value | Default:
        value = self.get(key)
        if isinstance(value, Unknown):
            origin = self.origin(key)
            raise Missing(f"{origin.place}: {origin.name} is unknown, as {value.reason}")
        return default if value is None else parse(value, self.label(key))

    def mapping(self, key: str) -> dict[str, Any]:
        """The keys and values of a section."""
        value = self.read(key, lambda value, name: value, None) or {}
        if (section := self._mapping(value, self._path_to(key))) is None:
            raise InputError(f"{self.label(key)} must hold `key: value` pairs, not {shown(value)}")
        return {str(name): self._followed(item) for name, item in section.items()}

    def leaves(self, enters: Callable[[str], bool]) -> Iterator[tuple[str, Any]]:
        """Each key that is set and is no section, the shallowest first."""
        level = [("", self.document.data)]
        for _ in range(DEEPEST_KEY):
            sections, level = level, []
            for prefix, section in sections:
                for name, value in section.items():
                    if not isinstance(value, dict):
                        yield from [] if value is None else [(f"{prefix}{name}", value)]
                    elif enters(f"{prefix}{name}"):
                        level.append((f"{prefix}{name}.", value))

    def label(self, key: str) -> str:
        written = self.document.written.get(self._path_to(key))
        return f"{written.place}: {written.name}" if written else f"{self.path}: {key}"

    def origin(self, key: str, unit: Unit | None = None) -> Origin:
        path, lines = self._path_to(key), self.document.lines
        is_set = self.has(key)
        syntax, written = self.document.syntax, self.document.written
        # A key within a JSON string is on its string's line.
        enclosing = [path[:depth] for depth in range(len(path), 0, -1)]
        origin = Origin(
            key,
            via=Via.KEY if is_set else Via.DEFAULT,
            syntax=syntax,
            file=str(self.path),
            line=next(filter(None, map(lines.get, enclosing)), None) if is_set else None,
            unit=unit,
            path=path,
            document=str(self.path),
            spelled=syntax.spell(key) if len(path) == 1 else "",
        )
        if not written or not (holder := next(filter(written.get, enclosing), None)):
            return origin
        origin = origin.as_written(written[holder])
        return origin if holder == path else origin._replace(spelled=key, syntax=_within(origin))

    def linked(self, key: str) -> "Source":
        """The file that a key names, or the section that it holds."""
        value = self.read(key, lambda value, name: value, "")
        if self._mapping(value, self._path_to(key)) is not None:
            return Source(self.files, self.path, self._path_to(key))
        name = str(value).strip()
        if (path := self.files.find(name, beside=self.path)) is None:
            raise Missing(
                f"{self.origin(key).place}: {key} names {shown(name)}, which is not a file here,"
                " beside the config or above it. Its keys can change the plan, so it is needed"
            )
        return Source(self.files, path)
