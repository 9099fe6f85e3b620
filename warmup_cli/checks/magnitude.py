"""The rule about an LR that no run could survive."""

import math
from collections.abc import Iterator
from itertools import chain

from ..core.phases import VANISHED
from ..core.timeline import Span
from ..planning.scheduled import ScheduledRun
from ..schedules.arguments import Role
from ..settings.fields import Fields
from ..settings.remarks import Code, Fix, Problem, advise, use
from ..wording import rounded
from .lengths import end_with_run
from .parameters import origin_of, parameter
from .rule import Rule

_HIGHEST = 100
_TOO_HIGH_FOR_ADAM = 1
_USUAL = 1e-4
_FIND_THEIR_OWN_LR = ("dadapt", "prodigy")  # Adams that are meant to be given 1


def _is_adam(scheduled: ScheduledRun) -> bool:
    name = (scheduled.settings.known(Fields.optimizer) or "").lower()
    return "adam" in name and not any(part in name for part in _FIND_THEIR_OWN_LR)


def _is_plainly_low(scheduled: ScheduledRun) -> bool:
    """Spares most runs the search: only a factor above 1 takes an LR past its stated levels."""
    bound, timeline = scheduled.bound, scheduled.timeline
    if (
        (bound.value(Role.FACTOR) or 0) > 1
        or bound.value(Role.PARTS)
        or timeline.curve.samples is not None
    ):
        return False
    floors = [phase.floor or 0 for phase in timeline.curve.phases]
    return max(timeline.curve.peak, timeline.lr_at_tick(0), *floors) < _TOO_HIGH_FOR_ADAM


def _below_zero(scheduled: ScheduledRun) -> Problem | None:
    """Only a function of one's own can go there."""
    timeline, last = scheduled.timeline, scheduled.run.total - 1
    lowest, _ = timeline.extremes(0, last)
    if scheduled.length_is_a_guess or timeline.noiseless(lowest) > -VANISHED * timeline.curve.peak:
        return None
    return Problem(
        Code.LR_IMPLAUSIBLE,
        f"The LR falls below 0, to {timeline.noiseless(lowest):.4g} at step {lowest:,}.",
        chain(end_with_run(scheduled), [advise("keep the function at 0 or above")]),
        origin_of(scheduled, Role.LENGTH),
    )


def implausible(scheduled: ScheduledRun, spans: list[Span]) -> Problem | None:
    timeline, highest = scheduled.timeline, scheduled.timeline.curve.peak
    if timeline.curve.samples is not None and (negative := _below_zero(scheduled)):
        return negative
    if _is_plainly_low(scheduled):
        return None
    if not scheduled.length_is_a_guess:
        highest = timeline.highest(0, scheduled.run.total - 1)
    if highest < _TOO_HIGH_FOR_ADAM or (highest <= _HIGHEST and not _is_adam(scheduled)):
        return None
    beyond = "any optimizer" if highest > _HIGHEST else scheduled.settings.optimizer
    return Problem(
        Code.LR_IMPLAUSIBLE,
        f"The LR reaches {highest:.4g}, far more than {beyond} can train with.",
        _lower_lr(scheduled, highest),
        origin_of(scheduled, Role.LR),
    )


def _lower_lr(scheduled: ScheduledRun, highest: float) -> Iterator[Fix]:
    factor, peak = parameter(scheduled, Role.FACTOR), scheduled.timeline.curve.peak
    if factor and factor.value > 1:
        why = f"the LR is multiplied by {factor.origin.key}, not divided"
        yield use(factor.set(rounded(1 / factor.value, digits=4)), why=why)
    for role in (Role.WARMUP_LR, Role.MIN_LR):
        if highest > peak and (other := parameter(scheduled, role)):
            yield use(other.set(0))
    if lr := parameter(scheduled, Role.LR):
        exponent = math.floor(math.log10(scheduled.lr))
        if exponent > 2:
            meant = rounded(scheduled.lr / 100**exponent, digits=6)
            yield use(lr.set(meant), why="if the exponent lost its minus sign")
        yield use(lr.set(_USUAL), otherwise="whichever LR was meant")


RULES = (Rule(Code.LR_IMPLAUSIBLE, "warning", find_at_any_length=implausible),)
