"""The default output of `curve`."""

from collections.abc import Mapping, Sequence

from ..core.errors import InputError
from ..design import Design
from .curve_data import Column
from .plan_table import figure, ticking
from .terminal import Line, grid, prose, width

MOST_ROWS = 100_000


def curve_lines(
    steps: Sequence[float],
    designs: Sequence[Design],
    names: Sequence[str],
    columns: Sequence[Column],
    marks: Mapping[int, str],
) -> list[Line]:
    if steps[MOST_ROWS:]:
        raise InputError(f"a table holds at most {MOST_ROWS:,} rows; use --format csv")
    run = designs[0].run
    cells = {"step": [figure(step) for step in steps]}
    if run.sizes.S:
        cells["epoch"] = [f"{step * 100 // run.sizes.S / 100:,.2f}" for step in steps]
    lrs = [[f"{lr:.3e}" if lr != "" else "" for lr in column(steps)] for column in columns]
    notes = [marks.get(step, "") if isinstance(step, int) else "" for step in steps]

    def table(heads: Sequence[str]) -> list[str]:
        rows = [(*cells, *heads, ""), *zip(*cells.values(), *lrs, notes, strict=True)]
        return grid(rows, ">" * (len(rows[0]) - 1) + "<")

    texts, titles = table(names), [""] * len(designs)
    if len(designs) > 1:
        titles = [f"{name}: " if "#" in name else "" for name in names]
        if max(map(len, texts)) > width():  # number the columns, and name them above
            titles = [f"[{n}] " for n in range(1, len(designs) + 1)]
            names = [*map(str.strip, titles), *names[len(designs) :]]
            texts = table(names)
    if max(map(len, texts)) > width() and "epoch" in cells:
        del cells["epoch"]
        texts = table(names)

    rows = list(map(Line, texts[1:]))
    if max(map(len, texts)) > width():  # the names of landmarks go beneath their rows
        named, notes = notes, [""] * len(notes)
        texts = table(names)
        rows = [
            line
            for text, name in zip(texts[1:], named, strict=True)
            for line in (Line(text), *prose(name, "dim", indent="    "))
        ]

    lines = []
    for title, designed in zip(titles, designs, strict=False):
        lines += prose(title + designed.bound.brief(), "bold", hang="  ")
    return [
        *lines,
        *prose(_summary(designs), "dim"),
        Line(),
        Line(texts[0], "bold"),
        *rows,
    ]


def _summary(designs: Sequence[Design]) -> str:
    parts = [f"{designs[0].run.total:,} steps"]
    if len({designed.warmup for designed in designs}) == 1:
        parts.append(f"warmup {designs[0].warmup:,}")
    if len({designed.timeline.curve.peak for designed in designs}) == 1:
        parts.append(f"peak LR {designs[0].timeline.curve.peak:.4g}")
    clocks = {designed.timeline.clock.ticks_in(designed.run.total) for designed in designs}
    if len(clocks) == 1 and clocks != {designs[0].run.total}:
        parts.append(ticking(designs[0]))
    return ", ".join(parts)
