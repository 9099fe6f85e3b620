"""torch.optim.lr_scheduler"""

import math
from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Annotated

from ...core import cycles, phases
from ...core.errors import InputError
from ...core.phases import DECAY, HOLD, RISE, WARMUP, Curve, Phase, after, chain, level, ramp
from ...schedules.arguments import (
    Accepts,
    Factor,
    Flag,
    Floor,
    Ignored,
    Length,
    Peak,
    Positive,
    Resume,
    Role,
    StartAndFloor,
    Targets,
    function,
    int_positive,
    list_of,
    non_negative,
    number,
    one_of,
    positive,
    share,
    whole,
    whole_positive,
)
from ...schedules.binding import Bound
from ...schedules.library import Library
from ...schedules.sampling import guarded, sampled_curve
from ...sources.values import Call, HandWritten, Unit
from .chaining import chained

LIBRARY = Library(
    "torch",
    roots=("optim", "lr_scheduler"),
    also_accepts=("verbose",),
    chains=True,
    module="torch.optim.lr_scheduler",
)

Count = Annotated[int | None, Accepts(int_positive)]
Iters = Annotated[int, Accepts(whole, roles=(Role.WARMUP, Role.LENGTH))]

_ANNEALING = {"cos": phases.cosine_down, "linear": phases.linear_down}
_CYCLE_SCALES = {"triangular": lambda cycle: 1.0, "triangular2": lambda cycle: 0.5 ** (cycle - 1)}
_start_share = number("above 0 and at most 1", lambda x: 0 < x <= 1)
_float_share = number("a float from 0 to 1", lambda x: isinstance(x, float) and 0 <= x <= 1)


@LIBRARY.schedule("CosineAnnealingLR")
def cosine(optimizer: float, T_max: Length, eta_min: Floor = 0.0, last_epoch: Resume = -1) -> Curve:
    """eta_min + (lr - eta_min) * C(t / T_max); climbs again past T_max"""
    return Curve(chain(*cycles.wave(optimizer, eta_min, 0, T_max)), optimizer, length=T_max)


@LIBRARY.schedule("CosineAnnealingWarmRestarts")
def warm_restarts(
    optimizer: float,
    T_0: Annotated[int, Accepts(int_positive, roles=(Role.PERIOD,))],
    T_mult: Annotated[int, Accepts(int_positive)] = 1,
    eta_min: Floor = 0.0,
    last_epoch: Resume = -1,
) -> Curve:
    """cosine cycles of T_0 * T_mult^i steps, from lr to eta_min"""
    # step() counts whole cycles; step(epoch), which alone gives floats, takes a logarithm.
    layout = cycles.growing(T_0, T_mult, counted=(int,))
    falling = cycles.restarts(layout, phases.cosine_down, lambda cycle: (optimizer, eta_min))
    return Curve((falling,), optimizer)


def _unless_in_epochs(targets: Targets, given: Mapping[str, object]) -> float | None:
    return None if given.keys() & {"epochs", "steps_per_epoch"} else targets.length


@LIBRARY.schedule("OneCycleLR")
def one_cycle(
    optimizer: float,
    max_lr: Peak,
    total_steps: Annotated[
        int | None, Accepts(int_positive, roles=(Role.LENGTH,), fill=_unless_in_epochs)
    ] = None,
    epochs: Count = None,
    steps_per_epoch: Annotated[
        int | None, Accepts(int_positive, roles=(Role.PART_OF_LENGTH,))
    ] = None,
    pct_start: Annotated[
        float, Accepts(_float_share, roles=(Role.WARMUP_SHARE,), unit=Unit.SHARE_OF_LENGTH)
    ] = 0.3,
    anneal_strategy: Annotated[str, one_of(*_ANNEALING)] = "cos",
    cycle_momentum: Ignored = True,
    base_momentum: Ignored = 0.85,
    max_momentum: Ignored = 0.95,
    div_factor: Positive = 25.0,
    final_div_factor: Positive = 1e4,
    three_phase: Flag = False,
    last_epoch: Resume = -1,
) -> Curve:
    """up from max_lr / div_factor, then down; raises past total_steps

    It peaks at pct_start * total_steps - 1, and ends at its start over final_div_factor.
    """
    total = total_steps or (epochs or 0) * (steps_per_epoch or 0)
    if not total:
        raise InputError("give total_steps, or both epochs and steps_per_epoch")
    start, top = max_lr / div_factor, pct_start * total - 1
    floor = start / final_div_factor
    corners = [(0.0, start), (top, max_lr), (total - 1, floor)]
    if three_phase:
        corners.insert(2, (2 * pct_start * total - 2, start))
    if top == 0:
        raise InputError("it divides by zero when pct_start * total_steps is 1")
    pieces: list[Phase] = []
    for (begins, first), (ends, last) in pairwise(corners):
        lr = ramp(_ANNEALING[anneal_strategy], last, first, begins, ends - begins)
        pieces.append(
            Phase(DECAY, after(begins), lr, floor=floor) if pieces else Phase(RISE, 0, lr)
        )
    spent = total - 1 if corners[-2][0] == total - 1 else total
    overrun = phases.failure(after(spent), f"it was made for {total} steps")
    return Curve(chain(*phases.until(overrun.start, *pieces), overrun), max_lr, max(0, top), total)


@LIBRARY.schedule("StepLR")
def step(
    optimizer: float,
    step_size: Annotated[int, Accepts(whole_positive, roles=(Role.PERIOD,))],
    gamma: Factor = 0.1,
    last_epoch: Resume = -1,
) -> Curve:
    """lr * gamma^floor(t / step_size)"""
    return Curve(chain(*cycles.geometric(optimizer, gamma, every=step_size)), optimizer)


@LIBRARY.schedule("MultiStepLR")
def multi_step(
    optimizer: float,
    milestones: Annotated[list[float], Accepts(list_of(non_negative), roles=(Role.MILESTONES,))],
    gamma: Factor = 0.1,
    last_epoch: Resume = -1,
) -> Curve:
    """lr, times gamma at each milestone

    A milestone listed twice counts twice. One that is not whole is never met.
    """
    met = sorted(milestone for milestone in milestones if milestone % 1 == 0)
    return Curve((cycles.drops(optimizer, float(gamma), met),), optimizer)


@LIBRARY.schedule("ExponentialLR")
def exponential(optimizer: float, gamma: Factor, last_epoch: Resume = -1) -> Curve:
    """lr * gamma^t"""
    return Curve(chain(*cycles.geometric(optimizer, gamma)), optimizer)


@LIBRARY.schedule("PolynomialLR")
def polynomial(
    optimizer: float,
    total_iters: Annotated[int, Accepts(whole_positive, roles=(Role.LENGTH,))] = 5,
    power: Positive = 1.0,
    last_epoch: Resume = -1,
) -> Curve:
    """lr * (1 - t / total_iters)^power, then 0"""
    falling = phases.decay(phases.power_down(power), optimizer, 0.0, 0, total_iters)
    return Curve(falling, optimizer, length=total_iters)


@LIBRARY.schedule("LinearLR")
def linear(
    optimizer: float,
    start_factor: Annotated[
        float, Accepts(_start_share, roles=(Role.WARMUP_LR,), unit=Unit.SHARE_OF_LR)
    ] = 1 / 3,
    end_factor: Annotated[float, Accepts(share, roles=(Role.MIN_LR,), unit=Unit.SHARE_OF_LR)] = 1.0,
    total_iters: Iters = 5,
    last_epoch: Resume = -1,
) -> Curve:
    """a line from lr * start_factor to lr * end_factor, then flat"""
    first, last = optimizer * start_factor, optimizer * end_factor
    if not total_iters or first == last:
        return Curve((level(HOLD, 0, first),), first)
    if first > last:
        return Curve(
            phases.decay(phases.linear_down, first, last, 0, total_iters), first, 0, total_iters
        )
    rise = phases.warm_up(total_iters, last, first)
    return Curve((rise, level(HOLD, total_iters, last)), last, total_iters)


@LIBRARY.schedule("ConstantLR")
def constant(
    optimizer: float,
    factor: Annotated[float, Accepts(share, roles=(Role.WARMUP_LR,), unit=Unit.SHARE_OF_LR)] = 1
    / 3,
    total_iters: Iters = 5,
    last_epoch: Resume = -1,
) -> Curve:
    """lr * factor for total_iters steps, then lr"""
    low = optimizer * factor
    if not total_iters or factor == 1:
        return Curve((level(HOLD, 0, low),), low or optimizer)
    full = level(HOLD, total_iters, optimizer)
    rest = full if factor else phases.failure(total_iters, "it divides by factor=0")
    return Curve((level(WARMUP, 0, low), rest), optimizer, total_iters)


def _parts(value: object, name: str) -> object:
    if type(value) is not list or not all(isinstance(part, Call) for part in value):
        raise InputError(f"{name} must list calls: paste each one in place of its variable")
    return value


@LIBRARY.schedule("SequentialLR")
def sequential(
    optimizer: float,
    schedulers: Annotated[list[Bound], Accepts(_parts, roles=(Role.PARTS,))],
    milestones: Annotated[list[int], Accepts(list_of(whole))],
    last_epoch: Resume = -1,
) -> Curve:
    """each scheduler from its milestone on, starting at its own step 0"""
    if milestones != sorted(milestones):
        raise InputError("milestones must not decrease")
    joined: list[Phase] = []
    warmup: float = 0
    for part, start, end in zip(
        schedulers, [0, *milestones], [*milestones, phases.NEVER], strict=True
    ):
        if part.spec.build in (one_cycle, cyclic):
            raise InputError(
                f"a {part.spec.names[0]} rewrites the LR that the other schedulers start from"
            )
        if not part.spec.library.chains or part.value(Role.RESUME) != -1:
            raise InputError(f"{part.spec.name}, as given, cannot be one of its schedulers")
        if part.spec.build is sequential:
            raise InputError(
                "torch steps a SequentialLR inside another wrongly, or raises; list all the"
                " schedulers in one"
            )
        joined += phases.until(end, *(phases.delayed(phase, start) for phase in part.curve.phases))
        if warmup == start:
            warmup = min(start + part.curve.warmup, end)
    last = schedulers[-1].curve.length
    length = None if last is None else last + max(milestones, default=0)
    samples = [part.curve.samples for part in schedulers if part.curve.samples is not None]
    peak = max(part.curve.peak for part in schedulers)
    return Curve(chain(*joined), peak, warmup, length, samples=sum(samples) if samples else None)


@LIBRARY.schedule("ChainedScheduler")
def chained_scheduler(
    schedulers: Annotated[list[Bound], Accepts(_parts, roles=(Role.PARTS,))],
    optimizer: float = 0,
    *,
    targets: Targets,
) -> Curve:
    """every scheduler at every step, each on the LR that the last one left

    Its parts may be StepLR, MultiStepLR, ExponentialLR, LinearLR, ConstantLR and PolynomialLR, and
    one CosineAnnealingLR.
    """
    if not schedulers:
        raise InputError("schedulers must list at least one")
    return sampled_curve(chained(schedulers, optimizer), targets, repeats=False)


_Function = Annotated[HandWritten, Accepts(function)]


@LIBRARY.schedule("LambdaLR")
def lambda_lr(
    optimizer: float, lr_lambda: _Function, last_epoch: Resume = -1, *, targets: Targets
) -> Curve:
    """lr * lr_lambda(t)

    Paste a lambda, or the function's `def` on the lines before the call. It is never run.
    """
    factor = lr_lambda.at
    return sampled_curve(lambda t: optimizer * factor(t), targets, lr_lambda.repeats)


@LIBRARY.schedule("by_hand", ignores=(Role.LR,))
def by_hand(get_lr: _Function, *, targets: Targets) -> Curve:
    """get_lr(t), which a loop writes into the optimizer's param_groups

    torch has no such class: this is how a script that sets its own LR is shown.
    """
    return sampled_curve(get_lr.at, targets, get_lr.repeats)


@LIBRARY.schedule("CyclicLR")
def cyclic(
    optimizer: float,
    base_lr: StartAndFloor,
    max_lr: Peak,
    step_size_up: Annotated[float, Accepts(positive, roles=(Role.WARMUP,))] = 2000,
    step_size_down: Annotated[float | None, Accepts(non_negative)] = None,
    mode: Annotated[str, one_of("triangular", "triangular2", "exp_range")] = "triangular",
    gamma: Factor = 1.0,
    scale_fn: Annotated[HandWritten | None, Accepts(function)] = None,
    scale_mode: Annotated[str, one_of("cycle", "iterations")] = "cycle",
    cycle_momentum: Ignored = True,
    base_momentum: Ignored = 0.8,
    max_momentum: Ignored = 0.9,
    last_epoch: Resume = -1,
) -> Curve:
    """lines up from base_lr to max_lr and down again, over and over

    triangular2 halves the height with each cycle, and exp_range multiplies it by gamma^t.
    """
    period = step_size_up + (step_size_up if step_size_down is None else step_size_down)
    rising, rate = step_size_up / period, float(gamma)
    scale: Callable[[float], float] = _CYCLE_SCALES.get(mode) or (lambda t: rate**t)
    by_cycle = scale_mode == "cycle" if scale_fn else mode != "exp_range"
    scale = guarded(scale_fn.at) if scale_fn else scale

    def lr(t: float) -> float:
        cycle = math.floor(1 + t / period)
        x = 1 + t / period - cycle
        height = x / rising if x <= rising else (x - 1) / (rising - 1)
        return base_lr + (max_lr - base_lr) * height * scale(cycle if by_cycle else t)

    turns = phases.Turns(
        phases.TURN,
        passed=lambda t: int(2 * (t // period) + (t % period >= step_size_up)),
        tick=lambda n: n // 2 * period + n % 2 * step_size_up,
    )
    cycling = Phase(DECAY, step_size_up, lr, turns=turns)
    return Curve((Phase(RISE, 0, lr), cycling), max_lr, step_size_up)
