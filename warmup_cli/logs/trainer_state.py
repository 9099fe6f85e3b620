"""Reads the trainer_state.json that transformers writes."""

import gc
import math
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.exact import LIMIT
from ..settings.quantities import count, count_or_zero, rate_or_zero
from ..sources.files import MIB, read_bytes
from ..sources.json_files import parse_json
from .log import Log, StepMeaning

LARGEST_LOG = 1024 * MIB
# The lag starts at 0 up to transformers 4.50 and at 1 after it, and grows as fp16 skips updates.
TRAINER_STEPS = StepMeaning(usual_lag=1, most_lag=lambda step: 20 + step // 500)


def load_log(path: Path) -> Log:
    gc.disable()  # it would scan a million fresh entries again and again
    try:
        return _log(path, parse_json(path, read_bytes(path, LARGEST_LOG)))
    finally:
        gc.enable()


def _log(path: Path, state: Any) -> Log:
    history = state.get("log_history") if isinstance(state, dict) else None
    if not isinstance(history, list) or not set(map(type, history)) <= {dict}:
        raise InputError(f"{path} is not a trainer_state.json: it has no log_history list")
    entries = [entry for entry in history if entry.get("learning_rate") is not None]
    steps = [entry.get("step") for entry in entries]
    lrs = [entry["learning_rate"] for entry in entries]
    if not _all_plain(steps, int) or not _all_plain(lrs, float):
        steps = [count_or_zero(step, f"{path}: a step in log_history") for step in steps]
        lrs = [
            rate_or_zero(lr, f"{path}: learning_rate at step {step}")
            for step, lr in zip(steps, lrs, strict=True)
        ]
    max_steps = state.get("max_steps")
    total = None if max_steps in (None, 0, -1) else count(max_steps, f"{path}: max_steps")
    epochs = state.get("num_train_epochs")
    whole_epochs = total and type(epochs) is int and 1 < epochs < total and total % epochs == 0
    return Log(
        steps,
        lrs,
        TRAINER_STEPS,
        max_steps=total,
        steps_per_epoch=total // epochs if total and whole_epochs else None,
    )


def _all_plain(values: list[Any], kind: type) -> bool:
    """Whether the values need no reading one by one."""
    if set(map(type, values)) != {kind}:
        return False
    return bool(min(values) >= 0 and max(values) <= LIMIT and not math.isnan(sum(values)))
