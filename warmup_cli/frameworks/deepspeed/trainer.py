"""DeepSpeed's engine, and the keys of its JSON."""

from ...core.counts import CARRY_BATCHES, ROUND_DOWN, Counting
from ...settings.fields import Fields
from ...sources.values import JSON
from ..keys import Key
from ..trainer import Trainer

PARAMS = "scheduler.params"

GLOBAL_BATCH = Key("train_batch_size", Fields.global_batch)
BATCH = Key("train_micro_batch_size_per_gpu", Fields.batch)
ACCUM = Key("gradient_accumulation_steps", Fields.accum)
LR = Key("optimizer.params.lr", Fields.lr)
OPTIMIZER = Key("optimizer.type", Fields.optimizer)
TYPE = Key("scheduler.type")
LENGTH = Key(f"{PARAMS}.total_num_steps", Fields.steps)
WARMUP = Key(f"{PARAMS}.warmup_num_steps", Fields.warmup)
PEAK = Key(f"{PARAMS}.warmup_max_lr", Fields.lr)

TRAINERS = (
    Trainer(
        "deepspeed",
        note="Accumulation carries over the ends of epochs; only the run's last leftover is lost.",
        syntax=JSON,
        keys=(GLOBAL_BATCH, BATCH, ACCUM, LR),
        counting=Counting(per_epoch=CARRY_BATCHES, total=ROUND_DOWN),
    ),
)
