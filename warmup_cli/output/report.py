"""The outputs of `check`."""

from collections import Counter

from ..answers.check import Report
from ..planning.scheduled import ScheduledRun
from ..planning.setup import Setup
from ..settings.fields import Fields
from ..sources.values import Via
from ..wording import counted
from .messages import finding_lines
from .terminal import Line, prose


def report_record(report: Report) -> dict[str, object]:
    from .machine import findings_json

    record: dict[str, object] = {
        "findings": findings_json(report.findings),
        "unchecked": [each._asdict() for each in report.unchecked],
    }
    if report.log:
        record["log"] = report.log._asdict()
    return record


def report_lines(report: Report, setup: Setup | None) -> list[Line]:
    """`setup` is that of the one run that was checked, or None for several."""
    lines = finding_lines(report.findings)
    if not lines:
        lines = prose(_verdict(report, setup), "" if report.unchecked else "green")
    files_by_reason: dict[str, list[str]] = {}
    for file, reason in report.unchecked:
        files_by_reason.setdefault(reason, []).append(file or "")
    for reason, files in files_by_reason.items():
        where = f"{', '.join(files)}: " if setup is None else ""
        lines += prose(f"{where}Not checked: {reason}", "yellow", hang="  ")
    if setup is None and report.runs:
        kinds = ", ".join(f"{number:,} {name}" for name, number in report.runs.items())
        lines += prose(f"Read {counted(sum(report.runs.values()), 'run')}: {kinds}.", "dim")
        severities = Counter(finding.severity for finding in report.findings)
        if found := [counted(severities[each], each) for each in sorted(severities)]:
            lines.append(Line(f"Found {' and '.join(found)}.", "bold"))
    return lines + (prose(report.log.summary) if report.log else [])


def _verdict(report: Report, setup: Setup | None) -> str:
    if report.unchecked:
        return "No finding in what could be checked."
    if setup is None and not report.runs:
        return "No training setup was found."
    if setup is None or setup.scheduled is None:
        return "All is well."
    is_open = report.log and report.log.followed is None
    return f"{'The plan is sound' if is_open else 'All is well'}: {_summary(setup.scheduled)}."


def _summary(scheduled: ScheduledRun) -> str:
    """Names W, which no config states and users forget."""
    run, settings = scheduled.run, scheduled.settings
    steps, schedule = counted(run.total, "step"), scheduled.timeline.name
    if settings.origin(Fields.iters_per_epoch).via is Via.LOG and run.sizes.per_epoch == 1:
        steps = f"{run.total:,} epochs"
    if settings.known(Fields.samples) and not settings.why_unknown(Fields.world_size):
        steps += f" at W = {settings.world_size}" if settings.world_size else " at W = 1 (assumed)"
    if not settings.given(Fields.sched):
        schedule += " (assumed)"
    peak = "" if scheduled.lr_is_assumed else f", peak LR {scheduled.timeline.curve.peak:.4g}"
    return f"{steps}, warmup {scheduled.warmup:,}, {schedule}{peak}"
