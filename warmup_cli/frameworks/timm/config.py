"""The args.yaml of timm's train.py."""

from ...core.warmup import NO_WARMUP
from ...settings.fields import Fields
from ...settings.quantities import amount_or_zero, word
from ...sources.source import Source
from ...sources.values import Call
from ..keys import Key
from ..recipe import ConfigReader, Recipe, is_on
from ..rows import hide_count, keep_rows
from .factory import use_factory
from .trainer import ACCUM, BATCH, EPOCHS, LR, MIN_LR, WARMUP, WARMUP_LR

_ITERABLE_DATASETS = ("tfds/", "wds/", "hfids/")


def _recognises(source: Source) -> bool:
    if source.has("sched"):
        return source.has(EPOCHS.name, BATCH.name, WARMUP.name)
    return source.has(EPOCHS.name) and source.has("lr_base", "cooldown_epochs", ACCUM.name)


def _read(recipe: Recipe) -> None:
    recipe.use_trainer("timm")
    recipe.take(BATCH, ACCUM, EPOCHS)
    _read_lr(recipe)
    _read_dataset(recipe)
    name = recipe.source.read("sched", word, "cosine")
    if name == "none":
        recipe.set(Fields.warmup, NO_WARMUP, "sched")
        recipe.set(Fields.sched, Call("constant"), "sched")
    else:
        recipe.take(MIN_LR, WARMUP_LR, WARMUP)
        use_factory(recipe, name)


def _read_lr(recipe: Recipe) -> None:
    source = recipe.source
    if source.read(LR.name, amount_or_zero, 0):
        recipe.take(LR)
        return
    recipe.take(
        Key("lr_base", Fields.lr, default=0.1), Key("lr_base_size", Fields.base_batch, default=256)
    )
    if source.read("lr_base_scale", word, ""):
        recipe.take(Key("lr_base_scale", Fields.lr_scale))
    else:
        optimizer = source.read("opt", word, "sgd").lower()
        is_adaptive = "ada" in optimizer or "lamb" in optimizer
        recipe.set(Fields.lr_scale, "sqrt" if is_adaptive else "linear", "opt")


def _read_dataset(recipe: Recipe) -> None:
    source = recipe.source
    if source.read("dataset", word, "").startswith(_ITERABLE_DATASETS):
        hide_count(recipe, "a streamed dataset")
    if is_on(source, "naflex_loader"):
        hide_count(recipe, "naflex_loader, which varies the batch,")
    if source.read("aug_repeats", amount_or_zero, 0):
        keep_rows(
            recipe,
            "the sampler of aug_repeats",
            lambda rows, settings: _repeat_sampler_rows(rows, settings.world_size or 1),
        )


def _repeat_sampler_rows(rows: int, world: int) -> int:
    return rows // 256 * 256 // world * world


READER = ConfigReader("timm", signs="sched", recognises=_recognises, read=_read)
