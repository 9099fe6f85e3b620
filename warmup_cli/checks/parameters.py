"""Where the user can change each part of a schedule, and in which unit."""

from typing import Any, NamedTuple

from ..planning.scheduled import ScheduledRun
from ..schedules.arguments import FIELD_OF_ROLE, Role
from ..schedules.library import REQUIRED
from ..settings.fields import Field, Fields
from ..settings.remarks import Edit, Fix, use
from ..sources.values import Origin, Unit, Via
from ..wording import short_number


class Parameter(NamedTuple):
    """An option, argument or key, and the value that the schedule has from it now."""

    origin: Origin
    value: float = 0

    @property
    def is_option(self) -> bool:
        return self.origin.via is Via.OPTION

    def set(self, value: bool | float | str) -> Edit:
        return Edit(self.origin, value)


def option(scheduled: ScheduledRun, field: Field[Any]) -> Parameter:
    return Parameter(scheduled.settings.option.origin(field))


def parameter(scheduled: ScheduledRun, role: Role) -> Parameter | None:
    """What plays a role: the argument or key that the user wrote, else what they could add."""
    settings, bound = scheduled.settings, scheduled.bound
    if role is Role.WARMUP and bound.is_typed(Role.WARMUP_SHARE):
        role = Role.WARMUP_SHARE
    name, field, value = bound.spec.roles.get(role), FIELD_OF_ROLE.get(role), bound.value(role)
    value = value if isinstance(value, int | float) else 0
    if name and name in bound.typed:
        return Parameter(scheduled.matched.origin(name), value)
    if field and settings.origin(field).is_in_file:
        return Parameter(settings.origin(field), value)
    has_default = name is not None and bound.spec.arguments[name].default not in (REQUIRED, None)
    if field and (settings.given(field) or not has_default):
        takes_option = name is not None or bound.spec.is_own or role is Role.LR
        return Parameter(settings.option.origin(field), value) if takes_option else None
    if name and (has_default or role is Role.PERIOD):
        return Parameter(scheduled.matched.origin(name), value)
    return None


def origin_of(scheduled: ScheduledRun, role: Role) -> Origin:
    """Where to point for a problem with a role: at its value, else at the schedule."""
    found = parameter(scheduled, role)
    if found and found.origin.line:
        return found.origin
    return scheduled.settings.origin(Fields.sched)


def warmup_edit(scheduled: ScheduledRun, steps: int, exactly: bool = False) -> Edit | None:
    """A share or whole epochs can only come near; `exactly` takes the option in their place."""
    warmup = parameter(scheduled, Role.WARMUP)
    if warmup is None:
        return None
    timeline, run, unit = scheduled.timeline, scheduled.run, warmup.origin.unit
    ticks = timeline.clock.ticks_in(steps)
    if warmup.is_option or (exactly and unit in (Unit.SHARE_OF_LENGTH, Unit.EPOCHS)):
        return option(scheduled, Fields.warmup).set(steps)
    if unit is Unit.SHARE_OF_LENGTH:
        length = timeline.curve.length or timeline.clock.ticks_in(run.total)
        return warmup.set(float(f"{ticks / length:.2g}"))
    if unit is Unit.EPOCHS and run.sizes.per_epoch:
        return warmup.set(steps // run.sizes.per_epoch)
    return warmup.set(steps if unit is Unit.STEPS else ticks)


def use_warmup(scheduled: ScheduledRun, steps: int, exactly: bool = False) -> Fix:
    if edit := warmup_edit(scheduled, steps, exactly):
        return use(edit)
    return Fix(f"use a warmup of {short_number(scheduled.timeline.clock.ticks_in(steps))} ticks")
