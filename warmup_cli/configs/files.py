"""Loads YAML and JSON files, within stated limits."""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..core.errors import InputError, shown

MIB = 2**20
LARGEST_CONFIG = 2 * MIB
DEEPEST = 100
MOST_VALUES = 200_000  # with every alias expanded
LONGEST_NUMBER = 1000


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            # A pipe has no size to ask for.
            data = file.read(limit + 1) if path.stat().st_size <= limit else None
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', error)}") from None
    if data is None or len(data) > limit:
        raise InputError(f"{path} is larger than the limit of {limit // MIB:,} MiB")
    if not data or data.isspace():
        raise InputError(f"{path} is empty")
    return data


def parse_json(path: Path, data: bytes, **hooks: Any) -> object:
    try:
        return json.loads(data, **hooks)
    except json.JSONDecodeError as error:
        found = error.doc[error.pos : error.pos + 40].partition("\n")[0]
        comma = error.doc[max(0, error.pos - 200) : error.pos].rstrip().endswith(",") and found[
            :1
        ] in ("}", "]")
        problem = (
            "a comma before the closing bracket" if comma else f"{error.msg} at {shown(found)}"
        )
        raise InputError(f"{path}, line {error.lineno}: not valid JSON: {problem}") from None
    except RecursionError:
        raise InputError(f"{path} is nested more than {DEEPEST} deep") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text") from None
    except ValueError:
        raise InputError(f"{path} holds a number of thousands of digits") from None


def load_config(path: Path) -> tuple[dict[str, Any], set[str]]:
    """The file's mapping, and the keys that it sets twice."""
    data = read_bytes(path, LARGEST_CONFIG)
    content, keys = (_json if path.suffix.lower() == ".json" else _yaml)(path, data)
    if not isinstance(content, dict):
        raise InputError(f"{path} holds no `key: value` settings")
    return content, {key for key, times in Counter(keys).items() if times > 1}


def _json(path: Path, data: bytes) -> tuple[object, Iterable[str]]:
    outermost: list[str] = []

    def mapping(pairs: list[tuple[str, object]]) -> dict[str, object]:
        outermost[:] = [key for key, _ in pairs]  # it is the last to close
        return dict(pairs)

    content = parse_json(path, data, object_pairs_hook=mapping)
    level = [content]
    for _ in range(DEEPEST + 1):
        nested = (
            v.values() if isinstance(v, dict) else v for v in level if isinstance(v, dict | list)
        )
        level = [value for values in nested for value in values]
    if level:
        raise InputError(f"{path} is nested more than {DEEPEST} deep")
    return content, outermost


def _yaml(path: Path, data: bytes) -> tuple[object, Iterable[str]]:
    import yaml

    try:
        _refuse_past_limits(path, yaml.parse(data, yaml.CSafeLoader))
        loader = yaml.CSafeLoader(data)
        node = loader.get_single_node()
        if not isinstance(node, yaml.MappingNode):
            return None, ()
        keys = [key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode)]
        return loader.construct_document(node), keys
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
    import yaml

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
