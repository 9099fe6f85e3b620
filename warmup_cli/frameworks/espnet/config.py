"""ESPnet2's YAML."""

from ...core.counts import Sizes
from ...core.warmup import NO_WARMUP
from ...settings.fields import Fields
from ...settings.layers import Beside, Derived
from ...settings.merge import Settings
from ...settings.quantities import word
from ...settings.remarks import overridden, remove
from ...sources.values import Call, Unknown
from ...wording import shown, suggestion
from ..caveats import Caveat, Effect, heed
from ..keys import Key
from ..recipe import ConfigReader, Recipe, is_on
from ..rows import hide_count
from .optimizer_keys import ARGUMENTS, SCHEDULER, take_lr, use_scheduler
from .trainer import ACCUM, BATCH, BATCHING, EPOCHS, SPREAD_LAST_BATCH

EACH_STEP = {
    "warmuplr": "espnet.WarmupLR",
    "noamlr": "espnet.NoamLR",
    "cosineannealingwarmuprestarts": "espnet.CosineAnnealingWarmupRestarts",
    "piecewiselinearwarmuplr": "espnet.PiecewiseLinearWarmupLR",
    "exponentialdecaywarmup": "espnet.ExponentialDecayWarmup",
    "tristagelr": "espnet.TristageLR",
    "warmupsteplr": "espnet.WarmupStepLR",
    "cycliclr": "torch.CyclicLR",
    "onecyclelr": "torch.OneCycleLR",
    "cosineannealingwarmrestarts": "torch.CosineAnnealingWarmRestarts",
}
EACH_EPOCH = {
    "steplr": "torch.StepLR",
    "multisteplr": "torch.MultiStepLR",
    "exponentiallr": "torch.ExponentialLR",
    "cosineannealinglr": "torch.CosineAnnealingLR",
}
_LOSS_DRIVEN = ("reducelronplateau", "warmupreducelronplateau")
_SEVERAL_LOADERS = "multiple_iterator"
_CAVEATS = (
    Caveat("use_deepspeed", Effect.OTHER_LOOP, "trains by deepspeed_config"),
    Caveat("lightning_conf", Effect.OTHER_LOOP, "trains by Lightning's settings"),
    Caveat(_SEVERAL_LOADERS, Effect.HIDES_BATCHES),
    Caveat(
        "patience", Effect.AT_RUN_TIME, "may end the run early", lambda epochs: epochs != "none"
    ),
    Caveat("optim2", Effect.AT_RUN_TIME, "is a second optimizer; the plan is of the first"),
)


def _read(recipe: Recipe) -> None:
    source = recipe.source
    recipe.use_trainer("espnet")
    heed(recipe, _CAVEATS)
    batching = recipe.value_of(BATCHING)
    iterator = source.read("iterator_type", word, "sequence")
    if iterator != "sequence":
        hide_count(recipe, "iterator_type", f"iterator_type: {iterator[:20]}")
    elif batching not in ("unsorted", "sorted"):
        hide_count(recipe, "batch_type", f"batch_type: {batching[:20]}")
    else:
        _share_out_batch(recipe)
    source.claim(BATCH.name, "optim2_conf", "scheduler2_conf", ARGUMENTS)
    recipe.take(ACCUM, EPOCHS)
    if "chunk" not in iterator:  # there it counts utterances
        recipe.take(Key("num_iters_per_epoch", Fields.iters_per_epoch))
    take_lr(recipe, "adadelta")
    _read_scheduler(recipe)


def _read_scheduler(recipe: Recipe) -> None:
    source = recipe.source
    name, origin = source.read(SCHEDULER, word, "none").lower(), source.origin(SCHEDULER)
    known = EACH_STEP | EACH_EPOCH
    if name in ("none", "null", "nil"):
        _without_scheduler(recipe)
    elif name in known:
        use_scheduler(recipe, known[name])
    elif name in _LOSS_DRIVEN:
        use_scheduler(recipe, Unknown(f"{origin.place}: {name} depends on the loss"))
    elif name == "lambdalr":
        use_scheduler(recipe, Unknown(f"{origin.place}: the curve of {name} is not known here"))
    else:
        why = f"{SCHEDULER} {shown(name)}; {suggestion(name, known)}"
        use_scheduler(recipe, recipe.rejects(SCHEDULER, why))
    if name in EACH_EPOCH:
        recipe.set(Fields.interval, "epoch", SCHEDULER, Beside.OWN_SCHEDULE)


def _without_scheduler(recipe: Recipe) -> None:
    recipe.set(Fields.sched, Call("constant"), SCHEDULER)
    recipe.set(Fields.warmup, NO_WARMUP, SCHEDULER, Beside.OWN_SCHEDULE)
    if recipe.source.get(ARGUMENTS):
        origin = recipe.source.origin(ARGUMENTS)
        message = f"{ARGUMENTS} has no effect: {SCHEDULER} is not set."
        fix = remove(origin, otherwise=f"set {SCHEDULER}")
        recipe.remark(overridden(origin, message, fix), about=Fields.sched)


def _share_out_batch(recipe: Recipe) -> None:
    """Its batch_size is of all devices together, and need not divide among them."""

    def per_device(settings: Settings) -> int | None:
        batch, rest = divmod(recipe.value_of(BATCH), settings.world_size or 1)
        return None if rest else int(batch)

    def global_if_uneven(settings: Settings) -> int | None:
        return None if settings.batch else recipe.value_of(BATCH) * (settings.accum or 1)

    def iters_if_uneven(settings: Settings) -> int | None:
        rows = settings.before_adjustments(Fields.samples)
        if settings.batch or not rows or is_on(recipe.source, _SEVERAL_LOADERS):
            return None
        return int(SPREAD_LAST_BATCH.apply(Sizes(samples=rows, batch=recipe.value_of(BATCH))))

    recipe.set(Fields.batch, Derived(per_device), BATCH.name)
    recipe.set(Fields.global_batch, Derived(global_if_uneven), BATCH.name)
    recipe.set(Fields.iters_per_epoch, Derived(iters_if_uneven), BATCH.name)


READER = ConfigReader(
    "ESPnet",
    _read,
    leaves_text=True,
    signs="""best_model_criterion keep_nbest_models batch_bins num_iters_per_epoch fold_length
        val_scheduler_criterion num_att_plot iterator_type train_shape_file""",
    shared_signs="""optim_conf scheduler_conf max_epoch+batch_type max_epoch+accum_grad
        max_epoch+encoder_conf""",
    ruled_out_by="dataset_conf train_conf",
)
