"""WeNet's executor, and the keys of its YAML."""

from ...core.counts import SKIP_LEFTOVER, Counting
from ...settings.fields import Fields
from ...sources.values import YAML
from ..espnet import trainer as espnet
from ..keys import Key
from ..trainer import Stepping, Trainer

BATCH = Key("dataset_conf.batch_conf.batch_size", Fields.batch)
EPOCHS = espnet.EPOCHS._replace(default=100)

TRAINERS = (
    Trainer(
        "wenet",
        note="Leftover batches make no step. A fresh run uses its first LR twice.",
        syntax=YAML,
        keys=(BATCH, espnet.ACCUM, EPOCHS, espnet.LR, espnet.WARMUP),
        counting=Counting(per_epoch=SKIP_LEFTOVER),
        stepping=Stepping(first_tick=-1),
        with_max_steps=None,
        whole_epochs_only=True,
    ),
)
