"""The flags of diffusers' example scripts."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NoReturn

from ...core.errors import Missing
from ...settings.fields import Fields
from ...settings.layers import Adjusted, Derived
from ...settings.merge import Settings
from ...settings.quantities import count
from ...sources.values import Unknown
from .. import rows
from ..caveats import Caveat, Effect, heed, is_in_use
from ..recipe import ConfigReader, NamedScripts, Recipe, is_on
from .copies import as_copied
from .examples import EXAMPLES, VERSION, Example
from .schedule_keys import read_schedule
from .trainer import ACCUM, BATCH, EPOCHS, LR, MAX_STEPS, SCALE_LR, SHAPING, TYPE, WARMUP

_REPEATS, _CAP = "repeats", "max_train_samples"
_PRIOR, _CLASS_IMAGES = "with_prior_preservation", "num_class_images"
_BUCKETS = ("aspect_ratio_buckets", "use_aspect_ratio_buckets")
_CAVEATS = (
    Caveat("resume_from_checkpoint", Effect.AT_RUN_TIME, "is set; the plan is of the whole run"),
    Caveat(
        "optimizer",
        Effect.AT_RUN_TIME,
        "prodigy finds its own step size, on which this LR is a factor",
        lambda name: str(name).lower() == "prodigy",
    ),
)


def _read(script: str, example: Example, recipe: Recipe) -> None:
    recipe.use_trainer("diffusers")
    recipe.take(BATCH._replace(default=example.batch), ACCUM)
    _read_length(recipe, script, example)
    _read_lr(recipe, example)
    _read_images(recipe, script, example)
    read_schedule(recipe, script, example)
    heed(recipe, _CAVEATS)
    if recipe.source.has("train_text_encoder") and recipe.source.has("text_encoder_lr"):
        recipe.remark("text_encoder_lr gives some weights another LR than this one")
    is_original = example.sizing is EXAMPLES[script].sizing
    recipe.remark(
        f"the rules are those of {script} in diffusers {VERSION}"
        + (
            "; an older or edited copy may differ"
            if is_original
            else ", but with your copy's sizing"
        )
    )


def _read_length(recipe: Recipe, script: str, example: Example) -> None:
    def refuse(settings: Settings) -> NoReturn:
        raise recipe.rejects(MAX_STEPS.name, f"to run {script} without --{MAX_STEPS.name}")

    if example.needs_max_steps and not recipe.source.has(MAX_STEPS.name):
        recipe.source.claim(EPOCHS.name)
        recipe.set(Fields.steps, Derived(refuse), MAX_STEPS.name)
        return
    recipe.take_length(
        EPOCHS._replace(default=example.epochs), MAX_STEPS._replace(default=example.max_steps)
    )


def _read_lr(recipe: Recipe, example: Example) -> None:
    key = LR._replace(default=example.lr)

    def before_scaling(settings: Settings) -> object:
        is_on(recipe.source, SCALE_LR)  # raises if it is unknown
        for field in (Fields.world_size, Fields.batch, Fields.accum):
            if why := settings.why_unknown(field):
                raise Missing(why)
        return recipe.value_of(key)

    recipe.take(key)
    if recipe.source.has(SCALE_LR):
        recipe.set(Fields.lr, Derived(before_scaling), key.name)
        scaled_from = Derived(lambda settings: 1 if settings.known(Fields.lr) else None)
        recipe.set(Fields.base_batch, scaled_from, SCALE_LR)
    elif recipe.hidden_by:
        reason = f"{recipe.file}: --{SCALE_LR} is unknown, as {recipe.hidden_by}"
        recipe.set(Fields.lr, Unknown(reason), key.name)


def _read_images(recipe: Recipe, script: str, example: Example) -> None:
    source = recipe.source
    source.claim(_CLASS_IMAGES, _PRIOR)

    def capped(images: int, settings: Settings) -> int:
        return min(images, source.read(_CAP, count, images))

    def repeated(images: int, settings: Settings) -> Adjusted:
        times = source.read(_REPEATS, count, example.repeats or 1)
        said = f"--{_REPEATS} {times} makes {images * times:,} samples of {images:,} images"
        return Adjusted(images * times, said if times > 1 else "")

    def beside_class_images(samples: int, settings: Settings) -> Adjusted:
        others = source.read(_CLASS_IMAGES, count, 100) if is_on(source, _PRIOR) else 0
        said = f"with prior preservation, an epoch is as long as its {others:,} class images"
        return Adjusted(max(samples, others), said if others > samples else "")

    if source.has(_CAP):
        rows.keep_rows(recipe, f"--{_CAP}", capped)
    if source.has(_REPEATS) and not example.repeats:
        rows.hide_count(recipe, _REPEATS, f"--{_REPEATS}, which diffusers' own {script} lacks,")
    rows.change_rows(recipe, repeated)
    if example.has_class_images:
        rows.change_rows(recipe, beside_class_images)
    if example.has_buckets:
        recipe.set(Fields.drop_last, True, "its bucket sampler")
        if any(is_in_use(source.get(key)) for key in _BUCKETS):
            recipe.note(_on_buckets)


def _on_buckets(settings: Settings) -> Iterator[str]:
    if settings.samples and settings.batch != 1:
        yield (
            "each bucket drops its partial batch, so the steps of an epoch are only an upper"
            f" bound; {settings.option(Fields.iters_per_epoch)} gives the exact count"
        )


@cache
def _reader(script: str, example: Example) -> ConfigReader:
    return ConfigReader(
        "diffusers",
        partial(_read, script, example),
        signs="pretrained_model_name_or_path instance_data_dir instance_prompt placeholder_token",
        ruled_out_by="dataset_config max_train_epochs save_model_as config config_file",
    )


def _reader_for(path: str, read_copy: Callable[[], str | None]) -> ConfigReader | None:
    script = path.rpartition("/")[2]
    if script not in EXAMPLES or "research_projects" in path:  # those have loops of their own
        return None
    copy = read_copy()
    example = EXAMPLES[script] if copy is None else as_copied(EXAMPLES[script], copy)
    return _reader(script, example) if example else None


READER = _reader("train_text_to_image.py", Example())  # for a plan that no file gave
_KEYS = (BATCH, ACCUM, EPOCHS, MAX_STEPS, LR, WARMUP, TYPE, *SHAPING.values())
SCRIPTS = NamedScripts(
    _reader_for,
    flags=(
        *(key.name for key in _KEYS),
        *(SCALE_LR, _REPEATS, _CAP, _PRIOR, _CLASS_IMAGES, *_BUCKETS),
        "pretrained_model_name_or_path",
    ),
)
