"""TrainingArguments. The frameworks that are built on it read their files with these steps."""

from collections.abc import Iterator

from ...core.errors import NoSetup
from ...core.warmup import Measure
from ...settings.fields import Fields
from ...settings.layers import Adjusted, Derived
from ...settings.merge import Settings
from ...settings.quantities import count, literal
from ...settings.remarks import Edit, Rejected
from ...sources.source import Source
from .. import rows
from ..caveats import Caveat, Effect, heed, is_above_one
from ..deepspeed.link import follow_link
from ..keys import Key
from ..recipe import ConfigReader, Recipe, is_on
from ..run import count_run
from .schedule_keys import TYPE, use_scheduler_type
from .trainer import ACCUM, BATCH, DROP_LAST, EPOCHS, LR, MAX_STEPS
from .warmup_keys import take_warmup

OPTIMIZER = Key("optim", Fields.optimizer, default="adamw")
_ACCELERATOR = "accelerator_config"

# Keys that several frameworks share, or that scripts often add, by what they do to a dataset.
PACKING = Caveat("packing", Effect.HIDES_BATCHES)
STREAMING = Caveat("streaming", Effect.HIDES_BATCHES)
OF_THE_TRAINER = (
    Caveat("parallelism_config.sp_size", Effect.HIDES_BATCHES, applies=is_above_one),
    Caveat(
        "train_sampling_strategy",
        Effect.HIDES_BATCHES,
        applies=lambda name: name not in ("random", "sequential", "group_by_length"),
    ),
    Caveat("auto_find_batch_size", Effect.AT_RUN_TIME, "may shrink the batch, and so add steps"),
    Caveat("resume_from_checkpoint", Effect.AT_RUN_TIME, "is set; the plan is of the whole run"),
    Caveat("early_stopping_patience", Effect.AT_RUN_TIME, "may end the run early"),
)
_OF_SCRIPTS = (
    PACKING,
    STREAMING,
    Caveat("block_size", Effect.HIDES_BATCHES, "regroups the text"),
    Caveat("validation_split_percentage", Effect.AT_RUN_TIME, "may hold rows out of the dataset"),
    *(
        Caveat(key, Effect.HIDES_BATCHES, "holds out rows in the script's own way")
        for key in ("val_ratio", "val_split", "validation_split", "test_size", "train_test_split")
    ),
)
_OF_ACCELERATE = (Caveat("even_batches", Effect.HIDES_BATCHES, applies=lambda even: even is False),)


def read_arguments(recipe: Recipe, *defaults: Key) -> None:
    """The batch, the length and the LR. `defaults` are the keys whose default differs."""
    source = recipe.source
    if literal(source.get(MAX_STEPS.name)) == 0:
        why = "the Trainer stops after one step if max_steps is 0; -1 leaves it unset"
        raise Rejected(why, source.origin(MAX_STEPS.name))
    recipe.use_trainer("hf")
    recipe.take(BATCH, ACCUM, DROP_LAST, LR, OPTIMIZER, *defaults)
    recipe.take_length(EPOCHS, MAX_STEPS, is_dump(source))
    _read_accelerator(recipe)
    heed(recipe, OF_THE_TRAINER)
    recipe.note(_count_of_older_versions, about=Fields.trainer)
    recipe.note(schedule_free_note)


def require_training(recipe: Recipe, *other_signs: str) -> None:
    """A framework's files for inference or export have many of the same keys."""
    keys = (BATCH, EPOCHS, MAX_STEPS, LR, TYPE)
    if not recipe.source.has(*(key.name for key in keys), *other_signs):
        raise NoSetup(f"{recipe.file} is for {recipe.name}, but sets up no training run")


def is_dump(source: Source) -> bool:
    """Whether it holds every argument, so that a default in it was not asked for."""
    return source.has("adam_beta1") and source.has("adam_beta2") and source.has("weight_decay")


def _read_accelerator(recipe: Recipe) -> None:
    source = recipe.source
    _read_split_batches(recipe, source)  # once an argument of its own
    if not source.get(_ACCELERATOR):
        return
    accelerator = source.linked(_ACCELERATOR)
    heed(recipe, _OF_ACCELERATE, accelerator)
    _read_split_batches(recipe, accelerator)
    key = "gradient_accumulation_kwargs.num_steps"
    # The Trainer sets it back to 1, and so it is in a dump.
    if (accum := accelerator.read(key, count, 1)) > 1:
        if source.read(ACCUM.name, count, 1) > 1:
            raise recipe.rejects(ACCUM.name, f"{ACCUM.name} beside {_ACCELERATOR}'s num_steps")
        recipe.set(Fields.accum, accum, accelerator.origin(key))


def _read_split_batches(recipe: Recipe, source: Source) -> None:
    if is_on(source, "split_batches"):
        note = "under split_batches the processes share each batch, so they count as one"
        recipe.adjust(Fields.world_size, lambda gpus, settings: Adjusted(1, note))


def _count_of_older_versions(settings: Settings) -> Iterator[str]:
    run = count_run(settings)
    if run.by_epochs and run.sizes.iters % run.sizes.accum:
        older = count_run(settings.with_values({Fields.trainer: "hf-legacy"})).total
        if older != run.total:
            edit = Edit(settings.option.origin(Fields.trainer), "hf@4.51")
            yield (
                f"{ACCUM.name} does not divide an epoch, so transformers before 4.52 takes"
                f" {older:,} steps ({edit})"
            )


def schedule_free_note(settings: Settings) -> Iterator[str]:
    if (settings.optimizer or "").startswith("schedule_free"):
        yield (
            f"{settings.optimizer} warms up and averages by itself; the curve is only that of the"
            " scheduler, which still runs beside it"
        )


def take_seq_len(recipe: Recipe, *keys: str) -> None:
    """Packed rows are full, so their length turns tokens into steps."""
    if (key := recipe.source.first(keys)) is None:
        return

    def if_counting_tokens(settings: Settings) -> int | None:
        in_tokens = settings.is_option(Fields.warmup) and _is_in_tokens(settings)
        is_packed = settings.why_unknown(Fields.samples)
        wanted = is_packed and (settings.tokens or in_tokens)
        return recipe.source.read(key, count, None) if wanted else None

    recipe.set(Fields.seq_len, Derived(if_counting_tokens), key)


def _is_in_tokens(settings: Settings) -> bool:
    warmup = settings.before_adjustments(Fields.warmup)
    return warmup is not None and warmup.measure is Measure.TOKENS


def cap_rows(recipe: Recipe, key: str, datasets: int = 1) -> None:
    if not (cap := recipe.source.read(key, count, 0)):
        return
    if datasets > 1:
        rows.note_on_rows(
            recipe, f"{key} caps each dataset, so {{N}} is taken as counted after that cap"
        )
    else:
        rows.keep_rows(recipe, f"{key} {cap}", lambda rows, _: min(cap, rows))


def read_keys_of_scripts(recipe: Recipe) -> None:
    """What training scripts commonly add to the Trainer's arguments."""
    heed(recipe, _OF_SCRIPTS)
    take_seq_len(recipe, "block_size", "max_length", "max_seq_length")
    for key in ("max_samples", "max_train_samples"):
        cap_rows(recipe, key)
    rows.hold_out(recipe, "val_size")


def _read(recipe: Recipe) -> None:
    read_arguments(recipe)
    read_keys_of_scripts(recipe)
    take_warmup(recipe)
    use_scheduler_type(recipe, TYPE)
    follow_link(recipe, TYPE, is_dump(recipe.source))
    if recipe.source.has("model") and isinstance(recipe.source.get("dataset"), list | str):
        recipe.doubt_defaults(
            "model",
            "model and dataset are ms-swift's keys too, and its default for {} differs",
            only=(Fields.batch, Fields.accum, Fields.lr, Fields.sched),
        )


READER = ConfigReader(
    "transformers",
    _read,
    signs=BATCH.name,
    shared_signs=f"{EPOCHS.name} {TYPE.name} max_steps+learning_rate max_steps+warmup_steps",
)
