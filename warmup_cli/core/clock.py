"""When a scheduler ticks: the map between optimizer steps and its own clock."""

import math
from collections.abc import Callable, Iterable
from fractions import Fraction

from .exact import Exact, ceil_div, plain


class Clock:
    """Ticks `per_call` times after each step, from `offset`. No tick is below 0."""

    interval = "step"

    def __init__(self, per_call: int = 1, per_epoch: Exact = 1, offset: int = 0) -> None:
        self.per_call = per_call
        self.per_epoch = per_epoch
        self.offset = offset

    def tick(self, step: float) -> float:
        tick = step * self.per_call + self.offset
        return tick if tick > 0 else 0

    def _each_tick(self, steps: range) -> Iterable[float]:
        first = steps.start * self.per_call + self.offset
        if first < 0:
            return map(self.tick, steps)
        return range(first, steps.stop * self.per_call + self.offset, steps.step * self.per_call)

    def at_each_step(self, lr: Callable[[float], float], steps: range) -> Iterable[float]:
        """`lr`, a function of the tick, at each of the steps."""
        return map(lr, self._each_tick(steps))

    def first_step(self, tick: float) -> int:
        """The first step that is at or past `tick`."""
        return max(0, self.steps_in(math.ceil(tick) - self.offset)) if tick > 0 else 0

    def ticks_in(self, steps: Exact) -> float:
        return plain(steps * self.per_call)

    def steps_in(self, ticks: float) -> int:
        return ceil_div(math.ceil(ticks), self.per_call)


class EpochClock(Clock):
    """Ticks after each epoch. A step that straddles two belongs to the one that it ends in."""

    interval = "epoch"

    def tick(self, step: float) -> float:
        steps, epochs = self.per_epoch.numerator, self.per_epoch.denominator
        return super().tick(((int(step) + 1) * epochs - 1) // steps)

    def at_each_step(self, lr: Callable[[float], float], steps: range) -> Iterable[float]:
        """Works out each epoch's LR once."""
        lrs: list[float] = []
        while steps:
            tick = self.tick(steps[0])
            same = min(len(steps), ceil_div(self.first_step(tick + 1) - steps[0], steps.step))
            lrs += [lr(tick)] * same
            steps = steps[same:]
        return lrs

    def ticks_in(self, steps: Exact) -> float:
        return ceil_div(steps, self.per_epoch) * self.per_call

    def steps_in(self, ticks: float) -> int:
        return math.floor(super().steps_in(ticks) * self.per_epoch)


class BatchClock(Clock):
    """Ticks after each batch: `per_call` times a step, and for an epoch's leftover batches too."""

    def __init__(self, per_call: int, per_epoch: Exact, offset: int, batches: int) -> None:
        super().__init__(per_call, per_epoch, offset)
        self.batches = batches

    def tick(self, step: float) -> float:
        return self.ticks_in(int(step) + 1, with_leftover=False) - 1 + self.offset

    def _each_tick(self, steps: range) -> Iterable[float]:
        return map(self.tick, steps)

    def first_step(self, tick: float) -> int:
        ticks = math.ceil(tick)
        steps = self.steps_in(ticks - self.offset + 1) - 1
        return max(0, steps if self.tick(max(0, steps)) >= ticks else steps + 1)

    def ticks_in(self, steps: Exact, with_leftover: bool = True) -> float:
        if self.per_epoch.denominator > 1:  # steps straddle epochs, so nothing is left over
            return super().ticks_in(steps)
        epochs, rest = divmod(steps - (not with_leftover), self.per_epoch)
        within = min((rest + (not with_leftover)) * self.per_call, self.batches)
        return plain(epochs * self.batches + within)

    def steps_in(self, ticks: float) -> int:
        if self.per_epoch.denominator > 1:
            return super().steps_in(ticks)
        epochs, rest = divmod(math.ceil(ticks), self.batches)
        return int(epochs * self.per_epoch + min(super().steps_in(rest), self.per_epoch))


class FractionClock(Clock):
    """Is told `epoch + i / iters` at each step. Its ticks are always floats."""

    interval = "fraction"

    def tick(self, step: float) -> float:
        steps, epochs = self.per_epoch.numerator, self.per_epoch.denominator
        epoch, rest = divmod(step * epochs, steps)
        return epoch + rest / steps

    def _each_tick(self, steps: range) -> Iterable[float]:
        return map(self.tick, steps)

    def first_step(self, tick: float) -> int:
        step = math.ceil(Fraction(tick) * self.per_epoch)
        if step > 0 and self.tick(step - 1) >= tick:
            return step - 1
        return step if self.tick(step) >= tick else step + 1

    def ticks_in(self, steps: Exact) -> float:
        return plain(steps / self.per_epoch)

    def steps_in(self, ticks: float) -> int:
        return self.first_step(ticks)


CLOCKS = {clock.interval: clock for clock in (Clock, EpochClock, FractionClock)}
