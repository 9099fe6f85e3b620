"""Phases that repeat: restarts, waves and stairs."""

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from .phases import (
    DECAY,
    DROP,
    FLOOR,
    NEVER,
    REBOUND,
    RESTART,
    TURN,
    VANISHED,
    Phase,
    Shape,
    Slip,
    Turns,
    after,
    cosine_down,
    level,
    ramp,
)

_FARTHEST = 1e60  # no run's clock gets here


class Layout(NamedTuple):
    """How cycles divide the ticks since their origin."""

    locate: Callable[[float], tuple[float, float]]  # the cycle's number, and progress within it
    start: Callable[[int], float]

    def first_tick(self, cycle: int) -> float:
        """`start`, moved to the side of a whole tick that `locate`'s float error puts it on."""
        start = self.start(cycle)
        if start > _FARTHEST:
            return NEVER
        whole = round(start)
        if abs(start - whole) > 1e-6:
            return start
        return whole if self.locate(whole)[0] >= cycle else after(whole)


def equal(period: float) -> Layout:
    def locate(ticks: float) -> tuple[float, float]:
        cycle, position = divmod(ticks, period)
        return cycle, position / period

    return Layout(locate, lambda cycle: cycle * period)


def growing(period: float, mul: float, counted: tuple[type, ...] = (int, float)) -> Layout:
    """Cycles of period * mul**i, found by a logarithm.

    Its float error can leave a cycle's first tick at the end of the cycle before. Libraries that
    take the logarithm share that error, so it is mended only for ticks of the `counted` types.
    """
    if mul == 1:
        return equal(period)
    shrink, log_mul = 1 - mul, math.log(mul)

    def start(cycle: int) -> float:
        if cycle * log_mul > 200:
            return NEVER
        if isinstance(mul, int):
            return period * int((mul**cycle - 1) // (mul - 1))
        return (1 - mul**cycle) / shrink * period

    @lru_cache(maxsize=64)
    def bounds(cycle: int) -> tuple[float, float]:
        return start(cycle), mul**cycle * period

    def locate(ticks: float) -> tuple[float, float]:
        grown = 1 - ticks / period * shrink
        cycle = math.floor(math.log(grown if grown > 0 else 1e-17) / log_mul)
        first, length = bounds(cycle)
        progress = (ticks - first) / length
        if 0 <= progress < 1:
            return cycle, progress
        if not isinstance(ticks, counted):
            return cycle, 1.0 if progress > 0 else 0.0
        return (cycle + 1, 0.0) if progress > 0 else (cycle - 1, 1.0)

    return Layout(locate, start)


def restarts(
    layout: Layout,
    shape: Shape,
    levels: Callable[[float], tuple[float, float]],
    origin: float = 0,
) -> Phase:
    """A decay in each cycle, between the peak and floor that `levels` gives for its number."""
    locate = layout.locate

    def lr(t: float) -> float:
        cycle, progress = locate(t - origin)
        peak, floor = levels(cycle)
        return floor + (peak - floor) * shape(progress)

    def tick(cycle: int) -> float:
        return cycle_start(layout, cycle, origin)

    turns = Turns(RESTART, passed=lambda t: int(locate(t - origin)[0]), tick=tick)
    return Phase(DECAY, origin, lr, floor=levels(0)[1], turns=turns)


def cycle_start(layout: Layout, cycle: int, origin: float) -> float:
    first = layout.first_tick(cycle)
    start = origin + first
    return after(start) if first % 1 and start % 1 == 0 else start


def wave(
    peak: float,
    floor: float,
    origin: float,
    span: float,
    halves: float = 1,
    slip: Slip | None = None,
) -> tuple[Phase, Phase]:
    """A cosine that makes `halves` half turns over `span`, and that nothing stops there."""
    half = span / halves
    lr = ramp(cosine_down, floor, peak, origin, half)
    turns = Turns(
        TURN, passed=lambda t: int((t - origin) // half), tick=lambda n: origin + n * half
    )
    last_trough = max(1, (halves - 1) // 2 * 2 + 1)
    return (
        Phase(DECAY, origin, lr, floor=floor, turns=turns, slip=slip),
        Phase(REBOUND, origin + last_trough * half, lr, turns=turns, slip=slip),
    )


def drops(peak: float, gamma: float, milestones: Sequence[float], floor: float = 0.0) -> Phase:
    """Multiply by `gamma` at each of the sorted milestones."""
    turns = Turns(
        DROP,
        passed=lambda t: bisect_right(milestones, t),
        tick=lambda n: milestones[n - 1] if n <= len(milestones) else NEVER,
    )

    def lr(t: float) -> float:
        return max(floor, peak * gamma ** bisect_right(milestones, t))

    return Phase(DECAY, 0, lr, turns=turns)


def geometric(
    peak: float, gamma: float, origin: float = 0, every: float | None = None, floor: float = 0.0
) -> tuple[Phase, Phase | None]:
    """Multiply by `gamma` once in `every` ticks, or smoothly by that much a tick."""
    gamma = float(gamma)  # an int would grow without overflowing

    def lr(t: float) -> float:
        return float(peak * gamma ** ((t - origin) // every if every else t - origin))

    turns = None
    if every:
        turns = Turns(
            DROP, passed=lambda t: int((t - origin) // every), tick=lambda n: origin + n * every
        )
    falling = Phase(DECAY, origin, lr, floor=floor or None, turns=turns)
    if not 0 < gamma < 1:
        return falling, None
    times = math.log(floor / peak or VANISHED, gamma)
    over = origin + (math.ceil(times) * every if every else times)
    return falling, level(FLOOR, over, floor) if floor else Phase(FLOOR, over, lr, floor=0.0)
