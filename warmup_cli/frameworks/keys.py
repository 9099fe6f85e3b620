"""A framework's keys. One table serves to read a file and to print a plan, in any syntax."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from ..core.errors import InputError
from ..core.exact import Exact
from ..schedules.binding import Bound
from ..settings.fields import Field, Fields
from ..settings.naming import Naming
from ..sources.values import Unit

if TYPE_CHECKING:
    from ..sources.source import Source


class Outline(NamedTuple):
    """A plan, as keys print it. An attribute named after a field is that field's value."""

    batch: int | None
    accum: int | None
    world_size: int
    global_batch: int | None
    drop_last: bool | None
    seq_len: int | None
    epochs: float | None  # if they decide the length
    steps: int | None  # if they do not
    warmup: int | None
    lr: float | None
    per_epoch: Exact
    total: int
    scheduler_steps: float | None
    scheduler_warmup: float | None
    schedule: Bound | None
    interval: str
    warmup_share: float | None
    cooldown_epochs: float
    source: "Source | None"  # the file that the keys are for
    option: Naming

    def whole_epochs(self) -> float:
        if self.epochs is None:
            raise InputError(
                f"this trainer's config has its length in epochs; give {self.option(Fields.epochs)}"
            )
        return self.epochs


class Key(NamedTuple):
    name: str
    field: Field[Any] | None = None  # None for a key that is only printed
    default: object = None
    read: Callable[[object, str], object] | None = None  # if not as its field is read
    write: Callable[[Outline], object] | None = None  # if not its field's value
    unit: Unit | None = None


def written(keys: Iterable[Key], outline: Outline) -> dict[str, object]:
    """Each key's value in this plan, or None."""
    values = {}
    for key in keys:
        if key.write:
            values[key.name] = key.write(outline)
        elif key.field:
            values[key.name] = getattr(outline, key.field.name)
    return values
