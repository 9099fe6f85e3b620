"""The loop of sd-scripts, and its keys."""

from ...core.counts import Rule
from ...core.exact import ratio
from ...settings.fields import Fields
from ...settings.quantities import count
from ...sources.source import Source
from ...sources.values import FLAGS, TOML
from ..accelerate.trainer import TRAINERS as ACCELERATE
from ..keys import Key, Outline
from ..trainer import Trainer

VERSION = "0.10.1"
NETWORK = "network_module"


def lr_key(source: Source | None) -> str:
    """The key that sets the LR of the main weights."""
    if source is None or not source.has(NETWORK):
        return "learning_rate"
    only_text = source.get("network_train_text_encoder_only") is True
    own = "text_encoder_lr" if only_text else "unet_lr"
    return own if source.has(own) else "learning_rate"


def _lr_under(name: str) -> Key:
    def write(plan: Outline) -> float | None:
        return plan.lr if lr_key(plan.source) == name else None

    return Key(name, Fields.lr, write=write)


BATCH = Key("train_batch_size", Fields.batch, default=1)
ACCUM = Key("gradient_accumulation_steps", Fields.accum, default=1)
EPOCHS = Key("max_train_epochs", Fields.epochs, read=count)
MAX_STEPS = Key("max_train_steps", Fields.steps, default=1600)
LR = _lr_under("learning_rate")._replace(default=2e-6)
PART_LRS = (_lr_under("unet_lr"), _lr_under("text_encoder_lr"))
WARMUP = Key(
    "lr_warmup_steps",
    Fields.warmup,
    write=lambda plan: plan.warmup and plan.warmup * plan.world_size,
)

TRAINERS = (
    Trainer(
        "kohya",
        note="An Accelerate loop: the scheduler moves W times a step. Its length is multiplied by"
        " W, but a whole lr_warmup_steps is not.",
        syntax=TOML,
        flags=FLAGS,
        keys=(BATCH, ACCUM, EPOCHS, MAX_STEPS, LR, *PART_LRS, WARMUP),
        counting=ACCELERATE[0].counting._replace(
            warmup_share=Rule(
                "floor(T * W * R) / W, in floats",
                lambda run: ratio(
                    int(float(run.share) * (run.total * run.world_size)), run.world_size
                ),
            )
        ),
        stepping=ACCELERATE[0].stepping,
        with_max_steps=None,  # its epochs replace it
        whole_epochs_only=True,
    ),
)
