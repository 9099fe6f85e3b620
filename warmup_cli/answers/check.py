"""Is anything wrong, and did the real run follow the plan?"""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from ..checks.judge import as_finding, findings_of
from ..checks.rule import Finding
from ..core.errors import Missing
from ..planning.notes import notes_of
from ..planning.scheduled import ScheduledRun
from ..planning.setup import Setup
from ..settings.fields import Fields
from ..sources.values import NOTHING, Via

if TYPE_CHECKING:
    from ..logs.log import Log


class LogReport(NamedTuple):
    points: int
    followed: bool | None  # None if the log cannot tell
    summary: str


class Unchecked(NamedTuple):
    file: str | None
    reason: str


class Report(NamedTuple):
    findings: tuple[Finding, ...]
    unchecked: tuple[Unchecked, ...]
    notes: tuple[str, ...]
    log: LogReport | None = None
    runs: Mapping[str, int] = NOTHING  # where several were checked: how many of each framework


def require_lr(scheduled: ScheduledRun) -> None:
    """The curve may be drawn with an assumed LR only if no file hides the real one."""
    if scheduled.lr_is_assumed and (reason := scheduled.settings.why_unknown(Fields.lr)):
        raise Missing(reason)


def report_on(setup: Setup, log: "Log | None") -> Report:
    findings, notes, on_log = findings_of(setup), notes_of(setup), None
    if log is not None:
        notes += log.notes
        on_log = LogReport(len(log.steps), followed=None, summary="The log was not compared.")
    if log is not None and setup.scheduled and _can_compare(setup, log):
        from ..logs.verdict import diagnose

        require_lr(setup.scheduled)
        verdict = diagnose(setup.scheduled, log)
        ignored = setup.settings.ignore or ()
        findings += [as_finding(each) for each in verdict.problems if each.code not in ignored]
        on_log = LogReport(verdict.points, followed=verdict.followed, summary=verdict.summary)
    return Report(tuple(findings), tuple(_unchecked(setup)), tuple(notes), on_log)


def _can_compare(setup: Setup, log: "Log") -> bool:
    """A schedule that was fitted to the log holds at any length."""
    from ..logs.log import Counted

    is_fitted = setup.settings.origin(Fields.sched).via is Via.LOG
    return log.counted is Counted.STEPS and (setup.run is not None or is_fitted)


def _unchecked(setup: Setup) -> Iterator[Unchecked]:
    layer = setup.settings.file_layer
    file = str(layer.file) if layer else None
    if setup.missing:
        what = "whether the schedule fits the run" if setup.scheduled else "the schedule"
        yield Unchecked(file, f"{what}: {setup.missing}")
    is_open = not setup.scheduled or setup.scheduled.lr_is_assumed
    if is_open and (reason := setup.settings.why_unknown(Fields.lr)):
        yield Unchecked(file, f"the LR: {reason}")
