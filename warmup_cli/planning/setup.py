"""As much of a run as its inputs determine."""

import contextlib
from typing import NamedTuple

from ..core.errors import ImpossibleRun, Missing, UnknownSchedule
from ..frameworks.run import ANY_LENGTH, Run, count_run
from ..settings.fields import Fields
from ..settings.merge import Settings
from .scheduled import ScheduledRun, lay_schedule, schedule_run

_STAND_INS = ({Fields.iters_per_epoch: ANY_LENGTH}, {Fields.steps: ANY_LENGTH, Fields.epochs: None})


class Setup(NamedTuple):
    """Without a run, the schedule is laid over a stand-in, for what holds at any length."""

    settings: Settings
    run: Run | None
    scheduled: ScheduledRun | None
    missing: Missing | None = None  # why the run or the schedule is not known

    @classmethod
    def of(cls, scheduled: ScheduledRun) -> "Setup":
        return cls(scheduled.settings, scheduled.run, scheduled)

    def require_run(self) -> Run:
        if self.run is None:
            raise self.missing or Missing()
        return self.run

    def require_schedule(self) -> ScheduledRun:
        if self.missing or self.scheduled is None:
            raise self.missing or Missing()
        return self.scheduled


def set_up(settings: Settings) -> Setup:
    """What a file leaves open is no fault yet. What the options alone leave open is."""
    try:
        return Setup.of(schedule_run(settings))
    except Missing as missing:
        if settings.file_layer is None and not isinstance(missing, UnknownSchedule):
            raise
        no_schedule = missing
    try:
        return Setup(settings, count_run(settings), scheduled=None, missing=no_schedule)
    except Missing as no_length:
        return Setup(settings, run=None, scheduled=_at_any_length(settings), missing=no_length)


def _at_any_length(settings: Settings) -> ScheduledRun | None:
    for values in _STAND_INS:
        with contextlib.suppress(Missing, ImpossibleRun):
            return lay_schedule(settings.with_values(values))._replace(length_is_a_guess=True)
    return None
