"""A planned curve in the keys of sd-scripts."""

from collections.abc import Iterator
from itertools import product

from ...schedules.arguments import Role
from ..diffusers.printing import cycles_in, warmup_ticks
from ..keys import Outline
from ..printing import Printing, Shape, Values, changed_arguments
from .config import WITHOUT_DATASET
from .schedule_keys import ARGUMENTS, CLASS, CYCLES, DECAY, FLOOR, POWER, SHAPING, TIMESCALE, TYPE
from .trainer import EPOCHS, MAX_STEPS, WARMUP


def _listed(arguments: Values) -> list[str] | None:
    """Without blanks, which would split a flag's values."""
    return [f"{name}={value!r}".replace(" ", "") for name, value in arguments.items()] or None


def _shapes(plan: Outline, shape: Shape) -> Iterator[Values]:
    bound = plan.schedule
    given = bound.arguments if bound else {}
    if not plan.warmup:
        yield {TYPE.name: "constant"}
    for name in ("constant_with_warmup", "linear", "cosine"):
        yield {TYPE.name: name}
    yield {TYPE.name: "inverse_sqrt", TIMESCALE.name: given.get("timescale")}
    polynomial = {TYPE.name: "polynomial", POWER.name: shape.power}
    yield polynomial
    yield {**polynomial, ARGUMENTS: _listed({"lr_end": shape.floor})}
    if cycles := cycles_in(plan):
        yield {TYPE.name: "cosine_with_restarts", CYCLES.name: cycles}
    halves = round(2 * given.get("num_cycles", 0.5))
    waves = {
        FLOOR.name: shape.share_of_peak(shape.floor),
        CYCLES.name: halves if halves > 1 else None,
    }
    yield {TYPE.name: "cosine_with_min_lr", **waves}
    decay = (shape.decay_end - shape.decay_start) * plan.world_size
    for ticks, kind in product(
        dict.fromkeys((decay, given.get("num_decay_steps", decay))), (None, "linear", "1-sqrt")
    ):
        shaped = _listed({"decay_type": kind} if kind else {})
        yield {TYPE.name: "warmup_stable_decay", DECAY: int(ticks), **waves, ARGUMENTS: shaped}
    if "step_rules" in given:
        rules = _listed({"step_rules": given["step_rules"]})
        yield {TYPE.name: "piecewise_constant", ARGUMENTS: rules}
    if bound and bound.spec.library.prefix == "torch" and Role.PARTS not in bound.spec.roles:
        yield {CLASS.name: bound.spec.names[0], ARGUMENTS: _listed(changed_arguments(bound))}


def _offers(plan: Outline, shape: Shape) -> Iterator[Values]:
    share = [plan.warmup_share] if plan.warmup_share and plan.warmup_share < 1 else []
    for warmup, keys in product([*share, warmup_ticks(plan)], _shapes(plan, shape)):
        yield {WARMUP.name: warmup, **keys}


PRINTING = Printing(
    WITHOUT_DATASET,
    _offers,
    of_the_schedule=(CLASS.name, ARGUMENTS, DECAY, *(key.name for key in SHAPING)),
    of_the_length=(MAX_STEPS.name, EPOCHS.name),
)
