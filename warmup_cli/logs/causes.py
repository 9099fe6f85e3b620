"""Why a log is not its plan. A cause is named only if it explains the log's points."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..core.advice import Knob, number, set_warmup
from ..core.clock import Clock, EpochClock
from ..core.errors import InputError
from ..core.logs import ENOUGH_POINTS, TOLERANCE, Log, compare, sampled
from ..core.run import count_run
from ..core.timeline import Timeline
from ..core.trainers import TRAINERS
from ..design import Design
from ..planner import knob, subject_of
from .refit import SHAPES, Guess, best_fit, explains, planned_guess


class Cause(NamedTuple):
    text: str
    fix: str


def cause_of(designed: Design, log: Log, differs_at: int) -> Cause:
    log = sampled(log, differs_at)
    finders: tuple[Callable[[Design, Log], Cause | None], ...]
    finders = _still_rising, _clock, _refit, _started_again, _no_decay
    for find in finders if len(log.steps) >= ENOUGH_POINTS else ():
        if cause := find(designed, log):
            return cause
    if log.max_steps not in (None, designed.run.total):
        return other_length(designed, log)
    return Cause(
        f"The cause cannot be told: {outline(log)}.",
        "see the two side by side with `warmup-cli curve` and the same options",
    )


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


def _still_rising(designed: Design, log: Log) -> Cause | None:
    """A log that never leaves a linear warmup shows its slope, but neither its length nor peak."""
    slopes = [
        (log.lrs[n + 1] - log.lrs[n]) / max(1, log.steps[n + 1] - log.steps[n])
        for n in range(len(log.steps) - 1)
    ]
    slope, peak, name = slopes[-1], designed.timeline.curve.peak, designed.settings.name
    if slope < 1e-100 or not all(slope / 2 < other < slope * (1 + 1e-6) for other in slopes):
        return None
    warmup = round((peak - (designed.settings.warmup_lr or 0)) / slope)
    either = [f"a warmup of {warmup:,} steps at the planned peak"] * (peak >= log.lrs[-1])
    if designed.warmup >= log.steps[-1]:
        either.append(f"a peak of {slope * designed.warmup:.4g} at the planned warmup")
    return Cause(
        f"The log is still warming up at step {log.steps[-1]:,}, by {slope:.4g} a step."
        + (f" That is {', or '.join(either)}." if either else ""),
        f"compare {name('warmup')} and {name('lr')} with the training script's",
    )


def _other_clocks(designed: Design, log: Log) -> Iterator[tuple[Clock, Cause]]:
    sizes, planned = designed.run.sizes, designed.timeline.clock
    if planned.interval != "step":
        text = "The scheduler ticked at every step, not once an epoch."
        yield Clock(), Cause(text, "step it once an epoch; --interval step plans what ran")
        return
    each_step = "call its step() after every optimizer step"
    if per_epoch := sizes.S or log.steps_per_epoch:
        text = "The scheduler ticked once an epoch, not at every step."
        yield EpochClock(1, per_epoch), Cause(text, each_step)
    for factor in sorted({sizes.W, sizes.A, sizes.W * sizes.A, *range(2, 65)} - {1}):
        yield Clock(planned.per_call * factor), _too_fast(designed, factor, designed.warmup)
        text = f"The scheduler ticked once in {factor} steps: its clock is too slow."
        yield EpochClock(planned.per_call, factor), Cause(text, each_step)


def _too_fast(designed: Design, factor: int, warmup: int) -> Cause:
    sizes, total = designed.run.sizes, designed.run.total
    per_process, per_batch = "once per process (x W), as under Accelerate", "once per batch (x A)"
    known = {sizes.A: per_batch, sizes.W: per_process}
    how = (
        f"it ticked {known[factor]}"
        if factor in known
        else f"look for a step() {per_process}, {per_batch}, or called twice"
    )
    return Cause(
        f"The scheduler's clock ran {factor} times too fast and was spent by step"
        f" {total // factor:,} of {total:,}: {how}.",
        f"step it once per optimizer step; or keep that clock, and give it"
        f" num_training_steps={total * factor} and num_warmup_steps={warmup * factor}",
    )


def _clock(designed: Design, log: Log) -> Cause | None:
    name, curve = designed.timeline.name, designed.timeline.curve
    clocks = _other_clocks(designed, log)
    return next(
        (cause for clock, cause in clocks if explains(Timeline(name, curve, clock), log)), None
    )


def _refit(designed: Design, log: Log) -> Cause | None:
    fitted = best_fit(designed, log)
    if fitted is None:
        return None
    clock, planned = designed.timeline.clock, planned_guess(designed)
    changes = list(_changes(designed, planned, fitted))
    text = f"The log fits a {'; a '.join(change.text for change in changes)}." * bool(changes)
    if fitted.speed > 1:
        fast = _too_fast(designed, fitted.speed, clock.steps_in(fitted.warmup))
        return Cause(f"{text} {fast.text}".strip(), fast.fix)
    length, taken = clock.steps_in(fitted.length), log.max_steps or designed.run.total
    if length != taken == designed.run.total and fitted.length != planned.length:
        return Cause(
            f"{text} The run itself has {taken:,}.",
            f"give the scheduler the run's length, {number(clock.ticks_in(taken))}",
        )
    fixes = [change.fix for change in changes]
    settings = (" " if all(fix.startswith("--") for fix in fixes) else ", ").join(fixes)
    return Cause(text, f"{settings} plans what ran; use that, or correct the training script")


def _changes(designed: Design, planned: Guess, fitted: Guess) -> Iterator[Cause]:
    steps_in = designed.timeline.clock.steps_in
    if fitted.shape != planned.shape:
        flat = "" if SHAPES[fitted.shape].decays else ", with no decay"
        yield Cause(f"{fitted.shape} schedule{flat}", f"--sched {fitted.shape}")
    if fitted.peak != planned.peak:
        lr = knob(designed, "lr") or Knob("--lr", "option")
        yield Cause(
            f"peak of {fitted.peak:.4g}, not {planned.peak:.4g}", lr.set(number(fitted.peak))
        )
    if fitted.floor != planned.floor:
        text = f"floor of {fitted.floor:.4g}, not {planned.floor:.4g}"
        yield Cause(text, f"--min-lr {number(fitted.floor)}")
    if fitted.warmup != planned.warmup:
        steps = steps_in(fitted.warmup)
        text = f"warmup of {steps:,} steps, not {designed.warmup:,}"
        yield Cause(text, set_warmup(subject_of(designed), steps, exactly=True))
    if fitted.length != planned.length:
        steps = steps_in(fitted.length)
        text = f"length of {steps:,} steps, not {steps_in(planned.length):,}"
        yield Cause(text, _length_option(designed, steps))


def _started_again(designed: Design, log: Log) -> Cause | None:
    index = compare(designed.timeline, log).differs_at
    if not index or len(log.steps) - index < ENOUGH_POINTS:
        return None
    resumed = log.steps[index - 1]
    rest = Log([step - resumed for step in log.steps[index:]], log.lrs[index:])
    if not explains(designed.timeline, rest):
        return None
    return Cause(
        f"The schedule started over after step {resumed:,}, as when a run resumes without its"
        " scheduler's state.",
        "load the scheduler's state with the checkpoint",
    )


def _no_decay(designed: Design, log: Log) -> Cause | None:
    timeline, first = designed.timeline, log.highest()
    top = log.lrs[first]
    flat = len(log.lrs) - first >= ENOUGH_POINTS and top - min(log.lrs[first:]) <= TOLERANCE * top
    last = timeline.noiseless(log.steps[-1])
    if flat and not top:
        return Cause("The LR never left 0.", "look for a scheduler whose step() is never called")
    if not flat or last >= timeline.curve.peak:
        return None
    return Cause(
        f"There was no decay: the log stays at {top:.4g} from step {log.steps[first]:,} on, where"
        f" the plan goes on to {last:.4g}.",
        "look for another scheduler that replaced yours, such as one in a DeepSpeed file, or for"
        " a step() that is never called",
    )


def other_length(designed: Design, log: Log) -> Cause:
    steps = log.max_steps or 0
    text = f"The run was set to take {steps:,} steps, not {designed.run.total:,}."
    return Cause(
        text, f"{_length_option(designed, steps)} plans what ran; use that, or correct the run"
    )


def _length_option(designed: Design, steps: int) -> str:
    """An option that gives this length: another version of the trainer, W, or --steps."""
    settings, trainer = designed.settings, designed.run.trainer
    if typed := knob(designed, "length"):
        return typed.set(number(designed.timeline.clock.ticks_in(steps)))
    versions = {"": trainer}
    if trainer.other_version:
        versions[f"--trainer {trainer.other_version}"] = TRAINERS[trainer.other_version]
    worlds = {"": settings.world_size} | {f"--W {w}": w for w in (*range(1, 9), 16, 32, 64)}
    for world_option, world in worlds.items():
        for trainer_option, version in versions.items():
            try:
                if count_run(settings._replace(trainer=version, world_size=world)).total == steps:
                    return f"{world_option} {trainer_option}".strip()
            except InputError:
                continue
    return f"--steps {steps}"
