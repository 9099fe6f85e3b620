"""What is the LR at each step, for one schedule or several, and beside a log?"""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property

from ..checks.rule import Finding
from ..core.errors import InputError
from ..planning import selection as select
from ..planning.inputs import Inputs
from ..planning.scheduled import ScheduledRun
from ..planning.selection import Selection
from ..planning.setup import Setup
from ..planning.without_run import describes_run, own_length, schedule_alone
from ..settings.fields import Fields
from ..settings.merge import Settings
from .check import Report, report_on, require_lr
from .logs import LogOptions, read_log, set_up_with

MOST_SCHEDULES = 32


class Curves:
    """Whatever cannot be shown fails here, before anything is printed."""

    def __init__(
        self, inputs: Inputs, schedules: Sequence[str], selection: Selection, log: LogOptions
    ) -> None:
        option = inputs.naming
        if len(schedules) > MOST_SCHEDULES:
            raise InputError(
                f"{option(Fields.sched)} is given {len(schedules)} times; the limit is"
                f" {MOST_SCHEDULES}"
            )
        inputs, self.log = read_log(inputs, log)
        every = [inputs.settings(sched=text) for text in schedules] or [inputs.settings()]
        self.notes: list[str] = []
        self.runs = self._scheduled(every)
        self.labels = _labels(self.runs)
        self.window = select.window(selection, self._last_step(), self.runs[0].run)
        self.chosen = select.chosen(selection, self.window, self.runs[0].run)
        steps = self.chosen or self.window
        last = max(self.window[-1], steps[-1] if isinstance(steps, range) else max(steps))
        for scheduled in self.runs:
            scheduled.timeline.require(last)
            scheduled.timeline.require_whole_ticks(steps)
        reports = [report_on(Setup.of(scheduled), self.log) for scheduled in self.runs]
        self.findings = self._merged_findings(reports)
        self.notes = list(dict.fromkeys([*self.notes, *self._merged_notes(reports)]))

    def _scheduled(self, every: Sequence[Settings]) -> list[ScheduledRun]:
        if describes_run(every[0]) or self._takes_length_from_log(every[0]):
            beside = [set_up_with(self.log, settings) for settings in every]
            runs, self.log = [setup.require_schedule() for setup, _ in beside], beside[0][1]
            for scheduled in runs:
                require_lr(scheduled)
            return runs
        lengths = [own_length(settings) for settings in every]
        steps = max(filter(None, lengths), default=None)
        runs = [
            schedule_alone(settings, steps)._replace(length_is_a_guess=not steps or own != steps)
            for settings, own in zip(every, lengths, strict=True)
        ]
        how = "the schedule's own length" if steps else _what_sets_the_length(every[0])
        self.notes.append(f"no run given; assumed {runs[0].run.total:,} steps ({how})")
        return runs

    def _takes_length_from_log(self, settings: Settings) -> bool:
        if self.log is None:
            return False
        from ..logs.log import Counted

        is_alone = not settings.given(Fields.sched)
        return bool(self.log.max_steps) or is_alone or self.log.counted is not Counted.STEPS

    def _last_step(self) -> int:
        """A log's last entry is at the step after the plan's last."""
        total = self.runs[0].run.total
        return total if self.log and self.log.steps and self.log.steps[-1] >= total else total - 1

    @property
    def assumptions(self) -> list[str]:
        """For the formats that have no place of their own to mark them."""
        first, option = self.runs[0], self.runs[0].settings.option
        notes = []
        if not first.settings.given(Fields.sched):
            notes.append(f"a cosine is assumed; {option(Fields.sched)} sets the schedule")
        if assumed := next((each for each in self.runs if each.lr_is_assumed), None):
            notes.append(f"an LR of {assumed.targets.lr:g} is assumed; {option(Fields.lr)} sets it")
        return notes

    def _merged_findings(self, reports: Sequence[Report]) -> list[Finding]:
        """A finding that not every schedule has names those that do."""
        found: dict[Finding, list[str]] = {}
        for label, report in zip(self.labels, reports, strict=True):
            for finding in report.findings:
                found.setdefault(finding, []).append(label)
        return [
            finding
            if len(labels) == len(reports)
            else finding._replace(message=f"{', '.join(labels)}: {finding.message}")
            for finding, labels in found.items()
        ]

    def _merged_notes(self, reports: Sequence[Report]) -> list[str]:
        notes = [note for report in reports for note in report.notes]
        for label, report in zip(self.labels, reports, strict=True):
            if report.log:
                summary = report.log.summary
                notes.append(f"{label}: {summary}" if len(reports) > 1 else summary)
        return notes

    @cached_property
    def landmarks(self) -> dict[int, str]:
        each = [
            select.landmarks(scheduled.timeline, scheduled.run.total, scheduled.warmup, self.window)
            for scheduled in self.runs
        ]
        for marks, scheduled in zip(each, self.runs, strict=True):
            if checkpoint := scheduled.settings.checkpoint:
                resume = {checkpoint.step: "resumes", checkpoint.step + 1: "new schedule"}
                marks |= {step: name for step, name in resume.items() if step in self.window}
        merged: dict[int, dict[str, list[int]]] = {}
        for number, marks in enumerate(each, 1):
            for step, name in marks.items():
                merged.setdefault(step, {}).setdefault(name, []).append(number)
        return {
            step: ", ".join(
                name if len(whose) == len(each) else f"{name} {whose}"
                for name, whose in names.items()
            )
            for step, names in merged.items()
        }

    def overview(self) -> Sequence[float]:
        """The chosen steps, or else a screenful. With a log, round steps move to logged ones."""
        if self.chosen:
            return self.chosen
        steps = select.overview(self.window, self.landmarks)
        if not self.log or not self.log.steps:
            return steps
        logged = self.log.steps
        nearest = (logged[min(bisect_left(logged, step), len(logged) - 1)] for step in steps)
        return sorted(
            {*self.landmarks, *(step for step in nearest if step in self.window)} or steps
        )


def _what_sets_the_length(settings: Settings) -> str:
    fields = (Fields.steps, Fields.samples, Fields.batch, Fields.epochs)
    return "{}, or {}, {} and {}, set the length".format(*settings.option.each(*fields))


def _labels(runs: Sequence[ScheduledRun]) -> list[str]:
    """Each schedule's name, numbered where several share it."""
    names = [scheduled.timeline.name for scheduled in runs]
    return [name if names.count(name) == 1 else f"{name}#{n}" for n, name in enumerate(names, 1)]
