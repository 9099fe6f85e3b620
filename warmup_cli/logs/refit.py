"""Searches for the plan nearest to the user's that explains every point of a log."""

import math
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any, NamedTuple

from ..core.clock import Clock
from ..core.logs import Log, Point, compare
from ..core.settings import Call, Settings
from ..core.timeline import Timeline
from ..design import Design
from ..schedules.binding import bind
from ..schedules.matching import Match, match


class Shape(NamedTuple):
    decays: bool
    in_a_library: str  # the same curve, with its length as an argument
    with_floor: str


# What runs use in place of the planned schedule.
SHAPES = {
    "linear": Shape(True, "hf.linear", "hf.polynomial"),
    "cosine": Shape(True, "hf.cosine", "hf.cosine_with_min_lr"),
    "hf.cosine": Shape(True, "hf.cosine", "hf.cosine"),  # which climbs again past its end
    "constant": Shape(False, "hf.constant_with_warmup", "hf.constant_with_warmup"),
    **{
        name: Shape(name != "deepspeed.WarmupLR", name, name)
        for name in ("deepspeed.WarmupLR", "deepspeed.WarmupDecayLR", "deepspeed.WarmupCosineLR")
    },
}
_LAGS = range(5)  # mixed precision often skips the first few updates


class Guess(NamedTuple):
    """Lengths are in ticks."""

    shape: str
    peak: float
    floor: float
    warmup: float
    length: float
    speed: int = 1  # how many times too fast the clock ran


def planned_guess(designed: Design) -> Guess:
    curve, fit = designed.timeline.curve, designed.fit
    floor = next((phase.floor for phase in curve.phases if phase.floor is not None), 0.0)
    length = designed.bound.value("length") or fit.length
    return Guess(designed.bound.spec.name, designed.lr, floor, curve.warmup, length)


def explains(timeline: Timeline | None, log: Log) -> bool:
    try:
        return timeline is not None and compare(timeline, log).differs_at is None
    except (ArithmeticError, ValueError):  # a guess can go where its scheduler cannot
        return False


def first_peak(log: Log) -> int:
    """The index at which the log first stops rising."""
    highest = log.highest()
    return next((n for n in range(highest) if log.lrs[n + 1] < log.lrs[n]), highest)


def best_fit(designed: Design, log: Log) -> Guess | None:
    """Of the guesses that fit, one with the fewest changes. Each needs a point to spare."""
    search = _Search(designed, log)
    best, fewest = None, len(set(log.lrs))
    for guess in search.guesses():
        changes = sum(ours != theirs for ours, theirs in zip(guess, search.planned, strict=True))
        if 0 < changes < fewest and explains(search.timeline(guess), log):
            best, fewest = guess, changes
            if fewest == 1:
                break
    return best


class _Search:
    def __init__(self, designed: Design, log: Log) -> None:
        self.designed = designed
        self.log = log
        self.planned = planned_guess(designed)
        points = list(zip(log.steps, log.lrs, strict=True))
        self.top = top = first_peak(log)
        self.highest = points[log.highest()]
        self.early = next((point for point in points if point[1] > 0), points[0])
        # Well down the first descent, where the length tells most.
        low = (self.highest[1] + min(log.lrs[top:])) / 2
        self.falling = next((point for point in points[top:] if point[1] < low), points[-1])

    def timeline(self, guess: Guess) -> Timeline | None:
        designed, planned = self.designed, self.planned
        same = guess.shape == planned.shape
        spec, typed, _ = designed.matched if same else match(Call(guess.shape))
        values = {"lr": guess.peak, "warmup": guess.warmup, "length": guess.length}
        typed = {**(designed.bound.arguments if same and not spec.is_own else typed)}
        typed |= {spec.roles[role]: value for role, value in values.items() if role in spec.roles}
        if "parts" in spec.roles:
            return None
        settings = Settings(warmup_lr=designed.settings.warmup_lr if spec.is_own else None)
        if spec.is_own or guess.floor != planned.floor:
            settings = settings._replace(min_lr=guess.floor)
        fit = designed.fit._replace(
            settings=settings, lr=guess.peak, warmup=guess.warmup, length=guess.length
        )
        try:
            curve = bind(Match(spec, typed, {}), fit).curve
        except (ArithmeticError, ValueError):
            return None
        clock = Clock(guess.speed) if guess.speed > 1 else designed.timeline.clock
        return Timeline(spec.name, curve, clock)

    def error(self, guess: Guess, point: Point, lag: int) -> float:
        timeline = self.timeline(guess)
        try:
            return timeline.noiseless(max(0, point[0] - lag)) - point[1] if timeline else math.nan
        except (ArithmeticError, ValueError):
            return math.nan

    def guesses(self) -> Iterator[Guess]:
        planned, logged = self.planned, self.highest[1]
        for lag in _LAGS:
            yield from self._scaled(planned, "peak", self.highest, lag)
        if logged <= 0:
            return
        peaks = dict.fromkeys(
            (planned.peak, logged, float(f"{logged:.1e}"), float(f"{logged:.0e}"))
        )
        rising = self.log._replace(steps=self.log.steps[: self.top], lrs=self.log.lrs[: self.top])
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
        speed = round(self.designed.run.total / max(1, spent))
        plain_clock = self.designed.timeline.clock.ticks_in(spent) == spent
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
        tick = math.ceil(self.designed.timeline.clock.tick(self.early[0])) * base.speed
        far = 100 * math.ceil(max(base.length, tick))
        for lag in _LAGS[:2] if self.early[0] < 10 else _LAGS:
            for low, high in ((tick, far), (1, tick - lag * base.speed)):
                yield from self._solved(base, "warmup", self.early, lag, low, high)

    def _lengths(self, base: Guess) -> Iterator[Guess]:
        yield base
        clock = self.designed.timeline.clock
        if self.log.max_steps:
            yield base._replace(length=clock.ticks_in(self.log.max_steps))
        tick = max(1, math.ceil(clock.tick(self.falling[0]))) * base.speed
        for lag in _LAGS:
            yield from self._solved(base, "length", self.falling, lag, tick, 1000 * tick)
            yield from self._scaled(base, "floor", self.falling, lag)

    def _solved(
        self, base: Guess, field: str, point: Point, lag: int, low: int, high: int
    ) -> Iterator[Guess]:
        def error(value: int) -> float:
            return self.error(_with(base, field, value), point, lag)

        if low < high and (found := _root(error, low, high)):
            yield _with(base, field, found)


def _with(guess: Guess, field: str, value: Any) -> Guess:
    return guess._replace(**{field: value})


def _root(error: Callable[[int], float], low: int, high: int) -> int | None:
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
