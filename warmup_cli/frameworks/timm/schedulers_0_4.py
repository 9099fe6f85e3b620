"""timm.scheduler of 0.4, which many tutorials still show."""

from ...core.phases import Curve, cosine_down
from ...schedules.arguments import (
    Factor,
    Floor,
    Ignored,
    InEpochs,
    Length,
    NonNegative,
    Positive,
    Prefix,
    Start,
    Warmup,
    Whole,
)
from ...schedules.library import Library
from .noise import noise
from .schedulers import NoiseRange, Seed, cycling, overlaid

LIBRARY = Library("timm_legacy", roots=("timm", "scheduler"), priority=-1)


@LIBRARY.schedule("CosineLRScheduler")
def cosine(
    optimizer: float,
    t_initial: Length,
    t_mul: Positive = 1.0,
    lr_min: Floor = 0.0,
    decay_rate: Factor = 1.0,
    warmup_t: Warmup = 0,
    warmup_lr_init: Start = 0,
    warmup_prefix: Prefix = False,
    cycle_limit: Whole = 0,
    t_in_epochs: InEpochs = True,
    noise_range_t: NoiseRange = None,
    noise_pct: NonNegative = 0.67,
    noise_std: Ignored = 1.0,
    noise_seed: Seed = 42,
    initialize: Ignored = True,
) -> Curve:
    """timm 0.4's cosine cycles: endless by default; the floor decays too

    Its argument names t_mul and decay_rate select it without the prefix.
    """

    def levels(cycle: float) -> tuple[float, float]:
        factor = float(decay_rate) ** cycle
        return optimizer * factor, lr_min * factor

    origin = warmup_t if warmup_prefix else 0
    length, rest = cycling(
        cosine_down, levels, t_initial, t_mul, cycle_limit or None, origin, lr_min
    )
    curve = overlaid(optimizer, warmup_t, warmup_lr_init, length, *rest)
    return curve._replace(noise=noise(noise_range_t, noise_pct, 1.0, noise_seed))
