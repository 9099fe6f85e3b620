"""`test`, `[ ]` and `[[ ]]`. A condition is true, false, or None where only run time tells."""

import operator
import re
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase

from .words import Word, is_empty, known, spelled

Truth = bool | None

_ORDERS: dict[str, Callable[[int, int], bool]] = {
    f"-{name}": getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")
}
_INTEGER = re.compile(r"\s*-?(0|[1-9]\d{0,17})\s*")


def negated(truth: Truth) -> Truth:
    return None if truth is None else not truth


def either(truths: Iterable[Truth]) -> Truth:
    seen = set(truths)
    return True if True in seen else None if None in seen else False


def holds(words: Sequence[Word], has_patterns: bool = False) -> Truth:
    """Between double brackets, a right-hand side is matched rather than compared."""
    texts = [spelled(word) for word in words]
    is_comparison = len(words) == 3 and texts[1] in ("=", "==", "!=", *_ORDERS)
    for joints, flip in ((("||", "-o"), lambda truth: truth), (("&&", "-a"), negated)):
        if not is_comparison and (at := _joint(texts, joints)):
            sides = (words[:at], words[at + 1 :])
            return flip(either(flip(holds(side, has_patterns)) for side in sides))
    if is_comparison:
        return _compared(words[0], texts[1], words[2], has_patterns)
    match texts:
        case ["!", _, *_]:
            return negated(holds(words[1:], has_patterns))
        case ["(", *_, ")"]:
            return holds(words[1:-1], has_patterns)
        case ["-z", _]:
            return is_empty(words[1])
        case ["-n", _] | [_]:
            return negated(is_empty(words[-1]))
    return None if words else False


def _joint(texts: Sequence[str], joints: Sequence[str]) -> int | None:
    depth = 0
    for at, text in enumerate(texts):
        depth += (text == "(") - (text == ")")
        if text in joints and at and not depth:
            return at
    return None


def _compared(left: Word, sign: str, right: Word, is_pattern: bool) -> Truth:
    first, second = known(left), known(right)
    if sign in _ORDERS:
        if first and second and _INTEGER.fullmatch(first) and _INTEGER.fullmatch(second):
            return _ORDERS[sign](int(first), int(second))
        return None
    if first is not None and second is not None:
        same: Truth = fnmatchcase(first, second) if is_pattern else first == second
    else:
        same = is_empty(left + right) if "" in (first, second) else None
    return negated(same) if sign == "!=" else same
