"""The parts of curves that Keras and optax share."""

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence

from ...core import cycles
from ...core.phases import (
    DECAY,
    DROP,
    FLOOR,
    HOLD,
    NEVER,
    VANISHED,
    WARMUP,
    Curve,
    Phase,
    Slip,
    Turns,
    chain,
    level,
    power_down,
    ramp,
)


def periods(length: float) -> cycles.Layout:
    """Both libraries floor a quotient, which for a length such as 0.1 is not what // gives."""
    return cycles.Layout(lambda ticks: divmod(ticks / length, 1), lambda number: number * length)


def by_periods(lr: Callable[[float], float], length: float, staircase: bool) -> Phase:
    """A decay whose LR depends on the periods that have passed: whole ones, on a staircase."""
    if not staircase:
        return Phase(DECAY, 0, lambda t: lr(t / length))
    turns = Turns(DROP, passed=lambda t: math.floor(t / length), tick=periods(length).first_tick)
    return Phase(DECAY, 0, lambda t: lr(turns.passed(t)), turns=turns)


def exponential(
    first: float, rate: float, length: float, staircase: bool, limit: float | None = None
) -> tuple[Phase, ...]:
    """Times `rate` in each period. `limit` is the floor of a decay, or the ceiling of a growth."""
    rate, falls = float(rate), rate < 1
    if limit is not None and (limit >= first if falls else limit <= first):
        return (level(FLOOR if falls else HOLD, 0, limit),)
    moving = by_periods(lambda passed: first * rate**passed, length, staircase)
    if not first or rate in (0, 1) or not (falls or limit):
        return (moving,)
    passed = math.log(limit / first if limit else VANISHED, rate)
    over = periods(length).first_tick(math.ceil(passed)) if staircase else passed * length
    if not limit:
        return chain(moving, Phase(FLOOR, over, moving.lr, floor=0.0))
    if falls:
        return chain(moving._replace(floor=limit), level(FLOOR, over, limit))
    return chain(moving, level(HOLD, over, limit))


def stairs(starts: Sequence[float], lrs: Sequence[float]) -> Curve:
    """The first LR from tick 0, and each other from its place in the sorted `starts`."""
    turns = Turns(
        DROP,
        passed=lambda t: bisect_right(starts, t),
        tick=lambda n: starts[n - 1] if n <= len(starts) else NEVER,
    )
    # A step up begins another phase, so that within each the LR only falls.
    rises = [start for start, old, new in zip(starts, lrs, lrs[1:], strict=False) if new > old]
    flights = (Phase(DECAY, at, lambda t: lrs[turns.passed(t)], turns=turns) for at in (0, *rises))
    spent = level(FLOOR, starts[-1], 0.0) if starts and not lrs[-1] else None
    return Curve(chain(*flights, spent), max(lrs))


def polynomial_rise(
    first: float, peak: float, power: float, span: float, begin: float = 0
) -> Curve:
    """A polynomial decay towards a higher LR, which is how people write a warmup."""
    rise = Phase(WARMUP, begin, ramp(power_down(power), peak, first, begin, span))
    held = level(HOLD, begin + span, peak)
    return Curve(chain(level(WARMUP, 0, first), rise, held), peak, begin + span)


def stuck(lr: float, peak: float, slip: Slip, warmup: float = 0) -> Curve:
    """A schedule that a slip keeps from ever rising to its peak."""
    return Curve((level(FLOOR, 0, lr)._replace(slip=slip),), peak, warmup)
