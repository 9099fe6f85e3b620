"""Whether a real run followed its plan and, if not, which other plan it did follow."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from .core.advice import Knob, number, set_warmup
from .core.clock import Clock, EpochClock
from .core.errors import InputError
from .core.findings import percent
from .core.logs import ENOUGH_POINTS, TOLERANCE, Log, compare
from .core.run import count_run
from .core.settings import Finding
from .core.timeline import Timeline
from .core.trainers import TRAINERS
from .design import Design
from .planner import knob, subject_of
from .refit import SHAPES, Guess, best_fit, planned_guess

_SAMPLE = 64


class Verdict(NamedTuple):
    points: int
    lag: int
    summary: str
    finding: Finding | None = None
    conclusive: bool = True


class Cause(NamedTuple):
    text: str
    fix: str


def diagnose(designed: Design, log: Log) -> Verdict:
    timeline, points = designed.timeline, len(log.steps)
    if not points:
        return Verdict(0, 0, "The log holds no LR: too few points to tell.", conclusive=False)
    timeline.require(max(log.steps))
    index, lag = compare(timeline, log)
    compared = f"Compared {points:,} logged LR{'s' * (points > 1)}"
    if index is not None:
        step = log.steps[index]
        cause = _cause(designed, _sampled(log, index))
        logged, planned = _told_apart(log.lrs[index], timeline.lr(max(0, step - lag)))
        message = f"At step {step:,} the log has LR {logged}, and the plan {planned}. {cause.text}"
        finding = Finding("log-mismatch", "error", message.strip(), cause.fix)
        return Verdict(points, lag, f"{compared}: the run did not follow the plan.", finding)
    if points < ENOUGH_POINTS:
        summary = f"{compared}: no difference, but that is too few points to tell."
        return Verdict(points, lag, summary, conclusive=False)
    summary = (
        f"{compared}, up to step {log.steps[-1]:,} of {designed.run.total:,}: they follow the plan"
    )
    summary += f", {lag} steps behind, as when fp16 skips updates." if lag > 1 else "."
    if log.max_steps not in (None, designed.run.total):
        return Verdict(points, lag, f"{summary} {_other_length(designed, log).text}", None, False)
    return Verdict(points, lag, summary)


def _told_apart(first: float, second: float) -> tuple[str, str]:
    digits = next((n for n in range(4, 17) if f"{first:.{n}g}" != f"{second:.{n}g}"), 17)
    return f"{first:.{digits}g}", f"{second:.{digits}g}"


def _sampled(log: Log, differs_at: int) -> Log:
    """Enough points to tell plans apart, however long the log is."""
    count = len(log.steps)
    spread = range(0, count, max(1, count // _SAMPLE))
    highest = log.lrs.index(max(log.lrs))
    kept = sorted({*range(min(count, 8)), *spread, differs_at, highest, count - 1})
    return log._replace(steps=[log.steps[i] for i in kept], lrs=[log.lrs[i] for i in kept])


def _cause(designed: Design, log: Log) -> Cause:
    finders: tuple[Callable[[Design, Log], Cause | None], ...] = (
        _still_rising,
        _clock,
        _refit,
        _no_decay,
    )
    for find in finders if len(log.steps) >= ENOUGH_POINTS else ():
        if cause := find(designed, log):
            return cause
    if log.max_steps not in (None, designed.run.total):
        return _other_length(designed, log)
    return Cause(
        "The cause cannot be told from these points.",
        "see the two side by side with `warmup-cli curve` and the same options",
    )


def _still_rising(designed: Design, log: Log) -> Cause | None:
    """A log that never leaves a linear warmup shows its slope, but neither its length nor peak."""
    slopes = [
        (log.lrs[n + 1] - log.lrs[n]) / max(1, log.steps[n + 1] - log.steps[n])
        for n in range(len(log.steps) - 1)
    ]
    slope, peak = slopes[-1], designed.timeline.curve.peak
    if slope <= 0 or not all(slope / 2 < other < slope * (1 + 1e-6) for other in slopes):
        return None
    warmup = round((peak - (designed.settings.warmup_lr or 0)) / slope)
    either = [f"a warmup of {warmup:,} steps at the planned peak"] * (peak >= log.lrs[-1])
    if designed.warmup >= log.steps[-1]:
        either.append(f"a peak of {slope * designed.warmup:.4g} at the planned warmup")
    return Cause(
        f"The log is still warming up at step {log.steps[-1]:,}, by {slope:.4g} a step."
        + (f" That is {', or '.join(either)}." if either else ""),
        f"compare {designed.settings.name('warmup')} and {designed.settings.name('lr')} with the"
        " training script's",
    )


def _other_clocks(designed: Design, log: Log) -> Iterator[tuple[Clock, Cause]]:
    sizes, planned = designed.run.sizes, designed.timeline.clock
    if planned.interval != "step":
        yield (
            Clock(),
            Cause(
                "The scheduler ticked at every step, not once an epoch.",
                "step it once an epoch; --interval step plans what ran",
            ),
        )
        return
    if per_epoch := sizes.S or log.steps_per_epoch:
        yield (
            EpochClock(1, per_epoch),
            Cause(
                "The scheduler ticked once an epoch, not at every step.",
                "call its step() after every optimizer step",
            ),
        )
    for factor in dict.fromkeys((sizes.W, sizes.A, sizes.W * sizes.A, *range(2, 65))):
        if factor == 1:
            continue
        yield Clock(planned.per_call * factor), _too_fast(designed, factor, designed.warmup)
        yield (
            EpochClock(planned.per_call, factor),
            Cause(
                f"The scheduler ticked once in {factor} steps: its clock is too slow.",
                "call its step() after every optimizer step",
            ),
        )


def _too_fast(designed: Design, factor: int, warmup: int, total: int | None = None) -> Cause:
    sizes, total = designed.run.sizes, total or designed.run.total
    per_process, per_batch = "once per process (x W), as under Accelerate", "once per batch (x A)"
    known = {sizes.A: per_batch, sizes.W: per_process}
    how = known.get(factor, f"{per_process}, or {per_batch}")
    return Cause(
        f"The scheduler's clock ran {factor} times too fast and was spent by step"
        f" {total // factor:,} of {total:,}: it ticked {how}.",
        f"step it once per optimizer step, or give it num_training_steps={total * factor} and"
        f" num_warmup_steps={warmup * factor}",
    )


def _clock(designed: Design, log: Log) -> Cause | None:
    timeline = designed.timeline
    for clock, cause in _other_clocks(designed, log):
        try:
            if compare(Timeline(timeline.name, timeline.curve, clock), log).differs_at is None:
                return cause
        except (InputError, OverflowError):
            continue
    return None


def _refit(designed: Design, log: Log) -> Cause | None:
    fitted = best_fit(designed, log)
    if fitted is None:
        return None
    planned, clock = planned_guess(designed), designed.timeline.clock
    changes = list(_changes(designed, planned, fitted))
    length, total = clock.steps_in(fitted.length), log.max_steps or designed.run.total
    if fitted.length != planned.length:
        changes.append(
            Cause(
                f"length of {length:,} steps, not {clock.steps_in(planned.length):,}",
                _length_fix(designed, length),
            )
        )
    text = f"The log fits a {'; a '.join(change.text for change in changes)}."
    factor = round(total / length)
    if factor > 1 and math.isclose(length * factor, total, rel_tol=0.01):
        fast = _too_fast(designed, factor, clock.steps_in(fitted.warmup) * factor, total)
        return Cause(f"{text} {fast.text}", fast.fix)
    settings = (" " if all(c.fix.startswith("--") for c in changes) else ", ").join(
        c.fix for c in changes
    )
    return Cause(text, f"what ran is {settings}; plan with that, or correct the training script")


def _changes(designed: Design, planned: Guess, fitted: Guess) -> Iterator[Cause]:
    if fitted.shape != planned.shape:
        flat = "" if SHAPES[fitted.shape] else ", with no decay"
        yield Cause(f"{fitted.shape} schedule{flat}", f"--sched {fitted.shape}")
    if fitted.peak != planned.peak:
        text = f"peak of {fitted.peak:.4g}, not {planned.peak:.4g}"
        lr = knob(designed, "lr") or Knob("--lr", "option")
        yield Cause(text, lr.set(number(fitted.peak)))
    if fitted.floor != planned.floor:
        text = f"floor of {fitted.floor:.4g}, not {planned.floor:.4g}"
        yield Cause(text, f"--min-lr {number(fitted.floor)}")
    if fitted.warmup != planned.warmup:
        steps = designed.timeline.clock.steps_in(fitted.warmup)
        text = f"warmup of {steps:,} steps, not {designed.warmup:,}"
        yield Cause(text, set_warmup(subject_of(designed), steps, exactly=True))


def _no_decay(designed: Design, log: Log) -> Cause | None:
    timeline, top = designed.timeline, max(log.lrs)
    first = log.lrs.index(top)
    flat = len(log.lrs) - first >= ENOUGH_POINTS and top - min(log.lrs[first:]) <= TOLERANCE * top
    last = timeline.noiseless(log.steps[-1])
    if not flat or last >= timeline.curve.peak:
        return None
    return Cause(
        f"There was no decay: the log stays at {top:.4g} from step {log.steps[first]:,} on, where"
        f" the plan falls to {percent(last, timeline.curve.peak)} of its peak.",
        "look for another scheduler that replaced yours, such as one in a DeepSpeed file, or for"
        " a step() that is never called",
    )


def _other_length(designed: Design, log: Log) -> Cause:
    steps = log.max_steps or 0
    text = f"The run was set to take {steps:,} steps, not {designed.run.total:,}."
    return Cause(text, f"what ran is {_length_fix(designed, steps)}")


def _length_fix(designed: Design, steps: int) -> str:
    """The option that gives this length: another version of the trainer, W, or --steps."""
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
