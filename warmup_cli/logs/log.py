"""The LRs that a run logged, with what it takes to compare them with a plan's."""

from collections.abc import Callable, Sequence
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from ..sources.source import Document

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
    least_lag: int = 0


# transformers' lag starts at 0 up to 4.50 and at 1 after it, and grows as fp16 skips updates.
TRAINER_STEPS = StepMeaning(usual_lag=1, most_lag=lambda step: 20 + step // 500)
MEGATRON_STEPS = TRAINER_STEPS._replace(usual_lag=0)
LIGHTNING_STEPS = StepMeaning(usual_lag=0, most_lag=lambda step: 0)
# A script of one's own may count from 0 or 1, and log before or after the scheduler's step.
ANY_STEPS = MEGATRON_STEPS._replace(least_lag=-1)
EPOCH_ENDS = StepMeaning(usual_lag=1, most_lag=lambda step: 1)


class Counted(Enum):
    """What a log numbers its points by. All but steps need the run's sizes to be compared."""

    STEPS = "step"
    EPOCHS = "epoch"  # that were done
    ENTRIES = "entry"  # evenly spaced, each with its rounded epoch


class Saved(NamedTuple):
    """The settings that a run left, and their content if the log itself held them."""

    path: Path
    document: "Document | None" = None


class Log(NamedTuple):
    steps: Sequence[int]  # rising
    lrs: Sequence[float]
    meaning: StepMeaning
    precision: Precision = Precision()
    max_steps: int | None = None
    steps_per_epoch: int | None = None
    notes: Sequence[str] = ()  # on how it was read
    counted: Counted = Counted.STEPS
    epochs: Sequence[float] = ()  # at each point, if the log has them
    step_slack: int = 0  # how far its steps may be off, where they come from rounded epochs
    last_step: int | None = None  # that the run had reached, with or without an LR
    final_epoch: float | None = None  # if it shows that the run is over
    save_steps: int | None = None
    batch: int | None = None  # of one process
    saved: Saved | None = None

    def with_note(self, note: str) -> "Log":
        return self._replace(notes=[*self.notes, note])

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
        return self._replace(
            steps=self.steps[points], lrs=self.lrs[points], epochs=self.epochs[points]
        )

    def only(self, indices: Sequence[int]) -> "Log":
        return self._replace(
            steps=[self.steps[n] for n in indices],
            lrs=[self.lrs[n] for n in indices],
            epochs=[self.epochs[n] for n in indices] if self.epochs else (),
        )

    def sampled(self, index: int) -> "Log":
        """Enough points to tell plans apart, however long the log is, with those around `index`."""
        count = len(self.steps)
        spread = range(0, count, max(1, count // _SAMPLE))
        telling = {max(0, index - 1), index, min(index + 1, count - 1), self.highest(), count - 1}
        return self.only(sorted({*range(min(count, 8)), *spread, *telling}))
