"""lr_scheduler_type and lr_scheduler_kwargs, for every config that ends up in the Trainer."""

from collections.abc import Callable, Mapping

from ...settings.fields import Fields
from ...settings.layers import Derived
from ...settings.merge import Settings
from ...settings.quantities import rate_or_zero
from ...sources.values import Call, Origin, Unit, Unknown
from ...wording import shown, suggestion
from ..keys import Key
from ..recipe import Recipe, call_with, deferred
from ..run import peak_lr
from .schedulers import LIBRARY, WITHOUT_KWARGS

TYPE = Key("lr_scheduler_type", default="linear")
KWARGS = "lr_scheduler_kwargs"
TYPES = {spec.names[0]: spec for spec in LIBRARY.specs if not spec.names[0].startswith("get_")}
_LOSS_DRIVEN = ("reduce_lr_on_plateau", "greedy")
_PASSED_BY_THE_TRAINER = {"num_warmup_steps", "num_training_steps"}
_FLOORS = {"min_lr": None, "min_lr_rate": Unit.SHARE_OF_LR, "min_lr_ratio": Unit.SHARE_OF_LR}

Defaults = Callable[[Settings], Mapping[str, object]]


def scheduler_type(recipe: Recipe, key: Key) -> str:
    """A dump of the arguments may spell it as its enum does."""
    name = str(recipe.value_of(key))
    return name.partition(".")[2].lower() if name.startswith("SchedulerType.") else name


def set_floor(recipe: Recipe, floor: float, origin: Origin) -> None:
    is_share = origin.unit is Unit.SHARE_OF_LR
    value = Derived(lambda settings: floor * peak_lr(settings)) if is_share else floor
    recipe.set(Fields.min_lr, value, origin)


def use_scheduler_type(recipe: Recipe, key: Key, wsd_defaults: Defaults | None = None) -> None:
    """get_scheduler(name, ..., lr_scheduler_kwargs). Its floor becomes a setting of the run."""
    recipe.set(Fields.sched, deferred(_call, recipe, key, wsd_defaults), key.name)


def _call(recipe: Recipe, key: Key, wsd_defaults: Defaults | None) -> Call | Derived | Unknown:
    source, name = recipe.source, scheduler_type(recipe, key)
    kwargs = recipe.scheduler_arguments(KWARGS)
    if name in _LOSS_DRIVEN:
        return Unknown(f"{source.origin(key.name).place}: {name} depends on the loss")
    if name not in TYPES:
        plain = name.lower().removesuffix("_with_warmup")  # they all warm up, but for constant
        hint = f"did you mean {plain}?" if plain in TYPES else suggestion(name, TYPES)
        raise recipe.rejects(key.name, f"{key.name} {shown(name)}; {hint}")
    if name in WITHOUT_KWARGS:
        kwargs = {}
    for argument in kwargs.keys() & _PASSED_BY_THE_TRAINER:
        raise recipe.rejects(f"{KWARGS}.{argument}", f"{KWARGS}.{argument}, which it sets itself")
    floors = [argument for argument in _FLOORS if argument in kwargs]
    if len(floors) == 1:
        (floor,) = floors
        origin = source.origin(f"{KWARGS}.{floor}", _FLOORS[floor])
        set_floor(recipe, rate_or_zero(kwargs[floor], origin.label), origin)
        if floor in TYPES[name].arguments:
            del kwargs[floor]
        elif name == "cosine":
            why = f"{origin.key} beside cosine; cosine_with_min_lr takes min_lr or min_lr_rate"
            raise recipe.rejects(origin.key, why)
    if name == "warmup_stable_decay" and wsd_defaults:
        return Derived(
            lambda settings: call_with(
                f"hf.{name}", source, KWARGS, {**wsd_defaults(settings), **kwargs}
            )
        )
    return call_with(f"hf.{name}", source, KWARGS, kwargs)
