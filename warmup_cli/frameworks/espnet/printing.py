"""A planned curve as `scheduler` and `scheduler_conf`."""

from collections.abc import Iterator, Mapping

from ...core.exact import ceil_div
from ...wording import rounded
from ..keys import Outline
from ..printing import Printing, Shape, Values, changed_arguments, under
from .config import EACH_EPOCH, EACH_STEP, READER
from .optimizer_keys import ARGUMENTS, SCHEDULER
from .trainer import WARMUP


def own_or_noam(plan: Outline, names: Mapping[str, str]) -> Iterator[Values]:
    """The planned scheduler, if it is one of `names`; and the warmup that both toolkits have."""
    for name, schedule in names.items():
        if plan.schedule and plan.schedule.spec.name == schedule:
            yield {SCHEDULER: name, **under(ARGUMENTS, changed_arguments(plan.schedule))}
    yield {SCHEDULER: "warmuplr", WARMUP.name: max(1, plan.warmup or 0)}


def _offers(plan: Outline, shape: Shape) -> Iterator[Values]:
    yield from own_or_noam(plan, EACH_STEP | EACH_EPOCH)
    yield {SCHEDULER: "none"}
    if plan.per_epoch and not plan.warmup:
        yield from _by_epochs(plan, shape)
    yield from _by_steps(plan, shape)


def _by_steps(plan: Outline, shape: Shape) -> Iterator[Values]:
    warmup = plan.warmup or 0
    levels = {"max_lr": shape.peak, "min_lr": shape.floor, "warmup_steps": warmup or None}
    if warmup:  # without one, its step 0 is at the floor
        cosine = {"first_cycle_steps": shape.decay_end, **levels}
        yield {SCHEDULER: "cosineannealingwarmuprestarts", **under(ARGUMENTS, cosine)}
    if shape.factor and shape.factor < 1 and not shape.drops:
        last = shape.floor or rounded(shape.peak * shape.factor ** (shape.decay_end - warmup), 12)
        falling = {**levels, "min_lr": last, "total_steps": shape.decay_end}
        falling["warm_from_zero"] = bool(warmup) or None
        yield {SCHEDULER: "exponentialdecaywarmup", **under(ARGUMENTS, falling)}


def _by_epochs(plan: Outline, shape: Shape) -> Iterator[Values]:
    cosine = {"T_max": ceil_div(shape.decay_end, plan.per_epoch), "eta_min": shape.floor or None}
    yield {SCHEDULER: "cosineannealinglr", **under(ARGUMENTS, cosine)}
    if shape.drops:
        epochs = [ceil_div(step, plan.per_epoch) for step in shape.drops]
        stairs = {"milestones": epochs, "gamma": shape.factor}
        yield {SCHEDULER: "multisteplr", **under(ARGUMENTS, stairs)}


PRINTING = Printing(READER, _offers, of_the_schedule=(ARGUMENTS,))
