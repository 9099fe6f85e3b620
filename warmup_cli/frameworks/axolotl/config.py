"""axolotl's YAML."""

import math
from collections.abc import Iterator
from fractions import Fraction

from ...core.errors import ImpossibleRun, InputError
from ...core.warmup import NO_WARMUP, Duration, Measure
from ...settings.fields import Fields
from ...settings.layers import Adjusted, Derived
from ...settings.merge import Settings
from ...settings.quantities import count, rate_or_zero, word
from ...settings.remarks import Edit, Fix, overridden, remove
from ...sources.source import Source
from ...sources.values import Call, Unit, Unknown
from ...wording import shown
from .. import rows
from ..deepspeed.link import follow_link
from ..hf.config import take_seq_len
from ..hf.schedule_keys import scheduler_kwargs, scheduler_type, set_floor, use_scheduler_type
from ..hf.trainer import ACCUM, DROP_LAST, MAX_STEPS, WARMUP_RATIO, WARMUP_STEPS
from ..recipe import ConfigReader, Recipe, is_on
from ..run import count_run
from .trainer import BATCH, EPOCHS, LR

_TYPE = "lr_scheduler"
_MODEL_PARALLEL = ("tensor_parallel_size", "context_parallel_size", "sequence_parallel_degree")
_UNKNOWN_SCHEDULES = ("lr_quadratic_warmup", "cosine_constant_lr_ratio", "jagged_restart_steps")
_DEFAULT_WARMUP, _MOST_DEFAULT_STEPS = Duration(Measure.SHARE, Fraction(3, 100)), 100


def _recognises(source: Source) -> bool:
    if source.has("base_model") and source.has("datasets", "pretraining_dataset"):
        return True
    others = ("base_model", EPOCHS.name, _TYPE, "sample_packing", ACCUM.name)
    return source.has(BATCH.name) and source.has(*others)


def _read(recipe: Recipe) -> None:
    source = recipe.source
    packing = is_on(source, "sample_packing")
    recipe.use_trainer("axolotl-packing" if packing else "axolotl")
    recipe.take(BATCH, ACCUM, DROP_LAST, LR)
    if source.has("batch_size") and not source.has(ACCUM.name):
        recipe.set(Fields.accum, Derived(lambda settings: _accum(source, settings)), "batch_size")
    _read_parallelism(recipe)
    if packing and source.has("eval_sample_packing") and not source.has(DROP_LAST.name):
        recipe.set(
            Fields.drop_last, not is_on(source, "eval_sample_packing"), "eval_sample_packing"
        )
    if not source.has(LR.name):
        recipe.set(Fields.lr, Unknown(f"{source.label(LR.name)} is absent"), LR.name)
    hiding = {
        "sample_packing: true": packing,
        "streaming: true": is_on(source, "streaming"),
        "pretraining_dataset, which streams,": bool(source.get("pretraining_dataset")),
        "rl: grpo": source.read("rl", word, "") in ("grpo", "gdpo"),
    }
    if reason := next((reason for reason, holds in hiding.items() if holds), None):
        rows.hide_count(recipe, reason)
        take_seq_len(recipe, "sequence_len")
    rows.hold_out(recipe, "val_set_size")
    recipe.take_length(EPOCHS, MAX_STEPS)
    _read_warmup(recipe)
    _read_schedule(recipe)
    follow_link(recipe, _TYPE)


def _accum(source: Source, settings: Settings) -> int:
    accum = source.read("batch_size", count, 1) // (settings.batch or 1)
    return count(accum, source.label("batch_size over micro_batch_size"))


def _read_parallelism(recipe: Recipe) -> None:
    source = recipe.source
    tensor, context, old_context = (source.read(key, count, 1) for key in _MODEL_PARALLEL)
    per_model = tensor * max(context, old_context)
    copies = source.read("dp_shard_size", count, 1) * source.read("dp_replicate_size", count, 1)
    if copies > 1:
        key = source.first(["dp_shard_size", "dp_replicate_size"]) or ""
        recipe.set(Fields.world_size, copies * per_model, key)

    def data_parallel(processes: int | None, settings: Settings) -> Adjusted:
        if processes is None or per_model == 1:
            return Adjusted(processes)
        if processes % per_model:
            raise ImpossibleRun(
                f"{settings.option(Fields.world_size)} counts every GPU here, so it must be a"
                f" multiple of {per_model}, the tensor and context parallelism in {source.path}"
            )
        return Adjusted(
            processes // per_model,
            f"tensor and context parallelism leave {processes // per_model} of the"
            f" {processes} processes data-parallel",
        )

    recipe.adjust(Fields.world_size, data_parallel)


def _read_warmup(recipe: Recipe) -> None:
    source = recipe.source
    key = WARMUP_STEPS if source.has(WARMUP_STEPS.name) else WARMUP_RATIO
    is_given = source.has(key.name)
    stated = recipe.value_of(key) if is_given else _DEFAULT_WARMUP
    is_share_of_run = key is WARMUP_STEPS and stated.measure is Measure.SHARE
    ratio_beside = key is WARMUP_STEPS and recipe.value_of(WARMUP_RATIO).amount

    def is_of_epochs(settings: Settings) -> bool:
        """Whether it is a share of the shorter of max_steps and the epochs."""
        is_share = stated.measure is Measure.SHARE and not is_share_of_run
        return is_share and recipe.holds(Fields.steps, settings)

    def warmup(settings: Settings) -> Duration:
        if ratio_beside and stated.amount:
            raise InputError(
                f"{source.path}: axolotl refuses warmup_steps together with warmup_ratio"
            )
        run = count_run(settings)
        plain_steps = steps = run.steps_of(stated, key.name)
        if is_share_of_run:
            steps = math.ceil(run.total * float(stated.amount))
        elif is_of_epochs(settings):
            by_epochs = recipe.steps_of_epochs(EPOCHS, settings) or run.total
            steps = min(steps, int(float(stated.amount) * by_epochs))
        if not is_given:
            steps = min(steps, _MOST_DEFAULT_STEPS)
        if steps == 1:
            steps = 2
        return stated if steps == plain_steps else Duration(Measure.STEPS, steps)

    def notes(settings: Settings) -> Iterator[str]:
        if is_share_of_run:
            yield (
                "warmup_steps below 1 is read as a share, as transformers reads it; axolotl 0.18"
                " declares it whole"
            )
        elif is_of_epochs(settings) and recipe.steps_of_epochs(EPOCHS, settings) is None:
            yield (
                "warmup is a share of max_steps only if num_epochs lasts that long; give the"
                " dataset's size to check"
            )

    origin = source.origin(key.name, key.unit)
    recipe.set(Fields.warmup, Derived(warmup), origin)
    recipe.observe(notes, about=Fields.warmup)
    if ratio_beside:
        message = "warmup_ratio has no effect: warmup_steps (0) wins."
        recipe.remark(overridden(origin, message, remove(origin)), about=Fields.warmup)


def _read_schedule(recipe: Recipe) -> None:
    source = recipe.source
    name = scheduler_type(source, _TYPE, "cosine")
    floor_origin = source.origin("cosine_min_lr_ratio", Unit.SHARE_OF_LR)
    floor = source.read(floor_origin.key, rate_or_zero, 0)
    if name == "one_cycle":
        recipe.set(Fields.sched, Derived(lambda settings: _one_cycle(source, settings)), _TYPE)
    elif floor and name == "cosine":
        set_floor(recipe, floor, floor_origin)
        recipe.set(Fields.sched, Call("hf.cosine_with_min_lr"), _TYPE)
    else:
        use_scheduler_type(recipe, _TYPE, name)
        if floor:
            edit = Edit(source.origin(_TYPE), "cosine")
            message = f"cosine_min_lr_ratio has no effect: {_TYPE} is {shown(name)}."
            fix = Fix(f"use {edit}, or remove cosine_min_lr_ratio", [edit])
            recipe.remark(overridden(floor_origin, message, fix))
    unknown = next((other for other in _UNKNOWN_SCHEDULES if source.get(other)), None)
    if unknown or name == "rex":

        def refuse(settings: Settings) -> None:
            raise InputError(
                f"{source.label(unknown or _TYPE)} selects a schedule of axolotl's own that is not"
                " known here; looked for transformers' types and one_cycle. Give"
                f" {settings.option(Fields.sched)} for the counts"
            )

        recipe.set(Fields.sched, Derived(refuse), _TYPE)


def _one_cycle(source: Source, settings: Settings) -> Call:
    run, warmup = count_run(settings), settings.origin(Fields.warmup)
    rise = run.steps_of(settings.warmup or NO_WARMUP, warmup.key) / run.total
    arguments = {"pct_start": float(rise), **scheduler_kwargs(source)}
    return Call("torch.OneCycleLR", keywords=arguments, origins={"pct_start": warmup})


READER = ConfigReader(
    "axolotl", signs="micro_batch_size or base_model", recognises=_recognises, read=_read
)
