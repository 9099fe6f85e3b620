import math
from fractions import Fraction

import pytest

from warmup_cli.core.clock import CLOCKS, BatchClock, Clock, EpochClock, FractionClock

# Each clock, and its ticks at steps 0 to 7.
TICKS = {
    "step": (Clock(), [0, 1, 2, 3, 4, 5, 6, 7]),
    "step-thrice": (Clock(3), [0, 3, 6, 9, 12, 15, 18, 21]),
    "step-resumed": (Clock(2, offset=5), [5, 7, 9, 11, 13, 15, 17, 19]),
    "step-lagging": (Clock(offset=-1), [0, 0, 1, 2, 3, 4, 5, 6]),
    "step-twice-lagging": (Clock(2, offset=-3), [0, 0, 1, 3, 5, 7, 9, 11]),
    "epoch-of-one": (EpochClock(), [0, 1, 2, 3, 4, 5, 6, 7]),
    "epoch": (EpochClock(1, 3), [0, 0, 0, 1, 1, 1, 2, 2]),
    "epoch-twice-resumed": (EpochClock(2, 3, 1), [1, 1, 1, 3, 3, 3, 5, 5]),
    "epoch-lagging": (EpochClock(1, 2, -1), [0, 0, 0, 0, 1, 1, 2, 2]),
    "epoch-straddled": (EpochClock(1, Fraction(5, 2)), [0, 0, 1, 1, 1, 2, 2, 3]),
    "epoch-within-a-step": (EpochClock(1, Fraction(1, 2)), [1, 3, 5, 7, 9, 11, 13, 15]),
    "fraction": (FractionClock(1, 4), [0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 1.75]),
    "fraction-straddled": (FractionClock(1, Fraction(4, 3)), [n * 0.75 for n in range(8)]),
}
each_clock = pytest.mark.parametrize(("clock", "ticks"), TICKS.values(), ids=TICKS)


@each_clock
def test_ticks(clock, ticks):
    assert [clock.tick(step) for step in range(8)] == ticks


@each_clock
def test_the_first_step_at_a_tick_is_the_one_that_a_walk_finds(clock, ticks):
    for tick in (n / 8 for n in range(int(ticks[-1] * 8) + 1)):
        assert clock.first_step(tick) == sum(earlier < tick for earlier in ticks), tick


@each_clock
def test_at_each_step(clock, ticks):
    for first, stop, stride in [(0, 8, 1), (1, 7, 1), (2, 8, 2), (1, 8, 3), (0, 8, 7), (3, 3, 1)]:
        lrs = clock.at_each_step(lambda tick: 100 - tick, range(first, stop, stride))
        assert list(lrs) == [100 - tick for tick in ticks[first:stop:stride]]


def test_an_epochs_lr_is_worked_out_once():
    asked = []
    EpochClock(1, 100).at_each_step(asked.append, range(50, 300, 7))
    assert asked == [0, 1, 2]


@pytest.mark.parametrize(
    ("name", "step", "tick"), [("step", 0.5, 0.5), ("epoch", 2.9, 0), ("fraction", 0.5, 0.125)]
)
def test_between_steps(name, step, tick):
    assert TICKS[name][0].tick(step) == tick


@pytest.mark.parametrize(
    ("name", "steps", "ticks"),
    [
        ("step-thrice", 4, 12),
        ("step-thrice", Fraction(1, 2), 1.5),
        ("step-resumed", 4, 8),
        ("epoch-twice-resumed", 6, 4),
        ("epoch-twice-resumed", 7, 6),
        ("fraction", 8, 2),
        ("fraction", 9, 2.25),
    ],
    ids=str,
)
def test_ticks_in(name, steps, ticks):
    assert repr(TICKS[name][0].ticks_in(steps)) == repr(ticks)


@pytest.mark.parametrize(
    ("name", "ticks", "steps"),
    [
        ("step-thrice", 6, 2),
        ("step-thrice", 6.1, 3),
        ("step-resumed", 8, 4),
        ("epoch-twice-resumed", 4, 6),
        ("epoch-twice-resumed", 5, 9),
        ("epoch-straddled", 3, 7),
        ("fraction", 1.5, 6),
        ("fraction", 1.51, 7),
    ],
)
def test_steps_in(name, ticks, steps):
    assert TICKS[name][0].steps_in(ticks) == steps


@pytest.mark.parametrize("iters", [3, 7, 10, 49])
def test_fractional_ticks_have_the_float_error_of_a_real_loop(iters):
    clock = FractionClock(1, iters)
    for step, tick in enumerate(epoch + i / iters for epoch in range(3) for i in range(iters)):
        assert repr(clock.tick(step)) == repr(tick)
        assert clock.first_step(tick) == step
        assert clock.first_step(math.nextafter(tick, math.inf)) == step + 1


def test_clocks_by_interval():
    assert dict(CLOCKS) == {"step": Clock, "epoch": EpochClock, "fraction": FractionClock}


@pytest.mark.parametrize(("batches", "accum"), [(7, 3), (6, 3), (2, 5), (10, 4)])
def test_a_scheduler_that_is_stepped_after_every_batch(batches, accum):
    ticks, at_updates = 0, []
    for _ in range(3):
        for batch in range(1, batches + 1):
            if batch % accum == 0 or batch == batches:
                at_updates.append(ticks)
            ticks += 1
    clock = BatchClock(accum, per_epoch=len(at_updates) // 3, offset=0, batches=batches)
    assert [clock.tick(step) for step in range(len(at_updates))] == at_updates
    assert clock.ticks_in(len(at_updates)) == ticks
    for tick in range(at_updates[-1] + 1):
        assert clock.first_step(tick) == next(n for n, at in enumerate(at_updates) if at >= tick)
