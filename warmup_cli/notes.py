"""What a result assumes or leaves aside, and what looks odd without being a finding."""

import math
from collections.abc import Iterator

from .core.quantities import plain
from .design import Design


def notes_of(designed: Design) -> list[str]:
    run = designed.run
    caveat = run.trainer.caveat(run.sizes)
    return [
        *designed.settings.notes,
        *filter(None, [caveat]),
        *_unused(designed),
        *_odd_warmup(designed),
        *_odd_drops(designed),
    ]


def _unused(designed: Design) -> Iterator[str]:
    settings, run, schedule = designed.settings, designed.run, designed.timeline.name
    name = settings.name
    if settings.epochs and not run.by_epochs:
        yield f"{name('steps')} decides the length, not {name('epochs')}"
    elif settings.steps and settings.steps != run.total:
        yield f"{name('epochs')} ends the run before {name('steps')} does"
    if (settings.lr or settings.base_batch) and not math.isclose(designed.lr, designed.fit.lr):
        yield f"{schedule} sets its own peak, {designed.lr:.4g}; {name('lr')} is not used"
    if designed.bound.spec.is_own and settings.interval not in (None, "step"):
        yield (
            f"{schedule} changes the LR at every step; only library schedules follow"
            f" {name('interval')}"
        )


def _odd_warmup(designed: Design) -> Iterator[str]:
    timeline, asked = designed.timeline, designed.asked_warmup
    curve, interval = timeline.curve, timeline.clock.interval
    if designed.settings.warmup and interval == "epoch" and designed.warmup > asked:
        yield (
            f"{timeline.name} ticks by epochs, so {plain(asked):,} steps of warmup become"
            f" {designed.warmup:,}"
        )
    if interval == "step" and 0 < (designed.bound.value("warmup") or 0) < 1:
        yield (
            f"{timeline.name} takes its warmup in steps, so {curve.warmup} is not a share of the"
            " run"
        )
    if curve.warmup and timeline.lr_at_tick(0) > curve.peak:
        yield f"the warmup starts at {timeline.lr_at_tick(0):.4g}, above the peak, and falls"


def _odd_drops(designed: Design) -> Iterator[str]:
    """Any plateau may be meant, so these are not findings; but a wrong clock gives both."""
    timeline, run = designed.timeline, designed.run
    final = timeline.curve.phases[-1]
    stairs = next(
        (p.turns for p in timeline.curve.phases if p.turns and p.turns.name == "drop"), None
    )
    if stairs is None or designed.length_is_a_guess:
        return
    passed = stairs.passed(timeline.clock.tick(run.total - 1))
    if passed <= 0 and math.isfinite(stairs.tick(1)):
        by_epoch = ": it ticks by epochs" * (timeline.clock.interval != "step")
        yield (
            "the run ends before the first drop, at step"
            f" {timeline.clock.first_step(stairs.tick(1)):,}{by_epoch}"
        )
    elif (
        passed > 0
        and final.turns
        and run.epochs
        and stairs.tick(passed) <= min(run.epochs, run.sizes.S - 1)
    ):
        yield (
            "every drop falls in the first epoch, by step"
            f" {timeline.clock.first_step(stairs.tick(passed)):,};"
            " if those are epochs, the scheduler is on the wrong clock (see --interval)"
        )
