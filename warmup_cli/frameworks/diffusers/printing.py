"""A planned curve as the flags of an example script."""

from collections.abc import Iterator
from itertools import product

from ...schedules.arguments import Role
from ..keys import Outline
from ..printing import Printing, Shape, Values
from .config import READER
from .trainer import EPOCHS, MAX_STEPS, SHAPING, TYPE, WARMUP

_CYCLES, _POWER = SHAPING["num_cycles"], SHAPING["power"]


def cycles_in(plan: Outline) -> object:
    """How many a schedule with restarts goes through."""
    if plan.schedule is None:
        return None
    period = plan.schedule.value(Role.PERIOD)
    if isinstance(period, int | float) and period:
        return round((plan.total - (plan.warmup or 0)) / period)
    return plan.schedule.arguments.get("num_cycles")


def warmup_ticks(plan: Outline) -> int:
    """A warmup may end between two steps."""
    steps, bound = plan.warmup or 0, plan.schedule
    ticks = bound.curve.warmup if bound and not bound.spec.is_own else 0
    is_within = (steps - 1) * plan.world_size < ticks <= steps * plan.world_size
    return int(ticks) if is_within else steps * plan.world_size


def _shapes(plan: Outline, shape: Shape) -> Iterator[Values]:
    if not plan.warmup:
        yield {TYPE.name: "constant"}
    for name in ("constant_with_warmup", "linear", "cosine"):
        yield {TYPE.name: name}
    yield {TYPE.name: "polynomial", _POWER.name: shape.power if shape.power != 1 else None}
    if cycles := cycles_in(plan):
        yield {TYPE.name: "cosine_with_restarts", _CYCLES.name: cycles}


def _offers(plan: Outline, shape: Shape) -> Iterator[Values]:
    """Scripts differ in what they multiply the warmup by, and some size epochs wrongly."""
    ticks = warmup_ticks(plan)
    warmups = dict.fromkeys((plan.warmup or 0, ticks // (plan.accum or 1), ticks))
    lengths: list[Values] = [{}, {EPOCHS.name: None, MAX_STEPS.name: plan.total}]
    for length, warmup, keys in product(lengths, warmups, _shapes(plan, shape)):
        yield {**length, WARMUP.name: warmup, **keys}


PRINTING = Printing(
    READER,
    _offers,
    of_the_schedule=(_CYCLES.name, _POWER.name),
    of_the_length=(MAX_STEPS.name, EPOCHS.name),
)
