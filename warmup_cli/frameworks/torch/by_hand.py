"""An LR that a loop works out by itself, and writes into its optimizer's groups."""

import operator
from collections.abc import Sequence

from ...sources.python.functions import hand_written, substituted
from ...sources.python.solving import NotKnown
from ...sources.python.trace import Event
from ...sources.python.values import Either, Formula, Known, Opaque, Value, within
from ...sources.values import Call, Unknown
from .optimizers import lr_of
from .rehearsal import Rehearsal, Unclear
from .sizes import Sized


class ByHand:
    """The value that is written is a function of one count, such as the step or the epoch."""

    def __init__(self, write: Event, optimizer: Opaque, rehearsal: Rehearsal) -> None:
        (written,) = write.arguments.positional
        written = rehearsal.solver.chosen(written)
        count = _only_count(written, rehearsal)
        self._site = write.site
        self._tick = Opaque()
        self.count = count
        first, comes_late = _first_count(write, count, rehearsal)
        self.start = first - comes_late
        moved = Formula(operator.add, [self._tick, Known(self.start)]) if self.start else self._tick
        self._lr = substituted(written, count, moved)
        if comes_late:
            is_first = Formula(operator.eq, [self._tick, Known(0)])
            self._lr = Either(is_first, lr_of(optimizer, rehearsal.solver), self._lr)

    def call(self, solver: Sized) -> Call | Unknown:
        try:
            return Call(
                "torch.by_hand", keywords={"get_lr": hand_written(self._lr, self._tick, solver)}
            )
        except NotKnown as unknown:
            why = solver.why_unknown(self._lr, unknown, self._site.file).reason
            return Unknown(f"{self._site.place}: the LR that the script sets is unknown, as {why}")


def _only_count(written: Value, rehearsal: Rehearsal) -> Value:
    """The smallest part of the formula through which alone the loop's progress enters it."""
    for part in _smallest_first(written):
        if rehearsal.counts(part) and not rehearsal.counts(substituted(written, part, Known(0))):
            return part
    raise Unclear("does not depend on the loop's progress in a way that is followed")


def _smallest_first(value: Value) -> Sequence[Value]:
    return sorted(dict.fromkeys(within(value)), key=lambda part: part.size)


def _first_count(write: Event, count: Value, rehearsal: Rehearsal) -> tuple[float, bool]:
    """With whether an update comes before it, which then has the optimizer's own LR."""
    starts = {
        (performance.first_told, performance.updates_before_told > 0)
        for batches in (3 * rehearsal.period - 1, 4 * rehearsal.period + 1)
        for performance in rehearsal.play(len(rehearsal.nest), batches, {id(write): count})
    }
    first, comes_late = starts.pop() if len(starts) == 1 else (None, False)
    if not isinstance(first, int | float):
        raise Unclear("counts in a way that is not known here")
    return first, comes_late
