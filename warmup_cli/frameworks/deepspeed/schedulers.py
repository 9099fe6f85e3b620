"""deepspeed.runtime.lr_schedules. Its counter is one behind the step."""

import math
from typing import Annotated, get_args

from ...core import phases
from ...core.phases import HOLD, WARMUP, Curve, Phase, chain, level
from ...schedules.arguments import (
    Accepts,
    FloorShare,
    Length,
    Peak,
    Resume,
    Role,
    Start,
    StartAndFloor,
    StartShare,
    int_positive,
    one_of,
)
from ...schedules.library import Library

LIBRARY = Library("deepspeed", roots=("lr_schedules",), has_namesakes=True)

Steps = Annotated[int, Accepts(int_positive, roles=(Role.WARMUP,))]
Type = Annotated[str, one_of("log", "linear")]
_PEAK = get_args(Peak)[1]._replace(
    if_left_out="without warmup_max_lr, WarmupLR peaks at the optimizer's LR only in DeepSpeed"
    " since June 2025; earlier versions peak at 0.001"
)
OptimizersPeak = Annotated[float, _PEAK]


def _curve(
    peak: float, low: float, warmup: int, kind: str, length: float | None, *rest: Phase
) -> Curve:
    if kind == "linear":
        rise = phases.warm_up(warmup, peak, low, origin=1)
    else:
        rise = phases.warm_up(warmup, peak, low, lambda x: math.log(round(x * warmup, 9), warmup))
    later = phases.warmed(rise._replace(start=1), warmup + 1, *rest)
    return Curve(chain(level(WARMUP, 0, low), *later), peak, warmup, length)


@LIBRARY.schedule("WarmupLR")
def warmup_lr(
    optimizer: float,
    warmup_min_lr: Start = 0.0,
    warmup_max_lr: OptimizersPeak = None,  # type: ignore[assignment]  # filled with the optimizer's
    warmup_num_steps: Steps = 1000,
    warmup_type: Type = "log",
    last_batch_iteration: Resume = -1,
) -> Curve:
    """warmup by ln t / ln w, or (t - 1) / w if linear; then flat

    Steps 0 and 1 both use warmup_min_lr, and w is at least 2.
    """
    flat = level(HOLD, 0, warmup_max_lr)
    return _curve(warmup_max_lr, warmup_min_lr, max(2, warmup_num_steps), warmup_type, None, flat)


@LIBRARY.schedule("WarmupDecayLR")
def warmup_decay(
    optimizer: float,
    total_num_steps: Length,
    warmup_min_lr: StartAndFloor = 0.0,
    warmup_max_lr: Peak = 0.001,
    warmup_num_steps: Steps = 1000,
    warmup_type: Type = "log",
    last_batch_iteration: Resume = -1,
) -> Curve:
    """WarmupLR's warmup, then a line down to warmup_min_lr

    Its peak is warmup_max_lr, whatever the optimizer's LR.
    """
    peak, low, warmup = warmup_max_lr, warmup_min_lr, max(2, warmup_num_steps)
    span = max(1, total_num_steps - warmup)
    falling = phases.decay(phases.linear_down, peak, low, total_num_steps + 1 - span, span)
    return _curve(peak, low, warmup, warmup_type, total_num_steps, *falling)


@LIBRARY.schedule("WarmupCosineLR")
def warmup_cosine(
    optimizer: float,
    total_num_steps: Length,
    warmup_min_ratio: StartShare = 0.0,
    warmup_num_steps: Steps = 1000,
    cos_min_ratio: FloorShare = 0.0001,
    warmup_type: Type = "log",
    last_batch_iteration: Resume = -1,
) -> Curve:
    """0, WarmupLR's warmup, then a cosine to lr * cos_min_ratio"""
    warmup, low = max(2, warmup_num_steps), optimizer * warmup_min_ratio
    span = max(1, total_num_steps - warmup)
    falling = phases.decay(phases.cosine_down, optimizer, optimizer * cos_min_ratio, warmup, span)
    curve = _curve(optimizer, low, warmup, warmup_type, total_num_steps, *falling)
    return curve._replace(phases=(level(WARMUP, 0, 0.0), *curve.phases[1:]))
