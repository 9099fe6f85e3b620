"""YAML, by PyYAML's safe loader."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from ..core.errors import InputError, Unreadable
from ..wording import shown
from .source import DEEPEST, DEEPEST_KEY, Document
from .values import YAML, KeyPath, Unknown

MOST_VALUES = 200_000  # with every alias expanded
MOST_CHARACTERS = 4_000_000  # likewise
LONGEST_NUMBER = 1000


class _Loader(yaml.CSafeLoader):
    """A value under a tag that is not YAML's own is unknown: nothing is built from it."""


_Loader.add_constructor(None, lambda loader, node: Unknown(f"it has the tag {shown(node.tag)}"))


def read_yaml(path: Path, data: bytes) -> Document:
    try:
        _refuse_past_limits(path, yaml.parse(data, _Loader))
        nodes = [node for node in yaml.compose_all(data, _Loader) if node.value != ""]
        if len(nodes) > 1:
            line = nodes[1].start_mark.line + 1
            raise InputError(f"{path}, line {line}: a second YAML document starts; keep one")
        if not nodes or not isinstance(nodes[0], yaml.MappingNode):
            raise InputError(f"{path} holds no `key: value` settings")
        lines: dict[KeyPath, int] = {}
        repeated: dict[KeyPath, bool] = {}
        _note_keys(nodes[0], (), lines, repeated)
        content = _Loader("").construct_document(nodes[0])
        return Document(content, YAML, lines=lines, repeated=repeated)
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


def _note_keys(
    node: yaml.MappingNode, at: KeyPath, lines: dict[KeyPath, int], repeated: dict[KeyPath, bool]
) -> None:
    earlier: dict[str, yaml.Node] = {}
    for key, value in node.value:
        if not isinstance(key, yaml.ScalarNode) or key.value == "<<":
            continue
        path = (*at, key.value)
        lines[path] = key.start_mark.line + 1
        if key.value in earlier:
            repeated[path] = repeated.get(path) or _plain(earlier[key.value]) != _plain(value)
        earlier[key.value] = value
        if isinstance(value, yaml.MappingNode) and len(path) < DEEPEST_KEY:
            _note_keys(value, path, lines, repeated)


def _plain(node: yaml.Node) -> object:
    """A node's text and shape, without its place."""
    if isinstance(node, yaml.MappingNode):
        return [(_plain(key), _plain(value)) for key, value in node.value]
    return list(map(_plain, node.value)) if isinstance(node, yaml.SequenceNode) else node.value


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
    values = characters = 0
    opened: list[tuple[str | None, int, int]] = []
    sizes: dict[str | None, tuple[int, int]] = {}  # by anchor: its values and its characters
    for event in events:
        problem = None
        if isinstance(event, yaml.AliasEvent):
            more_values, more_characters = sizes.get(event.anchor, (1, 0))
            values, characters = values + more_values, characters + more_characters
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, values_before, characters_before = opened.pop()
            sizes[anchor] = values - values_before, characters - characters_before
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values, characters))
            sizes[event.anchor] = MOST_VALUES, 0  # an alias inside itself never ends
            values += 1
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = 1, len(event.value)
            values, characters = values + 1, characters + len(event.value)
            if len(event.value) > LONGEST_NUMBER and event.value.strip("0123456789:_.+-") == "":
                problem = f"a number is longer than {LONGEST_NUMBER:,} digits"
        if len(opened) > DEEPEST:
            problem = f"nested more than {DEEPEST} deep"
        if values > MOST_VALUES:
            problem = f"more than {MOST_VALUES:,} values, with its aliases expanded"
        if characters > MOST_CHARACTERS:
            problem = f"more than {MOST_CHARACTERS:,} characters, with its aliases expanded"
        if problem:
            raise Unreadable(f"{path}, line {event.start_mark.line + 1}: {problem}")
