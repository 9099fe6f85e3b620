"""diffusers.optimization. Most of its curves are transformers'."""

from bisect import bisect_right
from typing import Annotated

from ...core import cycles
from ...core.errors import InputError
from ...core.phases import Curve
from ...schedules.arguments import (
    Accepts,
    FloorShare,
    Length,
    MaybeLength,
    MaybeWarmup,
    Positive,
    Resume,
    Warmup,
    non_negative,
    of_type,
    one_of,
    whole,
)
from ...schedules.library import Library
from ...sources.values import Call
from ...wording import shown
from ..hf import schedulers as hf
from .types import ARGUMENTS_OF_TYPE

LIBRARY = Library("diffusers", priority=-1, chains=True, module="diffusers.optimization")

_RULES = Accepts(of_type(str, 'quoted, as in "1:10,0.1:30,0.01"'))

LIBRARY.schedule("cosine", "get_cosine_schedule_with_warmup")(hf.cosine)
LIBRARY.schedule("cosine_with_restarts", "get_cosine_with_hard_restarts_schedule_with_warmup")(
    hf.cosine_with_restarts
)
LIBRARY.schedule("polynomial", "get_polynomial_decay_schedule_with_warmup")(hf.polynomial)
LIBRARY.schedule("constant_with_warmup", "get_constant_schedule_with_warmup")(
    hf.get_constant_with_warmup
)


@LIBRARY.schedule("constant", "get_constant_schedule")
def constant(optimizer: float, last_epoch: Resume = -1) -> Curve:
    """lr from step 0"""
    return hf.get_constant(optimizer)._replace(with_warmup="diffusers.constant_with_warmup")


@LIBRARY.schedule("linear", "get_linear_schedule_with_warmup")
def linear(
    optimizer: float,
    num_warmup_steps: Warmup,
    num_training_steps: Length,
    last_epoch: Resume = -1,
    f_min: FloorShare = 0.0,
    f_max: Positive = 1.0,
) -> Curve:
    """a line from lr * f_max to lr * f_min, then flat"""
    peak, floor = optimizer * f_max, optimizer * f_min
    return hf.line_between(peak, floor, num_warmup_steps, num_training_steps)


def _factors_by_end(rules: str) -> tuple[dict[int, float], float]:
    *pairs, last = rules.split(",")
    try:
        factors = {int(end): float(factor) for factor, end in (pair.split(":") for pair in pairs)}
        final = float(last)
    except ValueError:
        raise InputError(
            f'step_rules must be factor:end pairs and a last factor, as in "1:10,0.1:30,0.01", not'
            f" {shown(rules)}"
        ) from None
    for factor in (*factors.values(), final):
        non_negative(factor, "a factor of step_rules")
    for end in factors:
        whole(end, "an end of step_rules")
    return factors, final


@LIBRARY.schedule("piecewise_constant", "get_piecewise_constant_schedule")
def piecewise_constant(
    optimizer: float, step_rules: Annotated[str, _RULES], last_epoch: Resume = -1
) -> Curve:
    """lr times the factor of the first rule that has not ended

    "1:10,0.1:30,0.01" is lr before step 10, a tenth of it before step 30, and then a hundredth.
    """
    factors, final = _factors_by_end(step_rules)
    ends = sorted(filter(None, factors))
    lrs = [optimizer * factor for factor in (*map(factors.__getitem__, ends), final)]
    stairs = cycles.drops(optimizer, 1.0, ends)._replace(lr=lambda t: lrs[bisect_right(ends, t)])
    return Curve((stairs,), max(lrs) or optimizer)


@LIBRARY.schedule("get_scheduler")
def get_scheduler(
    name: Annotated[str, one_of(*ARGUMENTS_OF_TYPE)],
    optimizer: object,
    step_rules: Annotated[str | None, _RULES] = None,
    num_warmup_steps: MaybeWarmup = None,
    num_training_steps: MaybeLength = None,
    num_cycles: Positive = 1,
    power: Positive = 1.0,
    last_epoch: Resume = -1,
) -> Call:
    """the diffusers schedule that `name` names

    num_cycles reaches only cosine_with_restarts, and power only polynomial.
    """
    given = {
        "step_rules": step_rules,
        "num_warmup_steps": num_warmup_steps,
        "num_training_steps": num_training_steps,
        "num_cycles": num_cycles,
        "power": power,
    }
    keywords: dict[str, object] = {"last_epoch": last_epoch}
    if name == "constant" and num_warmup_steps:  # the same curve, which tells of the lost warmup
        return Call("hf.constant", keywords={**keywords, "num_warmup_steps": num_warmup_steps})
    keywords |= {key: given[key] for key in ARGUMENTS_OF_TYPE[name] if given[key] is not None}
    return Call(f"diffusers.{name}", keywords=keywords)
