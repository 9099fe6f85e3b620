from fractions import Fraction
from itertools import combinations_with_replacement, groupby

import pytest

from warmup_cli.core import cycles
from warmup_cli.core.clock import Clock, EpochClock, FractionClock
from warmup_cli.core.errors import ImpossibleRun
from warmup_cli.core.phases import Curve, Phase, failure, level, linear_down
from warmup_cli.core.timeline import Span, Timeline

TRAPEZOID = (
    Phase("warmup", 0, lambda t: 2 * t),
    Phase("hold", 4, lambda t: 9),
    Phase("decay", 5, lambda t: 13 - t),
    Phase("floor", 10, lambda t: 1),
)
# Each clock, and its tick at a step.
CLOCKS = {
    "step": (Clock(), lambda step: step),
    "skips-the-hold": (Clock(3), lambda step: 3 * step),
    "resumed": (Clock(offset=6), lambda step: step + 6),
    "lagging": (Clock(offset=-1), lambda step: max(0, step - 1)),
    "epoch": (EpochClock(1, 2), lambda step: step // 2),
    "fraction": (FractionClock(1, Fraction(4, 3)), lambda step: step * 0.75),
}
each_clock = pytest.mark.parametrize(("clock", "tick"), CLOCKS.values(), ids=CLOCKS)


def laid(*phases, clock=None, noise=None):
    return Timeline("mine", Curve(phases, peak=9, noise=noise), clock or Clock())


def trapezoid(tick):
    if tick < 5:
        return ("warmup", 2 * tick) if tick < 4 else ("hold", 9)
    return ("decay", 13 - tick) if tick < 10 else ("floor", 1)


def saw(period, levels):
    return cycles.restarts(cycles.equal(period), linear_down, levels)


def windows(steps):
    return combinations_with_replacement(range(steps), 2)


@each_clock
@pytest.mark.parametrize("noise", [None, lambda t: t + 2], ids=["quiet", "noisy"])
def test_each_way_to_ask_for_lrs_agrees_with_a_walk(clock, tick, noise):
    timeline = laid(*TRAPEZOID, clock=clock, noise=noise)
    quiet = [trapezoid(tick(step))[1] for step in range(24)]
    lrs = [lr * noise(tick(step)) if noise else lr for step, lr in enumerate(quiet)]
    assert [timeline.noiseless(step) for step in range(24)] == quiet
    assert [timeline.lr(step) for step in range(24)] == lrs
    for steps in (range(24), range(3, 11), range(1, 24, 3), range(5, 6), range(0), [20, 1, 1]):
        assert timeline.lrs(steps) == [lrs[step] for step in steps], steps


@each_clock
def test_spans_are_the_runs_of_steps_in_one_phase(clock, tick):
    timeline = laid(*TRAPEZOID, clock=clock)
    for first, last in windows(22):
        runs = groupby(range(first, last + 1), key=lambda step: trapezoid(tick(step))[0])
        walked = [(name, (steps := list(run))[0], steps[-1]) for name, run in runs]
        assert [(s.phase.name, s.first, s.last) for s in timeline.spans(first, last)] == walked


@pytest.mark.parametrize(
    ("first", "last", "numbers"), [(0, 3, []), (0, 4, [1]), (3, 8, [1, 2]), (4, 11, [2])]
)
def test_the_turns_of_a_span_leave_out_one_at_its_first_step(first, last, numbers):
    span = Span(saw(4, lambda cycle: (1, 0)), first, last)
    assert list(laid(span.phase).turns(span)) == numbers


@pytest.mark.parametrize(
    ("number", "step"),
    [(1, 3), (2, 4), (3, 5), (4, 9), (5, 9)],
    ids=["before-the-span", "on-a-step", "between-steps", "after-the-span", "never"],
)
def test_step_of_turn(number, step):
    stairs = cycles.drops(1, 0.5, [2, 8, 9, 40])
    assert laid(stairs, clock=Clock(2)).step_of_turn(Span(stairs, 3, 9), number) == step


def test_a_phase_without_turns():
    timeline, span = laid(*TRAPEZOID), Span(TRAPEZOID[2], 5, 9)
    assert (list(timeline.turns(span)), timeline.step_of_turn(span, 1)) == ([], 9)


@pytest.mark.parametrize(
    "phases",
    [
        pytest.param(TRAPEZOID, id="trapezoid"),
        pytest.param([saw(4, lambda cycle: (50 - cycle, cycle))], id="narrowing-restarts"),
        pytest.param([saw(4, lambda cycle: (50 + cycle, 9 - cycle))], id="widening-restarts"),
        pytest.param(cycles.wave(5, 1, origin=0, span=3), id="wave"),
        pytest.param([cycles.drops(8, 0.5, [2, 3, 7, 12])], id="stairs"),
    ],
)
def test_extremes_are_those_of_a_walk(phases):
    timeline = laid(*phases, noise=lambda t: 1 + t % 3)
    lrs = [[phase for phase in phases if phase.start <= t][-1].lr(t) for t in range(22)]
    for first, last in windows(22):
        window, (low, high) = lrs[first : last + 1], timeline.extremes(first, last)
        assert first <= low <= last and first <= high <= last
        assert (lrs[low], lrs[high]) == (min(window), max(window)), (first, last)
        assert timeline.highest(first, last) == max(window)


def test_a_long_run_is_not_walked():
    timeline = laid(saw(4, lambda cycle: (cycle + 1, 0)))
    assert timeline.extremes(0, 10**12 + 1) == (3, 10**12)


@pytest.mark.parametrize(("start", "step"), [(6, 3), (7, 4)], ids=["on-a-step", "between-steps"])
def test_a_run_must_stop_before_the_scheduler_raises(start, step):
    timeline = laid(level("hold", 0, 1), failure(start, "too far"), clock=Clock(2))
    timeline.require(step - 1)
    with pytest.raises(ImpossibleRun, match=f"^mine raises at step {step}: too far$"):
        timeline.require(step)


@pytest.mark.parametrize(
    ("phases", "fine", "refused"),
    [
        # 2**664 is 7.7e199, and 2**664.5 is 1.08e200.
        pytest.param([cycles.geometric(1, 2)[0]], 664, 665, id="grows"),
        pytest.param([cycles.geometric(1, 2)[0]], 664.25, 664.5, id="between-steps"),
        pytest.param([cycles.geometric(1, 2)[0]], 0, 1024, id="overflows-a-float"),
        pytest.param([cycles.geometric(1, 2)[0], level("hold", 666, 1)], 664, 900, id="earlier"),
        pytest.param(
            [level("hold", 0, 0.99e200), level("hold", 5, 1e200)], 4, 5, id="at-the-limit"
        ),
    ],
)
def test_a_run_must_stop_before_the_lr_overflows(phases, fine, refused):
    laid(*phases).require(fine)
    with pytest.raises(ImpossibleRun, match=f"^mine: the LR grows .* before step {refused}$"):
        laid(*phases).require(refused)


def test_a_phase_that_no_step_is_in_cannot_overflow():
    phases = level("hold", 0, 1e300), level("hold", 5, 1)
    laid(*phases, clock=Clock(offset=5)).require(9)
    with pytest.raises(ImpossibleRun):
        laid(*phases, clock=Clock(offset=4)).require(9)


@pytest.mark.parametrize(
    ("steps", "drawn"), [([1, 2.5, 3.0, 0.5], [2.5, 0.5]), (range(9), [])], ids=["list", "range"]
)
def test_noise_is_drawn_early_only_between_steps(steps, drawn):
    ticks = []
    laid(*TRAPEZOID, noise=lambda t: ticks.append(t) or 1).require_whole_ticks(steps)
    assert ticks == drawn


def test_only_steps_between_ticks_are_worked_out_early():
    ticks = []
    laid(Phase("hold", 0, ticks.append)).require_whole_ticks([0, 0.5, 1])
    assert ticks == [0.5]
