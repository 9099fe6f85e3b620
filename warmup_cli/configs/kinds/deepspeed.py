"""A DeepSpeed file on its own. Options stand in for the Trainer that would fill its "auto"."""

from ...core.errors import InputError
from ...core.quantities import rate
from ...core.spelling import NO_WARMUP
from ..deepspeed_keys import (
    ACCUM,
    GLOBAL,
    LENGTH,
    LR,
    MICRO,
    PARAMS,
    PEAK,
    TYPE,
    WARMUP,
    check_global_batch,
    is_auto,
    stated,
    use_scheduler,
)
from ..draft import Draft, Kind
from ..keys import Keys


def _recognises(keys: Keys) -> bool:
    if keys.has(MICRO, "zero_optimization") or (keys.has(TYPE) and keys.has(PARAMS)):
        return True
    return keys.has(GLOBAL) and not keys.has("learning_rate", "lr", "epochs", "num_epochs")


def _read(draft: Draft) -> None:
    keys, options = draft.keys, draft.options
    _ask_for_auto(draft)
    under_trainer = any(is_auto(keys, key) for key in (GLOBAL, MICRO, ACCUM, LR, LENGTH, WARMUP))
    draft.use_trainer("hf" if under_trainer else "deepspeed")
    _read_batch(draft)
    if not (options.sets_length or is_auto(keys, LENGTH)):
        draft.take("steps", LENGTH)
    _read_lr(draft)
    if keys.has(TYPE):
        if options.sched and not is_auto(keys, WARMUP):
            draft.take("warmup", WARMUP)
        use_scheduler(draft, keys)
    elif not options.sched:
        draft.note(
            "the file has no scheduler, so the LR is constant; give --sched if the script"
            " passes one"
        )
        draft.put("warmup", NO_WARMUP, WARMUP)
        draft.use_schedule("constant", TYPE)


def _ask_for_auto(draft: Draft) -> None:
    keys, options = draft.keys, draft.options
    needs = {
        MICRO: ("--B", options.batch or not options.samples),
        LENGTH: ("--steps or --E", options.sets_length),
        WARMUP: ("--warmup", options.warmup or options.sched),
    }
    missing = [
        f"{option} for {key.rpartition('.')[2]}"
        for key, (option, met) in needs.items()
        if is_auto(keys, key) and not met
    ]
    if missing:
        raise InputError(
            f'{keys.path} leaves to the Trainer ("auto") what is needed here. Give the config that'
            f" links it, or these: {'; '.join(missing)}"
        )


def _read_batch(draft: Draft) -> None:
    """Of the three sizes, DeepSpeed derives the missing ones."""
    keys = draft.keys
    total, batch, accum = (stated(keys, key) for key in (GLOBAL, MICRO, ACCUM))
    if total and batch and accum and total % (batch * accum) == 0:
        draft.put("world_size", total // (batch * accum), GLOBAL)
    world = draft.get("world_size") or 1
    if batch or (total and not is_auto(keys, MICRO)):
        derived = max(1, (total or 0) // (world * (draft.options.accum or accum or 1)))
        draft.put("batch", batch or derived, MICRO if batch else GLOBAL)
    if accum:
        draft.put("accum", accum, ACCUM)
    elif total and draft.get("batch"):
        draft.put("accum", max(1, total // (draft.get("batch") * world)), GLOBAL)
    check_global_batch(draft, keys)


def _read_lr(draft: Draft) -> None:
    keys = draft.keys
    known = [key for key in (PEAK, LR) if keys.has(key) and not is_auto(keys, key)]
    if known:
        draft.take("lr", known[0])
    fixed_peak = keys.word(TYPE) == "WarmupDecayLR" and not keys.has(PEAK)
    if draft.get("lr") is None and not fixed_peak:
        draft.force(lr_missing=f"{keys.path} does not give the LR")
    if LR in known and not draft.options.lr and not draft.options.sched:
        optimizer = keys.read(LR, rate, 0.0)
        peak = 0.001 if fixed_peak else draft.get("lr")
        if optimizer != peak:
            draft.overridden(
                f"{LR} ({optimizer:g}) has no effect: {PEAK}"
                f" ({peak:g}{', by default' * fixed_peak}) is the peak.",
                f'use "warmup_max_lr": {optimizer:g}, or remove the optimizer\'s lr',
            )


KIND = Kind("DeepSpeed", f"{GLOBAL} or {MICRO}", _recognises, _read)
