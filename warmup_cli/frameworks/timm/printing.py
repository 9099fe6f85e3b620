"""A planned curve in the keys of timm's train.py."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from ...core.exact import Exact, plain, ratio
from ...schedules.arguments import Role
from ...schedules.binding import Bound
from ...settings.quantities import literal
from ...sources.values import Unit
from ..keys import Key, Outline
from ..printing import Printing, Shape, Values
from .config import READER
from .scheduler_keys import COSINE_OF_0_4, DECAY_FN, DECAY_LENGTH, OF_EVERY_SCHEDULER, SCHEDULERS
from .trainer import EPOCHS, MIN_LR, ON_UPDATES, WARMUP, WARMUP_LR

# What leaves a schedule plain. Such a key is printed only to undo a file's other value.
_PLAIN: Values = {
    ON_UPDATES.name: False,
    "warmup_prefix": False,
    "cooldown_epochs": 0,
    "lr_cycle_mul": 1,
    "lr_cycle_limit": 1,
    "lr_k_decay": 1,
}


def _offers(plan: Outline, shape: Shape) -> Iterator[Values]:
    for offer in (*_its_own(plan), *_lookalikes(plan, shape)):
        values = {**_PLAIN, **offer}
        defaults = {key.name: key.default for key in _arguments_keys(str(offer["sched"]))}
        defaults |= _PLAIN
        yield {
            k: value for k, value in values.items() if not _goes_unsaid(k, value, defaults, plan)
        }


def _goes_unsaid(key: str, value: object, defaults: Values, plan: Outline) -> bool:
    in_file = literal(plan.source.get(key)) if plan.source else None
    return key in defaults and value == defaults[key] and in_file in (None, value)


def _arguments_keys(sched: str) -> Iterator[Key]:
    """A key's default can depend on the scheduler."""
    if sched in SCHEDULERS:
        yield from SCHEDULERS[sched].keys.values()
    yield from OF_EVERY_SCHEDULER.values()


def _its_own(plan: Outline) -> Iterator[Values]:
    bound = plan.schedule
    for name, scheduler in (*SCHEDULERS.items(), ("cosine", COSINE_OF_0_4)):
        if bound and bound.spec.name == scheduler.name:
            keys = {**scheduler.keys, **(OF_EVERY_SCHEDULER if _is_noisy(bound) else {})}
            keys = {argument: key for argument, key in keys.items() if argument in bound.arguments}
            yield {"sched": name, **_of_call(bound, keys, plan)}


def _is_noisy(bound: Bound) -> bool:
    return bound.curve.noise is not None


def _of_call(bound: Bound, keys: Mapping[str, Key], plan: Outline) -> Values:
    ticks = plan.per_epoch if plan.interval == "step" else 1

    def in_epochs(value: Any) -> object:
        if isinstance(value, list):
            return [in_epochs(item) for item in value]
        return value and plain(value / ticks)

    values = {
        key.name: in_epochs(bound.arguments[name])
        if key.unit is Unit.EPOCHS
        else bound.arguments[name]
        for name, key in keys.items()
    }
    if length := bound.value(Role.LENGTH):
        if "stable_fn" in bound.arguments:
            decay = bound.arguments["decay_t"]
            values[DECAY_LENGTH.name] = _decay_length(decay, length, ticks)
            length += bound.value(Role.WARMUP)
        values |= {EPOCHS.name: in_epochs(length), "cooldown_epochs": plan.cooldown_epochs}
    if not _is_noisy(bound):
        values["lr_noise"] = None
    return values | {
        WARMUP.name: in_epochs(bound.value(Role.WARMUP)),
        WARMUP_LR.name: bound.value(Role.WARMUP_LR),
        MIN_LR.name: bound.value(Role.MIN_LR),
        "warmup_prefix": bound.value(Role.PREFIX),
        ON_UPDATES.name: plan.interval == "step",
    }


def _decay_length(decay: float, after_warmup: float, ticks_per_epoch: Exact) -> float:
    """In epochs, unless that is below 1 and would be read as a share."""
    return plain(decay / ticks_per_epoch) if decay >= ticks_per_epoch else decay / after_warmup


def _lookalikes(plan: Outline, shape: Shape) -> Iterator[Values]:
    epochs, warmup = ratio(plan.total, plan.per_epoch), ratio(plan.warmup or 0, plan.per_epoch)
    common = {
        EPOCHS.name: plain(epochs),
        WARMUP_LR.name: shape.start,
        MIN_LR.name: shape.floor,
        ON_UPDATES.name: plan.interval == "step",
        "lr_noise": None,
    }
    # timm adds a prefixed warmup to its epochs, which must stay whole.
    prefixed = {EPOCHS.name: plain(epochs - warmup), "warmup_prefix": True}
    for timing in ({}, prefixed) if warmup and isinstance(warmup, int) else ({},):
        yield {"sched": "cosine", **common, **timing}
        yield {"sched": "poly", "decay_rate": shape.power or 1.0, **common, **timing}
    yield {"sched": "constant" if warmup else "none", **common}
    if (plan.warmup or 0) + 1 < shape.decay_start < plan.total:
        decay, rest = plan.total - shape.decay_start, plan.total - (plan.warmup or 0)
        lengths = {
            WARMUP.name: math.ceil(warmup),  # wsd takes only whole epochs
            DECAY_LENGTH.name: _decay_length(decay, rest, plan.per_epoch),
        }
        for name in ("linear", "cosine", "1-sqrt"):
            yield {"sched": "wsd", **lengths, DECAY_FN.name: name, **common}
    if shape.drops:  # it drops one tick before each milestone
        late = 1 if plan.interval == "step" else plan.per_epoch
        milestones = [plain(ratio(step + late, plan.per_epoch)) for step in shape.drops]
        yield {
            "sched": "multistep",
            "decay_milestones": milestones,
            "decay_rate": shape.factor,
            **common,
        }


PRINTING = Printing(READER, _offers)
