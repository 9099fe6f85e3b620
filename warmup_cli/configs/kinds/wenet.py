"""WeNet"""

from ...core.quantities import count
from .. import speech_keys
from ..draft import Draft, Kind
from ..keys import Keys

_BATCH = "dataset_conf.batch_conf"
_SCHEDULES = {"warmuplr": "wenet.WarmupLR", "noamholdannealing": "wenet.NoamHoldAnnealing"}


def _recognises(keys: Keys) -> bool:
    if keys.has("dataset_conf"):
        return keys.has("scheduler", "optim_conf", "max_epoch", "accum_grad")
    return str(keys.get("scheduler")).strip() == "NoamHoldAnnealing"


def _read(draft: Draft) -> None:
    keys = draft.keys
    draft.use_trainer("wenet")
    draft.take("accum", "accum_grad", 1)
    batching = keys.word(f"{_BATCH}.batch_type", "static")
    if batching == "static":
        draft.take("batch", f"{_BATCH}.batch_size")
    else:  # any batch_size beside it is unused
        draft.hide(f"batch_type: {batching[:20]}")
    cycle = keys.read("dataset_conf.cycle", count, 1)
    if cycle > 1 and (rows := draft.get("samples")):
        draft.force(samples=rows * cycle)
        draft.note(f"dataset_conf.cycle passes over the data {cycle} times an epoch")
    if keys.has("save_interval") and not (draft.options.steps or draft.options.tokens):
        draft.put("epochs", 1, "save_interval")
        if keys.read("max_epoch", count, 1) > 1:
            draft.overridden(
                "max_epoch has no effect: with save_interval, WeNet runs one epoch.",
                "remove max_epoch, and repeat the data with dataset_conf.cycle",
            )
    else:
        draft.take_length("max_epoch", 100)
    speech_keys.take_lr(draft, "adam")
    speech_keys.use_scheduler(draft, _SCHEDULES)


KIND = Kind("WeNet", "dataset_conf", _recognises, _read, rank=4)
