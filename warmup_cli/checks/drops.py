"""Milestones that were meant as epochs, on a scheduler that counts steps."""

from collections.abc import Iterator

from ..planning.scheduled import ScheduledRun
from ..schedules.arguments import Role
from ..settings.remarks import Fix, use
from ..sources.values import Unit
from .lengths import tick_each
from .parameters import parameter


def milestones_like_epochs(scheduled: ScheduledRun) -> list[float]:
    """The typed milestones, if the run has several epochs and none is above their number."""
    run, bound = scheduled.run, scheduled.bound
    if not bound.is_typed(Role.MILESTONES) or scheduled.timeline.clock.interval != "step":
        return []
    milestones, typed = bound.value(Role.MILESTONES), parameter(scheduled, Role.MILESTONES)
    if not run.epochs or run.epochs < 2 or run.sizes.per_epoch <= 1:
        return []
    if typed and typed.origin.unit is Unit.EPOCHS:
        return []
    are_epochs = all(not isinstance(each, str) and 1 <= each <= run.epochs for each in milestones)
    return list(milestones) if are_epochs else []


def drops_in_epochs(scheduled: ScheduledRun) -> Iterator[Fix]:
    milestones, typed = milestones_like_epochs(scheduled), parameter(scheduled, Role.MILESTONES)
    if not milestones or not typed:
        return
    why, run = "its milestones count steps, not epochs", scheduled.run
    if scheduled.bound.spec.is_own:
        yield use(typed.set(tuple(f"{each}ep" for each in milestones)), why=why)
        return
    clock = scheduled.timeline.clock
    in_ticks = tuple(clock.ticks_in(round(each * run.sizes.per_epoch)) for each in milestones)
    yield use(typed.set(in_ticks), why=why, otherwise=str(tick_each(scheduled, "epoch")))
    yield tick_each(scheduled, "epoch", why)
