"""The data in a file that torch.save wrote, such as training_args.bin.

No unpickler runs. The opcodes are only listed, and a class stays a name, so nothing in the file can
be imported or called.
"""

import io
import pickletools
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..core.errors import InputError, Unreadable
from .source import Document
from .values import PYTHON, Unknown

LARGEST_PICKLE = 2**20  # also when unzipped
_MOST_VALUES = 200_000  # with every shared one counted again
_DEEPEST = 10
_LONGEST_NUMBER = 1000  # bits
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False}
_LITERALS = ("INT", "LONG", "FLOAT", "UNICODE", "STRING", "BYTE")  # parts of opcodes' names


class _Made:
    """What calling a class would have made."""

    def __init__(self, name: str, arguments: list[Any]) -> None:
        self.name = name
        self.arguments = arguments
        self.state: dict[str, Any] = {}


def read_pickle(path: Path, data: bytes) -> Document:
    """The attributes of the saved object, or the items of a saved dict."""
    if data.startswith(b"version https://git-lfs"):
        raise InputError(f"{path} is only a Git LFS pointer; `git lfs pull` fetches the file")
    try:
        stream = io.BytesIO(_unzipped(data) if data.startswith(b"PK") else data)
        # Before torch 1.6 there was no zip, and three small pickles came first.
        saved = _loaded(stream)
        for _ in range(3 if type(saved) is int else 0):
            saved = _loaded(stream)
        content = _plain(saved, iter(range(_MOST_VALUES)), depth=0)
    except Unreadable as error:
        raise Unreadable(f"{path} {error}") from None
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, MemoryError):
        content = None
    if not isinstance(content, dict):
        raise InputError(f"{path} is not a file of settings that torch.save wrote, or is damaged")
    return Document(content, PYTHON, saved_class=saved.name if isinstance(saved, _Made) else "dict")


def _unzipped(data: bytes) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            (member,) = (each for each in archive.infolist() if each.filename.endswith("data.pkl"))
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError("only these two can be unzipped a piece at a time")
            pickled = archive.open(member).read(LARGEST_PICKLE + 1)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError) as error:
        raise ValueError(error) from None
    if len(pickled) > LARGEST_PICKLE:
        raise Unreadable(f"unzips to more than the limit of {LARGEST_PICKLE // 2**20} MiB")
    return pickled


def _loaded(stream: io.BytesIO) -> Any:
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[object, Any] = {}
    for opcode, argument, _ in pickletools.genops(stream):
        name, takes = opcode.name, opcode.stack_before
        if name == "MARK":
            marks.append(len(stack))
        elif name.endswith(("PUT", "MEMOIZE")):
            memo[len(memo) if argument is None else argument] = stack[-1]
        elif name.endswith("GET"):
            stack.append(memo[argument])
        elif name not in ("PROTO", "FRAME", "STOP"):
            start = len(stack) - len(takes)
            if pickletools.markobject in takes:
                start = marks.pop() - takes.index(pickletools.markobject)
            operands = stack[start:]
            stack[start:] = [] if name.startswith("POP") else [_result(name, argument, operands)]
    return stack[-1]


def _result(opcode: str, argument: Any, operands: list[Any]) -> Any:
    """Tuples and sets become lists, so nothing nested is ever hashed."""
    if opcode in _CONSTANTS:
        return _CONSTANTS[opcode]
    if opcode in ("GLOBAL", "STACK_GLOBAL"):
        return _Made((argument or operands[1]).rpartition(" ")[2], [])
    if opcode in ("REDUCE", "NEWOBJ", "NEWOBJ_EX"):
        return _Made(operands[0].name, operands[1])
    if opcode in ("EMPTY_DICT", "DICT"):
        return _with_items({}, operands)
    if opcode.startswith("SETITEM"):
        return _with_items(operands[0], operands[1:])
    if opcode == "BUILD":
        operands[0].state = operands[1] if isinstance(operands[1], dict) else {}
        return operands[0]
    if opcode.startswith(("APPEND", "ADDITEMS")):
        (operands[0] if type(operands[0]) is list else []).extend(operands[1:])
        return operands[0]
    if any(part in opcode for part in ("TUPLE", "LIST", "SET")):
        return operands
    return argument if any(part in opcode for part in _LITERALS) else _Made("object", [])


def _with_items(holder: Any, items: list[Any]) -> Any:
    pairs = zip(items[::2], items[1::2], strict=True)
    state = holder.state if isinstance(holder, _Made) else holder
    state.update((key, value) for key, value in pairs if isinstance(key, str))
    return holder


def _plain(value: Any, budget: Iterator[int], depth: int) -> Any:
    """An object becomes its attributes, and an enum its value."""
    if next(budget, None) is None:
        raise Unreadable(f"holds more than the limit of {_MOST_VALUES:,} values")
    if depth > _DEEPEST:  # objects may point back at each other
        return Unknown("it is nested too deep")
    if isinstance(value, _Made) and value.name == "getattr":  # an enum, by Python 3.11.0 to 3.11.3
        return value.arguments[1].lower()
    if isinstance(value, _Made):
        is_enum = len(value.arguments) == 1 and not value.state
        value = value.arguments[0] if is_enum else value.state
        return _plain(value, budget, depth + is_enum)
    if isinstance(value, dict):
        return {key: _plain(item, budget, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item, budget, depth + 1) for item in value]
    is_huge = isinstance(value, int) and value.bit_length() > _LONGEST_NUMBER
    return Unknown("it is a huge number") if is_huge else value
