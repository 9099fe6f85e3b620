"""Compares a log with a plan, and words the result."""

from collections.abc import Sequence
from typing import NamedTuple

from ..core.phases import DECAY
from ..planning.scheduled import ScheduledRun
from ..schedules.arguments import Role
from ..settings.fields import Fields
from ..settings.remarks import Code, Problem
from ..sources.values import Via
from ..wording import counted
from .causes import cause_of, other_length
from .comparison import compare
from .log import ENOUGH_POINTS, Log
from .resumes import Stage, at_first_entry, resumes_of, stages_of


class Verdict(NamedTuple):
    points: int
    summary: str
    problems: Sequence[Problem] = ()
    conclusive: bool = True

    @property
    def followed(self) -> bool | None:
        """None if the log cannot tell."""
        if not self.conclusive:
            return None
        return all(problem.code is not Code.LOG_MISMATCH for problem in self.problems)


def diagnose(scheduled: ScheduledRun, log: Log) -> Verdict:
    timeline, points, total = scheduled.timeline, len(log.steps), scheduled.run.total
    if not points:
        return Verdict(0, "The log holds no LR: too few points to tell.", conclusive=False)
    last = max(log.steps)
    timeline.require(last)
    index, lag = compare(timeline, log)
    compared = f"Compared {counted(points, 'logged LR')}"
    if index == 0 and (resumed := at_first_entry(scheduled, log)):
        told, problem = resumed
        summary = f"{compared}: the run followed the plan. {told}"
        return Verdict(points, summary, [problem] if problem else [])
    if index is not None and (stages := stages_of(scheduled, log)):
        sentences, jumps = zip(*resumes_of(stages), strict=True)
        is_last = stages[-1].scheduled is scheduled
        since = (
            "since its last resume"
            if is_last
            else f"up to step {_end_of_plan(stages, scheduled):,}"
        )
        summary = f"{compared}: the run followed the plan {since}. {' '.join(sentences)}"
        return Verdict(points, summary, list(filter(None, jumps)), conclusive=is_last)
    if index is not None:
        step, cause = log.steps[index], cause_of(scheduled, log, index)
        logged, planned = _told_apart(
            log.lrs[index], timeline.lr(max(0, step - min(lag, log.meaning.usual_lag)))
        )
        message = f"At step {step:,} the log has LR {logged}, and the plan {planned}. {cause.text}"
        problem = Problem(Code.LOG_MISMATCH, message, [cause.fix])
        return Verdict(points, f"{compared}: the run did not follow the plan.", [problem])
    other = None if log.max_steps in (None, total) else other_length(scheduled, log)
    if other and _length_is_yet_to_show(scheduled, last):
        message = f"{other.text} Its LRs agree up to step {last:,}, but will not in the decay."
        problem = Problem(Code.LOG_MISMATCH, message, [other.fix])
        return Verdict(points, f"{compared}: the run is set to leave the plan.", [problem])
    if points < ENOUGH_POINTS:
        summary = f"{compared}: no difference, but that is too few points to tell."
        return Verdict(points, summary, conclusive=False)
    plan = (
        "the fitted schedule"
        if scheduled.settings.origin(Fields.sched).via is Via.LOG
        else "the plan"
    )
    summary = f"{compared}, up to step {last:,} of {total:,}: they follow {plan}"
    summary += f", {lag} steps behind, as when fp16 skips updates." if lag > 1 else "."
    return Verdict(points, f"{summary} {other.text}" if other else summary, conclusive=not other)


def _end_of_plan(stages: Sequence[Stage], planned: ScheduledRun) -> int:
    return max(stage.log.steps[-1] for stage in stages if stage.scheduled is planned)


def _length_is_yet_to_show(scheduled: ScheduledRun, last: int) -> bool:
    timeline, bound = scheduled.timeline, scheduled.bound
    decays = (p.start for p in timeline.curve.phases if p.name == DECAY and p.floor is not None)
    fitted_to_run = not bound.is_typed(Role.LENGTH)
    return fitted_to_run and timeline.clock.tick(max(0, last - 1)) <= min(decays, default=-1)


def _told_apart(first: float, second: float) -> tuple[str, str]:
    digits = next((n for n in range(4, 17) if f"{first:.{n}g}" != f"{second:.{n}g}"), 17)
    return f"{first:.{digits}g}", f"{second:.{digits}g}"
