"""The default output of `curve`."""

from collections.abc import Mapping, Sequence

from ..core.errors import InputError
from ..planning.scheduled import ScheduledRun
from ..settings.fields import Fields
from ..wording import counted
from .curve_data import Column
from .plan_table import figure, ticking
from .terminal import Line, grid, prose, width

MOST_ROWS = 100_000


def curve_lines(
    steps: Sequence[float],
    runs: Sequence[ScheduledRun],
    names: Sequence[str],
    columns: Sequence[Column],
    marks: Mapping[int, str],
) -> list[Line]:
    if steps[MOST_ROWS:]:
        raise InputError(f"a table holds at most {MOST_ROWS:,} rows; use --format csv")
    run = runs[0].run
    cells = {"step": [figure(step) for step in steps]}
    if run.sizes.per_epoch:
        cells["epoch"] = [f"{step * 100 // run.sizes.per_epoch / 100:,.2f}" for step in steps]
    lrs = [[f"{lr:.3e}" if lr != "" else "" for lr in column(steps)] for column in columns]
    notes = [marks.get(step, "") if isinstance(step, int) else "" for step in steps]

    def table(heads: Sequence[str]) -> list[str]:
        rows = [(*cells, *heads, ""), *zip(*cells.values(), *lrs, notes, strict=True)]
        return grid(rows, ">" * (len(rows[0]) - 1) + "<")

    texts, titles = table(names), [""] * len(runs)
    if len(runs) > 1:
        titles = [f"{name}: " if "#" in name else "" for name in names]
        if max(map(len, texts)) > width():  # number the columns, and name them above
            titles = [f"[{n}] " for n in range(1, len(runs) + 1)]
            names = [*map(str.strip, titles), *names[len(runs) :]]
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
    for title, scheduled in zip(titles, runs, strict=False):
        assumed = "" if scheduled.settings.given(Fields.sched) else " (assumed)"
        lines += prose(title + scheduled.bound.brief() + assumed, "bold", hang="  ")
    return [
        *lines,
        *prose(_summary(runs), "dim"),
        Line(),
        Line(texts[0], "bold"),
        *rows,
    ]


def _summary(runs: Sequence[ScheduledRun]) -> str:
    parts = [counted(runs[0].run.total, "step")]
    if len({scheduled.warmup for scheduled in runs}) == 1:
        parts.append(f"warmup {runs[0].warmup:,}")
    if len({scheduled.timeline.curve.peak for scheduled in runs}) == 1:
        assumed = " (assumed)" if runs[0].lr_is_assumed else ""
        parts.append(f"peak LR {runs[0].timeline.curve.peak:.4g}{assumed}")
    elif drawn := next((scheduled for scheduled in runs if scheduled.lr_is_assumed), None):
        parts.append(f"LR {drawn.targets.lr:.4g} (assumed)")
    if (
        runs[0].run.sizes.iters
        and runs[0].settings.assumes_one_process
        and runs[0].settings.known(Fields.samples)
    ):
        parts.append("W = 1 (assumed)")
    clocks = {scheduled.timeline.clock.ticks_in(scheduled.run.total) for scheduled in runs}
    if len(clocks) == 1 and clocks != {runs[0].run.total}:
        parts.append(ticking(runs[0]))
    return ", ".join(parts)
