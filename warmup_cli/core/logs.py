"""Compares the LRs that a real run logged with a plan's.

The LR logged at step k is the plan's at k - lag. The lag starts at 0 up to transformers 4.50 and
at 1 after it, and grows by one for each update that mixed precision skips.
"""

import math
from collections.abc import Sequence
from operator import sub
from typing import NamedTuple

from .timeline import Timeline

TOLERANCE = 1e-9  # of the peak
ENOUGH_POINTS = 3
_CHUNK = 512
_SAMPLE = 64


Point = tuple[int, float]


class Log(NamedTuple):
    steps: Sequence[int]
    lrs: Sequence[float]
    max_steps: int | None = None
    steps_per_epoch: int | None = None

    def highest(self) -> int:
        """The index of the first point with the highest LR."""
        return self.lrs.index(max(self.lrs))


class Comparison(NamedTuple):
    differs_at: int | None  # the index of the first point that the plan does not explain
    lag: int


def most_lag(step: int) -> int:
    return 20 + step // 500


def compare(timeline: Timeline, log: Log) -> Comparison:
    slack, lag = TOLERANCE * timeline.curve.peak, 0
    for start in range(0, len(log.steps), _CHUNK):
        steps, lrs = log.steps[start : start + _CHUNK], log.lrs[start : start + _CHUNK]
        if start and _all_agree(timeline, steps, lrs, lag, slack):
            continue
        for index, (step, logged) in enumerate(zip(steps, lrs, strict=True), start):
            if abs(timeline.lr(max(0, step - lag)) - logged) <= slack:
                continue
            # No run skips a thousand updates between two entries.
            for longer in range(lag + 1, min(most_lag(step), lag + 1000) + 1):
                if abs(timeline.lr(max(0, step - longer)) - logged) <= slack:
                    lag = longer
                    break
            else:
                return Comparison(index, lag)
    return Comparison(None, lag)


def _all_agree(
    timeline: Timeline, steps: Sequence[int], lrs: Sequence[float], lag: int, slack: float
) -> bool:
    """Whether evenly spaced points all agree at the present lag."""
    stride = steps[1] - steps[0] if len(steps) > 1 else 1
    if stride < 1 or steps[0] < lag:
        return False
    even = range(steps[0], steps[0] + stride * len(steps), stride)
    if list(even) != steps:
        return False
    planned = timeline.lrs(range(even.start - lag, even.stop - lag, stride))
    return max(map(math.fabs, map(sub, planned, lrs))) <= slack


def aligned(timeline: Timeline, log: Log) -> Log:
    """The log in order, each LR at the step of the plan that it was logged for."""
    start = log._replace(steps=log.steps[:ENOUGH_POINTS], lrs=log.lrs[:ENOUGH_POINTS])
    differs_at, lag = compare(timeline, start)
    steps, lrs = log.steps, log.lrs
    if lag or differs_at is not None:
        steps = [step - 1 if step else 0 for step in steps]
    if steps != sorted(steps):
        order = sorted(range(len(steps)), key=steps.__getitem__)
        steps, lrs = [steps[i] for i in order], [lrs[i] for i in order]
    return log._replace(steps=steps, lrs=lrs)


def sampled(log: Log, index: int) -> Log:
    """Enough points to tell plans apart, however long the log is, with those around `index`."""
    count = len(log.steps)
    spread = range(0, count, max(1, count // _SAMPLE))
    kept = sorted(
        {*range(min(count, 8)), *spread, max(0, index - 1), index, log.highest(), count - 1}
    )
    return log._replace(steps=[log.steps[i] for i in kept], lrs=[log.lrs[i] for i in kept])
