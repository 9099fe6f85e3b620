"""Why a log is not its plan. A cause is named only if it explains the log's points."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

from ..checks.parameters import option, parameter, warmup_edits
from ..core.clock import Clock, EpochClock
from ..core.errors import InputError
from ..core.phases import DECAY
from ..core.timeline import Timeline
from ..frameworks.run import count_run
from ..planning.edits import edited
from ..planning.scheduled import ScheduledRun, schedule_run
from ..schedules.arguments import Role
from ..settings.fields import Field, Fields
from ..settings.remarks import Edit, Fix, advise, use
from ..sources.values import Unit
from ..wording import as_typed, rounded
from .comparison import compare, explains
from .log import ENOUGH_POINTS, TRAINER_STEPS, Log
from .refit import SHAPES, Guess, best_fit, planned_guess
from .resumes import resumes_of, stages_of

_KEEPS_ITS_PEAK = "A resumed run keeps its checkpoint's LR, whatever the new settings say."
_USUAL_WORLDS = (*range(1, 9), 16, 32, 64)


class Cause(NamedTuple):
    text: str
    fix: Fix


def cause_of(scheduled: ScheduledRun, log: Log, differs_at: int) -> Cause:
    log = log.sampled(differs_at)
    if log.max_steps in (None, scheduled.run.total):
        return _cause_at_its_length(scheduled, log)
    # Whatever else differs is looked for at the log's own length, so as never to contradict it.
    length = other_length(scheduled, log)
    with contextlib.suppress(InputError):
        scheduled = schedule_run(edited(scheduled.settings, length.fix.edits))
        if not explains(scheduled.timeline, log) and scheduled.run.total == log.max_steps:
            rest = _cause_at_its_length(scheduled, log)
            fix = (
                _plans_what_ran([*length.fix.edits, *rest.fix.edits])
                if rest.fix.edits
                else rest.fix
            )
            return Cause(f"{length.text} {rest.text}", fix)
    return length


def _cause_at_its_length(scheduled: ScheduledRun, log: Log) -> Cause:
    finders: tuple[Callable[[ScheduledRun, Log], Cause | None], ...]
    finders = _never_moved, _still_rising, _clock, _refit, _started_again, _resumed, _no_decay
    for find in finders if len(log.steps) >= ENOUGH_POINTS else ():
        if cause := find(scheduled, log):
            return cause
    return Cause(
        f"The cause cannot be told: {outline(log)}.",
        advise("see the two side by side with `warmup-cli curve` and the same options"),
    )


NEVER_LEFT_ZERO = Cause(
    "The LR never left 0.",
    advise("look for a scheduler whose step() is never called, or for fp16 skipping every update"),
)


def _never_moved(scheduled: ScheduledRun, log: Log) -> Cause | None:
    return None if any(log.lrs) else NEVER_LEFT_ZERO


def outline(log: Log) -> str:
    """What a log shows without any plan."""
    high = log.highest()
    low = log.lrs.index(min(log.lrs[high:]), high)
    text = f"the log is highest, {log.lrs[high]:.4g}, at step {log.steps[high]:,}"
    return (
        text
        if low == high
        else f"{text}, and down to {log.lrs[low]:.4g} by step {log.steps[low]:,}"
    )


def _still_rising(scheduled: ScheduledRun, log: Log) -> Cause | None:
    """A log that never leaves a linear warmup shows its slope, but neither its length nor peak."""
    slopes = [
        (log.lrs[n + 1] - log.lrs[n]) / max(1, log.steps[n + 1] - log.steps[n])
        for n in range(len(log.steps) - 1)
    ]
    slope, peak, name = slopes[-1], scheduled.timeline.curve.peak, scheduled.settings.name
    if slope < 1e-100 or not all(slope / 2 < other < slope * (1 + 1e-6) for other in slopes):
        return None
    warmup = round((peak - (scheduled.settings.warmup_lr or 0)) / slope)
    either = []
    if peak >= log.lrs[-1]:
        either.append(f"a warmup of {warmup:,} steps at the planned peak")
    if scheduled.warmup >= log.steps[-1]:
        either.append(f"a peak of {slope * scheduled.warmup:.4g} at the planned warmup")
    return Cause(
        f"The log is still warming up at step {log.steps[-1]:,}, by {slope:.4g} a step."
        + (f" That is {', or '.join(either)}." if either else ""),
        advise(f"compare {name(Fields.warmup)} and {name(Fields.lr)} with the training script's"),
    )


def _other_clocks(scheduled: ScheduledRun, log: Log) -> Iterator[tuple[Clock, Cause]]:
    sizes, planned = scheduled.run.sizes, scheduled.timeline.clock
    if planned.interval != "step":
        text = "The scheduler was stepped after every update, not once an epoch."
        edit = option(scheduled, Fields.interval).set("step")
        yield (
            Clock(),
            Cause(text, use(edit, why="to plan what ran", otherwise="step it once an epoch")),
        )
        return
    each_step = advise("call its step() after every optimizer step")
    if per_epoch := sizes.per_epoch or log.steps_per_epoch:
        text = "The scheduler was stepped once an epoch, not after every update."
        yield EpochClock(1, per_epoch), Cause(text, each_step)
    if not any(phase.name == DECAY for phase in scheduled.timeline.curve.phases):
        return  # without a decay, another speed cannot be told from another warmup
    for factor in sorted(
        {sizes.world_size, sizes.accum, sizes.world_size * sizes.accum, *range(2, 65)} - {1}
    ):
        yield Clock(planned.per_call * factor), _too_fast(scheduled, factor, scheduled.warmup)
        text = f"The scheduler was stepped only once in {factor} updates."
        yield EpochClock(planned.per_call, factor), Cause(text, each_step)


def _too_fast(scheduled: ScheduledRun, factor: int, warmup: int) -> Cause:
    sizes, total = scheduled.run.sizes, scheduled.run.total
    per_process, per_batch = "once per process (x W), as under Accelerate", "once per batch (x A)"
    known = {sizes.accum: per_batch, sizes.world_size: per_process}
    how = (
        f"it was stepped {known[factor]}"
        if factor in known
        else f"look for a step() {per_process}, {per_batch}, or called twice"
    )
    return Cause(
        f"The schedule ran {factor} times too fast and was spent by step"
        f" {total // factor:,} of {total:,}: {how}.",
        advise(
            "step it once per optimizer step; or keep it so, and give it"
            f" num_training_steps={total * factor} and num_warmup_steps={warmup * factor}"
        ),
    )


def _clock(scheduled: ScheduledRun, log: Log) -> Cause | None:
    name, curve = scheduled.timeline.name, scheduled.timeline.curve
    clocks = _other_clocks(scheduled, log)
    return next(
        (cause for clock, cause in clocks if explains(Timeline(name, curve, clock), log)), None
    )


def _refit(scheduled: ScheduledRun, log: Log) -> Cause | None:
    fitted = best_fit(scheduled, log)
    if fitted is None:
        return None
    clock, planned = scheduled.timeline.clock, planned_guess(scheduled)
    changes = list(_changes(scheduled, planned, fitted))
    text = f"The log fits a {'; a '.join(change.text for change in changes)}." if changes else ""
    if (
        fitted.peak != planned.peak
        and scheduled.settings.file_layer
        and log.meaning is TRAINER_STEPS
    ):
        text += f" {_KEEPS_ITS_PEAK}"
    if fitted.speed > 1:
        fast = _too_fast(scheduled, fitted.speed, clock.steps_in(fitted.warmup))
        return Cause(f"{text} {fast.text}".strip(), fast.fix)
    length, taken = clock.steps_in(fitted.length), log.max_steps or scheduled.run.total
    if length != taken == scheduled.run.total and fitted.length != planned.length:
        return Cause(
            f"{text} The run itself has {taken:,}.",
            advise(f"give the scheduler the run's length, {as_typed(clock.ticks_in(taken))}"),
        )
    edits = [edit for change in changes for edit in change.edits]
    with contextlib.suppress(InputError):
        if explains(schedule_run(edited(scheduled.settings, edits)).timeline, log):
            return Cause(text, _plans_what_ran(edits))
    return Cause(text, advise("correct the training script, or the plan"))


def _plans_what_ran(edits: Sequence[Edit]) -> Fix:
    return use(*edits, why="to plan what ran", otherwise="correct the training script")


class _Change(NamedTuple):
    text: str
    edits: Sequence[Edit]


def _changes(scheduled: ScheduledRun, planned: Guess, fitted: Guess) -> Iterator[_Change]:
    steps_in = scheduled.timeline.clock.steps_in
    if fitted.shape != planned.shape:
        flat = "" if SHAPES[fitted.shape].decays else ", with no decay"
        edit = option(scheduled, Fields.sched).set(fitted.shape)
        yield _Change(f"{fitted.shape} schedule{flat}", [edit])
    if fitted.peak != planned.peak:
        lr = parameter(scheduled, Role.LR) or option(scheduled, Fields.lr)
        yield _Change(f"peak of {fitted.peak:.4g}, not {planned.peak:.4g}", [lr.set(fitted.peak)])
    if fitted.floor != planned.floor:
        edit = option(scheduled, Fields.min_lr).set(fitted.floor)
        yield _Change(f"floor of {fitted.floor:.4g}, not {planned.floor:.4g}", [edit])
    if fitted.warmup != planned.warmup:
        steps = steps_in(fitted.warmup)
        warmup = parameter(scheduled, Role.WARMUP)
        in_steps = warmup and warmup.origin.unit in (None, Unit.STEPS)
        edits = warmup_edits(scheduled, steps) if in_steps and fitted.shape == planned.shape else []
        edits = edits or [option(scheduled, Fields.warmup).set(steps)]
        text = f"warmup of {steps:,} steps, not {scheduled.warmup:,}"
        if not steps and warmup and warmup.origin.is_in_file and not in_steps:
            text += f", as when the trainer's version drops {warmup.origin.key}"
        yield _Change(text, edits)
    if fitted.length != planned.length:
        steps = steps_in(fitted.length)
        text = f"length of {steps:,} steps, not {steps_in(planned.length):,}"
        typed = scheduled.bound.is_typed(Role.LENGTH) and parameter(scheduled, Role.LENGTH)
        yield _Change(
            text, [typed.set(fitted.length)] if typed else _length_edits(scheduled, steps)
        )


def _started_again(scheduled: ScheduledRun, log: Log) -> Cause | None:
    index = compare(scheduled.timeline, log).differs_at
    if not index or len(log.steps) - index < ENOUGH_POINTS:
        return None
    resumed = log.steps[index - 1]
    rest = log._replace(steps=[step - resumed for step in log.steps[index:]], lrs=log.lrs[index:])
    if not explains(scheduled.timeline, rest):
        return None
    return Cause(
        f"The schedule started over after step {resumed:,}, as when a run resumes without its"
        " scheduler's state.",
        advise("load the scheduler's state with the checkpoint"),
    )


def _resumed(scheduled: ScheduledRun, log: Log) -> Cause | None:
    """With a new LR, which had no effect, and other settings, which had."""
    last = max((n for n, lr in enumerate(log.lrs) if lr), default=0)
    step, logged = log.point(last)
    for lag in range(3):
        if not (planned := scheduled.timeline.lr(max(0, step - lag))) > 0:
            continue
        peak = rounded(scheduled.lr * logged / planned, digits=3)
        with contextlib.suppress(InputError):
            edit = option(scheduled, Fields.lr).set(peak)
            other = schedule_run(edited(scheduled.settings, [edit]))
            fits = f"fits a peak of {peak:.4g}, not {scheduled.lr:.4g}."
            if stages := stages_of(other, log):
                told = " ".join(sentence for sentence, _ in resumes_of(stages))
                return Cause(f"The log {fits} {told} {_KEEPS_ITS_PEAK}", _plans_what_ran([edit]))
            end = log.part(slice(max(0, last - ENOUGH_POINTS), last + 1))
            if peak != scheduled.lr and len(set(end.lrs)) > 1 and explains(other.timeline, end):
                text = f"The end of the log {fits} {_KEEPS_ITS_PEAK}"
                return Cause(text, advise("see what came before with `warmup-cli curve`"))
    return None


def _no_decay(scheduled: ScheduledRun, log: Log) -> Cause | None:
    timeline, first = scheduled.timeline, log.highest()
    top = log.lrs[first]
    flat = len(log.lrs) - first >= ENOUGH_POINTS and top - min(
        log.lrs[first:]
    ) <= log.precision.slack(top, top)
    last = timeline.noiseless(log.steps[-1])
    if not flat or last >= timeline.curve.peak:
        return None
    return Cause(
        f"There was no decay: the log stays at {top:.4g} from step {log.steps[first]:,} on, where"
        f" the plan goes on to {last:.4g}.",
        advise(
            "look for another scheduler that replaced yours, such as one in a DeepSpeed file, or"
            " for a step() that is never called"
        ),
    )


def other_length(scheduled: ScheduledRun, log: Log) -> Cause:
    steps = log.max_steps or 0
    text = f"The run was set to take {steps:,} steps, not {scheduled.run.total:,}."
    return Cause(text, _plans_what_ran(_length_edits(scheduled, steps)))


def _length_edits(scheduled: ScheduledRun, steps: int) -> list[Edit]:
    """What gives the run this length: W, another version of the trainer, or the steps."""
    other_version = scheduled.run.trainer.other_version
    for world, trainer in product((None, *_USUAL_WORLDS), dict.fromkeys((None, other_version))):
        tried: dict[Field[Any], Any] = {Fields.world_size: world, Fields.trainer: trainer}
        values = {field: value for field, value in tried.items() if value}
        with contextlib.suppress(InputError):
            edits = [option(scheduled, field).set(value) for field, value in values.items()]
            if edits and count_run(edited(scheduled.settings, edits)).total == steps:
                return edits
    return [option(scheduled, Fields.steps).set(steps)]
