"""The outputs of `sweep`."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from ..answers.plan import FIELDS
from ..answers.sweep import Cell
from ..checks.rule import Finding
from ..core.exact import ceil_div
from ..wording import percent
from .machine import findings_json
from .plan_table import figure
from .terminal import Line, grid, printable, prose, width

_INPUTS = ("samples", "batch", "world_size")
_HEADS = {
    "batch": "B",
    "accum": "A",
    "world_size": "W",
    "epochs": "E",
    "global_batch": "batch",
    "opt_steps_per_epoch": "steps/ep",
    "total_steps": "steps",
    "warmup": "warmup",
    "scheduler_steps": "sched.steps",
    "scheduler_warmup": "sched.warmup",
    "lr": "lr",
}
COLUMNS = (*_INPUTS, *FIELDS)


def _values(cell: Cell) -> tuple[float | None, ...]:
    if cell.plan:
        return (cell.samples, cell.batch, cell.world_size, *cell.plan[:-1])
    given = cell._asdict()
    return tuple(given.get(column) for column in COLUMNS)


def records(cells: Sequence[Cell]) -> Iterator[dict[str, object]]:
    for cell in cells:
        findings = findings_json(cell.plan.findings) if cell.plan else []
        yield dict(zip(COLUMNS, _values(cell), strict=True), findings=findings, error=cell.error)


def csv_rows(cells: Sequence[Cell]) -> Iterator[Sequence[object]]:
    yield (*COLUMNS, "findings", "error")
    for cell in cells:
        # A spreadsheet would take a leading dash for a formula.
        yield (*_values(cell), _codes(cell), cell.error and f"impossible: {printable(cell.error)}")


def _codes(cell: Cell) -> str:
    return " ".join([finding.code for finding in cell.plan.findings]) if cell.plan else ""


def sweep_lines(cells: Sequence[Cell]) -> list[Line]:
    by_column = dict(zip(COLUMNS, zip(*map(_values, cells), strict=True), strict=True))
    shown = {name: by_column[name] for name in _HEADS if any(by_column[name]) or name == "warmup"}
    if (by_column["scheduler_steps"], by_column["scheduler_warmup"]) == (
        by_column["total_steps"],
        by_column["warmup"],
    ):
        shown.pop("scheduler_steps", None)
        shown.pop("scheduler_warmup", None)
    if len(set(by_column["lr"]) - {None}) < 2:
        shown.pop("lr", None)
    texts = {_HEADS[name]: _figures(values, name == "lr") for name, values in shown.items()}
    pairs = zip(by_column["warmup"], by_column["total_steps"], strict=True)
    texts["share"] = ["-" if warmup is None else percent(warmup, total) for warmup, total in pairs]
    heads = sorted(texts, key=lambda head: head in ("sched.steps", "sched.warmup", "lr"))
    room = width()
    # What never changes goes first in a narrow terminal, then what follows from the rest.
    spare = [head for head in "BAWE" if head in texts and len(set(texts[head])) == 1]
    widths = {head: max(len(head), *map(len, texts[head])) for head in heads}
    for head in (*spare, "share", "steps/ep", "batch"):
        if head in heads and sum(widths[kept] + 2 for kept in heads) - 2 > room:
            heads.remove(head)
    top, *rows = grid(
        [heads, *zip(*(texts[head] for head in heads), strict=True)], ">" * len(heads)
    )
    lines = [Line(top, "bold")]
    for cell, row in zip(cells, rows, strict=True):
        remark = f"impossible: {cell.error}" if cell.error else _codes(cell)
        style = "red" if cell.error else "yellow" if remark else ""
        if not remark:
            lines.append(Line(row))
        elif len(row) + len(remark) + 2 <= room or len(cells) > 200:
            lines.append(Line(f"{row}  {remark}", style))
        else:
            lines += Line(row, style), *prose(remark, style, indent="    ")
    return lines


def _figures(values: Sequence[float | None], is_lr: bool) -> list[str]:
    known = {v: "-" if v is None else f"{v:.3g}" if is_lr else figure(v) for v in set(values)}
    return [known[value] for value in values]


def how_to_keep_it_the_same(cells: Sequence[Cell]) -> list[str]:
    """A hint, when more processes are what changes the global batch."""
    planned = [cell for cell in cells if cell.plan and cell.plan.global_batch and cell.batch]
    batches = {cell.plan.global_batch or 0 for cell in planned if cell.plan}
    worlds = {cell.world_size for cell in planned}
    if len(batches) < 2 or len(worlds) < 2 or any(cell.global_batch for cell in planned):
        return []
    unit = math.lcm(*{(cell.batch or 1) * cell.world_size for cell in planned})
    common = ceil_div(min(batches), unit) * unit
    if common > max(batches) or len({cell.plan.total_steps for cell in planned if cell.plan}) < 2:
        return []
    if common == min(batches):
        how = f"To keep them, give --global-batch {common}, which sets A for each row"
    else:
        how = (
            f"Batch {min(batches)} cannot be kept at this B; --global-batch {common} is the least"
            " that fits every row"
        )
    return [f"the global batch grows with W, so the steps shrink. {how}"]


def first_of_each(cells: Sequence[Cell]) -> list[Finding]:
    """One finding for each code, from the first row that has it."""
    firsts: dict[str, tuple[int, Finding]] = {}
    counts: Counter[str] = Counter()
    for row, cell in enumerate(cells, 1):
        for finding in cell.plan.findings if cell.plan else ():
            firsts.setdefault(finding.code, (row, finding))
            counts[finding.code] += 1
    return [
        finding._replace(
            message=f"In {counts[code]:,} of {len(cells):,} rows. Row {row:,}: {finding.message}"
        )
        for code, (row, finding) in firsts.items()
    ]
