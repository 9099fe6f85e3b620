"""From a dataset and a batch to a number of optimizer steps.

By default I = ceil(N / (B * W)), S = ceil(I / A) and T = ceil(S * E). Trainers round each of the
three in their own way, so each is a `Rule`, and a trainer's `Counting` picks its rules.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from .exact import Exact, ceil_div, ratio


class Sizes(NamedTuple):
    """The letters of the formulas. One that is not known is 0."""

    samples: int = 0  # N
    batch: int = 0  # B, per device and forward pass
    accum: int = 1  # A
    world_size: int = 1  # W, the data-parallel processes
    global_batch: int = 0  # G
    epochs: Exact = 0  # E
    drop_last: bool = False  # D
    iters: int = 0  # I, the batches per device and epoch
    per_epoch: Exact = 0  # S, the steps per epoch: not whole where one can straddle two epochs
    total: int = 0  # T
    share: Exact = 0  # R, the part of T that warms up


class Rule(NamedTuple):
    formula: str
    apply: Callable[[Sizes], Exact]


# Batches per device and epoch
KEEP_LAST_BATCH = Rule(
    "ceil(N / (B * W))", lambda run: ceil_div(run.samples, run.batch * run.world_size)
)
DROP_AFTER_PADDING = Rule(
    "floor(ceil(N / W) / B)", lambda run: ceil_div(run.samples, run.world_size) // run.batch
)
DROP_LAST_ROUND = Rule(
    "floor(N / (B * W))", lambda run: run.samples // (run.batch * run.world_size)
)

# Optimizer steps per epoch
STEP_LEFTOVER = Rule("ceil(I / A)", lambda run: ceil_div(run.iters, run.accum))
SKIP_LEFTOVER = Rule("floor(I / A)", lambda run: run.iters // run.accum)
SKIP_LEFTOVER_BUT_ONE = Rule("max(1, floor(I / A))", lambda run: max(1, run.iters // run.accum))
CARRY_BATCHES = Rule("I / A", lambda run: ratio(run.iters, run.accum))
CARRY_SAMPLES = Rule(
    "N / (B * A * W)", lambda run: ratio(run.samples, run.batch * run.accum * run.world_size)
)

# Optimizer steps in all
ROUND_UP = Rule("ceil(S * E)", lambda run: math.ceil(run.per_epoch * run.epochs))
ROUND_DOWN = Rule("floor(S * E)", lambda run: math.floor(run.per_epoch * run.epochs))

# Warmup steps from a share
SHARE_UP = Rule("ceil(T * R)", lambda run: math.ceil(run.total * run.share))


class Counting(NamedTuple):
    """How one trainer rounds. The defaults are those of a plain torch loop."""

    iters: Rule = KEEP_LAST_BATCH
    iters_dropping_last: Rule = DROP_AFTER_PADDING
    per_epoch: Rule = STEP_LEFTOVER
    total: Rule = ROUND_UP
    warmup_share: Rule = SHARE_UP

    def iters_rule(self, drop_last: bool) -> Rule:
        return self.iters_dropping_last if drop_last else self.iters


def count_steps(sizes: Sizes, counting: Counting) -> Sizes:
    """Fills in I, unless it is given, and then S and T."""
    if not sizes.iters:
        sizes = sizes._replace(iters=int(counting.iters_rule(sizes.drop_last).apply(sizes)))
    sizes = sizes._replace(per_epoch=counting.per_epoch.apply(sizes))
    return sizes._replace(total=int(counting.total.apply(sizes)))


def steps_in_epochs(epochs: Exact, sizes: Sizes, counting: Counting) -> int:
    return max(0, int(counting.total.apply(sizes._replace(epochs=epochs))))
