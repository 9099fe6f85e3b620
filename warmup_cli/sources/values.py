"""What every reader gives: where a value was written, or why it cannot be told."""

from collections.abc import Callable, Mapping
from enum import Enum, auto
from typing import Any, NamedTuple

KeyPath = tuple[str, ...]

# Never changed. It is a plain dict so that records which hold it can be pickled.
NOTHING: Mapping[Any, Any] = {}


class Syntax(NamedTuple):
    """How a key and its value are written."""

    name: str
    joint: str
    truths: tuple[str, str]  # false, true
    quote: Callable[[str], str]


def _for_the_shell(text: str) -> str:
    import shlex

    return shlex.quote(text)


def _in_double_quotes(text: str) -> str:
    import json

    return json.dumps(text)


YAML = Syntax("yaml", joint=": ", truths=("false", "true"), quote=str)  # only our own words
JSON = Syntax("json", joint=": ", truths=("false", "true"), quote=_in_double_quotes)
FLAGS = Syntax("flags", joint=" ", truths=("false", "true"), quote=_for_the_shell)
PYTHON = Syntax("python", joint="=", truths=("False", "True"), quote=repr)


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
    path: KeyPath = ()  # from the top of its file; for an argument, the part that it belongs to

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file or ""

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
    otherwise: str = ""  # besides giving its option: ", or ..."


class Call(NamedTuple):
    """A schedule's name and arguments, not yet matched with any schedule."""

    name: str
    positional: tuple[object, ...] = ()
    keywords: Mapping[str, object] = NOTHING
    origins: Mapping[str, Origin] = NOTHING  # of the arguments that a file's keys gave
    section: Origin | None = None  # the key under which a file would give the others
