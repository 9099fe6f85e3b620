"""A DeepSpeed file's batch and scheduler, whether it stands alone or another config links it."""

from collections.abc import Iterator

from ...core.errors import InputError
from ...core.warmup import NO_WARMUP, Duration, Measure
from ...settings.fields import Fields
from ...settings.layers import Adjusted, Derived
from ...settings.merge import Settings
from ...settings.quantities import count, word
from ...settings.remarks import Code, Edit, Fix, Problem
from ...sources.source import Source
from ...sources.values import Call
from ...wording import shown
from ..keys import Key
from ..recipe import Recipe, arguments_in, call_with
from ..registry import CATALOG
from ..run import count_run, peak_lr, split_batch
from .trainer import ACCUM, GLOBAL_BATCH, PARAMS, PEAK, TYPE, WARMUP


def is_auto(source: Source, key: Key) -> bool:
    """Whether the key is left for transformers' Trainer to fill."""
    return str(source.get(key.name)).strip() == "auto"


def stated(source: Source, key: Key) -> int | None:
    return None if is_auto(source, key) else source.read(key.name, count, None)


def use_auto(source: Source, key: Key) -> Fix:
    name = key.name.rpartition(".")[2]
    return Fix(f'use "{name}": "auto"', [Edit(source.origin(key.name), "auto")])


def other_global_batch(source: Source, settings: Settings, linked: bool) -> Iterator[Problem]:
    wanted, (accum, real) = stated(source, GLOBAL_BATCH), split_batch(settings)
    if not wanted or not real or wanted == real or settings.global_batch:
        return
    world, origin = settings.world_size or 1, source.origin(GLOBAL_BATCH.name)
    solved, rest = divmod(wanted, real // (accum or 1))
    if linked:
        advice, edits = use_auto(source, GLOBAL_BATCH)
        advice += f" in {source.path}"
    else:
        edits = [Edit(origin, real)]
        advice = f"use {edits[0]}"
        if not rest and settings.origin(Fields.accum).is_in_file:
            advice += f", or {Edit(source.origin(ACCUM.name), solved)}"
    if wanted * world % real == 0:
        processes = Edit(settings.option.origin(Fields.world_size), wanted * world // real)
        advice += f", or keep the batch with {processes}"
    yield Problem(
        Code.BATCH_MISMATCH,
        f"{GLOBAL_BATCH.name} is {wanted:,}, but B x A x W = {settings.batch} x {accum} x {world}"
        f" = {real:,}. DeepSpeed refuses to start.",
        Fix(advice, edits),
        origin,
    )


def use_scheduler(recipe: Recipe, source: Source) -> None:
    """The file's scheduler, with its "auto" values left for the run to fill."""

    def at_least_one_step(warmup: Duration | None, settings: Settings) -> Adjusted:
        """transformers passes DeepSpeed at least 1."""
        if not recipe.holds(Fields.sched, settings) or not isinstance(warmup, Duration):
            return Adjusted(warmup)
        steps = count_run(settings).steps_of(warmup or NO_WARMUP, settings.name(Fields.warmup))
        return Adjusted(warmup if steps else Duration(Measure.STEPS, 1))

    call = Derived(lambda settings: _call(source, settings))
    recipe.set(Fields.sched, call, source.origin(TYPE.name))
    if is_auto(source, WARMUP):
        recipe.adjust(Fields.warmup, at_least_one_step)
    if type(source.get(WARMUP.name)) is float:
        recipe.remark(
            f"write {WARMUP.name} without a point or exponent: DeepSpeed 0.20 refuses a float",
            about=Fields.sched,
        )


def _call(source: Source, settings: Settings) -> Call:
    kind = source.read(TYPE.name, word, "")
    found = CATALOG.in_libraries(f"deepspeed.{kind}") or CATALOG.in_libraries(f"torch.{kind}")
    if not found:
        raise InputError(
            f"{source.label(TYPE.name)}: unknown schedule {shown(kind)}; looked for WarmupLR,"
            " WarmupDecayLR, WarmupCosineLR and torch's schedulers"
        )
    spec, params = found[0], arguments_in(source, PARAMS)
    arguments = {name: value for name, value in params.items() if value != "auto"}
    if is_auto(source, PEAK):
        arguments["warmup_max_lr"] = peak_lr(settings)
    if not is_auto(source, WARMUP) and "warmup_num_steps" in spec.arguments:
        arguments.setdefault("warmup_num_steps", spec.arguments["warmup_num_steps"].default)
    return call_with(spec.name, source, PARAMS, arguments)
