"""The curve of a run that transformers resumes from a checkpoint.

The Trainer builds its scheduler anew from the new settings, and then loads the old one's count and
peak. The optimizer still holds the old LR, which the first update uses.
"""

from pathlib import Path
from typing import NamedTuple

from ..core import phases
from ..core.errors import ImpossibleRun
from ..core.phases import Curve, Phase
from ..frameworks.run import Run


class Checkpoint(NamedTuple):
    path: Path
    step: int
    past: Curve  # by steps, as it would have gone on
    lr: float  # in the optimizer
    warmup: int
    epoch: float | None
    skipped: int = 0  # updates that fp16 left out, and the scheduler did not count
    has_scheduler: bool = True  # without one, the schedule starts over with the new peak


def _scaled(phase: Phase, factor: float) -> Phase:
    lr, floor = phase.lr, phase.floor
    return phase._replace(lr=lambda t: factor * lr(t), floor=floor and factor * floor)


def joined(before: Curve, step: int, after: Curve) -> tuple[Phase, ...]:
    """The phases of one curve up to a step, and of the other from there on."""
    current = [phase for phase in after.phases if phase.start <= step][-1:]
    later = [phase for phase in after.phases if phase.start > step]
    resumed = (phase._replace(start=step) for phase in current)
    return phases.chain(*phases.until(step, *before.phases), *resumed, *later)


def continued(curve: Curve, checkpoint: Checkpoint, run: Run) -> Curve:
    step, past = checkpoint.step, checkpoint.past
    if step >= run.total:
        raise ImpossibleRun(
            f"{checkpoint.path} is at step {step:,}, and the run ends at {run.total:,}: nothing is"
            " left to train"
        )
    if not checkpoint.has_scheduler:
        anew = curve._replace(phases=tuple(phases.delayed(each, step) for each in curve.phases))
        return anew._replace(phases=joined(past, step, anew))
    factor = past.peak / curve.peak
    moved = (phases.delayed(_scaled(each, factor), checkpoint.skipped) for each in curve.phases)
    new = curve._replace(phases=tuple(moved), peak=past.peak)
    names = [phase.name for phase in new.phases if phase.start <= step + 1]
    held = Phase(names[-1] if names else phases.HOLD, step, lambda t: checkpoint.lr)
    first = past._replace(phases=(*phases.until(step, *past.phases), held))
    return new._replace(phases=joined(first, step + 1, new))
