"""espnet2.schedulers"""

import math
from itertools import pairwise
from typing import Annotated

from ...core import cycles, phases
from ...core.errors import InputError
from ...core.phases import DECAY, FLOOR, HOLD, WARMUP, Curve, Lr, Phase, Slip, after, level
from ...schedules.arguments import (
    Accepts,
    Factor,
    Flag,
    Ignored,
    Length,
    NeedsOption,
    NonNegative,
    Peak,
    Resume,
    Role,
    StartAndFloor,
    Warmup,
    list_of,
    non_negative,
    number,
    positive,
    share,
    whole,
    whole_positive,
)
from ...schedules.library import Library
from ...schedules.own import noam_curve
from ...settings.fields import Fields
from ...sources.values import Unit
from ..run import DEFAULT_LR
from .cycle_lengths import Cycles

LIBRARY = Library("espnet", roots=("espnet2",), has_namesakes=True)

Steps = Annotated[float, Accepts(positive, roles=(Role.WARMUP,))]
# Most classes named NoamLR take the warmup in its place.
ModelSize = Annotated[float, Accepts(positive, usual=lambda size: size % 64 == 0 and size <= 2048)]
Share = Annotated[float, Accepts(share)]
Points = Annotated[list[float], Accepts(list_of(non_negative))]
# For the classes that do not go on from last_epoch as their first run would have.
FromTheStart = Annotated[
    int, Accepts(number("-1, as this class does not resume by it", lambda x: x == -1))
]

_scale = number("above 0 and at most 1", lambda x: 0 < x <= 1)
_STEEP_DROPS = Slip("gamma", meant=0.99, why="gamma applies again every step_size epochs")
_EPOCH_OF_ITS_OWN = "espnet.WarmupStepLR takes an epoch to be 10,000 steps; steps_per_epoch sets it"


def _at_whole_ticks(lr: Lr) -> Lr:
    """For a class that follows another curve once it is told a fraction of an epoch."""

    def checked(tick: float) -> float:
        if tick % 1:
            raise InputError("the curve of this ESPnet scheduler is known only at whole steps")
        return lr(tick)

    return checked


def _exponential(peak: float, ratio: float, origin: float, span: float) -> Lr:
    """Falls by `ratio` in `span` ticks. A factor for one tick would lose digits in a long run."""
    rate = math.log(ratio) / span
    return lambda t: peak * math.exp(rate * (t - origin))


@LIBRARY.schedule("WarmupLR")
def warmup_lr(optimizer: float, warmup_steps: Steps = 25000, last_epoch: Resume = -1) -> Curve:
    """lr * min(s / w, sqrt(w / s)), s = t + 1"""
    return noam_curve(optimizer, warmup_steps)


@LIBRARY.schedule("NoamLR")
def noam_lr(
    optimizer: float,
    model_size: ModelSize = 320,
    warmup_steps: Steps = 25000,
    last_epoch: Resume = -1,
) -> Curve:
    """espnet.WarmupLR with the peak lr / sqrt(model_size * w)"""
    return noam_curve(optimizer / math.sqrt(model_size * warmup_steps), warmup_steps)


@LIBRARY.schedule("CosineAnnealingWarmupRestarts")
def cosine_annealing_warmup_restarts(
    optimizer: float,
    first_cycle_steps: Annotated[
        int,
        Accepts(
            whole_positive,
            roles=(Role.LENGTH, Role.PERIOD),
            fill=lambda targets, given: targets.length,
        ),
    ],
    cycle_mult: NonNegative = 1.0,
    max_lr: Peak = 0.1,
    min_lr: StartAndFloor = 0.001,
    warmup_steps: Annotated[int, Accepts(whole, roles=(Role.WARMUP,))] = 0,
    gamma: Factor = 1.0,
    last_epoch: FromTheStart = -1,
) -> Curve:
    """endless cycles: warmup from min_lr to max_lr * gamma^i, and a cosine back

    Each cosine is cycle_mult times as long as the one before, rounded down. Step 0 has min_lr even
    without a warmup. The optimizer's LR is not used.
    """
    if warmup_steps >= first_cycle_steps:
        raise InputError("warmup_steps must be below first_cycle_steps")
    layout = Cycles(int(first_cycle_steps), int(warmup_steps), cycle_mult)

    def lr(t: float) -> float:
        cycle, since, decay = layout.locate(t)
        gap = max_lr * float(gamma) ** cycle - min_lr
        if since < warmup_steps:
            return min_lr + gap * since / warmup_steps
        return min_lr + gap * phases.cosine_down((since - warmup_steps) / decay)

    cycling = lr if cycle_mult == 1 else _at_whole_ticks(lr)
    parts = phases.warmed(
        Phase(WARMUP, 0, lr) if warmup_steps else level(HOLD, 0, min_lr),
        warmup_steps or after(0),
        Phase(DECAY, 0, cycling, floor=min_lr, turns=layout.turns()),
        phases.failure(layout.run_out_at, "its cycles have shrunk to nothing, and it divides by 0"),
    )
    return Curve(parts, max_lr, warmup_steps, first_cycle_steps)


@LIBRARY.schedule("PiecewiseLinearWarmupLR")
def piecewise_linear_warmup_lr(
    optimizer: float,
    warmup_steps_list: Points = [0, 25000],  # noqa: B006
    warmup_lr_list: Points = [0.0, 0.001],  # noqa: B006
    last_epoch: Resume = -1,
) -> Curve:
    """lines through the listed points, then lr * sqrt(w / s), s = t + 1

    w is the last of warmup_steps_list. The LR jumps there unless warmup_lr_list ends at lr.
    """
    if len(warmup_steps_list) != len(warmup_lr_list):
        raise InputError("warmup_steps_list and warmup_lr_list must be equally long")
    if not any(warmup_steps_list) or any(a >= b for a, b in pairwise(warmup_steps_list)):
        raise InputError("warmup_steps_list must rise, and end above 0")
    warmup = warmup_steps_list[-1]
    points = zip(warmup_steps_list, warmup_lr_list, strict=True)
    lines = (
        Phase(WARMUP, start - 1, phases.ramp(phases.linear_up, low, high, start - 1, end - start))
        for (start, low), (end, high) in pairwise(points)
    )
    falling, _ = phases.inverse_power(optimizer, warmup, origin=-1)
    parts = phases.chain(
        level(WARMUP, 0, warmup_lr_list[0]), *lines, falling._replace(start=after(warmup - 1))
    )
    return Curve(parts, max(optimizer, *warmup_lr_list), warmup)


@LIBRARY.schedule("ExponentialDecayWarmup")
def exponential_decay_warmup(
    optimizer: float,
    max_lr: Peak,
    min_lr: Annotated[float, Accepts(positive, roles=(Role.MIN_LR,), usual=lambda lr: lr < 1)],
    total_steps: Length,
    warmup_steps: Warmup = 0,
    warm_from_zero: Flag = False,
    last_epoch: FromTheStart = -1,
) -> Curve:
    """max_lr * (min_lr / max_lr)^p, which falls on past T

    With warm_from_zero, step 0 has LR 0 and the warmup is max_lr * (t + 1) / w. Without it nothing
    rises: step 0 has max_lr, and the rest of warmup_steps have the optimizer's LR.
    """
    if warmup_steps >= total_steps:
        raise InputError("warmup_steps must be below total_steps")
    ratio, span = min_lr / max_lr, total_steps - warmup_steps
    smooth = _exponential(max_lr, ratio, warmup_steps, span)

    def falling(t: float) -> float:
        return smooth(math.floor(t))

    start = max(math.ceil(warmup_steps), after(0))
    parts, peak = [level(HOLD, 0, 0.0 if warm_from_zero else max_lr)], max_lr
    if warm_from_zero and warmup_steps:
        parts = [Phase(WARMUP, 0, lambda t: max_lr * (t // 1 + 1) / warmup_steps if t else 0.0)]
    elif warmup_steps > 1:
        if optimizer is DEFAULT_LR:  # beside max_lr, no note would say that it was assumed
            raise NeedsOption(
                "it holds the optimizer's LR for warmup_steps: give {option}", Fields.lr
            )
        parts.append(level(HOLD, after(0), optimizer))
        peak = max(max_lr, optimizer)
    parts.append(Phase(DECAY, start, falling, floor=min_lr))
    if ratio < 1:
        vanished = warmup_steps + span * max(1, math.log(phases.VANISHED, ratio))
        parts.append(Phase(FLOOR, vanished, falling, floor=0.0))
    return Curve(phases.chain(*parts), peak, warmup_steps if warm_from_zero else 0, total_steps)


@LIBRARY.schedule("TristageLR")
def tristage_lr(
    optimizer: float,
    max_steps: Length = 25000,
    warmup_ratio: Annotated[
        float, Accepts(share, roles=(Role.WARMUP_SHARE,), unit=Unit.SHARE_OF_LENGTH)
    ] = 0.1,
    hold_ratio: Share = 0.4,
    decay_ratio: Annotated[float, Accepts(share, roles=(Role.DECAY_SHARE,))] = 0.5,
    init_lr_scale: Annotated[
        float, Accepts(_scale, roles=(Role.WARMUP_LR,), unit=Unit.SHARE_OF_LR)
    ] = 0.01,
    final_lr_scale: Annotated[
        float, Accepts(_scale, roles=(Role.MIN_LR,), unit=Unit.SHARE_OF_LR)
    ] = 0.01,
    last_epoch: Resume = -1,
) -> Curve:
    """warmup, a hold, and an exponential decay to lr * final_lr_scale

    The ratios are shares of max_steps, and must add up to 1. Warmup is from lr * init_lr_scale.
    It counts from 1, so each stage ends a step early.
    """
    if not math.isclose(warmup_ratio + hold_ratio + decay_ratio, 1):
        raise InputError("warmup_ratio, hold_ratio and decay_ratio must add up to 1")
    length = int(max_steps)
    warmup = int(length * warmup_ratio)
    held_until = warmup + int(length * hold_ratio)
    parts = [
        phases.warm_up(warmup, optimizer, optimizer * init_lr_scale, origin=-1),
        level(HOLD, warmup - 1, optimizer),
    ]
    if held_until < length:
        floor = optimizer * final_lr_scale
        falling = _exponential(optimizer, final_lr_scale, held_until - 1, length - held_until)
        parts += Phase(DECAY, held_until - 1, falling, floor=floor), level(FLOOR, length - 1, floor)
    return Curve(phases.chain(*parts), optimizer, warmup, length)


@LIBRARY.schedule("WarmupStepLR")
def warmup_step_lr(
    optimizer: float,
    warmup_steps: Steps = 25000,
    steps_per_epoch: Annotated[
        int, Accepts(whole_positive, roles=(Role.PERIOD,), if_left_out=_EPOCH_OF_ITS_OWN)
    ] = 10000,
    step_size: Annotated[int, Accepts(whole_positive)] = 1,
    gamma: Factor = 0.1,
    last_epoch: Ignored = -1,
) -> Curve:
    """lr * (t + 1) / w, then times gamma every step_size epochs

    Its epochs are steps_per_epoch steps, whatever the run's are. They count from the start of the
    one in which warmup ends, and each drop comes a step early.
    """
    origin = warmup_steps // steps_per_epoch * steps_per_epoch - 1
    stairs, vanished = cycles.geometric(optimizer, gamma, origin, steps_per_epoch * step_size)
    vanished = vanished and vanished._replace(slip=_STEEP_DROPS)
    rise = phases.warm_up(warmup_steps, optimizer, origin=-1)
    parts = phases.warmed(rise, after(warmup_steps - 1), stairs, vanished)
    counting = tuple(part._replace(lr=_at_whole_ticks(part.lr)) for part in parts)
    return Curve(counting, optimizer, warmup_steps)
