from fractions import Fraction

import pytest

from warmup_cli.core.exact import LIMIT, ceil_div, plain, ratio


@pytest.mark.parametrize(
    ("dividend", "divisor", "expected"),
    [
        *[(0, 4, 0), (1, 4, 1), (7, 4, 2), (8, 4, 2), (9, 4, 3), (-7, 4, -1)],
        (Fraction(7, 2), Fraction(1, 2), 7),
        (7, Fraction(3, 2), 5),
        (10**18 + 1, 10, 10**17 + 1),  # a float would lose the 1
    ],
    ids=str,
)
def test_ceil_div(dividend, divisor, expected):
    assert repr(ceil_div(dividend, divisor)) == repr(expected)


@pytest.mark.parametrize(
    ("dividend", "divisor", "expected"),
    [(0, 4, 0), (8, 4, 2), (9, 4, Fraction(9, 4)), (Fraction(3, 2), Fraction(1, 2), 3)],
    ids=str,
)
def test_a_ratio_is_an_int_only_where_it_is_whole(dividend, divisor, expected):
    assert repr(ratio(dividend, divisor)) == repr(expected)


@pytest.mark.parametrize(
    ("value", "expected"),
    [(3.0, 3), (-2.5, -2.5), (Fraction(1, 4), 0.25), (Fraction(2**53 + 1), 2**53 + 1)],
    ids=repr,
)
def test_plain(value, expected):
    assert repr(plain(value)) == repr(expected)


def test_the_limit_is_the_last_power_of_ten_in_64_signed_bits():
    assert str(LIMIT).rstrip("0") == "1"
    assert LIMIT < 2**63 < 10 * LIMIT
