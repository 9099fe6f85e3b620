"""Numbers as people type them (1.2M, 403,733, 2e-5), read exactly."""

import re
from collections.abc import Collection
from fractions import Fraction

from ..core.errors import InputError
from ..core.exact import LIMIT, Exact, plain, ratio
from ..wording import shown, suggestion

_LONGEST = 100
_SUFFIXES = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9, "t": 10**12}
_NUMBER = re.compile(r"([+-]?(?:\d+(?:_\d+)*\.?\d*|\.\d+)(?:e[+-]?\d{1,3})?) ?([kmbt]?)", re.ASCII)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:[,.]\d{3})+", re.ASCII)


def _from_text(text: str, suffixes: bool) -> Exact | None:
    match = _NUMBER.fullmatch(text.strip().lower()) if len(text) <= _LONGEST else None
    if not match or (match[2] and not suffixes):
        return None
    return ratio(Fraction(match[1]) * _SUFFIXES[match[2]], 1)


def exact(value: object, suffixes: bool = False) -> Exact | None:
    """The number that `value` spells, if it does. A float counts as its shortest decimal."""
    if type(value) is int or type(value) is Fraction:
        return value
    return _from_text(str(value), suffixes)


def _checked(number: Exact | None, valid: bool, value: object, name: str, wanted: str) -> Exact:
    if number is not None and not -LIMIT <= number <= LIMIT:
        raise InputError(f"{name} must be at most 10^18")
    if number is None or not valid:
        raise InputError(f"{name} must be {wanted}, not {shown(value)}")
    return number


def count(value: object, name: str, least: int = 1) -> int:
    """A whole number, with optional separators and a k, M, B or T."""
    digits = value
    if isinstance(value, str) and _THOUSANDS.fullmatch(value.strip()):
        if "." in value:
            raise InputError(f"{name}: {shown(value)} is ambiguous; write it without the dot")
        digits = value.replace(",", "")
    number = exact(digits, suffixes=True)
    valid = number is not None and number >= least and number.denominator == 1
    return int(_checked(number, valid, value, name, f"a whole number from {least} up"))


def count_or_zero(value: object, name: str) -> int:
    return count(value, name, least=0)


def amount(value: object, name: str) -> Exact:
    """A number above zero, whole or not."""
    number = exact(value)
    valid = number is not None and number * 10**100 >= 1
    return _checked(number, valid, value, name, "a number above 0")


def amount_or_zero(value: object, name: str) -> Exact:
    number = exact(value)
    return _checked(number, number is not None and number >= 0, value, name, "a number from 0 up")


def rate(value: object, name: str) -> float:
    return float(amount(value, name))


def rate_or_zero(value: object, name: str) -> float:
    return float(amount_or_zero(value, name))


def flag(value: object, name: str) -> bool:
    spelled = str(value).strip().lower()
    if spelled not in ("true", "false", "yes", "no", "on", "off", "1", "0"):
        raise InputError(f"{name} must be true or false, not {shown(value)}")
    return spelled in ("true", "yes", "on", "1")


def choice(value: object, name: str, known: Collection[str]) -> str:
    """One of the `known` words, in any letter case."""
    given = str(value).strip()
    for candidate in known:
        if candidate.lower() == given.lower():
            return candidate
    raise InputError(f"{name}: unknown {shown(value)}; {suggestion(given, known)}")


def word(value: object, name: str) -> str:
    if isinstance(value, dict | list):
        raise InputError(f"{name} must be a name, not {shown(value)}")
    return str(value).strip()


def literal(value: object) -> object:
    """What a config means by a value: PyYAML leaves 2e-5 and quoted numbers as text."""
    if isinstance(value, list):
        return [literal(item) for item in value]
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    if not isinstance(value, str):
        return value
    number = exact(value)
    if number is not None and -1e300 < number < 1e300:
        return plain(number)
    return {"true": True, "false": False}.get(value.strip().lower(), value.strip())


def items(text: str) -> list[str]:
    """The items of a comma list."""
    return text.strip().removesuffix(",").split(",")


def is_group_of_digits(item: str) -> bool:
    """Whether an item of a comma list is rather the 000 of 1,000."""
    return len(item) == 3 and item.isdigit() and item.startswith("0")
