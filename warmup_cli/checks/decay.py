"""The rules about how a run's LR falls."""

import math

from ..core.phases import DECAY, FLOOR, REBOUND, RESTART, Phase
from ..core.timeline import Span
from ..planning.scheduled import ScheduledRun
from ..schedules.arguments import Role
from ..settings.remarks import Code, Edit, Fix, Problem, use
from ..sources.values import Unit
from ..wording import percent
from .lengths import end_with_run
from .parameters import origin_of, parameter
from .rule import Rule

# A climb below this share of the peak is a rounding of the run's length, not a rebound.
_SMALLEST_REBOUND = 1e-3


def _mend_phase(scheduled: ScheduledRun, phase: Phase) -> Fix:
    """For a phase that the run should not have reached."""
    slip = phase.slip
    if slip is None or slip.argument not in scheduled.bound.arguments:
        return end_with_run(scheduled)
    edit = Edit(scheduled.matched.origin(slip.argument), slip.meant)
    return Fix(f"{slip.why}: use {edit}", [edit])


def ends_early(scheduled: ScheduledRun, spans: list[Span]) -> Problem | None:
    total, peak = scheduled.run.total, scheduled.timeline.curve.peak
    flat = [span for span in spans if span.phase.name == FLOOR]
    if not flat or scheduled.length_is_a_guess:
        return None
    idle = sum(span.last - span.first + 1 for span in flat) - scheduled.cooldown
    floor = flat[0].phase.floor or 0
    if idle * 10 <= total or floor >= peak:
        return None
    return Problem(
        Code.ENDS_EARLY,
        f"The decay is over at step {flat[0].first:,} of {total:,}. The LR then stays at"
        f" {floor:.4g} for {idle:,} steps, {percent(idle, total)} of the run.",
        _mend_phase(scheduled, flat[0].phase),
        origin_of(scheduled, Role.LENGTH),
    )


def rebounds(scheduled: ScheduledRun, spans: list[Span]) -> Problem | None:
    timeline = scheduled.timeline
    for phase, first, last in spans:
        if phase.name != REBOUND or scheduled.length_is_a_guess:
            continue
        highest, peak = timeline.highest(first, last), timeline.curve.peak
        if highest - phase.lr(phase.start) > _SMALLEST_REBOUND * peak:
            return Problem(
                Code.REBOUNDS,
                f"The decay ends at step {first:,} of {scheduled.run.total:,}, and the LR then"
                f" climbs again, to {highest:.4g} ({percent(highest, peak)} of the peak).",
                _mend_phase(scheduled, phase),
                origin_of(scheduled, Role.LENGTH),
            )
    return None


def unfinished(scheduled: ScheduledRun, spans: list[Span]) -> Problem | None:
    return _floor_not_below_peak(scheduled) or _stops_high(scheduled, spans[-1])


def _floor_not_below_peak(scheduled: ScheduledRun) -> Problem | None:
    curve = scheduled.timeline.curve
    floor = min((phase.floor for phase in curve.phases if phase.floor is not None), default=0)
    if floor < curve.peak:
        return None
    fix = Fix("lower the floor")
    if min_lr := parameter(scheduled, Role.MIN_LR):
        fix = use(min_lr.set(0.1 if min_lr.origin.unit is Unit.SHARE_OF_LR else curve.peak / 10))
    return Problem(
        Code.DECAY_UNFINISHED,
        f"The floor, {floor:.4g}, is not below the peak, {curve.peak:.4g}: the LR never decays.",
        fix,
        origin_of(scheduled, Role.MIN_LR),
    )


def _stops_high(scheduled: ScheduledRun, final: Span) -> Problem | None:
    timeline, total = scheduled.timeline, scheduled.run.total
    floors = [
        phase.floor
        for phase in timeline.curve.phases
        if phase.name == DECAY and phase.floor is not None and phase.start >= final.phase.start
    ]
    if not floors or scheduled.warmup >= total or scheduled.length_is_a_guess:
        return None
    last, peak, floor = timeline.noiseless(total - 1), timeline.curve.peak, floors[0]
    # Step T too: in a run of a few steps, the last one is still far above the floor.
    lr = min(last, timeline.noiseless(total))
    if lr <= peak / 2 or floor >= peak or lr - floor <= (peak - floor) / 10:
        return None
    return Problem(
        Code.DECAY_UNFINISHED,
        f"The run ends at LR {last:.4g}, {percent(last, peak)} of the peak, before the decay"
        f" reaches {floor:.4g}.",
        _finish_decay(scheduled, final),
        origin_of(scheduled, Role.LENGTH),
    )


def _finish_decay(scheduled: ScheduledRun, final: Span) -> Fix:
    timeline, turns = scheduled.timeline, final.phase.turns
    if timeline.curve.length not in (None, timeline.clock.ticks_in(scheduled.run.total)):
        return end_with_run(scheduled)
    if turns is None or turns.name != RESTART:
        return Fix("make the decay faster, or the run longer")
    passed = turns.passed(timeline.clock.tick(final.last))
    ticks = (turns.tick(n) for n in (passed, passed + 1) if n)
    ends = " or ".join(f"{timeline.clock.first_step(t):,}" for t in ticks if math.isfinite(t))
    period = parameter(scheduled, Role.PERIOD)
    after = f", after {ends} steps" if ends else ""
    otherwise = f", or change {period.origin.key}" if period else ""
    return Fix(f"end the run where a cycle ends{after}{otherwise}")


RULES = (
    Rule(
        Code.ENDS_EARLY,
        "error",
        "The LR sits at its floor for over 10% of the run. A geometric decay is at its floor below"
        " 1e-9 of the peak. A cooldown that was asked for, or a last plateau, does not count",
        ends_early,
    ),
    Rule(
        Code.REBOUNDS,
        "error",
        "A schedule without restarts climbs again after its end, by over 0.1% of the peak",
        rebounds,
    ),
    Rule(
        Code.DECAY_UNFINISHED,
        "warning",
        "A decay, or a cycle, ends the run above half the peak and short of its floor; or the"
        " floor is not below the peak",
        unfinished,
    ),
)
