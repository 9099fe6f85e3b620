"""The kinds of argument that schedules take: how each is checked, and what can fill it."""

from collections.abc import Callable, Mapping
from enum import StrEnum, auto
from typing import Annotated, Any, NamedTuple

from ..core.errors import InputError
from ..core.exact import Exact
from ..core.warmup import Duration
from ..settings.fields import Field, Fields
from ..settings.naming import Naming
from ..sources.values import Call, HandWritten, Unit, Unknown
from ..wording import shown, suggestion

LARGEST = 1e40  # above any run's length in ticks, and far enough from overflow
SMALLEST = 1e-40

Reader = Callable[[object, str], object]


class Role(StrEnum):
    """What an argument means, whatever its library calls it."""

    LENGTH = auto()
    PERIOD = auto()  # of a cycle, or between drops
    PART_OF_LENGTH = auto()  # what the length is worked out from, where it is not given
    MILESTONES = auto()
    FACTOR = auto()  # on the LR, at each drop or cycle
    WARMUP = auto()
    WARMUP_SHARE = auto()
    DECAY_SHARE = auto()  # where the shares must add up to 1
    PREFIX = auto()  # whether the decay waits for the warmup
    LR = auto()
    MIN_LR = auto()
    MIN_LR_SHARE = auto()  # beside an argument that takes the floor itself
    WARMUP_LR = auto()
    RESUME = auto()
    IN_EPOCHS = auto()
    PARTS = auto()  # other schedulers
    IGNORED = auto()


FIELD_OF_ROLE: dict[Role, Field[Any]] = {
    Role.WARMUP: Fields.warmup,
    Role.MIN_LR: Fields.min_lr,
    Role.WARMUP_LR: Fields.warmup_lr,
    Role.LR: Fields.lr,
}


class Targets(NamedTuple):
    """What the run asks of its schedule. Lengths are in the schedule's ticks."""

    lr: float
    length: float
    warmup: float
    steps_of: Callable[[Duration, str], Exact]
    option: Naming
    warmup_is_given: bool = False
    min_lr: float | None = None
    warmup_lr: float | None = None
    grain: float = 1  # the least by which the scheduler's count moves on

    @property
    def floor(self) -> float:
        return self.min_lr or 0.0

    @property
    def start(self) -> float:
        return self.warmup_lr or 0.0


class Accepts(NamedTuple):
    """The annotation of a schedule's argument."""

    read: Reader
    roles: tuple[Role, ...] = ()
    # Its value when it is left out and has no default, given the other arguments.
    fill: Callable[[Targets, Mapping[str, object]], object] | None = None
    unit: Unit | None = None
    # What makes sense, for telling the library's class from a project's own of the same name.
    usual: Callable[[Any], bool] = lambda value: True
    if_left_out: str = ""  # a note, where versions of the library differ


class NeedsOption(InputError):
    """A schedule lacks what an option could give. The message has `{option}` for its name."""

    def __init__(self, message: str, field: Field[Any]) -> None:
        super().__init__(message)
        self.field = field


def refuse(value: object, name: str, wanted: str) -> InputError:
    if isinstance(value, Unknown | Call):
        text = value.reason if isinstance(value, Unknown) else f"{value.name}(...)"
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


def one_of(*words: str) -> Accepts:
    def read(value: object, name: str) -> object:
        if not isinstance(value, str):
            raise refuse(value, name, "a quoted name")
        if value not in words:
            raise InputError(f"{name}: unknown {shown(value)}; {suggestion(value, words)}")
        return value

    return Accepts(read)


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


def function(value: object, name: str) -> object:
    if type(value) is list and len(set(map(repr, value))) == 1:  # the same for every group
        value = value[0]
    if not isinstance(value, HandWritten):
        raise refuse(value, name, "one lambda, or a function that is pasted before the call")
    return value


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


def _below_one(value: float) -> bool:
    return value < 1


positive = number("a number above 0", lambda x: x > 0)
non_negative = number("a number from 0 up", lambda x: x >= 0)
whole = number("a whole number from 0 up", lambda x: x >= 0 and x % 1 == 0)
whole_positive = number("a whole number from 1 up", lambda x: x >= 1 and x % 1 == 0)
# Some libraries check the type, and refuse 10.0.
int_positive = number("an int from 1 up", lambda x: isinstance(x, int) and x >= 1)
share = number("a number from 0 to 1", lambda x: 0 <= x <= 1)
_resume = number("a whole number from -1 up", lambda x: x >= -1 and x % 1 == 0)
_lr = _one_group(non_negative)

Positive = Annotated[float, Accepts(positive)]
NonNegative = Annotated[float, Accepts(non_negative)]
Whole = Annotated[int, Accepts(whole)]
Factor = Annotated[float, Accepts(non_negative, roles=(Role.FACTOR,))]
Flag = Annotated[bool, Accepts(_truth)]
Ignored = Annotated[object, Accepts(lambda value, name: None, roles=(Role.IGNORED,))]
Prefix = Annotated[bool, Accepts(_truth, roles=(Role.PREFIX,))]
InEpochs = Annotated[bool, Accepts(_truth, roles=(Role.IN_EPOCHS,))]
Resume = Annotated[int, Accepts(_resume, roles=(Role.RESUME,))]
Length = Annotated[
    float,
    Accepts(
        positive,
        roles=(Role.LENGTH,),
        fill=lambda targets, given: targets.length,
        usual=lambda ticks: ticks >= 1,
    ),
]
Warmup = Annotated[
    float, Accepts(non_negative, roles=(Role.WARMUP,), fill=lambda targets, given: targets.warmup)
]
Peak = Annotated[
    float, Accepts(_one_group(positive), roles=(Role.LR,), fill=lambda targets, given: targets.lr)
]
Floor = Annotated[
    float, Accepts(_lr, roles=(Role.MIN_LR,), fill=lambda targets, given: 0.0, usual=_below_one)
]
Start = Annotated[
    float, Accepts(_lr, roles=(Role.WARMUP_LR,), fill=lambda targets, given: 0.0, usual=_below_one)
]
StartAndFloor = Annotated[
    float, Accepts(_lr, roles=(Role.WARMUP_LR, Role.MIN_LR), usual=_below_one)
]
FloorShare = Annotated[
    float, Accepts(non_negative, roles=(Role.MIN_LR,), unit=Unit.SHARE_OF_LR, usual=_below_one)
]
StartShare = Annotated[
    float, Accepts(non_negative, roles=(Role.WARMUP_LR,), unit=Unit.SHARE_OF_LR, usual=_below_one)
]

# Where None is a value of its own, nothing is filled in.
Maybe = Annotated[float | None, Accepts(non_negative)]
MaybeLength = Annotated[float | None, Accepts(positive, roles=(Role.LENGTH,))]
MaybeWarmup = Annotated[float | None, Accepts(non_negative, roles=(Role.WARMUP,))]
