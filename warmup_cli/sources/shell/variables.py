"""A script's variables, and what is left of them after branches that only run time decides."""

from collections.abc import Mapping, Sequence
from itertools import takewhile

from ..values import Place
from .words import Gap, Piece, Word, first_gap, has_many, held_in, joined, spelled

Elements = Mapping[str, Word]  # by index; a plain variable has only "0". Never changed in place.

_MOST_OPTIONS = 32


class Variables:
    def __init__(self) -> None:
        self.values: dict[str, Elements] = {}
        self.exported: set[str] = set()
        self.arguments: tuple[Word, ...] = ()
        self.folder = ""
        self.anything: str = ""  # why a variable that seems unset may have been set

    def copy(self) -> "Variables":
        twin = Variables()
        vars(twin).update(vars(self), values=dict(self.values), exported=set(self.exported))
        return twin

    def assign(self, name: str, word: Word, place: Place, index: str = "0") -> None:
        elements = {**self.values.get(name, {}), index: held_in(word, name, place)}
        if len(elements) > 1 and all(map(_is_position, elements)):
            elements = dict(sorted(elements.items(), key=lambda element: int(element[0])))
        self.values[name] = elements

    def assign_all(self, name: str, elements: Elements, place: Place) -> None:
        self.values[name] = {key: held_in(word, name, place) for key, word in elements.items()}

    def forget(self, name: str, why: str, place: Place) -> None:
        self.assign_all(name, {"0": (Piece("", place, Gap(why)),)}, place)

    def forget_all(self, why: str, place: Place) -> None:
        for name in list(self.values):
            self.forget(name, why, place)
        self.anything = why

    def environment(self) -> dict[str, Word]:
        return {name: word for name in self.exported if (word := self.scalar(name)) is not None}

    def scalar(self, name: str) -> Word | None:
        return self.values.get(name, {}).get("0")


def _is_position(index: str) -> bool:
    return index.isdecimal() and len(index) < 20


def end_of(elements: Elements) -> int:
    return max(map(int, filter(_is_position, elements)), default=-1) + 1


def as_array(words: Sequence[Word], start: int = 0) -> Elements:
    return {str(index): word for index, word in enumerate(words, start)}


def merged(states: Sequence[Variables], why: str, place: Place) -> Variables:
    """What all the states agree on stays. The rest is a gap that knows what it can be."""
    first, *others = states
    for other in others:
        for name in first.values.keys() | other.values.keys():
            ours, theirs = first.values.get(name, {}), other.values.get(name, {})
            if ours is not theirs and _texts(ours) != _texts(theirs):
                first.assign_all(name, _either(ours, theirs, why, place), place)
        for name in first.exported ^ other.exported:
            if (word := first.scalar(name)) and not first_gap(word):
                first.forget(name, why, place)
        first.exported |= other.exported
        first.anything = first.anything or other.anything
        if first.arguments != other.arguments:
            first.arguments = ((Piece("", place, Gap(why, is_many=True)),),)
    return first


def _texts(elements: Elements) -> list[object]:
    return [
        (index, spelled(word), [piece.gap for piece in word if piece.gap])
        for index, word in elements.items()
    ]


def _either(ours: Elements, theirs: Elements, why: str, place: Place) -> Elements:
    """Flags that were gathered before the branch stay known."""
    is_array = max(len(ours), len(theirs)) > 1
    blank = Piece(" ", place)
    sides: list[Sequence[Word]] = [
        list(each.values()) if is_array else [(piece,) for piece in each.get("0", ())]
        for each in (ours, theirs)
    ]
    same = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(*sides, strict=False))))
    rests = [joined(side[same:], blank) if is_array else sum(side[same:], ()) for side in sides]
    gap = (
        Piece("", place, Gap(why, options=_options(rests), is_many=is_array or has_many(rests))),
    )
    if is_array:
        return as_array([*sides[0][:same], gap])
    ends_a_word = all(spelled(rest)[:1] in ("", " ", "\n") for rest in rests)
    return {"0": (*sum(sides[0][:same], ()), *([blank] if same and ends_a_word else []), *gap)}


def _options(rests: Sequence[Word]) -> tuple[str, ...] | None:
    options = [spelled(rest) for rest in rests]
    for rest in rests:
        for number, piece in enumerate(rest):
            if piece.gap and piece.gap.options is not None:
                options += piece.gap.options
            elif piece.gap and not piece.gap.is_unset and not spelled(rest[:number]).strip():
                return None
    distinct = tuple(dict.fromkeys(option.replace("\0", "") for option in options))
    return distinct if len(distinct) <= _MOST_OPTIONS else None
