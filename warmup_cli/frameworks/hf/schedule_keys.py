"""lr_scheduler_type and lr_scheduler_kwargs, for every config that ends up in the Trainer."""

import json
from collections.abc import Callable, Mapping

from ...core.errors import InputError
from ...settings.fields import Fields
from ...settings.layers import Derived
from ...settings.merge import Settings
from ...settings.quantities import rate_or_zero, word
from ...sources.source import Source
from ...sources.values import Call, Origin, Unit
from ...wording import shown
from ..recipe import Recipe, arguments_in
from ..registry import CATALOG
from ..run import peak_lr
from .schedulers import WITHOUT_KWARGS

KWARGS = "lr_scheduler_kwargs"
_FLOORS = {"min_lr": None, "min_lr_rate": Unit.SHARE_OF_LR, "min_lr_ratio": Unit.SHARE_OF_LR}


def scheduler_type(source: Source, key: str, default: str) -> str:
    return source.read(key, word, default).lower().removeprefix("schedulertype.")


def scheduler_kwargs(source: Source) -> dict[str, object]:
    if isinstance(text := source.get(KWARGS), str):  # as on a command line
        try:
            source = source.section(KWARGS, {KWARGS: json.loads(text or "{}")})
        except (ValueError, RecursionError):
            raise InputError(f"{source.label(KWARGS)} is not valid JSON: {shown(text)}") from None
    return arguments_in(source, KWARGS)


def set_floor(recipe: Recipe, floor: float, origin: Origin) -> None:
    is_share = origin.unit is Unit.SHARE_OF_LR
    value = Derived(lambda settings: floor * peak_lr(settings)) if is_share else floor
    recipe.set(Fields.min_lr, value, origin)


def use_scheduler_type(
    recipe: Recipe,
    key: str,
    name: str,
    defaults: Callable[[Settings], Mapping[str, object]] | None = None,
) -> None:
    """get_scheduler(name, ..., lr_scheduler_kwargs). Its floor becomes a setting of the run."""
    source = recipe.source
    kwargs = {} if name in WITHOUT_KWARGS else scheduler_kwargs(source)
    floors = [argument for argument in _FLOORS if argument in kwargs]
    if len(floors) == 1:
        (floor,) = floors
        origin = source.origin(f"{KWARGS}.{floor}", _FLOORS[floor])
        set_floor(recipe, rate_or_zero(kwargs[floor], origin.label), origin)
        if any(floor in spec.arguments for spec in CATALOG.in_libraries(f"hf.{name}")):
            del kwargs[floor]

    def call(arguments: Mapping[str, object]) -> Call:
        origins = {argument: source.origin(f"{KWARGS}.{argument}") for argument in arguments}
        return Call(f"hf.{name}", keywords=arguments, origins=origins)

    if defaults:
        recipe.set(
            Fields.sched, Derived(lambda settings: call({**defaults(settings), **kwargs})), key
        )
    else:
        recipe.set(Fields.sched, call(kwargs), key)
