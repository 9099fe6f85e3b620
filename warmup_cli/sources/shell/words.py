"""A word is pieces of text, and gaps for what the script does not determine."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ..values import NOTHING, Place, Step

_LONGEST_TRAIL = 3


class Gap(NamedTuple):
    why: str  # finishes a sentence that starts with a variable's name
    is_unset: bool = False  # with no arguments and no environment, bash finds it empty
    options: tuple[str, ...] | None = None  # what it can be, if that is known
    is_many: bool = False  # it may be any number of words


class Piece(NamedTuple):
    text: str
    place: Place
    gap: Gap | None = None
    through: tuple[Step, ...] = ()  # the variables that held it, the latest first


Word = tuple[Piece, ...]


class Command(NamedTuple):
    """A program that the script starts."""

    words: tuple[Word, ...]
    environment: Mapping[str, Word] = NOTHING
    folder: str = ""  # that the script has changed to
    rewritten: frozenset[str] = frozenset()  # the names of files that the script wrote before it
    lost: tuple[Word, ...] = ()  # flags after a broken continuation
    broken_at: Place | None = None
    broken_by: str = ""

    @property
    def place(self) -> Place:
        return self.words[0][0].place


def literal(text: str, place: Place) -> Word:
    return (Piece(text, place),)


def unknown(why: str, place: Place, is_many: bool = False) -> Word:
    return (Piece("", place, Gap(why, is_many=is_many)),)


def first_gap(word: Word) -> Piece | None:
    return next((piece for piece in word if piece.gap), None)


def spelled(word: Word, gap: str = "\0") -> str:
    return "".join([gap if piece.gap else piece.text for piece in word])


def known(word: Word) -> str | None:
    return None if first_gap(word) else spelled(word)


def is_unset(word: Word) -> bool:
    """Whether it is empty only for want of an argument or of an environment variable."""
    return bool(first_gap(word)) and all(
        piece.gap.is_unset if piece.gap else not piece.text for piece in word
    )


def has_many(words: Iterable[Word]) -> bool:
    """Whether the position of what follows these words is unknown."""
    return any(piece.gap and piece.gap.is_many for word in words for piece in word)


def is_empty(word: Word) -> bool | None:
    if any(piece.text for piece in word):
        return False
    return None if any(piece.gap and not piece.gap.is_unset for piece in word) else True


def worked_from(word: Word) -> Word:
    """What comes of working on a word that has a gap: unknown, for the same reason."""
    piece = first_gap(word)
    assert piece and piece.gap
    return (piece._replace(gap=Gap(piece.gap.why)),)


def held_in(word: Word, name: str, place: Place) -> Word:
    step = Step(name, place)
    return tuple(
        piece
        if piece.through and piece.through[0].name == name
        else piece._replace(through=(step, *piece.through[: _LONGEST_TRAIL - 1]))
        for piece in word
    )


def joined(words: Iterable[Word], separator: Piece) -> Word:
    return tuple(piece for word in words for piece in (separator, *word))[1:]


def after(word: Word, characters: int) -> Word:
    """The word without its first characters."""
    rest = []
    for piece in word:
        if characters < len(piece.text) or (piece.gap and characters <= 0):
            rest.append(piece._replace(text=piece.text[max(0, characters) :]))
        characters -= len(piece.text)
    return tuple(rest) or literal("", word[0].place)
