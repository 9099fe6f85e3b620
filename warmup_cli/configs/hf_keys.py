"""What every config that ends up in transformers' Trainer has in common."""

import json
import math
from collections.abc import Mapping

from ..core.errors import InputError, shown
from ..core.quantities import amount_or_zero, rate_or_zero
from ..core.spelling import NO_WARMUP, Stretch
from ..schedules.catalog import find
from ..schedules.libraries.hf import WITHOUT_KWARGS
from .draft import Draft
from .keys import Keys

_FLOOR_KWARGS = {"min_lr": False, "min_lr_rate": True, "min_lr_ratio": True}  # is it a share?


def split_off_validation(draft: Draft, key: str) -> None:
    """As datasets' train_test_split does: a count, or a share rounded up."""
    size, rows = draft.keys.read(key, amount_or_zero, 0), draft.get("samples")
    if size and rows:
        held_out = int(size) if size > 1 else math.ceil(float(size) * rows)
        draft.keep_samples(rows - held_out, f"{key} {float(size):g}")


def take_seq_len(draft: Draft, *keys: str) -> None:
    """Packed rows are full, so their length turns tokens into steps."""
    warmup = draft.options.warmup
    if draft.options.tokens or (warmup and warmup.unit == "tokens"):
        draft.take("seq_len", next((key for key in keys if draft.keys.has(key)), keys[0]))


def file_warmup(draft: Draft) -> tuple[str, Stretch] | None:
    """The warmup that the file sets, and its key. A warmup_steps below 1 is a share."""
    keys = draft.keys
    steps, share = (keys.read(key, amount_or_zero, 0) for key in ("warmup_steps", "warmup_ratio"))
    if share > 1:
        raise InputError(f"{keys.label('warmup_ratio')} must be from 0 to 1, not {float(share):g}")
    if steps:
        return "warmup_steps", Stretch("share", steps) if steps < 1 else Stretch(
            "steps", int(steps)
        )
    if share:
        return "warmup_ratio", Stretch("share", share)
    key = next((key for key in ("warmup_steps", "warmup_ratio") if keys.has(key)), None)
    return (key, NO_WARMUP) if key else None


def scheduler_type(keys: Keys, key: str, default: str) -> str:
    return keys.word(key, default).lower().removeprefix("schedulertype.")


def scheduler_kwargs(keys: Keys) -> dict[str, object]:
    key = "lr_scheduler_kwargs"
    if isinstance(text := keys.get(key), str):  # as on a command line
        try:
            keys = Keys(keys.path, {key: json.loads(text or "{}")}, set())
        except (ValueError, RecursionError):
            raise InputError(f"{keys.label(key)} is not valid JSON: {shown(text)}") from None
    return keys.arguments(key)


def use_scheduler_type(
    draft: Draft, key: str, name: str, defaults: Mapping[str, object] | None = None
) -> None:
    """get_scheduler(name, ..., lr_scheduler_kwargs). Its floor becomes a setting of the run."""
    kwargs = {**(defaults or {}), **scheduler_kwargs(draft.keys)}
    if name in WITHOUT_KWARGS:
        kwargs = {}
    labels = {argument: f"lr_scheduler_kwargs.{argument}" for argument in kwargs}
    floors = [argument for argument in _FLOOR_KWARGS if argument in kwargs]
    if len(floors) == 1 and (
        draft.options.sched
        or floors[0] in find(f"hf.{name}", label=draft.keys.label(key)).arguments
    ):
        floor = rate_or_zero(kwargs.pop(floors[0]), draft.keys.label(labels[floors[0]]))
        draft.put(
            "min_lr", floor * draft.lr() if _FLOOR_KWARGS[floors[0]] else floor, labels[floors[0]]
        )
    draft.use_schedule(f"hf.{name}", key, kwargs, labels)
