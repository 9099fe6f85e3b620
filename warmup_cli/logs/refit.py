"""Searches for the plan nearest to the user's that explains every point of a log."""

import math
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any, NamedTuple

from ..core.clock import Clock
from ..core.timeline import Timeline
from ..frameworks.registry import CATALOG
from ..planning.scheduled import ScheduledRun
from ..schedules.arguments import Role
from ..schedules.binding import bind, in_its_unit
from ..schedules.matching import Match
from .comparison import explains
from .log import Log, Point


class Shape(NamedTuple):
    in_a_library: str  # the same curve, with its length as an argument
    with_floor: str
    decays: bool = True


def _library_shape(name: str, decays: bool = True) -> Shape:
    return Shape(in_a_library=name, with_floor=name, decays=decays)


# What runs use in place of the planned schedule.
SHAPES = {
    "linear": Shape(in_a_library="hf.linear", with_floor="hf.polynomial"),
    "cosine": Shape(in_a_library="hf.cosine", with_floor="hf.cosine_with_min_lr"),
    "hf.cosine": _library_shape("hf.cosine"),  # which climbs again past its end
    "constant": _library_shape("hf.constant_with_warmup", decays=False),
    "deepspeed.WarmupLR": _library_shape("deepspeed.WarmupLR", decays=False),
    "deepspeed.WarmupDecayLR": _library_shape("deepspeed.WarmupDecayLR"),
    "deepspeed.WarmupCosineLR": _library_shape("deepspeed.WarmupCosineLR"),
}
_MOST_LAG = 4  # mixed precision often skips the first few updates


class Guess(NamedTuple):
    """Lengths are in ticks."""

    shape: str
    peak: float
    floor: float
    warmup: float
    length: float
    speed: int = 1  # how many times too fast the clock ran


def planned_guess(scheduled: ScheduledRun) -> Guess:
    curve = scheduled.timeline.curve
    floor = next((phase.floor for phase in curve.phases if phase.floor is not None), 0.0)
    length = scheduled.bound.value(Role.LENGTH) or scheduled.targets.length
    return Guess(
        scheduled.bound.spec.name,
        peak=scheduled.lr,
        floor=floor,
        warmup=curve.warmup,
        length=length,
    )


def best_fit(scheduled: ScheduledRun, log: Log) -> Guess | None:
    """Of the guesses that fit, one with the fewest changes. Each needs a point to spare."""
    search = Search(scheduled, log)
    best, fewest = None, len(set(log.lrs))
    for guess in search.guesses():
        changes = sum(ours != theirs for ours, theirs in zip(guess, search.planned, strict=True))
        if 0 < changes < fewest and explains(search.timeline(guess), log):
            best, fewest = guess, changes
            if fewest == 1:
                break
    return best


class Search:
    def __init__(self, scheduled: ScheduledRun, log: Log) -> None:
        self.scheduled = scheduled
        self.log = log
        self.planned = planned_guess(scheduled)
        self.lags = [*range(_MOST_LAG + 1), *range(log.meaning.least_lag, 0)]
        points = list(zip(log.steps, log.lrs, strict=True))
        self.top = top = log.first_peak()
        self.highest = points[log.highest()]
        self.early = next((point for point in points if point[1] > 0), points[0])
        # Well down the first descent, where the length tells most.
        low = (self.highest[1] + min(log.lrs[top:])) / 2
        self.falling = next((point for point in points[top:] if point[1] < low), points[-1])

    def timeline(self, guess: Guess) -> Timeline | None:
        scheduled, planned = self.scheduled, self.planned
        same = guess.shape == planned.shape
        spec = scheduled.bound.spec if same else CATALOG.find(guess.shape, label="the log")
        if Role.PARTS in spec.roles:
            return None
        kept = scheduled.matched.typed if spec.is_own else scheduled.bound.arguments
        typed = dict(kept) if same else {}
        values = {Role.LR: guess.peak, Role.WARMUP: guess.warmup, Role.LENGTH: guess.length}
        typed |= {spec.roles[role]: value for role, value in values.items() if role in spec.roles}
        if guess.floor != planned.floor and not spec.is_own:
            if (floor := spec.roles.get(Role.MIN_LR)) is None:
                return None
            typed[floor] = in_its_unit(spec, floor, guess.floor, guess.peak)
        targets = scheduled.targets._replace(
            lr=guess.peak, warmup=guess.warmup, length=guess.length, min_lr=guess.floor
        )
        try:
            curve = bind(Match(spec, typed), targets).curve
        except (ArithmeticError, ValueError):
            return None
        clock = Clock(guess.speed) if guess.speed > 1 else scheduled.timeline.clock
        return Timeline(spec.name, curve, clock)

    def lr(self, guess: Guess, step: int) -> float:
        timeline = self.timeline(guess)
        try:
            return timeline.noiseless(max(0, step)) if timeline else math.nan
        except (ArithmeticError, ValueError):
            return math.nan

    def error(self, guess: Guess, point: Point, lag: int) -> float:
        step, logged = point
        return self.lr(guess, step - lag) - logged

    def guesses(self) -> Iterator[Guess]:
        planned, logged = self.planned, self.highest[1]
        for lag in self.lags:
            yield from self._scaled(planned, "peak", self.highest, lag)
        if logged <= 0:
            return
        peaks = dict.fromkeys(
            (planned.peak, logged, float(f"{logged:.1e}"), float(f"{logged:.0e}"))
        )
        rising = self.log.part(slice(self.top))
        shapes = dict.fromkeys((planned.shape, *SHAPES))
        for speed, shape in product(self._speeds(), shapes):
            for peak in peaks:
                if peak < logged * (1 - 1e-9):
                    continue
                base = planned._replace(shape=shape, peak=peak, speed=speed)
                for guess in dict.fromkeys(self._warmups(base)):
                    if explains(self.timeline(guess), rising):
                        yield from self._lengths(guess)

    def _speeds(self) -> list[int]:
        """Also the speed at which the whole schedule is spent where the log first bottoms out."""
        steps, lrs = self.log.steps[self.top :], self.log.lrs[self.top :]
        near_floor = min(lrs) + (lrs[0] - min(lrs)) / 200
        spent = next(step for step, lr in zip(steps, lrs, strict=True) if lr <= near_floor)
        speed = round(self.scheduled.run.total / max(1, spent))
        plain_clock = self.scheduled.timeline.clock.ticks_in(spent) == spent
        return [1, speed] if speed > 1 and plain_clock and min(lrs) < lrs[0] else [1]

    def _scaled(self, base: Guess, field: str, point: Point, lag: int) -> Iterator[Guess]:
        """The LR is linear in the peak and in the floor, so two values give the right one."""
        now, step = getattr(base, field), base.peak / 2
        here = self.error(base, point, lag)
        there = self.error(_with(base, field, now + step), point, lag)
        if abs(there - here) > 0 and -step * 1e-9 < (solved := now - here * step / (there - here)):
            value = float(f"{solved:.10g}") if solved > step * 1e-9 else 0.0
            if value < base.peak if field == "floor" else 0 < value < 1e18:
                yield _with(base, field, value)

    def _warmups(self, base: Guess) -> Iterator[Guess]:
        yield base
        yield base._replace(warmup=0)
        tick = math.ceil(self.scheduled.timeline.clock.tick(self.early[0])) * base.speed
        far = 100 * math.ceil(max(base.length, tick))
        for lag in (lag for lag in self.lags if lag < 2 or self.early[0] >= 10):
            for low, high in ((tick, far), (1, tick - lag * base.speed)):
                yield from self._solved(base, "warmup", self.early, lag, low, high)

    def _lengths(self, base: Guess) -> Iterator[Guess]:
        yield base
        clock = self.scheduled.timeline.clock
        if self.log.max_steps:
            yield base._replace(length=clock.ticks_in(self.log.max_steps))
        tick = max(1, math.ceil(clock.tick(self.falling[0]))) * base.speed
        for lag in self.lags:
            yield from self._solved(base, "length", self.falling, lag, tick, 1000 * tick)
            yield from self._scaled(base, "floor", self.falling, lag)

    def _solved(
        self, base: Guess, field: str, point: Point, lag: int, low: int, high: int
    ) -> Iterator[Guess]:
        def error(value: int) -> float:
            return self.error(_with(base, field, value), point, lag)

        if low < high and (found := root(error, low, high)):
            yield _with(base, field, found)


def _with(guess: Guess, field: str, value: Any) -> Guess:
    return guess._replace(**{field: value})


def root(error: Callable[[int], float], low: int, high: int) -> int | None:
    """The whole number between two others at which a monotone `error` is nearest to zero."""
    at_low, at_high = error(low), error(high)
    if not at_low * at_high <= 0 or at_low == at_high:
        return None
    while high - low > 1:
        middle = max(low + 1, math.isqrt(low * high))
        at_middle = error(middle)
        if at_middle * at_low > 0:
            low, at_low = middle, at_middle
        else:
            high, at_high = middle, at_middle
    return low if abs(at_low) <= abs(at_high) else high
