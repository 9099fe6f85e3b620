"""--explain: where each value came from, and each formula with its numbers."""

import math
import re
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

from ..answers.plan import Plan, plan_of
from ..core.counts import Sizes
from ..core.exact import plain
from ..core.warmup import AUTO, LONG_RUN, MOST_AUTO_STEPS, Duration, Measure
from ..frameworks.run import DEFAULT_LR
from ..planning.scheduled import ScheduledRun
from ..schedules.arguments import Role
from ..settings.durations import spelled
from ..settings.fields import OPTIONS, Field, Fields
from ..settings.merge import Settings
from ..sources.values import Via
from .plan_table import ticking
from .terminal import Line, grid, prose

_SIZE_OF_LETTER = {
    "N": "samples",
    "B": "batch",
    "A": "accum",
    "W": "world_size",
    "G": "global_batch",
    "E": "epochs",
    "D": "drop_last",
    "I": "iters",
    "S": "per_epoch",
    "T": "total",
    "R": "share",
}


def explanation(scheduled: ScheduledRun) -> list[Line]:
    trainer = scheduled.run.trainer
    lines = [Line("Inputs", "bold")]
    for text in grid(list(_inputs(scheduled)), "<<<"):
        lines += prose(text, indent="  ", hang="    ")
    lines.append(Line("Formulas", "bold"))
    for formula in _formulas(scheduled, plan_of(scheduled)):
        lines += prose(formula, indent="  ", hang="    ")
    lines += [Line("Schedule", "bold"), *prose(repr(scheduled.bound), indent="  ", hang="    ")]
    return [*lines, Line(f"Trainer: {trainer.name}", "bold"), *prose(trainer.note, indent="  ")]


def _inputs(scheduled: ScheduledRun) -> Iterator[tuple[str, str, str]]:
    settings, bound, defaults = scheduled.settings, scheduled.bound, _defaults_in_force(scheduled)
    for field in OPTIONS.values():
        if field is Fields.sched:
            continue
        value = settings.known(field)
        if value is not None:
            value = scheduled.run.trainer.name if field is Fields.trainer else value
            yield settings.option(field), _spelled(value), _source(settings, field)
        elif field in defaults:
            yield settings.option(field), _spelled(defaults[field]), "default"
    yield settings.option(Fields.sched), bound.spec.name, _source(settings, Fields.sched)
    for name, value in bound.arguments.items():
        if name in scheduled.matched.origins and name in bound.typed:
            yield f"  {name}", str(value)[:30], scheduled.matched.origins[name].key


def _defaults_in_force(scheduled: ScheduledRun) -> dict[Field[Any], object]:
    settings = scheduled.settings
    defaults: dict[Field[Any], object] = {Fields.world_size: 1}
    if not settings.global_batch:
        defaults[Fields.accum] = 1
    if scheduled.warmup == scheduled.asked_warmup:
        defaults[Fields.warmup] = AUTO
    if scheduled.lr == scheduled.targets.lr and not settings.why_unknown(Fields.lr):
        defaults[Fields.lr] = scheduled.lr
    return defaults


def _source(settings: Settings, field: Field[Any]) -> str:
    layer, origin = settings.layer_of(field), settings.origin(field)
    if not settings.given(field):
        return "default"
    if field is Fields.samples and settings.samples != settings.before_adjustments(field):
        file = next(layer.file.name for layer in settings.layers if layer.file)
        return f"{origin.key}, as {file} filters or repeats it"
    if layer is None or origin.via is Via.OPTION:
        return "option"
    if origin.via is Via.KEY:
        return f"{origin.key} in {Path(origin.file or '').name}"
    if origin.via is Via.LOG:
        return layer.name
    if field is Fields.trainer:
        return f"the kind of config: {layer.name}"
    return f"{layer.name}'s default for {origin.key}"


def _spelled(value: object) -> str:
    if isinstance(value, Duration):
        return spelled(value)
    return str(plain(value)) if isinstance(value, Fraction) else str(value)


def _worked(name: str, formula: str, sizes: Sizes, result: object) -> str:
    formula, in_floats, _ = formula.partition(", in floats")
    filled = re.sub(
        r"\b[A-Z]\b", lambda letter: str(plain(getattr(sizes, _SIZE_OF_LETTER[letter[0]]))), formula
    )
    steps = dict.fromkeys((name, formula, filled, str(result)))
    return " = ".join(steps) + (" (in floats)" if in_floats else "")


def _formulas(scheduled: ScheduledRun, plan: Plan) -> Iterator[str]:
    settings, run = scheduled.settings, scheduled.run
    counting, sizes, batch = run.trainer.counting, run.sizes, settings.known(Fields.batch)
    if batch and settings.global_batch:
        yield _worked("A", "G / (B * W)", sizes, sizes.accum)
    elif batch:
        yield _worked("G", "B * A * W", sizes, sizes.global_batch)
    if settings.known(Fields.samples):
        yield _worked("I", counting.iters_rule(sizes.drop_last).formula, sizes, sizes.iters)
    if sizes.per_epoch:
        yield _worked("S", counting.per_epoch.formula, sizes, plain(sizes.per_epoch))
    if run.by_epochs:
        yield _worked("T", counting.total.formula, sizes, run.total)
    elif settings.tokens:
        yield (
            f"T = ceil(tokens / (G * seq_len)) = ceil({settings.tokens} / ({sizes.global_batch} *"
            f" {settings.seq_len})) = {run.total}"
        )
    else:
        yield f"T = {settings.name(Fields.steps)} = {run.total}"
    yield _warmup(scheduled)
    if plan.total_tokens:
        yield (
            f"tokens = T * G * seq_len = {run.total} * {sizes.global_batch} * {settings.seq_len} ="
            f" {plan.total_tokens}"
        )
    if settings.base_batch:
        growth = f"{sizes.global_batch} / {settings.base_batch}"
        scale = "sqrt({})" if settings.lr_scale == "sqrt" else "{}"
        yield (
            f"LR = lr * {scale.format('G / base')} = {settings.known(Fields.lr) or DEFAULT_LR} *"
            f" {scale.format(growth)} = {scheduled.targets.lr:.6g}"
        )
    if scheduled.clock and plan.scheduler_steps != run.total:
        yield (
            f"scheduler: {ticking(scheduled)}, so {run.total} steps are {plan.scheduler_steps}"
            f" ticks, and {plan.warmup} of warmup are {plan.scheduler_warmup}"
        )


def _warmup(scheduled: ScheduledRun) -> str:
    run, steps, warmup = scheduled.run, scheduled.warmup, scheduled.settings.warmup or AUTO
    if steps != math.ceil(scheduled.asked_warmup) or scheduled.bound.is_typed(Role.WARMUP):
        return f"warmup = {steps}, by the arguments of {scheduled.timeline.name}"
    tenth = "max(ceil(T / 10), 10)"
    auto = tenth if run.total < LONG_RUN else f"clamp(round(T / 20), {LONG_RUN}, {MOST_AUTO_STEPS})"
    formulas = {
        Measure.AUTO: f"min({auto}, T - 1)",
        Measure.SMOOTH: f"min({auto}, {tenth}, T - 1)",
        Measure.SHARE: run.trainer.counting.warmup_share.formula,
        Measure.EPOCHS: run.trainer.counting.total.formula,
        Measure.ADAM: "ceil(2 / (1 - R))",
        Measure.TOKENS: f"ceil(R / (G * {scheduled.settings.seq_len}))",
        Measure.STEPS: "R",
    }
    formula = re.sub(r"\b[RE]\b", str(plain(warmup.amount)), formulas[warmup.measure])
    return _worked("warmup", formula, run.sizes, plain(scheduled.asked_warmup))
