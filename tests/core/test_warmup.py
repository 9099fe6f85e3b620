from fractions import Fraction

import pytest

from warmup_cli.core.counts import ROUND_DOWN, Counting, Rule, Sizes
from warmup_cli.core.warmup import (
    AUTO,
    NO_WARMUP,
    Duration,
    Measure,
    auto_warmup,
    smooth_warmup,
    steps_of,
)

RUN = Sizes(global_batch=8, per_epoch=25, total=5000)


@pytest.mark.parametrize(
    ("total", "auto", "smooth"),
    [
        pytest.param(1, 0, 0, id="one-step"),
        pytest.param(10, 9, 9, id="leaves-a-step"),
        pytest.param(11, 10, 10, id="room-for-ten"),
        pytest.param(100, 10, 10, id="a-tenth-is-ten"),
        pytest.param(101, 11, 11, id="a-tenth-rounds-up"),
        pytest.param(3999, 400, 400, id="last-short-run"),
        pytest.param(4000, 3999, 400, id="first-long-run"),
        pytest.param(4001, 4000, 401, id="room-for-4000"),
        pytest.param(39_990, 4000, 3999, id="smooth-still-below"),
        pytest.param(39_991, 4000, 4000, id="smooth-joins"),
        pytest.param(80_010, 4000, 4000, id="half-down-to-even"),
        pytest.param(80_011, 4001, 4001, id="past-the-half"),
        pytest.param(80_030, 4002, 4002, id="half-up-to-even"),
        pytest.param(399_989, 19_999, 19_999, id="below-the-cap"),
        pytest.param(400_020, 20_000, 20_000, id="capped"),
    ],
)
def test_automatic_warmups(total, auto, smooth):
    assert (auto_warmup(total), smooth_warmup(total)) == (auto, smooth)


@pytest.mark.parametrize(
    ("measure", "amount", "steps"),
    [
        ("SMOOTH", "0", 500),
        ("STEPS", "7000", 7000),
        ("SHARE", "0.07", 350),  # 351 in floats
        ("SHARE", "0.07001", 351),
        ("EPOCHS", "2", 50),
        ("EPOCHS", "0.5", 13),
        ("TOKENS", "0", 0),
        ("TOKENS", "384", 3),
        ("TOKENS", "385", 4),
        ("ADAM", "0", 2),
        ("ADAM", "0.7", 7),
        ("ADAM", "0.9", 20),  # 21 in floats
        ("ADAM", "0.999", 2000),
    ],
)
def test_steps_of_each_measure(measure, amount, steps):
    duration = Duration(Measure[measure], Fraction(amount))
    assert steps_of(duration, RUN, Counting(), seq_len=16) == steps


def test_the_named_durations():
    assert steps_of(AUTO, RUN, Counting()) == 4000
    assert steps_of(NO_WARMUP, RUN, Counting()) == 0
    assert Duration(Measure.STEPS) == NO_WARMUP


def test_the_trainer_decides_the_rounding():
    unrounded = Rule("T * R", lambda run: run.total * run.share)
    counting = Counting(total=ROUND_DOWN, warmup_share=unrounded)
    assert steps_of(Duration(Measure.SHARE, Fraction(1, 3)), RUN, counting) == Fraction(5000, 3)
    assert steps_of(Duration(Measure.EPOCHS, Fraction(1, 2)), RUN, counting) == 12


def test_tokens_are_not_counted_with_a_guessed_sequence_length():
    with pytest.raises(ZeroDivisionError):
        steps_of(Duration(Measure.TOKENS, 384), RUN, Counting())
