"""A schedule is a few named phases over its own clock. These are the parts to build them from."""

import math
from collections.abc import Callable
from typing import NamedTuple

Shape = Callable[[float], float]
Lr = Callable[[float], float]

WARMUP = "warmup"
RISE = "rise"  # one-cycle's, which is long by design
HOLD = "hold"
DECAY = "decay"
FLOOR = "floor"
REBOUND = "rebound"
FAILURE = "failure"

# The kinds of turn
RESTART = "restart"
DROP = "drop"
TURN = "turn"

# An endless decay is over once the LR is this share of the peak.
VANISHED = 1e-9
NEVER = math.inf


class Turns(NamedTuple):
    """Where a phase jumps or changes direction: between turns it is monotone."""

    name: str
    passed: Callable[[float], int]  # how many turns lie at or before a tick
    tick: Callable[[int], float]  # of the nth turn, from 1


class Slip(NamedTuple):
    """A misread argument that brings a phase about, and the value that was probably meant."""

    argument: str
    meant: float
    why: str


class Phase(NamedTuple):
    name: str
    start: float  # in force from this tick until the next phase starts
    lr: Lr
    floor: float | None = None  # the LR that it is meant to reach
    turns: Turns | None = None
    failure: str = ""  # why the real scheduler raises here
    slip: Slip | None = None


class Curve(NamedTuple):
    """A schedule in ticks."""

    phases: tuple[Phase, ...]
    peak: float
    warmup: float = 0
    length: float | None = None
    noise: Callable[[float], float] | None = None  # a factor on the LR
    with_warmup: str = ""  # if it ignores its warmup, the name of its twin that does not
    samples: int | None = None  # from which its phases were told; 0 for every tick


def chain(*phases: Phase | None) -> tuple[Phase, ...]:
    """Phases in order. None starts before the one ahead of it, as in an if-elif chain."""
    kept: list[Phase] = []
    for phase in phases:
        if phase is None or phase.start == NEVER:
            continue
        if kept and phase.start <= kept[-1].start:
            phase = phase._replace(start=kept.pop().start)
        elif phase.start < 0:
            phase = phase._replace(start=0)
        kept.append(phase)
    return tuple(kept)


def warmed(warmup: Phase, ticks: float, *phases: Phase | None) -> tuple[Phase, ...]:
    """`warmup` for so many ticks, covering whatever of the other phases lies beneath it."""
    rest = (p if p is None or p.start >= ticks else p._replace(start=ticks) for p in phases)
    return chain(warmup, *rest)


def until(tick: float, *phases: Phase) -> list[Phase]:
    """Those of the phases that start before `tick`."""
    return [phase for phase in phases if phase.start < tick]


def after(tick: float) -> float:
    """The start of a phase that `tick` itself does not belong to."""
    return math.nextafter(tick, math.inf)


def delayed(phase: Phase, ticks: float) -> Phase:
    lr, turns = phase.lr, phase.turns
    moved = turns and turns._replace(
        passed=lambda t: turns.passed(t - ticks), tick=lambda n: turns.tick(n) + ticks
    )
    start = phase.start + ticks
    if start % 1 == 0 and phase.start % 1:  # the sum lost what `after` added
        start = after(start)
    return phase._replace(start=start, lr=lambda t: lr(t - ticks), turns=moved)


# Shapes take progress, 0 to 1, and give the share of the way from the low LR to the high one.


def linear_up(x: float) -> float:
    return x


def linear_down(x: float) -> float:
    return 1 - x


def cosine_down(x: float) -> float:
    return (1 + math.cos(math.pi * x)) / 2


def cosine_up(x: float) -> float:
    return 1 - cosine_down(x)


def sqrt_down(x: float) -> float:
    return 1 - math.sqrt(x)


def power_down(power: float) -> Shape:
    return lambda x: (1 - x) ** power if x < 1 else 0.0**power


def ramp(shape: Shape, low: float, high: float, origin: float, span: float) -> Lr:
    gap, span = high - low, span or 1
    return lambda t: low + gap * shape((t - origin) / span)


def level(name: str, start: float, lr: float) -> Phase:
    return Phase(name, start, lambda t: lr, floor=lr if name == FLOOR else None)


def warm_up(
    ticks: float, peak: float, low: float = 0.0, shape: Shape = linear_up, origin: float = 0
) -> Phase:
    """From `low` at `origin` to `peak` a number of `ticks` later."""
    return Phase(WARMUP, 0, ramp(shape, low, peak, origin, ticks))


def decay(
    shape: Shape, peak: float, floor: float, origin: float, span: float
) -> tuple[Phase, Phase]:
    """From `peak` at `origin` down to `floor`, and then flat."""
    return (
        Phase(DECAY, origin, ramp(shape, floor, peak, origin, span), floor=floor),
        level(FLOOR, origin + span, floor),
    )


def inverse_power(
    peak: float, scale: float, origin: float = 0, power: float = 0.5, floor: float = 0.0
) -> tuple[Phase, Phase]:
    """Falls as a power of the ticks since `origin`: from `peak` after `scale`, to `floor`."""

    def lr(t: float) -> float:
        falling: float = (scale / (t - origin or scale)) ** power
        return peak * falling

    ends = NEVER
    if floor and (doublings := math.log2(peak / floor) / power) < 200:
        ends = origin + scale * 2**doublings
    return Phase(DECAY, origin + scale, lr), level(FLOOR, ends, floor)


def failure(start: float, why: str) -> Phase:
    """From `start` on, the real scheduler raises."""
    return Phase(FAILURE, start, lambda t: math.nan, failure=why)
