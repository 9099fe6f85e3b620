"""What ChainedScheduler makes of its parts, each of which changes the LR that the last one left."""

import math
from collections.abc import Callable, Sequence

from ...core.clock import Clock
from ...core.errors import UnknownSchedule
from ...core.phases import DECAY, Lr, cosine_down
from ...core.timeline import Timeline
from ...schedules.arguments import Role
from ...schedules.binding import Bound

_COSINE = "torch.CosineAnnealingLR"
_MULTIPLY = ("StepLR", "MultiStepLR", "ExponentialLR", "LinearLR", "ConstantLR", "PolynomialLR")
_MOST_FOLLOWED = 200_000  # ticks, one by one


def chained(parts: Sequence[Bound], lr: float) -> Lr:
    cosines = [part for part in parts if part.spec.name == _COSINE]
    others = [part for part in parts if part.spec.name != _COSINE]
    for part in parts:
        is_known = part in cosines[:1] or part.spec.name.removeprefix("torch.") in _MULTIPLY
        if not is_known or part.value(Role.RESUME) != -1:
            raise UnknownSchedule(f"what {part.spec.name} does in a chain is not known here")
    factors = [_factor(part, lr) for part in others]
    if not cosines:
        return lambda t: lr * math.prod(factor(t) for factor in factors)
    settled = max(map(_settles_at, others), default=0) + 2
    if settled > _MOST_FOLLOWED:
        raise UnknownSchedule(
            "beside a cosine, the other schedulers of a chain must stop changing the LR within"
            f" {_MOST_FOLLOWED:,} steps"
        )
    return _with_cosine(parts, cosines[0], lr, math.ceil(settled))


def _factor(part: Bound, lr: float) -> Lr:
    at = Timeline(part.spec.name, part.curve, Clock()).lr_at_tick
    return lambda t: at(t) / lr


def _settles_at(part: Bound) -> float:
    if milestones := part.value(Role.MILESTONES):
        return float(max(milestones))
    last = part.curve.phases[-1]
    return math.inf if last.name == DECAY or part.value(Role.FACTOR) else last.start


def _with_cosine(parts: Sequence[Bound], cosine: Bound, lr: float, settled: int) -> Lr:
    """A cosine scales the distance from its floor, so no formula holds until the rest end."""
    length, floor = cosine.arguments["T_max"], cosine.arguments["eta_min"]

    def wave(t: float) -> float:
        return cosine_down(t / length)

    def cosine_step(now: float, t: int) -> float:
        if (t - 1 - length) % (2 * length) == 0:  # out of a trough
            return float(now + (lr - floor) * (1 - wave(1)))
        return float(floor + (now - floor) * wave(t) / wave(t - 1))

    def multiplying(factor: Lr) -> Callable[[float, int], float]:
        return lambda now, t: now * factor(t) / before if (before := factor(t - 1)) else now

    steps = [cosine_step if part is cosine else multiplying(_factor(part, lr)) for part in parts]
    lrs = [lr * math.prod(_factor(part, lr)(0) for part in parts)]
    while len(lrs) <= settled or (len(lrs) - 1 - length) % (2 * length) == 0:
        now = lrs[-1]
        for step in steps:
            now = step(now, len(lrs))
        lrs.append(now)
    last = len(lrs) - 1
    trough = last + (length - last) % (2 * length)
    height = (lrs[last] - floor) / wave(last)
    return lambda t: (
        lrs[int(t)] if t <= last else floor + (height if t <= trough else lr - floor) * wave(t)
    )
