from fractions import Fraction

import pytest

from warmup_cli.core.errors import InputError
from warmup_cli.core.warmup import Duration, Measure
from warmup_cli.settings.durations import duration, spelled


@pytest.mark.parametrize(
    ("value", "measure", "amount"),
    [
        *[(0, "STEPS", 0), ("0.001", "SHARE", "0.001"), (0.999, "SHARE", "0.999")],
        *[(1, "STEPS", 1), (1.0, "STEPS", 1), ("0.5k", "STEPS", 500), ("1,500", "STEPS", 1500)],
        *[("0%", "SHARE", 0), ("0.5%", "SHARE", "0.005"), ("3 %", "SHARE", "0.03")],
        *[("100%", "SHARE", 1), ("150%", "SHARE", "1.5")],
        *[("0ep", "EPOCHS", 0), ("0.5epoch", "EPOCHS", "0.5"), (" 5 Epochs ", "EPOCHS", 5)],
        *[("1e18ep", "EPOCHS", 10**18), ("0tok", "TOKENS", 0), ("375Mtok", "TOKENS", 375 * 10**6)],
        *[("2T tokens", "TOKENS", 2 * 10**12), ("AUTO", "AUTO", 0), ("smooth", "SMOOTH", 0)],
        *[("adam", "ADAM", "0.999"), ("adam:0", "ADAM", 0), ("Adam:0.95", "ADAM", "0.95")],
        ("adam:0.999999999999999998", "ADAM", "0.999999999999999998"),  # 10^18 steps
    ],
    ids=repr,
)
def test_duration(value, measure, amount):
    assert duration(value, "x") == (Measure[measure], Fraction(amount))


@pytest.mark.parametrize(
    "value",
    [-1, -0.5, 1.001, "", "%", "-0.1%", "1kep", "1000000000000000001ep", "adamw", "auto:1", True],
    ids=repr,
)
def test_a_refusal_lists_the_spellings(value):
    with pytest.raises(InputError) as caught:
        duration(value, "x")
    assert str(caught.value).startswith("x must be steps (500), a share (3% or 0.03), epochs")
    assert str(caught.value).endswith(f"or adam, not {value!r}")


@pytest.mark.parametrize("beta2", ["", "high", "-0.001", "0.9999999999999999981", "1"], ids=repr)
def test_a_beta2_that_gives_no_count_of_steps(beta2):
    with pytest.raises(InputError, match=f"^x: Adam's beta2 must be from 0 .* not '{beta2}'$"):
        duration(f"adam:{beta2}", "x")


@pytest.mark.parametrize("value", ["tok", "-1tok", "1.5tok"])
def test_tokens_are_counted_whole(value):
    with pytest.raises(InputError, match=r"^x in tokens must be a whole number from 0 up"):
        duration(value, "x")


@pytest.mark.parametrize(
    ("measure", "amount", "text"),
    [
        ("STEPS", "500", "500"),
        ("SHARE", "0.03", "0.03"),
        ("EPOCHS", "5", "5ep"),
        ("EPOCHS", "0.5", "0.5ep"),
        ("TOKENS", "375000000", "375000000tok"),
        ("ADAM", "0.95", "adam:0.95"),
        ("AUTO", "0", "auto"),
        ("SMOOTH", "0", "smooth"),
    ],
)
def test_a_spelling_reads_back(measure, amount, text):
    value = Duration(Measure[measure], Fraction(amount))
    assert (spelled(value), duration(text, "x")) == (text, value)
