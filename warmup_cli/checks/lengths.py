"""How to make a schedule end with its run, and the wrong clocks that explain why it does not."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..core.errors import InputError
from ..core.exact import plain, ratio
from ..planning.edits import edited
from ..planning.scheduled import ScheduledRun, lay_schedule
from ..schedules.arguments import Role
from ..settings.fields import Fields
from ..settings.remarks import Edit, Fix, advise, use
from ..sources.values import PYTHON, Via
from .parameters import option, parameter, warmup_edits

_NEAR_ENOUGH = 0.03  # of a length, to what a wrong clock would make it
_MOST_TICKS_A_STEP = 64


class WrongClock(NamedTuple):
    length: float  # that it gives the schedule
    cause: str
    # Whether the warmup must be in the same wrong unit. Where it need not be, it is left alone.
    skews_warmup: bool = False
    right_interval: str | None = None


def is_stepped_by_a_script(scheduled: ScheduledRun) -> bool:
    return scheduled.settings.origin(Fields.interval).via is Via.KEY and (
        scheduled.settings.origin(Fields.sched).syntax is PYTHON
    )


def is_sized_in_epochs(scheduled: ScheduledRun) -> bool:
    """Whether it is stepped once an epoch, and its length is the same however long an epoch is."""
    length = scheduled.timeline.curve.length
    if not length or scheduled.timeline.clock.interval != "epoch" or not scheduled.run.by_epochs:
        return False
    with contextlib.suppress(InputError):
        short_epochs = {Fields.iters_per_epoch: scheduled.run.sizes.accum}
        other = lay_schedule(scheduled.settings.with_values(short_epochs))
        return other.timeline.curve.length == length
    return False


def tick_each(scheduled: ScheduledRun, interval: str, why: str = "") -> Fix:
    origin = scheduled.settings.origin(Fields.interval)
    if is_stepped_by_a_script(scheduled):
        return use(Edit(origin, interval), why=why)
    when = "after each optimizer step" if interval == "step" else "once an epoch"
    how = f"step the scheduler {when}"
    return use(
        option(scheduled, Fields.interval).set(interval), why=f"{why}; {how}" if why else how
    )


def _wrong_clocks(scheduled: ScheduledRun) -> Iterator[WrongClock]:
    clock, run = scheduled.timeline.clock, scheduled.run
    total, accum, world = run.total, run.sizes.accum, run.sizes.world_size
    if clock.interval != "step":
        cause = "it is sized in steps but stepped once an epoch"
        yield WrongClock(total, cause, skews_warmup=True, right_interval="step")
    if clock.per_call > 1:
        yield WrongClock(
            clock.ticks_in(total) / clock.per_call,
            f"under {run.trainer.name} it advances {clock.per_call} times an update"
            f" (x {run.trainer.stepping.ticks_per_step.formula})",
            skews_warmup=True,
        )
    if clock.interval != "step":
        return
    if run.epochs and run.sizes.per_epoch > 1:
        cause = "it is sized in epochs but stepped after every update"
        yield WrongClock(float(run.epochs), cause, skews_warmup=True, right_interval="epoch")
        if run.epochs > 1:
            yield WrongClock(float(run.sizes.per_epoch), "it is sized for one epoch")
    ticks = clock.ticks_in(total)
    for factor, letters, counted in (
        (accum, "A", "batches, not optimizer steps"),
        (world, "W", "the steps of one process on all the data"),
        (accum * world, "A * W", "the batches of all processes"),
    ):
        if factor > 1:
            yield WrongClock(ticks * factor, f"it counts {counted} (x {letters} = {factor})")
            yield WrongClock(
                ticks / factor, f"it was divided by {letters} = {factor} once too often"
            )


def ticks_to_fill(scheduled: ScheduledRun) -> float:
    return scheduled.timeline.clock.ticks_in(scheduled.run.total - scheduled.cooldown)


def wrong_clock(scheduled: ScheduledRun) -> WrongClock | None:
    """The one that explains the schedule's length, if that is not the run's."""
    length, ticks = scheduled.timeline.curve.length, ticks_to_fill(scheduled)
    if length is None or math.isclose(length, ticks, rel_tol=_NEAR_ENOUGH):
        return None
    clocks = _wrong_clocks(scheduled)
    return next((c for c in clocks if math.isclose(c.length, length, rel_tol=_NEAR_ENOUGH)), None)


def end_with_run(scheduled: ScheduledRun, with_warmup: bool = False) -> Iterator[Fix]:
    """Resizes the schedule; failing that its clock, or the run. `with_warmup` scales that too."""
    curve, ticks = scheduled.timeline.curve, ticks_to_fill(scheduled)
    if not curve.length:
        return
    mistake = wrong_clock(scheduled)
    why = mistake.cause if mistake else _why_short(scheduled, curve.length, ticks)
    interval = mistake and mistake.right_interval
    otherwise = str(tick_each(scheduled, interval)) if interval else ""
    if interval and is_stepped_by_a_script(scheduled):  # it is the call that is in the wrong place
        yield tick_each(scheduled, interval, why)
    if curve.samples is not None and not parameter(scheduled, Role.LENGTH):
        yield advise(
            f"make the function end its decay at {ticks:,}, where it now has {curve.length:,}"
        )
    scaled = _scaled_warmup(scheduled, ticks / curve.length) if mistake else []
    for beside in (scaled, []) if with_warmup or (mistake and mistake.skews_warmup) else ([],):
        if edit := _length_edit(scheduled, ticks, beside):
            yield use(edit, *beside, why=why, otherwise=otherwise)
    if interval:
        yield tick_each(scheduled, interval, why)
    yield from end_run_at(scheduled, curve.length, "end the run where the schedule ends")


def _why_short(scheduled: ScheduledRun, length: float, ticks: float) -> str:
    if ticks - length == scheduled.timeline.curve.warmup:
        return "its length already includes the warmup, which was subtracted once more"
    times = round(ticks / length)
    if not 1 < times <= _MOST_TICKS_A_STEP or not math.isclose(length * times, ticks, rel_tol=0.01):
        return ""
    short = f"it is sized for 1/{times} of the run"
    if scheduled.timeline.clock.interval != "step" or is_stepped_by_a_script(scheduled):
        return short
    return f"{short}, or stepped {times} times an update (x W under Accelerate, or x A)"


def _scaled_warmup(scheduled: ScheduledRun, factor: float) -> list[Edit]:
    """Only a warmup that was typed in ticks is on the wrong clock."""
    warmup, timeline = parameter(scheduled, Role.WARMUP), scheduled.timeline
    if not warmup or warmup.is_option or warmup.origin.unit or not timeline.curve.warmup:
        return []
    if not (warmup.origin.path or scheduled.bound.is_typed(Role.WARMUP)):  # the library's default
        return []
    return warmup_edits(scheduled, timeline.clock.steps_in(timeline.curve.warmup * factor))


def _length_edit(scheduled: ScheduledRun, ticks: float, beside: Sequence[Edit]) -> Edit | None:
    """A schedule's length is linear in its parameter, so two values give the right one."""
    if not (length := parameter(scheduled, Role.LENGTH)):
        return None
    now = max(1, math.ceil(length.value))
    with contextlib.suppress(InputError):
        here, there = (
            lay_schedule(
                edited(scheduled.settings, [*beside, length.set(value)])
            ).timeline.curve.length
            for value in (now, 2 * now)
        )
        if here and there and there > here:
            value = now + (ticks - here) * now / (there - here)
            return length.set(max(1, math.ceil(round(value, 6))))
    return None


def end_run_at(scheduled: ScheduledRun, tick: float, why: str) -> Iterator[Fix]:
    settings, run = scheduled.settings, scheduled.run
    steps = scheduled.timeline.clock.first_step(tick) if math.isfinite(tick) else 0
    if steps < 1 or settings.origin(Fields.steps).via is Via.LOG:
        return
    if run.by_epochs:
        epochs = ratio(steps, run.sizes.per_epoch)
        if isinstance(epochs, int):
            yield use(Edit(settings.origin(Fields.epochs), plain(epochs)), why=why)
    yield use(Edit(settings.origin(Fields.steps), steps), why=why)
