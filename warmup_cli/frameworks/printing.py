"""What a framework offers when a plan is to be printed in its keys."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from ..core.phases import DECAY, DROP, FLOOR, REBOUND
from ..core.timeline import Timeline
from ..schedules.arguments import Role
from ..schedules.binding import Bound
from ..wording import rounded
from .keys import Outline
from .recipe import ConfigReader

Values = Mapping[str, object]  # by key; None is a key that must be absent

_MOST_DROPS = 20


class Printing(NamedTuple):
    """Each offer is read back, and the one nearest to the planned curve is printed."""

    reader: ConfigReader
    offers: Callable[[Outline, "Shape"], Iterable[Values]]
    # Keys and sections that would fight the printed ones, if a file kept them.
    of_the_schedule: Sequence[str] = ()
    of_the_warmup: Sequence[str] = ()
    of_the_length: Sequence[str] = ()


class Shape(NamedTuple):
    """A curve in no library's terms. Lengths are in steps."""

    peak: float
    start: float
    floor: float
    decay_start: int
    decay_end: int
    drops: Sequence[int]
    power: float | None
    factor: float | None

    def share_of_peak(self, lr: float) -> float:
        return rounded(lr / self.peak, digits=14)  # without the division's float error


def shape_of(timeline: Timeline, bound: Bound, total: int, warmup: int) -> Shape:
    phases, clock = timeline.curve.phases, timeline.clock
    spans = timeline.spans(0, total - 1)

    def first_step(*names: str) -> int | None:
        return next((clock.first_step(each.start) for each in phases if each.name in names), None)

    stairs = [span for span in spans if span.phase.turns and span.phase.turns.name == DROP]
    return Shape(
        peak=timeline.curve.peak,
        start=timeline.noiseless(0) if warmup else 0.0,
        floor=next((each.floor for each in phases if each.floor is not None), 0.0),
        decay_start=first_step(DECAY) or warmup,
        decay_end=first_step(FLOOR, REBOUND) or total,
        drops=[
            timeline.step_of_turn(span, number)
            for span in stairs
            for number in timeline.turns(span)[:_MOST_DROPS]
        ],
        power=bound.arguments.get("power"),
        factor=bound.value(Role.FACTOR),
    )


def changed_arguments(bound: Bound, *but: Role) -> dict[str, object]:
    """Those that are not at their defaults, and have none of these roles."""
    return {
        name: bound.arguments[name]
        for name, (accepts, default) in bound.spec.arguments.items()
        if bound.arguments[name] != default and not {Role.IGNORED, *but} & {*accepts.roles}
    }


def under(section: str, values: Values) -> dict[str, object]:
    return {f"{section}.{name}": value for name, value in values.items()}
