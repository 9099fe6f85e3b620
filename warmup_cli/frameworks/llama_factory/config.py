"""LLaMA-Factory's YAML."""

import math

from ...core.errors import NoSetup
from ...core.warmup import NO_WARMUP
from ...settings.fields import Fields
from ...settings.merge import Settings
from ...settings.quantities import flag, word
from ...sources.source import Source
from .. import rows
from ..caveats import Caveat, Effect, heed
from ..deepspeed.link import follow_link
from ..hf.config import (
    PACKING,
    STREAMING,
    cap_rows,
    is_dump,
    read_arguments,
    require_training,
    take_seq_len,
)
from ..hf.schedule_keys import TYPE, use_scheduler_type
from ..hf.warmup_keys import take_warmup
from ..recipe import ConfigReader, Recipe, is_on
from ..run import count_run

_CAVEATS = (
    Caveat("stage", Effect.OTHER_LOOP, "has a loop of its own", lambda stage: stage == "ppo"),
    Caveat("use_mca", Effect.OTHER_LOOP, "trains with Megatron"),
    Caveat("use_megatron_bridge", Effect.OTHER_LOOP, "trains with Megatron"),
    Caveat("use_hyper_parallel", Effect.HIDES_BATCHES, "has a loader of its own"),
    STREAMING,
    Caveat("tokenized_path", Effect.AT_RUN_TIME, "replaces the dataset if it already holds one"),
    Caveat("loraplus_lr_ratio", Effect.AT_RUN_TIME, "gives some weights another LR than this one"),
    Caveat("early_stopping_steps", Effect.AT_RUN_TIME, "may end the run early"),
)
_PACKED = (PACKING, Caveat("neat_packing", Effect.HIDES_BATCHES))
_UNEVEN_MIX = Caveat(
    "mix_strategy",
    Effect.HIDES_BATCHES,
    "repeats or cuts datasets",
    lambda strategy: strategy in ("interleave_under", "interleave_over"),
)


def _read(recipe: Recipe) -> None:
    source = recipe.source
    if not source.read("do_train", flag, not source.has("do_predict", "export_dir")):
        raise NoSetup(f"{source.path} is for {recipe.name}, but does not set do_train")
    require_training(recipe, "do_train")
    read_arguments(recipe)
    heed(recipe, _CAVEATS)
    _refuse_as_it_does(recipe)
    _read_dataset(recipe)
    take_warmup(recipe, ratio_may_be_gone=False)  # it pins transformers to versions that have it
    use_scheduler_type(recipe, TYPE, wsd_defaults=_thirds)
    follow_link(recipe, TYPE, is_dump(source))


def _refuse_as_it_does(recipe: Recipe) -> None:
    source = recipe.source
    if source.get("val_size") and source.has("eval_dataset"):
        raise recipe.rejects("val_size", "val_size beside eval_dataset")
    if is_on(source, "streaming") and source.has("max_samples"):
        raise recipe.rejects("max_samples", "max_samples beside streaming")


def _read_dataset(recipe: Recipe) -> None:
    source = recipe.source
    stage, datasets = source.read("stage", word, "sft"), _number_of_datasets(source)
    if stage == "pt" and not source.has("packing"):
        rows.hide_count(recipe, "stage", "stage: pt, which packs,")
    if stage in ("pt", "sft"):  # the others ignore packing
        heed(recipe, _PACKED)
    if datasets > 1:
        heed(recipe, [_UNEVEN_MIX])
    take_seq_len(recipe, "cutoff_len")
    cap_rows(recipe, "max_samples", datasets)
    rows.hold_out(recipe, "val_size")


def _number_of_datasets(source: Source) -> int:
    names = source.get("dataset")
    listed = names if isinstance(names, list) else str(names).split(",")
    return len({str(name).strip() for name in listed})


def _thirds(settings: Settings) -> dict[str, object]:
    """It holds for a third of what follows the warmup, and decays for the rest."""
    run = count_run(settings)
    warmup = run.steps_of(settings.warmup or NO_WARMUP, settings.name(Fields.warmup))
    rest = max(0, run.total - math.ceil(warmup))
    return {"num_stable_steps": rest // 3, "num_decay_steps": rest - rest // 3}


READER = ConfigReader(
    "LLaMA-Factory",
    _read,
    signs="""finetuning_type neat_packing stage+template+dataset stage+cutoff_len
        cutoff_len+template stage+dataset+per_device_train_batch_size
        cutoff_len+per_device_train_batch_size""",
)
