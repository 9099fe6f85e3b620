"""A DeepSpeed file on its own. Options stand in for the Trainer that would fill its "auto"."""

from ...core.errors import Missing
from ...core.warmup import NO_WARMUP
from ...settings.fields import Fields
from ...settings.layers import Beside, Derived
from ...settings.merge import Settings
from ...settings.quantities import rate, word
from ...settings.remarks import Edit, overridden, remove, use
from ...sources.values import Call, Unknown
from ..parallelism import gpus_per_model
from ..recipe import ConfigReader, Recipe
from .sections import is_auto, other_global_batch, refuse_repeated_keys, stated, use_scheduler
from .trainer import ACCUM, BATCH, GLOBAL_BATCH, LENGTH, LR, OPTIMIZER, PARAMS, PEAK, TYPE, WARMUP

_DECAYS_OWN_PEAK = 0.001  # WarmupDecayLR's, whatever the optimizer's LR


def _read(recipe: Recipe) -> None:
    source = recipe.source
    keys = (GLOBAL_BATCH, BATCH, ACCUM, LR, LENGTH, WARMUP)
    recipe.use_trainer("hf" if any(is_auto(source, key) for key in keys) else "deepspeed")
    refuse_repeated_keys(source)
    recipe.take(OPTIMIZER)
    _read_batch(recipe)
    if not is_auto(source, LENGTH):
        recipe.take(LENGTH)
    _read_lr(recipe)
    if source.has(TYPE.name):
        if not is_auto(source, WARMUP):
            recipe.take(WARMUP, beside=Beside.OTHER_SCHEDULE)
        use_scheduler(recipe, source)
    else:
        recipe.set(Fields.warmup, NO_WARMUP, WARMUP.name, Beside.OWN_SCHEDULE)
        recipe.set(Fields.sched, Call("constant"), TYPE.name)
        recipe.note(lambda settings: [_without_scheduler(settings)], about=Fields.sched)
    _ask_for_auto(recipe)


def _without_scheduler(settings: Settings) -> str:
    return (
        f"the file has no scheduler, so the LR is constant; give {settings.option(Fields.sched)}"
        " if the script passes one"
    )


def _ask_for_auto(recipe: Recipe) -> None:
    source = recipe.source

    def ask(settings: Settings) -> None:
        option = settings.option
        wanted = {
            BATCH: option(Fields.batch) if settings.is_option(Fields.samples) else None,
            LENGTH: f"{option(Fields.steps)} or {option(Fields.epochs)}",
            WARMUP: option(Fields.warmup),
        }
        missing = [
            f"{options} for {key.name.rpartition('.')[2]}"
            for key, options in wanted.items()
            if options and key.field and is_auto(source, key) and recipe.holds(key.field, settings)
        ]
        raise Missing(
            f'{source.path} leaves to the Trainer ("auto") what is needed here. Give the config'
            f" that links it, or these: {'; '.join(missing)}"
        )

    for key in (BATCH, LENGTH, WARMUP):
        if key.field and is_auto(source, key):
            beside = Beside.OWN_SCHEDULE if key is WARMUP else Beside.ANY_SCHEDULE
            recipe.set(key.field, Derived(ask), key.name, beside)


def _read_batch(recipe: Recipe) -> None:
    """Of the three sizes, DeepSpeed derives the missing ones."""
    source = recipe.source
    total, batch, accum = (stated(source, key) for key in (GLOBAL_BATCH, BATCH, ACCUM))
    recipe.observe(lambda settings: other_global_batch(source, settings, linked=False))
    if batch:
        recipe.take(BATCH)
    if accum:
        recipe.take(ACCUM)
    if not total:
        return

    def derived_batch(settings: Settings) -> int:
        passes = settings.accum if settings.is_option(Fields.accum) else accum
        return max(1, total // ((settings.world_size or 1) * (passes or 1)))

    def derived_accum(settings: Settings) -> int | None:
        per_pass = (settings.known(Fields.batch) or 0) * (settings.world_size or 1)
        return max(1, total // per_pass) if per_pass else None

    if not batch:
        recipe.set(Fields.batch, Derived(derived_batch), GLOBAL_BATCH.name)
    if not accum:
        recipe.set(Fields.accum, Derived(derived_accum), GLOBAL_BATCH.name)
    if batch and accum and total % (batch * accum) == 0:
        recipe.set(
            Fields.world_size, total // (batch * accum) * gpus_per_model(source), GLOBAL_BATCH.name
        )


def _read_lr(recipe: Recipe) -> None:
    source = recipe.source
    known = [key for key in (PEAK, LR) if source.has(key.name) and not is_auto(source, key)]
    own_peak = source.read(TYPE.name, word, "") == "WarmupDecayLR" and not source.has(PEAK.name)
    if known:
        recipe.take(known[0])
    elif not own_peak:
        recipe.set(Fields.lr, Unknown(f"{source.path} does not give the LR"), LR.name)
    if LR not in known:
        return
    optimizer = source.read(LR.name, rate, 0.0)
    peak = _DECAYS_OWN_PEAK if own_peak else source.read(known[0].name, rate, 0.0)
    if optimizer != peak:
        by_default = ", by default" if own_peak else ""
        problem = overridden(
            source.origin(LR.name),
            f"{LR.name} ({optimizer:g}) has no effect: {PEAK.name} ({peak:g}{by_default}) is the"
            " peak.",
            use(Edit(source.origin(PEAK.name), optimizer), otherwise="remove the optimizer's lr"),
            remove(source.origin(LR.name)),
        )
        recipe.observe(
            lambda settings: [problem] if recipe.holds(Fields.sched, settings) else [],
            about=Fields.lr,
        )


READER = ConfigReader(
    "DeepSpeed",
    _read,
    signs=f"{BATCH.name} zero_optimization {WARMUP.name} {LENGTH.name} {PEAK.name}",
    shared_signs=f"{GLOBAL_BATCH.name} {TYPE.name}+{PARAMS}",
    ruled_out_by="model dataset data",
    keys_of="deepspeed",
    takes_hjson=True,
)
