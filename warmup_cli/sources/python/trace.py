"""What a script does, in order: its calls of code that is not followed, within its loops."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from .values import Arguments, Opaque, Site, Value


class Frame:
    """A function's call, a loop or one round of it: something that a jump can end."""

    def __init__(self, kind: str, born: int) -> None:
        self.kind = kind  # the statement that ends it
        self.born = born
        self.results: list[tuple[Value, Value]] = []  # each with its condition


class Guard(NamedTuple):
    """A condition that holds for the code that is being followed."""

    condition: Value
    truth: bool
    born: int
    until: Frame | None = None  # if it holds because the code would otherwise have jumped
    leaves_loop: bool = False


class Kind(Enum):
    CALL = auto()  # the subject is its result
    STORE = auto()  # into an opaque value; the subject is the attribute or item
    EXIT = auto()  # from the loop that is the subject
    MODELLED = auto()  # what a library's model wants to remember


class Event(NamedTuple):
    kind: Kind
    subject: object
    guards: Sequence[Guard]
    site: Site
    arguments: Arguments = Arguments()

    @property
    def call(self) -> Opaque:
        assert isinstance(self.subject, Opaque)
        return self.subject


class Carried(Opaque):
    """A variable at the start of a loop's round."""

    def __init__(self, first: Value, loop: "Loop") -> None:
        super().__init__("which changes in a loop")
        self.first = first
        self.loop = loop
        self.next: Value = self


class Loop:
    """Its body is followed once, for any round."""

    def __init__(self, source: Value | None, guards: Sequence[Guard], site: Site) -> None:
        self.source = source  # None for `while`
        self.guards = guards
        self.site = site
        self.index = Opaque("which changes in a loop")  # the rounds before this one
        self.index.site = site
        self.carried: list[Carried] = []
        self.body: list[Event | Loop] = []
        self.born = 0


def events_in(
    body: Sequence[Event | Loop], loops: tuple[Loop, ...] = ()
) -> Iterator[tuple[Event, tuple[Loop, ...]]]:
    """Each with the loops around it."""
    for item in body:
        if isinstance(item, Loop):
            yield from events_in(item.body, (*loops, item))
        else:
            yield item, loops


def calls_in(trace: Sequence[Event | Loop]) -> Iterator[tuple[Opaque, Event, tuple[Loop, ...]]]:
    return ((e.call, e, loops) for e, loops in events_in(trace) if e.kind is Kind.CALL)
