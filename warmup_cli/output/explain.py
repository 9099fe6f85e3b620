"""--explain: where each value came from, and each formula with its numbers."""

import math
import re
from collections.abc import Iterator
from fractions import Fraction

from ..core import warmup as rules
from ..core.quantities import plain
from ..core.rules import Sizes
from ..core.run import batches_rule
from ..core.settings import DEFAULT_LR, OPTIONS, Settings
from ..core.spelling import AUTO, Stretch
from ..core.trainers import Trainer
from ..design import Design
from ..planner import Plan
from .plan_table import ticking
from .terminal import Line, grid, prose

_UNITS = {"steps": "", "epochs": "ep", "tokens": "tok", "share": ""}


def explanation(designed: Design, plan: Plan) -> list[Line]:
    trainer = designed.run.trainer
    lines = [Line("Inputs", "bold")]
    for text in grid(list(_inputs(designed)), "<<<"):
        lines += prose(text, indent="  ", hang="    ")
    lines.append(Line("Formulas", "bold"))
    for formula in _formulas(designed, plan):
        lines += prose(formula, indent="  ", hang="    ")
    lines += [Line("Schedule", "bold"), *prose(repr(designed.bound), indent="  ", hang="    ")]
    return [*lines, Line(f"Trainer: {trainer.name}", "bold"), *prose(trainer.note, indent="  ")]


def _inputs(designed: Design) -> Iterator[tuple[str, str, str]]:
    settings = designed.settings
    defaults = {"accum": designed.run.accum, "world_size": 1, "warmup": AUTO, "lr": designed.lr}
    for field, option in OPTIONS.items():
        value = getattr(settings, field)
        if value is not None:
            yield option.flag, _spelled(value), _source(settings, field)
        elif defaults.get(field) and not (field == "lr" and settings.lr_missing):
            derived = field == "accum" and settings.global_batch
            from_schedule = (field == "warmup" and designed.warmup != designed.asked_warmup) or (
                field == "lr" and designed.lr != designed.fit.lr
            )
            if not from_schedule and not derived:
                yield option.flag, _spelled(defaults[field]), "default"
    yield (
        "--sched",
        designed.bound.spec.name,
        _source(settings, "sched") if settings.sched else "default",
    )
    keys = designed.matched.keys or {}
    for name in designed.bound.arguments:
        if name in keys and name in designed.bound.typed:
            yield f"  {name}", str(designed.bound.arguments[name])[:30], keys[name]


def _source(settings: Settings, field: str) -> str:
    origin = settings.origins.get(field)
    return origin.source if origin else "option"


def _spelled(value: object) -> str:
    if isinstance(value, Trainer):
        return value.name
    if isinstance(value, Stretch):
        if value.unit in _UNITS:
            return f"{plain(value.amount)}{_UNITS[value.unit]}"
        return f"adam:{plain(value.amount)}" if value.unit == "adam" else value.unit
    return str(plain(value)) if isinstance(value, Fraction) else str(value)


def _worked(name: str, formula: str, sizes: Sizes, result: object) -> str:
    formula, in_floats, _ = formula.partition(", in floats")
    filled = re.sub(r"\b[A-Z]\b", lambda letter: str(plain(getattr(sizes, letter[0]))), formula)
    steps = dict.fromkeys((name, formula, filled, str(result)))
    return " = ".join(steps) + (" (in floats)" if in_floats else "")


def _formulas(designed: Design, plan: Plan) -> Iterator[str]:
    settings, run = designed.settings, designed.run
    trainer, sizes = run.trainer, run.sizes
    if settings.batch and settings.global_batch:
        yield _worked("A", "G / (B * W)", sizes, sizes.A)
    elif settings.batch:
        yield _worked("G", "B * A * W", sizes, sizes.G)
    if settings.samples:
        yield _worked("I", batches_rule(trainer, settings.drop_last).formula, sizes, sizes.I)
    if sizes.S:
        yield _worked("S", trainer.steps_per_epoch.formula, sizes, plain(sizes.S))
    if run.by_epochs:
        yield _worked("T", trainer.total.formula, sizes, run.total)
    elif settings.tokens:
        yield (
            f"T = ceil(tokens / (G * seq_len)) = ceil({settings.tokens} / ({sizes.G} *"
            f" {settings.seq_len})) = {run.total}"
        )
    else:
        yield f"T = {settings.name('steps')} = {run.total}"
    yield _warmup(designed)
    if plan.total_tokens:
        yield (
            f"tokens = T * G * seq_len = {run.total} * {sizes.G} * {settings.seq_len} ="
            f" {plan.total_tokens}"
        )
    if settings.base_batch:
        growth = f"{sizes.G} / {settings.base_batch}"
        scale = "sqrt({})" if settings.lr_scale == "sqrt" else "{}"
        yield (
            f"LR = lr * {scale.format('G / base')} = {settings.lr or DEFAULT_LR} *"
            f" {scale.format(growth)} = {designed.fit.lr:.6g}"
        )
    if designed.clock and plan.scheduler_steps != run.total:
        yield (
            f"scheduler: {ticking(designed)}, so {run.total} steps are {plan.scheduler_steps}"
            f" ticks, and {plan.warmup} of warmup are {plan.scheduler_warmup}"
        )


def _warmup(designed: Design) -> str:
    run, steps, stretch = designed.run, designed.warmup, designed.settings.warmup or AUTO
    if steps != math.ceil(designed.asked_warmup) or designed.bound.is_typed("warmup"):
        return f"warmup = {steps}, by the arguments of {designed.timeline.name}"
    tenth = "max(ceil(T / 10), 10)"
    auto = (
        tenth
        if run.total < rules.LONG_RUN
        else f"clamp(round(T / 20), {rules.LONG_RUN}, {rules.MOST_AUTO_STEPS})"
    )
    formulas = {
        "auto": f"min({auto}, T - 1)",
        "smooth": f"min({auto}, {tenth}, T - 1)",
        "share": run.trainer.share.formula,
        "epochs": run.trainer.total.formula,
        "adam": "ceil(2 / (1 - R))",
        "tokens": f"ceil(R / (G * {designed.settings.seq_len}))",
        "steps": "R",
    }
    sizes = run.sizes._replace(R=stretch.amount, E=stretch.amount)
    formula = re.sub(r"\b[RE]\b", str(plain(stretch.amount)), formulas[stretch.unit])
    return _worked("warmup", formula, sizes, plain(designed.asked_warmup))
