"""Steps the real schedulers, and notes the optimizer's LR."""

import math
import warnings
from itertools import takewhile

import torch

from .calls import CALLS
from .dice import Dice, Made
from .sources import real


def optimizer_at(lr):
    return torch.optim.SGD([torch.zeros(1, requires_grad=True)], lr=lr, momentum=0.9)


def build(made, optimizer):
    name, arguments = made
    if "schedulers" in arguments:
        arguments = arguments | {
            "schedulers": [build(p, optimizer) for p in arguments["schedulers"]]
        }
    if name.startswith("hf.") and not name.startswith("hf.get_"):
        extra = dict(arguments)
        lengths = extra.pop("num_warmup_steps"), extra.pop("num_training_steps")
        return real("hf.get_scheduler")(name[3:], optimizer, *lengths, extra)
    return real(name)(optimizer=optimizer, **arguments)


def _tick(scheduler, step, iters):
    if iters:
        epoch, batch = divmod(step, iters)
        scheduler.step(epoch + batch / iters)
    elif hasattr(scheduler, "t_in_epochs"):
        (scheduler.step if scheduler.t_in_epochs else scheduler.step_update)(step)
    elif hasattr(scheduler, "get_wd"):
        scheduler.step(increment=1)
    else:
        scheduler.step()


def _keras_lrs(made, steps):
    """Keras computes in the type of its arguments, and JAX narrows those unless told not to."""
    import jax

    def widened(value):
        if isinstance(value, list):
            return list(map(widened, value))
        return value if isinstance(value, bool) else jax.numpy.array(value, "float64")

    build = real(made.name)
    with jax.enable_x64(), jax.disable_jit():  # else each step compiles its branches anew
        schedule = build(**{key: widened(value) for key, value in made.arguments.items()})
        return list(takewhile(math.isfinite, (float(schedule(step)) for step in range(steps))))


def _optax_lrs(made, steps):
    import jax

    def built(name, arguments):
        if "schedules" in arguments:
            arguments = arguments | {"schedules": [built(*p) for p in arguments["schedules"]]}
        return real(name)(**arguments)

    with jax.enable_x64():
        schedule = built(*made)
        return [float(schedule(step)) for step in range(steps)]


# The libraries whose schedules are functions of the step, and need no optimizer.
FUNCTIONS = {"keras": _keras_lrs, "optax": _optax_lrs}


def lrs_of(made, lr, steps, iters=None):
    """The LR at each step, until the scheduler raises."""
    if evaluate := FUNCTIONS.get(made.name.partition(".")[0]):
        return evaluate(made, steps)
    optimizer, lrs = optimizer_at(lr), []
    with warnings.catch_warnings(action="ignore"):
        try:
            scheduler = build(made, optimizer)
            for step in range(1, steps + 1):
                lrs.append(float(optimizer.param_groups[0]["lr"]))
                _tick(scheduler, step, iters)
        except (ValueError, ZeroDivisionError):
            pass
    return lrs


def cases(library, random):
    """One case for each of a library's schedules: past its end too."""
    dice = Dice(random)
    for name, arguments in CALLS[library](dice).items():
        made, steps = Made(name, arguments), 3 * dice.length + 110
        try:
            lrs = lrs_of(made, dice.lr, steps)
        except TypeError as error:
            if "complex" not in str(error):
                raise
            continue  # float error at a cycle's edge had timm take a root of a negative number
        yield _case(made, {"lr": dice.lr}, steps, lrs)
        if name in ("torch.CosineAnnealingWarmRestarts", "torch.CosineAnnealingLR"):
            iters = dice.pick(2, 3, 7)
            options = {"lr": dice.lr, "iters_per_epoch": iters, "interval": "fraction"}
            yield _case(made, options, steps, lrs_of(made, dice.lr, steps, iters))


def _case(made, options, steps, lrs):
    return {
        "sched": repr(made),
        "options": options,
        "raises_at": len(lrs) if len(lrs) < steps else None,
        "steps": list(range(len(lrs))),
        "lr": lrs,
    }
