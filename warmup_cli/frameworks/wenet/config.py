"""WeNet's YAML."""

from ...settings.layers import Adjusted
from ...settings.quantities import count, word
from ...wording import shown
from ..caveats import Caveat, Effect, heed
from ..espnet.optimizer_keys import SCHEDULER, take_lr, use_scheduler
from ..espnet.trainer import ACCUM
from ..recipe import ConfigReader, Recipe
from ..rows import change_rows, hide_count
from .trainer import BATCH, EPOCHS

SCHEDULES = {"warmuplr": "wenet.WarmupLR", "NoamHoldAnnealing": "wenet.NoamHoldAnnealing"}
_BATCHING = "dataset_conf.batch_conf.batch_type"
_ENGINE = Caveat(
    "train_engine",
    Effect.OTHER_LOOP,
    "steps by its own file",
    applies=lambda engine: engine == "deepspeed",
)


def _read(recipe: Recipe) -> None:
    source = recipe.source
    heed(recipe, [_ENGINE])
    recipe.take(ACCUM, EPOCHS)
    batching = source.read(_BATCHING, word, "static")
    if batching == "static":
        recipe.take(BATCH)
    else:  # any batch_size beside it is unused
        hide_count(recipe, _BATCHING, f"batch_type: {batching[:20]}")
    is_continuous = source.has("save_interval")  # max_epoch then replaces cycle
    recipe.use_trainer("wenet-continuous" if is_continuous else "wenet")
    if not is_continuous and (cycle := source.read("dataset_conf.cycle", count, 1)) > 1:
        note = f"dataset_conf.cycle passes over the data {cycle} times an epoch"
        change_rows(recipe, lambda rows, settings: Adjusted(rows * cycle, note))
    take_lr(recipe, "adam")
    name = source.read(SCHEDULER, word, "")
    if name not in SCHEDULES:
        why = f"{SCHEDULER} {shown(name)}; it takes {' or '.join(SCHEDULES)}, in that letter case"
        use_scheduler(recipe, recipe.rejects(SCHEDULER, why))
    else:
        use_scheduler(recipe, SCHEDULES[name])


READER = ConfigReader(
    "WeNet",
    _read,
    leaves_text=True,
    signs="dataset_conf.batch_conf dataset_conf.filter_conf cmvn_conf+optim_conf",
    shared_signs="dataset_conf+optim_conf dataset_conf+scheduler_conf",
)
