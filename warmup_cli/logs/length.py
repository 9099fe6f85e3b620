"""Brings a log and a run to the same steps: each may have to take its sizes from the other."""

from collections.abc import Mapping
from typing import Any

from ..core.errors import Missing, UnknownLength
from ..core.warmup import Measure
from ..frameworks.run import dataset_options, split_batch
from ..planning.setup import Setup, set_up
from ..settings.fields import Field, Fields
from ..settings.layers import Given, Layer
from ..settings.merge import Settings
from ..sources.values import Via
from .log import Counted, Log
from .placing import at_epoch_ends, evenly_spaced, length_by_epochs


def layer_of_log(settings: Settings, values: Mapping[Field[Any], object]) -> Layer:
    layer = Layer("the log")
    for field, value in values.items():
        if value is not None:
            layer.given[field] = Given(value, settings.option.origin(field)._replace(via=Via.LOG))
    return layer


def _from_log(settings: Settings, values: Mapping[Field[Any], object], note: str) -> Settings:
    layer = layer_of_log(settings, values)
    layer.remark(note)
    return settings.with_layers(layer, *settings.layers)


def _as_far_as_known(settings: Settings) -> Setup:
    try:
        return set_up(settings)
    except UnknownLength as missing:
        return Setup(settings, run=None, scheduled=None, missing=missing)


def with_length(log: Log, settings: Settings) -> tuple[Setup, Log]:
    setup = _as_far_as_known(settings)
    if log.counted is Counted.EPOCHS:
        return _beside_epochs(log, setup)
    if setup.run is None:
        setup = _with_length_of_log(log, setup)
    return _beside_entries(log, setup) if log.counted is Counted.ENTRIES else (setup, log)


def _with_length_of_log(log: Log, setup: Setup) -> Setup:
    settings, total, how = setup.settings, log.max_steps, "taken from the log"
    if total is None and log.counted is Counted.STEPS:
        try:
            total = length_by_epochs(log, settings)
            how = "worked out from the log's epochs"
            how += "" if total == log.last_step else ", and may be a few steps off"
        except Missing as missing:
            return setup._replace(missing=missing)
    if total is None:
        return setup
    note = f"the run's length, {total:,} steps, is {how}"
    return set_up(_from_log(settings, {Fields.steps: total}, note))


def _beside_entries(log: Log, setup: Setup) -> tuple[Setup, Log]:
    run, per_epoch = setup.run, None
    if run and run.sizes.per_epoch:
        per_epoch = float(run.sizes.per_epoch)
    elif run and log.final_epoch and _ran_to_its_end(log):
        per_epoch = run.total / log.final_epoch
    placed = evenly_spaced(log, per_epoch, setup.scheduled) if run else None
    return (setup, placed) if placed else (_without_steps(setup, "has no steps"), log)


def _ran_to_its_end(log: Log) -> bool:
    """A run that stopped early prints the same last line, but part of the way down its decay."""
    last, highest = log.lrs[-1], max(log.lrs)
    return last == highest or last <= highest * max(0.15, 1 / len(log.lrs))


def _beside_epochs(log: Log, setup: Setup) -> tuple[Setup, Log]:
    """A schedule that is sized in epochs can be compared without knowing how long one is."""
    settings, run = setup.settings, setup.run
    if run and run.sizes.per_epoch:
        return setup, at_epoch_ends(log, run.sizes.per_epoch)
    if run is None and not settings.why_unknown(Fields.epochs) and settings.epochs:
        note = "the log counts epochs, whose length is not known, so here each step is an epoch"
        one_step_each = {Fields.iters_per_epoch: split_batch(settings)[0] or 1}
        by_epoch = _as_far_as_known(_from_log(settings, one_step_each, note))
        warmup, scheduled = settings.known(Fields.warmup), by_epoch.scheduled
        has_steps = warmup and warmup.measure is Measure.STEPS and warmup.amount
        is_alike = scheduled and (
            scheduled.bound.spec.is_own or scheduled.timeline.clock.interval != "step"
        )
        if is_alike and not has_steps:
            return by_epoch, at_epoch_ends(log, 1)
    return _without_steps(setup, "counts epochs"), log


def _without_steps(setup: Setup, why: str) -> Setup:
    option = setup.settings.option
    needed = f"{dataset_options(option)}, with {option(Fields.epochs)}"
    if setup.settings.file_layer:
        needed = option(Fields.samples)
    missing = Missing(f"the log {why}, so comparing it needs the size of an epoch: give {needed}")
    return setup._replace(missing=missing)
