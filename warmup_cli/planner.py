"""From a design to what users are told: the plan and its findings."""

import math
from typing import NamedTuple

from .core import findings
from .core.advice import Knob, Subject
from .core.phases import RISE
from .core.quantities import plain
from .core.settings import OPTIONS, Finding
from .core.spelling import AUTO
from .design import Design
from .schedules.library import REQUIRED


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


def knob(designed: Design, role: str) -> Knob | None:
    """Where the user can change what plays a role."""
    settings, bound, keys = designed.settings, designed.bound, designed.matched.keys
    if role == "sched":
        return Knob(keys[""], "key") if keys else Knob("--sched", "option")
    if role == "warmup" and bound.is_typed("warmup_share"):
        role = "warmup_share"
    name, value = bound.spec.roles.get(role), bound.value(role)
    value = value if isinstance(value, int | float) else 0
    if name in bound.typed:
        return (
            Knob(name, "argument", value)
            if keys is None
            else Knob(keys.get(name, name), "key", value)
        )
    if role in settings.origins:
        return Knob(settings.name(role), "key", value)
    by_default = name is not None and bound.spec.arguments[name].default not in (REQUIRED, None)
    if role in OPTIONS and (getattr(settings, role) is not None or not by_default):
        takes_it = name is not None or bound.spec.is_own or role == "lr"
        return Knob(OPTIONS[role].flag, "option", value) if takes_it else None
    return Knob(name, "argument", value) if name and (by_default or role == "period") else None


def subject_of(designed: Design) -> Subject:
    settings, run, timeline, bound = (
        designed.settings,
        designed.run,
        designed.timeline,
        designed.bound,
    )
    unread = 0
    origin = settings.origins.get("warmup")
    if not timeline.curve.warmup and not bound.spec.is_own and (not origin or origin.present):
        if "warmup" not in bound.spec.roles:
            unread = math.ceil(designed.asked_warmup) if settings.warmup else 0
        elif bound.spec.roles["warmup"] != bound.spec.roles.get("length"):
            unread = timeline.clock.steps_in(bound.value("warmup") or 0)
    is_auto = (settings.warmup or AUTO) == AUTO and designed.warmup == designed.asked_warmup
    is_auto = is_auto and not bound.is_typed("warmup")
    cooldown = (
        run.steps_in(settings.cooldown_epochs) if settings.cooldown_epochs and run.by_epochs else 0
    )
    return Subject(
        timeline,
        run,
        designed.warmup,
        is_auto,
        unread,
        cooldown,
        bound.spec.is_own,
        lambda role: knob(designed, role),
    )


def findings_of(designed: Design) -> tuple[Finding, ...]:
    checks = findings.EVERY_CHECK
    if designed.length_is_a_guess:  # nothing is wrong with a run that the user never described
        checks = findings.OF_THE_SCHEDULE
        if designed.settings.warmup:
            checks = (findings.warmup_too_long, *checks)
    return (*designed.settings.findings, *findings.judge(subject_of(designed), checks))


def plan_of(designed: Design) -> Plan:
    run, clock, warmup = designed.run, designed.clock, designed.warmup
    sizes, epochs = run.sizes, run.epochs
    ticks = warmup_ticks = None
    if clock:
        ticks, warmup_ticks = clock.ticks_in(run.total), plain(designed.timeline.curve.warmup)
        if designed.timeline.curve.phases[0].name == RISE and clock.interval != "fraction":
            warmup_ticks = math.ceil(warmup_ticks)
        if designed.bound.spec.is_own:
            asked = designed.asked_warmup
            warmup_ticks = clock.ticks_in(asked if math.ceil(asked) == warmup else warmup)
    return Plan(
        sizes.I or None,
        sizes.S if isinstance(sizes.S, int) and sizes.S else None,
        run.total,
        warmup,
        run.accum,
        run.global_batch,
        None if epochs is None else plain(epochs),
        run.tokens_per_step and run.tokens_per_step * run.total,
        None if designed.settings.lr_missing else designed.lr,
        ticks,
        warmup_ticks,
        findings_of(designed),
    )
