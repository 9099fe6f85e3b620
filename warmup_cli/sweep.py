"""A plan for every combination of several values."""

import math
from collections.abc import Callable, Mapping
from itertools import product
from typing import Any, NamedTuple

from .core.errors import ImpossibleRun, InputError, shown
from .core.quantities import plain
from .core.selection import is_group_of_digits
from .core.settings import OPTIONS, Settings
from .design import Design, design
from .planner import Plan, plan_of

AXES = ("batch", "accum", "epochs", "global_batch", "world_size")
MOST_CELLS = 200_000


class Inputs(NamedTuple):
    samples: int | None
    batch: int | None
    world_size: int
    accum: int | None
    epochs: float | None
    global_batch: int | None


class Cell(NamedTuple):
    inputs: Inputs
    plan: Plan | None
    error: str | None = None


def _axis(field: str, text: str | None) -> list[Any]:
    if text is None:
        return [None]
    flag, read = OPTIONS[field]
    items = text.strip().removesuffix(",").split(",")
    if any(map(is_group_of_digits, items)):
        raise InputError(f"{flag}: in sweep, commas separate values; {shown(text)} is ambiguous")
    return [read(item, flag) for item in items]


def sweep(
    shared: Settings, lists: Mapping[str, str | None], complete: Callable[[Settings], Settings]
) -> tuple[list[Cell], Design | None]:
    """The cells, and the first design among them. `complete` applies a config, if there is one."""
    axes = [_axis(field, lists[field]) for field in AXES]
    if (size := math.prod(map(len, axes))) > MOST_CELLS:
        raise InputError(f"the sweep has {size:,} cells; the limit is {MOST_CELLS:,}")
    cells: list[Cell] = []
    first, bad_input = None, None
    for batch, accum, epochs, global_batch, world in product(*axes):
        settings = options = shared._replace(
            batch=batch, accum=accum, epochs=epochs, global_batch=global_batch, world_size=world
        )
        plan = error = None
        try:
            designed = design(settings := complete(options))
            first, plan = first or designed, plan_of(designed)
        except InputError as problem:
            error = str(problem)
            bad_input = bad_input if isinstance(problem, ImpossibleRun) else problem
        inputs = Inputs(
            shared.samples,
            settings.batch,
            world or settings.world_size or 1,
            accum,
            epochs and plain(epochs),
            global_batch,
        )
        cells.append(Cell(inputs, plan, error))
    if first is None and bad_input:  # the fault is in what all cells share
        raise bad_input
    return cells, first
