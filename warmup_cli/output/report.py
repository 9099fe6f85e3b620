"""The outputs of `check`."""

from ..answers.check import Report
from ..planning.scheduled import ScheduledRun
from ..settings.fields import Fields
from .messages import finding_lines
from .terminal import Line, prose


def report_record(report: Report) -> dict[str, object]:
    from .machine import findings_json

    record: dict[str, object] = {"findings": findings_json(report.findings)}
    if report.log:
        record["log"] = report.log._asdict()
    return record


def report_lines(report: Report, scheduled: ScheduledRun) -> list[Line]:
    lines = finding_lines(report.findings)
    if not lines:
        is_open = report.log and report.log.followed is None
        opening = "The plan is sound" if is_open else "All is well"
        lines = prose(f"{opening}: {_summary(scheduled)}.", "green")
    return lines + (prose(report.log.summary) if report.log else [])


def _summary(scheduled: ScheduledRun) -> str:
    """Names W, which no config states and users forget."""
    run = scheduled.run
    world = f" at W = {run.sizes.world_size}" if scheduled.settings.known(Fields.samples) else ""
    return f"{run.total:,} steps{world}, warmup {scheduled.warmup:,}, {scheduled.timeline.name}"
