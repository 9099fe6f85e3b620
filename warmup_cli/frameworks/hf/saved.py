"""The arguments that a Trainer saved: its training_args.bin, or their copy in TensorBoard."""

import re
from typing import Any

from ...settings.fields import Fields
from ...settings.quantities import count
from ...sources.source import Source
from ...sources.values import Unknown
from ..caveats import Caveat, Effect, heed
from ..others import sign_of
from ..recipe import ConfigReader, Recipe
from ..registry import reader_of
from ..trl.config import DEFAULT_LRS, TRAINER
from .config import READER
from .trainer import BATCH

_TRL_CLASS = re.compile(rf"(?:Unsloth|Axolotl)?({'|'.join(DEFAULT_LRS)})Config")
_PROCESSES = "distributed_state.num_processes"
_FILLED_BY_THE_TRAINER = ("warmup_max_lr", "warmup_num_steps", "total_num_steps")
_OF_SUBCLASSES = (
    Caveat("sample_packing", Effect.HIDES_BATCHES),
    *(
        Caveat(key, Effect.HIDES_SCHEDULE, "selects a scheduler of axolotl's own")
        for key in (
            "alternate_lr_scheduler_type",
            "cosine_min_lr_ratio",
            "cosine_constant_lr_ratio",
            "lr_quadratic_warmup",
            "relora_steps",
            "jagged_restart_steps",
        )
    ),
)


def as_config(saved: Source) -> tuple[ConfigReader, Source]:
    """The attributes as the keys that would have given them, and their reader."""
    document = saved.document
    data = {**document.data, "deepspeed": _deepspeed(saved)}
    if older_batch := data.pop("per_gpu_train_batch_size", None):
        data[BATCH.name] = older_batch
    if trl := _TRL_CLASS.fullmatch(document.saved_class):
        data[TRAINER] = trl[1]
    source = saved.files.with_document(saved.path, document._replace(data=data)).open(saved.path)
    reader = reader_of("trl") if trl or sign_of(source, reader_of("trl").signs) else READER

    def read(recipe: Recipe) -> None:
        recipe.kind = "saved run"
        reader.read(recipe)
        heed(recipe, _OF_SUBCLASSES)
        _take_world(recipe)
        if isinstance(saved.get("deepspeed"), str) and not saved.has("hf_deepspeed_config"):
            recipe.remark("the run's DeepSpeed file was not saved; a scheduler in it would win")

    return reader._replace(read=read), source


def _deepspeed(saved: Source) -> dict[str, Any] | None:
    """Its file is gone, but not its content. What had to agree with the arguments follows them."""
    config = saved.get("hf_deepspeed_config.config") or saved.get("deepspeed")
    if not isinstance(config, dict):
        return None
    kept = {key: config[key] for key in ("scheduler", "tensor_parallel") if key in config}
    scheduler = kept.get("scheduler")
    if isinstance(scheduler, dict) and isinstance(params := scheduler.get("params"), dict):
        filled = {key: "auto" for key in _FILLED_BY_THE_TRAINER if key in params}
        kept["scheduler"] = {**scheduler, "params": params | filled}
    return kept or None


def _take_world(recipe: Recipe) -> None:
    """One process with several GPUs gives each a batch."""
    source = recipe.source
    is_alone = source.get("local_rank") == -1 and source.has("_n_gpu")
    if processes := source.read(_PROCESSES, count, 1 if is_alone else None):
        gpus = source.get("_n_gpu")
        has_several = processes == 1 and isinstance(gpus, int) and gpus > 1
        key = "_n_gpu" if has_several else _PROCESSES
        recipe.set(Fields.world_size, count(gpus, key) if has_several else processes, key)
    else:
        reason = f"{source.path} does not hold the number of GPUs"
        recipe.set(Fields.world_size, Unknown(reason), _PROCESSES)
