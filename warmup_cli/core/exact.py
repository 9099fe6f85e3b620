"""Arithmetic without rounding error."""

from fractions import Fraction

Exact = int | Fraction

LIMIT = 10**18  # of any count


def ceil_div(dividend: Exact, divisor: Exact) -> int:
    return -(-dividend // divisor)


def ratio(dividend: Exact, divisor: Exact) -> Exact:
    """The exact quotient, as an int where it is whole."""
    whole, rest = divmod(dividend, divisor)
    return Fraction(dividend, divisor) if rest else whole


def plain(value: Exact | float) -> float:
    """An int where the value is whole, else a float."""
    return int(value) if value == int(value) else float(value)
