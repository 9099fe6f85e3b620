"""TRL's configs. The trainer is named on the command line, so only their keys can show it."""

from ...core.errors import NotRead
from ...settings.fields import Fields
from ...settings.quantities import word
from ...sources.source import Source
from ...sources.values import Unknown
from .. import rows
from ..caveats import Caveat, Effect, heed
from ..deepspeed.link import follow_link
from ..hf.config import (
    is_dump,
    read_arguments,
    read_keys_of_scripts,
    require_training,
)
from ..hf.schedule_keys import TYPE, use_scheduler_type
from ..hf.trainer import BATCH, EPOCHS, LR
from ..hf.warmup_keys import take_warmup
from ..keys import Key
from ..recipe import ConfigReader, Recipe
from ..splits import entries_of, slice_rows
from .generation import repeat_prompts

TRAINER = "trl_trainer"  # no key of TRL's: a script names the class, and a command its subcommand
DEFAULT_LRS = {
    **dict.fromkeys(("DPO", "KTO", "ORPO", "CPO", "GRPO", "RLOO"), 1e-6),
    "SFT": 2e-5,
    "Reward": 1e-4,
    "BCO": 5e-7,
    "PRM": 1e-5,
}
_GENERATIONS = {"GRPO": 8, "RLOO": 2}
_OF_GRPO_OR_RLOO = (
    "num_generations",
    "reward_funcs",
    "reward_model_name_or_path",
    "steps_per_generation",
    "generation_batch_size",
)
_OF_GRPO = ("scale_rewards", "importance_sampling_level", "top_entropy_quantile")
_GRPO_LOSSES = ("grpo", "dr_grpo", "dapo", "bnpo", "cispo", "sapo", "luspo", "vespo")
_OF_RLOO = ("normalize_advantages", "reward_clip_range")
_OF_DATA = ("dataset_name", "datasets", "dataset_mixture", "dataset_mixer", "dataset_text_field")


def _other_loop(trainer: str, *keys: str) -> list[Caveat]:
    return [Caveat(key, Effect.OTHER_LOOP, f"shows {trainer}") for key in keys]


_CAVEATS = (
    *_other_loop("a PPO trainer", "total_episodes", "num_ppo_epochs", "num_mini_batches", "rloo_k"),
    *_other_loop(
        "an experimental trainer", "max_staleness", "use_uld_loss", "generate_from_teacher"
    ),
    Caveat("dataset_streaming", Effect.HIDES_BATCHES),
    Caveat("teacher_model_name_or_path", Effect.HIDES_BATCHES, "brings a sampler of its own"),
    Caveat("desirable_weight", Effect.AT_RUN_TIME, "shows KTO, which counts a paired row as two"),
)


def _read(recipe: Recipe) -> None:
    source = recipe.source
    require_training(recipe, "output_dir", TRAINER)
    read_arguments(recipe)
    heed(recipe, _CAVEATS)
    recipe.take(Key("num_processes", Fields.world_size))
    _read_datasets(recipe)
    read_keys_of_scripts(recipe)
    generations = _default_generations(source)
    if named := source.read(TRAINER, word, ""):
        _read_named_trainer(recipe, named)
    elif generations or source.has(*_OF_GRPO_OR_RLOO):
        recipe.take(LR._replace(default=1e-6))
        _read_generation(recipe, generations)
    else:
        if source.has("max_completion_length") and not source.has("beta"):
            rows.hide_count(
                recipe, "max_completion_length", "max_completion_length, which GRPO has,"
            )
        if not source.has(LR.name):
            reason = f"{source.label(LR.name)} is absent, and TRL's default differs by trainer"
            recipe.set(Fields.lr, Unknown(reason), LR.name)
    take_warmup(recipe)
    use_scheduler_type(recipe, TYPE)
    follow_link(recipe, TYPE, is_dump(source))


def _read_named_trainer(recipe: Recipe, name: str) -> None:
    if name not in DEFAULT_LRS:
        place = recipe.source.origin(TRAINER).place
        raise NotRead(
            f"{place}: TRL's {name[:40]} trainer has its own loop, which is not read here"
        )
    recipe.take(LR._replace(default=DEFAULT_LRS[name]))
    if name in _GENERATIONS:
        repeat_prompts(recipe, _GENERATIONS[name])
    if name == "KTO":
        recipe.remark("KTO counts a paired row as two")


def _default_generations(source: Source) -> int | None:
    if (
        source.has(*_OF_GRPO)
        or source.read("loss_type", lambda value, name: value, "") in _GRPO_LOSSES
    ):
        return 8
    return 2 if source.has(*_OF_RLOO) else None


def _read_generation(recipe: Recipe, default: int | None) -> None:
    if default or recipe.source.has("num_generations"):
        repeat_prompts(recipe, default or 1)
    else:
        reason = "the absence of num_generations, which is 8 under GRPO and 2 under RLOO,"
        rows.hide_count(recipe, "num_generations", reason)


def _read_datasets(recipe: Recipe) -> None:
    source, entries = recipe.source, entries_of(recipe.source)
    if source.has("dataset_mixture", "dataset_mixer"):
        rows.note_on_rows(
            recipe, "the config mixes datasets, so {N} is taken as the training rows of the mixture"
        )
        return
    for entry in entries:
        slice_rows(recipe, "datasets", entry.get("split"), len(entries))
    if len(entries) > 1 and any(entry.get("fraction") for entry in entries):
        rows.hide_count(recipe, "datasets", "the fraction of each dataset")
    if entries:
        rows.hold_out(recipe, "test_split_size")
    else:
        slice_rows(recipe, "dataset_train_split", source.get("dataset_train_split"))


_SHOW_TRL = (
    *_OF_DATA,
    *_OF_GRPO_OR_RLOO,
    *_OF_GRPO,
    "max_completion_length",
    "use_peft",
    "loss_type",
    "teacher_model_name_or_path",
    "total_episodes",
)

READER = ConfigReader(
    "TRL",
    _read,
    leaves_text=True,
    signs=" ".join(f"{key}+{BATCH.name}" for key in _SHOW_TRL),
    shared_signs=" ".join(
        f"{key}+{other}"
        for key in _SHOW_TRL
        for other in (EPOCHS.name, TYPE.name, "model_name_or_path")
    ),
)
