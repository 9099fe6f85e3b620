"""The loop of diffusers' example scripts, and their flags."""

from ...settings.fields import Fields
from ...settings.quantities import count, count_or_zero, rate
from ...sources.values import FLAGS, Unit
from ...wording import rounded
from ..accelerate.trainer import TRAINERS as ACCELERATE
from ..keys import Key, Outline
from ..trainer import Trainer

SCALE_LR = "scale_lr"


def _before_scaling(plan: Outline) -> float | None:
    if plan.lr and plan.source and plan.source.has(SCALE_LR):
        return rounded(plan.lr / plan.global_batch, digits=14) if plan.global_batch else None
    return plan.lr


BATCH = Key("train_batch_size", Fields.batch)
ACCUM = Key("gradient_accumulation_steps", Fields.accum, default=1)
EPOCHS = Key("num_train_epochs", Fields.epochs, read=count)
MAX_STEPS = Key("max_train_steps", Fields.steps)
LR = Key("learning_rate", Fields.lr, write=_before_scaling)
WARMUP = Key("lr_warmup_steps", Fields.warmup, default=500, read=count_or_zero, unit=Unit.STEPS)
TYPE = Key("lr_scheduler", default="constant")
# By the argument of get_scheduler that each becomes.
SHAPING = {
    "num_cycles": Key("lr_num_cycles", read=count),
    "power": Key("lr_power", read=rate),
}

TRAINERS = (
    Trainer(
        "diffusers",
        note="An Accelerate loop: the scheduler moves W times a step. Most of the example scripts"
        " multiply its warmup and length by W.",
        syntax=FLAGS,
        flags=FLAGS,
        keys=(BATCH, ACCUM, EPOCHS, MAX_STEPS, LR, WARMUP),
        counting=ACCELERATE[0].counting,
        stepping=ACCELERATE[0].stepping,
        whole_epochs_only=True,
    ),
)
