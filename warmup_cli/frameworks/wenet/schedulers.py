"""wenet.utils.scheduler"""

from typing import Annotated

from ...core import phases
from ...core.errors import InputError
from ...core.phases import FLOOR, HOLD, Curve, after, level
from ...schedules.arguments import (
    Accepts,
    Floor,
    Length,
    Maybe,
    MaybeWarmup,
    NeedsOption,
    Positive,
    Resume,
    Role,
    Warmup,
    non_negative,
)
from ...schedules.library import Library
from ...schedules.own import noam_curve
from ...settings.fields import Fields
from ...sources.values import Unit

LIBRARY = Library("wenet")


@LIBRARY.schedule("WarmupLR")
def warmup_lr(optimizer: float, warmup_steps: Warmup = 25000, last_epoch: Resume = -1) -> Curve:
    """lr * min(s / w, sqrt(w / s)), s = t + 1; lr / sqrt(s) if w = 0"""
    return noam_curve(optimizer, warmup_steps)


def _steps(name: str, steps: float | None, share: float | None, total: float) -> float:
    if steps is not None and share is not None:
        raise InputError(f"give {name}_steps or {name}_ratio, not both")
    return int(share * total) if share else steps or 0


@LIBRARY.schedule("NoamHoldAnnealing")
def noam_hold_annealing(
    optimizer: float,
    *,
    max_steps: Length,
    decay_rate: Positive = 0.5,
    min_lr: Floor = 0.0,
    last_epoch: Resume = -1,
    warmup_steps: MaybeWarmup = None,
    warmup_ratio: Annotated[
        float | None, Accepts(non_negative, roles=(Role.WARMUP_SHARE,), unit=Unit.SHARE_OF_LENGTH)
    ] = None,
    hold_steps: Maybe = None,
    hold_ratio: Maybe = None,
) -> Curve:
    """warmup, a hold of h, then lr * (w / (t - h))^decay_rate

    Warmup is lr * (t + 1) / (w + 1). The LR stays above min_lr, and drops to it past max_steps.
    """
    warmup = _steps("warmup", warmup_steps, warmup_ratio, max_steps)
    hold = _steps("hold", hold_steps, hold_ratio, max_steps)
    if warmup < 1:
        raise NeedsOption(
            "it needs a warmup: give warmup_steps, warmup_ratio or {option}", Fields.warmup
        )
    end = max(after(max_steps), warmup + hold)
    falling, floor = phases.inverse_power(optimizer, warmup, hold, decay_rate, min_lr)
    tail = phases.until(end, falling, floor._replace(start=max(floor.start, falling.start)))
    rise = phases.warm_up(warmup + 1, optimizer, origin=-1)
    rest = level(HOLD, 0, optimizer), *tail, level(FLOOR, end, min_lr)
    return Curve(phases.warmed(rise, after(warmup), *rest), optimizer, warmup, max_steps)
