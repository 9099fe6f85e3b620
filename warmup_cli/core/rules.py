"""The arithmetic of a run: every way in which some trainer counts.

N samples, B batch per device, A accumulation, W processes, E epochs;
I batches per device and epoch, S optimizer steps per epoch, T steps in all; R warmup's share of T.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from .quantities import Exact, ceil_div, ratio


class Sizes(NamedTuple):
    """The letters of the formulas. One that is not known is 0."""

    N: int = 0
    B: int = 0
    A: int = 1
    W: int = 1
    I: int = 0  # noqa: E741
    S: Exact = 0
    E: Exact = 0
    T: int = 0
    R: Exact = 0
    D: bool = False  # drop-last
    G: int = 0  # the global batch


class Rule(NamedTuple):
    formula: str
    apply: Callable[[Sizes], Exact]


# I
KEEP_LAST_BATCH = Rule("ceil(N / (B * W))", lambda x: ceil_div(x.N, x.B * x.W))
DROP_AFTER_PADDING = Rule("floor(ceil(N / W) / B)", lambda x: ceil_div(x.N, x.W) // x.B)
DROP_LAST_ROUND = Rule("floor(N / (B * W))", lambda x: x.N // (x.B * x.W))
SPREAD_LAST_BATCH = Rule("max(1, floor(N / (B * W)))", lambda x: max(1, x.N // (x.B * x.W)))

# S, which is not whole where a step can straddle two epochs
STEP_LEFTOVER = Rule("ceil(I / A)", lambda x: ceil_div(x.I, x.A))
SKIP_LEFTOVER = Rule("floor(I / A)", lambda x: x.I // x.A)
SKIP_LEFTOVER_BUT_ONE = Rule("max(1, floor(I / A))", lambda x: max(1, x.I // x.A))
CARRY_BATCHES = Rule("I / A", lambda x: ratio(x.I, x.A))
CARRY_SAMPLES = Rule("N / (B * A * W)", lambda x: ratio(x.N, x.B * x.A * x.W))

# T
ROUND_UP = Rule("ceil(S * E)", lambda x: math.ceil(x.S * x.E))
ROUND_DOWN = Rule("floor(S * E)", lambda x: math.floor(x.S * x.E))
ROUND_UP_IN_FLOATS = Rule("ceil(S * E), in floats", lambda x: math.ceil(x.S * float(x.E)))
SAMPLES_UP_IN_FLOATS = Rule(
    "ceil(N * E / (B * A * W)), in floats",
    lambda x: math.ceil(x.N * float(x.E) / (x.B * x.A * x.W)),
)
DOWN_LESS_DROPPED = Rule(
    "floor(S * E) - D * ceil(E), in floats",
    lambda x: math.floor(x.S * float(x.E)) - x.D * math.ceil(x.E),
)

# Warmup steps from a share
SHARE_UP = Rule("ceil(T * R)", lambda x: math.ceil(x.T * x.R))
SHARE_UP_IN_FLOATS = Rule("ceil(T * R), in floats", lambda x: math.ceil(x.T * float(x.R)))
SHARE_DOWN_IN_FLOATS = Rule("floor(T * R), in floats", lambda x: int(x.T * float(x.R)))
SHARE_UNROUNDED = Rule("T * R", lambda x: x.T * x.R)

# Scheduler ticks per optimizer step
ONCE = Rule("1", lambda x: 1)
PER_PROCESS = Rule("W", lambda x: x.W)
PER_SAMPLE = Rule("G", lambda x: x.G)
