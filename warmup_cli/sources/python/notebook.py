"""From a file's text to Python statements: a script is one cell, a notebook several."""

import ast
import re
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...core.errors import InputError, NotRead, Unreadable
from ..json_files import parse_json
from ..values import Place

_WITH_PYTHON = ("time", "capture", "prun", "px")  # cell magics whose body runs once, as it is
_WITH_BASH = ("bash", "sh", "shell", "script")
_MAGIC = re.compile(
    r"(\s*)(?:([\w, ]+)=\s*)?([!%]|\?|\w[\w.]*\?\??$|(?:pip|ls|cd|conda) [^=]*$)(.*)"
)
_CHANGES_VARIABLES = ("run ", "store -r", "load ")


class Cell(NamedTuple):
    number: int | None  # in the notebook, from 1, counting cells of every kind
    statements: list[ast.stmt]
    text: str
    shell: str = ""  # its lines of bash, at their own line numbers
    error: str = ""  # why it is not Python, so that running it would have changed nothing


def parse_python(text: str, place: Place) -> list[ast.stmt]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text).body
    except SyntaxError as error:
        version = "{}.{}".format(*sys.version_info)
        raise NotRead(
            f"{place._replace(line=error.lineno)}: not valid in Python {version}, which runs"
            f" warmup-cli ({error.msg[:80]}); for newer syntax, install it with a newer Python"
        ) from None
    except (RecursionError, MemoryError):
        raise Unreadable(f"{place.file} is nested too deeply") from None
    except ValueError as error:
        raise NotRead(f"{place.file}: not Python ({str(error)[:80]})") from None


def script_cells(path: Path, text: str) -> list[Cell]:
    try:
        return [Cell(None, parse_python(text, Place(str(path))), text)]
    except Unreadable:
        raise
    except InputError:
        python, shell = _without_magics(text)  # as in a script that Colab exported
        return [Cell(None, parse_python(python, Place(str(path))), text, shell)]


def notebook_cells(path: Path, text: str) -> list[Cell]:
    notebook = parse_json(path, text)
    cells = notebook.get("cells") if isinstance(notebook, dict) else None
    if not isinstance(cells, list):
        raise InputError(f"{path} is not a notebook of format 4: it has no cells")
    return [
        _cell(str(path), number, "".join(map(str, source)))
        for number, cell in enumerate(cells, 1)
        if isinstance(cell, dict) and cell.get("cell_type") == "code"
        if isinstance(source := cell.get("source"), str | list)
    ]


def _cell(file: str, number: int, text: str) -> Cell:
    text = text.replace("\r\n", "\n")
    if magic := re.match(r"(\s*(?:#.*\n\s*)*)%%(\w+).*", text):
        body = "\n" * magic[1].count("\n") + text[magic.end() :]
        if magic[2] not in _WITH_PYTHON:
            return Cell(number, [], text, shell=body if magic[2] in _WITH_BASH else "")
        text = body
    python, shell = _without_magics(text)
    errors = []
    # A line that starts with % may also go on with a sum, and Jupyter lets a cell be indented.
    for attempt in dict.fromkeys(
        (text, python, f"if 1:{python}" if python[:1] == "\n" else _dedented(python))
    ):
        try:
            statements = parse_python(attempt, Place(file, cell=number))
            return Cell(number, statements, text, shell if attempt != text else "")
        except Unreadable:
            raise
        except InputError as error:
            errors.append(str(error))
    return Cell(number, [], text, shell, error=errors[min(1, len(errors) - 1)])


def _dedented(text: str) -> str:
    margin = len(text) - len(text.lstrip(" "))
    return "\n".join(line.removeprefix(" " * margin) for line in text.split("\n"))


def _without_magics(text: str) -> tuple[str, str]:
    pairs = list(_lines(text))
    return "\n".join(pair[0] for pair in pairs), "\n".join(pair[1] for pair in pairs)


def _lines(text: str) -> Iterator[tuple[str, str]]:
    """Each line as Python and as bash."""
    goes_on, is_shell = False, False
    for line in text.split("\n"):
        if goes_on:
            yield "", _for_bash(line) if is_shell else ""
        elif magic := _MAGIC.match(line):
            indent, names, sign, rest = magic.groups()
            is_shell = sign == "!" or rest.startswith(("cd ", "env "))
            python = (
                "exec(magic)" if sign == "%" and rest.startswith(_CHANGES_VARIABLES) else "pass"
            )
            if sign == "%" and rest.startswith("time "):
                python = f"{names}= {rest[5:]}" if names else rest[5:].strip()
            elif names:
                python = f"{names}= magic()"
            yield indent + python, _for_bash(re.sub("^env ", "export ", rest)) if is_shell else ""
        else:
            yield line, ""
        goes_on = bool(goes_on or magic) and line.rstrip().endswith("\\")


def _for_bash(line: str) -> str:
    """`{name}` is filled in from Python, which is not followed into bash."""
    return re.sub(r"(?<!\$)\{(\w+)[^{}]*\}", r"${\1}", line)
