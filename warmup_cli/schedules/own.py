"""Our own schedules, which fit themselves to the run."""

import math
from typing import Annotated

from ..core import cycles, phases
from ..core.errors import InputError
from ..core.phases import DECAY, FLOOR, HOLD, RISE, Curve, Phase, level, ramp
from ..core.spelling import stretch
from ..core.warmup import steps_of
from .arguments import Fit, Kind, Positive, list_of, number, one_of, positive, refuse
from .library import Library

LIBRARY = Library("")

_SHAPES = {"linear": phases.linear_down, "cosine": phases.cosine_down, "1-sqrt": phases.sqrt_down}


def _spelled(value: object, name: str) -> object:
    if isinstance(value, str):
        stretch(value, name)
        return value
    if isinstance(value, int | float):
        return positive(value, name)
    raise refuse(value, name, 'steps, or a quoted spelling such as "20%"')


def _steps(fit: Fit, value: float | str, name: str) -> float:
    if not isinstance(value, str) and value >= 1:
        return value
    return math.ceil(steps_of(stretch(value, name), fit.run, name))


def _rest(fit: Fit) -> float:
    return max(1, fit.length - fit.warmup)


def _after_warmup(fit: Fit, *rest: Phase | None) -> Curve:
    rise = phases.warm_up(fit.warmup, fit.lr, fit.warmup_lr)
    return Curve(phases.warmed(rise, fit.warmup, *rest), fit.lr, fit.warmup)


def _decaying(fit: Fit, shape: phases.Shape) -> Curve:
    return _after_warmup(fit, *phases.decay(shape, fit.lr, fit.min_lr, fit.warmup, _rest(fit)))


@LIBRARY.schedule("constant")
def constant(fit: Fit) -> Curve:
    """lr"""
    return _after_warmup(fit, level(HOLD, 0, fit.lr))


@LIBRARY.schedule("linear")
def linear(fit: Fit) -> Curve:
    """min + (lr - min) * (1 - p)"""
    return _decaying(fit, phases.linear_down)


@LIBRARY.schedule("polynomial")
def polynomial(fit: Fit, power: Positive = 2) -> Curve:
    """min + (lr - min) * (1 - p)^power"""
    return _decaying(fit, phases.power_down(power))


@LIBRARY.schedule("cosine")
def cosine(fit: Fit) -> Curve:
    """min + (lr - min) * C(p)"""
    return _decaying(fit, phases.cosine_down)


@LIBRARY.schedule("inverse_sqrt")
def inverse_sqrt(fit: Fit) -> Curve:
    """lr * sqrt(w / t), not below min"""
    tail = phases.inverse_power(fit.lr, max(1, fit.warmup), floor=fit.min_lr)
    return _after_warmup(fit, level(HOLD, 0, fit.lr), *tail)


@LIBRARY.schedule("noam")
def noam(fit: Fit, d_model: Positive = 512, factor: Positive = 1) -> Curve:
    """factor / sqrt(d_model) * min(s^-0.5, s * w^-1.5), s = t + 1

    The Transformer paper's schedule, from step 0. It sets its own peak, and reads no LR option.
    """
    return noam_curve(factor / math.sqrt(d_model * max(1, fit.warmup)), fit.warmup)


def noam_curve(peak: float, warmup: float) -> Curve:
    """peak * min(s / w, sqrt(w / s)) at s = t + 1."""
    scale = warmup or 1
    rise = phases.warm_up(scale, peak, origin=-1)
    return Curve(phases.chain(rise, *phases.inverse_power(peak, scale, -1)), peak, warmup)


@LIBRARY.schedule("wsd")
def wsd(
    fit: Fit,
    decay: Annotated[float | str, Kind(_spelled)] = "20%",
    shape: Annotated[str, one_of(*_SHAPES)] = "linear",
) -> Curve:
    """lr, then down to min over the last `decay`

    `decay` takes any spelling of --warmup. The shapes are linear, cosine and 1-sqrt.
    """
    span = min(_steps(fit, decay, "decay"), _rest(fit))
    if not span:
        raise InputError("decay must be at least one step")
    origin = fit.warmup + _rest(fit) - span
    falling = phases.decay(_SHAPES[shape], fit.lr, fit.min_lr, origin, span)
    return _after_warmup(fit, level(HOLD, 0, fit.lr), *falling)


@LIBRARY.schedule("restarts", "sgdr")
def restarts(
    fit: Fit,
    period: Annotated[
        float | str, Kind(_spelled, ("period",), lambda fit, _: max(1, _rest(fit) / 4))
    ],
    mul: Annotated[float, Kind(number("a number from 1 up", lambda x: x >= 1))] = 1,
    decay: Positive = 1,
) -> Curve:
    """cosine cycles of period * mul^i steps, with peak lr * decay^i

    `period` takes any spelling of --warmup, and is a quarter of T - w unless given.
    """
    steps = _steps(fit, period, "period")
    if not steps:
        raise InputError("period must be at least one step")
    peak, floor, factor = fit.lr, fit.min_lr, float(decay)

    def levels(cycle: float) -> tuple[float, float]:
        top = peak * factor**cycle
        return top if top > floor else floor, floor

    layout = cycles.growing(steps, mul)
    return _after_warmup(fit, cycles.restarts(layout, phases.cosine_down, levels, fit.warmup))


def _milestones(value: object, name: str) -> object:
    return list_of(_spelled)(value if type(value) is list else [value], name)


def _half_and_three_quarters(fit: Fit, given: object) -> list[float]:
    return [fit.warmup + math.ceil(_rest(fit) * share) for share in (0.5, 0.75)]


@LIBRARY.schedule("step")
def step(
    fit: Fit,
    at: Annotated[list[float | str], Kind(_milestones, fill=_half_and_three_quarters)],
    gamma: Positive = 0.1,
) -> Curve:
    """lr, times gamma at each step in `at`, not below min

    `at` is one or a list of any spelling of --warmup, as in ["30ep", "60ep"]. Unless given, the
    drops come half and three quarters of the way from w to T.
    """
    milestones = sorted(_steps(fit, value, "at") for value in at)
    return _after_warmup(fit, cycles.drops(fit.lr, float(gamma), milestones, fit.min_lr))


def _gamma_to_floor(fit: Fit, given: object) -> float:
    return float((fit.min_lr / fit.lr or 0.01) ** (1 / _rest(fit)))


@LIBRARY.schedule("exponential")
def exponential(fit: Fit, gamma: Annotated[float, Kind(positive, fill=_gamma_to_floor)]) -> Curve:
    """lr * gamma^(t - w), not below min

    Unless given, gamma brings the LR at T to min, or to 1% of lr if min is 0.
    """
    return _after_warmup(fit, *cycles.geometric(fit.lr, gamma, fit.warmup, floor=fit.min_lr))


@LIBRARY.schedule("one_cycle")
def one_cycle(
    fit: Fit,
    pct_start: Annotated[float, Kind(number("between 0 and 1", lambda x: 0 < x < 1))] = 0.3,
    div_factor: Positive = 25,
    final_div_factor: Positive = 1e4,
) -> Curve:
    """a cosine up from lr / div_factor, and a cosine down

    It ends at its start over final_div_factor, as torch's OneCycleLR does. --warmup, --warmup-lr
    and --min-lr, if given, set the rise, the start and the end.
    """
    given = fit.settings
    rise = max(0, pct_start * fit.length - 1) if given.warmup is None else fit.warmup
    start = fit.lr / div_factor if given.warmup_lr is None else fit.warmup_lr
    floor = start / final_div_factor if given.min_lr is None else fit.min_lr
    span = max(0, fit.length - 1 - rise) or 1
    parts = phases.chain(
        Phase(RISE, 0, ramp(phases.cosine_up, start, fit.lr, 0, rise)),
        Phase(DECAY, rise, ramp(phases.cosine_down, floor, fit.lr, rise, span), floor),
        level(FLOOR, phases.after(rise + span), floor),
    )
    return Curve(parts, fit.lr, rise)
