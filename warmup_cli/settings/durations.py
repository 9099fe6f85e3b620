"""The ways to spell a part of the run: 500, 3%, 5ep, 375Mtok, auto, smooth, adam."""

from fractions import Fraction

from ..core.errors import InputError
from ..core.exact import LIMIT, plain
from ..core.warmup import Duration, Measure
from ..wording import shown
from .quantities import count_or_zero, exact

_RULES = {"auto": Measure.AUTO, "smooth": Measure.SMOOTH}
_ENDINGS = {
    "%": Measure.SHARE,
    "ep": Measure.EPOCHS,
    "epoch": Measure.EPOCHS,
    "epochs": Measure.EPOCHS,
    "tok": Measure.TOKENS,
    "tokens": Measure.TOKENS,
}
_SPELLINGS = {
    Measure.STEPS: "{}",
    Measure.SHARE: "{}",
    Measure.EPOCHS: "{}ep",
    Measure.TOKENS: "{}tok",
    Measure.ADAM: "adam:{}",
    **{measure: name for name, measure in _RULES.items()},
}
_ADAM_BETA2 = Fraction(999, 1000)


def duration(value: object, name: str) -> Duration:
    number = exact(value)
    if number is not None and 0 < number < 1:
        return Duration(Measure.SHARE, number)
    if isinstance(value, str) and (named := _named(value.strip().lower(), name)):
        return named
    try:
        return Duration(Measure.STEPS, count_or_zero(value, name))
    except InputError:
        raise InputError(
            f"{name} must be steps (500), a share (3% or 0.03), epochs (5ep), tokens (375Mtok),"
            f" auto, smooth or adam, not {shown(value)}"
        ) from None


def spelled(value: Duration) -> str:
    if value.measure is Measure.SHARE and not 0 < value.amount < 1:
        return f"{plain(value.amount * 100)}%"
    return _SPELLINGS[value.measure].format(plain(value.amount))


def _named(text: str, name: str) -> Duration | None:
    if text in _RULES:
        return Duration(_RULES[text])
    rule, colon, beta = text.partition(":")
    if rule == "adam":
        beta2 = exact(beta) if colon else _ADAM_BETA2
        if beta2 is None or not 0 <= beta2 <= 1 - Fraction(2, LIMIT):
            raise InputError(f"{name}: Adam's beta2 must be from 0 to below 1, not {shown(beta)}")
        return Duration(Measure.ADAM, beta2)
    for ending, measure in _ENDINGS.items():
        if text.endswith(ending):
            digits = text.removesuffix(ending)
            if measure is Measure.TOKENS:
                return Duration(measure, count_or_zero(digits, f"{name} in tokens"))
            number = exact(digits)
            if number is not None and 0 <= number <= LIMIT:
                is_percent = measure is Measure.SHARE
                return Duration(measure, Fraction(number, 100) if is_percent else number)
    return None
