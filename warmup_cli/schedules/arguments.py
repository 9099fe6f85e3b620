"""The kinds of argument that schedules take: how each is checked, and what can fill it."""

from collections.abc import Callable, Mapping
from typing import Annotated, NamedTuple

from ..core.errors import InputError, shown, suggestion
from ..core.run import Run
from ..core.settings import Call, Settings
from .calls import Unreadable

LARGEST = 1e40  # above any run's length in ticks, and far enough from overflow
SMALLEST = 1e-40

Reader = Callable[[object, str], object]


class Fit(NamedTuple):
    """What the run offers a schedule. Lengths are in the schedule's ticks."""

    settings: Settings
    run: Run
    lr: float
    length: float
    warmup: float

    @property
    def min_lr(self) -> float:
        return self.settings.min_lr or 0.0

    @property
    def warmup_lr(self) -> float:
        return self.settings.warmup_lr or 0.0


class Kind(NamedTuple):
    read: Reader
    # What it means: length, period, warmup, warmup_share, prefix, lr, min_lr, warmup_lr,
    # resume, in_epochs, parts or ignored.
    roles: tuple[str, ...] = ()
    # Its value when it is left out and has no default, given the other arguments.
    fill: Callable[[Fit, Mapping[str, object]], object] | None = None
    share_of_lr: bool = False


def refuse(value: object, name: str, wanted: str) -> InputError:
    if isinstance(value, Unreadable | Call):
        text = value.text if isinstance(value, Unreadable) else f"{value.name}(...)"
        return InputError(f"{name}: cannot work out {shown(text)}; type its value")
    return InputError(f"{name} must be {wanted}, not {shown(value)}")


def number(wanted: str, valid: Callable[[float], bool]) -> Reader:
    def read(value: object, name: str) -> object:
        if isinstance(value, bool) or not isinstance(value, int | float):
            raise refuse(value, name, wanted)
        if value and not SMALLEST <= abs(value) <= LARGEST:
            raise InputError(f"{name} must be between 1e-40 and 1e40 in size")
        if not valid(value):
            raise refuse(value, name, wanted)
        return value

    return read


def one_of(*words: str) -> Kind:
    def read(value: object, name: str) -> object:
        if not isinstance(value, str):
            raise refuse(value, name, "a quoted name")
        if value not in words:
            raise InputError(f"{name}: unknown {shown(value)}; {suggestion(value, words)}")
        return value

    return Kind(read)


def list_of(item: Reader) -> Reader:
    def read(value: object, name: str) -> object:
        if type(value) is not list:
            raise refuse(value, name, "a list")
        return [item(element, name) for element in value]

    return read


def of_type(kind: type, wanted: str) -> Reader:
    def read(value: object, name: str) -> object:
        if not isinstance(value, kind):
            raise refuse(value, name, wanted)
        return value

    return read


def _one_group(item: Reader) -> Reader:
    def read(value: object, name: str) -> object:
        if type(value) is list and len(value) != 1:
            raise InputError(f"{name} lists {len(value)} parameter groups; give the value of one")
        return item(value[0] if type(value) is list else value, name)

    return read


def _truth(value: object, name: str) -> object:
    if value not in (True, False):
        raise refuse(value, name, "True or False")
    return bool(value)


positive = number("a number above 0", lambda x: x > 0)
non_negative = number("a number from 0 up", lambda x: x >= 0)
whole = number("a whole number from 0 up", lambda x: x >= 0 and x % 1 == 0)
whole_positive = number("a whole number from 1 up", lambda x: x >= 1 and x % 1 == 0)
# Some libraries check the type, and refuse 10.0.
int_positive = number("an int from 1 up", lambda x: isinstance(x, int) and x >= 1)
share = number("a number from 0 to 1", lambda x: 0 <= x <= 1)
_resume = number("a whole number from -1 up", lambda x: x >= -1 and x % 1 == 0)
_lr = _one_group(non_negative)

Positive = Annotated[float, Kind(positive)]
NonNegative = Annotated[float, Kind(non_negative)]
Whole = Annotated[int, Kind(whole)]
Flag = Annotated[bool, Kind(_truth)]
Ignored = Annotated[object, Kind(lambda value, name: None, ("ignored",))]
Prefix = Annotated[bool, Kind(_truth, ("prefix",))]
InEpochs = Annotated[bool, Kind(_truth, ("in_epochs",))]
Resume = Annotated[int, Kind(_resume, ("resume",))]
Length = Annotated[float, Kind(positive, ("length",), lambda fit, given: fit.length)]
Warmup = Annotated[float, Kind(non_negative, ("warmup",), lambda fit, given: fit.warmup)]
Peak = Annotated[float, Kind(_one_group(positive), ("lr",), lambda fit, given: fit.lr)]
Floor = Annotated[float, Kind(_lr, ("min_lr",), lambda fit, given: 0.0)]
Start = Annotated[float, Kind(_lr, ("warmup_lr",), lambda fit, given: 0.0)]
StartAndFloor = Annotated[float, Kind(_lr, ("warmup_lr", "min_lr"))]
FloorShare = Annotated[float, Kind(non_negative, ("min_lr",), share_of_lr=True)]
StartShare = Annotated[float, Kind(non_negative, ("warmup_lr",), share_of_lr=True)]

# Where None is a value of its own, nothing is filled in.
Maybe = Annotated[float | None, Kind(non_negative)]
MaybeLength = Annotated[float | None, Kind(positive, ("length",))]
MaybeWarmup = Annotated[float | None, Kind(non_negative, ("warmup",))]
