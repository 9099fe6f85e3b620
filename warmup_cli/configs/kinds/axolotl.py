"""axolotl"""

import math
from fractions import Fraction

from ...core.errors import ImpossibleRun, InputError, shown
from ...core.quantities import count, rate_or_zero
from ...core.spelling import NO_WARMUP, Stretch
from ...core.warmup import steps_of
from .. import hf_keys
from ..deepspeed_keys import follow_link
from ..draft import Draft, Kind
from ..keys import Keys

_MODEL_PARALLEL = ("tensor_parallel_size", "context_parallel_size", "sequence_parallel_degree")
_UNKNOWN_SCHEDULES = ("lr_quadratic_warmup", "cosine_constant_lr_ratio", "jagged_restart_steps")
_DEFAULT_SHARE, _DEFAULT_MOST = Fraction(3, 100), 100


def _recognises(keys: Keys) -> bool:
    if keys.has("base_model") and keys.has("datasets", "pretraining_dataset"):
        return True
    others = (
        "base_model",
        "num_epochs",
        "lr_scheduler",
        "sample_packing",
        "gradient_accumulation_steps",
    )
    return keys.has("micro_batch_size") and keys.has(*others)


def _read(draft: Draft) -> None:
    keys = draft.keys
    packing = keys.is_on("sample_packing")
    draft.use_trainer("axolotl-packing" if packing else "axolotl")
    _read_batch(draft)
    draft.take("drop_last", "dataloader_drop_last")
    if packing and keys.has("eval_sample_packing") and not keys.has("dataloader_drop_last"):
        draft.put("drop_last", not keys.is_on("eval_sample_packing"), "eval_sample_packing")
    draft.take("lr", "learning_rate")
    if draft.get("lr") is None:
        draft.force(lr_missing=f"{keys.label('learning_rate')} is absent")
    hiding = {
        "sample_packing: true": packing,
        "streaming: true": keys.is_on("streaming"),
        "pretraining_dataset, which streams,": bool(keys.get("pretraining_dataset")),
        "rl: grpo": keys.word("rl") in ("grpo", "gdpo"),
    }
    if reason := next((reason for reason, holds in hiding.items() if holds), None):
        draft.hide(reason)
        hf_keys.take_seq_len(draft, "sequence_len")
    hf_keys.split_off_validation(draft, "val_set_size")
    draft.take_length("num_epochs", 1, "max_steps")
    _read_warmup(draft)
    _read_schedule(draft)
    follow_link(draft, "lr_scheduler")


def _read_batch(draft: Draft) -> None:
    keys = draft.keys
    draft.take("batch", "micro_batch_size", 1)
    if keys.has("batch_size") and not keys.has("gradient_accumulation_steps"):
        accum = keys.read("batch_size", count, 1) // draft.get("batch")
        draft.put(
            "accum", count(accum, keys.label("batch_size over micro_batch_size")), "batch_size"
        )
    else:
        draft.take("accum", "gradient_accumulation_steps", 1)
    tensor, context, old_context = (keys.read(key, count, 1) for key in _MODEL_PARALLEL)
    per_model, processes = tensor * max(context, old_context), draft.options.world_size
    if processes is None:
        copies = keys.read("dp_shard_size", count, 1) * keys.read("dp_replicate_size", count, 1)
        if copies > 1:
            draft.put(
                "world_size",
                copies,
                "dp_shard_size" if keys.has("dp_shard_size") else "dp_replicate_size",
            )
    elif per_model > 1:
        if processes % per_model:
            raise ImpossibleRun(
                f"--W counts every GPU here, so it must be a multiple of {per_model}, the tensor"
                f" and context parallelism in {keys.path}"
            )
        draft.force(world_size=processes // per_model)
        draft.note(
            f"tensor and context parallelism leave {processes // per_model} of the"
            f" {processes} processes data-parallel"
        )


def _read_warmup(draft: Draft) -> None:
    keys = draft.keys
    if draft.options.warmup:
        return
    if keys.read("warmup_steps", rate_or_zero, 0) and keys.read("warmup_ratio", rate_or_zero, 0):
        raise InputError(f"{keys.path}: axolotl refuses warmup_steps together with warmup_ratio")
    given = hf_keys.file_warmup(draft)
    key, warmup = given or ("warmup_ratio", Stretch("share", _DEFAULT_SHARE))
    if key == "warmup_ratio" and keys.has("warmup_steps"):
        draft.overridden(
            "warmup_ratio has no effect: warmup_steps (0) wins.", "remove warmup_steps"
        )
        key, warmup = "warmup_steps", NO_WARMUP
    run = draft.count()
    plain_steps = steps = steps_of(warmup, run, key)
    if key == "warmup_steps" and warmup.unit == "share":
        draft.note(
            "warmup_steps below 1 is read as a share, as transformers reads it; axolotl 0.18"
            " declares it whole"
        )
        steps = math.ceil(run.total * float(warmup.amount))
    elif warmup.unit == "share" and "steps" in draft.settings.origins:
        # The share is of the shorter of max_steps and the epochs.
        by_epochs = draft.steps_of_epochs("num_epochs", 1)
        if by_epochs is None:
            draft.note(
                "warmup is a share of max_steps only if num_epochs lasts that long; give the"
                " dataset's size to check"
            )
        steps = min(steps, int(float(warmup.amount) * (by_epochs or run.total)))
    if not given:
        steps = min(steps, _DEFAULT_MOST)
    if steps == 1:
        steps = 2
    draft.put("warmup", warmup if steps == plain_steps else Stretch("steps", steps), key)


def _read_schedule(draft: Draft) -> None:
    keys, key = draft.keys, "lr_scheduler"
    name = hf_keys.scheduler_type(keys, key, "cosine")
    unknown = next((other for other in _UNKNOWN_SCHEDULES if keys.get(other)), None)
    if (unknown or name == "rex") and not draft.options.sched:
        raise InputError(
            f"{keys.label(unknown or key)} selects a schedule of axolotl's own that is not known"
            f" here; looked for transformers' types and one_cycle. Give --sched for the counts"
        )
    if name == "one_cycle":
        run = draft.count()
        rise = draft.warmup_steps(run) / run.total
        arguments = {"pct_start": float(rise), **hf_keys.scheduler_kwargs(keys)}
        draft.use_schedule(
            "torch.OneCycleLR", key, arguments, {"pct_start": draft.settings.name("warmup")}
        )
        return
    floor = keys.read("cosine_min_lr_ratio", rate_or_zero, 0)
    if floor and name == "cosine":
        draft.put("min_lr", floor * draft.lr(), "cosine_min_lr_ratio")
        draft.use_schedule("hf.cosine_with_min_lr", key)
        return
    if floor:
        draft.overridden(
            f"cosine_min_lr_ratio has no effect: {key} is {shown(name)}.",
            f"use {key}: cosine, or remove cosine_min_lr_ratio",
        )
    hf_keys.use_scheduler_type(draft, key, name)


KIND = Kind("axolotl", "micro_batch_size or base_model", _recognises, _read, rank=2)
