"""transformers' Trainer, and the keys of its TrainingArguments."""

import math
import re

from ...core.counts import DROP_LAST_ROUND, SKIP_LEFTOVER_BUT_ONE, Counting, Rule, Sizes
from ...core.errors import InputError
from ...core.warmup import Duration, Measure
from ...settings.fields import Fields
from ...settings.quantities import amount_or_zero, count, exact
from ...sources.values import FLAGS, YAML, Unit
from ...wording import shown
from ..keys import Key
from ..trainer import Trainer


def _unless_unset(value: object, name: str) -> int | None:
    """A negative number means unset, as 0 does."""
    number = exact(value)
    return None if number is not None and number <= 0 else count(value, name)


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


def _at_version(text: str, label: str) -> Trainer:
    if text == "installed":
        from importlib import metadata

        try:
            text = metadata.version("transformers")
        except metadata.PackageNotFoundError:
            raise InputError(
                f"{label}: transformers is not installed beside warmup-cli; name its version, as in"
                " hf@4.46"
            ) from None
    if not (number := re.fullmatch(r"([45])\.(\d{1,3})(\.[\w.+]{1,30})?", text, re.ASCII)):
        raise InputError(f"{label}: a version is 4.x or 5.x, as in hf@4.46, not {shown(text)}")
    version = int(number[1]), int(number[2])
    like = _LEGACY if version <= _LAST_LEGACY else HF
    return like._replace(name=f"hf@{number[1]}.{number[2]}", version=version)


_LAST_LEGACY = (4, 51)
HF = Trainer(
    "hf",
    note="transformers 4.52 and later multiplies epochs and warmup's share in floats, then rounds"
    " up.",
    syntax=YAML,
    flags=FLAGS,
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
    at_version=_at_version,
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
    version=_LAST_LEGACY,
    at_version=None,
    other_version="hf",
    caveat=_short_epoch,
)
TRAINERS = (HF, _LEGACY)
