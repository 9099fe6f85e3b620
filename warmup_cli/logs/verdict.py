"""Compares a log with a design, and words the result."""

from typing import NamedTuple

from ..core.logs import ENOUGH_POINTS, Log, compare
from ..core.phases import DECAY
from ..core.settings import FROM_LOG, Finding
from ..design import Design
from .causes import cause_of, other_length


class Verdict(NamedTuple):
    points: int
    summary: str
    finding: Finding | None = None
    conclusive: bool = True


def diagnose(designed: Design, log: Log) -> Verdict:
    timeline, points, total = designed.timeline, len(log.steps), designed.run.total
    if not points:
        return Verdict(0, "The log holds no LR: too few points to tell.", conclusive=False)
    last = max(log.steps)
    timeline.require(last)
    index, lag = compare(timeline, log)
    compared = f"Compared {points:,} logged LR{'s' * (points > 1)}"
    if index is not None:
        step, cause = log.steps[index], cause_of(designed, log, index)
        logged, planned = _told_apart(log.lrs[index], timeline.lr(max(0, step - min(lag, 1))))
        message = f"At step {step:,} the log has LR {logged}, and the plan {planned}. {cause.text}"
        finding = Finding("log-mismatch", "error", message, cause.fix)
        return Verdict(points, f"{compared}: the run did not follow the plan.", finding)
    other = None if log.max_steps in (None, total) else other_length(designed, log)
    if other and _length_is_yet_to_show(designed, last):
        message = f"{other.text} Its LRs agree up to step {last:,}, but will not in the decay."
        finding = Finding("log-mismatch", "error", message, other.fix)
        return Verdict(points, f"{compared}: the run is set to leave the plan.", finding)
    if points < ENOUGH_POINTS:
        summary = f"{compared}: no difference, but that is too few points to tell."
        return Verdict(points, summary, conclusive=False)
    plan = (
        "the fitted schedule" if designed.settings.origins.get("sched") == FROM_LOG else "the plan"
    )
    summary = f"{compared}, up to step {last:,} of {total:,}: they follow {plan}"
    summary += f", {lag} steps behind, as when fp16 skips updates." if lag > 1 else "."
    return Verdict(points, f"{summary} {other.text}" if other else summary, None, not other)


def _length_is_yet_to_show(designed: Design, last: int) -> bool:
    timeline, bound = designed.timeline, designed.bound
    decays = (p.start for p in timeline.curve.phases if p.name == DECAY and p.floor is not None)
    fitted_to_run = not bound.is_typed("length")
    return fitted_to_run and timeline.clock.tick(max(0, last - 1)) <= min(decays, default=-1)


def _told_apart(first: float, second: float) -> tuple[str, str]:
    digits = next((n for n in range(4, 17) if f"{first:.{n}g}" != f"{second:.{n}g}"), 17)
    return f"{first:.{digits}g}", f"{second:.{digits}g}"
