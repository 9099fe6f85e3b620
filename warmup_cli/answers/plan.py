"""How many steps does the run take, and how many warm up?"""

import math
from typing import NamedTuple

from ..checks.judge import findings_of
from ..checks.rule import Finding
from ..core.exact import plain
from ..core.phases import RISE
from ..planning.scheduled import ScheduledRun
from ..settings.fields import Fields


class Plan(NamedTuple):
    """The counts of a run. One that the inputs do not determine is None."""

    iters_per_epoch: int | None
    opt_steps_per_epoch: int | None
    total_steps: int
    warmup: int
    accum: int | None
    global_batch: int | None
    epochs: float | None
    total_tokens: int | None
    lr: float | None
    scheduler_steps: float | None
    scheduler_warmup: float | None
    findings: tuple[Finding, ...]


FIELDS = Plan._fields[:-1]


def plan_of(scheduled: ScheduledRun) -> Plan:
    run, clock = scheduled.run, scheduled.clock
    sizes, epochs = run.sizes, run.epochs
    return Plan(
        iters_per_epoch=sizes.iters or None,
        opt_steps_per_epoch=sizes.per_epoch or None if isinstance(sizes.per_epoch, int) else None,
        total_steps=run.total,
        warmup=scheduled.warmup,
        accum=run.accum,
        global_batch=sizes.global_batch or None,
        epochs=None if epochs is None else plain(epochs),
        total_tokens=run.tokens_per_step * run.total or None,
        lr=None if scheduled.settings.why_unknown(Fields.lr) else scheduled.lr,
        scheduler_steps=clock.ticks_in(run.total) if clock else None,
        scheduler_warmup=_warmup_ticks(scheduled),
        findings=tuple(findings_of(scheduled)),
    )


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
