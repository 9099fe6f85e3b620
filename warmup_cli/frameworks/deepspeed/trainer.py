"""DeepSpeed's engine, and the keys of its JSON."""

from ...core.counts import CARRY_BATCHES, ROUND_DOWN, Counting
from ...settings.fields import Fields
from ...sources.values import JSON
from ..keys import Key, Outline
from ..trainer import Trainer

PARAMS = "scheduler.params"


def _nearest_type(plan: Outline) -> str:
    spec = plan.schedule.spec
    if spec.library.prefix == "deepspeed":
        return spec.names[0]
    return {"constant": "WarmupLR", "linear": "WarmupDecayLR"}.get(spec.name, "WarmupCosineLR")


GLOBAL_BATCH = Key("train_batch_size", Fields.global_batch)
BATCH = Key("train_micro_batch_size_per_gpu", Fields.batch)
ACCUM = Key("gradient_accumulation_steps", Fields.accum)
LR = Key("optimizer.params.lr", Fields.lr)
TYPE = Key("scheduler.type", write=_nearest_type)
LENGTH = Key(
    f"{PARAMS}.total_num_steps",
    Fields.steps,
    write=lambda plan: None if _nearest_type(plan) == "WarmupLR" else plan.total,
)
WARMUP = Key(
    f"{PARAMS}.warmup_num_steps",
    Fields.warmup,
    write=lambda plan: max(1, plan.warmup),  # it refuses 0
)
WARMUP_TYPE = Key(
    f"{PARAMS}.warmup_type", write=lambda plan: plan.schedule.arguments.get("warmup_type", "linear")
)
PEAK = Key(
    f"{PARAMS}.warmup_max_lr",
    Fields.lr,
    write=lambda plan: None if _nearest_type(plan) == "WarmupCosineLR" else plan.lr,
)

TRAINERS = (
    Trainer(
        "deepspeed",
        note="Accumulation carries over the ends of epochs; only the run's last leftover is lost.",
        syntax=JSON,
        keys=(GLOBAL_BATCH, BATCH, ACCUM, LR, TYPE, LENGTH, WARMUP, WARMUP_TYPE, PEAK),
        counting=Counting(per_epoch=CARRY_BATCHES, total=ROUND_DOWN),
    ),
)
