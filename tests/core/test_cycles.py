import math

import pytest
from pytest import approx

from warmup_cli.core import cycles
from warmup_cli.core.cycles import Layout, equal, growing
from warmup_cli.core.phases import (
    DECAY,
    DROP,
    FLOOR,
    NEVER,
    REBOUND,
    RESTART,
    TURN,
    Slip,
    linear_down,
)


def starting_at(start, located):
    """A layout whose cycle 1 starts at `start` by formula, but at `located` when looked up."""
    return Layout(lambda ticks: (int(ticks >= located), 0), lambda cycle: start)


@pytest.mark.parametrize(
    ("layout", "lengths"),
    [
        pytest.param(equal(4), [4, 4, 4], id="equal"),
        pytest.param(equal(2.5), [2.5, 2.5, 2.5], id="equal-not-whole"),
        pytest.param(growing(4, 1), [4, 4, 4], id="times-1"),
        pytest.param(growing(3, 2), [3, 6, 12, 24], id="times-2"),
        pytest.param(growing(1, 3), [1, 3, 9, 27, 81, 243], id="times-3"),
        pytest.param(growing(4, 1.5), [4, 6, 9, 13.5, 20.25], id="times-1.5"),
        pytest.param(growing(16, 0.5), [16, 8, 4, 2, 1], id="shrinking"),
    ],
)
def test_a_layout_is_its_cycles_end_to_end(layout, lengths):
    start = 0
    for cycle, length in enumerate(lengths):
        assert (layout.start(cycle), layout.first_tick(cycle)) == (start, start)
        for tick in range(math.ceil(start), math.ceil(start + length)):
            assert layout.locate(tick) == (cycle, (tick - start) / length)
        start += length


@pytest.mark.parametrize(
    ("options", "tick", "mended"),
    [
        pytest.param({}, 121, True, id="int"),
        pytest.param({}, 121.0, True, id="float"),
        pytest.param({"counted": (int,)}, 121, True, id="counted"),
        pytest.param({"counted": (int,)}, 121.0, False, id="not-counted"),
    ],
)
def test_a_logarithm_that_falls_short(options, tick, mended):
    # Cycle 5 starts at 1 + 3 + 9 + 27 + 81, but log(243) / log(3) is below 5.
    assert growing(1, 3, **options).locate(tick) == ((5, 0) if mended else (4, 1))


@pytest.mark.parametrize(("counted", "expected"), [((int,), (59, 1)), ((), (60, 0))])
def test_a_logarithm_that_overshoots(counted, expected):
    # Cycle 60 starts at 2**60 - 1, and a float cannot tell the tick before from it.
    assert growing(1, 2, counted).locate(2**60 - 2) == expected


def test_past_the_sum_of_shrinking_cycles_their_count_stays_put():
    # They sum to 32. Cycle 25 leaves 32 * 0.875**25 = 1.1, and 0.875**293 is just above 1e-17.
    layout = growing(4, 0.875, counted=())
    assert [layout.locate(ticks)[0] for ticks in (31, 32, 1000)] == [25, 293, 293]
    assert layout.locate(1000)[1] == 1


def test_starts_are_exact_until_they_pass_e_to_the_200():
    assert growing(5, 2).start(288) == 5 * (2**288 - 1)
    assert growing(5, 2).start(289) == NEVER
    assert growing(1, math.e).start(200) == approx(math.exp(200) / (math.e - 1))


@pytest.mark.parametrize(
    ("start", "located", "first"),
    [
        pytest.param(8 + 0.95e-6, 8, 8, id="error-above"),
        pytest.param(8 - 0.95e-6, 8, 8, id="error-below"),
        pytest.param(8, 8.5, 8 + 2**-49, id="located-late"),
        pytest.param(8 + 1.05e-6, 8, 8 + 1.05e-6, id="truly-above"),
        pytest.param(8 - 1.05e-6, 8, 8 - 1.05e-6, id="truly-below"),
        pytest.param(1e-6, 0, 0, id="largest-error"),
        pytest.param(1e60, 0, 1e60, id="farthest"),
        pytest.param(1.05e60, 0, NEVER, id="too-far"),
        pytest.param(NEVER, 0, NEVER, id="never"),
    ],
)
def test_first_tick(start, located, first):
    assert starting_at(start, located).first_tick(1) == first


@pytest.mark.parametrize(
    ("layout", "start"),
    [(equal(7), 1032), (equal(0.5), 1025.5), (starting_at(8, 8.5), 1033 + 2**-42)],
    ids=["whole", "half", "just-after"],
)
def test_an_origin_keeps_a_start_on_its_side_of_a_whole_tick(layout, start):
    assert cycles.cycle_start(layout, 1, origin=1025) == start


@pytest.mark.parametrize("options", [{}, {"origin": 10}], ids=["from-0", "from-10"])
def test_restarts(options):
    levels, origin = [(9, 1), (6, 2), (4, 3)], options.get("origin", 0)
    phase = cycles.restarts(growing(2, 2), linear_down, levels.__getitem__, **options)
    assert (phase.name, phase.start, phase.floor, phase.turns.name) == (DECAY, origin, 1, RESTART)
    assert [phase.lr(origin + t) for t in range(7)] == [9, 5, 6, 5, 4, 3, 4]
    assert [phase.turns.passed(origin + t) for t in range(7)] == [0, 0, 1, 1, 1, 1, 2]
    assert [phase.turns.tick(n) - origin for n in (1, 2, 3)] == [2, 6, 14]


def test_a_wave_goes_on_past_its_span():
    slip = Slip("cycles", 0.5, "counts whole turns")
    down, up = cycles.wave(peak=5, floor=1, origin=10, span=3, slip=slip)
    assert (down.name, down.start, down.floor, down.slip) == (DECAY, 10, 1, slip)
    assert (up.name, up.start, up.floor, up.slip) == (REBOUND, 13, None, slip)
    assert [down.lr(t) for t in range(10, 14)] == approx([5, 4, 2, 1])
    assert [up.lr(t) for t in range(13, 18)] == approx([1, 2, 4, 5, 4])
    assert [up.turns.passed(t) for t in (12, 13, 15, 16)] == [0, 1, 1, 2]
    assert (down.turns.name, down.turns.tick(1), down.turns.tick(2)) == (TURN, 13, 16)


@pytest.mark.parametrize(
    ("halves", "trough"), [(0.5, 1), (1, 1), (2, 1), (2.5, 1), (3, 3), (4.5, 3), (5, 5)]
)
def test_the_rebound_starts_at_the_last_trough_in_the_span_or_else_the_first(halves, trough):
    assert cycles.wave(5, 1, origin=0, span=4 * halves, halves=halves)[1].start == 4 * trough


@pytest.mark.parametrize(
    ("options", "lrs"),
    [({}, [0.5, 0.5, 0.25, 0.25, 0.0625]), ({"floor": 0.1}, [0.5, 0.5, 0.25, 0.25, 0.1])],
    ids=["no-floor", "floor"],
)
def test_a_milestone_that_repeats_drops_twice(options, lrs):
    phase = cycles.drops(0.5, 0.5, [2, 4, 4], **options)
    assert (phase.name, phase.start, phase.turns.name) == (DECAY, 0, DROP)
    assert [phase.lr(t) for t in range(5)] == lrs
    assert [phase.turns.passed(t) for t in range(5)] == [0, 0, 1, 1, 3]
    assert [phase.turns.tick(n) for n in (1, 2, 3, 4)] == [2, 4, 4, NEVER]


def test_a_smooth_geometric_decay():
    falling, flat = cycles.geometric(16, 0.25, origin=10, floor=2)
    assert (falling.name, falling.start, falling.floor, falling.turns) == (DECAY, 10, 2, None)
    assert [falling.lr(t) for t in (10, 10.5, 11)] == [16, 8, 4]
    assert (flat.name, flat.start, flat.lr(99)) == (FLOOR, approx(11.5), 2)


@pytest.mark.parametrize(("floor", "reached"), [(4.1, 16), (4, 16), (3.9, 19)])
def test_stairs_end_at_the_first_one_that_reaches_the_floor(floor, reached):
    falling, flat = cycles.geometric(16, 0.5, origin=10, every=3, floor=floor)
    assert [falling.lr(t) for t in (10, 12, 13, 15)] == [16, 16, 8, 8]
    assert [falling.turns.passed(t) for t in (12, 13, 15, 16)] == [0, 1, 1, 2]
    assert (falling.turns.name, falling.turns.tick(2)) == (DROP, 16)
    assert (flat.start, flat.lr(99)) == (reached, floor)


def test_stairs_and_their_turns_share_one_float_error():
    stairs, _ = cycles.geometric(1, 0.5, every=0.1)  # as a float, 0.1 fits only 9 times in 1
    assert (stairs.turns.passed(1), stairs.lr(1)) == (9, 1 / 512)


def test_without_a_floor_a_decay_is_over_at_a_billionth_but_still_falls():
    falling, tail = cycles.geometric(5, 0.1)
    assert (falling.start, falling.floor) == (0, None)
    assert (tail.name, tail.start, tail.floor) == (FLOOR, approx(9), 0)
    assert tail.lr(12) == approx(5e-12, rel=1e-9, abs=0)


@pytest.mark.parametrize(("gamma", "ends"), [(0, False), (0.01, True), (0.99, True), (1, False)])
def test_only_a_gamma_between_0_and_1_has_a_tail(gamma, ends):
    assert (cycles.geometric(1, gamma)[1] is not None) == ends


def test_growth_overflows_at_once_and_builds_no_huge_int():
    rising, tail = cycles.geometric(0, 2)  # in ints, the product would be 0
    assert tail is None
    with pytest.raises(OverflowError):
        rising.lr(1024)
