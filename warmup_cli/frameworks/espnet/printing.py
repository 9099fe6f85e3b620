"""A planned curve as `scheduler` and `scheduler_conf`."""

from collections.abc import Iterator, Mapping

from ...core.exact import ceil_div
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
    if not plan.per_epoch or plan.warmup:
        return
    cosine = {"T_max": ceil_div(shape.decay_end, plan.per_epoch), "eta_min": shape.floor or None}
    yield {SCHEDULER: "cosineannealinglr", **under(ARGUMENTS, cosine)}
    if shape.drops:
        epochs = [ceil_div(step, plan.per_epoch) for step in shape.drops]
        stairs = {"milestones": epochs, "gamma": shape.factor}
        yield {SCHEDULER: "multisteplr", **under(ARGUMENTS, stairs)}


PRINTING = Printing(READER, _offers, of_the_schedule=(ARGUMENTS,))
