"""transformers' Trainer, and the keys of its TrainingArguments."""

import math

from ...core.counts import DROP_LAST_ROUND, SKIP_LEFTOVER_BUT_ONE, Counting, Rule, Sizes
from ...core.errors import InputError
from ...core.warmup import Duration, Measure
from ...settings.fields import Fields
from ...settings.quantities import amount_or_zero, count
from ...sources.values import YAML, Unit
from ..keys import Key
from ..trainer import Trainer


def _unless_unset(value: object, name: str) -> int | None:
    """-1 means unset, as 0 does."""
    return max(0, count(value, name, least=-1)) or None


def _steps_or_share(value: object, name: str) -> Duration:
    number = amount_or_zero(value, name)
    if 0 < number < 1:
        return Duration(Measure.SHARE, number)
    return Duration(Measure.STEPS, int(number))


def _share(value: object, name: str) -> Duration:
    number = amount_or_zero(value, name)
    if number > 1:
        raise InputError(f"{name} must be from 0 to 1, not {float(number):g}")
    return Duration(Measure.SHARE if number else Measure.STEPS, number)


BATCH = Key("per_device_train_batch_size", Fields.batch, default=8)
ACCUM = Key("gradient_accumulation_steps", Fields.accum, default=1)
DROP_LAST = Key("dataloader_drop_last", Fields.drop_last)
EPOCHS = Key("num_train_epochs", Fields.epochs, default=3)
MAX_STEPS = Key("max_steps", Fields.steps, read=_unless_unset)
LR = Key("learning_rate", Fields.lr, default=5e-5)
WARMUP_STEPS = Key("warmup_steps", Fields.warmup, default=0, read=_steps_or_share, unit=Unit.STEPS)
# Never printed: every version takes a whole warmup_steps.
WARMUP_RATIO = Key("warmup_ratio", Fields.warmup, default=0, read=_share, unit=Unit.SHARE_OF_LENGTH)

HF = Trainer(
    "hf",
    note="transformers 4.52 and later multiplies epochs and warmup's share in floats, then rounds"
    " up.",
    syntax=YAML,
    keys=(BATCH, ACCUM, DROP_LAST, EPOCHS, MAX_STEPS, LR, WARMUP_STEPS),
    counting=Counting(
        iters_dropping_last=DROP_LAST_ROUND,
        total=Rule(
            "ceil(S * E), in floats", lambda run: math.ceil(run.per_epoch * float(run.epochs))
        ),
        warmup_share=Rule(
            "ceil(T * R), in floats", lambda run: math.ceil(run.total * float(run.share))
        ),
    ),
    other_version="hf-legacy",
)


def _short_epoch(run: Sizes) -> str | None:
    if not 0 < run.iters < run.accum:
        return None
    return (
        "an epoch has fewer batches than one step needs: transformers 4.46 to 4.51 then take"
        " fewer steps than this, or none"
    )


_LEGACY = HF._replace(
    name="hf-legacy",
    note="transformers to 4.51 rounds steps per epoch down, so it stops before the data runs out.",
    counting=HF.counting._replace(per_epoch=SKIP_LEFTOVER_BUT_ONE),
    other_version="hf",
    caveat=_short_epoch,
)
TRAINERS = (HF, _LEGACY)
