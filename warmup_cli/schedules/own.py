"""Our own schedules, which fit themselves to the run."""

import math
from typing import Annotated

from ..core import cycles, phases
from ..core.errors import InputError
from ..core.phases import DECAY, FLOOR, HOLD, RISE, Curve, Phase, level, ramp
from ..settings.durations import duration
from .arguments import Accepts, Positive, Role, Targets, list_of, number, one_of, positive, refuse
from .library import Library

LIBRARY = Library("")

_Factor = Annotated[float, Accepts(positive, roles=(Role.FACTOR,))]
_SHAPES = {"linear": phases.linear_down, "cosine": phases.cosine_down, "1-sqrt": phases.sqrt_down}


def _spelled(value: object, name: str) -> object:
    if isinstance(value, str):
        duration(value, name)
        return value
    if isinstance(value, int | float):
        return positive(value, name)
    raise refuse(value, name, 'steps, or a quoted spelling such as "20%"')


def _steps(targets: Targets, value: float | str, name: str) -> float:
    if not isinstance(value, str) and value >= 1:
        return value
    return math.ceil(targets.steps_of(duration(value, name), name))


def _rest(targets: Targets) -> float:
    return max(1, targets.length - targets.warmup)


def _after_warmup(targets: Targets, *rest: Phase | None) -> Curve:
    rise = phases.warm_up(targets.warmup, targets.lr, targets.start)
    return Curve(phases.warmed(rise, targets.warmup, *rest), targets.lr, targets.warmup)


def _decaying(targets: Targets, shape: phases.Shape) -> Curve:
    return _after_warmup(
        targets, *phases.decay(shape, targets.lr, targets.floor, targets.warmup, _rest(targets))
    )


@LIBRARY.schedule("constant", ignores=(Role.MIN_LR,))
def constant(targets: Targets) -> Curve:
    """lr"""
    return _after_warmup(targets, level(HOLD, 0, targets.lr))


@LIBRARY.schedule("linear")
def linear(targets: Targets) -> Curve:
    """min + (lr - min) * (1 - p)"""
    return _decaying(targets, phases.linear_down)


@LIBRARY.schedule("polynomial")
def polynomial(targets: Targets, power: Positive = 2) -> Curve:
    """min + (lr - min) * (1 - p)^power"""
    return _decaying(targets, phases.power_down(power))


@LIBRARY.schedule("cosine")
def cosine(targets: Targets) -> Curve:
    """min + (lr - min) * C(p)"""
    return _decaying(targets, phases.cosine_down)


@LIBRARY.schedule("inverse_sqrt")
def inverse_sqrt(targets: Targets) -> Curve:
    """lr * sqrt(w / t), not below min"""
    tail = phases.inverse_power(targets.lr, max(1, targets.warmup), floor=targets.floor)
    return _after_warmup(targets, level(HOLD, 0, targets.lr), *tail)


@LIBRARY.schedule("noam", ignores=(Role.LR, Role.MIN_LR, Role.WARMUP_LR))
def noam(targets: Targets, d_model: Positive = 512, factor: Positive = 1) -> Curve:
    """factor / sqrt(d_model) * min(s^-0.5, s * w^-1.5), s = t + 1

    The Transformer paper's schedule, from step 0. It sets its own peak, and reads no LR option.
    """
    return noam_curve(factor / math.sqrt(d_model * max(1, targets.warmup)), targets.warmup)


def noam_curve(peak: float, warmup: float) -> Curve:
    """peak * min(s / w, sqrt(w / s)) at s = t + 1."""
    scale = warmup or 1
    rise = phases.warm_up(scale, peak, origin=-1)
    return Curve(phases.chain(rise, *phases.inverse_power(peak, scale, -1)), peak, warmup)


@LIBRARY.schedule("wsd")
def wsd(
    targets: Targets,
    decay: Annotated[float | str, Accepts(_spelled)] = "20%",
    shape: Annotated[str, one_of(*_SHAPES)] = "linear",
) -> Curve:
    """lr, then down to min over the last `decay`

    `decay` takes any spelling of --warmup. The shapes are linear, cosine and 1-sqrt.
    """
    span = min(_steps(targets, decay, "decay"), _rest(targets))
    if not span:
        raise InputError("decay must be at least one step")
    origin = targets.warmup + _rest(targets) - span
    falling = phases.decay(_SHAPES[shape], targets.lr, targets.floor, origin, span)
    return _after_warmup(targets, level(HOLD, 0, targets.lr), *falling)


@LIBRARY.schedule("restarts", "sgdr")
def restarts(
    targets: Targets,
    period: Annotated[
        float | str,
        Accepts(_spelled, roles=(Role.PERIOD,), fill=lambda targets, _: max(1, _rest(targets) / 4)),
    ],
    mul: Annotated[float, Accepts(number("a number from 1 up", lambda x: x >= 1))] = 1,
    decay: _Factor = 1,
) -> Curve:
    """cosine cycles of period * mul^i steps, with peak lr * decay^i

    `period` takes any spelling of --warmup, and is a quarter of T - w unless given.
    """
    steps = _steps(targets, period, "period")
    if not steps:
        raise InputError("period must be at least one step")
    peak, floor, factor = targets.lr, targets.floor, float(decay)

    def levels(cycle: float) -> tuple[float, float]:
        top = peak * factor**cycle
        return top if top > floor else floor, floor

    layout = cycles.growing(steps, mul)
    return _after_warmup(
        targets, cycles.restarts(layout, phases.cosine_down, levels, targets.warmup)
    )


def _milestones(value: object, name: str) -> object:
    return list_of(_spelled)(value if type(value) is list else [value], name)


def _half_and_three_quarters(targets: Targets, given: object) -> list[float]:
    return [targets.warmup + math.ceil(_rest(targets) * share) for share in (0.5, 0.75)]


@LIBRARY.schedule("step")
def step(
    targets: Targets,
    at: Annotated[
        list[float | str],
        Accepts(_milestones, roles=(Role.MILESTONES,), fill=_half_and_three_quarters),
    ],
    gamma: _Factor = 0.1,
) -> Curve:
    """lr, times gamma at each step in `at`, not below min

    `at` is one or a list of any spelling of --warmup, as in ["30ep", "60ep"]. Unless given, the
    drops come half and three quarters of the way from w to T.
    """
    milestones = sorted(_steps(targets, value, "at") for value in at)
    return _after_warmup(targets, cycles.drops(targets.lr, float(gamma), milestones, targets.floor))


def _gamma_to_floor(targets: Targets, given: object) -> float:
    return float((targets.floor / targets.lr or 0.01) ** (1 / _rest(targets)))


@LIBRARY.schedule("exponential")
def exponential(
    targets: Targets,
    gamma: Annotated[float, Accepts(positive, roles=(Role.FACTOR,), fill=_gamma_to_floor)],
) -> Curve:
    """lr * gamma^(t - w), not below min

    Unless given, gamma brings the LR at T to min, or to 1% of lr if min is 0.
    """
    return _after_warmup(
        targets, *cycles.geometric(targets.lr, gamma, targets.warmup, floor=targets.floor)
    )


@LIBRARY.schedule("one_cycle")
def one_cycle(
    targets: Targets,
    pct_start: Annotated[float, Accepts(number("between 0 and 1", lambda x: 0 < x < 1))] = 0.3,
    div_factor: Positive = 25,
    final_div_factor: Positive = 1e4,
) -> Curve:
    """a cosine up from lr / div_factor, and a cosine down

    It ends at its start over final_div_factor, as torch's OneCycleLR does. --warmup, --warmup-lr
    and --min-lr, if given, set the rise, the start and the end.
    """
    rise = targets.warmup if targets.warmup_is_given else max(0, pct_start * targets.length - 1)
    start = targets.lr / div_factor if targets.warmup_lr is None else targets.start
    floor = start / final_div_factor if targets.min_lr is None else targets.floor
    span = max(0, targets.length - 1 - rise) or 1
    parts = phases.chain(
        Phase(RISE, 0, ramp(phases.cosine_up, start, targets.lr, 0, rise)),
        Phase(DECAY, rise, ramp(phases.cosine_down, floor, targets.lr, rise, span), floor=floor),
        level(FLOOR, phases.after(rise + span), floor),
    )
    return Curve(parts, targets.lr, rise)
