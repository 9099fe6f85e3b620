"""Lays a schedule over a run."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ..core.clock import CLOCKS, BatchClock, Clock
from ..core.errors import ImpossibleRun, InputError
from ..core.exact import Exact
from ..core.timeline import Timeline
from ..core.warmup import AUTO, Measure
from ..frameworks.registry import CATALOG
from ..frameworks.run import Run, count_run, dataset_options, peak_lr, trainer_of
from ..schedules.arguments import Role, Targets
from ..schedules.binding import Bound, bind, filled_by_settings
from ..schedules.library import REQUIRED
from ..schedules.matching import Match, match
from ..settings.fields import Fields
from ..settings.merge import Settings
from ..sources.values import Call
from .resuming import continued

_DEFAULT_SCHEDULE = Call("cosine")
_EACH_STEP = Clock()


class ScheduledRun(NamedTuple):
    settings: Settings
    run: Run
    targets: Targets
    matched: Match
    bound: Bound
    timeline: Timeline
    clock: Clock | None  # of a library's scheduler in this run, even if the schedule is our own
    asked_warmup: Exact
    warmup: int  # the steps for which the schedule really warms up
    length_is_a_guess: bool = False

    @property
    def lr(self) -> float:
        """The LR to configure: the schedule's own peak argument, if it has one."""
        if self.bound.spec.is_own or Role.LR in self.bound.spec.ignores:
            return self.timeline.curve.peak
        return float(self.bound.value(Role.LR) or self.targets.lr)

    @property
    def lr_is_assumed(self) -> bool:
        """Whether the curve is drawn with an LR that no option, file or call gave."""
        if self.settings.known(Fields.lr):
            return False
        spec = self.bound.spec
        if (peak := spec.roles.get(Role.LR)) is None:
            return Role.LR not in spec.ignores
        if self.matched.origins.get(peak) == self.settings.origin(Fields.lr):  # filled from it
            return True
        return peak not in self.bound.typed and spec.arguments[peak].default in (REQUIRED, None)

    @property
    def optimizer_warms_up(self) -> bool:
        return (self.settings.known(Fields.optimizer) or "").startswith("schedule_free")

    @property
    def cooldown(self) -> int:
        """The last steps, which are meant to be at the floor."""
        epochs = self.settings.cooldown_epochs
        return self.run.steps_in(epochs) if epochs and self.run.by_epochs else 0


def schedule_run(settings: Settings) -> ScheduledRun:
    """Refuses a run that the real scheduler would not survive."""
    scheduled = lay_schedule(settings)
    try:
        scheduled.timeline.require(scheduled.run.total - 1)
    except ImpossibleRun as error:
        needed = scheduled.targets.length
        if (scheduled.timeline.curve.length or needed) >= needed:
            raise
        raise ImpossibleRun(f"{error}, and the run needs {needed:,}") from None
    return scheduled


@contextmanager
def _placed(settings: Settings) -> Iterator[None]:
    """Starts an error with the file and line of the schedule, if it has any."""
    try:
        yield
    except InputError as error:
        if (origin := settings.origin(Fields.sched)).file is None:
            raise
        raise InputError(f"{origin.place}: {error}") from None


def match_schedule(settings: Settings) -> Match:
    call, trainer = settings.sched or _DEFAULT_SCHEDULE, trainer_of(settings).name
    with _placed(settings):
        return match(call, CATALOG, settings.name(Fields.sched), trainer)


def lay_schedule(settings: Settings) -> ScheduledRun:
    matched, run = match_schedule(settings), count_run(settings)
    spec, option = matched.spec, settings.option
    asked = run.steps_of(settings.warmup or AUTO, settings.name(Fields.warmup))
    clock = _scheduler_clock(settings, run, matched)
    ticking = _EACH_STEP if spec.is_own else clock
    if ticking is None:
        raise InputError(
            f"under {run.trainer.name} the scheduler counts samples: give {option(Fields.batch)}"
        )
    targets = Targets(
        lr=peak_lr(settings),
        length=ticking.ticks_in(run.total),
        warmup=_warmup_ticks(settings, run, matched, ticking, asked),
        steps_of=run.steps_of,
        option=option,
        warmup_is_given=settings.warmup is not None,
        min_lr=settings.min_lr,
        warmup_lr=settings.warmup_lr,
        grain=ticking.ticks_in(1) if ticking.interval == "fraction" else 1,
    )
    filled = filled_by_settings(matched, targets, settings)
    with _placed(settings):
        bound = bind(matched, targets, filled)
    curve = run.trainer.stepping.drive(bound.curve)
    if settings.checkpoint:
        curve = continued(curve, settings.checkpoint, run)
    if curve.noise and ticking.interval == "fraction":
        raise InputError(
            f"{option(Fields.interval)} fraction: {spec.name} raises, as its noise needs whole"
            " epochs"
        )
    return ScheduledRun(
        settings=settings,
        run=run,
        targets=targets,
        matched=matched,
        bound=bound,
        timeline=Timeline(spec.name, curve, ticking),
        clock=clock,
        asked_warmup=asked,
        warmup=ticking.steps_in(max(0, curve.warmup - max(0, ticking.offset))),
    )


def _warmup_ticks(
    settings: Settings, run: Run, matched: Match, clock: Clock, steps: Exact
) -> float:
    warmup, of_length = settings.warmup, run.trainer.stepping.share_of_length
    if of_length and warmup and warmup.measure is Measure.SHARE and matched.typed_length:
        return of_length(warmup.amount, matched.typed_length)
    return math.ceil(steps) if matched.spec.is_own else clock.ticks_in(steps)


def _scheduler_clock(settings: Settings, run: Run, matched: Match) -> Clock | None:
    """None if the run does not say how often it ticks."""
    per_epoch, spec, stepping = run.sizes.per_epoch, matched.spec, run.trainer.stepping
    by_epoch = bool(per_epoch and matched.value(Role.IN_EPOCHS))
    usual = stepping.interval if per_epoch and not spec.is_own else "step"
    interval = settings.interval or ("epoch" if by_epoch else usual)
    if interval != "step" and not per_epoch:
        raise InputError(
            f"{settings.name(Fields.interval)} needs epochs: give {dataset_options(run.option)}"
        )
    if interval == "fraction" and Role.PARTS in spec.roles:
        raise InputError(
            f"{settings.name(Fields.interval)} fraction: {spec.name} raises at step 1, as it takes"
            " no epoch"
        )
    # A scheduler that is told the epoch does not count its calls.
    told = interval == "fraction" or (interval == "epoch" and by_epoch)
    once_a_call = told or (stepping.each_batch and interval != "step")
    per_call = 1 if once_a_call else int(stepping.ticks_per_step.apply(run.sizes))
    resume = matched.value(Role.RESUME)
    resumed = int(resume) + 1 if isinstance(resume, int | float) and not told else 0
    if not per_call:
        return None
    if stepping.each_batch and interval == "step":
        batches = run.sizes.iters or per_call
        return BatchClock(per_call, per_epoch or 1, resumed or stepping.first_tick, batches)
    return CLOCKS[interval](per_call, per_epoch or 1, offset=resumed or stepping.first_tick)
