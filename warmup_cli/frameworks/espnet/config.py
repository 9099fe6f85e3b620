"""ESPnet2's YAML."""

from ...core.counts import Sizes
from ...settings.fields import Fields
from ...settings.layers import Derived
from ...settings.merge import Settings
from ...settings.quantities import word
from ...sources.source import Source
from ..keys import Key
from ..recipe import ConfigReader, Recipe
from ..rows import hide_count
from .optimizer_keys import take_lr, use_scheduler
from .trainer import ACCUM, BATCH, EPOCHS, SPREAD_LAST_BATCH

_EACH_STEP = {
    "": "constant",
    "warmuplr": "espnet.WarmupLR",
    "noamlr": "espnet.NoamLR",
    "onecyclelr": "torch.OneCycleLR",
    "cosineannealingwarmrestarts": "torch.CosineAnnealingWarmRestarts",
}
_EACH_EPOCH = {
    "steplr": "torch.StepLR",
    "multisteplr": "torch.MultiStepLR",
    "exponentiallr": "torch.ExponentialLR",
    "cosineannealinglr": "torch.CosineAnnealingLR",
}


def _recognises(source: Source) -> bool:
    return source.has("optim_conf", "scheduler_conf") or (
        source.has(EPOCHS.name) and source.has("batch_type", ACCUM.name)
    )


def _read(recipe: Recipe) -> None:
    source = recipe.source
    recipe.use_trainer("espnet")
    batching = source.read("batch_type", word, "folded")
    iterator = source.read("iterator_type", word, "sequence")
    if iterator != "sequence":
        hide_count(recipe, f"iterator_type: {iterator[:20]}")
    elif batching not in ("unsorted", "sorted"):
        hide_count(recipe, f"batch_type: {batching[:20]}")
    else:
        _share_out_batch(recipe)
    recipe.take(ACCUM, EPOCHS, Key("num_iters_per_epoch", Fields.iters_per_epoch))
    take_lr(recipe, "adadelta")
    use_scheduler(recipe, _EACH_STEP | _EACH_EPOCH)
    if source.read("scheduler", word, "").lower() in _EACH_EPOCH:
        recipe.set(Fields.interval, "epoch", "scheduler")


def _share_out_batch(recipe: Recipe) -> None:
    """Its batch_size is of all devices together, and need not divide among them."""

    def per_device(settings: Settings) -> int | None:
        batch, rest = divmod(recipe.value_of(BATCH), settings.world_size or 1)
        return None if rest else int(batch)

    def global_if_uneven(settings: Settings) -> int | None:
        return None if settings.batch else recipe.value_of(BATCH) * (settings.accum or 1)

    def iters_if_uneven(settings: Settings) -> int | None:
        rows = settings.before_adjustments(Fields.samples)
        if settings.batch or not rows:
            return None
        return int(SPREAD_LAST_BATCH.apply(Sizes(samples=rows, batch=recipe.value_of(BATCH))))

    recipe.set(Fields.batch, Derived(per_device), BATCH.name)
    recipe.set(Fields.global_batch, Derived(global_if_uneven), BATCH.name)
    recipe.set(Fields.iters_per_epoch, Derived(iters_if_uneven), BATCH.name)


READER = ConfigReader(
    "ESPnet", signs="optim_conf or scheduler_conf", recognises=_recognises, read=_read
)
