"""A loop whose loader, optimizer and scheduler went through `Accelerator.prepare`."""

from ...core.counts import DROP_LAST_ROUND, Counting, Rule
from ...core.phases import FAILURE, FLOOR, Curve, after, level
from ..torch.trainer import TORCH
from ..trainer import Stepping


def _held_when_spent(curve: Curve) -> Curve:
    """A prepared scheduler is not stepped past its length, where it would raise."""
    last = curve.phases[-1]
    if last.name != FAILURE or curve.length is None or last.start != after(curve.length):
        return curve
    held = level(FLOOR, last.start, curve.phases[-2].lr(curve.length))
    return curve._replace(phases=(*curve.phases[:-1], held))


TRAINERS = (
    TORCH._replace(
        name="accelerate",
        note="A prepared scheduler advances W times a step: give it T * W and warmup * W.",
        counting=Counting(iters_dropping_last=DROP_LAST_ROUND),
        stepping=Stepping(
            ticks_per_step=Rule("W", lambda run: run.world_size), drive=_held_when_spent
        ),
    ),
)
