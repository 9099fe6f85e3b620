"""The LRs that a run logged, with what it takes to compare them with a plan's."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

ENOUGH_POINTS = 3
_SAMPLE = 64

Point = tuple[int, float]


class Precision(NamedTuple):
    """How far a written LR may be from the true one."""

    of_peak: float = 1e-9  # schedulers' own formulas drift by this much
    of_value: float = 0.0
    absolute: float = 0.0

    def slack(self, lr: float, peak: float) -> float:
        return self.of_peak * peak + max(self.of_value * lr, self.absolute)


class StepMeaning(NamedTuple):
    """The LR logged at step k is the plan's at k - lag."""

    usual_lag: int
    most_lag: Callable[[int], int]  # by a step; it grows with each update that is skipped


class Log(NamedTuple):
    steps: Sequence[int]  # rising
    lrs: Sequence[float]
    meaning: StepMeaning
    precision: Precision = Precision()
    max_steps: int | None = None
    steps_per_epoch: int | None = None
    notes: Sequence[str] = ()  # on how it was read

    def highest(self) -> int:
        """The index of the first point with the highest LR."""
        return self.lrs.index(max(self.lrs))

    def first_peak(self) -> int:
        """The index at which the log first stops rising."""
        highest, lrs = self.highest(), self.lrs
        return next((n for n in range(highest) if lrs[n + 1] < lrs[n]), highest)

    def point(self, index: int) -> Point:
        return self.steps[index], self.lrs[index]

    def part(self, points: slice) -> "Log":
        return self._replace(steps=self.steps[points], lrs=self.lrs[points])

    def only(self, indices: Sequence[int]) -> "Log":
        return self._replace(
            steps=[self.steps[n] for n in indices], lrs=[self.lrs[n] for n in indices]
        )

    def sampled(self, index: int) -> "Log":
        """Enough points to tell plans apart, however long the log is, with those around `index`."""
        count = len(self.steps)
        spread = range(0, count, max(1, count // _SAMPLE))
        telling = {max(0, index - 1), index, min(index + 1, count - 1), self.highest(), count - 1}
        return self.only(sorted({*range(min(count, 8)), *spread, *telling}))
