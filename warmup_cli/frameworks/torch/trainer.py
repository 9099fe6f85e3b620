"""A plain loop over a DistributedSampler."""

from ...settings.fields import Fields
from ...sources.values import PYTHON
from ..keys import Key
from ..trainer import Trainer

SCHEDULER_KEYS = (
    Key("num_training_steps", write=lambda plan: plan.scheduler_steps),
    Key("num_warmup_steps", write=lambda plan: plan.scheduler_warmup),
)
TORCH = Trainer(
    "torch",
    note="DistributedSampler pads the data to a multiple of W; leftover batches make one more"
    " step.",
    syntax=PYTHON,
    keys=(
        Key("batch_size", Fields.batch),
        Key("gradient_accumulation_steps", Fields.accum),
        Key("drop_last", Fields.drop_last),
        Key("num_epochs", Fields.epochs),
        Key("max_train_steps", Fields.steps, write=lambda plan: plan.total),
        Key("lr", Fields.lr),
        *SCHEDULER_KEYS,
    ),
)
TRAINERS = (TORCH,)
