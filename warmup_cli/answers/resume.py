"""How will a run go on from a checkpoint?"""

import contextlib
import math
import os
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from ..core import phases
from ..core.errors import InputError, Missing, UnknownLength
from ..core.exact import ratio
from ..core.phases import Curve
from ..core.timeline import Timeline
from ..frameworks.recipe import Recipe
from ..frameworks.run import count_run, peak_lr, split_batch, trainer_of
from ..logs.comparison import compare
from ..logs.folders import STATE, logs_in
from ..logs.log import Log
from ..logs.reading import load_log
from ..logs.resumes import Stage, stages_of
from ..planning.inputs import Inputs
from ..planning.resuming import Checkpoint, joined
from ..planning.scheduled import ScheduledRun, schedule_run
from ..settings.fields import Fields
from ..settings.layers import Adjusted, Given, Layer
from ..settings.merge import Settings
from ..settings.quantities import rate
from ..settings.remarks import Edit, Remark, overridden, use
from ..sources.files import Files
from ..sources.source import Source
from ..sources.values import Via
from ..wording import rounded
from .logs import set_up_with, with_saved_settings

_TAKES_A_NEW_BATCH = (5, 2)
_BUILT_ON_THE_TRAINER = ("hf", "axolotl")


def resuming(inputs: Inputs, folder: Path) -> Inputs:
    """The checkpoint's own settings are the plan, unless a file gives others."""
    option = inputs.naming
    state = next((path for path in logs_in(folder) if path.name == STATE), None)
    if state is None:
        raise InputError(f"{option('resume')}: {folder} is no checkpoint: it holds no {STATE}")
    log = load_log(state, None, option)
    if not log.last_step:
        raise InputError(f"{option('resume')}: {state} has no global_step above 0")
    saved, log = with_saved_settings(Inputs({}, option), log)
    scheduler = _scheduler_state(state.parent)
    earlier = _earlier_plan(saved.settings(), log, scheduler, state.parent)
    checkpoint = _checkpoint(state.parent, log, earlier, scheduler)
    if inputs.config is None:
        inputs = inputs.for_config(saved.config, saved.files)
    layer = _layer(checkpoint, log, inputs.settings())
    inputs.resumed = [layer]
    with contextlib.suppress(UnknownLength):
        count_run(inputs.settings())
        return inputs
    inputs.resumed = [layer, *_length_as_before(inputs.settings(), earlier[-1].scheduled, saved)]
    return inputs


def _scheduler_state(folder: Path) -> Source | None:
    path = folder / "scheduler.pt"
    with contextlib.suppress(InputError):
        return Files().open(path) if os.path.isfile(path) else None
    return None


def _earlier_plan(saved: Settings, log: Log, scheduler: Source | None, folder: Path) -> list[Stage]:
    """The saved LR may itself be one that an earlier resume ignored."""
    with contextlib.suppress(Missing):
        planned = set_up_with(log, saved)[0].require_schedule()
        for peak in dict.fromkeys(_peaks(planned, log, scheduler)):
            scheduled = schedule_run(planned.settings.with_values({Fields.lr: peak}))
            differs_at, lag = compare(scheduled.timeline, log)
            stages = stages_of(scheduled, log) if differs_at is not None else None
            if differs_at is None or (stages and stages[-1].scheduled is scheduled):
                return stages or [Stage(scheduled, log, lag)]
    raise Missing(
        f"{saved.option('resume')}: the LRs in {folder} follow no schedule that its settings or"
        f" its log tell, so how it goes on is not known; `warmup-cli check {folder}` says more"
    )


def _peaks(planned: ScheduledRun, log: Log, scheduler: Source | None) -> Iterator[float]:
    groups = scheduler.get("base_lrs") if scheduler else None
    if scheduler and isinstance(groups, list) and groups:
        yield rate(groups[0], scheduler.label("base_lrs"))
    yield planned.lr
    for step, logged in [log.point(n) for n, lr in enumerate(log.lrs) if lr][-1:]:
        for lr in filter(None, (planned.timeline.lr(max(0, step - lag)) for lag in range(3))):
            yield rounded(planned.lr * logged / lr, digits=6)


def _checkpoint(
    folder: Path, log: Log, stages: list[Stage], scheduler: Source | None
) -> Checkpoint:
    step, (scheduled, _, lag) = log.last_step or 0, stages[-1]
    counted = scheduler.get("last_epoch") if scheduler else None
    skipped = max(0, lag - log.meaning.usual_lag)
    if type(counted) is int and 0 <= step - counted <= log.meaning.most_lag(step):
        skipped = step - counted
    past = _as_it_ran(stages, skipped)
    epoch = log.epochs[-1] * step / log.steps[-1] if log.epochs and log.steps[-1] else None
    recipe = scheduled.settings.file_layer
    only_model = isinstance(recipe, Recipe) and recipe.source.get("save_only_model") is True
    return Checkpoint(
        path=folder,
        step=step,
        past=past,
        lr=Timeline("", past, scheduled.timeline.clock).noiseless(step),
        warmup=scheduled.warmup,
        epoch=epoch,
        skipped=skipped,
        has_scheduler=not only_model,
    )


def _as_it_ran(stages: list[Stage], skipped: int) -> Curve:
    """When the updates were skipped is not known, so all are taken to have come first."""
    curve = stages[0].scheduled.timeline.curve
    for before, stage in pairwise(stages):
        later = stage.scheduled.timeline.curve
        curve = later._replace(phases=joined(curve, before.log.steps[-1], later))
    waiting = phases.level(curve.phases[0].name, 0, curve.phases[0].lr(0))
    moved = (phases.delayed(phase, skipped) for phase in curve.phases)
    return curve._replace(phases=phases.chain(waiting, *moved))


def _layer(checkpoint: Checkpoint, log: Log, settings: Settings) -> Layer:
    layer, option = Layer("the checkpoint"), settings.option
    origin = option.origin(Fields.checkpoint)._replace(key=option("resume"))
    layer.given[Fields.checkpoint] = Given(checkpoint, origin)
    if settings.trainer is None:
        layer.given[Fields.trainer] = Given("hf", origin)
    elif not trainer_of(settings).name.startswith(_BUILT_ON_THE_TRAINER):
        raise InputError(
            f"{option('resume')} is for the Trainer of transformers, not {settings.trainer}"
        )
    if checkpoint.has_scheduler:
        layer.observe(lambda settings: _ignored_lr(settings, checkpoint))
    layer.note(lambda settings: _other_epoch(settings, checkpoint))
    layer.adjust(Fields.batch, lambda batch, settings: _batch_in_force(batch, settings, log))
    if not os.path.exists(checkpoint.path / "scheduler.pt") and checkpoint.has_scheduler:
        layer.remark(
            "the checkpoint has no scheduler.pt here; without that and the optimizer's state, the"
            " Trainer would start the schedule over"
        )
    return layer


def _ignored_lr(settings: Settings, checkpoint: Checkpoint) -> Iterator[Remark]:
    kept, origin = checkpoint.past.peak, settings.origin(Fields.lr)
    if settings.known(Fields.lr) and not math.isclose(new := peak_lr(settings), kept):
        message = (
            f"{origin.name} ({new:g}) has no effect: a resumed run keeps its checkpoint's peak,"
            f" {kept:g}."
        )
        fix = use(Edit(origin, kept), otherwise="start a new run from the checkpoint's weights")
        yield overridden(origin, message, fix)


def _batch_in_force(batch: int | None, settings: Settings, log: Log) -> Adjusted:
    """The state's batch is that of a process, which under DataParallel has several GPUs."""
    old, gpus = log.batch, settings.known(Fields.world_size) or 1
    if batch is None or old is None or old in (batch, batch * gpus):
        return Adjusted(batch)
    version, name = trainer_of(settings).version, settings.name(Fields.batch)
    kept = f"transformers before 5.2 ignores {name}, and keeps the checkpoint's batch of {old}"
    if version is None:
        return Adjusted(batch, f"{kept}; {settings.option(Fields.trainer)} names your version")
    return Adjusted(old, kept) if version < _TAKES_A_NEW_BATCH else Adjusted(batch)


def _other_epoch(settings: Settings, checkpoint: Checkpoint) -> Iterator[str]:
    per_epoch, old = count_run(settings).sizes.per_epoch, checkpoint.epoch
    if (
        per_epoch
        and old
        and not math.isclose(new := checkpoint.step / per_epoch, old, rel_tol=0.02, abs_tol=0.01)
    ):
        effect = "repeats" if new < old else "skips"
        yield (
            f"the Trainer keeps the step, not the epoch: the checkpoint's epoch {old:.3g} becomes"
            f" {float(new):.3g}, so the run {effect} data"
        )


def _length_as_before(settings: Settings, earlier: ScheduledRun, saved: Inputs) -> Iterator[Layer]:
    """With the same batches, an epoch is as long as it was."""
    old, epochs = saved.settings(), settings.known(Fields.epochs)
    before = old.known(Fields.epochs)
    fields = [Fields.batch, *([Fields.world_size] if settings.given(Fields.world_size) else [])]
    is_same = all(settings.known(field) == old.known(field) for field in fields)
    if not (epochs and before and is_same and split_batch(settings)[0] == split_batch(old)[0]):
        return
    if isinstance(per_epoch := ratio(earlier.run.total, before), int) and before.denominator == 1:
        layer = Layer("the checkpoint")
        origin = settings.option.origin(Fields.iters_per_epoch)._replace(via=Via.LOG)
        layer.given[Fields.iters_per_epoch] = Given(per_epoch * (split_batch(old)[0] or 1), origin)
        layer.remark(
            f"each epoch is taken to add {per_epoch:,} steps, as it did to the checkpoint's run"
        )
        yield layer
