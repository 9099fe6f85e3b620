"""Sparklines and charts: one drawing, one row tall or several."""

from collections.abc import Sequence
from typing import NamedTuple

from ..wording import counted
from .series import Series, columns
from .terminal import Line, prose

CHART_ROWS = 10
_STYLES = ("cyan", "magenta", "green", "yellow", "blue", "red")


class Glyphs(NamedTuple):
    spark: str  # from the lowest level to the highest
    partial: str  # a chart's cell, from empty to full
    swing: str
    axis: tuple[str, ...]  # upright, tick, corner, level


UNICODE = Glyphs(spark="▁▂▃▄▅▆▇█", partial=" ▁▂▃▄▅▆▇█", swing="░", axis=tuple("│┤└─"))
ASCII = Glyphs(spark="_.,-=+*#", partial=" __--==##", swing=":", axis=tuple("|++-"))


class Column(NamedTuple):
    level: float
    highest: float


def _trace(series: Series, steps: range, count: int) -> list[Column | None]:
    """Each column shows its highest LR, or a dip that its neighbour's height would hide."""
    trace: list[Column | None] = []
    level = 0.0
    for first, last in columns(steps, count):
        if extremes := series.extremes(first, last):
            (low_step, low), (_, high) = extremes
            hidden_dip = low_step < last and low < high / 2 and level >= 0.9 * high
            level = low if hidden_dip else high
            trace.append(Column(level, high))
        else:
            trace.append(None)
    return trace


def _traces(
    every: Sequence[Series], steps: range, count: int
) -> tuple[list[list[Column | None]], float]:
    traces = [_trace(series, steps, count) for series in every]
    top = max((column.highest for trace in traces for column in trace if column), default=0)
    return traces, top if top > 0 else 1.0


def sparklines(every: Sequence[Series], steps: range, width: int, glyphs: Glyphs) -> list[Line]:
    """One line each, all on the scale from 0 to the highest LR."""
    margin = (
        min(max(len(series.label) for series in every), width // 3) + 1 if len(every) > 1 else 0
    )
    traces, top = _traces(every, steps, min(width, 120) - margin)
    lines = []
    for n, (series, trace) in enumerate(zip(every, traces, strict=True)):
        cells = (glyphs.spark[max(0, round(c.level / top * 7))] if c else " " for c in trace)
        label = series.label[1 - margin :].ljust(margin) if margin else ""
        lines.append(Line(label + "".join(cells).rstrip(), _STYLES[n % len(_STYLES)]))
    return lines


def charts(every: Sequence[Series], steps: range, width: int, glyphs: Glyphs) -> list[Line]:
    """One chart each, on the same axes."""
    margin = len("0.00e+00 ")
    count = min(width, 160) - margin - 1
    traces, top = _traces(every, steps, count)
    rows = CHART_ROWS if len(every) == 1 else 6
    upright, tick, corner, level = glyphs.axis
    ticks = {rows - 1: top, rows // 2 - 1: top / 2}
    lines: list[Line] = []
    for n, (series, trace) in enumerate(zip(every, traces, strict=True)):
        restarts = series.restarts(steps[0], steps[-1])
        cycles = f", {counted(restarts, 'restart')}" if restarts else ""
        lines += prose(f"{series.label}: LR by step{cycles}", "bold")
        for row in reversed(range(rows)):
            label = f"{ticks[row]:.2e} {tick}" if row in ticks else upright
            cells = "".join(_cell(column, rows / top, row, glyphs) for column in trace)
            lines.append(Line(f"{label:>{margin + 1}}{cells}".rstrip(), _STYLES[n % len(_STYLES)]))
        lines.append(Line(f"{'0 ':>{margin}}{corner}{level * len(trace)}"))
        lines.append(Line(" " * (margin + 1) + _step_labels(steps, len(trace)), "dim"))
        if series.warmup and series.warmup in steps:
            at = next(
                n for n, (_, last) in enumerate(columns(steps, count)) if last >= series.warmup
            )
            lines += _marker(margin + 1 + at, f"warmup ends at {series.warmup:,}", width)
        lines.append(Line())
    if any(glyphs.swing in line.text[margin + 1 :] for line in lines if line.style in _STYLES):
        lines += prose(f"{glyphs.swing} the LR also reaches this high within the column", "dim")
        return lines
    return lines[:-1]


def _cell(column: Column | None, scale: float, row: int, glyphs: Glyphs) -> str:
    if column is None:
        return " "
    eighths = round((column.level * scale - row) * 8)
    if (
        eighths < 4
        and (column.highest - column.level) * scale > 1.5
        and column.highest * scale > row + 0.5
    ):
        return glyphs.swing
    return glyphs.partial[min(8, max(0, eighths))]


def _step_labels(steps: range, count: int) -> str:
    first, middle, last = (
        f"{step:,}" for step in (steps[0], (steps[0] + steps[-1] + 1) // 2, steps[-1])
    )
    if len(first) + len(last) >= count:
        first, last = f"{steps[0]:.2g}", f"{steps[-1]:.2g}"
    left = (count - len(middle)) // 2
    if left > max(len(first), len(last)) + 1 and steps[-1] - steps[0] > 1:
        first = first.ljust(left) + middle
    return first + " " + last.rjust(count - len(first) - 1)


def _marker(at: int, text: str, width: int) -> list[Line]:
    if at + len(text) + 2 <= width:
        return [Line(f"{' ' * at}^ {text}")]
    if len(text) < at:
        return [Line(f"{text} ^".rjust(at + 1))]
    return [Line(" " * at + "^"), *prose(text)]
