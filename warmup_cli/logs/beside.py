"""What a log supplies where the settings are silent: the run's length, and its schedule."""

import contextlib
from typing import Any

from ..core.errors import InputError, UnknownLength
from ..core.exact import plain
from ..frameworks.registry import CATALOG
from ..planning.scheduled import ScheduledRun, schedule_run
from ..schedules.arguments import Role
from ..settings.fields import Field, Fields
from ..settings.layers import Given, Layer
from ..settings.merge import Settings
from ..sources.values import Call, Via
from .causes import outline
from .comparison import compare, explains
from .log import ENOUGH_POINTS, Log
from .refit import SHAPES, Guess, best_fit, first_peak

_OF_A_SCHEDULE = (Fields.sched, Fields.lr, Fields.warmup, Fields.min_lr, Fields.warmup_lr)


def schedule_beside(log: Log, settings: Settings, or_defaults: bool = False) -> ScheduledRun:
    try:
        scheduled = schedule_run(settings)
    except UnknownLength:
        if not log.max_steps:
            raise
        layer = _layer_of_log(settings, {Fields.steps: log.max_steps})
        layer.remark(f"the run's length, {log.max_steps:,} steps, is taken from the log")
        scheduled = schedule_run(settings.beneath(layer))
    if any(map(settings.given, _OF_A_SCHEDULE)):
        return scheduled
    shown = _shown_by(log, scheduled)
    if shown or or_defaults:
        return shown or scheduled
    option = settings.option
    raise InputError(
        f"{option('log')}: {outline(log)}; that is too little to tell its schedule. Give the run's"
        f" config, or {option(Fields.lr)}, {option(Fields.warmup)} and {option(Fields.sched)}"
    )


def _layer_of_log(settings: Settings, values: dict[Field[Any], object]) -> Layer:
    layer = Layer("the log")
    for field, value in values.items():
        if value is not None:
            layer.given[field] = Given(value, settings.option.origin(field)._replace(via=Via.LOG))
    return layer


def _shown_by(log: Log, defaults: ScheduledRun) -> ScheduledRun | None:
    """The defaults are nobody's plan, so a log is not held to them."""
    differs_at = compare(defaults.timeline, log).differs_at
    if differs_at is None:
        return defaults
    sample = log.sampled(differs_at)
    past_its_peak = len(sample.lrs) - first_peak(sample) >= ENOUGH_POINTS
    fitted = best_fit(defaults, sample) if past_its_peak else None
    if fitted is None:
        return None
    layer = _layer_of_log(defaults.settings, _values_of(fitted))
    with contextlib.suppress(InputError):
        scheduled = schedule_run(defaults.settings.beneath(layer))
        if explains(scheduled.timeline, log):
            layer.remark(
                f"no schedule given, so it is taken from the log: {scheduled.bound.brief()}"
                f" with {defaults.settings.option(Fields.lr)} {fitted.peak:g}"
            )
            return scheduled
    return None


def _values_of(fitted: Guess) -> dict[Field[Any], object]:
    shape = SHAPES[fitted.shape]
    name = shape.with_floor if fitted.floor else shape.in_a_library
    roles = CATALOG.find(name, label="the log").roles
    values = {Role.WARMUP: plain(fitted.warmup / fitted.speed), Role.LR: fitted.peak}
    if shape.decays:
        values[Role.LENGTH] = plain(fitted.length / fitted.speed)
    keywords = {roles[role]: value for role, value in values.items() if role in roles}
    return {
        Fields.sched: Call(name, keywords=keywords),
        Fields.lr: fitted.peak,
        Fields.min_lr: fitted.floor if Role.MIN_LR in roles else None,
    }
