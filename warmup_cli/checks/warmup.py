"""The rules about a run's warmup."""

import math
from collections.abc import Iterator
from itertools import islice

from ..core.phases import DROP, WARMUP
from ..core.timeline import Span
from ..core.warmup import AUTO, Measure, smooth_warmup
from ..planning.scheduled import ScheduledRun
from ..schedules.arguments import Role
from ..settings.fields import Fields
from ..settings.remarks import Code, Edit, Fix, Problem, advise, use
from ..sources.values import Via
from ..wording import counted, percent
from .drops import drops_in_epochs
from .lengths import end_with_run, tick_each, ticks_to_fill, wrong_clock
from .parameters import option, origin_of, parameter, warmup_edits
from .rule import Rule

_LOWEST_AFTER_WARMUP = 0.9  # of the peak


def _dominates(warmup: float, total: float) -> bool:
    return warmup * 5 > total


def usual_warmup(total: int) -> int:
    return min(smooth_warmup(total), total // 10)


def exceeds_run(scheduled: ScheduledRun, spans: list[Span]) -> Problem | None:
    total, warmup, timeline = scheduled.run.total, scheduled.warmup, scheduled.timeline
    if warmup < total:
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
    is_rise = scheduled.timeline.curve.phases[0].name != WARMUP
    if warmup >= total or not _dominates(warmup, total) or is_rise:
        return None
    return Problem(
        Code.WARMUP_DOMINATES,
        f"Warmup takes {warmup:,} of the {total:,} steps ({percent(warmup, total)}).",
        _shorter_warmup(scheduled),
        origin_of(scheduled, Role.WARMUP),
    )


def too_long_at_any_length(scheduled: ScheduledRun, spans: list[Span]) -> Problem | None:
    """A warmup in epochs, or as a share, is the same part of the run whatever N is."""
    asked, run = scheduled.settings.warmup, scheduled.run
    if not scheduled.length_is_a_guess or asked is None:
        return None
    scales = asked.measure is Measure.SHARE or (asked.measure is Measure.EPOCHS and run.by_epochs)
    is_rise = scheduled.timeline.curve.phases[0].name != WARMUP
    # Less one step, by which a share may have been rounded up.
    if not scales or is_rise or not _dominates(scheduled.warmup - 1, run.total):
        return None
    edits = warmup_edits(scheduled, run.total // 10)
    if scheduled.settings.is_option(Fields.warmup):
        edits = [option(scheduled, Fields.warmup).set("10%")]
    return Problem(
        Code.WARMUP_EXCEEDS_RUN if scheduled.warmup >= run.total else Code.WARMUP_DOMINATES,
        f"Warmup takes {percent(scheduled.warmup, run.total)} of the run.",
        [use(*edits)] if edits else [],
        origin_of(scheduled, Role.WARMUP),
    )


def _shorter_warmup(scheduled: ScheduledRun) -> Iterator[Fix]:
    total, timeline = scheduled.run.total, scheduled.timeline
    curve, clock = timeline.curve, timeline.clock
    warmup = parameter(scheduled, Role.WARMUP)
    is_too_long = (curve.length or 0) > ticks_to_fill(scheduled)
    is_share = not warmup or scheduled.bound.spec.roles.get(Role.WARMUP) is None
    if is_too_long and (wrong_clock(scheduled) or is_share):  # then the length is what is wrong
        yield from end_with_run(scheduled, with_warmup=True)
    if _is_auto(scheduled):
        lasts = counted(smooth_warmup(total), "step")
        smooth = option(scheduled, Fields.warmup).set("smooth")
        yield use(smooth, why=f"auto is too long for this run, and smooth is {lasts}")
    why = otherwise = ""
    by_step = []
    if clock.interval != "step":
        why = f"it is stepped once an epoch, so its warmup of {curve.warmup:,.6g} is in epochs"
        by_step = [tick_each(scheduled, "step", why)]
        if not scheduled.bound.is_typed(Role.LENGTH):  # else that is in epochs too
            otherwise = str(tick_each(scheduled, "step"))
            if scheduled.warmup >= total:
                yield from by_step  # the warmup was surely meant in steps
    usual = usual_warmup(total)
    for steps in dict.fromkeys((usual, usual // 3, usual // 10, usual // 100, 1, 0)):
        if edits := warmup_edits(scheduled, steps):
            yield use(*edits, why=why, otherwise=otherwise)
    yield from by_step
    if curve.samples is not None:
        shorter = clock.ticks_in(usual)
        yield advise(f"shorten the function's warmup from {curve.warmup:,} to about {shorter:,}")
    longer = Edit(scheduled.settings.origin(Fields.steps), 10 * scheduled.warmup)
    yield use(longer, why="no one value shortens this schedule's warmup, so lengthen the run")


def _is_auto(scheduled: ScheduledRun) -> bool:
    return (
        scheduled.settings.warmup in (None, AUTO)
        and scheduled.warmup == scheduled.asked_warmup
        and not scheduled.bound.is_typed(Role.WARMUP)
    )


def _unread_warmup(scheduled: ScheduledRun) -> int:
    """The steps that were asked of a schedule that does not warm up."""
    settings, timeline, bound = scheduled.settings, scheduled.timeline, scheduled.bound
    if timeline.curve.warmup or bound.spec.is_own:
        return 0
    if settings.origin(Fields.warmup).via is Via.DEFAULT:
        return 0
    if scheduled.optimizer_warms_up:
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
    timeline = scheduled.timeline
    of_steps = "" if scheduled.length_is_a_guess else f" of {counted(unread, 'step')}"
    return Problem(
        Code.WARMUP_IGNORED,
        f"A warmup{of_steps} is set, but {timeline.name} never reads it: step 0 has LR"
        f" {timeline.noiseless(0):.4g}.",
        _read_warmup(scheduled),
        scheduled.settings.origin(Fields.sched),
    )


def _read_warmup(scheduled: ScheduledRun) -> Iterator[Fix]:
    origin, twin = scheduled.settings.origin(Fields.sched), scheduled.timeline.curve.with_warmup
    if twin and origin.is_in_file:
        yield use(Edit(origin, twin.partition(".")[2]))
    elif twin:
        typed = ", ".join(f"{name}={value}" for name, value in scheduled.matched.typed.items())
        yield use(Edit(origin, f"{twin}({typed})" if typed else twin))
    edits = warmup_edits(scheduled, 0) or [Edit(scheduled.settings.origin(Fields.warmup), 0)]
    yield use(*edits, otherwise="a schedule that warms up")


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


def _decay_after_warmup(scheduled: ScheduledRun, following: Span) -> Iterator[Fix]:
    if following.phase.turns and following.phase.turns.name == DROP:
        yield from drops_in_epochs(scheduled)
    if (scheduled.timeline.curve.length or math.inf) < ticks_to_fill(scheduled):
        yield from islice(end_with_run(scheduled), 1)
    if prefix := parameter(scheduled, Role.PREFIX):
        yield use(prefix.set(True), otherwise="a shorter warmup")
    steps = min(scheduled.warmup // 2, scheduled.run.total // 20)
    for shorter in dict.fromkeys((steps, steps // 4, steps // 16, 0)):
        if edits := warmup_edits(scheduled, shorter):
            yield use(*edits)


RULES = (
    Rule(Code.WARMUP_EXCEEDS_RUN, "error", exceeds_run),
    Rule(Code.WARMUP_DOMINATES, "warning", dominates, find_at_any_length=too_long_at_any_length),
    Rule(Code.WARMUP_IGNORED, "warning", find_at_any_length=ignored),
    Rule(Code.JUMP_AFTER_WARMUP, "warning", jumps),
)
