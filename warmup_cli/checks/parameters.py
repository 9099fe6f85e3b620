"""Where the user can change each part of a schedule, and in which unit."""

import math
from typing import Any, NamedTuple

from ..planning.scheduled import ScheduledRun
from ..schedules.arguments import FIELD_OF_ROLE, Role
from ..schedules.library import REQUIRED
from ..settings.fields import Field, Fields
from ..settings.remarks import Edit, argument
from ..sources.values import Origin, Unit, Via
from ..wording import rounded

# A role that the user may have given in another way.
_STAND_INS = {
    Role.WARMUP: Role.WARMUP_SHARE,
    Role.LENGTH: Role.PART_OF_LENGTH,
    Role.MIN_LR: Role.MIN_LR_SHARE,
}
_PART_WITH = {Role.WARMUP: 0, Role.LENGTH: -1, Role.PERIOD: -1, Role.FACTOR: -1, Role.MIN_LR: -1}


class Parameter(NamedTuple):
    """An option, argument or key, and its value now, in its own unit."""

    origin: Origin
    value: float = 0

    @property
    def is_option(self) -> bool:
        return self.origin.via is Via.OPTION

    def set(self, value: object) -> Edit:
        return Edit(self.origin, value)


def option(scheduled: ScheduledRun, field: Field[Any]) -> Parameter:
    return Parameter(scheduled.settings.option.origin(field))


def parameter(scheduled: ScheduledRun, role: Role) -> Parameter | None:
    """What plays a role: the argument or key that the user wrote, else what they could add."""
    settings, bound = scheduled.settings, scheduled.bound
    if Role.PARTS in bound.spec.roles and role in _PART_WITH:
        return _of_part(scheduled, role)
    if role in _STAND_INS and bound.is_typed(_STAND_INS[role]) and not _decides(scheduled, role):
        role = _STAND_INS[role]
    name, field = bound.spec.roles.get(role), FIELD_OF_ROLE.get(role)
    if name and name in bound.typed:
        return _of_argument(scheduled, name)
    if field and settings.origin(field).is_in_file:
        return Parameter(settings.origin(field), _number(bound.value(role)))
    has_default = name is not None and bound.spec.arguments[name].default not in (REQUIRED, None)
    if field and (settings.given(field) or not has_default):
        takes_option = name is not None or bound.spec.is_own or role is Role.LR
        value = _number(bound.value(role))
        return Parameter(settings.option.origin(field), value) if takes_option else None
    return _of_argument(scheduled, name) if name else None


def _decides(scheduled: ScheduledRun, role: Role) -> bool:
    """Whether the role's own argument was given too, and is the one that the curve follows."""
    bound = scheduled.bound
    return bound.is_typed(role) and bound.value(role) == scheduled.timeline.curve.length


def _number(value: object) -> float:
    return value if isinstance(value, int | float) else 0


def _of_argument(scheduled: ScheduledRun, name: str) -> Parameter:
    origin, value = scheduled.matched.origin(name), _number(scheduled.bound.arguments[name])
    if origin.unit is Unit.EPOCHS and scheduled.timeline.clock.interval == "step":
        value = float(value / scheduled.run.sizes.per_epoch)
    return Parameter(origin, value)


def _of_part(scheduled: ScheduledRun, role: Role) -> Parameter | None:
    holder = scheduled.bound.spec.roles[Role.PARTS]
    parts = scheduled.bound.arguments[holder]
    index = _PART_WITH[role] % len(parts)
    spec = parts[index].spec
    if (name := spec.roles.get(role)) is None:
        return None
    origin = argument(name)._replace(
        unit=spec.arguments[name].accepts.unit, path=(holder, str(index), spec.names[0])
    )
    return Parameter(origin, _number(parts[index].value(role)))


def origin_of(scheduled: ScheduledRun, role: Role) -> Origin:
    """Where to point for a problem with a role: at its value, else at the schedule."""
    found = parameter(scheduled, role)
    if found and found.origin.line:
        return found.origin
    return scheduled.settings.origin(Fields.sched)


def warmup_edits(scheduled: ScheduledRun, steps: int) -> list[Edit]:
    """For a warmup of at most `steps`: a share, or a clock that ticks by epochs, rounds down."""
    warmup = parameter(scheduled, Role.WARMUP)
    if warmup is None:
        return []
    timeline, run, unit = scheduled.timeline, scheduled.run, warmup.origin.unit
    clock, per_epoch = timeline.clock, run.sizes.per_epoch
    if clock.interval == "epoch":
        steps = math.floor(steps // per_epoch * per_epoch)
    ticks = clock.ticks_in(steps)
    if warmup.is_option or unit is Unit.STEPS:
        return [warmup.set(steps)]
    if unit is Unit.SHARE_OF_LENGTH:
        length = timeline.curve.length or clock.ticks_in(run.total)
        share = rounded(ticks / length, digits=2)
        if decay := parameter(scheduled, Role.DECAY_SHARE):
            return [warmup.set(share), decay.set(round(decay.value + warmup.value - share, 12))]
        return [warmup.set(share)]
    if unit is Unit.EPOCHS and per_epoch:
        return [warmup.set(steps // per_epoch)]
    edits = [warmup.set(rounded(ticks, digits=3) if ticks % 1 else ticks)]
    if "milestones" in scheduled.bound.arguments and scheduled.bound.value(
        Role.PARTS
    ):  # the next part starts where the warmup ends
        _, *later = scheduled.bound.arguments["milestones"] or [0]
        edits.append(Edit(argument("milestones"), (math.ceil(ticks), *later)))
    return edits
