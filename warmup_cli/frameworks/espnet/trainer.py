"""ESPnet2's trainer, and the keys of its YAML. WeNet took most of them over."""

from ...core.counts import SKIP_LEFTOVER, Counting, Rule
from ...settings.fields import Fields
from ...sources.values import YAML
from ..keys import Key, Outline
from ..trainer import Trainer

SPREAD_LAST_BATCH = Rule(
    "max(1, floor(N / (B * W)))", lambda run: max(1, run.samples // (run.batch * run.world_size))
)

# Of all devices together.
BATCH = Key(
    "batch_size",
    Fields.batch,
    default=20,
    write=lambda plan: plan.batch and plan.batch * plan.world_size,
)
BATCHING = Key(
    "batch_type",
    default="folded",
    write=lambda plan: "unsorted" if plan.batch and not plan.source else None,
)
ACCUM = Key("accum_grad", Fields.accum, default=1)
EPOCHS = Key("max_epoch", Fields.epochs, default=40, write=Outline.whole_epochs)
LR = Key("optim_conf.lr", Fields.lr)
WARMUP = Key("scheduler_conf.warmup_steps", Fields.warmup)

TRAINERS = (
    Trainer(
        "espnet",
        note="Its batch_size is B * W. Leftover samples join the other batches; leftover batches"
        " make no step.",
        syntax=YAML,
        keys=(BATCHING, BATCH, ACCUM, EPOCHS, LR),
        counting=Counting(
            iters=SPREAD_LAST_BATCH, iters_dropping_last=SPREAD_LAST_BATCH, per_epoch=SKIP_LEFTOVER
        ),
        with_max_steps=None,
        whole_epochs_only=True,
    ),
)
