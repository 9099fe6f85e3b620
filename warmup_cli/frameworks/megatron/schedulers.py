"""megatron.core.optimizer_param_scheduler"""

from typing import Annotated

from ...core import phases
from ...core.errors import InputError
from ...core.phases import FLOOR, HOLD, Curve, Phase, Shape, after, level
from ...schedules.arguments import Floor, Ignored, Length, Maybe, Peak, Start, Warmup, one_of
from ...schedules.library import Library

LIBRARY = Library("megatron")

_SHAPES: dict[str, Shape] = {
    "linear": phases.linear_down,
    "cosine": phases.cosine_down,
    "exponential": lambda x: 2 * 0.5**x - 1,
    "minus_sqrt": phases.sqrt_down,
}
Style = Annotated[str, one_of("constant", "linear", "cosine", "inverse-square-root", "WSD")]


@LIBRARY.schedule("OptimizerParamScheduler")
def optimizer_param_scheduler(
    optimizer: float,
    init_lr: Start,
    max_lr: Peak,
    min_lr: Floor,
    lr_warmup_steps: Warmup,
    lr_decay_steps: Length,
    lr_decay_style: Style,
    start_wd: Ignored = None,
    end_wd: Ignored = None,
    wd_incr_steps: Ignored = None,
    wd_incr_style: Ignored = None,
    use_checkpoint_opt_param_scheduler: Ignored = True,
    override_opt_param_scheduler: Ignored = False,
    wsd_decay_steps: Maybe = None,
    lr_wsd_decay_style: Annotated[str | None, one_of(*_SHAPES)] = None,
) -> Curve:
    """warmup, then lr_decay_style; min_lr past lr_decay_steps

    The styles are constant (which never drops), linear, cosine, inverse-square-root and WSD.
    WSD decays over its last wsd_decay_steps: linear, cosine, exponential or minus_sqrt.
    """
    warmup, end = lr_warmup_steps, lr_decay_steps
    if max(min_lr, init_lr) > max_lr:
        raise InputError("min_lr and init_lr must not be above max_lr")
    if warmup >= end:
        raise InputError(f"lr_warmup_steps ({warmup}) must be below lr_decay_steps ({end})")
    rest: list[Phase] = [level(HOLD, 0, max_lr)]
    if lr_decay_style == "WSD":
        if not wsd_decay_steps or not lr_wsd_decay_style:
            raise InputError("WSD needs wsd_decay_steps and lr_wsd_decay_style")
        shape = _SHAPES[lr_wsd_decay_style]
        rest += phases.decay(shape, max_lr, min_lr, end - wsd_decay_steps, wsd_decay_steps)
    elif lr_decay_style == "inverse-square-root":
        tail = phases.inverse_power(max_lr, max(1, warmup), floor=min_lr)
        rest += [*phases.until(after(end), *tail), level(FLOOR, after(end), min_lr)]
    elif lr_decay_style != "constant":
        rest += phases.decay(_SHAPES[lr_decay_style], max_lr, min_lr, warmup, end - warmup)
    rise = phases.warm_up(warmup, max_lr, init_lr)
    return Curve(phases.warmed(rise, warmup and after(warmup), *rest), max_lr, warmup, end)
