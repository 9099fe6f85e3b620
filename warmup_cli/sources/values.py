"""What every reader gives: where a value was written, or why it cannot be told."""

from collections.abc import Mapping
from enum import Enum, auto
from types import MappingProxyType
from typing import Any, NamedTuple

NOTHING: Mapping[Any, Any] = MappingProxyType({})


class Syntax(NamedTuple):
    """How a key and its value are written."""

    name: str
    joint: str
    truths: tuple[str, str]  # false, true


YAML = Syntax("yaml", joint=": ", truths=("false", "true"))
JSON = Syntax("json", joint=": ", truths=("false", "true"))
FLAGS = Syntax("flags", joint=" ", truths=("false", "true"))
PYTHON = Syntax("python", joint="=", truths=("False", "True"))


class Via(Enum):
    OPTION = auto()
    ARGUMENT = auto()  # of the call in the `sched` option
    KEY = auto()  # of a file
    DEFAULT = auto()  # the framework's, for a key that the file lacks
    LOG = auto()


class Unit(Enum):
    """What a key or an argument counts in, so that a fix can give it a value."""

    STEPS = auto()
    TICKS = auto()  # of the scheduler's clock
    EPOCHS = auto()
    SHARE_OF_LENGTH = auto()
    SHARE_OF_LR = auto()


class Origin(NamedTuple):
    """Where a value was written, or would be."""

    key: str
    via: Via
    syntax: Syntax
    file: str | None = None
    line: int | None = None
    unit: Unit | None = None

    @property
    def label(self) -> str:
        """For the start of an error."""
        return f"{self.file}: {self.key}" if self.file else self.key

    @property
    def is_in_file(self) -> bool:
        return self.via in (Via.KEY, Via.DEFAULT)


class Unknown(NamedTuple):
    """A value that the input does not determine."""

    reason: str


class Call(NamedTuple):
    """A schedule's name and arguments, not yet matched with any schedule."""

    name: str
    positional: tuple[object, ...] = ()
    keywords: Mapping[str, object] = NOTHING
    origins: Mapping[str, Origin] = NOTHING  # of the arguments that a file's keys gave
