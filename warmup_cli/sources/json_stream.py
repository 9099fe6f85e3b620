"""Walks a JSON file that is too large to hold, one value at a time."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from ..core.errors import Unreadable
from .json_files import json_errors

LARGEST_VALUE = 2**20  # characters
_BLANKS = re.compile(r"\s*")


class JsonStream:
    def __init__(self, path: Path, file: TextIO) -> None:
        self._path = path
        self._file = file
        self._text, self._at, self._lines_before = "", 0, 0
        self._is_all_read = False
        self._decode = json.JSONDecoder().raw_decode

    def _next(self) -> str:
        """The next character that is not blank. A whole value can then be read."""
        while True:
            if not self._is_all_read and len(self._text) - self._at < LARGEST_VALUE:
                more = self._file.read(2 * LARGEST_VALUE)
                self._lines_before += self._text.count("\n", 0, self._at)
                self._text, self._at, self._is_all_read = self._text[self._at :] + more, 0, not more
                continue
            if not (character := self._text[self._at : self._at + 1]).isspace():
                return character
            self._at = _BLANKS.match(self._text, self._at).end()  # type: ignore[union-attr]

    def is_at(self, character: str) -> bool:
        return self._next() == character

    def _take(self, *expected: str) -> str:
        if (character := self._next()) not in expected:
            wanted = " or ".join(repr(each) if each else "the end" for each in expected)
            with json_errors(self._path, self._lines_before):
                raise json.JSONDecodeError(f"Expecting {wanted}", self._text, self._at)
        self._at += 1
        return character

    def value(self) -> Any:
        self._next()
        try:
            value, self._at = self._decode(self._text, self._at)
        except (ValueError, RecursionError) as error:
            is_far = getattr(error, "pos", 0) - self._at > LARGEST_VALUE // 2
            if (is_far or "Unterminated" in str(error)) and not self._is_all_read:
                raise Unreadable(f"{self._path} has a value past the limit of 1 MiB") from None
            with json_errors(self._path, self._lines_before):
                raise
        return value

    def _members(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        if self.is_at(closing):
            self._take(closing)
            return
        yield
        while self._take(",", closing) == ",":
            yield

    def items(self) -> Iterator[Any]:
        return (self.value() for _ in self._members("[", "]"))

    def names(self) -> Iterator[Any]:
        """The caller reads the value of each."""
        for _ in self._members("{", "}"):
            key = self.value()
            self._take(":")
            yield key

    def end(self) -> None:
        self._take("")
