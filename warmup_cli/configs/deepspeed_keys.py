"""A DeepSpeed file's batch and scheduler, whether it stands alone or another config links it."""

import math

from ..core.errors import InputError, shown
from ..core.quantities import count, rate
from ..core.run import split_batch
from ..core.settings import Finding
from ..core.spelling import Stretch
from ..schedules.catalog import matches
from .draft import Draft
from .keys import Keys

GLOBAL, MICRO, ACCUM = (
    "train_batch_size",
    "train_micro_batch_size_per_gpu",
    "gradient_accumulation_steps",
)
LR, TYPE, PARAMS = "optimizer.params.lr", "scheduler.type", "scheduler.params"
LENGTH, WARMUP, PEAK = (
    f"{PARAMS}.{name}" for name in ("total_num_steps", "warmup_num_steps", "warmup_max_lr")
)


def is_auto(keys: Keys, key: str) -> bool:
    return str(keys.get(key)).strip() == "auto"


def stated(keys: Keys, key: str) -> int | None:
    return None if is_auto(keys, key) else keys.read(key, count, None)


def check_global_batch(draft: Draft, keys: Keys, linked: bool = False) -> None:
    wanted, settings = stated(keys, GLOBAL), draft.settings
    accum, real = split_batch(settings)
    if wanted and real and wanted != real and not draft.options.global_batch:
        world = settings.world_size or 1
        solved, rest = divmod(wanted, real // (accum or 1))
        other = "" if rest or "accum" not in settings.origins else f", or {ACCUM}: {solved}"
        fix = f'use "{GLOBAL}": "auto" in {keys.file}' if linked else f"use {GLOBAL}: {real}{other}"
        if wanted * world % real == 0:
            fix += f", or keep the batch with --W {wanted * world // real}"
        draft.report(
            Finding(
                "batch-mismatch",
                "error",
                f"{GLOBAL} is {wanted:,}, but B x A x W = {settings.batch} x {accum} x {world}"
                f" = {real:,}. DeepSpeed refuses to start.",
                fix,
            )
        )


def use_scheduler(draft: Draft, keys: Keys) -> None:
    """The file's scheduler, with its "auto" values left for the run to fill."""
    kind = keys.word(TYPE)
    if draft.options.sched:
        return
    found = matches(f"deepspeed.{kind}") or matches(f"torch.{kind}")
    if not found:
        raise InputError(
            f"{keys.label(TYPE)}: unknown schedule {shown(kind)}; looked for WarmupLR,"
            " WarmupDecayLR, WarmupCosineLR and torch's schedulers"
        )
    spec, params = found[0], keys.arguments(PARAMS)
    arguments = {name: value for name, value in params.items() if value != "auto"}
    if type(keys.get(WARMUP)) is float:
        draft.note(f"write {WARMUP} without a point or exponent: DeepSpeed 0.20 refuses a float")
    if params.get("warmup_max_lr") == "auto":
        arguments["warmup_max_lr"] = draft.lr()
    if params.get("warmup_num_steps") == "auto":  # transformers passes at least 1
        if not draft.warmup_steps(draft.count()):
            draft.force(warmup=Stretch("steps", 1))
    elif "warmup_num_steps" in spec.arguments:
        arguments.setdefault("warmup_num_steps", spec.arguments["warmup_num_steps"].default)
    labels = {name: f"{PARAMS}.{name}" for name in arguments}
    draft.use_schedule(spec.name, TYPE, arguments, labels, keys)


def follow_link(draft: Draft, scheduler_key: str) -> None:
    """Apply the file under a Trainer config's `deepspeed` key."""
    if not draft.keys.get("deepspeed"):
        return
    keys, settings = draft.keys.linked("deepspeed"), draft.settings
    where = "the deepspeed section" if keys.path == draft.keys.path else str(keys.path)
    for key, ours in ((MICRO, settings.batch), (ACCUM, split_batch(settings)[0])):
        if (theirs := stated(keys, key)) not in (None, ours):
            message = (
                f"{key} is {theirs} in {where}, but the run has {ours}. The Trainer"
                " refuses to start."
            )
            draft.report(Finding("batch-mismatch", "error", message, f'use "{key}": "auto"'))
    check_global_batch(draft, keys, linked=True)

    for key in (LR, PEAK):
        if keys.has(key) and not is_auto(keys, key):
            lr = keys.read(key, rate, 0.0)
            if not math.isclose(lr, draft.lr()):
                _conflict(draft, where, key, f"{lr:g}", settings.name("lr"), f"{draft.lr():g}")
    if not keys.has(TYPE):
        return
    if draft.keys.has(scheduler_key) and not draft.options.sched:
        draft.overridden(
            f"{scheduler_key} ({shown(draft.keys.word(scheduler_key))}) has no effect: {TYPE}"
            f" ({shown(keys.word(TYPE))}) in {where} replaces it.",
            f'remove "scheduler" from {where}, or remove {scheduler_key}',
        )
    _check_lengths(draft, keys, where)
    draft.drop("min_lr")
    use_scheduler(draft, keys)


def _check_lengths(draft: Draft, keys: Keys, where: str) -> None:
    run, settings = draft.count(), draft.settings
    warmup = max(1, math.ceil(draft.warmup_steps(run)))
    if not keys.has(WARMUP) and warmup > 1 and keys.word(TYPE).startswith("Warmup"):
        draft.overridden(
            f"{settings.name('warmup')} has no effect: {WARMUP} is absent from {where}, so"
            " its default applies.",
            'use "warmup_num_steps": "auto"',
        )
    for key, ours, name in (
        (WARMUP, warmup, settings.name("warmup")),
        (LENGTH, run.total, "the run's length"),
    ):
        if (theirs := stated(keys, key)) not in (None, ours):
            _conflict(draft, where, key, f"{theirs:,}", name, f"{ours:,} steps")


def _conflict(draft: Draft, where: str, key: str, theirs: str, name: str, ours: str) -> None:
    draft.overridden(
        f"{name} gives {ours}, but {key} in {where} is {theirs}. The Trainer refuses to start"
        " while they differ.",
        f'use "{key.rpartition(".")[2]}": "auto"',
    )
