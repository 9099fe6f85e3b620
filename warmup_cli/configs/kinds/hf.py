"""TrainingArguments, and the trainers built on it: TRL and LLaMA-Factory."""

import math

from ...core.errors import ImpossibleRun, InputError
from ...core.quantities import amount_or_zero, count
from ...core.run import split_batch
from ...core.spelling import NO_WARMUP
from .. import hf_keys
from ..deepspeed_keys import follow_link
from ..draft import Draft, Kind
from ..keys import Keys

BATCH, EPOCHS, TYPE = "per_device_train_batch_size", "num_train_epochs", "lr_scheduler_type"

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


def _recognises(keys: Keys) -> bool:
    if keys.has(BATCH, EPOCHS, TYPE) or _is_llama_factory(keys):
        return True
    foreign = keys.has(*_FOREIGN[BATCH], *_FOREIGN[EPOCHS])
    return keys.has("max_steps") and keys.has("learning_rate", "warmup_steps") and not foreign


def _is_llama_factory(keys: Keys) -> bool:
    return keys.has("finetuning_type", "cutoff_len") or (
        keys.has("stage") and keys.has("template", "dataset")
    )


def _is_grpo(keys: Keys) -> bool:
    return keys.has(
        "num_generations", "reward_funcs", "steps_per_generation", "generation_batch_size"
    )


def _read(draft: Draft) -> None:
    keys = draft.keys
    _refuse_foreign(draft, BATCH, "--B", bool(draft.options.batch))
    draft.use_trainer("hf")
    draft.take("batch", BATCH, 8)
    draft.take("accum", "gradient_accumulation_steps", 1)
    draft.take("drop_last", "dataloader_drop_last")
    draft.take("lr", "learning_rate", 1e-6 if _is_grpo(keys) else 5e-5)
    if (
        not keys.has("learning_rate")
        and not draft.options.lr
        and keys.has("dataset_name", "dataset_mixture")
        and not _is_grpo(keys)
    ):
        draft.force(
            lr_missing=(
                f"{keys.label('learning_rate')} is absent, and TRL's default differs by trainer"
            )
        )
    _read_dataset(draft)
    draft.take_length(EPOCHS, 3, "max_steps")
    _refuse_foreign(draft, EPOCHS, "--E", "epochs" not in draft.settings.origins)
    _read_warmup(draft)
    name = hf_keys.scheduler_type(keys, TYPE, "linear")
    stable_decay = name == "warmup_stable_decay" and _is_llama_factory(keys)
    hf_keys.use_scheduler_type(draft, TYPE, name, _thirds(draft) if stable_decay else None)
    follow_link(draft, TYPE)


def _refuse_foreign(draft: Draft, key: str, option: str, settled: bool) -> None:
    foreign = next((other for other in _FOREIGN[key] if draft.keys.has(other)), None)
    if foreign and not settled and not draft.keys.has(key):
        raise InputError(
            f"{draft.keys.label(foreign)} is not a Trainer key, and {key} is absent; give {option}"
        )


def _read_dataset(draft: Draft) -> None:
    keys = draft.keys
    hiding = next((f"{key}: true" for key in _HIDING if keys.is_on(key)), None)
    stage = keys.word("stage")
    if stage == "ppo" or (stage == "pt" and not keys.has("packing")):
        hiding = f"stage: {stage}" + (", which packs," if stage == "pt" else "")
    if hiding:
        draft.hide(hiding)
        hf_keys.take_seq_len(draft, "cutoff_len", "max_length", "max_seq_length")
    if not draft.get("samples"):
        return
    for key in ("max_samples", "max_train_samples"):
        if cap := keys.read(key, count, None):
            datasets = keys.get("dataset")
            several = len(datasets) > 1 if isinstance(datasets, list) else "," in str(datasets)
            if several:
                draft.note(f"{key} caps each dataset, so --N is taken as counted after that cap")
            else:
                draft.keep_samples(min(cap, draft.get("samples")), f"{key} {cap}")
    if (
        keys.has("dataset_mixture", "dataset_mixer")
        or keys.word("mix_strategy", "concat") != "concat"
    ):
        draft.note("the config mixes datasets, so --N is taken as the training rows of the mixture")
    hf_keys.split_off_validation(draft, "val_size")
    if _is_grpo(keys):
        _repeat_prompts(draft)


def _repeat_prompts(draft: Draft) -> None:
    """GRPO's sampler takes whole generation batches, and uses each for several passes."""
    keys = draft.keys
    per_pass = draft.get("batch") * (draft.get("world_size") or 1)
    generations, iterations = (
        keys.read("num_generations", count, 8),
        keys.read("num_iterations", count, 1),
    )
    passes = keys.read("steps_per_generation", count, split_batch(draft.settings)[0] or 1)
    completions = keys.read("generation_batch_size", count, per_pass * passes)
    if completions % per_pass or completions % generations:
        raise ImpossibleRun(
            f"{keys.path}: GRPO's generation batch, {completions}, must be a multiple of"
            f" num_generations ({generations}) and of B x W ({per_pass}); is --W right?"
        )
    prompts = draft.get("samples")
    rounds = prompts // (completions // generations)
    if not rounds:
        raise ImpossibleRun(f"{keys.path}: {prompts:,} prompts fill no generation batch")
    samples = rounds * completions * iterations
    draft.force(samples=samples)
    draft.note(
        f"num_generations {generations} turns {prompts:,} prompts into {samples:,} samples an epoch"
    )


def _read_warmup(draft: Draft) -> None:
    key, warmup = hf_keys.file_warmup(draft) or ("warmup_steps", NO_WARMUP)
    draft.put("warmup", warmup, key)
    ratio = draft.keys.read("warmup_ratio", amount_or_zero, 0)
    if ratio and key == "warmup_steps" and not draft.options.warmup:
        draft.overridden(
            f"warmup_ratio ({float(ratio):g}) has no effect: warmup_steps"
            f" ({float(warmup.amount):g}) wins.",
            "remove warmup_ratio, or warmup_steps",
        )


def _thirds(draft: Draft) -> dict[str, object]:
    """LLaMA-Factory holds for a third of what follows the warmup, and decays for the rest."""
    run = draft.count()
    rest = max(0, run.total - math.ceil(draft.warmup_steps(run)))
    return {"num_stable_steps": rest // 3, "num_decay_steps": rest - rest // 3}


KIND = Kind("transformers", f"{BATCH}, {EPOCHS} or {TYPE}", _recognises, _read, rank=1)
