"""What is the plan for every combination of several values?"""

import contextlib
import math
from itertools import product
from typing import Any, NamedTuple

from ..core.errors import ImpossibleRun, InputError
from ..core.exact import plain
from ..planning.inputs import Inputs
from ..planning.setup import Setup, set_up
from ..settings.fields import OPTIONS, Field, Fields
from ..settings.merge import Settings
from ..settings.quantities import is_group_of_digits, items
from ..wording import shown
from .plan import Plan, plan_of

AXES: tuple[Field[Any], ...] = (
    Fields.batch,
    Fields.accum,
    Fields.epochs,
    Fields.global_batch,
    Fields.world_size,
)
MOST_CELLS = 200_000


class Cell(NamedTuple):
    """One combination, with its plan or the reason why it has none."""

    samples: int | None
    batch: int | None
    world_size: int
    accum: int | None
    epochs: float | None
    global_batch: int | None
    plan: Plan | None
    error: str | None


class Sweep(NamedTuple):
    cells: list[Cell]
    first_possible: Setup | None


def sweep(inputs: Inputs, every_fix: bool = True) -> Sweep:
    """Without `every_fix`, only the first finding of each code has its fix."""
    _refuse_other_lists(inputs)
    axes = {
        field: _items(inputs.options[field.name], inputs.naming(field))
        for field in AXES
        if inputs.options.get(field.name) is not None
    }
    firsts = {field.name: listed[0] for field, listed in axes.items()}
    for field, listed in axes.items():
        if field is Fields.global_batch:
            listed = [inputs.global_batch(item, **firsts) for item in listed]
        axes[field] = [field.read(item, inputs.naming(field)) for item in listed]
    if (size := math.prod(map(len, axes.values()))) > MOST_CELLS:
        raise InputError(f"the sweep has {size:,} cells; the limit is {MOST_CELLS:,}")
    shared = inputs.settings(**{field.name: values[0] for field, values in axes.items()})
    samples = shared.before_adjustments(Fields.samples)
    cells: list[Cell] = []
    first, bad_input = None, None
    seen: set[str] = set()
    for combination in product(*axes.values()):
        values = dict(zip(axes, combination, strict=True))
        settings = shared.with_values(values)
        plan = error = None
        try:
            if inputs.script and inputs.script.works_out_values:
                settings = inputs.settings(**{field.name: value for field, value in values.items()})
            setup = set_up(settings)
            plan = plan_of(setup, without_fix=seen)
            first = first or setup
            if not every_fix:
                seen.update(finding.code for finding in plan.findings)
        except ImpossibleRun as problem:
            error = str(problem)
        except InputError as problem:
            error, bad_input = str(problem), problem
        epochs = values.get(Fields.epochs)
        cells.append(
            Cell(
                samples=samples,
                batch=_unless_bad(settings, Fields.batch),
                world_size=values.get(Fields.world_size)
                or _unless_bad(settings, Fields.world_size)
                or 1,
                accum=values.get(Fields.accum),
                epochs=epochs and plain(epochs),
                global_batch=values.get(Fields.global_batch),
                plan=plan,
                error=error,
            )
        )
    if first is None and bad_input:  # the fault is in what all cells share
        raise bad_input
    return Sweep(cells, first)


def _refuse_other_lists(inputs: Inputs) -> None:
    """Beside real lists, `--steps 100,200` must not be read as one number."""
    for name, field in OPTIONS.items():
        value = inputs.options.get(name)
        if (
            field not in (*AXES, Fields.sched, Fields.ignore)
            and isinstance(value, str)
            and "," in value
        ):
            lists = ", ".join(inputs.naming.each(*AXES))
            raise InputError(
                f"{inputs.naming(field)} takes one value in sweep, so write {shown(value)} without"
                f" a comma; lists are for {lists}"
            )


def _items(given: object, name: str) -> list[Any]:
    listed = given if isinstance(given, list | tuple | range) else [given]
    if isinstance(given, str):
        listed = items(given)
        if any(map(is_group_of_digits, listed)):
            raise InputError(
                f"{name}: in sweep, commas separate values; {shown(given)} is ambiguous"
            )
    if not listed:
        raise InputError(f"{name} lists no value")
    return list(listed)


def _unless_bad(settings: Settings, field: Field[int]) -> int | None:
    with contextlib.suppress(InputError):
        return settings.known(field)
    return None
