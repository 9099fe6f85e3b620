"""A planned curve as lr_scheduler_type and lr_scheduler_kwargs."""

from collections.abc import Iterator

from ...schedules.arguments import Role
from ..keys import Outline
from ..printing import Printing, Shape, Values, changed_arguments, under
from .config import READER
from .schedule_keys import KWARGS, TYPE, TYPES
from .schedulers import type_of
from .trainer import EPOCHS, MAX_STEPS, WARMUP_RATIO


def types_and_kwargs(plan: Outline, shape: Shape) -> Iterator[tuple[str, Values]]:
    if plan.schedule and (name := type_of(plan.schedule.spec)) in TYPES:
        yield name, changed_arguments(plan.schedule, Role.WARMUP, Role.LENGTH, Role.RESUME)
    for name in ("linear", "cosine", "constant_with_warmup", "inverse_sqrt"):
        yield name, {}
    if shape.floor:
        yield "cosine_with_min_lr", {"min_lr": shape.floor}
    yield "polynomial", {"lr_end": shape.floor, "power": shape.power or 1.0}
    # Both, since LLaMA-Factory has defaults of its own for each.
    lengths = {
        "num_stable_steps": shape.decay_start - (plan.warmup or 0),
        "num_decay_steps": shape.decay_end - shape.decay_start,
    }
    floor = {"min_lr_ratio": shape.share_of_peak(shape.floor)} if shape.floor else {}
    for kind in ("cosine", "linear", "1-sqrt"):
        yield "warmup_stable_decay", {**lengths, "decay_type": kind, **floor}
    period = plan.schedule and plan.schedule.value(Role.PERIOD)
    if isinstance(period, int | float):
        cycles = round((plan.total - (plan.warmup or 0)) / period)
        yield "cosine_with_restarts", {"num_cycles": cycles}


def _offers(plan: Outline, shape: Shape) -> Iterator[Values]:
    for name, kwargs in types_and_kwargs(plan, shape):
        yield {TYPE.name: name, **under(KWARGS, kwargs)}


PRINTING = Printing(
    READER,
    _offers,
    of_the_schedule=(KWARGS,),
    of_the_warmup=(WARMUP_RATIO.name,),
    of_the_length=(MAX_STEPS.name, EPOCHS.name),
)
