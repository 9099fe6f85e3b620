"""Small pieces that messages are made of."""

import reprlib
from collections.abc import Collection

_BRIEF = reprlib.Repr()
_BRIEF.maxstring, _BRIEF.maxlevel = 60, 2


def shown(value: object) -> str:
    """A user's value, quoted and short enough for a message."""
    text = _BRIEF.repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def nearest(word: str, known: Collection[str], most: int, cutoff: float) -> list[str]:
    from difflib import get_close_matches  # only mistakes need it

    return get_close_matches(word[:100], known, n=most, cutoff=cutoff)


def suggestion(word: str, known: Collection[str]) -> str:
    """The known words that `word` may have meant, or else all of them."""
    by_lower_case = {name.lower(): name for name in known}
    if close := nearest(word.lower(), by_lower_case, most=3, cutoff=0.6):
        return f"did you mean {' or '.join(by_lower_case[name] for name in close)}?"
    return f"choose from {', '.join(known)}"


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def percent(part: float, whole: float) -> str:
    share = 100 * part / whole
    return f"{share:,.0f}%" if share >= 100 else f"{share:.3g}%"


def with_point(text: str) -> str:
    """A float's text as YAML 1.1 needs it: PyYAML reads 2e-05 as text, and 2.0e-05 as a float."""
    return text if "." in text else text.replace("e", ".0e")


def as_typed(value: float) -> str:
    """Exact, and spelled so that YAML too reads it as a number."""
    return str(int(value)) if value % 1 == 0 else with_point(repr(value))


def rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")
