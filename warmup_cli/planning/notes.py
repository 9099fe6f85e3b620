"""What a result assumes or leaves aside, and what looks odd without being a finding."""

import math
from collections.abc import Iterator

from ..core.exact import plain
from ..core.phases import DROP
from ..schedules.arguments import Role
from ..settings.fields import Fields
from .scheduled import ScheduledRun


def notes_of(scheduled: ScheduledRun) -> list[str]:
    run = scheduled.run
    caveat = run.trainer.caveat(run.sizes)
    return [
        *(remark for remark in scheduled.settings.remarks() if isinstance(remark, str)),
        *filter(None, [caveat]),
        *_unused(scheduled),
        *_odd_warmup(scheduled),
        *_odd_drops(scheduled),
    ]


def _unused(scheduled: ScheduledRun) -> Iterator[str]:
    settings, run, schedule = scheduled.settings, scheduled.run, scheduled.timeline.name
    name = settings.name
    if settings.epochs and not run.by_epochs:
        yield f"{name(Fields.steps)} decides the length, not {name(Fields.epochs)}"
    elif settings.steps and settings.steps != run.total:
        yield f"{name(Fields.epochs)} ends the run before {name(Fields.steps)} does"
    lr_is_given = settings.known(Fields.lr) or settings.base_batch
    if lr_is_given and not math.isclose(scheduled.lr, scheduled.targets.lr):
        yield f"{schedule} sets its own peak, {scheduled.lr:.4g}; {name(Fields.lr)} is not used"
    if scheduled.bound.spec.is_own and settings.interval not in (None, "step"):
        yield (
            f"{schedule} changes the LR at every step; only library schedules follow"
            f" {name(Fields.interval)}"
        )


def _odd_warmup(scheduled: ScheduledRun) -> Iterator[str]:
    timeline, asked = scheduled.timeline, scheduled.asked_warmup
    curve, interval = timeline.curve, timeline.clock.interval
    if scheduled.settings.warmup and interval == "epoch" and scheduled.warmup > asked:
        yield (
            f"{timeline.name} ticks by epochs, so {plain(asked):,} steps of warmup become"
            f" {scheduled.warmup:,}"
        )
    if interval == "step" and 0 < (scheduled.bound.value(Role.WARMUP) or 0) < 1:
        yield (
            f"{timeline.name} takes its warmup in steps, so {curve.warmup} is not a share of the"
            " run"
        )
    if curve.warmup and timeline.lr_at_tick(0) > curve.peak:
        yield f"the warmup starts at {timeline.lr_at_tick(0):.4g}, above the peak, and falls"


def _odd_drops(scheduled: ScheduledRun) -> Iterator[str]:
    """Any plateau may be meant, so these are not findings; but a wrong clock gives both."""
    timeline, run = scheduled.timeline, scheduled.run
    final = timeline.curve.phases[-1]
    stairs = next(
        (p.turns for p in timeline.curve.phases if p.turns and p.turns.name == DROP), None
    )
    if stairs is None or scheduled.length_is_a_guess:
        return
    passed = stairs.passed(timeline.clock.tick(run.total - 1))
    if passed <= 0 and math.isfinite(stairs.tick(1)):
        by_epoch = "" if timeline.clock.interval == "step" else ": it ticks by epochs"
        yield (
            "the run ends before the first drop, at step"
            f" {timeline.clock.first_step(stairs.tick(1)):,}{by_epoch}"
        )
    elif (
        passed > 0
        and final.turns
        and run.epochs
        and stairs.tick(passed) <= min(run.epochs, run.sizes.per_epoch - 1)
    ):
        yield (
            "every drop falls in the first epoch, by step"
            f" {timeline.clock.first_step(stairs.tick(passed)):,};"
            " if those are epochs, the scheduler is on the wrong clock (see"
            f" {run.option(Fields.interval)})"
        )
