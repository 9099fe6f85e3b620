"""Lines for people. They are plain text, so nothing in them can become markup or an escape."""

import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TextIO

_WIDEST_PROSE = 100
_MOST_STYLED_LINES = 500


class Line(NamedTuple):
    text: str = ""
    style: str = ""


def width() -> int:
    return max(20, shutil.get_terminal_size().columns)


def can_encode(text: str) -> bool:
    encoding = sys.stdout.encoding
    return text.encode(encoding, "replace").decode(encoding) == text


def printable(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def prose(text: str, style: str = "", indent: str = "", hang: str = "") -> list[Line]:
    lines = textwrap.wrap(
        printable(text),
        min(width(), _WIDEST_PROSE),
        initial_indent=indent,
        subsequent_indent=indent + hang,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return [Line(line, style) for line in lines]


def grid(rows: Sequence[Sequence[str]], align: str) -> list[str]:
    """Aligned columns; `align` has a < or > for each. A cell is never cut."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    template = "  ".join(f"{{:{side}{size}}}" for side, size in zip(align, widths, strict=True))
    return [template.format(*row).rstrip() for row in rows]


def show(lines: Iterable[Line], stream: TextIO | None = None, ascii_only: bool = False) -> None:
    stream = stream or sys.stdout
    lines = [Line(printable(text), style) for text, style in lines]
    if ascii_only:
        lines = [
            Line(text.encode("ascii", "backslashreplace").decode(), style) for text, style in lines
        ]
    if not lines or not stream.isatty() or len(lines) > _MOST_STYLED_LINES:
        stream.write("".join(f"{line.text}\n" for line in lines))
        return
    from rich.console import Console
    from rich.segment import Segment, Segments
    from rich.style import Style

    segments: list[Segment] = []
    for text, style in lines:
        segments += Segment(text, Style.parse(style or "none")), Segment.line()
    Console(file=stream).print(Segments(segments), crop=False)
