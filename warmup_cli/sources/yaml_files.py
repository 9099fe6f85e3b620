"""YAML, by PyYAML's safe loader."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from ..core.errors import InputError
from ..wording import shown
from .source import DEEPEST, DEEPEST_WITH_LINES, Document, KeyPath
from .values import YAML

MOST_VALUES = 200_000  # with every alias expanded
LONGEST_NUMBER = 1000


def read_yaml(path: Path, data: bytes) -> Document:
    try:
        _refuse_past_limits(path, yaml.parse(data, yaml.CSafeLoader))
        loader = yaml.CSafeLoader(data)
        node = loader.get_single_node()
        if not isinstance(node, yaml.MappingNode):
            raise InputError(f"{path} holds no `key: value` settings")
        lines: dict[KeyPath, list[int]] = {}
        _note_lines(node, (), lines)
        return Document(loader.construct_document(node), syntax=YAML, lines=lines)
    except InputError:
        raise
    except yaml.MarkedYAMLError as error:
        raise InputError(_syntax_error(path, data, error)) from None
    except yaml.reader.ReaderError as error:
        number = data.count(b"\n", 0, error.position) + 1
        raise InputError(f"{path}, line {number}: not UTF-8 text ({error.reason})") from None
    except (ValueError, LookupError, AttributeError, TypeError, RecursionError) as error:
        # PyYAML lets these out for values such as 2020-13-45 or `!!bool maybe`.
        raise InputError(f"{path}: a value cannot be read: {str(error)[:100]}") from None


def _note_lines(node: yaml.MappingNode, at: KeyPath, lines: dict[KeyPath, list[int]]) -> None:
    for key, value in node.value:
        if isinstance(key, yaml.ScalarNode):
            lines.setdefault((*at, key.value), []).append(key.start_mark.line + 1)
            if isinstance(value, yaml.MappingNode) and len(at) + 1 < DEEPEST_WITH_LINES:
                _note_lines(value, (*at, key.value), lines)


def _syntax_error(path: Path, data: bytes, error: Any) -> str:
    """Quotes the line, which shows a tab or a no-break space for what it is."""
    lines = data.decode(errors="replace").split("\n")
    number = error.problem_mark.line if error.problem_mark else 0
    problem = " ".join(filter(None, (error.context, error.problem)))[:200]
    for earlier, line in enumerate(lines[: number + 1]):
        if ":\xa0" in line.partition("#")[0]:  # the parser only stumbles on a later line
            number, problem = earlier, "a no-break space follows the colon"
            break
    quoted = shown("".join(lines[number : number + 1]))
    return f"{path}, line {number + 1}: not valid YAML: {problem}, in {quoted}"


def _refuse_past_limits(path: Path, events: Iterable[Any]) -> None:
    """Counts on the parser's events, before anything is built."""

    values = 0
    opened: list[tuple[str | None, int]] = []
    sizes: dict[str | None, int] = {}
    for event in events:
        problem = None
        if isinstance(event, yaml.AliasEvent):
            values += sizes.get(event.anchor, 1)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = values - before
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values))
            sizes[event.anchor] = MOST_VALUES  # an alias inside itself never ends
            values += 1
        elif isinstance(event, yaml.ScalarEvent):
            values += 1
            if len(event.value) > LONGEST_NUMBER and event.value.strip("0123456789:_.+-") == "":
                problem = f"a number is longer than {LONGEST_NUMBER:,} digits"
        if len(opened) > DEEPEST:
            problem = f"nested more than {DEEPEST} deep"
        if values > MOST_VALUES:
            problem = f"more than {MOST_VALUES:,} values, with its aliases expanded"
        if problem:
            raise InputError(f"{path}, line {event.start_mark.line + 1}: {problem}")
