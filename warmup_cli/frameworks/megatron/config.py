"""Megatron's arguments, as far as they set the counts and the curve."""

from ...core.errors import Missing
from ...core.warmup import Duration, Measure
from ...settings.fields import Fields
from ...settings.layers import Derived
from ...settings.merge import Settings
from ...settings.quantities import amount, count
from ...sources.values import Call
from ..caveats import Caveat, Effect, heed
from ..keys import Key
from ..recipe import ConfigReader, Recipe
from ..run import count_run, split_batch
from .trainer import KEYS

STYLE = Key("lr_decay_style", default="linear")
DECAY_ITERS = Key("lr_decay_iters", read=count)
WSD_ITERS = Key("lr_wsd_decay_iters", read=count)
WSD_STYLE = Key("lr_wsd_decay_style", default="exponential")
FLOOR = Key("min_lr", Fields.min_lr, default=0)
START = Key("lr_warmup_init", Fields.warmup_lr, default=0)
WARMUP_SHARE = Key(
    "lr_warmup_fraction",
    Fields.warmup,
    read=lambda value, name: Duration(Measure.SHARE, amount(value, name)),
)


_IN_SAMPLES = {
    "lr_decay_steps": "lr_decay_samples",
    "lr_warmup_steps": "lr_warmup_samples",
    "wsd_decay_steps": "lr_wsd_decay_samples",
}
_CAVEATS = (
    *(
        Caveat(key, Effect.OTHER_LOOP, "changes the batch during the run")
        for key in ("rampup_batch_size", "step_batch_size_schedule")
    ),
    *(
        Caveat(key, Effect.OTHER_LOOP, "is of a fork of Megatron")
        for key in ("train_tokens", "lr_decay_tokens", "lr_warmup_tokens")
    ),
    Caveat(
        "exit_interval", Effect.AT_RUN_TIME, "stops the run there; the schedule keeps this length"
    ),
)


def _read(recipe: Recipe) -> None:
    def call(settings: Settings) -> Call:
        samples = count_run(settings).sizes.global_batch  # what its scheduler counts in
        lengths = {"lr_decay_steps": DECAY_ITERS, "wsd_decay_steps": WSD_ITERS}
        arguments: dict[str, object] = {
            name: iters * samples
            for name, key in lengths.items()
            if (iters := recipe.value_of(key))
        }
        for name, key in _IN_SAMPLES.items():
            arguments |= {name: ticks} if (ticks := recipe.source.read(key, count, 0)) else {}
        arguments["lr_decay_style"] = recipe.value_of(STYLE)
        arguments["lr_wsd_decay_style"] = recipe.value_of(WSD_STYLE)
        return Call("megatron.OptimizerParamScheduler", keywords=arguments)

    heed(recipe, _CAVEATS)
    recipe.use_trainer("megatron")
    recipe.take(*KEYS, WARMUP_SHARE, FLOOR, START)
    _read_samples(recipe)
    if Fields.global_batch not in recipe.given and Fields.batch not in recipe.given:
        recipe.set(Fields.global_batch, 1, "global_batch_size")  # the curve is the same at any
    recipe.set(Fields.sched, Derived(call), STYLE.name)


def _read_samples(recipe: Recipe) -> None:
    """The length may be in samples, which then fill whole iterations."""

    def iterations(settings: Settings) -> int:
        _, global_batch = split_batch(settings)
        if global_batch is None:
            raise Missing(
                settings.why_unknown(Fields.world_size) or "train_samples needs the batch"
            )
        return recipe.source.read("train_samples", count, 0) // global_batch

    if recipe.source.has("train_samples") and Fields.steps not in recipe.given:
        recipe.set(Fields.steps, Derived(iterations), "train_samples")
    if recipe.source.has(_IN_SAMPLES["lr_warmup_steps"]):
        recipe.given.pop(Fields.warmup)


READER = ConfigReader(
    "Megatron",
    _read,
    signs=" ".join(
        f"{length}+{other}"
        for length in ("train_iters", "train_samples")
        for other in ("micro_batch_size", "global_batch_size")
    ),
)
