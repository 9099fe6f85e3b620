"""timm.scheduler, from 0.5 on."""

import math
from collections.abc import Callable, Mapping
from typing import Annotated

from ...core import cycles, phases
from ...core.errors import InputError
from ...core.phases import FAILURE, FLOOR, HOLD, Curve, Phase, Shape, Slip, after, level
from ...schedules.arguments import (
    Accepts,
    Factor,
    Floor,
    Ignored,
    InEpochs,
    Length,
    Maybe,
    NonNegative,
    Positive,
    Prefix,
    Role,
    Start,
    Targets,
    Warmup,
    Whole,
    list_of,
    non_negative,
    number,
    one_of,
    positive,
)
from ...schedules.library import Library
from . import stable_decay
from .noise import noise

LIBRARY = Library("timm", roots=("scheduler",), has_namesakes=True)

_NO_CYCLE = Slip("cycle_limit", meant=1, why="cycle_limit counts cycles, so 0 is none")


def _noise_range(value: object, name: str) -> object:
    if type(value) is not list:
        return non_negative(value, name)
    if len(value) != 2:
        raise InputError(f"{name} must be one number, or a list of two")
    return list_of(non_negative)(value, name)


NoiseRange = Annotated[float | list[float] | None, Accepts(_noise_range)]
Seed = Annotated[int, Accepts(number("an int", lambda x: isinstance(x, int)))]
Signed = Annotated[float, Accepts(number("a number", lambda x: True))]


def overlaid(
    peak: float, warmup: float, start: float, length: float | None, *rest: Phase | None
) -> Curve:
    """Without a warmup, the optimizer keeps its LR until the first tick, whatever else is set."""
    first = phases.warm_up(warmup, peak, start) if warmup else level(HOLD, 0, peak)
    return Curve(phases.warmed(first, warmup or after(0), *rest), peak, warmup, length)


def cycling(
    shape: Shape,
    levels: Callable[[float], tuple[float, float]],
    period: float,
    mul: float,
    limit: int | None,
    origin: float,
    floor: float,
) -> tuple[float | None, list[Phase]]:
    """The schedule's own length, and its cycles with what follows them."""
    layout = cycles.growing(period, mul, counted=())
    parts = [cycles.restarts(layout, shape, levels, origin)]
    if limit is not None:
        flat = level(FLOOR, cycles.cycle_start(layout, limit, origin), floor)
        parts.append(flat._replace(slip=None if limit else _NO_CYCLE))
    if mul < 1:
        spent = origin + _first_without_a_log(period, mul)
        parts = [
            *phases.until(spent, *parts),
            phases.failure(spent, "its shrinking cycles have run out, and it takes the log of 0"),
        ]
    length = cycles_length(period, mul, limit)
    return None if length == phases.NEVER else origin + length, parts


def _first_without_a_log(period: float, mul: float) -> int:
    """Found with timm's float operations, which can put it a tick to either side."""
    near = round(period / (1 - mul))
    return next((t for t in (near - 1, near) if 1 - t / period * (1 - mul) <= 0), near + 1)


def cycles_length(period: float, mul: float, limit: int | None) -> float:
    """get_cycle_length(), with its float operations, less any warmup."""
    times = int(limit or 1)
    if mul == 1:
        return period * times
    if times * math.log10(mul) > 50:
        return phases.NEVER
    return max(1, math.floor(-period * (mul**times - 1) / (1 - mul)))


def _decaying_cycles(
    shape: Shape,
    peak: float,
    period: float,
    floor: float,
    mul: float,
    decay: float,
    limit: int,
    origin: float,
    k: float,
) -> tuple[float | None, list[Phase]]:
    bent: Shape = shape if k == 1 else lambda x: shape(x**k)
    factor = float(decay)
    return cycling(bent, lambda i: (peak * factor**i, floor), period, mul, limit, origin, floor)


@LIBRARY.schedule("CosineLRScheduler")
def cosine(
    optimizer: float,
    t_initial: Length,
    lr_min: Floor = 0.0,
    cycle_mul: Positive = 1.0,
    cycle_decay: Factor = 1.0,
    cycle_limit: Whole = 1,
    warmup_t: Warmup = 0,
    warmup_lr_init: Start = 0.0,
    warmup_prefix: Prefix = False,
    t_in_epochs: InEpochs = True,
    noise_range_t: NoiseRange = None,
    noise_pct: NonNegative = 0.67,
    noise_std: NonNegative = 1.0,
    noise_seed: Seed = 42,
    k_decay: Positive = 1.0,
    initialize: Ignored = True,
) -> Curve:
    """cycle_limit cosine cycles to lr_min; warmup overlays the first

    Cycle i lasts t_initial * cycle_mul^i and peaks at lr * cycle_decay^i; at progress x it is
    C(x^k_decay) of the way up. With warmup_prefix the cycles start after the warmup.
    """
    origin = warmup_t if warmup_prefix else 0
    length, rest = _decaying_cycles(
        phases.cosine_down,
        optimizer,
        t_initial,
        lr_min,
        cycle_mul,
        cycle_decay,
        cycle_limit,
        origin,
        k_decay,
    )
    curve = overlaid(optimizer, warmup_t, warmup_lr_init, length, *rest)
    return curve._replace(noise=noise(noise_range_t, noise_pct, noise_std, noise_seed))


@LIBRARY.schedule("PolyLRScheduler")
def poly(
    optimizer: float,
    t_initial: Length,
    power: Annotated[float, Accepts(positive, usual=lambda power: power <= 10)] = 0.5,
    lr_min: Floor = 0.0,
    cycle_mul: Positive = 1.0,
    cycle_decay: Factor = 1.0,
    cycle_limit: Whole = 1,
    warmup_t: Warmup = 0,
    warmup_lr_init: Start = 0.0,
    warmup_prefix: Prefix = False,
    t_in_epochs: InEpochs = True,
    noise_range_t: NoiseRange = None,
    noise_pct: NonNegative = 0.67,
    noise_std: NonNegative = 1.0,
    noise_seed: Seed = 42,
    k_decay: Positive = 1.0,
    initialize: Ignored = True,
) -> Curve:
    """timm's cosine cycles, with (1 - x^k_decay)^power as the shape"""
    shape, origin = phases.power_down(power), warmup_t if warmup_prefix else 0
    length, rest = _decaying_cycles(
        shape, optimizer, t_initial, lr_min, cycle_mul, cycle_decay, cycle_limit, origin, k_decay
    )
    curve = overlaid(optimizer, warmup_t, warmup_lr_init, length, *rest)
    return curve._replace(noise=noise(noise_range_t, noise_pct, noise_std, noise_seed))


@LIBRARY.schedule("TanhLRScheduler")
def tanh(
    optimizer: float,
    t_initial: Length,
    lb: Signed = -7.0,
    ub: Signed = 3.0,
    lr_min: Floor = 0.0,
    cycle_mul: Positive = 1.0,
    cycle_decay: Factor = 1.0,
    cycle_limit: Whole = 1,
    warmup_t: Warmup = 0,
    warmup_lr_init: Start = 0.0,
    warmup_prefix: Prefix = False,
    t_in_epochs: InEpochs = True,
    noise_range_t: NoiseRange = None,
    noise_pct: NonNegative = 0.67,
    noise_std: NonNegative = 1.0,
    noise_seed: Seed = 42,
    initialize: Ignored = True,
) -> Curve:
    """timm's cosine cycles, with (1 - tanh(lb + (ub - lb) * x)) / 2 as the shape

    Without warmup_prefix, the warmup rises to where the decay beneath it has come, not to lr.
    """
    if lb >= ub:
        raise InputError("lb must be below ub")

    def shape(x: float) -> float:
        return (1 - math.tanh(lb + (ub - lb) * x)) / 2

    origin = warmup_t if warmup_prefix else 0
    length, rest = _decaying_cycles(
        shape, optimizer, t_initial, lr_min, cycle_mul, cycle_decay, cycle_limit, origin, k=1
    )
    top = _lr_beneath(warmup_t, rest) if warmup_t and not warmup_prefix else optimizer
    curve = overlaid(top, warmup_t, warmup_lr_init, length, *rest)._replace(peak=optimizer)
    return curve._replace(noise=noise(noise_range_t, noise_pct, noise_std, noise_seed))


def _lr_beneath(warmup: float, parts: list[Phase]) -> float:
    beneath = phases.until(after(warmup), *parts)[-1]
    if beneath.name == FAILURE:
        raise InputError(f"it raises at once: by the end of warmup_t, {beneath.failure}")
    try:
        return beneath.lr(warmup)
    except OverflowError:
        raise InputError("cycle_decay makes the LR overflow within warmup_t") from None


def _after_the_warmup(targets: Targets, given: Mapping[str, object]) -> float:
    warmup = given.get("warmup_t")
    return max(1, targets.length - (warmup if isinstance(warmup, int | float) else 0))


@LIBRARY.schedule("WSDLRScheduler")
def wsd(
    optimizer: float,
    t_initial: Annotated[float, Accepts(positive, roles=(Role.LENGTH,), fill=_after_the_warmup)],
    decay_t: Positive,
    lr_min: Floor = 0.0,
    stable_fn: Annotated[str, one_of("constant", "rsqrt", "power")] = "constant",
    stable_timescale: Maybe = None,
    stable_power: Positive = 0.5,
    decay_fn: Annotated[str, one_of(*stable_decay.DECAY_NAMES)] = "1-sqrt",
    decay_power: Positive = 0.5,
    decay_ratio: Annotated[float, Accepts(number("between 0 and 1", lambda x: 0 < x < 1))] = 0.1,
    warmup_t: Warmup = 0,
    warmup_lr_init: Start = 0.0,
    t_in_epochs: InEpochs = True,
    noise_range_t: NoiseRange = None,
    noise_pct: NonNegative = 0.67,
    noise_std: NonNegative = 1.0,
    noise_seed: Seed = 42,
    initialize: Ignored = True,
) -> Curve:
    """warmup, then t_initial more, of which the last decay_t fall to lr_min

    The stable LR is lr, or with stable_fn lr / (1 + (t - w) / stable_timescale)^k, where k is 0.5
    for rsqrt and stable_power for power. The timescale is w unless given.

    At progress x the decay leaves a share of the way up to the stable LR: 1 - x (linear),
    1 - sqrt(x), C(x), 1 - x^decay_power, or (r^x - r) / (1 - r) with r = decay_ratio (exp).
    """
    if decay_t > t_initial:
        raise InputError("decay_t must be at most t_initial")
    stable, floor = stable_decay.held(optimizer, lr_min)
    if stable_fn != "constant":
        timescale = warmup_t if stable_timescale is None else stable_timescale
        if not timescale:
            raise InputError(f"{stable_fn} needs a stable_timescale above 0, or else a warmup")
        power = 0.5 if stable_fn == "rsqrt" else stable_power
        stable, floor = stable_decay.sinking(optimizer, lr_min, timescale, power)
    shape = stable_decay.decay_shape(decay_fn, decay_power, decay_ratio)
    parts = stable_decay.decayed(stable, floor, shape, t_initial, decay_t)
    rest = (phases.delayed(part, warmup_t) for part in parts)
    curve = overlaid(optimizer, warmup_t, warmup_lr_init, warmup_t + t_initial, *rest)
    return curve._replace(noise=noise(noise_range_t, noise_pct, noise_std, noise_seed))


@LIBRARY.schedule("StepLRScheduler")
def step(
    optimizer: float,
    decay_t: Annotated[float, Accepts(positive, roles=(Role.PERIOD,))],
    decay_rate: Factor = 1.0,
    warmup_t: Warmup = 0,
    warmup_lr_init: Start = 0.0,
    warmup_prefix: Prefix = True,
    t_in_epochs: InEpochs = True,
    noise_range_t: NoiseRange = None,
    noise_pct: NonNegative = 0.67,
    noise_std: NonNegative = 1.0,
    noise_seed: Seed = 42,
    initialize: Ignored = True,
) -> Curve:
    """lr * decay_rate^floor(t / decay_t), t counted from warmup's end

    With warmup_prefix=False, t counts from 0.
    """
    stairs = cycles.geometric(optimizer, decay_rate, warmup_t if warmup_prefix else 0, decay_t)
    curve = overlaid(optimizer, warmup_t, warmup_lr_init, None, *stairs)
    return curve._replace(noise=noise(noise_range_t, noise_pct, noise_std, noise_seed))


@LIBRARY.schedule("MultiStepLRScheduler")
def multi_step(
    optimizer: float,
    decay_t: Annotated[list[float], Accepts(list_of(non_negative), roles=(Role.MILESTONES,))],
    decay_rate: Factor = 1.0,
    warmup_t: Warmup = 0,
    warmup_lr_init: Start = 0.0,
    warmup_prefix: Prefix = True,
    t_in_epochs: InEpochs = True,
    noise_range_t: NoiseRange = None,
    noise_pct: NonNegative = 0.67,
    noise_std: NonNegative = 1.0,
    noise_seed: Seed = 42,
    initialize: Ignored = True,
) -> Curve:
    """lr, times decay_rate one step before each of decay_t

    They count from warmup's end, or from 0 with warmup_prefix=False.
    """
    if decay_t != sorted(decay_t):
        raise InputError("decay_t must not decrease: timm searches it as if it were sorted")
    origin = warmup_t if warmup_prefix else 0
    stairs = cycles.drops(optimizer, float(decay_rate), [origin + t - 1 for t in decay_t])
    curve = overlaid(optimizer, warmup_t, warmup_lr_init, None, stairs)
    return curve._replace(noise=noise(noise_range_t, noise_pct, noise_std, noise_seed))
