"""keras.optimizers.schedules"""

import math
from collections.abc import Mapping
from typing import Annotated, Any

from ...core import cycles, phases
from ...core.errors import InputError
from ...core.phases import DECAY, RESTART, Curve, Phase, Slip, Turns, after, chain
from ...schedules.arguments import (
    Accepts,
    Factor,
    Flag,
    Floor,
    FloorShare,
    Ignored,
    Length,
    Maybe,
    NonNegative,
    Positive,
    Role,
    Targets,
    Warmup,
    list_of,
    non_negative,
    positive,
)
from ...schedules.library import Library, Recast
from . import curves

LIBRARY = Library(
    "keras",
    roots=("tf", "tensorflow", "tf_keras", "optimizers", "schedules"),
    priority=-1,
    module="keras.optimizers.schedules",
)

PEAK = Accepts(non_negative, roles=(Role.LR,), fill=lambda targets, given: float(targets.lr))
WARMUP = Accepts(non_negative, roles=(Role.WARMUP,), fill=lambda targets, given: targets.warmup)
START = Accepts(non_negative, roles=(Role.WARMUP_LR,), fill=lambda targets, given: 0.0)
Initial = Annotated[float, PEAK]
Period = Annotated[float, Accepts(positive, roles=(Role.PERIOD,))]

_INTEGER_ZERO = Slip(
    "initial_learning_rate",
    meant=0.0,
    why="an integer 0 makes Keras round the peak down to a whole number, and 0.0 would not",
)


def _require_float(initial: float) -> None:
    if initial and isinstance(initial, int):
        raise InputError(
            f"with an integer as initial_learning_rate, Keras rounds the other arguments down to"
            f" whole numbers; write {float(initial)}"
        )


def _is_stuck_at_zero(initial: float, goal: float) -> bool:
    """Keras casts every argument to the type of the initial LR, and so a goal below 1 to 0."""
    _require_float(initial)
    if isinstance(initial, int) and goal >= 1:
        raise InputError(_INTEGER_ZERO.why)
    return isinstance(initial, int)


def _has_target(typed: Mapping[str, Any], targets: Targets) -> bool:
    """A call that leaves both of its LRs to the options takes their warmup too."""
    is_asked = targets.warmup_is_given and targets.warmup > 0
    return "warmup_target" in typed or (is_asked and "initial_learning_rate" not in typed)


def _after_warmup(targets: Targets, given: Mapping[str, Any]) -> float:
    warmup: float = given.get("warmup_steps", 0)
    return max(1, targets.length - warmup)


@LIBRARY.schedule(
    "CosineDecay",
    recast=Recast(
        _has_target,
        {
            "initial_learning_rate": START,
            "decay_steps": Accepts(positive, roles=(Role.LENGTH,), fill=_after_warmup),
            "warmup_target": PEAK,
        },
    ),
)
def cosine(
    initial_learning_rate: Initial,
    decay_steps: Length,
    alpha: FloorShare = 0.0,
    name: Ignored = "CosineDecay",
    warmup_target: Maybe = None,
    warmup_steps: Warmup = 0,
) -> Curve:
    """a cosine over decay_steps, down to alpha times the peak

    With a warmup_target, a line leads up to that peak first, and the cosine ends at warmup_steps +
    decay_steps. Without one, warmup_steps does nothing. An initial LR of 0 must be written 0.0.
    """
    peak, warmup = (
        (initial_learning_rate, 0) if warmup_target is None else (warmup_target, warmup_steps)
    )
    if _is_stuck_at_zero(initial_learning_rate, peak):
        return curves.stuck(0.0, peak, _INTEGER_ZERO, warmup)
    rise = phases.warm_up(warmup, peak, initial_learning_rate)
    falling = phases.decay(phases.cosine_down, peak, alpha * peak, warmup, decay_steps)
    return Curve(chain(rise, *falling), peak, warmup, warmup + decay_steps)


@LIBRARY.schedule("CosineDecayRestarts")
def cosine_restarts(
    initial_learning_rate: Initial,
    first_decay_steps: Period,
    t_mul: Positive = 2.0,
    m_mul: Factor = 1.0,
    alpha: FloorShare = 0.0,
    name: Ignored = "SGDRDecay",
) -> Curve:
    """cosine cycles of first_decay_steps * t_mul^i steps, down to alpha * lr

    Each cycle starts m_mul times as far above that floor as the one before.
    """
    _require_float(initial_learning_rate)
    peak, floor, factor = initial_learning_rate, alpha * initial_learning_rate, float(m_mul)
    layout = curves.periods(first_decay_steps)
    if t_mul != 1:
        layout = cycles.growing(first_decay_steps, float(t_mul), counted=())
    falling = cycles.restarts(
        layout, phases.cosine_down, lambda cycle: (floor + (peak - floor) * factor**cycle, floor)
    )
    spent = first_decay_steps / (1 - t_mul) if t_mul < 1 else phases.NEVER
    why = "t_mul has shrunk its cycles to nothing, and its LR is NaN"
    return Curve(chain(falling, phases.failure(spent * (1 - 1e-12), why)), peak)


@LIBRARY.schedule("ExponentialDecay")
def exponential(
    initial_learning_rate: Initial,
    decay_steps: Period,
    decay_rate: Factor,
    staircase: Flag = False,
    name: Ignored = "ExponentialDecay",
) -> Curve:
    """lr * decay_rate^(t / decay_steps); a staircase rounds the power down"""
    _require_float(initial_learning_rate)
    falling = curves.exponential(initial_learning_rate, decay_rate, decay_steps, staircase)
    return Curve(falling, initial_learning_rate)


@LIBRARY.schedule("InverseTimeDecay")
def inverse_time(
    initial_learning_rate: Initial,
    decay_steps: Period,
    decay_rate: NonNegative,
    staircase: Flag = False,
    name: Ignored = "InverseTimeDecay",
) -> Curve:
    """lr / (1 + decay_rate * t / decay_steps); a staircase rounds t / decay_steps down"""
    _require_float(initial_learning_rate)
    peak = initial_learning_rate
    falling = curves.by_periods(
        lambda passed: peak / (1 + decay_rate * passed), decay_steps, staircase
    )
    return Curve((falling,), peak)


@LIBRARY.schedule(
    "PolynomialDecay",
    recast=Recast(
        lambda typed, targets: typed.get("initial_learning_rate") == 0,
        {
            "initial_learning_rate": START,
            "decay_steps": WARMUP._replace(read=positive),
            "end_learning_rate": PEAK,
        },
    ),
)
def polynomial(
    initial_learning_rate: Initial,
    decay_steps: Length,
    end_learning_rate: Floor = 0.0001,
    power: Positive = 1.0,
    cycle: Flag = False,
    name: Ignored = "PolynomialDecay",
) -> Curve:
    """end + (lr - end) * (1 - t / decay_steps)^power, then flat

    It rises if lr is below the end, which is 1e-4 unless given. With cycle, decay_steps becomes
    its next multiple each time that t passes it.
    """
    first, last, shape = initial_learning_rate, end_learning_rate, phases.power_down(power)
    if _is_stuck_at_zero(first, last):
        return curves.stuck(0.0, last, _INTEGER_ZERO, decay_steps)
    cycling = _stretching(shape, first, last, decay_steps)
    if not first:
        rise = curves.polynomial_rise(first, last, power, decay_steps)
        later = phases.warmed(rise.phases[0], decay_steps, cycling)
        return rise._replace(phases=later) if cycle else rise
    if cycle:
        return Curve((cycling,), first)
    return Curve(phases.decay(shape, first, last, 0, decay_steps), first, length=decay_steps)


def _stretching(shape: phases.Shape, first: float, last: float, period: float) -> Phase:
    """A decay from tick 0 whose end moves on by a period whenever it is passed."""

    def passed(t: float) -> int:
        return max(0, math.ceil(t / period) - 1)

    def lr(t: float) -> float:
        return last + (first - last) * shape(t / (period * (passed(t) + 1)))

    turns = Turns(RESTART, passed, tick=lambda n: after(n * period))
    return Phase(DECAY, 0, lr, floor=last if first else None, turns=turns)


@LIBRARY.schedule("PiecewiseConstantDecay", ignores=(Role.LR,))
def piecewise_constant(
    boundaries: Annotated[list[float], Accepts(list_of(non_negative), roles=(Role.MILESTONES,))],
    values: Annotated[list[float], Accepts(list_of(non_negative))],
    name: Ignored = "PiecewiseConstant",
) -> Curve:
    """each of the values in turn; the old one still holds at a boundary"""
    if not boundaries or len(values) != len(boundaries) + 1:
        raise InputError("it needs at least one boundary, and one value more than boundaries")
    if boundaries != sorted(boundaries):
        raise InputError("boundaries must not decrease, or Keras adds up the values that overlap")
    return curves.stairs([after(math.floor(each)) for each in boundaries], [*map(float, values)])
