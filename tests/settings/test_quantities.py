from fractions import Fraction

import pytest

from warmup_cli.core.errors import InputError
from warmup_cli.settings import quantities
from warmup_cli.settings.quantities import choice, count, exact, flag, items, literal, word


def cases(names, rows):
    return pytest.mark.parametrize(names, rows, ids=lambda value: repr(value)[:24])


def refusal(read, value, *more):
    with pytest.raises(InputError) as caught:
        read(value, "x", *more)
    return str(caught.value)


@cases(
    ("value", "number"),
    [
        *[(7, 7), (Fraction(1, 3), Fraction(1, 3)), (0.1, Fraction(1, 10)), (3.0, 3)],
        *[(" +7 ", 7), ("-7", -7), ("7.", 7), (".5", Fraction(1, 2)), ("1_000", 1000)],
        *[("2E-5", Fraction(1, 50_000)), ("1e999", 10**999), ("9" * 100, 10**100 - 1)],
    ],
)
def test_exact(value, number):
    assert repr(exact(value)) == repr(number)


@cases(
    "value",
    [
        *["", ".", "1e", "1/2", "0x10", "1,000", "1__0", "_1", "1k", "1e1000", "9" * 101],
        *["\N{ARABIC-INDIC DIGIT THREE}", float("nan"), float("inf"), True, None, [1]],
    ],
)
def test_what_spells_no_number(value):
    assert exact(value) is None


@cases(
    ("value", "number"),
    [
        *[(1, 1), (2.0, 2), ("1e3", 1000), (" 403,733 ", 403_733), ("1,000,000", 10**6)],
        *[("1.001k", 1001), ("1.2M", 1_200_000), ("3 b", 3 * 10**9), ("2T", 2 * 10**12)],
        *[("1.00", 1), ("1.0000", 1), ("1000.000", 1000), ("1e18", 10**18)],
    ],
)
def test_count(value, number):
    assert repr(count(value, "x")) == repr(number)


@cases("value", [0, -(10**18), 1.5, "1.0001k", "1,00", "0,100", "1000,000", "1g", "1  k", True])
def test_what_is_no_count(value):
    assert refusal(count, value) == f"x must be a whole number from 1 up, not {value!r}"


@cases("value", ["1.000", "403.733", "1.000.000"])
def test_a_dot_that_may_group_thousands_is_ambiguous(value):
    assert refusal(count, value) == f"x: '{value}' is ambiguous; write it without the dot"


@cases(
    ("reader", "least", "read", "below", "wanted"),
    [
        ("count_or_zero", "0", 0, "-1", "a whole number from 0 up"),
        ("amount", "1e-100", Fraction(1, 10**100), "0.99e-100", "a number above 0"),
        ("amount_or_zero", "0", 0, "-1e-9", "a number from 0 up"),
        ("rate", "1e-100", 1e-100, "0", "a number above 0"),
        ("rate_or_zero", "0", 0.0, "-1e-9", "a number from 0 up"),
    ],
)
def test_the_range_of_each_reader(reader, least, read, below, wanted):
    reader = getattr(quantities, reader)
    assert repr(reader(least, "x")) == repr(read)
    assert reader(10**18, "x") == 10**18
    assert refusal(reader, below) == f"x must be {wanted}, not '{below}'"
    assert refusal(reader, "many") == f"x must be {wanted}, not 'many'"
    assert refusal(reader, 10**18 + 1) == "x must be at most 10^18"


@cases(("yes", "no"), [(True, False), (1, 0), ("true", "false"), (" Yes ", "NO"), ("on", "off")])
def test_flag(yes, no):
    assert flag(yes, "x") is True
    assert flag(no, "x") is False


@cases("value", ["", "y", 2, None])
def test_what_is_no_flag(value):
    assert refusal(flag, value) == f"x must be true or false, not {value!r}"


def test_a_choice_ignores_case_and_suggests_what_is_near():
    known = ["step", "Epoch"]
    assert choice(" ePOCH ", "x", known) == "Epoch"
    assert refusal(choice, "epochs", known) == "x: unknown 'epochs'; did you mean Epoch?"
    assert refusal(choice, "day", known) == "x: unknown 'day'; choose from step, Epoch"


def test_a_word_is_any_scalar():
    assert (word(" Adam ", "x"), word(8, "x")) == ("Adam", "8")
    assert refusal(word, ["a"]) == "x must be a name, not ['a']"
    assert refusal(word, {}) == "x must be a name, not {}"


@cases(
    ("value", "meant"),
    [
        *[("2e-5", 2e-5), ("1e3", 1000), (3.0, 3), (2.5, 2.5), (None, None), (True, True)],
        *[(" True ", True), ("false", False), ("yes", "yes"), (" 1K ", "1K")],
        (["1", [2.0, "a"]], [1, [2, "a"]]),
        # From 2**53, a float may not be the whole number that was written.
        *[(2.0**53 - 1, 2**53 - 1), (2.0**53, 2.0**53), (-(2.0**53), -(2.0**53))],
        *[("9.9e299", 99 * 10**298), ("1.01e300", "1.01e300")],
        *[("-9.9e299", -99 * 10**298), ("-1.01e300", "-1.01e300")],
    ],
)
def test_literal(value, meant):
    assert repr(literal(value)) == repr(meant)


@cases(("text", "parts"), [("a", ["a"]), (" a,b, ", ["a", "b"]), ("a,,b,,", ["a", "", "b", ""])])
def test_a_list_may_end_in_one_comma(text, parts):
    assert items(text) == parts


@cases(
    ("item", "is_group"),
    [("000", True), ("050", True), ("100", False), ("00", False), ("0000", False), ("0.5", False)],
)
def test_is_group_of_digits(item, is_group):
    assert quantities.is_group_of_digits(item) is is_group
