"""Gives steps to a log that has only epochs, and a length to a run whose log does not state one."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import islice

from ..core.errors import InputError, Missing
from ..core.exact import LIMIT, Exact
from ..planning.scheduled import ScheduledRun, schedule_run
from ..settings.fields import Fields
from ..settings.merge import Settings
from .comparison import explains
from .log import Counted, Log

_USUAL_SPACINGS = (500, 100, 50, 10, 1, 5, 20, 25, 200, 250, 1000, 2, 2000)
_MOST_SPACINGS = 50
_MOST_LENGTHS = 400


def epoch_slack(log: Log) -> float:
    """Half of the last decimal that the log's late epochs are written with."""
    written = (Decimal(f"{epoch:.7g}").as_tuple().exponent for epoch in log.epochs[-20:])
    coarsest = 10.0 ** min(-2, *map(int, written)) / 2
    return max(coarsest, log.epochs[-1] * 5e-4 if log.counted is Counted.ENTRIES else 0)


def at_epoch_ends(log: Log, per_epoch: Exact) -> Log:
    steps = [min(math.floor(done * per_epoch), LIMIT) for done in log.steps]
    last_of_each = {step: index for index, step in enumerate(steps)}
    return log._replace(steps=steps, counted=Counted.STEPS).only(list(last_of_each.values()))


def evenly_spaced(log: Log, per_epoch: float | None, planned: ScheduledRun | None) -> Log | None:
    """A console's entries at the steps that their epochs, or else the plan's LRs, point to."""
    placed = log._replace(counted=Counted.STEPS)
    if per_epoch is None:
        layouts = [steps for every in _USUAL_SPACINGS for steps in _layouts(log, every, first=1)]
    else:
        slack = epoch_slack(log) * per_epoch + 1 + log.epochs[-1]
        layouts = list(_agreeing_with_epochs(log, per_epoch, slack))
    timeline = planned.timeline if planned else None
    for steps in layouts:
        if explains(timeline, (exact := placed._replace(steps=list(steps))).sampled(0)):
            return exact
    if per_epoch is None:
        return None
    by_step = {min(round(epoch * per_epoch), LIMIT): n for n, epoch in enumerate(log.epochs)}
    loose = placed.only(list(by_step.values()))._replace(
        steps=list(by_step), step_slack=math.ceil(slack)
    )
    if layouts and not explains(timeline, loose):
        return placed._replace(steps=list(layouts[0]))
    return loose.with_note(
        "the log has no steps, and no even spacing of the plan's gives its LRs to the last digit,"
        " as when the dataset's size is a little off; so it is compared by its rounded epochs"
    )


def _layouts(log: Log, every: int, first: int) -> Iterator[Sequence[int]]:
    count = len(log.steps)
    yield range(first * every, (first + count) * every, every)
    if first == 1 < every:  # logging_first_step
        yield [1, *range(every, count * every, every)]


def _agreeing_with_epochs(log: Log, per_epoch: float, slack: float) -> Iterator[Sequence[int]]:
    """The roundest spacing comes first."""
    epochs, count = log.epochs, len(log.steps)
    start, end = epochs[0] * per_epoch, epochs[-1] * per_epoch
    middle = (end - start) / (count - 1) if count > 1 else end
    reach = min(2 * slack / max(1, count - 1) + 1, 5000)
    near = range(max(1, math.floor(middle - reach)), math.ceil(min(middle, LIMIT) + reach) + 1)
    ranked = sorted(near, key=lambda every: (every not in _USUAL_SPACINGS, abs(every - middle)))
    probes = [*range(0, count, max(1, count // 100)), count - 1]
    for every in ranked[:_MOST_SPACINGS]:
        for first in dict.fromkeys((1, max(1, round(start / every)))):
            for steps in _layouts(log, every, first):
                if all(abs(steps[n] - epochs[n] * per_epoch) <= slack for n in probes):
                    yield steps


def length_by_epochs(log: Log, settings: Settings) -> int | None:
    """The log's epochs tell the steps of one only roughly. Its LRs then tell which it is."""
    epochs = settings.known(Fields.epochs)
    if not epochs or not log.epochs or (epoch := log.epochs[-1]) <= (slack := epoch_slack(log)):
        return None
    if log.final_epoch and log.last_step and log.final_epoch >= epochs - 0.01:
        return log.last_step
    step, sample = log.steps[-1], log.sampled(0)
    fewest = max(1, math.floor((step - 1) / (epoch + slack)) - 1)
    most = math.ceil((step + 1) / (epoch - slack)) + 1
    estimate = round(step / epoch)
    outwards = (estimate + sign * gap for gap in range(_MOST_LENGTHS) for sign in (1, -1))
    for per_epoch in islice(dict.fromkeys(outwards), _MOST_LENGTHS):
        total = math.ceil(per_epoch * epochs)
        with contextlib.suppress(InputError):
            lasting = settings.with_values({Fields.steps: total, Fields.epochs: None})
            if fewest <= per_epoch <= most and explains(schedule_run(lasting).timeline, sample):
                return total
    if most - fewest >= _MOST_LENGTHS:
        raise Missing(
            "the log's epochs are too rough to tell the run's length; give"
            f" {settings.option(Fields.samples)}"
        )
    return math.ceil(estimate * epochs) or None
