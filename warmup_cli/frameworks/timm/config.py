"""The args.yaml of timm's train.py."""

from ...core.warmup import NO_WARMUP
from ...settings.fields import Fields
from ...settings.quantities import amount_or_zero, word
from ...sources.values import Call
from ..caveats import Caveat, Effect, heed
from ..keys import Key
from ..recipe import ConfigReader, Recipe
from ..rows import keep_rows
from ..splits import slice_rows
from .factory import use_factory
from .trainer import ACCUM, BATCH, EPOCHS, LR, MIN_LR, WARMUP, WARMUP_LR

_STREAMED = ("tfds/", "wds/", "hfids/")
_CAVEATS = (
    Caveat("naflex_loader", Effect.HIDES_BATCHES, "varies the batch"),
    Caveat(
        "train_img_sizes", Effect.OTHER_LOOP, "varies the batch, and with it the count and the LR"
    ),
    Caveat(
        "dataset", Effect.HIDES_BATCHES, "streams", lambda name: str(name).startswith(_STREAMED)
    ),
    Caveat(
        "start_epoch", Effect.AT_RUN_TIME, "skips the first epochs; the plan is of the whole run"
    ),
    Caveat("resume", Effect.AT_RUN_TIME, "is set; the plan is of the whole run"),
    Caveat("layer_decay", Effect.AT_RUN_TIME, "lowers the LR of all layers but the last"),
)


def _read(recipe: Recipe) -> None:
    recipe.use_trainer("timm")
    recipe.take(BATCH, ACCUM, EPOCHS, Key("opt", Fields.optimizer, default="sgd"))
    _read_lr(recipe)
    _read_dataset(recipe)
    name = recipe.source.read("sched", word, "cosine")
    if name == "none":
        recipe.source.claim(MIN_LR.name, WARMUP.name)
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
    heed(recipe, _CAVEATS)
    slice_rows(recipe, "train_split", source.get("train_split"))
    if source.read("aug_repeats", amount_or_zero, 0):
        keep_rows(
            recipe,
            "the sampler of aug_repeats",
            lambda rows, settings: _repeat_sampler_rows(rows, settings.world_size or 1),
        )


def _repeat_sampler_rows(rows: int, world: int) -> int:
    return rows // 256 * 256 // world * world


READER = ConfigReader(
    "timm",
    _read,
    signs="""lr_base_size lr_base_scale sched_on_updates lr_cycle_mul lr_cycle_limit lr_k_decay
        aug_repeats+sched epoch_repeats checkpoint_hist recovery_interval lr_base+sched
        warmup_prefix+sched""",
    shared_signs="sched+epochs sched+warmup_epochs",
)
