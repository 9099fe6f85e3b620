"""JSON"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..wording import shown
from .source import DEEPEST, DEEPEST_WITH_LINES, Document, KeyPath
from .values import JSON

_STRING_OR_NEWLINE = re.compile(r'"(?:[^"\\]|\\.)*+"(?P<colon>(?=\s*:))?|\n')


class _Pairs(list[tuple[str, Any]]):
    """An object as it was written, repeated keys included."""


def parse_json(path: Path, data: bytes, **hooks: Any) -> Any:
    try:
        return json.loads(data, **hooks)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON: {_cause(error)}") from None
    except RecursionError:
        raise InputError(f"{path} is nested more than {DEEPEST} deep") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text") from None
    except ValueError:
        raise InputError(f"{path} holds a number of thousands of digits") from None


def _cause(error: json.JSONDecodeError) -> str:
    found = error.doc[error.pos : error.pos + 40].partition("\n")[0]
    before = error.doc[max(0, error.pos - 200) : error.pos].rstrip()
    if before.endswith(",") and found.startswith(("}", "]")):
        return "a comma before the closing bracket"
    return f"{error.msg} at {shown(found)}"


def read_json(path: Path, data: bytes) -> Document:
    written = parse_json(path, data, object_pairs_hook=_Pairs)
    key_lines = _key_lines(data.decode(json.detect_encoding(data), "replace"))
    lines: dict[KeyPath, list[int]] = {}

    def built(value: Any, at: KeyPath) -> Any:
        if len(at) > DEEPEST:
            raise InputError(f"{path} is nested more than {DEEPEST} deep")
        if isinstance(value, _Pairs):
            mapping = {}
            for key, item in value:
                line = next(key_lines)
                if len(at) < DEEPEST_WITH_LINES:
                    lines.setdefault((*at, key), []).append(line)
                mapping[key] = built(item, (*at, key))
            return mapping
        if isinstance(value, list):
            return [built(item, (*at, str(n))) for n, item in enumerate(value)]
        return value

    return Document(built(written, ()), syntax=JSON, lines=lines)


def _key_lines(text: str) -> Iterator[int]:
    """The line of each key, in the order of the text. The parser does not tell them."""
    line = 1
    for token in _STRING_OR_NEWLINE.finditer(text):
        if token[0] == "\n":
            line += 1
        elif token["colon"] is not None:
            yield line
