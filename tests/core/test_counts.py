from fractions import Fraction
from itertools import product
from math import ceil, floor

import pytest

from warmup_cli.core import counts
from warmup_cli.core.counts import Counting, Rule, Sizes, count_steps, steps_in_epochs

RULES = {name: rule for name, rule in vars(counts).items() if isinstance(rule, Rule)}


def chunks(items, size):
    return [items[first : first + size] for first in range(0, len(items), size)]


def test_batches_are_those_of_dealing_out_the_samples():
    for samples, batch, world in product(range(1, 26), (1, 2, 4), (1, 2, 3)):
        run, data = Sizes(samples, batch, world_size=world), range(samples)
        first_device = [len(chunk) for chunk in chunks(data[::world], batch)]
        rounds = [len(chunk) for chunk in chunks(data, batch * world)]
        assert counts.KEEP_LAST_BATCH.apply(run) == len(first_device), run
        assert counts.DROP_AFTER_PADDING.apply(run) == first_device.count(batch), run
        assert counts.DROP_LAST_ROUND.apply(run) == rounds.count(batch * world), run


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("STEP_LEFTOVER", [1, 1, 2, 2, 3]),
        ("SKIP_LEFTOVER", [0, 1, 1, 2, 2]),
        ("SKIP_LEFTOVER_BUT_ONE", [1, 1, 1, 2, 2]),
        ("CARRY_BATCHES", [0.75, 1, 1.75, 2, 2.25]),
    ],
)
def test_steps_per_epoch_around_multiples_of_the_accumulation(name, expected):
    assert [RULES[name].apply(Sizes(iters=i, accum=4)) for i in (3, 4, 7, 8, 9)] == expected


@pytest.mark.parametrize("name", RULES)
def test_a_rule_computes_the_formula_that_it_shows(name):
    for samples, iters in product((29, 30, 31, 100), (2, 10, 11)):
        run = Sizes(samples, 2, 5, 3, epochs=Fraction(3, 2), iters=iters, per_epoch=iters)
        run = run._replace(total=samples, share=Fraction(7, 100))
        letters = zip("NBAWGEDISTR", map(Fraction, run), strict=True)
        shown = eval(RULES[name].formula, {"ceil": ceil, "floor": floor, **dict(letters)})
        assert RULES[name].apply(run) == shown, run


@pytest.mark.parametrize(
    ("given", "rules", "expected"),
    [
        pytest.param({}, {}, (13, 5, 13), id="rounds-up-thrice"),
        pytest.param({"drop_last": True}, {}, (12, 4, 10), id="drop-last"),
        pytest.param({"drop_last": True, "samples": 103}, {}, (13, 5, 13), id="padding-fills"),
        pytest.param({"iters": 7}, {}, (7, 3, 8), id="batches-given"),
        pytest.param({}, {"iters": counts.DROP_LAST_ROUND}, (12, 4, 10), id="own-batches"),
        pytest.param({}, {"total": counts.ROUND_DOWN}, (13, 5, 12), id="own-total"),
        pytest.param({}, {"per_epoch": counts.CARRY_BATCHES}, (13, Fraction(13, 3), 11), id="own"),
    ],
)
def test_count_steps(given, rules, expected):
    sizes = Sizes(samples=100, batch=4, accum=3, world_size=2, epochs=Fraction(5, 2))
    run = count_steps(sizes._replace(**given), Counting(**rules))
    assert (run.iters, run.per_epoch, run.total) == expected


def test_an_unknown_size_is_0_and_a_run_has_one_process_and_no_accumulation():
    known = {name: value for name, value in Sizes()._asdict().items() if value}
    assert known == {"accum": 1, "world_size": 1}


@pytest.mark.parametrize(
    ("epochs", "up", "down"),
    [("-1", 0, 0), ("0", 0, 0), ("0.001", 1, 0), ("0.07", 7, 7), ("0.29", 29, 29), ("2", 200, 200)],
)
def test_steps_in_epochs(epochs, up, down):
    # In floats, 100 * 0.07 is above 7 and 100 * 0.29 is below 29.
    sizes = Sizes(per_epoch=100, epochs=9)
    assert steps_in_epochs(Fraction(epochs), sizes, Counting()) == up
    assert steps_in_epochs(Fraction(epochs), sizes, Counting(total=counts.ROUND_DOWN)) == down
