"""A curve for programs. It streams, so memory does not grow with the number of steps."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import count, takewhile

from ..core.logs import Log
from ..core.settings import Finding
from ..design import Design
from .machine import findings_json, write_csv

Column = Callable[[Sequence[float]], Sequence[object]]
_CHUNK = 4096


def _chunks(steps: Sequence[float]) -> Iterator[Sequence[float]]:
    return takewhile(len, (steps[start : start + _CHUNK] for start in count(0, _CHUNK)))


def write_rows(steps: Sequence[float], columns: Sequence[Column], row: str) -> None:
    """`row` is a template with a field for the step and one for each column."""
    for chunk in _chunks(steps):
        sys.stdout.write("".join(map(row.format, chunk, *(column(chunk) for column in columns))))


def write_curve_csv(
    steps: Sequence[float], names: Sequence[str], columns: Sequence[Column]
) -> None:
    write_csv([["step", *names]])
    write_rows(steps, columns, "{}" + ",{}" * len(columns) + "\n")


def write_values(steps: Sequence[float], columns: Sequence[Column]) -> None:
    write_rows(steps, columns, " ".join(f"{{{n + 1}}}" for n in range(len(columns))) + "\n")


def write_curve_json(
    steps: Sequence[float], designs: Sequence[Design], log: Log | None, findings: Sequence[Finding]
) -> None:
    write = sys.stdout.write

    def write_list(column: Column) -> None:
        write("[")
        for n, chunk in enumerate(_chunks(steps)):
            write(", " * (n > 0) + json.dumps(column(chunk))[1:-1])
        write("]")

    write(f'{{\n  "total_steps": {designs[0].run.total},\n  "steps": ')
    write_list(list)
    write(',\n  "curves": [')
    for n, designed in enumerate(designs):
        write(f'{"," * (n > 0)}\n    {{"sched": {json.dumps(repr(designed.bound))}, "lr": ')
        write_list(designed.timeline.lrs)
        write("}")
    write("\n  ],\n")
    if log:
        write(f'  "log": {json.dumps({"steps": log.steps, "lr": log.lrs})},\n')
    write(f'  "findings": {json.dumps(findings_json(findings))}\n}}\n')
