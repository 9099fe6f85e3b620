"""transformers.optimization, by `lr_scheduler_type` and by function name."""

import math
from collections.abc import Mapping
from typing import Annotated

from ...core import cycles, phases
from ...core.errors import InputError
from ...core.phases import FLOOR, HOLD, Curve, Phase, Slip, level, warm_up, warmed
from ...schedules.arguments import (
    Accepts,
    Floor,
    FloorShare,
    Length,
    MaybeLength,
    MaybeWarmup,
    NeedsOption,
    NonNegative,
    Positive,
    Resume,
    Role,
    Targets,
    Warmup,
    non_negative,
    of_type,
    one_of,
    positive,
)
from ...schedules.library import Library, Spec
from ...settings.fields import Fields
from ...sources.values import Call, Unit

LIBRARY = Library(
    "hf",
    roots=("transformers", "optimization"),
    chains=True,
    module="transformers.optimization",
)

MaybeFloor = Annotated[float | None, Accepts(non_negative, roles=(Role.MIN_LR,))]
MaybeFloorShare = Annotated[
    float | None, Accepts(non_negative, roles=(Role.MIN_LR_SHARE,), unit=Unit.SHARE_OF_LR)
]
MaybeStartShare = Annotated[
    float | None, Accepts(non_negative, roles=(Role.WARMUP_LR,), unit=Unit.SHARE_OF_LR)
]

WITHOUT_KWARGS = ("constant", "constant_with_warmup")  # get_scheduler hands these none
_TYPE_OF_FUNCTION = {
    "get_constant_schedule": "constant",
    "get_constant_schedule_with_warmup": "constant_with_warmup",
    "get_inverse_sqrt_schedule": "inverse_sqrt",
}
_WHOLE_WAVES = Slip("num_cycles", meant=0.5, why="num_cycles counts whole waves, down and up")
_RISES = {
    "linear": phases.linear_up,
    "cosine": phases.cosine_up,
    "1-sqrt": lambda x: phases.sqrt_down(1 - x),
}
_FALLS = {"linear": phases.linear_down, "1-sqrt": phases.sqrt_down}


def type_of(spec: Spec) -> str | None:
    """The lr_scheduler_type that gives the same curve."""
    return _TYPE_OF_FUNCTION.get(spec.names[0], spec.names[0]) if spec.library is LIBRARY else None


def _curve(peak: float, warmup: float, length: float | None, *rest: Phase) -> Curve:
    return Curve(warmed(warm_up(max(1, warmup), peak), warmup, *rest), peak, warmup, length)


def line_between(peak: float, floor: float, warmup: float, length: float) -> Curve:
    span = max(1, length - warmup)
    falling = phases.decay(phases.linear_down, peak, floor, length - span, span)
    return _curve(peak, warmup, length, *falling)


def _wave(peak: float, floor: float, origin: float, span: float, turns: float) -> tuple[Phase, ...]:
    slip = None if turns % 1 == 0.5 else _WHOLE_WAVES
    return cycles.wave(peak, floor, origin, max(1, span), 2 * turns, slip)


def _floor(peak: float, min_lr: float | None, min_lr_rate: float | None) -> float:
    if (min_lr is None) == (min_lr_rate is None):
        raise NeedsOption("give one of min_lr (or {option}) and min_lr_rate", Fields.min_lr)
    return peak * (min_lr_rate or 0) if min_lr is None else min_lr


@LIBRARY.schedule("linear", "get_linear_schedule_with_warmup")
def linear(
    optimizer: float, num_warmup_steps: Warmup, num_training_steps: Length, last_epoch: Resume = -1
) -> Curve:
    """lr * (1 - p), then 0"""
    return line_between(optimizer, 0.0, num_warmup_steps, num_training_steps)


@LIBRARY.schedule("cosine", "get_cosine_schedule_with_warmup")
def cosine(
    optimizer: float,
    num_warmup_steps: Warmup,
    num_training_steps: Length,
    num_cycles: Positive = 0.5,
    last_epoch: Resume = -1,
) -> Curve:
    """lr * C(2 * num_cycles * p); climbs again past its end"""
    return cosine_with_min_lr(
        optimizer, num_warmup_steps, num_training_steps, num_cycles, min_lr=0.0
    )


@LIBRARY.schedule("cosine_with_min_lr", "get_cosine_with_min_lr_schedule_with_warmup")
def cosine_with_min_lr(
    optimizer: float,
    num_warmup_steps: Warmup,
    num_training_steps: Length,
    num_cycles: Positive = 0.5,
    last_epoch: Resume = -1,
    min_lr: MaybeFloor = None,
    min_lr_rate: MaybeFloorShare = None,
) -> Curve:
    """hf.cosine, down to min_lr or to lr * min_lr_rate"""
    floor, span = _floor(optimizer, min_lr, min_lr_rate), num_training_steps - num_warmup_steps
    falling = _wave(optimizer, floor, num_warmup_steps, span, num_cycles)
    return _curve(optimizer, num_warmup_steps, num_training_steps, *falling)


@LIBRARY.schedule(
    "cosine_warmup_with_min_lr", "get_cosine_with_min_lr_schedule_with_warmup_lr_rate"
)
def cosine_warmup_with_min_lr(
    optimizer: float,
    num_warmup_steps: Warmup,
    num_training_steps: Length,
    num_cycles: Positive = 0.5,
    last_epoch: Resume = -1,
    min_lr: MaybeFloor = None,
    min_lr_rate: MaybeFloorShare = None,
    warmup_lr_rate: MaybeStartShare = None,
) -> Curve:
    """hf.cosine_with_min_lr, one step ahead

    With warmup_lr_rate, warmup runs from lr * warmup_lr_rate at step 0 to lr at w - 1.
    """
    warmup, floor = num_warmup_steps, _floor(optimizer, min_lr, min_lr_rate)
    if warmup_lr_rate is None:
        rise = warm_up(max(1, warmup), optimizer, origin=-1)
    else:
        rise = warm_up(max(1, warmup - 1), optimizer, optimizer * warmup_lr_rate)
    falling = _wave(optimizer, floor, warmup - 1, num_training_steps - warmup, num_cycles)
    return Curve(warmed(rise, warmup, *falling), optimizer, warmup, num_training_steps)


@LIBRARY.schedule("cosine_with_restarts", "get_cosine_with_hard_restarts_schedule_with_warmup")
def cosine_with_restarts(
    optimizer: float,
    num_warmup_steps: Warmup,
    num_training_steps: Length,
    num_cycles: Positive = 1,
    last_epoch: Resume = -1,
) -> Curve:
    """num_cycles cosine cycles from lr to 0, then 0; 1 is no restart"""
    warmup, span = num_warmup_steps, max(1, num_training_steps - num_warmup_steps)
    # The same float operations as the library's, which decide the side of a restart.
    layout = cycles.Layout(
        lambda ticks: divmod(num_cycles * (ticks / span), 1.0),
        lambda cycle: cycle * span / num_cycles,
    )
    falling = cycles.restarts(layout, phases.cosine_down, lambda cycle: (optimizer, 0.0), warmup)
    if num_cycles % 1:
        why = "num_cycles leaves its last cycle unfinished"
        falling = falling._replace(slip=Slip("num_cycles", meant=math.ceil(num_cycles), why=why))
    return _curve(optimizer, warmup, num_training_steps, falling, level(FLOOR, warmup + span, 0.0))


@LIBRARY.schedule("polynomial", "get_polynomial_decay_schedule_with_warmup")
def polynomial(
    optimizer: float,
    num_warmup_steps: Warmup,
    num_training_steps: Length,
    lr_end: Floor = 1e-7,
    power: Positive = 1.0,
    last_epoch: Resume = -1,
) -> Curve:
    """lr_end + (lr - lr_end) * (1 - p)^power, then lr_end"""
    if lr_end >= optimizer:
        raise InputError(f"lr_end ({lr_end}) must be below the LR ({optimizer})")
    warmup, span = num_warmup_steps, num_training_steps - num_warmup_steps
    if not span:
        stop = phases.failure(warmup, "it divides by zero when its warmup is its length")
        return _curve(optimizer, warmup, num_training_steps, stop)
    falling = phases.decay(phases.power_down(power), optimizer, lr_end, warmup, span)
    return _curve(optimizer, warmup, num_training_steps, *falling)


@LIBRARY.schedule("get_constant_schedule")
def get_constant(optimizer: float, last_epoch: Resume = -1) -> Curve:
    """lr"""
    return _curve(optimizer, 0, None, level(HOLD, 0, optimizer))


@LIBRARY.schedule("constant")
def constant(
    optimizer: float,
    num_warmup_steps: MaybeWarmup = None,
    num_training_steps: MaybeLength = None,
    last_epoch: Resume = -1,
) -> Curve:
    """lr from step 0: the warmup is ignored"""
    curve = get_constant(optimizer)
    return curve._replace(length=num_training_steps, with_warmup="hf.constant_with_warmup")


@LIBRARY.schedule("get_constant_schedule_with_warmup")
def get_constant_with_warmup(
    optimizer: float, num_warmup_steps: Warmup, last_epoch: Resume = -1
) -> Curve:
    """lr"""
    return _curve(optimizer, num_warmup_steps, None, level(HOLD, 0, optimizer))


@LIBRARY.schedule("constant_with_warmup")
def constant_with_warmup(
    optimizer: float,
    num_warmup_steps: Warmup,
    num_training_steps: MaybeLength = None,
    last_epoch: Resume = -1,
) -> Curve:
    """lr"""
    return get_constant_with_warmup(optimizer, num_warmup_steps)._replace(length=num_training_steps)


@LIBRARY.schedule("get_inverse_sqrt_schedule")
def get_inverse_sqrt(
    optimizer: float,
    num_warmup_steps: Warmup,
    timescale: Annotated[float | None, Accepts(positive)] = None,
    last_epoch: Resume = -1,
) -> Curve:
    """lr * sqrt(s / (t - w + s)); s is timescale, else w, else 10000"""
    scale = timescale or num_warmup_steps or 10_000
    falling, _ = phases.inverse_power(optimizer, scale, num_warmup_steps - scale)
    return _curve(optimizer, num_warmup_steps, None, falling._replace(start=num_warmup_steps))


@LIBRARY.schedule("inverse_sqrt")
def inverse_sqrt(
    optimizer: float,
    num_warmup_steps: Warmup,
    num_training_steps: MaybeLength = None,
    timescale: Annotated[float | None, Accepts(positive)] = None,
    last_epoch: Resume = -1,
) -> Curve:
    """lr * sqrt(s / (t - w + s)); s is timescale, else w, else 10000"""
    curve = get_inverse_sqrt(optimizer, num_warmup_steps, timescale)
    return curve._replace(length=num_training_steps)


def _unless_stable(targets: Targets, given: Mapping[str, object]) -> float | None:
    return None if "num_stable_steps" in given else targets.length


@LIBRARY.schedule("warmup_stable_decay", "get_wsd_schedule")
def warmup_stable_decay(
    optimizer: float,
    num_warmup_steps: Warmup,
    num_decay_steps: NonNegative,
    num_training_steps: Annotated[
        float | None, Accepts(positive, roles=(Role.LENGTH,), fill=_unless_stable)
    ] = None,
    num_stable_steps: Annotated[
        float | None, Accepts(non_negative, roles=(Role.PART_OF_LENGTH,))
    ] = None,
    warmup_type: Annotated[str, one_of(*_RISES)] = "linear",
    decay_type: Annotated[str, one_of(*_RISES)] = "cosine",
    min_lr_ratio: FloorShare = 0,
    num_cycles: Positive = 0.5,
    last_epoch: Resume = -1,
) -> Curve:
    """up from lr * min_lr_ratio, flat, and down over num_decay_steps"""
    warmup, floor = num_warmup_steps, optimizer * min_lr_ratio
    if num_stable_steps is None:
        origin = (num_training_steps or 0) - num_decay_steps
    else:
        origin = warmup + num_stable_steps
    end = origin + num_decay_steps
    if decay_type == "cosine":
        falling = _wave(optimizer, floor, origin, num_decay_steps, num_cycles)
    else:
        falling = phases.decay(
            _FALLS[decay_type], optimizer, floor, origin, max(1, num_decay_steps)
        )
    rise = warm_up(max(1, warmup), optimizer, floor, _RISES[warmup_type])
    rest = level(HOLD, 0, optimizer), *phases.until(end, *falling), level(FLOOR, end, floor)
    return Curve(warmed(rise, warmup, *rest), optimizer, warmup, math.ceil(end) or None)


@LIBRARY.schedule("get_scheduler")
def get_scheduler(
    name: Annotated[str, Accepts(of_type(str, "a quoted lr_scheduler_type"))],
    optimizer: object,
    num_warmup_steps: MaybeWarmup = None,
    num_training_steps: MaybeLength = None,
    scheduler_specific_kwargs: Annotated[
        Mapping[str, object] | None, Accepts(of_type(dict, "a dict"))
    ] = None,
) -> Call:
    """the hf schedule that `name` names"""
    lengths = {"num_warmup_steps": num_warmup_steps, "num_training_steps": num_training_steps}
    keywords: dict[str, object] = {key: n for key, n in lengths.items() if n is not None}
    if name not in WITHOUT_KWARGS:
        keywords |= scheduler_specific_kwargs or {}
    return Call(f"hf.{name}", keywords=keywords)
