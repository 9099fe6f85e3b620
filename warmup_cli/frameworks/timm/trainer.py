"""timm's train.py, and the keys of its args.yaml."""

from ...core.counts import DROP_AFTER_PADDING, Counting
from ...core.exact import plain
from ...core.warmup import Duration, Measure
from ...settings.fields import Fields
from ...settings.quantities import amount_or_zero
from ...sources.values import DASHED_FLAGS, YAML, Unit
from ..keys import Key, Outline
from ..trainer import Trainer

BATCH = Key("batch_size", Fields.batch, default=128)
ACCUM = Key("grad_accum_steps", Fields.accum, default=1)
EPOCHS = Key("epochs", Fields.epochs, default=300, write=Outline.whole_epochs)
LR = Key("lr", Fields.lr)
WARMUP = Key(
    "warmup_epochs",
    Fields.warmup,
    default=5,
    read=lambda value, name: Duration(Measure.EPOCHS, amount_or_zero(value, name)),
    write=lambda plan: plan.warmup and plain(plan.warmup / plan.per_epoch),
    unit=Unit.EPOCHS,
)
ON_UPDATES = Key("sched_on_updates")
MIN_LR = Key("min_lr", Fields.min_lr, default=0)
WARMUP_LR = Key("warmup_lr", Fields.warmup_lr, default=1e-5)

TRAINERS = (
    Trainer(
        "timm",
        note="train.py always drops the last batch, and adds cooldown epochs (and, with"
        " warmup_prefix, warmup epochs) to `epochs`.",
        syntax=YAML,
        flags=DASHED_FLAGS,
        keys=(BATCH, ACCUM, EPOCHS, LR, WARMUP),
        counting=Counting(iters=DROP_AFTER_PADDING),
        with_max_steps=None,
        whole_epochs_only=True,
    ),
)
