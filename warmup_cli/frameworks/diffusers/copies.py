"""A user's copy of an example script, which may be older than ours, or edited."""

import re

from ...settings.quantities import literal
from .examples import SIZINGS, Example
from .trainer import ACCUM, BATCH, EPOCHS, LR, MAX_STEPS, TYPE, WARMUP


def _default(text: str, flag: str) -> object:
    found = re.search(rf"""--{flag}["'],\s*type=\w+,\s*default=["']?([\w.-]+)""", text)
    return literal(found[1]) if found and found[1] != "None" else None


def _factors(text: str, flag: str) -> set[str]:
    return set(re.findall(rf"(?:warmup|training)_steps\w* ?= ?args\.{flag}(?: \* ([\w.]+))?", text))


def as_copied(example: Example, text: str) -> Example | None:
    """With the copy's own sizing. None if it differs in more than that."""
    defaults = {
        BATCH.name: example.batch,
        ACCUM.name: ACCUM.default,
        EPOCHS.name: example.epochs,
        MAX_STEPS.name: example.max_steps,
        LR.name: example.lr,
        TYPE.name: TYPE.default,
        WARMUP.name: WARMUP.default,
        "repeats": example.repeats,
    }
    if any(_default(text, flag) != value for flag, value in defaults.items()):
        return None
    if ("BucketBatchSampler" in text) != example.has_buckets:
        return None
    for sizing in SIZINGS:
        has_factor = all(
            _factors(text, key.name) == {sizing.spelled} for key in (WARMUP, MAX_STEPS)
        )
        if has_factor and ("after_sharding" in text) == sizing.shards:
            return example._replace(sizing=sizing)
    return None
