"""A command's words as `--name value` pairs, the way argparse takes them."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .shell.words import Word, after, first_gap, is_unset, spelled
from .values import Place

_FLAG = re.compile(r"(--?[A-Za-z][\w.-]*)(=|$)")
_ANY_FLAG = re.compile(r"(?:^|\s)(--[A-Za-z][\w.-]*)")

# After a flag of such a name, words that are not known are more likely flags than its value.
_SWITCH = re.compile(r"(do|use|no|with|enable|disable|overwrite)_.*|(bf|fp|tf)\d+|.*_checkpointing")


class Flag(NamedTuple):
    written: str  # with its dashes
    word: Word
    values: list[Word]
    doubt: str = ""  # why it may be absent, or be set again further on

    @property
    def place(self) -> Place:
        return self.word[0].place


class Flags(NamedTuple):
    positional: list[Word]  # before the first flag
    named: Mapping[str, Flag]  # by the name, with underscores; the last of a name wins
    hidden_by: str = ""  # why there may be further flags
    unset: Sequence[Word] = ()  # variables that would add flags if they were set
    repeated: frozenset[str] = frozenset()  # to another value


def name_of(written: str) -> str:
    return written.lstrip("-").replace("-", "_")


def why_unknown(word: Word, beside: str) -> str:
    """With the variables that it came through. `beside` is the file in question."""
    piece = first_gap(word)
    assert piece and piece.gap
    names = [f"{step.name} ({step.place.beside(beside)})" for step in piece.through]
    return f"{', from '.join(names) or 'it'}{',' if names[1:] else ''} {piece.gap.why}"


def read_flags(words: Sequence[Word]) -> Flags:
    named: dict[str, Flag] = {}
    positional: list[Word] = []
    unset: list[Word] = []
    earlier: list[tuple[str, Flag]] = []
    values, hidden_by, is_closed = positional, "", False
    for word in words:
        text, gap = spelled(word), word[0].gap
        expects_value = not values and values is not positional and not is_closed
        may_be_flags = gap and gap.is_many and _SWITCH.fullmatch(next(reversed(named), ""))
        if found := _FLAG.match(text):
            values, is_closed = [after(word, found.end())] if found[2] else [], bool(found[2])
            name = name_of(found[1])
            earlier += [(name, named.pop(name))] if name in named else []
            named[name] = Flag(found[1], word, values)
        elif gap and gap.options is not None and _are_flags(gap.options):
            for written in _ANY_FLAG.findall(" ".join(gap.options)):
                doubt = why_unknown(word, word[0].place.file)
                named[name_of(written)] = Flag(written, word, [], doubt)
        elif (
            (expects_value and not may_be_flags)
            or text.strip("\0") not in ("", "--")
            or not first_gap(word)
        ):
            values.append(word)
        elif is_unset(word):
            unset.append(word)
            values += [word] if values is positional else []
        elif gap and gap.options is not None:
            values.append(word)
        else:
            hidden_by = f"{why_unknown(word, word[0].place.file)}, and may hold any flag"
            named = {name: flag._replace(doubt=hidden_by) for name, flag in named.items()}
            values = []
    repeated = (
        name
        for name, flag in earlier
        if list(map(spelled, flag.values)) != list(map(spelled, named[name].values))
    )
    return Flags(positional, named, hidden_by, unset, frozenset(repeated))


def _are_flags(options: Sequence[str]) -> bool:
    return any(_ANY_FLAG.search(option) for option in options)
