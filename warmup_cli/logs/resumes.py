"""Tells a run that was resumed with other settings from one that left its plan."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from ..checks.resume import jump
from ..core.errors import InputError
from ..core.exact import LIMIT
from ..core.warmup import Duration, Measure
from ..planning.scheduled import ScheduledRun, schedule_run
from ..settings.fields import Field, Fields
from ..settings.remarks import Fix, Problem, advise
from ..sources.values import Call
from .comparison import Comparison, compare, explains
from .log import ENOUGH_POINTS, Log
from .refit import root

_MOST_STAGES = 8
_MOST_REFITS = 12  # of one stage; a rounded log takes several to pin down a length
_OTHER_SHAPES = ("hf.linear", "hf.cosine", "hf.constant_with_warmup")


class Stage(NamedTuple):
    """A plan, and the points of the log that followed it."""

    scheduled: ScheduledRun
    log: Log
    lag: int


def stages_of(planned: ScheduledRun, log: Log) -> list[Stage] | None:
    """Two or more, of which one is the plan. A resume keeps the peak, so no stage has another."""
    stages: list[Stage] = []
    lag = log.meaning.least_lag
    while log.steps and len(stages) < _MOST_STAGES:
        stage = _longest_stage(planned, log._replace(meaning=log.meaning._replace(least_lag=lag)))
        lrs, is_last = stage.log.lrs, len(stage.log.steps) == len(log.steps)
        needed = 1 if stage.scheduled is planned and is_last else ENOUGH_POINTS
        if len(lrs) < needed or not any(lrs):
            return None
        stages.append(stage)
        log, lag = log.part(slice(len(lrs), None)), stage.lag
    has_plan = any(stage.scheduled is planned for stage in stages)
    return stages if has_plan and len(stages) > 1 and not log.steps else None


def _longest_stage(planned: ScheduledRun, log: Log) -> Stage:
    """Refits the plan at the first point that it misses, for as long as that gets further."""

    def reach(pair: tuple[ScheduledRun, Comparison]) -> int:
        return len(log.steps) if pair[1].differs_at is None else pair[1].differs_at

    best = planned, compare(planned.timeline, log)
    for attempt in range(_MOST_REFITS):
        if (index := best[1].differs_at) is None:
            break
        bases = [best[0], *([] if attempt else _in_other_shapes(planned))]
        anchors = [(base, index) for base in bases]
        if log.precision.of_value or log.precision.absolute:  # near the peak, rounding hides much
            anchors += [(best[0], n) for n in (2 * index, 4 * index) if index < n < len(log.steps)]
        others = [other for base, n in anchors for other in _refits(base, log, n, best[1].lag)]
        tried = [(other, compare(other.timeline, log)) for other in others]
        if (better := max([best, *tried], key=reach)) is best:
            break
        best = better
    return Stage(best[0], log.part(slice(reach(best))), best[1].lag)


def _with(scheduled: ScheduledRun, values: dict[Field[Any], object]) -> ScheduledRun | None:
    with contextlib.suppress(InputError):
        return schedule_run(scheduled.settings.with_values(values))
    return None


def _in_other_shapes(planned: ScheduledRun) -> Iterator[ScheduledRun]:
    shapes = (name for name in _OTHER_SHAPES if name != planned.timeline.name)
    return filter(
        None, (_with(planned, {Fields.sched: Call(name), Fields.min_lr: None}) for name in shapes)
    )


def _refits(base: ScheduledRun, log: Log, index: int, lag: int) -> Iterator[ScheduledRun]:
    """With the length, or the warmup, that passes through one point."""
    step, logged = log.point(index)

    def lasting(steps: int) -> ScheduledRun | None:
        return _with(base, {Fields.steps: steps, Fields.epochs: None, Fields.tokens: None})

    def warming(steps: int) -> ScheduledRun | None:
        return _with(base, {Fields.warmup: Duration(Measure.STEPS, steps)})

    yield base
    yield from filter(None, [warming(0)])
    far = min(1000 * max(step, base.run.total), LIMIT)
    for at in range(max(0, step - lag - 2), max(1, step - lag + 1)):
        # A share of warmup grows with the length, and the LR only rises with it until they meet.
        is_share = base.settings.warmup and base.settings.warmup.measure is Measure.SHARE
        turn = at * base.run.total // base.warmup if is_share and base.warmup else far
        for vary, low, high in (
            (lasting, at, turn),
            (lasting, turn, far),
            (warming, 1, at),
            (warming, at, far),
        ):

            def error(value: int, vary: Any = vary, at: int = at) -> float:
                other = vary(value)
                return other.timeline.noiseless(at) - logged if other else math.nan

            if 0 < low < high and (found := root(error, low, high)) and (other := vary(found)):
                yield other


def resumes_of(stages: Sequence[Stage]) -> Iterator[tuple[str, Problem | None]]:
    """A sentence for each, and its finding if the LR jumped."""
    for before, after in pairwise(stages):
        step, is_sure = _checkpoint(before, after)
        when = f"at step {step:,}"
        when = when if is_sure else f"between steps {step:,} and {after.log.steps[0]:,}"
        told = f"The run was resumed {when}, with {' and '.join(_changes(before, after))}."
        old, new = before.scheduled.timeline, after.scheduled.timeline
        fix = _next_time(after.scheduled)
        lrs = old.noiseless(max(0, step - 1)), new.noiseless(step + 1)
        yield (
            told,
            jump(told, lrs, abs(new.noiseless(step) - old.noiseless(step)), old.curve.peak, [fix]),
        )


def at_first_entry(planned: ScheduledRun, log: Log) -> tuple[str, Problem | None] | None:
    """A log that was started by the resume shows the old plan only in its first update."""
    rest, (first, before) = log.part(slice(1, None)), log.point(0)
    if len(rest.steps) < ENOUGH_POINTS or not 2 < first == rest.steps[0] - 1:
        return None
    if not any(rest.lrs) or not explains(planned.timeline, rest):
        return None
    told = f"The run was resumed at step {first - 1:,}, from one with other settings."
    gap, peak = abs(planned.timeline.noiseless(first - 1) - before), planned.timeline.curve.peak
    return told, jump(told, (before, rest.lrs[0]), gap, peak, [_next_time(planned)])


def _next_time(scheduled: ScheduledRun) -> Fix:
    option = scheduled.settings.option("resume")
    return advise(f"before the next resume, give {option} to see what continues without a jump")


def _checkpoint(before: Stage, after: Stage) -> tuple[int, bool]:
    """The update after a checkpoint has the old LR, so its entry may be the earlier plan's."""
    last, first = before.log.steps[-1], after.log.steps[0]
    saves = before.log.save_steps
    likely = [before.scheduled.run.total, *([(first - 1) // saves * saves] if saves else [])]
    found = next((step for step in likely if last - 1 <= step < first), None)
    return (last, first - last == 1) if found is None else (found, True)


def _changes(before: Stage, after: Stage) -> list[str]:
    old, new = before.scheduled, after.scheduled
    changes = []
    if old.bound.spec.names[0] != new.bound.spec.names[0]:
        changes.append(f"{new.timeline.name} in place of {old.timeline.name}")
    if old.run.total != new.run.total:
        changes.append(f"a length of {new.run.total:,} steps, not {old.run.total:,}")
    if old.warmup != new.warmup:
        changes.append(f"a warmup of {new.warmup:,} steps, not {old.warmup:,}")
    sizes = [
        round(log.steps[-1] / log.epochs[-1])
        for log in (before.log, after.log)
        if log.epochs and log.epochs[-1]
    ]
    if len(sizes) == 2 and not math.isclose(*sizes, rel_tol=0.05):
        changes.append(f"epochs of about {sizes[1]:,} steps, not {sizes[0]:,}")
    return changes or ["other settings"]
