"""ESPnet2"""

from ...core.quantities import count
from ...core.rules import SPREAD_LAST_BATCH, Sizes
from .. import speech_keys
from ..draft import Draft, Kind
from ..keys import Keys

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


def _recognises(keys: Keys) -> bool:
    return keys.has("optim_conf", "scheduler_conf") or (
        keys.has("max_epoch") and keys.has("batch_type", "accum_grad")
    )


def _read(draft: Draft) -> None:
    keys = draft.keys
    draft.use_trainer("espnet")
    draft.take("accum", "accum_grad", 1)
    batching, iterator = keys.word("batch_type", "folded"), keys.word("iterator_type", "sequence")
    if iterator != "sequence":
        draft.hide(f"iterator_type: {iterator[:20]}")
    elif batching not in ("unsorted", "sorted"):
        draft.hide(f"batch_type: {batching[:20]}")
    elif not draft.options.batch:
        _share_out_batch(draft)
    if keys.has("num_iters_per_epoch"):
        draft.take("iters_per_epoch", "num_iters_per_epoch")
        draft.force(samples=None)
    draft.take_length("max_epoch", 40)
    speech_keys.take_lr(draft, "adadelta")
    speech_keys.use_scheduler(draft, _EACH_STEP | _EACH_EPOCH)
    if keys.word("scheduler").lower() in _EACH_EPOCH:
        draft.put("interval", "epoch", "scheduler")


def _share_out_batch(draft: Draft) -> None:
    """Its batch_size is of all devices together, and need not divide among them."""
    size, world = draft.keys.read("batch_size", count, 20), draft.get("world_size") or 1
    if size % world == 0:
        draft.put("batch", size // world, "batch_size")
        return
    if not draft.options.global_batch:
        draft.put("global_batch", size * draft.get("accum"), "batch_size")
    if rows := draft.get("samples"):
        draft.put("iters_per_epoch", SPREAD_LAST_BATCH.apply(Sizes(rows, size)), "batch_size")
        draft.force(samples=None)


KIND = Kind("ESPnet", "optim_conf or scheduler_conf", _recognises, _read, rank=3)
