"""The one place that decides which value wins."""

import contextlib
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any, Self, TypeVar

from ..core.errors import Missing
from ..sources.values import Origin, Unknown, Via
from .fields import FIELDS, Field, Fields
from .layers import Beside, Derived, Given, Layer
from .naming import Naming
from .remarks import Problem, Remark

Value = TypeVar("Value")


def merge(layers: Sequence[Layer], naming: Naming) -> "Settings":
    """Each field takes its value from the first layer that gives or replaces it."""
    schedule_layer = next((layer for layer in layers if Fields.sched in layer.given), None)
    winners: dict[Field[Any], Layer] = {}
    replaced: set[str] = set()
    for layer in layers:
        unfit = Beside.OTHER_SCHEDULE if layer is schedule_layer else Beside.OWN_SCHEDULE
        won = [
            field
            for field, given in layer.given.items()
            if field not in winners and field.name not in replaced and given.beside is not unfit
        ]
        winners |= dict.fromkeys(won, layer)
        replaced.update(name for field in won for name in field.replaces)
    return Settings(layers, winners, naming)


class Settings(Fields):
    """The merged values, as attributes. One that nobody gave is None; an unknown one raises."""

    def __init__(
        self, layers: Sequence[Layer], winners: Mapping[Field[Any], Layer], naming: Naming
    ) -> None:
        self.layers = layers
        self.option = naming
        self.file_layer = next((layer for layer in layers if layer.file), None)
        self._winners = winners
        self._given = {field: layer.given[field] for field, layer in winners.items()}
        self._adjustments = [each for layer in layers for each in layer.adjustments]
        self._of_options: dict[Field[Any], Origin] = {}  # shared by the rows of a sweep
        self._replaced: Mapping[Field[Any], object] = {}
        self._adjusted: dict[Field[Any], list[str]] = {}
        # Plain values go straight into the instance, where they hide their `Field`.
        stated = {field: given.value for field, given in self._given.items()}
        self._worked_out = {each.field.name for each in self._adjustments} | {
            field.name for field, value in stated.items() if isinstance(value, Derived | Unknown)
        }
        for name in FIELDS.keys() - self._worked_out:
            vars(self)[name] = stated.get(FIELDS[name])

    def resolve(self, field: Field[Value]) -> Value | None:
        value: Any = self._stated(field)
        if isinstance(value, Unknown):
            raise Missing(f"{value.reason}; give {self.option(field)}{value.otherwise}")
        notes = []
        for adjustment in self._adjustments:
            if adjustment.field is field:
                value, note = adjustment.apply(value, self)
                notes.append(note)
        self._adjusted[field] = list(filter(None, notes))
        vars(self)[field.name] = value
        return value  # type: ignore[no-any-return]

    def _stated(self, field: Field[Any]) -> Any:
        value = self._given[field].value if field in self._given else None
        return value.work_out(self) if isinstance(value, Derived) else value

    def before_adjustments(self, field: Field[Value]) -> Value | None:
        value = self._stated(field)
        return None if isinstance(value, Unknown) else value

    def known(self, field: Field[Value]) -> Value | None:
        """The value, or None if it is unknown."""
        try:
            return getattr(self, field.name)  # type: ignore[no-any-return]
        except Missing:
            return None

    def why_unknown(self, field: Field[Any]) -> str | None:
        try:
            getattr(self, field.name)
        except Missing as error:
            return str(error)
        return None

    @property
    def assumes_one_process(self) -> bool:
        return self.known(Fields.world_size) is None and not self.why_unknown(Fields.world_size)

    def given(self, field: Field[Any]) -> Given | None:
        return self._given.get(field)

    def origin(self, field: Field[Any]) -> Origin:
        """Where the value came from; for one that nobody gave, the option that would give it."""
        if field in self._given:
            return self._given[field].origin
        if field not in self._of_options:
            self._of_options[field] = self.option.origin(field)
        return self._of_options[field]

    def name(self, field: Field[Any]) -> str:
        """What the user calls a setting: their file's key, or the option."""
        return self.origin(field).name

    def layer_of(self, field: Field[Any]) -> Layer | None:
        return self._winners.get(field)

    def is_option(self, field: Field[Any]) -> bool:
        return field in self._given and self._given[field].origin.via is Via.OPTION

    def outranks(self, field: Field[Any], other: Field[Any]) -> bool:
        """Whether both are given, and the first by an earlier layer."""
        first, second = self._winners.get(field), self._winners.get(other)
        return bool(first and second and self.layers.index(first) < self.layers.index(second))

    def with_values(self, values: Mapping[Field[Any], object]) -> Self:
        """The same settings, but for these values."""
        changed = object.__new__(type(self))
        state = vars(changed)
        state.update(vars(self), _given=dict(self._given), _adjusted={})
        changed._replaced = {**self._replaced, **values}
        for field, value in values.items():
            changed._given[field] = Given(value, self.origin(field))
            state[field.name] = value
        for name in self._worked_out:
            state.pop(name, None)
        return changed

    def with_layers(self, *layers: Layer, but: Container[Field[Any]] = ()) -> "Settings":
        """Merges anew, and keeps what `with_values` changed, `but` for some fields."""
        kept = {field: value for field, value in self._replaced.items() if field not in but}
        return merge(layers, self.option).with_values(kept)

    def notes(self) -> list[str]:
        """What the adjustments did, and what the layers have to say."""
        notes: list[str] = []
        for field in dict.fromkeys(each.field for each in self._adjustments):
            self.known(field)
            notes += self._adjusted.get(field, ())
        notes += (each for each in self._remarks(with_notes=True) if isinstance(each, str))
        return list(dict.fromkeys(notes))

    def problems(self) -> list[Problem]:
        return [each for each in self._remarks(with_notes=False) if isinstance(each, Problem)]

    def _remarks(self, with_notes: bool) -> Iterator[Remark]:
        """As far as the values that they rest on are known."""
        for layer in reversed(self.layers):
            for observe, about, only_notes in layer.observers:
                if (with_notes or not only_notes) and (not about or self.layer_of(about) is layer):
                    with contextlib.suppress(Missing):
                        yield from observe(self)
