"""Tells from a log's numbers how precisely they were written."""

import math
from array import array
from collections.abc import Sequence
from decimal import Decimal

from .log import Precision

_LOOKED_AT = 1000
_MOST_ROUNDED_DIGITS = 9  # more are a float's own
_FEWEST_DIGITS, _VARIED = 3, 10  # fewer digits are a round LR's exact ones, unless in many values
_DIGITS_OF_FLOAT32 = 7
_MARGIN = 1.001  # for an LR that lay exactly between two
_FLOAT32 = Precision(of_peak=2e-7, of_value=2**-23)  # the schedule too may be worked out in it


def precision_of(lrs: Sequence[float]) -> Precision:
    values = [lr for lr in lrs[:: max(1, len(lrs) // _LOOKED_AT)] if lr]
    if not values:
        return Precision()
    written = [Decimal(repr(lr)).normalize().as_tuple() for lr in values]
    digits = max(len(number.digits) for number in written)
    if digits > _MOST_ROUNDED_DIGITS:
        # A spreadsheet keeps 15 digits of each.
        pairs = zip(array("f", values), values, strict=True)
        return (
            _FLOAT32 if all(math.isclose(*pair, rel_tol=1e-13) for pair in pairs) else Precision()
        )
    if len(set(values)) < (2 if digits >= _FEWEST_DIGITS else _VARIED):
        return Precision()
    finest = min(int(number.exponent) for number in written)
    # So many digits may be those of a float32.
    base = _FLOAT32 if digits > _DIGITS_OF_FLOAT32 else Precision()
    # Rounded to so many decimals, the smallest values keep the fewest digits.
    has_decimals = Decimal(repr(min(values))).adjusted() - finest + 1 < digits
    of_value = base.of_value + (0 if has_decimals else 5 * 10.0**-digits)
    return base._replace(of_value=of_value, absolute=10.0**finest / 2 * _MARGIN)
