"""Is anything wrong, and did the real run follow the plan?"""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..checks.judge import as_findings, findings_of
from ..checks.rule import Finding
from ..core.errors import Missing
from ..planning.notes import notes_of
from ..planning.scheduled import ScheduledRun, schedule_run
from ..settings.fields import Fields
from ..settings.merge import Settings

if TYPE_CHECKING:
    from ..logs.log import Log


class LogReport(NamedTuple):
    points: int
    followed: bool | None  # None if the log cannot tell
    summary: str


class Report(NamedTuple):
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]
    log: LogReport | None


def read_log(path: Path | None) -> "Log | None":
    if path is None:
        return None
    from ..logs.trainer_state import load_log

    return load_log(path)


def schedule_with(log: "Log | None", settings: Settings, or_defaults: bool = False) -> ScheduledRun:
    if log is None:
        return schedule_run(settings)
    from ..logs.beside import schedule_beside

    return schedule_beside(log, settings, or_defaults)


def require_lr(settings: Settings) -> None:
    if reason := settings.why_unknown(Fields.lr):
        raise Missing(f"{reason}; give {settings.option(Fields.lr)}")


def report_on(scheduled: ScheduledRun, log: "Log | None") -> Report:
    findings, on_log = findings_of(scheduled), None
    if log:
        from ..logs.verdict import diagnose

        require_lr(scheduled.settings)
        verdict = diagnose(scheduled, log)
        findings += as_findings(filter(None, [verdict.problem]))
        on_log = LogReport(verdict.points, followed=verdict.followed, summary=verdict.summary)
    return Report(tuple(findings), notes=tuple(notes_of(scheduled)), log=on_log)
