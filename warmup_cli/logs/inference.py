"""The schedule that a log shows, for when the user has stated none."""

import contextlib

from ..core.errors import InputError
from ..core.logs import ENOUGH_POINTS, Log, compare, sampled
from ..core.quantities import plain
from ..core.settings import FROM_LOG, Call
from ..design import Design, design
from ..schedules.catalog import find
from .refit import SHAPES, best_fit, explains, first_peak


def inferred(defaults: Design, log: Log) -> Design | None:
    """The defaults are nobody's plan, so a log is not held to them."""
    differs_at = compare(defaults.timeline, log).differs_at
    if differs_at is None:
        return defaults
    sample = sampled(log, differs_at)
    past_its_peak = len(sample.lrs) - first_peak(sample) >= ENOUGH_POINTS
    fitted = best_fit(defaults, sample) if past_its_peak else None
    if fitted:
        shape = SHAPES[fitted.shape]
        name = shape.with_floor if fitted.floor else shape.in_a_library
        roles = find(name).roles
        values = {
            "warmup": plain(fitted.warmup / fitted.speed),
            "length": plain(fitted.length / fitted.speed) if shape.decays else None,
            "lr": fitted.peak,
        }
        keywords = {
            roles[role]: value
            for role, value in values.items()
            if role in roles and value is not None
        }
        floor = fitted.floor if "min_lr" in roles else None
        settings = defaults.settings._replace(
            sched=Call(name, (), keywords), lr=fitted.peak, min_lr=floor
        )
        with contextlib.suppress(InputError):
            designed = design(settings)
            if explains(designed.timeline, log):
                note = (
                    f"no schedule given, so it is taken from the log: {designed.bound.brief()}"
                    f" with --lr {fitted.peak:g}"
                )
                return design(
                    settings._replace(
                        notes=(*settings.notes, note),
                        origins={"sched": FROM_LOG, "lr": FROM_LOG._replace(key="--lr")},
                    )
                )
    return None
