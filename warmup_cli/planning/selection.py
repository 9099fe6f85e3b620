"""Which steps of a curve to show."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..core.errors import InputError
from ..core.exact import LIMIT, Exact, plain
from ..core.phases import DECAY, FLOOR, HOLD, REBOUND, RESTART, RISE, WARMUP
from ..core.timeline import Timeline
from ..core.warmup import Measure
from ..frameworks.run import Run
from ..settings.durations import duration
from ..settings.quantities import count, count_or_zero, exact, is_group_of_digits, items
from ..wording import shown

TABLE_ROWS = 20
MOST_POINTS = 1_000_000
_MOST_TURNS = 6
_PHASE_STARTS = {
    DECAY: "decay starts",
    HOLD: "hold starts",
    FLOOR: "floor reached",
    REBOUND: "climbs again",
    WARMUP: "warms up",
}


class Selection(NamedTuple):
    """The options that choose steps, as typed."""

    at: str | None = None
    points: str | int | None = None
    every: str | int | None = None
    range: str | None = None

    @property
    def picks_steps(self) -> bool:
        return (self.at, self.points, self.every) != (None, None, None)


def _in_other_units(text: str, run: Run, name: str) -> int | None:
    """The step at which so many epochs, or such a share of the run, are done."""
    if not text.strip().lower().endswith(("%", "ep", "epoch", "epochs")):
        return None
    part = duration(text, name)
    if part.measure is Measure.SHARE:
        return min(math.ceil(run.total * part.amount), LIMIT)
    return min(math.ceil(run.steps_of(part, name)), LIMIT)


def _step(text: str, run: Run, name: str) -> int:
    step = _in_other_units(text, run, name)
    return count_or_zero(text, name) if step is None else step


def _listed(text: str, run: Run, name: str) -> list[float]:
    steps = []
    for item in items(text):
        step: Exact | None = _in_other_units(item, run, name)
        step = exact(item, suffixes=True) if step is None else step
        if step is None or not 0 <= step <= LIMIT or is_group_of_digits(item):
            raise InputError(
                f"{name} must list steps from 0 up, as in 0,500,26.5,5ep,10%, not {shown(item)}"
            )
        steps.append(plain(step))
    return steps


def window(selection: Selection, last_step: int, run: Run) -> range:
    """The steps of `range`, with both ends included."""
    option = run.option
    name = option("range")
    if selection.at is not None and selection.range is not None:
        raise InputError(f"give only one of {option('at')} and {name}")
    first, colon, last = (selection.range or ":").partition(":")
    if not colon:
        raise InputError(f"{name} must be FIRST:LAST, as in 0:500, not {shown(selection.range)}")
    start = _step(first, run, name) if first.strip() else 0
    end = _step(last, run, name) if last.strip() else last_step
    if start > end:
        raise InputError(f"{name} must not end ({end}) before it starts ({start})")
    return range(start, end + 1)


def spread(steps: range, points: int) -> Sequence[int]:
    """Evenly spaced steps, the first and last among them."""
    gaps, width = points - 1, steps[-1] - steps[0]
    if gaps >= width:
        return steps
    return [steps[0] + (2 * n * width + gaps) // (2 * gaps or 1) for n in range(points)]


def chosen(selection: Selection, steps: range, run: Run) -> Sequence[float] | None:
    """The steps that `at`, `points` or `every` ask for."""
    option = run.option
    at, points, every = selection.at, selection.points, selection.every
    if sum(given is not None for given in (at, points, every)) > 1:
        raise InputError(
            f"give only one of {option('at')}, {option('points')} and {option('every')}"
        )
    if at is not None:
        return _listed(at, run, option("at"))
    if points is not None:
        if (wanted := count(points, option("points"))) > MOST_POINTS:
            raise InputError(
                f"{option('points')} must be at most {MOST_POINTS:,}; use {option('every')} for"
                " more"
            )
        return spread(steps, wanted)
    return None if every is None else steps[:: count(every, option("every"))]


def landmarks(timeline: Timeline, total: int, warmup: int, steps: range) -> dict[int, str]:
    """The steps in the window at which something happens, by name."""
    marks: dict[int, str] = {}
    spans = timeline.spans(0, steps[-1])
    for before, span in zip([None, *spans], spans, strict=False):
        apart = span.first > warmup + 1 and span.phase.start >= 1  # from warmup's end, and tick 0
        if before and before.phase.name != span.phase.name and apart:
            marks[span.first] = _PHASE_STARTS.get(span.phase.name, span.phase.name)
        visible = span._replace(first=min(span.last, max(span.first, steps[0] - 1)))
        turns = timeline.turns(visible)
        if span.phase.turns and turns and turns[-1] - turns[0] < _MOST_TURNS:
            for number in turns:
                step, name = timeline.step_of_turn(span, number), span.phase.turns.name
                if name == RESTART:
                    marks.setdefault(step - 1, "cycle ends")
                marks[step] = f"{name} {number}"
    if warmup:
        rise = RISE if timeline.curve.phases[0].name == RISE else WARMUP
        marks |= {warmup - 1: f"last of {rise}", warmup: f"{rise} ends"}
    for step, name in ((0, "start"), (total - 1, "last step")):
        marks[step] = f"{name}, {marks[step]}" if step in marks else name
    return {step: name for step, name in marks.items() if step in steps}


def overview(steps: range, marks: Iterable[int]) -> list[int]:
    """The landmarks, and round steps between them: about `TABLE_ROWS` in all."""
    kept = {steps[0], steps[-1], *marks}
    width = steps[-1] - steps[0]
    wanted = max(TABLE_ROWS + 4 - len(kept), 12)
    stride = next(
        stride
        for power in range(20)
        for stride in (m * 10**power // 10 for m in (10, 20, 25, 40, 50))
        if stride * wanted >= width
    )
    grid = range(-(-steps[0] // stride) * stride, steps[-1], stride)
    return sorted(kept | {s for s in grid if all(4 * abs(s - k) >= stride for k in kept)})
