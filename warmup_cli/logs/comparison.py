"""Compares a log with a plan, point by point."""

import math
from operator import sub
from typing import NamedTuple

from ..core.timeline import Timeline
from .log import Log

_CHUNK = 512
_MOST_SKIPPED = 1000  # updates between two entries


class Comparison(NamedTuple):
    differs_at: int | None  # the index of the first point that the plan does not explain
    lag: int


def compare(timeline: Timeline, log: Log) -> Comparison:
    """A log follows a plan if each point agrees with it, at a lag that never shrinks."""
    if log.step_slack:
        return _compare_loosely(timeline, log)
    peak, lag, meaning = timeline.curve.peak, log.meaning.least_lag, log.meaning
    # Skipped updates delay an LR. They never explain one that did not move at all.
    has_moved = any(lr != log.lrs[0] for lr in log.lrs) or len(log.lrs) == 1
    for start in range(0, len(log.steps), _CHUNK):
        chunk = log.part(slice(start, start + _CHUNK))
        if start and _all_agree(timeline, chunk, lag):
            continue
        for index, (step, logged) in enumerate(zip(chunk.steps, chunk.lrs, strict=True), start):
            slack = log.precision.slack(logged, peak)
            most = meaning.most_lag(step) if has_moved else meaning.usual_lag
            longest = max(lag, min(most, lag + _MOST_SKIPPED))
            for tried in range(lag, longest + 1):
                if abs(timeline.lr(max(0, step - tried)) - logged) <= slack:
                    lag = tried
                    break
            else:
                return Comparison(index, lag)
    return Comparison(None, lag)


def _compare_loosely(timeline: Timeline, log: Log) -> Comparison:
    """Each LR must be among those of the steps at which it may have been logged."""
    for index, (step, logged) in enumerate(zip(log.steps, log.lrs, strict=True)):
        steps = timeline.extremes(max(0, step - log.step_slack - 1), step + log.step_slack)
        low, high = map(timeline.noiseless, steps)
        slack = log.precision.slack(logged, timeline.curve.peak)
        if not low - slack <= logged <= high + slack:
            return Comparison(index, lag=0)
    return Comparison(None, lag=0)


def explains(timeline: Timeline | None, log: Log) -> bool:
    try:
        return timeline is not None and compare(timeline, log).differs_at is None
    except (ArithmeticError, ValueError):  # a guess can go where its scheduler cannot
        return False


def _all_agree(timeline: Timeline, log: Log, lag: int) -> bool:
    """Whether evenly spaced points all agree at the present lag."""
    steps = log.steps
    stride = steps[1] - steps[0] if len(steps) > 1 else 1
    if stride < 1 or steps[0] < lag:
        return False
    even = range(steps[0], steps[0] + stride * len(steps), stride)
    if list(even) != steps:
        return False
    planned = timeline.lrs(range(even.start - lag, even.stop - lag, stride))
    slack = log.precision.slack(min(log.lrs), timeline.curve.peak)
    return max(map(math.fabs, map(sub, planned, log.lrs))) <= slack
