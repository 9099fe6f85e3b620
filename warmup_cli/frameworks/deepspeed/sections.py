"""A DeepSpeed file's batch and scheduler, whether it stands alone or another config links it."""

from collections.abc import Iterator

from ...core.warmup import NO_WARMUP, Duration, Measure
from ...settings.fields import Fields
from ...settings.layers import Adjusted, Derived
from ...settings.merge import Settings
from ...settings.quantities import count, word
from ...settings.remarks import Code, Edit, Fix, Problem, Rejected, use
from ...sources.source import Source
from ...sources.values import Call, Unknown
from ...wording import shown
from ..keys import Key
from ..recipe import Recipe, arguments_in, call_with, require_arguments
from ..registry import CATALOG
from ..run import count_run, peak_lr, split_batch
from .trainer import ACCUM, GLOBAL_BATCH, PARAMS, PEAK, TYPE, WARMUP

_NOT_MODELLED = (
    "OneCycle",
    "LRRangeTest",
    "CyclicLR",
    "LambdaLR",
    "MultiplicativeLR",
    "ChainedScheduler",
    "ReduceLROnPlateau",
)


def is_auto(source: Source, key: Key) -> bool:
    """Whether the key is left for transformers' Trainer to fill."""
    return str(source.get(key.name)).strip() == "auto"


def stated(source: Source, key: Key) -> int | None:
    return None if is_auto(source, key) else source.read(key.name, count, None)


def use_auto(source: Source, key: Key, why: str = "") -> Fix:
    return use(Edit(source.origin(key.name), "auto"), why=why)


def refuse_repeated_keys(source: Source) -> None:
    for path in source.document.repeated:
        raise Rejected("DeepSpeed refuses a key that is set twice", source.origin(".".join(path)))


def other_global_batch(source: Source, settings: Settings, linked: bool) -> Iterator[Problem]:
    wanted, (accum, real) = stated(source, GLOBAL_BATCH), split_batch(settings)
    if not wanted or not real or wanted == real or settings.global_batch:
        return
    world, origin = settings.world_size or 1, source.origin(GLOBAL_BATCH.name)
    solved, rest = divmod(wanted, real // (accum or 1))
    others = []
    if not linked and not rest and settings.origin(Fields.accum).is_in_file:
        others.append(str(Edit(source.origin(ACCUM.name), solved)))
    if wanted * world % real == 0:
        gpus = wanted * (settings.before_adjustments(Fields.world_size) or 1) // real
        others.append(
            f"keep the batch with {Edit(settings.option.origin(Fields.world_size), gpus)}"
        )
    yield Problem(
        Code.BATCH_MISMATCH,
        f"{GLOBAL_BATCH.name} is {wanted:,}, but B x A x W = {settings.batch} x {accum} x {world}"
        f" = {real:,}. DeepSpeed refuses to start.",
        [use(Edit(origin, "auto" if linked else real), otherwise=", or ".join(others))],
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

    source.claim(PARAMS)
    call = Derived(lambda settings: _call(source, settings))
    recipe.set(Fields.sched, call, source.origin(TYPE.name))
    if is_auto(source, WARMUP):
        recipe.adjust(Fields.warmup, at_least_one_step)
    if type(source.get(WARMUP.name)) is float:
        recipe.remark(
            f"write {WARMUP.name} without a point or exponent: DeepSpeed 0.20 refuses a float",
            about=Fields.sched,
        )


def _call(source: Source, settings: Settings) -> Call | Unknown:
    kind = source.read(TYPE.name, word, "")
    found = CATALOG.in_libraries(f"deepspeed.{kind}") or CATALOG.in_libraries(f"torch.{kind}")
    if not found:
        origin = source.origin(TYPE.name)
        if kind in _NOT_MODELLED:
            return Unknown(f"{origin.place}: the curve of DeepSpeed's {kind} is not known here")
        raise Rejected(f"DeepSpeed has no scheduler {shown(kind)}, and nor has torch", origin)
    spec, params = found[0], arguments_in(source, PARAMS)
    require_arguments(spec, params, source.origin(PARAMS))
    arguments = {name: value for name, value in params.items() if value != "auto"}
    if is_auto(source, PEAK):
        arguments["warmup_max_lr"] = peak_lr(settings)
    if not is_auto(source, WARMUP) and "warmup_num_steps" in spec.arguments:
        arguments.setdefault("warmup_num_steps", spec.arguments["warmup_num_steps"].default)
    call = call_with(spec.name, source, PARAMS, arguments)
    if is_auto(source, PEAK):  # a fix must change the LR that fills it
        return call._replace(origins={**call.origins, "warmup_max_lr": settings.origin(Fields.lr)})
    return call
