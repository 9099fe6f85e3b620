"""How to make a schedule end with its run, and the wrong clocks that explain why it does not."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from ..planning.scheduled import ScheduledRun
from ..schedules.arguments import Role
from ..settings.fields import Fields
from ..settings.remarks import Fix, use
from ..wording import short_number
from .parameters import option, parameter

_NEAR_ENOUGH = 0.03  # of a length, to what a wrong clock would make it
_MOST_TICKS_A_STEP = 64


class WrongClock(NamedTuple):
    length: float  # that it gives the schedule
    cause: str
    other_fix: Fix | None = None


def tick_each(scheduled: ScheduledRun, interval: str) -> Fix:
    edit = option(scheduled, Fields.interval).set(interval)
    when = "each step" if interval == "step" else "once an epoch"
    return Fix(f"tick it {when} ({edit})", [edit])


def _wrong_clocks(scheduled: ScheduledRun) -> Iterator[WrongClock]:
    clock, run = scheduled.timeline.clock, scheduled.run
    total, accum, world = run.total, run.sizes.accum, run.sizes.world_size
    if clock.interval != "step":
        cause = "it is sized in steps but ticks by epochs"
        yield WrongClock(total, cause, other_fix=tick_each(scheduled, "step"))
    if clock.per_call > 1:
        yield WrongClock(
            clock.ticks_in(total) / clock.per_call,
            f"under {run.trainer.name} its clock runs {clock.per_call} times too fast"
            f" (x {run.trainer.stepping.ticks_per_step.formula})",
        )
    if clock.interval != "step":
        return
    if run.epochs and run.sizes.per_epoch > 1:
        cause = "it is sized in epochs but ticks each step"
        yield WrongClock(float(run.epochs), cause, other_fix=tick_each(scheduled, "epoch"))
        if run.epochs > 1:
            yield WrongClock(float(run.sizes.per_epoch), "it is sized for one epoch")
    for factor, letters, counted in (
        (accum, "A", "batches, not optimizer steps"),
        (world, "W", "the steps of one process on all the data"),
        (accum * world, "A * W", "the batches of all processes"),
    ):
        if factor > 1:
            yield WrongClock(total * factor, f"it counts {counted} (x {letters} = {factor})")
            yield WrongClock(
                total / factor, f"it was divided by {letters} = {factor} once too often"
            )


def _ticks_to_fill(scheduled: ScheduledRun) -> float:
    return scheduled.timeline.clock.ticks_in(scheduled.run.total - scheduled.cooldown)


def wrong_clock(scheduled: ScheduledRun) -> WrongClock | None:
    """The one that explains the schedule's length, if that is not the run's."""
    length = scheduled.timeline.curve.length
    if length is None or length == _ticks_to_fill(scheduled):
        return None
    clocks = _wrong_clocks(scheduled)
    return next((c for c in clocks if math.isclose(c.length, length, rel_tol=_NEAR_ENOUGH)), None)


def end_with_run(scheduled: ScheduledRun) -> Fix:
    curve, ticks = scheduled.timeline.curve, _ticks_to_fill(scheduled)
    if curve.length is None:
        return _slower_decay(scheduled)
    fix, mistake = _resized(scheduled, curve.length, ticks), wrong_clock(scheduled)
    if mistake is None:
        times = round(ticks / curve.length)
        is_a_multiple = math.isclose(curve.length * times, ticks, rel_tol=0.01)
        if is_a_multiple and 1 < times <= _MOST_TICKS_A_STEP:
            return fix._replace(
                text=f"it is sized for 1/{times} of the run, or ticks {times} times a step (x W"
                f" under Accelerate, or x A): {fix.text}"
            )
        return fix
    warmup = parameter(scheduled, Role.WARMUP)
    if warmup and not warmup.is_option and curve.warmup:
        edit = warmup.set(math.ceil(curve.warmup * ticks / curve.length))
        fix = Fix(f"{fix.text} and {edit}", [*fix.edits, edit])
    otherwise = f", or {mistake.other_fix.text}" if mistake.other_fix else ""
    return fix._replace(text=f"{mistake.cause}: {fix.text}{otherwise}")


def _resized(scheduled: ScheduledRun, now: float, ticks: float) -> Fix:
    length = parameter(scheduled, Role.LENGTH)
    if length is None or now == ticks:
        return Fix(f"make the schedule last {short_number(ticks)} ticks, not {short_number(now)}")
    if now - length.value in (0, scheduled.timeline.curve.warmup):
        return use(length.set(max(1, ticks - now + length.value)))
    return use(length.set(math.ceil(length.value * ticks / now)))


def _slower_decay(scheduled: ScheduledRun) -> Fix:
    """For a decay that has no length."""
    run, timeline = scheduled.run, scheduled.timeline
    last = timeline.phase_at_tick(timeline.clock.tick(run.total - 1))
    floor, period = parameter(scheduled, Role.MIN_LR), parameter(scheduled, Role.PERIOD)
    if last.floor and floor:
        return Fix(f"slow the decay, or lower the floor, as with {floor.set(0)}", [floor.set(0)])
    per_epoch = float(run.sizes.per_epoch)
    if timeline.clock.interval == "step" and per_epoch > 1 and not scheduled.bound.spec.is_own:
        fix = tick_each(scheduled, "epoch")
        longer = f", or use {period.set(round(period.value * per_epoch))}" if period else ""
        return fix._replace(
            text=f"it ticks each step, {per_epoch:,g} times an epoch: {fix.text}{longer}"
        )
    longer = f", or raise {period.origin.key}" if period else ""
    return Fix(f"slow the decay: bring its factor nearer to 1{longer}")
