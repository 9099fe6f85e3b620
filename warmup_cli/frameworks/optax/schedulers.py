"""optax.schedules"""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from operator import mul
from typing import Annotated, Any

from ...core import phases
from ...core.errors import InputError
from ...core.phases import FLOOR, HOLD, RISE, Curve, Phase, Slip, chain, delayed, level, ramp
from ...schedules.arguments import (
    LARGEST,
    Accepts,
    Factor,
    Flag,
    Floor,
    FloorShare,
    Length,
    NonNegative,
    Positive,
    Role,
    Start,
    Targets,
    Warmup,
    list_of,
    non_negative,
    share,
)
from ...schedules.binding import Bound
from ...schedules.library import Library, Recast
from ...sources.values import Unit
from ..keras import curves
from ..keras.schedulers import PEAK, START, WARMUP
from .arguments import calls, keywords_of, scales_by_step

LIBRARY = Library(
    "optax", roots=("schedules",), priority=-1, has_namesakes=True, module="optax.schedules"
)


def _after_begin(targets: Targets, given: Mapping[str, Any]) -> float:
    begin: float = given.get("transition_begin", 0)
    return max(1, targets.length - begin)


Peak = Annotated[float, PEAK]
Transition = Annotated[float, Accepts(non_negative, roles=(Role.LENGTH,), fill=_after_begin)]
Period = Annotated[float, Accepts(non_negative, roles=(Role.PERIOD,))]
Limit = Annotated[float | None, Accepts(non_negative, roles=(Role.MIN_LR,))]

_AS_A_WARMUP = {"init_value": START, "end_value": PEAK, "transition_steps": WARMUP}


def _rises(typed: Mapping[str, Any], targets: Targets) -> bool:
    first = typed.get("init_value")
    return first is not None and (first == 0 or first < typed.get("end_value", 0))


def _without_steps(first: float, peak: float, argument: str) -> Curve:
    if first >= peak:
        return constant(first)
    return curves.stuck(first, peak, Slip(argument, 1, "with 0 steps it never leaves init_value"))


def _after_warmup(first: float, warmup: float, rest: Curve) -> Curve:
    rise = phases.warm_up(warmup, rest.peak, first)
    length = None if rest.length is None else warmup + rest.length
    later = (delayed(phase, warmup) for phase in rest.phases)
    return Curve(chain(rise, *later), rest.peak, warmup, length)


@LIBRARY.schedule("constant_schedule")
def constant(value: Peak) -> Curve:
    """value"""
    return Curve((level(HOLD if value else FLOOR, 0, float(value)),), value)


@LIBRARY.schedule("linear_schedule", recast=Recast(_rises, _AS_A_WARMUP))
def linear(
    init_value: Peak,
    end_value: Floor,
    transition_steps: Transition,
    transition_begin: NonNegative = 0,
) -> Curve:
    """a line from init_value to end_value, from transition_begin on; then flat

    One that rises is a warmup. With transition_steps=0 it stays at init_value.
    """
    return polynomial(init_value, end_value, 1, transition_steps, transition_begin)


@LIBRARY.schedule("polynomial_schedule", recast=Recast(_rises, _AS_A_WARMUP))
def polynomial(
    init_value: Peak,
    end_value: Floor,
    power: Positive,
    transition_steps: Transition,
    transition_begin: NonNegative = 0,
) -> Curve:
    """end + (init - end) * (1 - x)^power, as x goes from 0 to 1; then flat

    x is (t - transition_begin) / transition_steps. One that rises is a warmup. With
    transition_steps=0 it stays at init_value.
    """
    first, last, span, begin = init_value, end_value, transition_steps, transition_begin
    if not span or first == last:
        return _without_steps(first, last, "transition_steps")
    if first < last:
        return curves.polynomial_rise(first, last, power, span, begin)
    falling = phases.decay(phases.power_down(power), first, last, begin, span)
    return Curve(chain(level(HOLD, 0, first), *falling), first, length=begin + span)


@LIBRARY.schedule("warmup_constant_schedule")
def warmup_constant(init_value: Start, peak_value: Peak, warmup_steps: Warmup) -> Curve:
    """a line up to peak_value, then flat; with warmup_steps=0 it stays at init_value"""
    if not warmup_steps:
        return _without_steps(init_value, peak_value, "warmup_steps")
    return _after_warmup(init_value, warmup_steps, constant(peak_value))


def _cosine(peak: float, floor: float, span: float, exponent: float) -> Curve:
    falling = phases.decay(lambda x: phases.cosine_down(x) ** exponent, peak, floor, 0, span)
    return Curve(falling, peak, length=span)


@LIBRARY.schedule("cosine_decay_schedule")
def cosine(
    init_value: Peak, decay_steps: Length, alpha: FloorShare = 0.0, exponent: Positive = 1.0
) -> Curve:
    """init_value * (alpha + (1 - alpha) * C(t / decay_steps)^exponent), then flat"""
    return _cosine(init_value, alpha * init_value, decay_steps, exponent)


@LIBRARY.schedule("warmup_cosine_decay_schedule")
def warmup_cosine(
    init_value: Start,
    peak_value: Peak,
    warmup_steps: Warmup,
    decay_steps: Length,
    end_value: Floor = 0.0,
    exponent: Positive = 1.0,
) -> Curve:
    """end + (peak - end) * C(p)^exponent, then flat; decay_steps includes the warmup"""
    if decay_steps <= warmup_steps:
        raise InputError("decay_steps includes the warmup, so it must be above warmup_steps")
    floor = end_value if peak_value else 0.0
    falling = _cosine(peak_value, floor, decay_steps - warmup_steps, exponent)
    return _after_warmup(init_value, warmup_steps, falling)


@LIBRARY.schedule("exponential_decay")
def exponential(
    init_value: Peak,
    transition_steps: Period,
    decay_rate: Factor,
    transition_begin: NonNegative = 0,
    staircase: Flag = False,
    end_value: Limit = None,
) -> Curve:
    """init_value * decay_rate^((t - transition_begin) / transition_steps)

    A staircase rounds the power down. end_value is a floor, or a ceiling if decay_rate is 1 or
    more. If decay_rate or transition_steps is 0, it stays at init_value.
    """
    if not transition_steps or not decay_rate:
        return constant(init_value)
    moving = curves.exponential(init_value, decay_rate, transition_steps, staircase, end_value)
    later = (delayed(phase, transition_begin) for phase in moving)
    return Curve(chain(level(HOLD, 0, moving[0].lr(0)), *later), init_value)


@LIBRARY.schedule("warmup_exponential_decay_schedule")
def warmup_exponential(
    init_value: Start,
    peak_value: Peak,
    warmup_steps: Warmup,
    transition_steps: Period,
    decay_rate: Factor,
    transition_begin: NonNegative = 0,
    staircase: Flag = False,
    end_value: Limit = None,
) -> Curve:
    """exponential_decay from peak_value, counted from the warmup's end"""
    rest = exponential(
        peak_value, transition_steps, decay_rate, transition_begin, staircase, end_value
    )
    return _after_warmup(init_value, warmup_steps, rest)


@LIBRARY.schedule("piecewise_constant_schedule")
def piecewise_constant(
    init_value: Peak,
    boundaries_and_scales: Annotated[
        dict[float, float] | None, Accepts(scales_by_step, roles=(Role.MILESTONES,))
    ] = None,
) -> Curve:
    """init_value, times each scale from its boundary on"""
    scales = dict(sorted((boundaries_and_scales or {}).items()))
    lrs = list(accumulate(scales.values(), mul, initial=float(init_value)))
    if max(lrs) > LARGEST:
        raise InputError("its scales multiply, and take the LR past 1e40")
    return curves.stairs(list(scales), lrs)


@LIBRARY.schedule("cosine_onecycle_schedule")
def one_cycle(
    transition_steps: Length,
    peak_value: Peak,
    pct_start: Annotated[
        float, Accepts(share, roles=(Role.WARMUP_SHARE,), unit=Unit.SHARE_OF_LENGTH)
    ] = 0.3,
    div_factor: Positive = 25.0,
    final_div_factor: Positive = 1e4,
) -> Curve:
    """a cosine up from peak_value / div_factor, a cosine down, then flat

    It peaks at pct_start * transition_steps, rounded down, and ends at its start over
    final_div_factor. Both come a step later than in torch's OneCycleLR.
    """
    top, end = int(pct_start * transition_steps), int(transition_steps)
    start, peak = peak_value / div_factor, peak_value
    if top == end:  # optax keeps its corners in a dict, where the end replaces the peak
        top, peak = 0, start
    rise = Phase(RISE, 0, ramp(phases.cosine_up, start, peak, 0, top))
    floor = peak / (div_factor * final_div_factor)
    falling = phases.decay(phases.cosine_down, peak, floor, top, end - top)
    return Curve(chain(rise, *falling), peak, top, end)


def _joined(parts: Sequence[Curve], boundaries: Sequence[float]) -> Curve:
    joined: list[Phase] = []
    warmup: float = 0
    warmed_to = 0.0
    for part, start, end in zip(parts, [0, *boundaries], [*boundaries, phases.NEVER], strict=True):
        joined += phases.until(end, *(delayed(phase, start) for phase in part.phases))
        if warmup == start < end and part.warmup:
            warmup, warmed_to = min(start + part.warmup, end), part.peak
    last = parts[-1].length
    length = None if last is None else last + max(boundaries, default=0)
    # A warmup is judged by its own peak, not by that of a later cycle.
    return Curve(chain(*joined), warmed_to or max(part.peak for part in parts), warmup, length)


@LIBRARY.schedule("join_schedules", ignores=(Role.LR,))
def join(
    schedules: Annotated[list[Bound], Accepts(calls, roles=(Role.PARTS,))],
    boundaries: Annotated[list[float], Accepts(list_of(non_negative))],
) -> Curve:
    """each schedule from its boundary on, starting at its own step 0"""
    if boundaries != sorted(boundaries):
        raise InputError("boundaries must not decrease")
    for part in schedules:
        if part.spec.library is not LIBRARY:
            raise InputError(f"{part.spec.name} is not one of optax's schedules")
        if Role.LR in part.spec.roles and not part.is_typed(Role.LR):
            raise InputError(f"{part.spec.name} needs {part.spec.roles[Role.LR]}")
    return _joined([part.curve for part in schedules], boundaries)


def _cycle(value: object, name: str) -> object:
    spec = next(spec for spec in LIBRARY.specs if spec.build is warmup_cosine)
    return keywords_of(spec, value, name)


@LIBRARY.schedule("sgdr_schedule", ignores=(Role.LR,))
def sgdr(cosine_kwargs: Annotated[list[dict[str, float]], Accepts(list_of(_cycle))]) -> Curve:
    """a warmup_cosine_decay_schedule for each dict, one after the other"""
    if not cosine_kwargs:
        raise InputError("cosine_kwargs needs at least one dict")
    ends = list(accumulate(cycle["decay_steps"] for cycle in cosine_kwargs))
    return _joined([warmup_cosine(**cycle) for cycle in cosine_kwargs], ends[:-1])
