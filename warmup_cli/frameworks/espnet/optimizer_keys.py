"""optim, optim_conf, scheduler and scheduler_conf, which WeNet has too."""

from ...core.errors import InputError
from ...settings.fields import Fields
from ...settings.layers import Beside, Derived
from ...settings.merge import Settings
from ...settings.quantities import literal
from ...sources.values import Call, Unknown
from ...wording import as_typed
from ..keys import Key
from ..recipe import Recipe, call_with, deferred, require_arguments
from ..registry import CATALOG
from .trainer import LR, WARMUP

_DEFAULT_LRS = {"adam": 1e-3, "adamw": 1e-3, "adadelta": 1.0}
_HANDED_TO_NUMPY = ("warmup_steps_list", "warmup_lr_list")
SCHEDULER, ARGUMENTS = "scheduler", "scheduler_conf"


def take_lr(recipe: Recipe, default_optimizer: str) -> None:
    source, optimizer = recipe.source, Key("optim", Fields.optimizer, default=default_optimizer)
    recipe.take(
        optimizer, LR._replace(default=_DEFAULT_LRS.get(recipe.value_of(optimizer).lower()))
    )
    if Fields.lr not in recipe.given:
        recipe.set(Fields.lr, Unknown(f"{source.label(LR.name)} is absent"), LR.name)
    elif isinstance(source.get(LR.name), str):
        recipe.set(Fields.lr, deferred(_refuse_text, recipe), LR.name)


def _refuse_text(recipe: Recipe) -> None:
    number = as_typed(recipe.value_of(LR))
    raise recipe.rejects(LR.name, f"this {LR.name}, which YAML reads as text; write {number}")


def _refuse_listed_text(recipe: Recipe, name: str) -> None:
    key = f"{ARGUMENTS}.{name}"
    items = recipe.source.get(key)
    for item in items if isinstance(items, list) else ():
        if isinstance(item, str) and isinstance(meant := literal(item), int | float):
            raise recipe.rejects(
                key, f"{key}, where YAML reads {item} as text; write {as_typed(meant)}"
            )


def use_scheduler(recipe: Recipe, schedule: str | Unknown | InputError) -> None:
    """`schedule` is what the file's `scheduler` stands for."""
    source = recipe.source
    source.claim(ARGUMENTS)

    def call(settings: Settings) -> Call | Unknown:
        if isinstance(schedule, InputError):
            raise schedule
        if isinstance(schedule, Unknown):
            return schedule
        kept = recipe.scheduler_arguments(ARGUMENTS)
        for name in _HANDED_TO_NUMPY:
            _refuse_listed_text(recipe, name)
        require_arguments(CATALOG.find(schedule, SCHEDULER), kept, source.origin(ARGUMENTS))
        if settings.outranks(Fields.warmup, Fields.sched):
            kept.pop("warmup_ratio", None)
        return call_with(schedule, source, ARGUMENTS, kept)

    recipe.set(Fields.sched, Derived(call), SCHEDULER)
    recipe.take(WARMUP, beside=Beside.OTHER_SCHEDULE)
