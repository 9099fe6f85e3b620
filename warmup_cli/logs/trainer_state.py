"""Reads the trainer_state.json that transformers writes."""

import math
from operator import lt
from pathlib import Path
from typing import Any

from ..core.errors import InputError, Unreadable
from ..core.exact import LIMIT
from ..settings.quantities import count, count_or_zero, rate_or_zero
from ..sources.files import MIB, read_bytes
from ..sources.json_files import decoded, parse_json
from .log import Log, StepMeaning
from .precision import precision_of

# Together they keep any file that is accepted within 2 GB of memory.
LARGEST_LOG = 200 * MIB
MOST_VALUES = 7_000_000
# The lag starts at 0 up to transformers 4.50 and at 1 after it, and grows as fp16 skips updates.
TRAINER_STEPS = StepMeaning(usual_lag=1, most_lag=lambda step: 20 + step // 500)


def load_log(path: Path) -> Log:
    # One emoji would quadruple the text's memory, and nothing that is needed is outside ASCII.
    text = decoded(path, read_bytes(path, LARGEST_LOG)).encode("ascii", "replace").decode()
    if sum(map(text.count, ",[{")) > MOST_VALUES:
        raise Unreadable(f"{path} holds more than the limit of {MOST_VALUES:,} values")
    state = parse_json(path, text, object_hook=_step_and_lr)
    history = state.get("log_history") if isinstance(state, dict) else None
    if not isinstance(history, list) or not set(map(type, history)) <= {tuple}:
        raise InputError(f"{path} is not a trainer_state.json: it has no log_history list")
    entries = [entry for entry in history if entry[1] is not None]
    steps, lrs, notes = [step for step, _ in entries], [lr for _, lr in entries], []
    if not _all_plain(steps, int) or not _all_plain(lrs, float):
        if any(isinstance(lr, list) and any(group != lr[0] for group in lr) for lr in lrs):
            notes.append("the log has an LR for each parameter group; the first is compared")
        steps = [count_or_zero(step, f"{path}: a step in log_history") for step in steps]
        lrs = [
            rate_or_zero(_first_group(lr), f"{path}: learning_rate at step {step}")
            for step, lr in zip(steps, lrs, strict=True)
        ]
    total = _max_steps(path, state)
    log = Log(steps, lrs, TRAINER_STEPS, precision_of(lrs), total, _per_epoch(state, total), notes)
    return _after_restarts(log)


def _step_and_lr(entry: dict[str, Any]) -> object:
    """Keeps of each entry only what is needed, which is a fraction of its memory."""
    return entry if "log_history" in entry else (entry.get("step"), entry.get("learning_rate"))


def _first_group(lr: object) -> object:
    return lr[0] if isinstance(lr, list) and lr else lr


def _all_plain(values: list[Any], kind: type) -> bool:
    """Whether the values need no reading one by one."""
    if set(map(type, values)) != {kind}:
        return False
    return bool(min(values) >= 0 and max(values) <= LIMIT and not math.isnan(sum(values)))


def _max_steps(path: Path, state: dict[str, Any]) -> int | None:
    steps = state.get("max_steps")
    return None if steps in (None, 0, -1) else count(steps, f"{path}: max_steps")


def _per_epoch(state: dict[str, Any], total: int | None) -> int | None:
    epochs = state.get("num_train_epochs")
    if total and type(epochs) is int and 1 < epochs < total and total % epochs == 0:
        return total // epochs
    return None


def _after_restarts(log: Log) -> Log:
    """A step that comes again is a restart, which undoes what was logged from that step on."""
    steps = log.steps
    if all(map(lt, steps, steps[1:])):
        return log
    kept: list[int] = []
    for index, step in enumerate(steps):
        while kept and steps[kept[-1]] >= step:
            kept.pop()
        kept.append(index)
    note = "steps repeat in the log, as after a restart; the last entry of each is compared"
    return log.only(kept)._replace(notes=[*log.notes, note])
