"""The args.yaml of timm's train.py."""

import math
from collections.abc import Mapping

from ...core.errors import InputError, shown
from ...core.quantities import Exact, amount, amount_or_zero, count, count_or_zero, plain, ratio
from ...core.spelling import NO_WARMUP, Stretch
from ...schedules.libraries.timm import cycles_length
from ..draft import Draft, Kind
from ..keys import Keys, literal

# For each argument of a scheduler, its key and that key's default.
Sources = Mapping[str, tuple[str, object]]

_NOISE = {
    "noise_pct": ("lr_noise_pct", 0.67),
    "noise_std": ("lr_noise_std", 1.0),
    "noise_seed": ("seed", 42),
}
_RATE = ("decay_rate", 0.1)
_CYCLES = {
    "cycle_mul": ("lr_cycle_mul", 1.0),
    "cycle_decay": ("lr_cycle_decay", 0.5),
    "cycle_limit": ("lr_cycle_limit", 1),
    "k_decay": ("lr_k_decay", 1.0),
}
_SCHEDULES: dict[str, tuple[str, Sources]] = {
    "cosine": ("timm.CosineLRScheduler", _CYCLES),
    "poly": ("timm.PolyLRScheduler", {**_CYCLES, "power": _RATE}),
    "step": ("timm.StepLRScheduler", {"decay_t": ("decay_epochs", 90), "decay_rate": _RATE}),
    "multistep": (
        "timm.MultiStepLRScheduler",
        {"decay_t": ("decay_milestones", [90, 180, 270]), "decay_rate": _RATE},
    ),
    "constant": ("timm.StepLRScheduler", {"decay_t": ("decay_epochs", 90)}),
}
_COSINE_OF_0_4: tuple[str, Sources] = (
    "timm_legacy.CosineLRScheduler",
    {"t_mul": _CYCLES["cycle_mul"], "cycle_limit": _CYCLES["cycle_limit"], "decay_rate": _RATE},
)
_ITERABLE_DATASETS = ("tfds/", "wds/", "hfids/")


def _recognises(keys: Keys) -> bool:
    if keys.has("sched"):
        return keys.has("epochs", "batch_size", "warmup_epochs")
    return keys.has("epochs") and keys.has("lr_base", "cooldown_epochs", "grad_accum_steps")


def _read(draft: Draft) -> None:
    keys = draft.keys
    draft.use_trainer("timm")
    draft.take("batch", "batch_size", 128)
    draft.take("accum", "grad_accum_steps", 1)
    _read_lr(draft)
    _read_dataset(draft)
    draft.take_length("epochs", 300)
    name = keys.word("sched", "cosine")
    if name == "none":
        draft.put("warmup", NO_WARMUP, "sched")
        draft.use_schedule("constant", "sched")
        return
    if name not in _SCHEDULES and not draft.options.sched:
        why = "depends on the loss" if name == "plateau" else "is unknown"
        raise InputError(
            f"{keys.label('sched')}: {shown(name)} {why}; looked for {', '.join(_SCHEDULES)}"
        )
    draft.take("min_lr", "min_lr", 0)
    draft.take("warmup_lr", "warmup_lr", 1e-5)
    draft.put(
        "warmup", Stretch("epochs", keys.read("warmup_epochs", amount_or_zero, 5)), "warmup_epochs"
    )
    _read_schedule(draft, name)


def _read_lr(draft: Draft) -> None:
    keys = draft.keys
    if draft.options.lr or keys.read("lr", amount_or_zero, 0):
        draft.take("lr", "lr")
        return
    adaptive = any(part in keys.word("opt", "sgd").lower() for part in ("ada", "lamb"))
    draft.take("lr", "lr_base", 0.1)
    draft.take("base_batch", "lr_base_size", 256)
    if keys.word("lr_base_scale"):
        draft.take("lr_scale", "lr_base_scale")
    else:
        draft.put("lr_scale", "sqrt" if adaptive else "linear", "opt")


def _read_dataset(draft: Draft) -> None:
    keys = draft.keys
    if keys.word("dataset").startswith(_ITERABLE_DATASETS):
        draft.hide("a streamed dataset")
    if keys.is_on("naflex_loader"):
        draft.hide("naflex_loader, which varies the batch,")
    if keys.read("aug_repeats", amount_or_zero, 0) and (rows := draft.get("samples")):
        world = draft.get("world_size") or 1
        draft.keep_samples(rows // 256 * 256 // world * world, "the sampler of aug_repeats")


def _read_schedule(draft: Draft, name: str) -> None:
    keys = draft.keys
    run = draft.count()
    per_epoch, epochs = run.sizes.S, run.epochs
    if not per_epoch or not epochs:
        raise InputError(f"{keys.path} counts in epochs: give --N or --iters-per-epoch")
    interval = draft.options.interval or ("step" if keys.is_on("sched_on_updates") else "epoch")
    ticks = per_epoch if interval == "step" else 1
    warmup = draft.get("warmup")
    warmup_epochs = warmup.amount
    if warmup.unit != "epochs":  # fixed now, since the run may grow by it
        steps = draft.warmup_steps(run)
        warmup_epochs = ratio(steps, per_epoch)
        warmup_epochs = math.ceil(warmup_epochs) if interval == "epoch" else warmup_epochs
        draft.force(warmup=Stretch("steps", steps))

    # A dump from 0.4 has every key of its day, and none of the later ones.
    of_0_4 = (
        name == "cosine"
        and keys.has("log_interval")
        and keys.has("lr_cycle_mul")
        and not keys.has("lr_cycle_decay")
    )
    schedule, sources = _COSINE_OF_0_4 if of_0_4 else _SCHEDULES.get(name, _SCHEDULES["constant"])
    sources = {**sources, **_NOISE, "warmup_prefix": ("warmup_prefix", False)}
    arguments = {
        arg: literal(keys.get(key)) if keys.has(key) else default
        for arg, (key, default) in sources.items()
    }
    arguments |= {"warmup_t": plain(warmup_epochs * ticks), "t_in_epochs": interval != "step"}
    labels = {arg: key for arg, (key, _) in sources.items()}
    labels |= {"warmup_t": "warmup_epochs", "t_initial": "epochs", "noise_range_t": "lr_noise"}
    if "decay_t" in arguments:
        arguments["decay_t"] = _scaled(arguments["decay_t"], ticks, keys.label(labels["decay_t"]))
    else:
        arguments["t_initial"] = plain(epochs * ticks)
    if keys.get("lr_noise") is not None:
        noisy = _scaled(literal(keys.get("lr_noise")), epochs * ticks, keys.label("lr_noise"))
        arguments["noise_range_t"] = (
            noisy[0] if isinstance(noisy, list) and len(noisy) == 1 else noisy
        )
    draft.use_schedule(schedule, "sched", arguments, labels)
    if run.by_epochs:
        _extend_run(draft, epochs, ticks, warmup_epochs, has_cycles="t_initial" in arguments)


def _scaled(value: object, ticks: Exact, name: str) -> object:
    if isinstance(value, list):
        return [_scaled(item, ticks, name) for item in value]
    return float(amount_or_zero(value, name)) * plain(ticks)  # in floats, as timm does


def _extend_run(draft: Draft, epochs: Exact, ticks: Exact, warmup: Exact, has_cycles: bool) -> None:
    """train.py runs every cycle, then the cooldown; a prefixed warmup comes on top."""
    keys = draft.keys
    total: Exact = epochs + (warmup if keys.is_on("warmup_prefix") else 0)
    cooldown = keys.read("cooldown_epochs", count_or_zero, 0) if has_cycles else 0
    if has_cycles:
        mul, limit = (
            keys.read("lr_cycle_mul", amount, 1),
            keys.read("lr_cycle_limit", count_or_zero, 1),
        )
        cycles = cycles_length(plain(epochs * ticks), float(mul), limit)
        total += (
            ratio(count(cycles, keys.label("the length of lr_cycle_limit cycles")), ticks) - epochs
        )
    added = math.floor(total) + cooldown - epochs
    if added:
        draft.force(added_epochs=added, cooldown_epochs=cooldown)
        draft.note(
            f"cooldown, cycles and a prefixed warmup add {plain(added):,} epochs to"
            f" {plain(epochs):,}"
        )


KIND = Kind("timm", "sched", _recognises, _read)
