"""axolotl's YAML."""

import math

from ...settings.fields import Fields
from ...settings.quantities import count, word
from ...sources.values import Unknown
from .. import rows
from ..caveats import Caveat, Effect, heed
from ..deepspeed.link import follow_link
from ..hf.config import OF_THE_TRAINER, STREAMING, schedule_free_note, take_seq_len
from ..hf.trainer import ACCUM, DROP_LAST, MAX_STEPS
from ..keys import Key
from ..parallelism import gpus_per_model
from ..recipe import ConfigReader, Recipe, is_on
from ..splits import entries_of, keep_shard, slice_rows
from .schedule_keys import TYPE, read_schedule, read_warmup
from .trainer import BATCH, EPOCHS, LR

_COUNTED_BY_THE_TRAINER = ("grpo", "ebft")
_OWN_LOOPS = ("hatchery", "nemo_gym")
_SPLIT_INTO_SEVERAL_ROWS = ("completion", "pretrain", "_synthetic")
_CAVEATS = (
    Caveat("trainer_cls", Effect.OTHER_LOOP, "is a trainer of your own"),
    Caveat(
        "plugins",
        Effect.OTHER_LOOP,
        "holds one with its own loop or data",
        lambda plugins: any(name in str(plugins) for name in _OWN_LOOPS),
    ),
    Caveat("sample_packing_eff_est", Effect.OTHER_LOOP, "has the steps estimated from tokens"),
    *(
        Caveat(f"accelerator_config.{key}", Effect.OTHER_LOOP, "changes the batch behind its count")
        for key in ("gradient_accumulation_kwargs.num_steps", "split_batches")
    ),
    Caveat("sample_packing", Effect.HIDES_BATCHES),
    STREAMING,
    Caveat("pretraining_dataset", Effect.HIDES_BATCHES, "streams"),
    Caveat("rl", Effect.HIDES_BATCHES, applies=lambda kind: kind in _COUNTED_BY_THE_TRAINER),
    Caveat("dataset_exact_deduplication", Effect.HIDES_BATCHES),
    Caveat("loss_watchdog_threshold", Effect.AT_RUN_TIME, "may end the run early"),
    *OF_THE_TRAINER,
    *(
        Caveat(key, Effect.AT_RUN_TIME, "gives some weights another LR than this one")
        for key in ("embedding_lr", "embedding_lr_scale", "lr_groups", "loraplus_lr_ratio")
    ),
)
_ONE_PROCESS = Caveat("ddp", Effect.HIDES_BATCHES, "counts as on one GPU", lambda on: on is False)


def _read(recipe: Recipe) -> None:
    source = recipe.source
    rl, packing = source.read("rl", word, ""), is_on(source, "sample_packing")
    by_trainer = rl in _COUNTED_BY_THE_TRAINER
    recipe.use_trainer("hf" if by_trainer else "axolotl-packing" if packing else "axolotl")
    recipe.take(BATCH, ACCUM, DROP_LAST, LR, Key("optimizer", Fields.optimizer, default="adamw"))
    if not source.has(LR.name):
        recipe.set(Fields.lr, Unknown(f"{source.label(LR.name)} is absent"), LR.name)
    _refuse_as_it_does(recipe, rl, packing)
    _read_world(recipe)
    heed(recipe, _CAVEATS)
    if not source.has("fsdp", "fsdp_config"):
        heed(recipe, [_ONE_PROCESS])
    take_seq_len(recipe, "sequence_len")
    _read_datasets(recipe, is_sft=not rl)
    recipe.take_length(EPOCHS, MAX_STEPS)
    read_warmup(recipe, rl, by_trainer)
    read_schedule(recipe, rl)
    recipe.note(schedule_free_note)
    follow_link(recipe, TYPE)


def _refuse_as_it_does(recipe: Recipe, rl: str, packing: bool) -> None:
    source = recipe.source
    if batch := source.read("batch_size", count, None):
        if source.has(ACCUM.name):
            raise recipe.rejects("batch_size", f"batch_size beside {ACCUM.name}")
        if batch != recipe.value_of(BATCH):
            why = f"sizes the run without accumulating (use {ACCUM.name})"
            heed(recipe, [Caveat("batch_size", Effect.OTHER_LOOP, why)])
    if rl and packing:
        raise recipe.rejects("sample_packing", "sample_packing under rl")
    if source.get("val_set_size") and source.get("test_datasets"):
        raise recipe.rejects("val_set_size", "val_set_size beside test_datasets")


def _read_world(recipe: Recipe) -> None:
    source = recipe.source
    keys = [key for key in ("dp_shard_size", "dp_replicate_size") if source.has(key)]
    copies = math.prod(source.read(key, count, 1) for key in (*keys, "expert_parallel_size"))
    if keys and copies > 1:
        recipe.set(Fields.world_size, copies * gpus_per_model(source), keys[0])
    if is_on(source, "use_ray"):
        recipe.take(Key("ray_num_workers", Fields.world_size, default=1))


def _read_datasets(recipe: Recipe, is_sft: bool) -> None:
    source, entries = recipe.source, entries_of(recipe.source)
    for entry in entries:
        slice_rows(recipe, "datasets", entry.get("split"), len(entries))
        if not is_sft:
            continue
        if entry.get("type") in _SPLIT_INTO_SEVERAL_ROWS:
            reason = f"type: {entry['type']}, which makes its own rows,"
            rows.hide_count(recipe, "datasets", reason)
        if entry.get("shards") not in (None, 1):
            if len(entries) > 1:
                rows.hide_count(recipe, "datasets", "shards, in one of several datasets,")
            keep_shard(recipe, "shards", entry["shards"], entry.get("shards_idx") or 0)
    shards, index = source.get("dataset_shard_num"), source.get("dataset_shard_idx")
    if is_sft and shards and index is not None:
        keep_shard(recipe, "dataset_shard_num", shards, index)
    rows.hold_out(recipe, "val_set_size")


READER = ConfigReader(
    "axolotl",
    _read,
    leaves_text=True,
    signs="""base_model+datasets base_model+pretraining_dataset base_model+sequence_len
        sample_packing+micro_batch_size dataset_prepared_path""",
    shared_signs="base_model+micro_batch_size",
    keys_of="axolotl",
    ruled_out_by="data_path cutoff_len",
)
