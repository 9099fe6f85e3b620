"""What is raised for input that determines no answer."""

import reprlib
from collections.abc import Collection
from difflib import get_close_matches

_BRIEF = reprlib.Repr()
_BRIEF.maxstring, _BRIEF.maxlevel = 60, 2


class InputError(ValueError):
    """Bad input. The message names the option, argument or key at fault."""


class UnknownLength(InputError):
    """The inputs do not say how long the run is."""


class ImpossibleRun(InputError):
    """Each value is valid, but no run has them all."""


def shown(value: object) -> str:
    """A user's value, quoted and short enough for a message."""
    text = _BRIEF.repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def suggestion(word: str, known: Collection[str]) -> str:
    """The known words that `word` may have meant, or else all of them."""
    by_lower_case = {name.lower(): name for name in known}
    close = get_close_matches(word[:100].lower(), by_lower_case, n=3)
    if close:
        return f"did you mean {' or '.join(by_lower_case[name] for name in close)}?"
    return f"choose from {', '.join(known)}"
