"""A training loop's keys. No file has them: they are what was found out by following a script."""

from ...core.warmup import NO_WARMUP
from ...settings.fields import Fields
from ...settings.layers import Adjusted, Derived
from ...settings.merge import Settings
from ...settings.quantities import count
from ...sources.values import Call, Syntax, Unknown
from ..keys import Key
from ..recipe import ConfigReader, Recipe
from ..run import ANY_LENGTH

TRAINER = "trainer"
HABITS = "habits"  # from its trainer to the one that counts as this loop does
SCHEDULER = "scheduler"
AT_ANY_LENGTH = "scheduler_at_any_length"  # the same, with a stand-in for an epoch's batches
SEES_ALL_ROWS = "sees_all_rows"
BATCH = Key("batch_size", Fields.batch)
ACCUM = Key("accumulation", Fields.accum, default=1)
DROP_LAST = Key("drop_last", Fields.drop_last)
BATCHES = Key("batches", Fields.iters_per_epoch, read=count)
EPOCHS = Key("epochs", Fields.epochs)
STEPS = Key("steps", Fields.steps)
LR = Key("lr", Fields.lr)
OPTIMIZER = Key("optimizer", Fields.optimizer)
INTERVAL = Key("interval", Fields.interval)

_PLACES = {
    "step": "after each optimizer step",
    "epoch": "once an epoch",
    "fraction": "with the epoch's fraction",
}
# In a loop, the interval is where `scheduler.step()` stands.
PLACEMENT = Syntax(
    "placement", joint=" ", truths=("", ""), quote=lambda interval: _PLACES[interval]
)


def _read(recipe: Recipe) -> None:
    source = recipe.source
    recipe.use_trainer(source.get(TRAINER))
    recipe.take(BATCH, ACCUM, DROP_LAST, BATCHES, EPOCHS, STEPS, LR, OPTIMIZER, INTERVAL)
    if isinstance(habits := source.get(HABITS), Unknown):
        recipe.set(
            Fields.steps, Unknown(f"the way to count is unknown, as {habits.reason}"), HABITS
        )
    elif habits:
        recipe.set(Fields.loop, habits, HABITS)
    _read_scheduler(recipe)
    if source.get(SEES_ALL_ROWS):
        recipe.adjust(Fields.world_size, _as_one_process)


def _read_scheduler(recipe: Recipe) -> None:
    source = recipe.source
    call, stand_in = source.get(SCHEDULER), source.get(AT_ANY_LENGTH)
    if call is None:
        recipe.set(Fields.sched, Call("constant"), SCHEDULER)
        recipe.set(Fields.warmup, NO_WARMUP, SCHEDULER)
        recipe.remark("the loop steps no scheduler, so its LR is constant")
        return
    if not isinstance(call, Call | Unknown):
        raise recipe.rejects(SCHEDULER, "a scheduler that is no call")

    def at_this_length(settings: Settings) -> object:
        return (
            stand_in if stand_in and settings.known(Fields.iters_per_epoch) == ANY_LENGTH else call
        )

    recipe.set(Fields.sched, Derived(at_this_length), SCHEDULER)


def _as_one_process(gpus: int | None, settings: Settings) -> Adjusted:
    note = (
        "the loader has no DistributedSampler, so an epoch has all its batches"
        " on any number of GPUs"
    )
    return Adjusted(1, note if gpus and gpus > 1 else "")


READER = ConfigReader("torch", _read)
