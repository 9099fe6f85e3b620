"""Megatron's arguments, as far as they set the counts and the curve."""

from ...core.warmup import Duration, Measure
from ...settings.fields import Fields
from ...settings.layers import Derived
from ...settings.merge import Settings
from ...settings.quantities import amount, count
from ...sources.values import Call
from ..keys import Key
from ..recipe import ConfigReader, Recipe
from ..run import count_run
from .trainer import KEYS

STYLE = Key("lr-decay-style", default="linear")
DECAY_ITERS = Key("lr-decay-iters", read=count)
WSD_ITERS = Key("lr-wsd-decay-iters", read=count)
WSD_STYLE = Key("lr-wsd-decay-style", default="exponential")
FLOOR = Key("min-lr", Fields.min_lr, default=0)
START = Key("lr-warmup-init", Fields.warmup_lr, default=0)
WARMUP_SHARE = Key(
    "lr-warmup-fraction",
    Fields.warmup,
    read=lambda value, name: Duration(Measure.SHARE, amount(value, name)),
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
        arguments["lr_decay_style"] = recipe.value_of(STYLE)
        arguments["lr_wsd_decay_style"] = recipe.value_of(WSD_STYLE)
        return Call("megatron.OptimizerParamScheduler", keywords=arguments)

    recipe.use_trainer("megatron")
    recipe.take(*KEYS, WARMUP_SHARE, FLOOR, START)
    if Fields.global_batch not in recipe.given and Fields.batch not in recipe.given:
        recipe.set(Fields.global_batch, 1, "global-batch-size")  # the curve is the same at any
    recipe.set(Fields.sched, Derived(call), STYLE.name)


READER = ConfigReader("Megatron", _read)
