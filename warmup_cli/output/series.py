"""What the drawings draw: a schedule, or a log, as the LR's range over stretches of steps."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from ..core.phases import RESTART
from ..logs.log import Log, Point
from ..planning.scheduled import ScheduledRun

LOGGED = "logged"


class Series(NamedTuple):
    label: str
    warmup: int
    # The lowest and highest point from one step to another, if there is any.
    extremes: Callable[[int, int], tuple[Point, Point] | None]
    restarts: Callable[[int, int], int] = lambda first, last: 0


def planned(label: str, scheduled: ScheduledRun) -> Series:
    timeline = scheduled.timeline

    def extremes(first: int, last: int) -> tuple[Point, Point]:
        low, high = ((step, timeline.lr(step)) for step in timeline.extremes(first, last))
        return (low, high) if low[1] <= high[1] else (high, low)  # noise can swap them

    def restarts(first: int, last: int) -> int:
        turns = [
            timeline.turns(span)
            for span in timeline.spans(first, last)
            if span.phase.turns and span.phase.turns.name == RESTART
        ]
        return sum(numbers.stop - numbers.start for numbers in turns)

    return Series(label, scheduled.warmup, extremes, restarts)


def logged(log: Log) -> Series:
    def extremes(first: int, last: int) -> tuple[Point, Point] | None:
        start, stop = bisect_left(log.steps, first), bisect_right(log.steps, last)
        lrs = log.lrs[start:stop]
        if not lrs:
            return None
        low, high = min(lrs), max(lrs)
        return (log.steps[start + lrs.index(low)], low), (log.steps[start + lrs.index(high)], high)

    return Series(LOGGED, warmup=0, extremes=extremes)


def columns(steps: range, count: int) -> list[tuple[int, int]]:
    """The first and last step of each column. The first column is the first step alone."""
    first, size = steps[0], steps[-1] - steps[0] + 1
    if size <= count:
        return [(step, step) for step in steps for _ in range(count // size)]
    edges = [first + 1 + n * (size - 1) // (count - 1) for n in range(count)]
    return [(first, first), *((start, stop - 1) for start, stop in pairwise(edges))]
