"""A layer is what one input says about a run: the options, a file or a log."""

import copy
from collections.abc import Callable, Iterable, Mapping
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..sources.values import Origin
from .fields import OPTIONS, Field
from .naming import Naming
from .remarks import Remark

if TYPE_CHECKING:
    from .merge import Settings


class Beside(Enum):
    """Which schedule a value holds for: a file's floor may be only for the file's own."""

    ANY_SCHEDULE = auto()
    OWN_SCHEDULE = auto()
    OTHER_SCHEDULE = auto()


class Derived(NamedTuple):
    """A value that follows from the merged settings. It is worked out only if it is needed."""

    work_out: Callable[["Settings"], Any]


class Given(NamedTuple):
    value: Any  # or `Derived`, or `Unknown`
    origin: Origin
    beside: Beside = Beside.ANY_SCHEDULE


class Adjusted(NamedTuple):
    value: Any
    note: str = ""


class Adjustment(NamedTuple):
    """Changes a merged value, whichever layer gave it: a validation split shrinks N."""

    field: Field[Any]
    apply: Callable[[Any, "Settings"], Adjusted]


class Observer(NamedTuple):
    """Remarks on the merged settings; if it is `about` a field, only while its layer's wins."""

    observe: Callable[["Settings"], Iterable[Remark]]
    about: Field[Any] | None = None
    only_notes: bool = False  # a sweep then asks it once, not for every row


class Layer:
    def __init__(self, name: str, file: Path | None = None) -> None:
        self.name = name
        self.file = file
        self.kind = "config"  # of its file
        self.given: dict[Field[Any], Given] = {}
        self.adjustments: list[Adjustment] = []
        self.observers: list[Observer] = []

    def with_given(self, given: Mapping[Field[Any], Given | None]) -> "Layer":
        """A copy with other values. None removes one."""
        layer = copy.copy(self)
        layer.given = {field: each for field, each in {**self.given, **given}.items() if each}
        return layer

    def adjust(self, field: Field[Any], apply: Callable[[Any, "Settings"], Adjusted]) -> None:
        self.adjustments.append(Adjustment(field, apply))

    def observe(
        self, observe: Callable[["Settings"], Iterable[Remark]], about: Field[Any] | None = None
    ) -> None:
        self.observers.append(Observer(observe, about))

    def note(
        self, observe: Callable[["Settings"], Iterable[str]], about: Field[Any] | None = None
    ) -> None:
        self.observers.append(Observer(observe, about, only_notes=True))

    def remark(self, remark: Remark, about: Field[Any] | None = None) -> None:
        self.observers.append(Observer(lambda settings: [remark], about, isinstance(remark, str)))


class Options(Layer):
    def __init__(self, values: Mapping[str, object], naming: Naming, name: str = "option") -> None:
        """`values` are as typed, by the options' long names. None is not given."""
        super().__init__(name)
        for name, field in OPTIONS.items():
            if values.get(name) is not None:
                origin = naming.origin(field)
                self.given[field] = Given(field.read(values[name], origin.key), origin)
