"""The flags of sd-scripts, and its --config_file, which has the same keys."""

from collections.abc import Iterator
from typing import Any

from ...settings.fields import Fields
from ...settings.merge import Settings
from ...settings.quantities import literal
from ...settings.remarks import Remark, overridden, remove
from ...sources.source import Document
from ...sources.values import KeyPath, Unknown
from ..caveats import Caveat, Effect, heed
from ..recipe import ConfigReader, NamedScripts, Recipe
from . import datasets
from . import schedule_keys as schedule
from .samples import read_datasets
from .trainer import ACCUM, BATCH, EPOCHS, LR, MAX_STEPS, NETWORK, PART_LRS, VERSION, WARMUP, lr_key

_NETWORK_SCRIPTS = [
    f"{model}train_network.py"
    for model in ("", "sdxl_", "flux_", "sd3_", "lumina_", "hunyuan_image_", "anima_")
]
_OTHER_SCRIPTS = """train_db.py fine_tune.py sdxl_train.py flux_train.py sd3_train.py
    lumina_train.py anima_train.py train_textual_inversion.py
    sdxl_train_textual_inversion.py""".split()
_OTHER_LRS = (
    *(f"learning_rate_te{number}" for number in ("", 1, 2, 3)),
    "block_lr",
)
_CAVEATS = (
    *(
        Caveat(key, Effect.AT_RUN_TIME, "is set; the plan is of the whole run")
        for key in ("resume", "initial_step", "initial_epoch")
    ),
    Caveat(
        schedule.OPTIMIZER.name,
        Effect.AT_RUN_TIME,
        "names one that finds its own step size, on which this LR is a factor",
        lambda name: any(word in str(name).lower() for word in ("prodigy", "dadapt")),
    ),
)


def _flattened(document: Document) -> Document:
    """Tables only group the keys, whatever they are called. The last of a name wins."""
    data: dict[str, Any] = {}
    lines: dict[KeyPath, int] = {}
    repeated: dict[KeyPath, bool] = {}
    for name, entry in document.data.items():
        table = (name,) if isinstance(entry, dict) else ()
        for key, value in entry.items() if table else [(name, entry)]:
            if key in data and data[key] != value:
                repeated[key,] = True
            data[key] = value
            if line := document.lines.get((*table, key)):
                lines[key,] = line
    return document._replace(data=data, lines=lines, repeated=repeated)


def _read_plan(recipe: Recipe) -> None:
    recipe.use_trainer("kohya")
    recipe.take(BATCH, ACCUM, schedule.OPTIMIZER._replace(field=Fields.optimizer))
    _read_length(recipe)
    _read_lr(recipe)
    schedule.read_schedule(recipe)


def _read(recipe: Recipe) -> None:
    _read_plan(recipe)
    source = recipe.source
    if literal(source.get("batch_size")) not in (None, literal(source.get(BATCH.name))):
        place = source.origin("batch_size").place  # which of the two wins depends on their order
        reason = f"{place}: batch_size belongs in the dataset file, or as {BATCH.name}"
        recipe.set(Fields.batch, Unknown(reason), "batch_size")
    read_datasets(recipe)
    heed(recipe, _CAVEATS)
    recipe.remark(f"the rules are those of sd-scripts {VERSION}")


def _read_length(recipe: Recipe) -> None:
    source = recipe.source

    def idle_steps(settings: Settings) -> Iterator[Remark]:
        stated = literal(source.get(MAX_STEPS.name))
        if stated not in (MAX_STEPS.default, recipe.steps_of_epochs(EPOCHS, settings)):
            steps, epochs = source.origin(MAX_STEPS.name), source.origin(EPOCHS.name)
            message = f"{steps.name} has no effect: {epochs.name} decides the length."
            yield overridden(steps, message, remove(steps, otherwise=epochs.name), remove(epochs))

    if source.has(EPOCHS.name):
        recipe.take(EPOCHS)
        if source.has(MAX_STEPS.name):
            recipe.observe(idle_steps, about=Fields.epochs)
    elif recipe.hidden_by:
        source.claim(MAX_STEPS.name)
        reason = f"{recipe.file}: --{EPOCHS.name} is unknown, as {recipe.hidden_by}"
        recipe.set(Fields.steps, Unknown(reason), EPOCHS.name)
    else:
        recipe.take(MAX_STEPS)


def _read_lr(recipe: Recipe) -> None:
    source, name = recipe.source, lr_key(recipe.source)
    source.claim(LR.name, *(key.name for key in PART_LRS))
    lr = literal(source.get(name))
    if recipe.hidden_by and name == LR.name and source.has(NETWORK):
        reason = f"{recipe.file}: --unet_lr is unknown, as {recipe.hidden_by}"
        recipe.set(Fields.lr, Unknown(reason), name)
    elif lr == 0:
        reason = f"{source.origin(name).place}: {name} is 0, so only other weights are trained"
        recipe.set(Fields.lr, Unknown(reason), name)
    else:
        recipe.take(LR._replace(name=name))
    keys = ["text_encoder_lr"] if source.has(NETWORK) else _OTHER_LRS
    others = [key for key in keys if literal(source.get(key)) not in (None, 0, lr, [])]
    if others and not source.get("network_train_unet_only"):
        recipe.remark(f"{others[0]} gives some weights another LR than this one")


def _without_network(document: Document) -> Document:
    """A script that trains the model itself ignores a network's keys."""
    return _flattened(document).with_value((NETWORK,), None)


_PARTICULAR = f"{NETWORK} network_dim {datasets.LINK} save_model_as lr_scheduler_num_cycles"
READER = ConfigReader(
    "sd-scripts",
    _read,
    signs=" ".join(
        f"{particular}+{common}"
        for particular in _PARTICULAR.split()
        for common in ("pretrained_model_name_or_path", EPOCHS.name, MAX_STEPS.name)
    ),
    ruled_out_by="dit",
    arranged=_flattened,
)
WITHOUT_DATASET = READER._replace(read=_read_plan)  # for a plan that no file gave
_OF_NETWORK = READER._replace(
    signs=f"""{_PARTICULAR} config_file {EPOCHS.name} {datasets.METADATA} {datasets.BUCKETS}
        output_name+{datasets.IMAGES} {schedule.OPTIMIZER.name}+{datasets.IMAGES}
        cache_latents+{datasets.IMAGES}"""
)
_READERS = {
    **dict.fromkeys(_NETWORK_SCRIPTS, _OF_NETWORK),
    **dict.fromkeys(
        _OTHER_SCRIPTS,
        _OF_NETWORK._replace(
            arranged=_without_network,
            signs=" ".join(
                f"{sign}+pretrained_model_name_or_path" for sign in _OF_NETWORK.signs.split()
            ),
        ),
    ),
}
_KEYS = (BATCH, ACCUM, EPOCHS, MAX_STEPS, LR, *PART_LRS, WARMUP, *schedule.SHAPING)
SCRIPTS = NamedScripts(
    lambda path, read_copy: _READERS.get(path.rpartition("/")[2]),
    flags=(
        *(key.name for key in (*_KEYS, schedule.TYPE, schedule.CLASS, schedule.OPTIMIZER)),
        *(schedule.ARGUMENTS, schedule.OPTIMIZER_ARGUMENTS, schedule.DECAY, *datasets.KEYS),
        *(NETWORK, "config_file", "pretrained_model_name_or_path"),
    ),
    config=("config_file", ".toml"),
    links=(datasets.LINK,),
)
