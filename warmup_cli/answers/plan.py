"""How many steps does the run take, and how many warm up?"""

import math
from collections.abc import Container
from itertools import pairwise
from typing import NamedTuple

from ..checks.judge import findings_of
from ..checks.rule import Finding
from ..core.exact import plain
from ..core.phases import DECAY, HOLD, RISE
from ..core.warmup import Measure
from ..frameworks.run import peak_lr
from ..planning.notes import notes_of
from ..planning.scheduled import ScheduledRun
from ..planning.setup import Setup
from ..settings.fields import Fields
from ..sources.values import Via


class Plan(NamedTuple):
    """The counts of a run. One that the inputs do not determine is None."""

    iters_per_epoch: int | None
    opt_steps_per_epoch: int | None
    total_steps: int
    warmup: int | None
    accum: int | None
    global_batch: int | None
    epochs: float | None
    total_tokens: int | None
    lr: float | None
    scheduler_steps: float | None
    scheduler_warmup: float | None
    decay_start: int | None
    resume_step: int | None
    findings: tuple[Finding, ...]


FIELDS = Plan._fields[:-1]


def plan_of(setup: Setup, without_fix: Container[str] = ()) -> Plan:
    run, scheduled = setup.require_run(), setup.scheduled
    sizes, epochs, clock = run.sizes, run.epochs, scheduled and scheduled.clock
    return Plan(
        iters_per_epoch=None if _only_steps_are_known(setup) else sizes.iters or None,
        opt_steps_per_epoch=sizes.per_epoch or None if isinstance(sizes.per_epoch, int) else None,
        total_steps=run.total,
        warmup=_warmup_steps(scheduled) if scheduled else None,
        accum=run.accum,
        global_batch=sizes.global_batch or None,
        epochs=None if epochs is None else plain(epochs),
        total_tokens=run.tokens_per_step * run.total or None,
        lr=lr_of(setup),
        scheduler_steps=clock.ticks_in(run.total) if clock else None,
        scheduler_warmup=_warmup_ticks(scheduled) if scheduled else None,
        decay_start=_decay_start(scheduled) if scheduled else None,
        resume_step=setup.settings.checkpoint.step if setup.settings.checkpoint else None,
        findings=tuple(findings_of(setup, without_fix)),
    )


def notes_on_plan(setup: Setup) -> list[str]:
    """With the reason for each value that a file leaves unknown."""
    notes = notes_of(setup)
    if setup.missing:
        notes.append(f"the steps are counted, but not the warmup: {setup.missing}")
    if lr_of(setup) is None and (reason := setup.settings.why_unknown(Fields.lr)):
        notes.append(f"the LR is unknown: {reason}")
    return notes


def lr_of(setup: Setup) -> float | None:
    if setup.scheduled and setup.settings.checkpoint:
        return setup.scheduled.timeline.curve.peak
    if setup.scheduled:
        return None if setup.scheduled.lr_is_assumed else setup.scheduled.lr
    return peak_lr(setup.settings) if setup.settings.known(Fields.lr) else None


def _only_steps_are_known(setup: Setup) -> bool:
    """A checkpoint tells the steps of an epoch, but not how many batches its last step had."""
    settings = setup.settings
    return settings.origin(Fields.iters_per_epoch).via is Via.LOG and settings.accum != 1


def _decay_start(scheduled: ScheduledRun) -> int | None:
    """Of a schedule that holds its peak first, and begins to fall within the run."""
    timeline = scheduled.timeline
    for held, falling in pairwise(timeline.curve.phases):
        if (held.name, falling.name) == (HOLD, DECAY) and falling.start - held.start > 1:
            step = timeline.clock.first_step(falling.start)
            may_be_stairs = timeline.curve.samples is not None and falling.floor is None
            return None if may_be_stairs or step >= scheduled.run.total else step
    return None


def _warmup_steps(scheduled: ScheduledRun) -> int:
    asked = scheduled.settings.warmup
    if scheduled.optimizer_warms_up and asked and asked.measure is Measure.STEPS:
        return scheduled.warmup or math.ceil(asked.amount)
    return scheduled.warmup


def _warmup_ticks(scheduled: ScheduledRun) -> float | None:
    clock, curve = scheduled.clock, scheduled.timeline.curve
    if clock is None:
        return None
    if scheduled.bound.spec.is_own:
        asked, steps = scheduled.asked_warmup, scheduled.warmup
        return clock.ticks_in(asked if math.ceil(asked) == steps else steps)
    if curve.phases[0].name == RISE and clock.interval != "fraction":
        return math.ceil(curve.warmup)
    return plain(curve.warmup)
