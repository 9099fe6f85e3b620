"""The ways to spell a stretch of the run: 500, 3%, 5ep, 375Mtok, auto, smooth, adam."""

from fractions import Fraction
from typing import Literal, NamedTuple

from .errors import InputError, shown
from .quantities import LIMIT, Exact, count_or_zero, exact

Unit = Literal["steps", "share", "epochs", "tokens", "auto", "smooth", "adam"]

_ENDINGS: dict[str, Unit] = {
    "%": "share",
    "ep": "epochs",
    "epoch": "epochs",
    "epochs": "epochs",
    "tok": "tokens",
    "tokens": "tokens",
}
_ADAM_BETA2 = Fraction(999, 1000)


class Stretch(NamedTuple):
    unit: Unit
    amount: Exact = 0


AUTO = Stretch("auto")
SMOOTH = Stretch("smooth")
NO_WARMUP = Stretch("steps", 0)


def stretch(value: object, name: str) -> Stretch:
    number = exact(value)
    if number is not None and 0 < number < 1:
        return Stretch("share", number)
    if isinstance(value, str) and (named := _named(value.strip().lower(), name)):
        return named
    try:
        return Stretch("steps", count_or_zero(value, name))
    except InputError:
        raise InputError(
            f"{name} must be steps (500), a share (3% or 0.03), epochs (5ep), tokens (375Mtok),"
            f" auto, smooth or adam, not {shown(value)}"
        ) from None


def _named(text: str, name: str) -> Stretch | None:
    if text in ("auto", "smooth"):
        return AUTO if text == "auto" else SMOOTH
    rule, colon, beta = text.partition(":")
    if rule == "adam":
        beta2 = exact(beta) if colon else _ADAM_BETA2
        if beta2 is None or not 0 <= beta2 <= 1 - Fraction(2, LIMIT):
            raise InputError(f"{name}: Adam's beta2 must be from 0 to below 1, not {shown(beta)}")
        return Stretch("adam", beta2)
    for ending, unit in _ENDINGS.items():
        if text.endswith(ending):
            digits = text.removesuffix(ending)
            if unit == "tokens":
                return Stretch(unit, count_or_zero(digits, f"{name} in tokens"))
            number = exact(digits)
            if number is not None and 0 <= number <= LIMIT:
                return Stretch(unit, Fraction(number, 100) if unit == "share" else number)
    return None
