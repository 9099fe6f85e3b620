"""A planned curve as DeepSpeed's `scheduler` section."""

from collections.abc import Iterator

from ...schedules.arguments import Role
from ..keys import Outline
from ..printing import Printing, Shape, Values, changed_arguments, under
from .config import READER
from .trainer import LENGTH, PARAMS, PEAK, TYPE, WARMUP


def _offers(plan: Outline, shape: Shape) -> Iterator[Values]:
    bound = plan.schedule
    if (
        bound
        and bound.spec.library.prefix in ("deepspeed", "torch")
        and not bound.value(Role.PARTS)
    ):
        arguments = changed_arguments(bound, Role.LR)
        if peak := bound.spec.roles.get(Role.LR):
            arguments[peak] = shape.peak
        yield {TYPE.name: bound.spec.names[0], **under(PARAMS, arguments)}
    if not plan.warmup:
        yield {}  # without a scheduler the LR is constant
        floor = {"eta_min": shape.floor} if shape.floor else {}
        yield {TYPE.name: "CosineAnnealingLR", **under(PARAMS, {"T_max": shape.decay_end, **floor})}
    # It refuses a warmup of 0, and warms up along a logarithm unless told otherwise.
    warmup = {WARMUP.name: max(1, plan.warmup or 0), f"{PARAMS}.warmup_type": "linear"}
    length, peak_key = {LENGTH.name: shape.decay_end}, {PEAK.name: shape.peak}
    start = under(PARAMS, {"warmup_min_lr": shape.start or None})
    yield {TYPE.name: "WarmupLR", **warmup, **start, **peak_key}
    low = under(PARAMS, {"warmup_min_lr": shape.floor or None})
    yield {TYPE.name: "WarmupDecayLR", **length, **warmup, **low, **peak_key}
    ratios = {
        "warmup_min_ratio": shape.share_of_peak(shape.start) or None,
        "cos_min_ratio": shape.share_of_peak(shape.floor),
    }
    yield {TYPE.name: "WarmupCosineLR", **length, **warmup, **under(PARAMS, ratios)}


PRINTING = Printing(READER, _offers, of_the_schedule=(TYPE.name, PARAMS))
