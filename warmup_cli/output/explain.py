"""--explain: where each value came from, and each formula with its numbers."""

import math
import re
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

from ..answers.plan import plan_of
from ..core.counts import Sizes
from ..core.errors import InputError
from ..core.exact import plain
from ..core.warmup import AUTO, LONG_RUN, MOST_AUTO_STEPS, Duration, Measure
from ..frameworks.run import DEFAULT_LR, Run, trainer_of
from ..planning.scheduled import ScheduledRun
from ..planning.setup import Setup
from ..schedules.arguments import Role
from ..settings.durations import spelled
from ..settings.fields import OPTIONS, Field, Fields
from ..settings.merge import Settings
from ..settings.remarks import Code
from ..sources.values import Origin, Place, Via
from .plan_table import ticking
from .terminal import Line, grid, prose

_ADJUSTED = {Fields.samples: "filters or repeats it", Fields.world_size: "divides it"}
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


def explanation(setup: Setup) -> list[Line]:
    lines = [Line("Inputs", "bold")]
    for text in grid(list(_inputs(setup)), "<<<"):
        lines += prose(text, indent="  ", hang="    ")
    if (run := setup.run) is None:
        return lines
    scheduled = setup.scheduled
    lines.append(Line("Formulas", "bold"))
    for formula in (*_counts(setup.settings, run), *(_of_schedule(scheduled) if scheduled else ())):
        lines += prose(formula, indent="  ", hang="    ")
    if scheduled:
        lines += [Line("Schedule", "bold"), *prose(repr(scheduled.bound), indent="  ", hang="    ")]
    trainer = run.trainer
    return [*lines, Line(f"Trainer: {trainer.name}", "bold"), *prose(trainer.note, indent="  ")]


def _inputs(setup: Setup) -> Iterator[tuple[str, str, str]]:
    settings, assumed = setup.settings, _assumed(setup)
    scheduled = setup.scheduled if setup.run else None
    for field in OPTIONS.values():
        if field is Fields.sched:
            continue
        try:
            value = trainer_of(settings).name if field is Fields.trainer else settings.known(field)
        except InputError:  # a bad value that the answer did not need
            continue
        if not settings.given(field) or value is None:
            if field in assumed:
                yield settings.option(field), _spelled(assumed[field]), "assumed"
        else:
            yield settings.option(field), _spelled(value), _source(settings, field)
    if scheduled is None:
        return
    bound, origins = scheduled.bound, scheduled.matched.origins
    yield settings.option(Fields.sched), bound.spec.name, _source(settings, Fields.sched)
    for name, value in bound.arguments.items():
        if name in origins and name in bound.typed:
            yield f"  {name}", str(value)[:30], _where(origins[name])


def _assumed(setup: Setup) -> dict[Field[Any], object]:
    settings, scheduled = setup.settings, setup.scheduled
    assumed: dict[Field[Any], object] = {Fields.world_size: 1}
    if not settings.given(Fields.accum) and not settings.known(Fields.global_batch):
        assumed[Fields.accum] = 1
    if scheduled and setup.run and scheduled.warmup == scheduled.asked_warmup:
        assumed[Fields.warmup] = AUTO
    if scheduled and scheduled.lr_is_assumed and not settings.given(Fields.lr):
        assumed[Fields.lr] = DEFAULT_LR
    return assumed


def _source(settings: Settings, field: Field[Any]) -> str:
    layer, origin = settings.layer_of(field), settings.origin(field)
    if layer is None:
        return "option" if settings.given(field) and field is not Fields.steps else "assumed"
    if origin.via is Via.OPTION:
        source = layer.name
    elif origin.via is Via.KEY:
        source = _where(origin)
    elif origin.via is Via.LOG:
        source = layer.name
    elif field is Fields.trainer:
        source = f"the kind of config: {layer.name}"
    else:
        source = f"{layer.name}'s default for {origin.name}"
    stated = settings.before_adjustments(field) if field in _ADJUSTED else None
    if stated and stated != settings.known(field):
        return f"{source} ({stated:,}), as the file {_ADJUSTED[field]}"
    return source


def _where(origin: Origin) -> str:
    file = origin.file or ""
    place = Place(Path(file).name, origin.line, origin.cell)
    through = ", from ".join(f"{step.name} ({step.place.beside(file)})" for step in origin.through)
    return f"{origin.name} in {place}" + (f", through {through}" if through else "")


def _spelled(value: object) -> str:
    if isinstance(value, Duration):
        return spelled(value)
    if isinstance(value, frozenset):
        return ",".join(sorted(value))
    return str(plain(value)) if isinstance(value, Fraction) else str(value)


def _worked(name: str, formula: str, sizes: Sizes, result: object) -> str:
    formula, in_floats, _ = formula.partition(", in floats")
    filled = re.sub(
        r"\b[A-Z]\b", lambda letter: str(plain(getattr(sizes, _SIZE_OF_LETTER[letter[0]]))), formula
    )
    steps = dict.fromkeys((name, formula, filled, str(result)))
    return " = ".join(steps) + (" (in floats)" if in_floats else "")


def _counts(settings: Settings, run: Run) -> Iterator[str]:
    counting, sizes, batch = run.trainer.counting, run.sizes, settings.known(Fields.batch)
    if batch and sizes.global_batch and settings.global_batch:
        yield _worked("A", "G / (B * W)", sizes, sizes.accum)
    elif batch and sizes.global_batch:
        yield _worked("G", "B * A * W", sizes, sizes.global_batch)
    if sizes.iters and settings.known(Fields.samples):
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
    if run.tokens_per_step:
        yield (
            f"tokens = T * G * seq_len = {run.total} * {sizes.global_batch} * {settings.seq_len} ="
            f" {run.total * run.tokens_per_step}"
        )


def _of_schedule(scheduled: ScheduledRun) -> Iterator[str]:
    settings, run, sizes = scheduled.settings, scheduled.run, scheduled.run.sizes
    plan = plan_of(Setup.of(scheduled), without_fix=set(Code))
    yield _warmup(scheduled)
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
            f" of its own, and {plan.warmup} of warmup are {plan.scheduler_warmup}"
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
