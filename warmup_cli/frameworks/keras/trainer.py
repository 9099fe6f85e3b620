"""Keras's `Model.fit`."""

from ...core.counts import CARRY_BATCHES, DROP_LAST_ROUND, ROUND_DOWN, Counting, Rule, Sizes
from ...settings.fields import Fields
from ...sources.values import PYTHON
from ..keys import Key
from ..trainer import Stepping, Trainer


def _on_several_devices(run: Sizes) -> str | None:
    if run.world_size == 1:
        return None
    return (
        f"Keras is taken to split a batch_size of B x W among the {run.world_size} devices; only"
        " one device was tried"
    )


TRAINERS = (
    Trainer(
        "keras",
        note="Accumulation carries over the ends of epochs. A schedule counts batches, not"
        " optimizer steps: give it T * A and warmup * A.",
        syntax=PYTHON,
        keys=(
            Key(
                "batch_size",
                Fields.batch,
                write=lambda plan: plan.batch and plan.batch * plan.world_size,
            ),
            # Keras refuses 1.
            Key(
                "gradient_accumulation_steps",
                Fields.accum,
                write=lambda plan: None if plan.accum == 1 else plan.accum,
            ),
            Key("drop_remainder", Fields.drop_last),
            Key("epochs", Fields.epochs),
        ),
        counting=Counting(
            iters_dropping_last=DROP_LAST_ROUND, per_epoch=CARRY_BATCHES, total=ROUND_DOWN
        ),
        stepping=Stepping(ticks_per_step=Rule("A", lambda run: run.accum), each_batch=True),
        with_max_steps=None,
        whole_epochs_only=True,
        caveat=_on_several_devices,
    ),
)
