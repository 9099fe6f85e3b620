"""A planned curve in axolotl's keys."""

from collections.abc import Iterator

from ...schedules.arguments import Role
from ..hf.printing import types_and_kwargs
from ..hf.schedule_keys import KWARGS
from ..hf.trainer import MAX_STEPS, WARMUP_RATIO
from ..keys import Outline
from ..printing import Printing, Shape, Values, changed_arguments, under
from .config import READER
from .schedule_keys import FLOOR, OWN_SCHEDULE_KEYS, TYPE
from .trainer import EPOCHS


def _offers(plan: Outline, shape: Shape) -> Iterator[Values]:
    if shape.floor:
        yield {TYPE.name: "cosine", FLOOR: shape.share_of_peak(shape.floor)}
    for name, kwargs in types_and_kwargs(plan, shape):
        yield {TYPE.name: name, **under(KWARGS, kwargs)}
    if plan.schedule and plan.schedule.spec.names[0] in ("OneCycleLR", "one_cycle"):
        arguments = changed_arguments(plan.schedule, Role.LR, Role.LENGTH, Role.PART_OF_LENGTH)
        arguments["pct_start"] = plan.schedule.arguments["pct_start"]
        arguments.pop("epochs", None)
        yield {TYPE.name: "one_cycle", **under(KWARGS, arguments)}


PRINTING = Printing(
    READER,
    _offers,
    of_the_schedule=(KWARGS, FLOOR, *OWN_SCHEDULE_KEYS),
    of_the_warmup=(WARMUP_RATIO.name,),
    of_the_length=(MAX_STEPS.name, EPOCHS.name),
)
