import math

import pytest
from pytest import approx

from warmup_cli.core import phases
from warmup_cli.core.phases import DECAY, FAILURE, FLOOR, HOLD, NEVER, WARMUP, Curve, Phase, Turns


def named(**starts):
    return [None if at is None else Phase(name, at, abs) for name, at in starts.items()]


def starts_of(chained):
    return [(phase.name, phase.start) for phase in chained]


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        pytest.param({"a": 0, "b": 5, "c": 6}, {"a": 0, "b": 5, "c": 6}, id="in-order"),
        pytest.param({"a": 0, "b": 5, "c": 5}, {"a": 0, "c": 5}, id="empty-phase"),
        pytest.param({"a": 0, "b": 5, "c": 4}, {"a": 0, "c": 5}, id="early-phase-waits"),
        pytest.param({"a": 0, "b": 5, "c": -1}, {"a": 0, "c": 5}, id="negative-phase-waits"),
        pytest.param({"a": -0.5, "b": 0.5}, {"a": 0, "b": 0.5}, id="nothing-before-0"),
        pytest.param({"a": 0, "b": None, "c": NEVER, "d": 3}, {"a": 0, "d": 3}, id="absent"),
    ],
)
def test_chain(given, kept):
    assert starts_of(phases.chain(*named(**given))) == list(kept.items())


@pytest.mark.parametrize(
    ("ticks", "kept"),
    [
        pytest.param(0, {"a": 0, "b": 5}, id="no-warmup"),
        pytest.param(4, {"warm": 0, "a": 4, "b": 5}, id="covers-a-part"),
        pytest.param(5, {"warm": 0, "b": 5}, id="covers-a-phase"),
        pytest.param(6, {"warm": 0, "b": 6}, id="covers-more"),
    ],
)
def test_warmed(ticks, kept):
    warmed = phases.warmed(*named(warm=0), ticks, *named(a=0, absent=None, b=5))
    assert starts_of(warmed) == list(kept.items())


def test_until():
    assert starts_of(phases.until(5, *named(a=0, b=4.5, c=5))) == [("a", 0), ("b", 4.5)]


def test_after_is_the_next_float():
    assert phases.after(1) == 1 + 2**-52


def test_a_delayed_phase_moves_with_its_lr_and_turns():
    turns = Turns("drop", passed=lambda t: t // 4, tick=lambda n: 4 * n)
    moved = phases.delayed(Phase(DECAY, 2, lambda t: 100 - t, floor=7, turns=turns), 10)
    assert (moved.name, moved.start, moved.floor, moved.lr(13)) == (DECAY, 12, 7, 97)
    assert (moved.turns.passed(17), moved.turns.passed(18), moved.turns.tick(2)) == (1, 2, 18)


@pytest.mark.parametrize(
    ("start", "moved"),
    [(0, 1025), (1, 1026), (0.5, 1025.5), (1 + 2**-52, 1026 + 2**-42), (2 + 2**-51, 1027 + 2**-42)],
    ids=["zero", "whole", "half", "just-after-1", "just-after-2"],
)
def test_a_delay_keeps_a_start_on_its_side_of_a_whole_tick(start, moved):
    assert phases.delayed(Phase(HOLD, start, abs), 1025).start == moved


@pytest.mark.parametrize(
    ("shape", "x", "expected"),
    [
        pytest.param(phases.linear_up, 0.25, [0, 0.25, 1], id="linear-up"),
        pytest.param(phases.linear_down, 0.25, [1, 0.75, 0], id="linear-down"),
        pytest.param(phases.cosine_up, 1 / 3, [0, 0.25, 1], id="cosine-up"),
        pytest.param(phases.cosine_down, 1 / 3, [1, 0.75, 0], id="cosine-down"),
        pytest.param(phases.sqrt_down, 0.09, [1, 0.7, 0], id="sqrt-down"),
        pytest.param(phases.power_down(3), 0.5, [1, 0.125, 0], id="cubic"),
        pytest.param(phases.power_down(0), 0.5, [1, 1, 1], id="power-0"),
        pytest.param(phases.power_down(0.5), 1.5, [1, 0, 0], id="no-root-of-a-negative"),
    ],
)
def test_a_shape_at_its_ends_and_one_more_point(shape, x, expected):
    assert [shape(0), shape(x), shape(1)] == approx(expected)


@pytest.mark.parametrize(("span", "lrs"), [(4, [2, 4, 10]), (0.5, [2, 18, 66]), (0, [2, 10, 34])])
def test_a_ramp_is_unbounded_and_an_empty_one_takes_a_tick(span, lrs):
    lr = phases.ramp(phases.linear_up, low=2, high=10, origin=5, span=span)
    assert [lr(5), lr(6), lr(9)] == lrs


@pytest.mark.parametrize(("name", "floor"), [(HOLD, None), (FLOOR, 0.5)])
def test_of_the_levels_only_a_floor_is_one_to_reach(name, floor):
    flat = phases.level(name, 3, 0.5)
    assert (flat.name, flat.start, flat.lr(99), flat.floor) == (name, 3, 0.5, floor)


@pytest.mark.parametrize(
    ("options", "lrs"),
    [
        ({}, [0, 2, 6]),
        ({"low": 3}, [3, 4, 6]),
        ({"origin": -1}, [2, 4, 8]),
        ({"shape": phases.cosine_up}, [0, 1.5, 6]),
    ],
    ids=["plain", "low", "origin", "shape"],
)
def test_warm_up(options, lrs):
    rise = phases.warm_up(3, 6, **options)
    assert (rise.name, rise.start) == (WARMUP, 0)
    assert [rise.lr(0), rise.lr(1), rise.lr(3)] == approx(lrs)


def test_decay():
    falling, flat = phases.decay(phases.linear_down, peak=10, floor=2, origin=5, span=4)
    assert starts_of([falling, flat]) == [(DECAY, 5), (FLOOR, 9)]
    assert [falling.lr(5), falling.lr(6), falling.lr(9), flat.lr(50)] == [10, 8, 2, 2]
    assert falling.floor == flat.floor == 2


def test_an_inverse_square_root_halves_at_four_times_the_ticks_and_never_ends():
    falling, flat = phases.inverse_power(peak=6, scale=4)
    assert starts_of([falling, flat]) == [(DECAY, 4), (FLOOR, NEVER)]
    assert [falling.lr(t) for t in (0, 4, 16, 36)] == approx([6, 6, 3, 2])


def test_an_inverse_power_ends_where_it_meets_its_floor():
    falling, flat = phases.inverse_power(peak=32, scale=3, origin=10, power=2, floor=0.5)
    assert starts_of([falling, flat]) == [(DECAY, 13), (FLOOR, 34)]
    assert [falling.lr(10), falling.lr(16), falling.lr(34), flat.lr(99)] == [32, 8, 0.5, 0.5]


@pytest.mark.parametrize(("halvings", "ends"), [(199, 2.0**199), (200, NEVER)])
def test_a_floor_that_is_too_far_is_never_met(halvings, ends):
    assert phases.inverse_power(1, 1, power=1, floor=0.5**halvings)[1].start == ends


def test_a_failure_has_a_reason_and_no_lr():
    failed = phases.failure(7, "too far")
    assert (failed.name, failed.start, failed.failure) == (FAILURE, 7, "too far")
    assert math.isnan(failed.lr(7))


def test_a_curve_has_no_warmup_or_length_unless_told():
    curve = Curve((), peak=1)
    assert (curve.warmup, curve.length) == (0, None)
