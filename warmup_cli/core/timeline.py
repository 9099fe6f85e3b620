"""A curve laid over a run's steps. Nothing here walks the steps unless it returns them all."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from operator import mul
from typing import NamedTuple

from .clock import Clock
from .errors import ImpossibleRun
from .exact import ceil_div
from .phases import FAILURE, NEVER, Curve, Phase


class Span(NamedTuple):
    """The steps, first to last, that one phase governs."""

    phase: Phase
    first: int
    last: int


class Timeline:
    def __init__(self, name: str, curve: Curve, clock: Clock) -> None:
        self.name = name
        self.curve = curve
        self.clock = clock
        self._starts = [phase.start for phase in curve.phases]
        self._first_steps = [clock.first_step(start) for start in self._starts]

    def phase_at_tick(self, tick: float) -> Phase:
        return self.curve.phases[bisect_right(self._starts, tick) - 1]

    def lr_at_tick(self, tick: float) -> float:
        return self.phase_at_tick(tick).lr(tick)

    def noiseless(self, step: float) -> float:
        return self.lr_at_tick(self.clock.tick(step))

    def lr(self, step: float) -> float:
        tick, noise = self.clock.tick(step), self.curve.noise
        lr = self.lr_at_tick(tick)
        return lr * noise(tick) if noise else lr

    def lrs(self, steps: Sequence[float]) -> list[float]:
        """The LR at each step. A range looks up each phase once, not at every step."""
        if not isinstance(steps, range) or not steps:
            return [self.lr(step) for step in steps]
        lrs: list[float] = []
        for phase, first, last in self.spans(steps[0], steps[-1]):
            skipped = ceil_div(first - steps.start, steps.step)
            part = range(steps.start + skipped * steps.step, last + 1, steps.step)
            lrs += self.clock.at_each_step(phase.lr, part)
        if self.curve.noise:
            return list(map(mul, lrs, self.clock.at_each_step(self.curve.noise, steps)))
        return lrs

    def spans(self, first: int, last: int) -> list[Span]:
        starts = self._first_steps
        spans = []
        for index in range(bisect_right(starts, first) - 1, bisect_right(starts, last)):
            begins = max(first, starts[index])
            ends = min(last, starts[index + 1] - 1) if index + 1 < len(starts) else last
            if begins <= ends:
                spans.append(Span(self.curve.phases[index], begins, ends))
        return spans

    def turns(self, span: Span) -> range:
        """The numbers of the turns that fall after the span's first step."""
        turns, tick = span.phase.turns, self.clock.tick
        if turns is None:
            return range(0)
        return range(turns.passed(tick(span.first)) + 1, turns.passed(tick(span.last)) + 1)

    def step_of_turn(self, span: Span, number: int) -> int:
        tick = span.phase.turns.tick(number) if span.phase.turns else NEVER
        if tick == NEVER:
            return span.last
        return min(max(self.clock.first_step(tick), span.first), span.last)

    def _corners(self, first: int, last: int) -> Iterator[int]:
        """The steps at which the LR can be lowest or highest."""
        for span in self.spans(first, last):
            yield span.first
            yield span.last
            turns = self.turns(span)
            for number in {*turns[:2], *turns[-1:]}:
                step = self.step_of_turn(span, number)
                yield step
                yield max(step - 1, span.first)

    def extremes(self, first: int, last: int) -> tuple[int, int]:
        """The steps of the lowest and the highest LR, noise aside."""
        ranked = sorted(self._corners(first, last), key=self.noiseless)
        return ranked[0], ranked[-1]

    def highest(self, first: int, last: int) -> float:
        return max(map(self.noiseless, self._corners(first, last)))

    def require(self, last: float) -> None:
        """Refuse to go as far as step `last` if the real scheduler could not."""
        tick = self.clock.tick(last)
        for phase, first in zip(self.curve.phases, self._first_steps, strict=True):
            if phase.name == FAILURE and phase.start <= tick:
                raise ImpossibleRun(f"{self.name} raises at step {first}: {phase.failure}")
        try:
            # A growing LR is highest where its phase ends.
            ends = (*self._first_steps[1:], math.ceil(last) + 1)
            finite = all(self.noiseless(min(end - 1, last)) < 1e200 for end in ends if end)
        except OverflowError:
            finite = False
        if not finite:
            raise ImpossibleRun(f"{self.name}: the LR grows until it overflows before step {last}")

    def require_whole_ticks(self, steps: Sequence[float]) -> None:
        """Noise, and some curves, exist only at whole ticks: fail now for a step between two."""
        if not isinstance(steps, range):
            self.lrs([step for step in steps if step % 1])
