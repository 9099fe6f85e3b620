"""What a result assumes or leaves aside, and what looks odd without being a finding."""

import math
from collections.abc import Iterator

from ..core.exact import plain
from ..core.phases import DROP, RESTART
from ..frameworks.run import Run
from ..schedules.arguments import Role
from ..settings.fields import Fields
from ..settings.merge import Settings
from .scheduled import ScheduledRun
from .setup import Setup


def notes_of(setup: Setup) -> list[str]:
    settings, run, scheduled = setup.settings, setup.run, setup.scheduled
    notes = [*_how_it_was_read(setup), *settings.notes()]
    if run:
        notes += [*filter(None, [run.trainer.caveat(run.sizes)]), *_unused_length(settings, run)]
    if run and scheduled:
        notes += [*_unused(scheduled), *_odd_warmup(scheduled), *_odd_turns(scheduled)]
    if scheduled:
        notes += _left_out(scheduled)
    if scheduled and (samples := scheduled.timeline.curve.samples):
        notes.append(
            f"the warmup, the peak and the findings rest on {samples:,} samples of this schedule;"
            " each LR that is shown is exact"
        )
    return notes


def _how_it_was_read(setup: Setup) -> Iterator[str]:
    settings, layer = setup.settings, setup.settings.file_layer
    if layer is None:
        return
    assumed = ""
    if setup.run and setup.run.sizes.global_batch and settings.assumes_one_process:
        assumed = f"; W = 1 is assumed ({settings.option(Fields.world_size)} sets it)"
    yield f"{layer.file} is read as a {layer.kind} of {layer.name}{assumed}"


def _left_out(scheduled: ScheduledRun) -> list[str]:
    """Arguments whose default differs between versions of the library."""
    settings, matched = scheduled.settings, scheduled.matched
    if not settings.known(Fields.lr):
        return []
    return [
        each.accepts.if_left_out
        for name, each in matched.spec.arguments.items()
        if each.accepts.if_left_out and name not in matched.typed
    ]


def _unused_length(settings: Settings, run: Run) -> Iterator[str]:
    name = settings.name
    if settings.epochs and not run.by_epochs:
        yield f"{name(Fields.steps)} decides the length, not {name(Fields.epochs)}"
    elif settings.steps and settings.steps != run.total:
        yield f"{name(Fields.epochs)} ends the run before {name(Fields.steps)} does"


def _unused(scheduled: ScheduledRun) -> Iterator[str]:
    settings, schedule, name = scheduled.settings, scheduled.timeline.name, scheduled.settings.name
    lr_is_given = settings.known(Fields.lr) or settings.base_batch
    if lr_is_given and not math.isclose(scheduled.lr, scheduled.targets.lr):
        yield f"{schedule} sets its own peak, {scheduled.lr:.4g}; {name(Fields.lr)} does not set it"
    if scheduled.bound.spec.is_own and settings.interval not in (None, "step"):
        yield (
            f"{schedule} changes the LR at every step; only library schedules follow"
            f" {name(Fields.interval)}"
        )


def _odd_warmup(scheduled: ScheduledRun) -> Iterator[str]:
    timeline, asked = scheduled.timeline, scheduled.asked_warmup
    curve, interval = timeline.curve, timeline.clock.interval
    if scheduled.settings.warmup and interval == "epoch" and scheduled.warmup > asked:
        yield (
            f"{timeline.name} counts epochs, so {plain(asked):,} steps of warmup become"
            f" {scheduled.warmup:,}"
        )
    if interval == "step" and 0 < (scheduled.bound.value(Role.WARMUP) or 0) < 1:
        yield (
            f"{timeline.name} takes its warmup in steps, so {curve.warmup} is not a share of the"
            " run"
        )
    if curve.warmup and timeline.lr_at_tick(0) > curve.peak:
        yield f"the warmup starts at {timeline.lr_at_tick(0):.4g}, above the peak, and falls"


def _odd_turns(scheduled: ScheduledRun) -> Iterator[str]:
    """Any drops or restarts may be meant, so these are no findings; a wrong clock gives them."""
    timeline, bound, run = scheduled.timeline, scheduled.bound, scheduled.run
    milestones = [] if bound.spec.is_own else bound.value(Role.MILESTONES) or []
    if any(0 < each < 1 for each in milestones):
        yield f"{timeline.name} counts its milestones in steps or epochs, not in shares of the run"
    turns = next((each.turns for each in timeline.curve.phases if each.turns), None)
    if turns is None or scheduled.length_is_a_guess or not math.isfinite(turns.tick(1)):
        return
    clock, epochs = timeline.clock, run.epochs or 0
    if turns.name == DROP and turns.passed(clock.tick(run.total - 1)) <= 0:
        by_epoch = "" if clock.interval == "step" else ": it is stepped once an epoch"
        first = clock.first_step(turns.tick(1))
        yield f"the run ends before the first drop, at step {first:,}{by_epoch}"
    if bound.spec.is_own or clock.interval != "step" or epochs < 2:
        return
    how = f"if that was meant in epochs, see {run.option(Fields.interval)}"
    period = bound.value(Role.PERIOD) or math.inf
    if milestones and epochs < max(milestones) < run.sizes.per_epoch:
        yield f"every drop falls in the first epoch; {how}"
    elif turns.name == RESTART and period <= min(epochs, run.sizes.per_epoch / 2):
        yield f"the first restart comes after {period:,} steps, early in the first epoch; {how}"
