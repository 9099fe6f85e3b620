"""Tells from a log's numbers how precisely they were written."""

from array import array
from collections.abc import Sequence
from decimal import Decimal

from .log import Precision

_LOOKED_AT = 1000
# Fewer digits are a round LR's exact ones, and more are a float's own.
_ROUNDED_DIGITS = range(3, 9)
_FLOAT32 = Precision(of_peak=2e-7, of_value=2**-23)  # the schedule too may be worked out in it


def precision_of(lrs: Sequence[float]) -> Precision:
    values = [lr for lr in lrs[:: max(1, len(lrs) // _LOOKED_AT)] if lr]
    if not values:
        return Precision()
    written = [Decimal(repr(lr)).normalize().as_tuple() for lr in values]
    digits = max(len(number.digits) for number in written)
    if digits in _ROUNDED_DIGITS and len(set(values)) > 1:
        # To so many digits, or to so many decimals: each value may be off by half of the coarser.
        finest = min(int(number.exponent) for number in written)
        return Precision(of_value=5 * 10.0**-digits, absolute=10.0**finest / 2)
    if digits > _ROUNDED_DIGITS[-1] and array("f", values).tolist() == values:
        return _FLOAT32
    return Precision()
