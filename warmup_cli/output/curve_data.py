"""A curve for programs. It streams, so memory does not grow with the number of steps."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import count, takewhile

from ..checks.rule import Finding
from ..logs.log import Log
from ..planning.scheduled import ScheduledRun
from .machine import findings_json, write_csv

Column = Callable[[Sequence[float]], Sequence[object]]
_CHUNK = 4096


def _chunks(steps: Sequence[float]) -> Iterator[Sequence[float]]:
    return takewhile(len, (steps[start : start + _CHUNK] for start in count(0, _CHUNK)))


def _write_rows(steps: Sequence[float], columns: Sequence[Column], separator: str) -> None:
    row = separator.join(["%s"] * len(columns)) + "\n"
    for chunk in _chunks(steps):
        # One format for the whole chunk: printing the floats is most of the time.
        cells: list[object] = [None] * (len(chunk) * len(columns))
        for n, column in enumerate(columns):
            cells[n :: len(columns)] = column(chunk)
        sys.stdout.write(row * len(chunk) % tuple(cells))


def write_curve_csv(
    steps: Sequence[float], names: Sequence[str], columns: Sequence[Column]
) -> None:
    write_csv([["step", *names]])
    _write_rows(steps, [list, *columns], ",")


def write_values(steps: Sequence[float], columns: Sequence[Column]) -> None:
    _write_rows(steps, columns, " ")


def write_curve_json(
    steps: Sequence[float],
    runs: Sequence[ScheduledRun],
    log: Log | None,
    findings: Sequence[Finding],
) -> None:
    write = sys.stdout.write

    def write_list(column: Column) -> None:
        write("[")
        for n, chunk in enumerate(_chunks(steps)):
            write((", " if n else "") + json.dumps(column(chunk))[1:-1])
        write("]")

    write(f'{{\n  "total_steps": {runs[0].run.total},\n  "steps": ')
    write_list(list)
    write(',\n  "curves": [')
    for n, scheduled in enumerate(runs):
        write(f'{"," if n else ""}\n    {{"sched": {json.dumps(repr(scheduled.bound))}, "lr": ')
        write_list(scheduled.timeline.lrs)
        write("}")
    write("\n  ],\n")
    if log:
        write(f'  "log": {json.dumps({"steps": log.steps, "lr": log.lrs})},\n')
    write(f'  "findings": {json.dumps(findings_json(findings))}\n}}\n')
