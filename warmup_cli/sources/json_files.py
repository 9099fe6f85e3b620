"""JSON, and the hjson that DeepSpeed takes in its place."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..core.errors import InputError, Unreadable
from ..wording import shown
from .source import DEEPEST, DEEPEST_KEY, Document
from .values import JSON, KeyPath


class _Pairs(list[tuple[str, Any]]):
    """An object as it was written, repeated keys included."""


def decoded(path: Path, data: bytes) -> str:
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text") from None


def parse_json(path: Path, text: str, **hooks: Any) -> Any:
    with json_errors(path):
        return json.loads(text, **hooks)


@contextmanager
def json_errors(path: Path, lines_before: int = 0) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        line = lines_before + error.lineno
        raise InputError(f"{path}, line {line}: not valid JSON: {_cause(error)}") from None
    except RecursionError:
        raise Unreadable(f"{path} is nested more than {DEEPEST} deep") from None
    except ValueError:
        raise Unreadable(f"{path} holds a number of thousands of digits") from None


def _cause(error: json.JSONDecodeError) -> str:
    found = error.doc[error.pos : error.pos + 40].partition("\n")[0]
    before = error.doc[max(0, error.pos - 200) : error.pos].rstrip()
    if before.endswith(",") and found.startswith(("}", "]")):
        return "a comma before the closing bracket"
    return f"{error.msg} at {shown(found)}"


def read_json(path: Path, data: bytes) -> Document:
    text, only_hjson = decoded(path, data), ""
    try:
        written = parse_json(path, text, object_pairs_hook=_Pairs)
    except Unreadable:
        raise
    except InputError as strict:
        import hjson

        try:
            written, only_hjson = hjson.loads(text, object_pairs_hook=_Pairs), str(strict)
        except (ValueError, ArithmeticError, LookupError, RecursionError):
            raise strict from None
    builder = _Builder(path, text)
    content = builder.built(written, ())
    return Document(
        content, JSON, lines=builder.lines, repeated=builder.repeated, only_hjson=only_hjson
    )


class _Builder:
    """Makes mappings of the pairs. The parsers tell no lines, so it finds each key in the text."""

    def __init__(self, path: Path, text: str) -> None:
        self.lines: dict[KeyPath, int] = {}
        self.repeated: dict[KeyPath, bool] = {}
        self._path = path
        self._text = text
        self._position, self._line = 0, 1

    def built(self, value: Any, at: KeyPath) -> Any:
        if len(at) > DEEPEST:
            raise Unreadable(f"{self._path} is nested more than {DEEPEST} deep")
        if not isinstance(value, list):
            return value
        if not isinstance(value, _Pairs):
            return [self.built(item, (*at, str(n))) for n, item in enumerate(value)]
        mapping: dict[str, Any] = {}
        for key, written in value:
            path, line = (*at, key), self._line_of_next(key)
            item = self.built(written, path)
            if len(path) <= DEEPEST_KEY:
                self.lines[path] = line
                if key in mapping:
                    self.repeated[path] = self.repeated.get(path) or mapping[key] != item
            mapping[key] = item
        return mapping

    def _line_of_next(self, key: str) -> int:
        """Past a key that is written with escapes, lines are no longer told: 0."""
        text, start = self._text, self._position
        while self._line and key and (start := text.find(key, start)) >= 0:
            start += len(key)
            if text[start : start + 20].lstrip("\"' \t").startswith(":"):
                self._line += text.count("\n", self._position, start)
                self._position = start
                return self._line
        self._line = 0
        return 0
