"""Keys that bear on a run, but are not modelled. Each makes something unknown, or gets a note."""

from collections.abc import Callable, Iterable
from enum import Enum, auto
from typing import Any, NamedTuple

from ..core.errors import NotRead
from ..settings.fields import Fields
from ..settings.quantities import literal
from ..sources.source import Source
from ..sources.values import Unknown
from .recipe import Recipe
from .rows import hide_count


class Effect(Enum):
    HIDES_BATCHES = auto()  # N no longer gives the batches of an epoch
    HIDES_SCHEDULE = auto()
    OTHER_LOOP = auto()  # none of the framework's rules hold
    AT_RUN_TIME = auto()


def is_in_use(value: object) -> bool:
    return bool(value) and str(value).lower() not in ("no", "off", "none")


def is_above_one(value: object) -> bool:
    return isinstance(value, int | float) and value > 1


class Caveat(NamedTuple):
    key: str
    effect: Effect
    why: str = ""  # finishes a sentence that starts with the key
    applies: Callable[[Any], bool] = is_in_use


def heed(recipe: Recipe, caveats: Iterable[Caveat], linked: Source | None = None) -> None:
    source = linked or recipe.source
    for key, effect, why, applies in caveats:
        value = literal(source.get(key))
        if value is None or not (isinstance(value, Unknown) or applies(value)):
            continue
        origin, setting = source.origin(key), _as_written(key, value)
        match effect:
            case Effect.HIDES_BATCHES:
                hide_count(recipe, key, f"{setting}, which {why}," if why else setting)
            case Effect.HIDES_SCHEDULE:
                recipe.set(Fields.sched, Unknown(f"{origin.place}: {setting} {why}"), key)
            case Effect.OTHER_LOOP:
                raise NotRead(f"{origin.place}: {setting} {why}, which is not read here")
            case Effect.AT_RUN_TIME:
                recipe.remark(f"{key} {why}")


def _as_written(key: str, value: object) -> str:
    if isinstance(value, bool):
        return f"{key}: {str(value).lower()}"
    return f"{key}: {str(value)[:60]}" if isinstance(value, str | int | float) else key
