"""Typed access to a config's keys. Errors name the file and the key."""

import os
from collections.abc import Callable
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from ..core.errors import InputError, shown
from ..core.quantities import exact, flag, plain
from .files import load_config

T = TypeVar("T")
D = TypeVar("D")


class Keys:
    """Keys are dotted paths. A null counts as absent."""

    def __init__(self, path: Path, data: dict[str, Any], repeated: set[str]) -> None:
        self.path = path
        self.repeated = repeated
        self._data = data
        # A sweep reads the same keys for every cell.
        self.get, self.has = cache(self._look_up), cache(self._has_any)
        self.file, self.name = str(path), path.name
        self._asked: set[str] = set()
        self._links: dict[str, Keys] = {}

    @classmethod
    def load(cls, path: Path) -> "Keys":
        return cls(path, *load_config(path))

    def _look_up(self, key: str) -> Any:
        self._asked.add(key)
        value: Any = self._data
        for part in key.split("."):
            value = value.get(part) if isinstance(value, dict) else None
        return value

    def _has_any(self, *keys: str) -> bool:
        return any(self.get(key) is not None for key in keys)

    def misspelt(self) -> dict[str, str]:
        """Keys that nothing asked for, each with the absent key that it nearly spells."""
        absent = [key for key in self._asked if key not in self._data and len(key) > 8]
        unknown = [key for key in self._data if isinstance(key, str) and key not in self._asked]
        return {
            key: near[0]
            for key in unknown[:1000]
            if (
                alike := [
                    other
                    for other in absent
                    if abs(len(other) - len(key)) < 2 and other[:3] == key[:3]
                ]
            )
            and (near := get_close_matches(key, sorted(alike), n=1, cutoff=0.91))
        }

    def label(self, key: str) -> str:
        return f"{self.file}: {key}"

    def read(self, key: str, parse: Callable[[object, str], T], default: D) -> T | D:
        value = self.get(key)
        return default if value is None else parse(value, self.label(key))

    def is_on(self, key: str) -> bool:
        return self.read(key, flag, False)

    def word(self, key: str, default: str = "") -> str:
        value = self.get(key)
        if isinstance(value, dict | list):
            raise InputError(f"{self.label(key)} must be a name, not {shown(value)}")
        return default if value is None else str(value).strip()

    def arguments(self, key: str) -> dict[str, object]:
        """A section that is handed to a scheduler."""
        section = self.get(key) or {}
        if not isinstance(section, dict):
            raise InputError(
                f"{self.label(key)} must hold `key: value` pairs, not {shown(section)}"
            )
        return {str(name): literal(value) for name, value in section.items() if value is not None}

    def linked(self, key: str) -> "Keys":
        """The file that a key names, or the section that it holds."""
        if key not in self._links:
            value = self.get(key)
            inline = isinstance(value, dict)
            self._links[key] = (
                Keys(self.path, value, set()) if inline else Keys.load(self._find(key))
            )
        return self._links[key]

    def _find(self, key: str) -> Path:
        # Trainers look in the working directory; a config is often checked from another.
        name = self.word(key)
        for path in (Path(name), self.path.parent / name):
            if os.path.isfile(path):
                return path
        raise InputError(
            f"{self.label(key)} names {shown(name)}, which is not a file here or beside the config"
        )


def literal(value: object) -> object:
    """PyYAML leaves 2e-5 and quoted numbers as text, and 3.0 a float."""
    if isinstance(value, list):
        return [literal(item) for item in value]
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    if not isinstance(value, str):
        return value
    number = exact(value)
    if number is not None and -1e300 < number < 1e300:
        return plain(number)
    return {"true": True, "false": False}.get(value.strip().lower(), value.strip())
