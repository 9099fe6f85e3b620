"""Lightning's Trainer."""

from ...settings.fields import Fields
from ...sources.values import PYTHON
from ..keys import Key
from ..torch.trainer import SCHEDULER_KEYS
from ..trainer import Stepping, Trainer

TRAINERS = (
    Trainer(
        "lightning",
        note="Training stops at max_epochs or max_steps, whichever comes first. Lightning steps a"
        " scheduler once an epoch, unless its interval is set to step.",
        syntax=PYTHON,
        keys=(
            Key("batch_size", Fields.batch),
            Key("accumulate_grad_batches", Fields.accum),
            Key("drop_last", Fields.drop_last),
            Key("max_epochs", Fields.epochs),
            Key("max_steps", Fields.steps),
            Key("lr", Fields.lr),
            *SCHEDULER_KEYS,
            Key("interval", write=lambda plan: plan.schedule and plan.interval),
        ),
        stepping=Stepping(interval="epoch"),
        with_max_steps=min,
        whole_epochs_only=True,
    ),
)
