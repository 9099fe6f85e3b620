"""Fixes in the user's own terms, and the wrong clocks that explain a finding."""

import math
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from .quantities import with_point
from .run import Run
from .timeline import Timeline
from .warmup import smooth

_JOINTS = {"option": " ", "key": ": ", "argument": "="}
_EACH_STEP = "tick it each step (--interval step)"
_EACH_EPOCH = "tick it once an epoch (--interval epoch)"


class Knob(NamedTuple):
    """Something the user can change, and its value now."""

    name: str
    form: Literal["option", "key", "argument"]
    value: float = 0

    def set(self, value: object) -> str:
        return f"{self.name}{_JOINTS[self.form]}{value}"


class Subject(NamedTuple):
    """What findings are judged from."""

    timeline: Timeline
    run: Run
    warmup: int
    warmup_is_auto: bool
    unread_warmup: int  # steps that were asked of a schedule that does not warm up
    cooldown: int
    follows_steps: bool  # an own schedule, which no clock can be wrong for
    knob: Callable[[str], Knob | None]  # by role: warmup, length, period, prefix, lr, min_lr, sched


def number(value: float) -> str:
    """Short, and spelled so that YAML too reads it as a number."""
    if value % 1 == 0:
        return str(int(value))
    return with_point(f"{value:.6g}")


def set_warmup(subject: Subject, steps: int, exactly: bool = False) -> str:
    knob = subject.knob("warmup")
    ticks = subject.timeline.clock.ticks_in(steps)
    if knob is None:
        return f"a warmup of {number(ticks)} ticks"
    if knob.form == "option":
        return knob.set(steps)
    if exactly and ("ratio" in knob.name or "epochs" in knob.name):
        return f"--warmup {steps}"
    if "ratio" in knob.name:
        whole = subject.timeline.curve.length or subject.timeline.clock.ticks_in(subject.run.total)
        return knob.set(number(float(f"{ticks / whole:.2g}")))
    if "epochs" in knob.name and subject.run.sizes.S:
        return knob.set(number(steps // subject.run.sizes.S))
    return knob.set(number(ticks))


def shorter_warmup(subject: Subject) -> str:
    total, clock = subject.run.total, subject.timeline.clock
    steps = min(smooth(total), total // 10)
    knob = subject.knob("warmup")
    if _mistake(subject) and not (knob and knob.form == "option"):  # one cause, so one fix
        return fit_length(subject)
    if subject.warmup_is_auto:
        fix = f"--warmup smooth ({smooth(total):,} steps)"
        return (
            f"use {fix}"
            if smooth(total) * 5 <= total
            else f"use --warmup {steps}; {fix} is too long as well"
        )
    fix = f"use {set_warmup(subject, steps)}"
    typed = subject.timeline.curve.warmup
    if clock.interval != "step" and clock.ticks_in(total) < typed < total:
        return f"it ticks by epochs, so {number(typed)} counts as epochs: {fix}, or {_EACH_STEP}"
    return fix


class _Mistake(NamedTuple):
    length: float  # that it gives the schedule
    cause: str
    other_fix: str = ""


def _wrong_clocks(subject: Subject) -> Iterator[_Mistake]:
    clock, run = subject.timeline.clock, subject.run
    total, accum, world = run.total, run.sizes.A, run.sizes.W
    if clock.interval != "step":
        yield _Mistake(total, "it is sized in steps but ticks by epochs", _EACH_STEP)
    if clock.per_call > 1:
        yield _Mistake(
            clock.ticks_in(total) / clock.per_call,
            f"under {run.trainer.name} its clock runs {clock.per_call} times too fast"
            f" (x {run.trainer.ticks_per_step.formula})",
        )
    if clock.interval != "step":
        return
    if run.epochs and run.sizes.S > 1:
        yield _Mistake(float(run.epochs), "it is sized in epochs but ticks each step", _EACH_EPOCH)
        if run.epochs > 1:
            yield _Mistake(float(run.sizes.S), "it is sized for one epoch")
    for factor, letters, counted in (
        (accum, "A", "batches, not optimizer steps"),
        (world, "W", "the steps of one process on all the data"),
        (accum * world, "A * W", "the batches of all processes"),
    ):
        if factor > 1:
            yield _Mistake(total * factor, f"it counts {counted} (x {letters} = {factor})")
            yield _Mistake(total / factor, f"it was divided by {letters} = {factor} once too often")


def _mistake(subject: Subject) -> _Mistake | None:
    """The wrong clock that explains the schedule's length, if that is not the run's."""
    length, run = subject.timeline.curve.length, subject.run
    if length is None or length == subject.timeline.clock.ticks_in(run.total - subject.cooldown):
        return None
    return next(
        (m for m in _wrong_clocks(subject) if math.isclose(m.length, length, rel_tol=0.03)), None
    )


def fit_length(subject: Subject) -> str:
    """How to make the schedule end with the run."""
    timeline, run = subject.timeline, subject.run
    curve, clock = timeline.curve, timeline.clock
    ticks = clock.ticks_in(run.total - subject.cooldown)
    if curve.length is None:
        return _slower_decay(subject)
    mistake = _mistake(subject)
    knob = subject.knob("length")
    if knob is None or curve.length == ticks:
        fix = f"make the schedule last {number(ticks)} ticks, not {number(curve.length)}"
    elif curve.length - knob.value in (0, curve.warmup):
        fix = f"use {knob.set(number(max(1, ticks - curve.length + knob.value)))}"
    else:
        fix = f"use {knob.set(math.ceil(knob.value * ticks / curve.length))}"
    if mistake is None:
        times = round(ticks / curve.length)
        if 1 < times <= 64 and math.isclose(curve.length * times, ticks, rel_tol=0.01):
            return (
                f"it is sized for 1/{times} of the run, or ticks {times} times a step (x W under"
                f" Accelerate, or x A): {fix}"
            )
        return fix
    warmup = subject.knob("warmup")
    if warmup and warmup.form != "option" and curve.warmup:
        fix += f" and {warmup.set(math.ceil(curve.warmup * ticks / curve.length))}"
    return f"{mistake.cause}: {fix}" + (f", or {mistake.other_fix}" if mistake.other_fix else "")


def _slower_decay(subject: Subject) -> str:
    """For a decay that has no length."""
    run, clock = subject.run, subject.timeline.clock
    last = subject.timeline.phase_at_tick(clock.tick(run.total - 1))
    floor = subject.knob("min_lr")
    if last.floor and floor:
        return f"slow the decay, or lower the floor, as with {floor.set(0)}"
    period = subject.knob("period")
    per_epoch = float(run.sizes.S)
    if clock.interval == "step" and per_epoch > 1 and not subject.follows_steps:
        longer = f", or use {period.set(round(period.value * per_epoch))}" if period else ""
        return f"it ticks each step, {per_epoch:,g} times an epoch: {_EACH_EPOCH}{longer}"
    return "slow the decay: bring its factor nearer to 1" + (
        f", or raise {period.name}" if period else ""
    )
