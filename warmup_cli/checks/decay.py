"""The rules about how a run's LR falls."""

import math
from collections.abc import Iterator
from itertools import chain

from ..core.exact import plain
from ..core.phases import DECAY, FLOOR, REBOUND, RESTART, Phase
from ..core.timeline import Span
from ..planning.scheduled import ScheduledRun
from ..schedules.arguments import Role
from ..settings.fields import Fields
from ..settings.remarks import Code, Edit, Fix, Problem, use
from ..sources.values import Unit
from ..wording import percent, rounded
from .drops import drops_in_epochs, milestones_like_epochs
from .lengths import (
    end_run_at,
    end_with_run,
    is_sized_in_epochs,
    is_stepped_by_a_script,
    tick_each,
    ticks_to_fill,
    wrong_clock,
)
from .parameters import origin_of, parameter
from .rule import Rule

# A climb below this share of the peak is a rounding of the run's length, not a rebound.
_SMALLEST_REBOUND = 1e-3
_ENDLESS_DECAYS_END = 0.01  # of the peak: where a fix aims a decay that has no floor


def ends_early(scheduled: ScheduledRun, spans: list[Span]) -> Problem | None:
    return _drops_too_soon(scheduled) or _idles_at_floor(scheduled, spans)


def _drops_too_soon(scheduled: ScheduledRun) -> Problem | None:
    if not (milestones := milestones_like_epochs(scheduled)):
        return None
    timeline, total = scheduled.timeline, scheduled.run.total
    return Problem(
        Code.ENDS_EARLY,
        f"The milestones look like epochs, but the scheduler counts steps: its last drop is at"
        f" step {timeline.clock.first_step(max(milestones)):,} of {total:,}. The LR then stays at"
        f" {timeline.noiseless(total - 1):.4g}.",
        drops_in_epochs(scheduled),
        origin_of(scheduled, Role.MILESTONES),
    )


def _idles_at_floor(scheduled: ScheduledRun, spans: list[Span]) -> Problem | None:
    total, curve = scheduled.run.total, scheduled.timeline.curve
    flat = [span for span in spans if span.phase.name == FLOOR]
    if not flat or (floor := flat[0].phase.floor or 0) >= curve.peak:
        return None
    idle = sum(span.last - span.first + 1 for span in flat) - scheduled.cooldown
    is_long = idle * (5 if floor else 10) > total
    if not is_long and not _lacks_its_warmup(scheduled):
        return None
    of_steps = "" if scheduled.length_is_a_guess else f"{idle:,} steps, "
    return Problem(
        Code.ENDS_EARLY,
        f"The decay is over {_when(scheduled, flat[0].first)}. The LR then stays at"
        f" {floor:.4g} for {of_steps}{percent(idle, total)} of the run.",
        _later_end(scheduled, flat[0].phase),
        origin_of(scheduled, Role.LENGTH),
    )


def _when(scheduled: ScheduledRun, step: int) -> str:
    run = scheduled.run
    if scheduled.length_is_a_guess:
        return f"after epoch {step // run.sizes.per_epoch:,} of {plain(run.epochs or 0):,}"
    return f"at step {step:,} of {run.total:,}"


def _lacks_its_warmup(scheduled: ScheduledRun) -> bool:
    """Whether the schedule is short by exactly its warmup, which was then subtracted twice."""
    curve = scheduled.timeline.curve
    is_notable = scheduled.warmup * 100 > scheduled.run.total
    return is_notable and curve.length == ticks_to_fill(scheduled) - curve.warmup


def _meant(scheduled: ScheduledRun, phase: Phase) -> Iterator[Fix]:
    if (slip := phase.slip) and slip.argument in scheduled.bound.arguments:
        yield use(Edit(scheduled.matched.origin(slip.argument), slip.meant), why=slip.why)


def _later_end(scheduled: ScheduledRun, flat: Phase) -> Iterator[Fix]:
    yield from _meant(scheduled, flat)
    run, timeline = scheduled.run, scheduled.timeline
    if (timeline.curve.length or math.inf) < ticks_to_fill(scheduled):
        yield from end_with_run(scheduled)
    per_epoch, period = float(run.sizes.per_epoch), parameter(scheduled, Role.PERIOD)
    if timeline.clock.interval == "step" and per_epoch > 1 and not scheduled.bound.spec.is_own:
        by_epoch = tick_each(scheduled, "epoch", f"it is stepped {per_epoch:,g} times an epoch")
        if period and not flat.floor:
            longer = period.set(round(period.value * per_epoch))
            yield by_epoch._replace(otherwise=f"use {longer}")
            yield use(longer, why=f"it is stepped {per_epoch:,g} times an epoch")
        elif parameter(scheduled, Role.FACTOR):
            yield by_epoch
    yield from _aimed_factor(scheduled, flat.floor, "the decay is too fast")
    if flat.floor and (floor := parameter(scheduled, Role.MIN_LR)):
        yield use(floor.set(0), why="the decay meets its floor too soon")
    yield from end_run_at(scheduled, flat.start, "end the run where the decay ends")


def _aimed_factor(scheduled: ScheduledRun, floor: float | None, why: str) -> Iterator[Fix]:
    """The factor with which a geometric decay comes down to its floor as the run ends."""
    factor, period = parameter(scheduled, Role.FACTOR), parameter(scheduled, Role.PERIOD)
    if factor is None:
        return
    curve = scheduled.timeline.curve
    every = scheduled.bound.value(Role.PERIOD) if period and period.value else None
    times = (ticks_to_fill(scheduled) - curve.warmup) / (every or 1)
    aimed = (floor / curve.peak if floor else _ENDLESS_DECAYS_END) ** (1 / max(1, times))
    yield use(factor.set(round(1 - rounded(1 - aimed, digits=3), 15)), why=why)


def rebounds(scheduled: ScheduledRun, spans: list[Span]) -> Problem | None:
    timeline = scheduled.timeline
    for phase, first, last in spans:
        if phase.name != REBOUND:
            continue
        highest, peak = timeline.highest(first, last), timeline.curve.peak
        if highest - phase.lr(phase.start) > _SMALLEST_REBOUND * peak:
            return Problem(
                Code.REBOUNDS,
                f"The decay ends {_when(scheduled, first)}, and the LR then"
                f" climbs again, to {highest:.4g} ({percent(highest, peak)} of the peak).",
                chain(_meant(scheduled, phase), end_with_run(scheduled)),
                origin_of(scheduled, Role.LENGTH),
            )
    return None


def on_the_wrong_clock(scheduled: ScheduledRun, spans: list[Span]) -> Problem | None:
    """Without N, a script still shows a schedule that is sized in one unit and ticks in another."""
    is_in_doubt = scheduled.length_is_a_guess and is_stepped_by_a_script(scheduled)
    mistake = wrong_clock(scheduled) if is_in_doubt and scheduled.run.by_epochs else None
    if not mistake or not mistake.right_interval:
        return None
    if mistake.right_interval == "step":
        code, outcome = Code.DECAY_UNFINISHED, "the run ends when it has hardly begun"
    elif spans[-1].phase.name == REBOUND:
        code, outcome = Code.REBOUNDS, "the LR goes down and up again every few steps"
    else:
        code, outcome = Code.ENDS_EARLY, "it is over within the first epoch"
    return Problem(
        code,
        f"The schedule does not fit the run: {mistake.cause}, so {outcome}.",
        [tick_each(scheduled, mistake.right_interval)],
        scheduled.settings.origin(Fields.interval),
    )


def too_short_at_any_length(scheduled: ScheduledRun, spans: list[Span]) -> Problem | None:
    if problem := on_the_wrong_clock(scheduled, spans):
        return problem
    if not scheduled.length_is_a_guess or not is_sized_in_epochs(scheduled):
        return None
    return rebounds(scheduled, spans) or _idles_at_floor(scheduled, spans)


def floor_not_below_peak(scheduled: ScheduledRun, spans: list[Span]) -> Problem | None:
    curve = scheduled.timeline.curve
    floor = min((phase.floor for phase in curve.phases if phase.floor is not None), default=0)
    if floor < curve.peak or scheduled.settings.why_unknown(Fields.lr):
        return None
    fixes = []
    if min_lr := parameter(scheduled, Role.MIN_LR):
        is_share = min_lr.origin.unit is Unit.SHARE_OF_LR
        fixes = [use(min_lr.set(0.1 if is_share else rounded(curve.peak / 10, digits=3)))]
        fixes.append(use(min_lr.set(0)))
    return Problem(
        Code.DECAY_UNFINISHED,
        f"The floor, {floor:.4g}, is not below the peak, {curve.peak:.4g}: the LR never decays.",
        fixes,
        origin_of(scheduled, Role.MIN_LR),
        topic="floor",
    )


def stops_high(scheduled: ScheduledRun, spans: list[Span]) -> Problem | None:
    timeline, total, final = scheduled.timeline, scheduled.run.total, spans[-1]
    floors = [
        phase.floor
        for phase in timeline.curve.phases
        if phase.name == DECAY and phase.floor is not None and phase.start >= final.phase.start
    ]
    peak = timeline.curve.peak
    if not floors or floors[0] >= peak or scheduled.warmup >= total:
        return None
    last, floor = timeline.noiseless(total - 1), floors[0]
    # Step T too: in a run of a few steps, the last one is still far above the floor.
    lr = min(last, timeline.noiseless(total))
    is_high = lr > peak / 2 and lr - floor > (peak - floor) / 10
    is_too_long = (timeline.curve.length or 0) > ticks_to_fill(scheduled)
    if not is_high and not (is_too_long and wrong_clock(scheduled)):
        return None
    return Problem(
        Code.DECAY_UNFINISHED,
        f"The run ends at LR {last:.4g}, {percent(last, peak)} of the peak, before the decay"
        f" reaches {floor:.4g}.",
        _finish_decay(scheduled, final, floor),
        origin_of(scheduled, Role.LENGTH),
    )


def _finish_decay(scheduled: ScheduledRun, final: Span, floor: float) -> Iterator[Fix]:
    timeline, turns, ticks = scheduled.timeline, final.phase.turns, ticks_to_fill(scheduled)
    yield from _meant(scheduled, final.phase)
    if timeline.curve.length not in (None, ticks):
        yield from end_with_run(scheduled)
    if turns is None or turns.name != RESTART:
        yield from _aimed_factor(scheduled, floor, "the decay is too slow")
        return
    passed = turns.passed(timeline.clock.tick(final.last))
    ends = sorted((turns.tick(n) for n in (passed, passed + 1) if n), key=lambda t: abs(t - ticks))
    ends = [end for end in ends if math.isfinite(end)]
    steps = " or ".join(f"{timeline.clock.first_step(end):,}" for end in sorted(ends))
    why = "the run stops early in a cycle"
    if (period := parameter(scheduled, Role.PERIOD)) and period.value:
        origin = turns.tick(0)
        for end in (end for end in ends if end > origin):
            fitting = period.set(math.ceil(period.value * (ticks - origin) / (end - origin)))
            yield use(fitting, why=why, otherwise=f"end the run after {steps} steps")
    for end in ends:
        yield from end_run_at(scheduled, end, f"{why}, which ends after {steps} steps")


RULES = (
    Rule(Code.ENDS_EARLY, "error", ends_early),
    Rule(Code.REBOUNDS, "error", rebounds, find_at_any_length=too_short_at_any_length),
    Rule(Code.DECAY_UNFINISHED, "warning", stops_high, find_at_any_length=floor_not_below_peak),
)
