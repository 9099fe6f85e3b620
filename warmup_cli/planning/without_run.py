"""A schedule for which no run was described."""

import math

from ..core.errors import UnknownLength
from ..core.exact import LIMIT
from ..settings.fields import Fields
from ..settings.merge import Settings
from .scheduled import ScheduledRun, lay_schedule, match_schedule, schedule_run

ASSUMED_STEPS = 1000
_OF_A_RUN = (Fields.samples, Fields.iters_per_epoch, Fields.epochs, Fields.steps, Fields.tokens)


def describes_run(settings: Settings) -> bool:
    return settings.file_layer is not None or any(map(settings.given, _OF_A_RUN))


def _lasting(settings: Settings, steps: int) -> Settings:
    return settings.with_values({Fields.steps: steps})


def own_length(settings: Settings) -> int | None:
    """The steps that a library schedule lasts by its own arguments, if they say."""
    typed = match_schedule(settings).typed_length
    stand_in = min(math.ceil(typed), LIMIT) if typed else None
    timeline = lay_schedule(_lasting(settings, stand_in or ASSUMED_STEPS)).timeline
    length, clock = timeline.curve.length, timeline.clock
    if length is None:
        return None
    if not stand_in:
        longer = lay_schedule(_lasting(settings, 2 * ASSUMED_STEPS))
        if longer.timeline.curve.length != length:
            return None
    steps = clock.steps_in(length - max(0, clock.offset))
    return steps if 0 < steps <= LIMIT else None


def schedule_alone(settings: Settings, steps: int | None) -> ScheduledRun:
    scheduled = schedule_run(_lasting(settings, steps or ASSUMED_STEPS))
    return scheduled._replace(length_is_a_guess=steps is None)


def schedule_by_itself(settings: Settings) -> ScheduledRun:
    """Over its run if there is one. A length is assumed only if the curve does not depend on it."""
    if describes_run(settings):
        return schedule_run(settings)
    scheduled = schedule_alone(settings, own_length(settings))
    if scheduled.length_is_a_guess and _takes_length_from_run(scheduled):
        fields = (Fields.steps, Fields.samples, Fields.batch, Fields.epochs)
        options = "{}, or {}, {} and {}".format(*settings.option.each(*fields))
        raise UnknownLength(f"{scheduled.timeline.name} needs the run's length: give {options}")
    return scheduled


def _takes_length_from_run(scheduled: ScheduledRun) -> bool:
    """Whether another length of run would give another curve."""
    total = scheduled.run.total
    other = lay_schedule(_lasting(scheduled.settings, 2 * total + 100))
    if not scheduled.bound.spec.is_own:
        return repr(other.bound) != repr(scheduled.bound)
    probes = range(0, 2 * total, max(1, total // 8))
    return other.timeline.lrs(probes) != scheduled.timeline.lrs(probes)
