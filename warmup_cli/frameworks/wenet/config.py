"""WeNet's YAML."""

from ...settings.fields import Fields
from ...settings.layers import Adjusted
from ...settings.quantities import count, word
from ...settings.remarks import Edit, Fix, overridden
from ...sources.source import Source
from ..espnet.optimizer_keys import take_lr, use_scheduler
from ..espnet.trainer import ACCUM
from ..recipe import ConfigReader, Recipe
from ..rows import change_rows, hide_count
from .trainer import BATCH, EPOCHS

_SCHEDULES = {"warmuplr": "wenet.WarmupLR", "noamholdannealing": "wenet.NoamHoldAnnealing"}


def _recognises(source: Source) -> bool:
    if source.has("dataset_conf"):
        return source.has("scheduler", "optim_conf", EPOCHS.name, ACCUM.name)
    return str(source.get("scheduler")).strip() == "NoamHoldAnnealing"


def _read(recipe: Recipe) -> None:
    source = recipe.source
    recipe.use_trainer("wenet")
    recipe.take(ACCUM, EPOCHS)
    batching = source.read("dataset_conf.batch_conf.batch_type", word, "static")
    if batching == "static":
        recipe.take(BATCH)
    else:  # any batch_size beside it is unused
        hide_count(recipe, f"batch_type: {batching[:20]}")
    if (cycle := source.read("dataset_conf.cycle", count, 1)) > 1:
        note = f"dataset_conf.cycle passes over the data {cycle} times an epoch"
        change_rows(recipe, lambda rows, settings: Adjusted(rows * cycle, note))
    if source.has("save_interval"):
        recipe.set(Fields.epochs, 1, "save_interval")
        if source.read(EPOCHS.name, count, 1) > 1:
            origin = source.origin(EPOCHS.name)
            problem = overridden(
                origin,
                "max_epoch has no effect: with save_interval, WeNet runs one epoch.",
                Fix(
                    "remove max_epoch, and repeat the data with dataset_conf.cycle",
                    [Edit(origin, None)],
                ),
            )
            recipe.remark(problem, about=Fields.epochs)
    take_lr(recipe, "adam")
    use_scheduler(recipe, _SCHEDULES)


READER = ConfigReader("WeNet", signs="dataset_conf", recognises=_recognises, read=_read)
