"""From settings to a run with its schedule laid over it."""

import math
from typing import NamedTuple

from .core import phases
from .core.clock import CLOCKS, Clock
from .core.errors import InputError
from .core.quantities import LIMIT, Exact, plain
from .core.run import Run, count_run, peak_lr
from .core.settings import Call, Settings
from .core.spelling import AUTO
from .core.timeline import Timeline
from .core.warmup import steps_of
from .schedules.arguments import Fit
from .schedules.binding import Bound, bind
from .schedules.matching import Match, match

ASSUMED_STEPS = 1000
_DEFAULT_SCHEDULE = Call("cosine")
_EACH_STEP = Clock()


class Design(NamedTuple):
    """A run with its schedule."""

    fit: Fit
    matched: Match
    bound: Bound
    timeline: Timeline
    clock: Clock | None  # of a library's scheduler in this run, even if the schedule is our own
    asked_warmup: Exact
    warmup: int
    length_is_a_guess: bool = False

    @property
    def settings(self) -> Settings:
        return self.fit.settings

    @property
    def run(self) -> Run:
        return self.fit.run

    @property
    def lr(self) -> float:
        """The LR to configure: the schedule's own peak argument, if it has one."""
        if self.bound.spec.is_own:
            return self.timeline.curve.peak
        return float(self.bound.value("lr") or self.fit.lr)

    @property
    def takes_length_from_run(self) -> bool:
        """Whether another length of run would give another curve."""
        other = _unchecked(self.settings._replace(steps=2 * self.run.total + 100))
        if not self.bound.spec.is_own:
            return repr(other.bound) != repr(self.bound)
        probes = range(0, 2 * self.run.total, max(1, self.run.total // 8))
        return other.timeline.lrs(probes) != self.timeline.lrs(probes)


def design(settings: Settings) -> Design:
    designed = _unchecked(settings)
    designed.timeline.require(designed.run.total - 1)
    return designed


def _unchecked(settings: Settings) -> Design:
    matched = match(settings.sched or _DEFAULT_SCHEDULE)
    run, spec = count_run(settings), matched.spec
    stretch = settings.warmup or AUTO
    asked = steps_of(stretch, run, settings.name("warmup"))
    clock = _scheduler_clock(settings, run, matched)
    ticking = _EACH_STEP if spec.is_own else clock
    if ticking is None:
        raise InputError(f"under {run.trainer.name} the scheduler counts samples: give --B")
    length = ticking.ticks_in(run.total)
    warmup = math.ceil(asked) if spec.is_own else ticking.ticks_in(asked)
    is_share = stretch.unit == "share"
    if run.trainer.share_of_decay and is_share and (typed := matched.typed_length) is not None:
        warmup = plain(stretch.amount * typed)
    fit = Fit(settings, run, peak_lr(settings, run.global_batch), length, warmup)
    bound = bind(matched, fit)
    curve = phases.stopped(bound.curve) if run.trainer.stops_spent_scheduler else bound.curve
    if curve.noise and ticking.interval == "fraction":
        raise InputError(f"--interval fraction: {spec.name} raises, as its noise needs whole ticks")
    timeline = Timeline(spec.name, curve, ticking)
    steps = ticking.steps_in(max(0, curve.warmup - max(0, ticking.offset)))
    return Design(fit, matched, bound, timeline, clock, asked, steps)


def _scheduler_clock(settings: Settings, run: Run, matched: Match) -> Clock | None:
    per_epoch, spec = run.sizes.S, matched.spec
    by_epoch = bool(per_epoch and "in_epochs" in spec.roles and matched.value("in_epochs"))
    interval = settings.interval or ("epoch" if by_epoch else "step")
    if interval != "step" and not per_epoch:
        name = settings.name("interval")
        raise InputError(f"{name} needs epochs: give --N and --B, or --iters-per-epoch")
    if interval == "fraction" and "parts" in spec.roles:
        raise InputError(f"--interval fraction: {spec.name} raises at step 1, as it takes no epoch")
    # A scheduler that is told the epoch does not count its calls.
    told = interval == "fraction" or (interval == "epoch" and by_epoch)
    per_call = 1 if told else int(run.trainer.ticks_per_step.apply(run.sizes))
    resume = matched.value("resume")
    resumed = int(resume) + 1 if isinstance(resume, int | float) and not told else 0
    offset = resumed or -run.trainer.repeated_ticks
    return CLOCKS[interval](per_call, per_epoch or 1, offset) if per_call else None


def has_length(settings: Settings) -> bool:
    """Whether the user said anything about the run's length."""
    return settings.sets_length or any(
        (settings.samples, settings.iters_per_epoch, settings.origins)
    )


def own_length(settings: Settings) -> int | None:
    """The steps that a library schedule lasts by its own arguments, if they say."""
    typed = match(settings.sched or _DEFAULT_SCHEDULE).typed_length
    stand_in = min(math.ceil(typed), LIMIT) if typed else None
    timeline = _unchecked(settings._replace(steps=stand_in or ASSUMED_STEPS)).timeline
    length, clock = timeline.curve.length, timeline.clock
    if length is None:
        return None
    if not stand_in:
        longer = _unchecked(settings._replace(steps=2 * ASSUMED_STEPS))
        if longer.timeline.curve.length != length:
            return None
    steps = clock.steps_in(length - max(0, clock.offset))
    return steps if 0 < steps <= LIMIT else None


def design_without_run(settings: Settings, steps: int | None) -> Design:
    designed = design(settings._replace(steps=steps or ASSUMED_STEPS))
    return designed._replace(length_is_a_guess=steps is None)
