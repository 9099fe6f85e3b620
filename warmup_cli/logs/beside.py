"""What a log supplies where the settings are silent: the run's length, and its schedule."""

import contextlib
import math
from collections.abc import Iterator
from itertools import islice
from typing import Any

from ..core.errors import InputError, Missing
from ..core.exact import LIMIT, plain
from ..core.warmup import NO_WARMUP, Duration, Measure
from ..frameworks.registry import CATALOG
from ..planning.scheduled import ScheduledRun, schedule_run
from ..planning.setup import Setup, set_up
from ..schedules.arguments import Role
from ..settings.fields import Field, Fields
from ..settings.layers import Layer
from ..settings.merge import Settings
from ..settings.remarks import Code, Edit, Problem, advise
from ..sources.values import Call
from ..wording import percent, rounded
from .causes import NEVER_LEFT_ZERO, outline
from .comparison import explains
from .length import layer_of_log, with_length
from .log import ENOUGH_POINTS, Counted, Log
from .refit import SHAPES, Guess, best_fit
from .resumes import stages_of
from .simplest import simplest_guesses

_OF_A_PLAN = (Fields.sched, Fields.lr, Fields.warmup)
_MOST_TRIED = 5

Values = dict[Field[Any], object]


class TooLittle(Missing):
    """A log has LRs, but they tell nothing without a plan."""


def set_up_beside(log: Log, settings: Settings) -> tuple[Setup, Log]:
    """Our defaults are nobody's plan: what the user did not give is taken from the log.

    The log comes back with its points at the run's steps, where those can be told.
    """
    setup, log = with_length(log, settings)
    if log.counted is not Counted.STEPS:
        return setup, log
    if setup.run is None and not any(map(settings.given, (*_OF_A_PLAN, Fields.epochs))):
        return _of_unknown_length(log, setup), log
    return _with_schedule(log, setup), log


def _of_unknown_length(log: Log, setup: Setup) -> Setup:
    """The run lasts at least as long as its log, and is taken to end with its schedule."""
    settings, length = setup.settings, max([1, *log.steps[-1:]])
    of_length = layer_of_log(settings, {Fields.steps: length})
    fitted = _with_schedule(log, set_up(settings.with_layers(of_length, *settings.layers)))
    if (scheduled := fitted.scheduled) is None:
        return Setup(settings, None, None, fitted.missing or setup.missing)
    curve = scheduled.timeline.curve
    if (curve.length or 0) > length:
        longer = scheduled.settings.with_values({Fields.steps: math.ceil(curve.length or 0)})
        scheduled = schedule_run(longer)
    if any(phase.floor is not None for phase in curve.phases):
        note = "the log does not state the run's length, so it is taken to end with the schedule"
        of_length.remark(note)
        return Setup.of(scheduled)
    return Setup(
        scheduled.settings, None, scheduled._replace(length_is_a_guess=True), setup.missing
    )


def _with_schedule(log: Log, setup: Setup) -> Setup:
    settings = setup.settings
    if setup.missing or not setup.scheduled or settings.file_layer:
        return setup
    scheduled = setup.scheduled
    is_alone = not any(map(settings.given, (*_OF_A_PLAN, Fields.min_lr, Fields.warmup_lr)))
    has_values = not scheduled.lr_is_assumed and not _warmup_is_open(scheduled)
    if has_values and (settings.given(Fields.sched) or explains(scheduled.timeline, log)):
        return setup
    if fitted := _fitted(log, scheduled):
        return Setup.of(fitted)
    if is_alone and (fitted := _fitted_before_a_resume(log, scheduled)):
        return Setup.of(fitted)
    if has_values:
        layer = Layer("the log")
        layer.remark(f"the plan's cosine is only assumed; {settings.option(Fields.sched)} sets it")
        return set_up(scheduled.settings.with_layers(*scheduled.settings.layers, layer))
    if not is_alone and log.lrs and explains(scheduled.timeline, log):
        return setup
    return _without_schedule(log, setup)


def _warmup_is_open(scheduled: ScheduledRun) -> bool:
    """Whether the schedule's warmup is our `auto`, which nobody asked for."""
    bound = scheduled.bound
    takes_it = bound.spec.is_own or bound.value(Role.WARMUP) == scheduled.targets.warmup
    return takes_it and not scheduled.settings.warmup and not bound.is_typed(Role.WARMUP)


def _fitted(log: Log, defaults: ScheduledRun) -> ScheduledRun | None:
    """The log's values go beneath the user's. If the two then disagree, that is a mismatch."""
    if len(log.steps) < ENOUGH_POINTS or not any(log.lrs):
        return None
    settings, disagreeing = defaults.settings, None
    is_alone = not any(map(settings.given, _OF_A_PLAN))
    for values in _candidates(log, defaults, is_alone):
        if not _warmup_is_open(defaults):
            values.pop(Fields.warmup, None)
        layer = layer_of_log(settings, values)
        with contextlib.suppress(InputError):
            scheduled = schedule_run(settings.with_layers(*settings.layers, layer))
            for note in _on_the_fit(scheduled, layer, log):
                layer.remark(note)
            if explains(scheduled.timeline, log):
                return scheduled
            disagreeing = disagreeing or scheduled
    return None if is_alone or _is_still_rising(log) else disagreeing


def _fitted_before_a_resume(log: Log, defaults: ScheduledRun) -> ScheduledRun | None:
    """An extended run's LR jumps up where it had ended, and its first part shows the schedule."""
    top, settings = log.first_peak() if log.lrs else 0, defaults.settings
    jump = next((n for n in range(top + 1, len(log.lrs)) if log.lrs[n] > log.lrs[n - 1]), None)
    if jump is None:
        return None
    end = log.steps[jump - 1]
    before = log.part(slice(jump))._replace(max_steps=end)
    with contextlib.suppress(InputError):
        if first := _fitted(before, schedule_run(settings.with_values({Fields.steps: end}))):
            whole = schedule_run(first.settings.with_values({Fields.steps: defaults.run.total}))
            return whole if stages_of(whole, log) else None
    return None


def _candidates(log: Log, defaults: ScheduledRun, is_alone: bool) -> Iterator[Values]:
    settings, total = defaults.settings, defaults.run.total
    if _is_still_rising(log):
        yield from _of_a_rise(log, defaults)
        return
    bare = {Fields.sched: Call("linear"), Fields.warmup: NO_WARMUP, Fields.interval: None}
    simplest, sample = schedule_run(settings.with_values(bare)), log.sampled(log.first_peak())
    for guess in islice(simplest_guesses(simplest, log), _MOST_TRIED):
        yield _values_of(guess, total)
    if (nearest := best_fit(simplest if is_alone else defaults, sample)) is None:
        return
    if is_alone and (sample.first_peak() > 0 or not nearest.warmup):  # it must show its warmup
        yield _values_of(nearest, total)
    elif not is_alone and nearest.shape == defaults.bound.spec.name:
        steps = defaults.timeline.clock.steps_in(nearest.warmup)
        yield {Fields.lr: nearest.peak, Fields.warmup: Duration(Measure.STEPS, steps)}


def _of_a_rise(log: Log, defaults: ScheduledRun) -> Iterator[Values]:
    """Its slope gives the warmup from the peak, or the peak from the warmup."""
    (before, low), (last, high) = log.point(-2), log.point(-1)
    slope = (high - low) / (last - before)
    if slope <= 0 or defaults.lr_is_assumed == _warmup_is_open(defaults):
        return
    if defaults.lr_is_assumed:
        yield {Fields.lr: rounded(slope * defaults.warmup, digits=10) or None}
    elif (steps := defaults.lr / slope) < LIMIT:
        yield {Fields.warmup: Duration(Measure.STEPS, round(steps))}


def _values_of(guess: Guess, total: int) -> Values:
    values: Values = {Fields.lr: guess.peak, Fields.min_lr: guess.floor or None}
    if CATALOG.find(guess.shape, "the log").is_own and (guess.length, guess.speed) == (total, 1):
        warmup = Duration(Measure.STEPS, int(guess.warmup))
        return values | {Fields.sched: Call(guess.shape), Fields.warmup: warmup}
    shape = SHAPES[guess.shape]
    name = shape.with_floor if guess.floor else shape.in_a_library
    roles = CATALOG.find(name, label="the log").roles
    arguments = {Role.WARMUP: plain(guess.warmup / guess.speed), Role.LR: guess.peak}
    if shape.decays:
        arguments[Role.LENGTH] = plain(guess.length / guess.speed)
    keywords = {roles[role]: value for role, value in arguments.items() if role in roles}
    return values | {Fields.sched: Call(name, keywords=keywords)}


def _on_the_fit(scheduled: ScheduledRun, layer: Layer, log: Log) -> Iterator[str]:
    settings = scheduled.settings
    values = {
        Fields.sched: scheduled.bound.brief(),
        Fields.lr: scheduled.lr,
        Fields.warmup: scheduled.warmup,
        Fields.min_lr: settings.min_lr,
    }
    taken = [
        str(Edit(settings.option.origin(field), value))
        for field, value in values.items()
        if settings.layer_of(field) is layer
    ]
    yield f"not given, and so taken from the log: {', '.join(taken)}"
    first = log.steps[0]
    if first <= max(1, scheduled.warmup - 1) or settings.is_option(Fields.warmup):
        return
    if scheduled.warmup:
        yield f"the log starts at step {first:,}, so the warmup and the peak are inferred, not seen"
    else:
        yield (
            f"the log starts at step {first:,}, so a shorter warmup could not be seen; after one,"
            " the peak may have been a little lower"
        )


def _is_still_rising(log: Log) -> bool:
    return log.first_peak() == len(log.steps) - 1 and len(log.steps) >= ENOUGH_POINTS


def _without_schedule(log: Log, setup: Setup) -> Setup:
    """Some faults show in a log whatever its schedule was."""
    settings, option = setup.settings, setup.settings.option
    layer = Layer("the log")
    problem = _plain_to_see(log, setup.require_run().total)
    if problem:
        layer.remark(problem)
    told = "it has no LR"
    if log.lrs:
        is_little = len(log.steps) < ENOUGH_POINTS or _is_still_rising(log)
        why = (
            "that is too little to tell its schedule" if is_little else "no simple schedule fits it"
        )
        told = f"{outline(log)}; {why}"
    lr, warmup, sched = option.each(Fields.lr, Fields.warmup, Fields.sched)
    message = f"{option('log')}: {told}. Give the run's config, or {lr}, {warmup} and {sched}"
    missing = TooLittle(message) if log.lrs and not problem else Missing(message)
    return Setup(settings.with_layers(*settings.layers, layer), setup.run, None, missing)


def _plain_to_see(log: Log, total: int) -> Problem | None:
    if len(log.steps) < ENOUGH_POINTS:
        return None
    if not any(log.lrs):
        return Problem(Code.LOG_MISMATCH, NEVER_LEFT_ZERO.text, [NEVER_LEFT_ZERO.fix])
    last = log.steps[-1]
    if not _is_still_rising(log) or last * 5 <= total:
        return None
    return Problem(
        Code.WARMUP_EXCEEDS_RUN if last >= total else Code.WARMUP_DOMINATES,
        f"The LR is still rising at step {last:,} of {total:,} ({percent(last, total)}), where it"
        f" is {log.lrs[-1]:.4g}.",
        [advise(f"use a warmup of about {total // 10:,} steps")],
    )
