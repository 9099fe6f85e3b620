"""ms-swift's configs, and the args.json that it saves."""

import re

from ...core.exact import ceil_div
from ...settings.fields import Fields
from ...settings.layers import Derived
from ...settings.merge import Settings
from ...settings.quantities import count, rate_or_zero, word
from ...sources.source import Source
from .. import rows
from ..caveats import Caveat, Effect, heed
from ..deepspeed.link import follow_link
from ..hf.config import PACKING, STREAMING, is_dump, read_arguments, require_training, take_seq_len
from ..hf.schedule_keys import TYPE, use_scheduler_type
from ..hf.trainer import ACCUM, BATCH, LR, WARMUP_RATIO, WARMUP_STEPS
from ..recipe import ConfigReader, Recipe
from ..trl.generation import repeat_prompts

_TYPE = TYPE._replace(default="cosine")
_DEFAULT_GLOBAL_BATCH = 16
_BUILT_IN_DEEPSPEED = re.compile(r"zero[0-3](_offload)?")  # none has a scheduler
_SAMPLED = re.compile(r"#(\d{1,18})$")
_WITH_ITS_SAMPLER = ("", "dpo")  # the other kinds of RLHF use the Trainer's
_CAVEATS = (
    Caveat("rlhf_type", Effect.OTHER_LOOP, "has a loop of its own", lambda kind: kind == "ppo"),
    Caveat("max_epochs", Effect.AT_RUN_TIME, "stops the run there; the schedule keeps this length"),
    PACKING,
    STREAMING,
    Caveat("rlhf_type", Effect.HIDES_BATCHES, "has its own sampler", lambda kind: kind == "gkd"),
    Caveat("truncation_strategy", Effect.HIDES_BATCHES, applies=lambda how: how == "split"),
    Caveat("interleave_prob", Effect.HIDES_BATCHES),
    Caveat("cached_dataset", Effect.HIDES_BATCHES),
    Caveat("early_stop_interval", Effect.AT_RUN_TIME, "may end the run early"),
    *(
        Caveat(key, Effect.AT_RUN_TIME, "gives some weights another LR than this one")
        for key in ("vit_lr", "aligner_lr", "lorap_lr_ratio")
    ),
)
_GALORE = Caveat("use_galore", Effect.HIDES_SCHEDULE, "may build a scheduler of its own")


def _read(recipe: Recipe) -> None:
    source = recipe.source
    if not (source.has("dataset") and source.has("tuner_type", "train_type", "rlhf_type")):
        require_training(recipe)
    rlhf = source.read("rlhf_type", word, "")
    tuner = source.read(source.first(["tuner_type", "train_type", "sft_type"]) or "", word, "lora")
    read_arguments(
        recipe, BATCH._replace(default=1), LR._replace(default=1e-5 if tuner == "full" else 1e-4)
    )
    if not source.has(ACCUM.name) and rlhf != "grpo":
        recipe.set(Fields.accum, Derived(_default_accum), ACCUM.name)
    if processes := source.read("ENV.NPROC_PER_NODE", count, None):
        nodes = source.read("ENV.NNODES", count, 1)
        recipe.set(Fields.world_size, processes * nodes, "ENV.NPROC_PER_NODE")
    heed(recipe, _CAVEATS)
    take_seq_len(recipe, "packing_length", "max_length")
    _read_datasets(recipe)
    _read_sampler(recipe, rlhf)
    _read_warmup(recipe)
    use_scheduler_type(recipe, _TYPE)
    heed(recipe, [_GALORE])
    if not _BUILT_IN_DEEPSPEED.fullmatch(str(source.get("deepspeed"))):
        follow_link(recipe, _TYPE, is_dump(source))


def _default_accum(settings: Settings) -> int:
    gpus = settings.before_adjustments(Fields.world_size) or 1
    return ceil_div(_DEFAULT_GLOBAL_BATCH, (settings.batch or 1) * gpus)


def _read_datasets(recipe: Recipe) -> None:
    """`name#500` takes exactly 500 rows. The validation split is made of each dataset apart."""
    source = recipe.source
    names = source.get("dataset")
    names = names if isinstance(names, list) else str(names or "").split()
    sampled = [int(found[1]) for name in names if (found := _SAMPLED.search(str(name)))]
    share = _validation_share(source)

    def less_validation(rows: int) -> int:
        return rows - max(1, int(rows * share)) if share else rows

    if sampled and len(sampled) == len(names):
        total = sum(sampled)
        recipe.set(Fields.samples, total, "dataset")
        why = "the #count of each dataset" + (", less split_dataset_ratio," if share else "")
        rows.keep_rows(recipe, why, lambda rows, _: sum(map(less_validation, sampled)))
    elif sampled:
        rows.hide_count(recipe, "dataset", "a #count on only some of the datasets")
    elif share and len(names) > 1:
        rows.hide_count(
            recipe, "split_dataset_ratio", "split_dataset_ratio, which splits each dataset,"
        )
    elif share:
        rows.keep_rows(
            recipe, f"split_dataset_ratio {share:g}", lambda rows, _: less_validation(rows)
        )


def _validation_share(source: Source) -> float:
    strategy = source.get(source.first(["eval_strategy", "save_strategy"]) or "")
    never_evaluates = strategy is False or strategy == "no"  # YAML reads a bare no as false
    share = source.read("split_dataset_ratio", rate_or_zero, 0.0)
    return 0.0 if source.get("val_dataset") or never_evaluates else share


def _read_sampler(recipe: Recipe, rlhf: str) -> None:
    in_sequence = recipe.source.read("sequence_parallel_size", count, 1) > 1
    if in_sequence and rlhf not in _WITH_ITS_SAMPLER:
        rows.hide_count(
            recipe, "sequence_parallel_size", f"sequence_parallel_size under {rlhf[:20]}"
        )
    elif rlhf == "grpo":
        repeat_prompts(recipe, default_generations=8)
    elif rlhf in _WITH_ITS_SAMPLER:

        def evenly(rows: int, settings: Settings) -> int:
            world = settings.world_size or 1
            return (ceil_div(rows, world) if in_sequence else rows // world) * world

        rows.keep_rows(recipe, "an equal share for each process", evenly)


def _read_warmup(recipe: Recipe) -> None:
    """It converts the ratio itself, so that works in every version of transformers."""
    steps, ratio = (recipe.value_of(key) for key in (WARMUP_STEPS, WARMUP_RATIO))
    if steps.amount and ratio.amount and steps != ratio:
        raise recipe.rejects(WARMUP_RATIO.name, "warmup_ratio beside warmup_steps")
    recipe.take(WARMUP_RATIO if ratio.amount else WARMUP_STEPS)


READER = ConfigReader(
    "ms-swift",
    _read,
    signs="""tuner_type rlhf_type split_dataset_ratio swift_version model_author
        train_type+model+dataset lora_rank+model+dataset+torch_dtype
        train_type+per_device_train_batch_size+model""",
)
