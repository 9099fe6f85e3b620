"""How each trainer counts, and what it calls the counts."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from . import rules
from .errors import InputError
from .quantities import Exact, plain
from .rules import Rule, Sizes

Keys = Mapping[str, float | str | None]


class Values(NamedTuple):
    """What a trainer's keys can take from a plan. Of epochs and max_steps, one is set."""

    batch: int | None
    accum: int | None
    world_size: int
    global_batch: int | None
    drop_last: bool
    seq_len: int | None
    per_epoch: Exact
    epochs: float | None
    max_steps: int | None
    total_steps: int
    warmup: int
    scheduler_steps: float | None
    scheduler_warmup: float | None
    lr: float | None
    sched: str
    warmup_type: str

    def whole_epochs(self) -> float:
        if self.epochs is None:
            raise InputError("--format config: this trainer's length is in epochs; give --E")
        return self.epochs


def _replaces(by_epochs: int, max_steps: int) -> int:
    return max_steps


class Trainer(NamedTuple):
    name: str
    note: str
    syntax: str
    keys: Callable[[Values], Keys]  # for --format config; a key whose value is None is left out
    batches: Rule = rules.KEEP_LAST_BATCH
    batches_dropping: Rule = rules.DROP_AFTER_PADDING
    steps_per_epoch: Rule = rules.STEP_LEFTOVER
    total: Rule = rules.ROUND_UP
    share: Rule = rules.SHARE_UP
    ticks_per_step: Rule = rules.ONCE
    max_steps: Callable[[int, int], int] | None = _replaces
    fractional_epochs: bool = True
    share_of_decay: bool = False  # warmup's share is of the schedule's length, not the run's
    repeated_ticks: int = 0  # updates that pass before the scheduler first moves
    stops_spent_scheduler: bool = False  # where stepping it further would raise
    other_version: str | None = None
    caveat: Callable[[Sizes], str | None] = lambda x: None  # when the count may not come true


def _loop_keys(v: Values) -> Keys:
    return {
        "batch_size": v.batch,
        "gradient_accumulation_steps": v.accum,
        "drop_last": v.drop_last or None,
        "num_epochs": v.epochs,
        "max_train_steps": v.total_steps,
        "lr": v.lr,
        "num_training_steps": v.scheduler_steps,
        "num_warmup_steps": v.scheduler_warmup,
    }


def _deepspeed_keys(v: Values) -> Keys:
    nearest = {"constant": "WarmupLR", "linear": "WarmupDecayLR"}.get(v.sched, "WarmupCosineLR")
    library, _, name = v.sched.partition(".")
    kind = name if library == "deepspeed" else nearest
    return {
        "train_batch_size": v.global_batch,
        "train_micro_batch_size_per_gpu": v.batch,
        "gradient_accumulation_steps": v.accum,
        "optimizer.params.lr": v.lr,
        "scheduler.type": kind,
        "scheduler.params.total_num_steps": None if kind == "WarmupLR" else v.total_steps,
        "scheduler.params.warmup_num_steps": max(1, v.warmup),  # it refuses 0
        "scheduler.params.warmup_type": v.warmup_type,
        "scheduler.params.warmup_max_lr": None if kind == "WarmupCosineLR" else v.lr,
    }


def _speech_keys(v: Values) -> Keys:
    return {
        "accum_grad": v.accum,
        "max_epoch": v.whole_epochs(),
        "optim_conf.lr": v.lr,
        "scheduler_conf.warmup_steps": v.warmup,
    }


_TORCH = Trainer(
    "torch",
    "DistributedSampler pads the data to a multiple of W; leftover batches make one more step.",
    "python",
    _loop_keys,
)
_HF = Trainer(
    "hf",
    "transformers 4.52 and later multiplies epochs and warmup's share in floats, then rounds up.",
    "yaml",
    lambda v: {
        "per_device_train_batch_size": v.batch,
        "gradient_accumulation_steps": v.accum,
        "dataloader_drop_last": v.drop_last or None,
        "num_train_epochs": v.epochs,
        "max_steps": v.max_steps,
        "learning_rate": v.lr,
        "warmup_steps": v.warmup,
    },
    batches_dropping=rules.DROP_LAST_ROUND,
    total=rules.ROUND_UP_IN_FLOATS,
    share=rules.SHARE_UP_IN_FLOATS,
    other_version="hf-legacy",
)
_HF_LEGACY = _HF._replace(
    name="hf-legacy",
    note="transformers to 4.51 rounds steps per epoch down, so it stops before the data runs out.",
    steps_per_epoch=rules.SKIP_LEFTOVER_BUT_ONE,
    other_version="hf",
    caveat=lambda x: (
        "an epoch has fewer batches than one step needs: transformers 4.46 to 4.51 then take"
        " fewer steps than this, or none"
        if 0 < x.I < x.A
        else None
    ),
)
_ACCELERATE = _TORCH._replace(
    name="accelerate",
    note="A prepared scheduler ticks W times a step: give it T * W and warmup * W.",
    batches_dropping=rules.DROP_LAST_ROUND,
    ticks_per_step=rules.PER_PROCESS,
    stops_spent_scheduler=True,
)
_LIGHTNING = Trainer(
    "lightning",
    "Training stops at max_epochs or max_steps, whichever comes first. Lightning ticks a"
    " scheduler once an epoch unless told otherwise: give --interval epoch for that.",
    "python",
    lambda v: {
        "batch_size": v.batch,
        "accumulate_grad_batches": v.accum,
        "drop_last": v.drop_last or None,
        "max_epochs": v.epochs,
        "max_steps": v.max_steps,
        "lr": v.lr,
        "num_training_steps": v.scheduler_steps,
        "num_warmup_steps": v.scheduler_warmup,
    },
    max_steps=min,
    fractional_epochs=False,
)
_TIMM = Trainer(
    "timm",
    "train.py always drops the last batch, and adds cooldown epochs (and, with warmup_prefix,"
    " warmup epochs) to `epochs`.",
    "yaml",
    lambda v: {
        "batch_size": v.batch,
        "grad_accum_steps": v.accum,
        "epochs": v.whole_epochs(),
        "lr": v.lr,
        "warmup_epochs": plain(v.warmup / v.per_epoch),
        "sched_on_updates": v.warmup % v.per_epoch != 0 or None,
    },
    batches=rules.DROP_AFTER_PADDING,
    max_steps=None,
    fractional_epochs=False,
)
_DEEPSPEED = Trainer(
    "deepspeed",
    "Accumulation carries over the ends of epochs; only the run's last leftover is lost.",
    "json",
    _deepspeed_keys,
    steps_per_epoch=rules.CARRY_BATCHES,
    total=rules.ROUND_DOWN,
)
_MEGATRON = Trainer(
    "megatron",
    "Samples are one stream with no epoch ends. The scheduler counts samples, and a warmup"
    " fraction is not rounded.",
    "flags",
    lambda v: {
        "--micro-batch-size": v.batch,
        "--global-batch-size": v.global_batch,
        "--seq-length": v.seq_len,
        "--train-iters": v.total_steps,
        "--lr": v.lr,
        "--lr-warmup-iters": v.warmup,
    },
    steps_per_epoch=rules.CARRY_SAMPLES,
    total=rules.ROUND_DOWN,
    share=rules.SHARE_UNROUNDED,
    share_of_decay=True,
    ticks_per_step=rules.PER_SAMPLE,
)
_WENET = Trainer(
    "wenet",
    "Leftover batches make no step. A fresh run uses its first LR twice.",
    "yaml",
    lambda v: {"dataset_conf.batch_conf.batch_size": v.batch, **_speech_keys(v)},
    steps_per_epoch=rules.SKIP_LEFTOVER,
    max_steps=None,
    fractional_epochs=False,
    repeated_ticks=1,
)
_ESPNET = _WENET._replace(
    name="espnet",
    note="Its batch_size is B * W. Leftover samples join the other batches; leftover batches"
    " make no step.",
    keys=lambda v: {"batch_size": v.batch and v.batch * v.world_size, **_speech_keys(v)},
    batches=rules.SPREAD_LAST_BATCH,
    batches_dropping=rules.SPREAD_LAST_BATCH,
    repeated_ticks=0,
)
_AXOLOTL = Trainer(
    "axolotl",
    "It sets max_steps from the samples of all epochs together, and truncates warmup's share.",
    "yaml",
    lambda v: {
        "micro_batch_size": v.batch,
        "gradient_accumulation_steps": v.accum,
        "dataloader_drop_last": v.drop_last or None,
        "num_epochs": v.epochs,
        "max_steps": v.max_steps,
        "learning_rate": v.lr,
        "warmup_steps": v.warmup,
    },
    batches_dropping=rules.DROP_LAST_ROUND,
    steps_per_epoch=rules.CARRY_SAMPLES,
    total=rules.SAMPLES_UP_IN_FLOATS,
    share=rules.SHARE_DOWN_IN_FLOATS,
)
_AXOLOTL_PACKING = _AXOLOTL._replace(
    name="axolotl-packing",
    note="With sample_packing it rounds down, and drop-last (D = 1) takes a step off each epoch.",
    steps_per_epoch=rules.SKIP_LEFTOVER_BUT_ONE,
    total=rules.DOWN_LESS_DROPPED,
)

TRAINERS = {
    trainer.name: trainer
    for trainer in (
        _TORCH,
        _HF,
        _HF_LEGACY,
        _ACCELERATE,
        _LIGHTNING,
        _TIMM,
        _DEEPSPEED,
        _MEGATRON,
        _WENET,
        _ESPNET,
        _AXOLOTL,
        _AXOLOTL_PACKING,
    )
}
