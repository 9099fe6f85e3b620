"""WeNet's executor, and the keys of its YAML."""

from ...core.counts import CARRY_SAMPLES, SKIP_LEFTOVER, Counting, Rule, Sizes
from ...core.exact import ceil_div
from ...settings.fields import Fields
from ...sources.values import YAML
from ..espnet import trainer as espnet
from ..keys import Key
from ..trainer import Stepping, Trainer

BATCH = Key("dataset_conf.batch_conf.batch_size", Fields.batch)
EPOCHS = espnet.EPOCHS._replace(default=100)

_BY_EPOCHS = Trainer(
    "wenet",
    note="Leftover batches make no step. A fresh run uses its first LR twice.",
    syntax=YAML,
    keys=(BATCH, espnet.ACCUM, EPOCHS, espnet.LR),
    counting=Counting(per_epoch=SKIP_LEFTOVER),
    stepping=Stepping(first_tick=-1),
    with_max_steps=None,
    whole_epochs_only=True,
)


def _in_one_stream(run: Sizes) -> int:
    return ceil_div(ceil_div(run.samples * run.epochs, run.world_size), run.batch) // run.accum


_CONTINUOUS = _BY_EPOCHS._replace(
    name="wenet-continuous",
    note="With save_interval, all the passes over the data make one long epoch.",
    counting=Counting(
        per_epoch=CARRY_SAMPLES, total=Rule("floor(ceil(ceil(N * E / W) / B) / A)", _in_one_stream)
    ),
)
TRAINERS = (_BY_EPOCHS, _CONTINUOUS)
