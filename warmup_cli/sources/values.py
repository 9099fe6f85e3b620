"""What every reader gives: where a value was written, or why it cannot be told."""

from collections.abc import Callable, Mapping
from enum import Enum, auto
from pathlib import Path
from typing import Any, NamedTuple

KeyPath = tuple[str, ...]
STDIN = Path("<stdin>")

# Never changed. It is a plain dict so that records which hold it can be pickled.
NOTHING: Mapping[Any, Any] = {}


class Syntax(NamedTuple):
    """How a key and its value are written."""

    name: str
    joint: str
    truths: tuple[str, str]  # false, true
    quote: Callable[[str], str]
    spell: Callable[[str], str] = str  # a key


def _for_the_shell(text: str) -> str:
    import shlex

    return shlex.quote(text)


def _in_double_quotes(text: str) -> str:
    import json

    return json.dumps(text)


YAML = Syntax("yaml", joint=": ", truths=("false", "true"), quote=str)  # only our own words
JSON = Syntax("json", joint=": ", truths=("false", "true"), quote=_in_double_quotes)
TOML = Syntax("toml", joint=" = ", truths=("false", "true"), quote=_in_double_quotes)
FLAGS = Syntax("flags", " ", ("false", "true"), quote=_for_the_shell, spell="--{}".format)
DASHED_FLAGS = FLAGS._replace(spell=lambda key: f"--{key.replace('_', '-')}")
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


class Place(NamedTuple):
    file: str
    line: int | None = None
    cell: int | None = None  # of a notebook; the line is then within it

    def __str__(self) -> str:
        cell = f"cell {self.cell}" if self.cell else None
        return ":".join(str(part) for part in (self.file, cell, self.line) if part)

    def beside(self, file: str) -> str:
        """For a message that has already named a file."""
        if file != self.file or not self.line:
            return str(self)
        return f"cell {self.cell}, line {self.line}" if self.cell else f"line {self.line}"


class Step(NamedTuple):
    """A variable that a value came through, and where it was set."""

    name: str
    place: Place


class Written(NamedTuple):
    """How a script gives a key."""

    name: str
    syntax: Syntax
    place: Place
    through: tuple[Step, ...] = ()


class Origin(NamedTuple):
    """Where a value was written, or would be."""

    key: str
    via: Via
    syntax: Syntax
    file: str | None = None
    line: int | None = None
    unit: Unit | None = None
    path: KeyPath = ()  # from the top of its file; for an argument, the part that it belongs to
    document: str = ""  # that holds the key; a script's may gather keys from several files
    spelled: str = ""  # if not as `key`
    cell: int | None = None
    through: tuple[Step, ...] = ()

    @property
    def name(self) -> str:
        """The key as the user writes it."""
        return self.spelled or self.key

    def as_written(self, written: Written) -> "Origin":
        file, line, cell = written.place
        return self._replace(
            spelled=written.name,
            syntax=written.syntax,
            file=file,
            line=line,
            cell=cell,
            through=written.through,
        )

    @property
    def place(self) -> str:
        return str(Place(self.file or "", self.line, self.cell))

    @property
    def label(self) -> str:
        """For the start of an error."""
        return f"{self.file}: {self.name}" if self.file else self.name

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


class HandWritten:
    """A function of one number, as a script defines it. It is worked out here, and never run."""

    def __init__(self, text: str, at: Callable[[float], Any], repeats: bool) -> None:
        self.text = text  # a lambda, with the script's values filled in
        self.at = at
        self.repeats = repeats  # it rounds or takes a remainder, as a cycle by design does

    def __repr__(self) -> str:
        return self.text

    def __eq__(self, other: object) -> bool:
        return isinstance(other, HandWritten) and other.text == self.text

    def __hash__(self) -> int:
        return hash(self.text)
