"""Which steps of a curve to show."""

from collections.abc import Iterable, Sequence

from .errors import InputError, shown
from .phases import DECAY, FLOOR, HOLD, REBOUND, RISE, WARMUP
from .quantities import LIMIT, count, count_or_zero, exact, plain
from .timeline import Timeline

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


def listed(text: str) -> list[float]:
    """--at"""
    steps = []
    for item in text.strip().removesuffix(",").split(","):
        step = exact(item, suffixes=True)
        if step is None or not 0 <= step <= LIMIT or is_group_of_digits(item):
            raise InputError(f"--at must list steps from 0 up, as in 0,500,26.5, not {shown(item)}")
        steps.append(plain(step))
    return steps


def is_group_of_digits(item: str) -> bool:
    """Whether an item of a comma list is rather the 000 of 1,000."""
    return len(item) == 3 and item.isdigit() and item.startswith("0")


def window(text: str | None, total: int) -> range:
    """--range, with both ends included."""
    first, colon, last = (text or ":").partition(":")
    if not colon:
        raise InputError(f"--range must be FIRST:LAST, as in 0:500, not {shown(text)}")
    start = count_or_zero(first, "--range") if first.strip() else 0
    end = count_or_zero(last, "--range") if last.strip() else total - 1
    if start > end:
        raise InputError(f"--range must not end ({end}) before it starts ({start})")
    return range(start, end + 1)


def spread(steps: range, points: int) -> Sequence[int]:
    """Evenly spaced steps, the first and last among them."""
    gaps, width = points - 1, steps[-1] - steps[0]
    if gaps >= width:
        return steps
    return [steps[0] + (2 * n * width + gaps) // (2 * gaps or 1) for n in range(points)]


def chosen(
    steps: range, at: str | None, points: str | None, every: str | None
) -> Sequence[float] | None:
    """The steps that --at, --points or --every ask for."""
    if sum(option is not None for option in (at, points, every)) > 1:
        raise InputError("give only one of --at, --points and --every")
    if at is not None:
        return listed(at)
    if points is not None:
        if (wanted := count(points, "--points")) > MOST_POINTS:
            raise InputError(f"--points must be at most {MOST_POINTS:,}; use --every for more")
        return spread(steps, wanted)
    return None if every is None else steps[:: count(every, "--every")]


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
                if name == "restart":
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
