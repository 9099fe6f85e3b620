"""TrainingArguments, and the trainers built on it: TRL and LLaMA-Factory."""

import math

from ...core.errors import ImpossibleRun, InputError
from ...core.warmup import NO_WARMUP, Measure
from ...settings.fields import Fields
from ...settings.layers import Adjusted, Derived
from ...settings.merge import Settings
from ...settings.quantities import count, word
from ...settings.remarks import overridden, remove
from ...sources.source import Source
from ...sources.values import Unknown
from .. import rows
from ..deepspeed.link import follow_link
from ..keys import Key
from ..recipe import ConfigReader, Recipe, is_on
from ..run import count_run, split_batch
from .schedule_keys import scheduler_type, use_scheduler_type
from .trainer import ACCUM, BATCH, DROP_LAST, EPOCHS, LR, MAX_STEPS, WARMUP_RATIO, WARMUP_STEPS

TYPE = "lr_scheduler_type"

# Other scripts' names. Beside one of these, the Trainer's default would be a guess.
_FOREIGN = {
    BATCH: ("batch_size", "train_batch_size"),
    EPOCHS: ("num_epochs", "epochs", "max_epochs"),
}
_HIDING = (
    "packing",
    "neat_packing",
    "streaming",
    "dataset_streaming",
    "accelerator_config.split_batches",
)


def _recognises(source: Source) -> bool:
    if source.has(BATCH.name, EPOCHS.name, TYPE) or _is_llama_factory(source):
        return True
    foreign = source.has(*_FOREIGN[BATCH], *_FOREIGN[EPOCHS])
    return source.has("max_steps") and source.has("learning_rate", "warmup_steps") and not foreign


def _is_llama_factory(source: Source) -> bool:
    return source.has("finetuning_type", "cutoff_len") or (
        source.has("stage") and source.has("template", "dataset")
    )


def _is_grpo(source: Source) -> bool:
    return source.has(
        "num_generations", "reward_funcs", "steps_per_generation", "generation_batch_size"
    )


def _read(recipe: Recipe) -> None:
    source = recipe.source
    recipe.use_trainer("hf")
    recipe.take(BATCH, ACCUM, DROP_LAST, LR._replace(default=1e-6) if _is_grpo(source) else LR)
    if (
        not source.has(LR.name)
        and source.has("dataset_name", "dataset_mixture")
        and not _is_grpo(source)
    ):
        reason = f"{source.label(LR.name)} is absent, and TRL's default differs by trainer"
        recipe.set(Fields.lr, Unknown(reason), LR.name)
    _read_dataset(recipe)
    recipe.take_length(EPOCHS, MAX_STEPS)
    for key in _FOREIGN:
        _refuse_foreign(recipe, key)
    _read_warmup(recipe)
    name = scheduler_type(source, TYPE, "linear")
    stable_decay = name == "warmup_stable_decay" and _is_llama_factory(source)
    use_scheduler_type(recipe, TYPE, name, _thirds if stable_decay else None)
    follow_link(recipe, TYPE)


def _refuse_foreign(recipe: Recipe, key: Key) -> None:
    source, field = recipe.source, key.field
    foreign = source.first(_FOREIGN[key])
    if not foreign or source.has(key.name) or field not in recipe.given:
        return

    def refuse(settings: Settings) -> None:
        raise InputError(
            f"{source.label(foreign)} is not a Trainer key, and {key.name} is absent; give"
            f" {settings.option(field)}"
        )

    recipe.set(field, Derived(refuse), key.name)


def _read_dataset(recipe: Recipe) -> None:
    source = recipe.source
    hiding = next((f"{key}: true" for key in _HIDING if is_on(source, key)), None)
    stage = source.read("stage", word, "")
    if stage == "ppo":
        hiding = "stage: ppo"
    elif stage == "pt" and not source.has("packing"):
        hiding = "stage: pt, which packs,"
    if hiding:
        rows.hide_count(recipe, hiding)
        take_seq_len(recipe, "cutoff_len", "max_length", "max_seq_length")
        return
    for key in ("max_samples", "max_train_samples"):
        _cap_rows(recipe, key)
    mixed = source.read("mix_strategy", word, "concat") != "concat"
    if mixed or source.has("dataset_mixture", "dataset_mixer"):
        rows.note_on_rows(
            recipe, "the config mixes datasets, so {N} is taken as the training rows of the mixture"
        )
    rows.hold_out(recipe, "val_size")
    if _is_grpo(source):
        rows.change_rows(recipe, lambda prompts, settings: _repeated(source, prompts, settings))


def take_seq_len(recipe: Recipe, *keys: str) -> None:
    """Packed rows are full, so their length turns tokens into steps."""
    if (key := recipe.source.first(keys)) is None:
        return

    def if_counting_tokens(settings: Settings) -> int | None:
        warmup = settings.given(Fields.warmup)
        in_tokens = warmup and getattr(warmup.value, "measure", None) is Measure.TOKENS
        return recipe.source.read(key, count, None) if settings.tokens or in_tokens else None

    recipe.set(Fields.seq_len, Derived(if_counting_tokens), key)


def _cap_rows(recipe: Recipe, key: str) -> None:
    cap, datasets = recipe.source.read(key, count, 0), recipe.source.get("dataset")
    if not cap:
        return
    if len(datasets) > 1 if isinstance(datasets, list) else "," in str(datasets):
        rows.note_on_rows(
            recipe, f"{key} caps each dataset, so {{N}} is taken as counted after that cap"
        )
    else:
        rows.keep_rows(recipe, f"{key} {cap}", lambda rows, _: min(cap, rows))


def _repeated(source: Source, prompts: int, settings: Settings) -> Adjusted:
    """GRPO's sampler takes whole generation batches, and uses each for several passes."""
    per_pass = (settings.batch or 1) * (settings.world_size or 1)
    generations = source.read("num_generations", count, 8)
    passes = source.read("steps_per_generation", count, split_batch(settings)[0] or 1)
    completions = source.read("generation_batch_size", count, per_pass * passes)
    if completions % per_pass or completions % generations:
        raise ImpossibleRun(
            f"{source.path}: GRPO's generation batch, {completions}, must be a multiple of"
            f" num_generations ({generations}) and of B x W ({per_pass}); is"
            f" {settings.option(Fields.world_size)} right?"
        )
    rounds = prompts // (completions // generations)
    if not rounds:
        raise ImpossibleRun(f"{source.path}: {prompts:,} prompts fill no generation batch")
    samples = rounds * completions * source.read("num_iterations", count, 1)
    return Adjusted(
        samples,
        f"num_generations {generations} turns {prompts:,} prompts into {samples:,} samples an"
        " epoch",
    )


def _read_warmup(recipe: Recipe) -> None:
    source = recipe.source
    steps, share = recipe.value_of(WARMUP_STEPS).amount, recipe.value_of(WARMUP_RATIO).amount
    by_ratio = not steps and (
        share or source.first(["warmup_steps", "warmup_ratio"]) == "warmup_ratio"
    )
    recipe.take(WARMUP_RATIO if by_ratio else WARMUP_STEPS)
    if steps and share:
        origin = source.origin(WARMUP_RATIO.name)
        message = (
            f"warmup_ratio ({float(share):g}) has no effect: warmup_steps ({float(steps):g}) wins."
        )
        problem = overridden(origin, message, remove(origin, otherwise=WARMUP_STEPS.name))
        recipe.remark(problem, about=Fields.warmup)


def _thirds(settings: Settings) -> dict[str, object]:
    """LLaMA-Factory holds for a third of what follows the warmup, and decays for the rest."""
    run = count_run(settings)
    warmup = run.steps_of(settings.warmup or NO_WARMUP, settings.name(Fields.warmup))
    rest = max(0, run.total - math.ceil(warmup))
    return {"num_stable_steps": rest // 3, "num_decay_steps": rest - rest // 3}


READER = ConfigReader(
    "transformers",
    signs=f"{BATCH.name}, {EPOCHS.name} or {TYPE}",
    recognises=_recognises,
    read=_read,
)
