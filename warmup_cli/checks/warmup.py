"""The rules about a run's warmup."""

import math

from ..core.phases import DROP, WARMUP
from ..core.timeline import Span
from ..core.warmup import AUTO, smooth_warmup
from ..planning.scheduled import ScheduledRun
from ..schedules.arguments import Role
from ..settings.fields import Fields
from ..settings.remarks import Code, Edit, Fix, Problem, use
from ..sources.values import Via
from ..wording import percent, short_number
from .lengths import end_with_run, tick_each, wrong_clock
from .parameters import option, origin_of, parameter, use_warmup
from .rule import Rule

_LOWEST_AFTER_WARMUP = 0.9  # of the peak


def _dominates(warmup: int, total: int) -> bool:
    return warmup * 5 > total


def _can_be_too_long(scheduled: ScheduledRun) -> bool:
    """Nothing is wrong with a warmup and a length that the user never gave."""
    return not scheduled.length_is_a_guess or scheduled.settings.warmup is not None


def exceeds_run(scheduled: ScheduledRun, spans: list[Span]) -> Problem | None:
    total, warmup, timeline = scheduled.run.total, scheduled.warmup, scheduled.timeline
    if warmup < total or not _can_be_too_long(scheduled):
        return None
    highest = timeline.highest(0, total - 1)
    return Problem(
        Code.WARMUP_EXCEEDS_RUN,
        f"Warmup takes {warmup:,} steps, but the run has {total:,}. The highest LR is"
        f" {highest:.4g}, {percent(highest, timeline.curve.peak)} of the peak.",
        _shorter_warmup(scheduled),
        origin_of(scheduled, Role.WARMUP),
    )


def dominates(scheduled: ScheduledRun, spans: list[Span]) -> Problem | None:
    total, warmup = scheduled.run.total, scheduled.warmup
    if warmup >= total or not _dominates(warmup, total):
        return None
    if scheduled.timeline.curve.phases[0].name != WARMUP or not _can_be_too_long(scheduled):
        return None
    return Problem(
        Code.WARMUP_DOMINATES,
        f"Warmup takes {warmup:,} of the {total:,} steps ({percent(warmup, total)}).",
        _shorter_warmup(scheduled),
        origin_of(scheduled, Role.WARMUP),
    )


def _shorter_warmup(scheduled: ScheduledRun) -> Fix:
    total, clock = scheduled.run.total, scheduled.timeline.clock
    steps = min(smooth_warmup(total), total // 10)
    warmup = parameter(scheduled, Role.WARMUP)
    if wrong_clock(scheduled) and not (warmup and warmup.is_option):  # one cause, so one fix
        return end_with_run(scheduled)
    if _is_auto(scheduled):
        return _instead_of_auto(scheduled, steps)
    fix, typed = use_warmup(scheduled, steps), scheduled.timeline.curve.warmup
    if clock.interval != "step" and clock.ticks_in(total) < typed < total:
        return fix._replace(
            text=f"it ticks by epochs, so {short_number(typed)} counts as epochs: {fix.text}, or"
            f" {tick_each(scheduled, 'step').text}"
        )
    return fix


def _is_auto(scheduled: ScheduledRun) -> bool:
    return (
        scheduled.settings.warmup in (None, AUTO)
        and scheduled.warmup == scheduled.asked_warmup
        and not scheduled.bound.is_typed(Role.WARMUP)
    )


def _instead_of_auto(scheduled: ScheduledRun, steps: int) -> Fix:
    total, warmup = scheduled.run.total, option(scheduled, Fields.warmup)
    smooth = f"{warmup.set('smooth')} ({smooth_warmup(total):,} steps)"
    if _dominates(smooth_warmup(total), total):
        return Fix(f"use {warmup.set(steps)}; {smooth} is too long as well", [warmup.set(steps)])
    return Fix(f"use {smooth}", [warmup.set("smooth")])


def _unread_warmup(scheduled: ScheduledRun) -> int:
    """The steps that were asked of a schedule that does not warm up."""
    settings, timeline, bound = scheduled.settings, scheduled.timeline, scheduled.bound
    if timeline.curve.warmup or bound.spec.is_own:
        return 0
    if settings.origin(Fields.warmup).via is Via.DEFAULT:
        return 0
    roles = bound.spec.roles
    if Role.WARMUP not in roles:
        return math.ceil(scheduled.asked_warmup) if settings.warmup else 0
    if roles[Role.WARMUP] == roles.get(Role.LENGTH):
        return 0
    return timeline.clock.steps_in(bound.value(Role.WARMUP) or 0)


def ignored(scheduled: ScheduledRun, spans: list[Span]) -> Problem | None:
    if not (unread := _unread_warmup(scheduled)):
        return None
    timeline, origin = scheduled.timeline, scheduled.settings.origin(Fields.sched)
    if twin := timeline.curve.with_warmup:
        fix = use(Edit(origin, twin.partition(".")[2] if origin.is_in_file else twin))
    else:
        fix = use_warmup(scheduled, 0)
        fix = fix._replace(text=fix.text.replace("use", "use a schedule that warms up, or", 1))
    return Problem(
        Code.WARMUP_IGNORED,
        f"A warmup of {unread:,} steps is set, but {timeline.name} never reads it:"
        f" step 0 has LR {timeline.noiseless(0):.4g}.",
        fix,
        origin,
    )


def jumps(scheduled: ScheduledRun, spans: list[Span]) -> Problem | None:
    timeline = scheduled.timeline
    following = next((span for span in spans if span.phase.name != WARMUP), None)
    if following is None or following is spans[0]:
        return None
    # In ticks: a clock that skips ticks must not look like a jump.
    tick, peak = math.ceil(following.phase.start), timeline.curve.peak
    lr = following.phase.lr(tick) if tick <= timeline.clock.tick(following.last) else peak
    if lr >= _LOWEST_AFTER_WARMUP * peak or timeline.lr_at_tick(tick - 1) >= peak * (1 - 1e-9):
        return None
    return Problem(
        Code.JUMP_AFTER_WARMUP,
        f"The decay runs on beneath the warmup, so at step {following.first:,} the LR is"
        f" {lr:.4g}, {percent(lr, peak)} of the {peak:.4g} peak.",
        _decay_after_warmup(scheduled, following),
        origin_of(scheduled, Role.WARMUP),
    )


def _decay_after_warmup(scheduled: ScheduledRun, following: Span) -> Fix:
    shorter = use_warmup(scheduled, min(scheduled.warmup // 2, scheduled.run.total // 20))
    if prefix := parameter(scheduled, Role.PREFIX):
        edit = prefix.set(True)
        return Fix(shorter.text.replace("use", f"use {edit}, or", 1), [edit])
    if following.phase.turns and following.phase.turns.name == DROP:
        return Fix(f'move every drop after step {following.first:,}; epochs are spelled "30ep"')
    return shorter


RULES = (
    Rule(Code.WARMUP_EXCEEDS_RUN, "error", "Warmup is at least the run", exceeds_run),
    Rule(
        Code.WARMUP_DOMINATES,
        "warning",
        "Warmup is over 20% of the run. One-cycle's rise does not count",
        dominates,
    ),
    Rule(Code.WARMUP_IGNORED, "warning", "A warmup is set that the schedule never reads", ignored),
    Rule(
        Code.JUMP_AFTER_WARMUP,
        "warning",
        "Warmup overlays the decay, and ends over 10% below the peak",
        jumps,
    ),
)
