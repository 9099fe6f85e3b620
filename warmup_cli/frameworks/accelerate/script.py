"""`Accelerator`, as far as it decides when a loop's optimizer and scheduler really step."""

import operator

from ...sources.python.calls import not_followed
from ...sources.python.command_line import method
from ...sources.python.machine import Machine
from ...sources.python.solving import computed, either, remainder
from ...sources.python.values import (
    NONE,
    TRUE,
    Arguments,
    Class,
    Formula,
    Instance,
    Known,
    Native,
    Opaque,
    Tuple,
    Value,
    plain,
)
from ..torch.loaders import PREPARED

_ACCUM, _SYNC = "gradient_accumulation_steps", "sync_gradients"
# With these, the processes share batches or ticks in other ways.
_NOT_MODELLED = ("split_batches", "dataloader_config", "deepspeed_plugin", "even_batches")


def _start(machine: Machine, accelerator: Instance, given: Arguments) -> Value:
    plugin = given.keywords.get("gradient_accumulation_plugin")
    accelerator.slots |= {
        _ACCUM: plugin or given.get(3, _ACCUM) or machine.made(Known(1)),
        _SYNC: TRUE,
        "num_processes": machine.world_size,
        "is_main_process": TRUE,
        "is_local_main_process": TRUE,
    }
    return NONE


def is_modelled(accelerator: Instance) -> bool:
    given = accelerator.arguments.keywords
    is_set = (
        name in given and plain(given[name]) is not False and given[name] is not NONE
        for name in _NOT_MODELLED
    )
    return not any(is_set) and plain(given.get("step_scheduler_with_optimizer", TRUE)) is True


def _prepare(machine: Machine, accelerator: Instance, given: Arguments) -> Value:
    prepared = [
        machine.each(each, lambda one: _prepared(machine, accelerator, one))
        for each in given.positional
    ]
    return prepared[0] if len(prepared) == 1 else Tuple(prepared)


def _prepared(machine: Machine, accelerator: Instance, value: Value) -> Value:
    if not isinstance(value, Opaque):
        return value
    if not is_modelled(accelerator):
        return not_followed(machine, Opaque(path="this Accelerator's prepare"), Arguments([value]))
    result = Opaque(parent=PREPARED, arguments=Arguments([value, accelerator]))
    result.site = value.site

    def step(machine: Machine, given: Arguments) -> Value:
        callee = Opaque(parent=result, key="step")
        sync = machine.read(accelerator, _SYNC) or TRUE
        return machine.branch(sync, lambda: not_followed(machine, callee, given), lambda: NONE)

    result.methods = {"step": Native(step)}
    return result


def _accumulate(machine: Machine, accelerator: Instance, given: Arguments) -> Value:
    """Gradients are synchronised every A batches, and at an epoch's last."""
    if machine.loops and (loop := machine.loops[-1][0]).source:
        done = computed(operator.add, loop.index, Known(1))
        left_over = computed(remainder, done, machine.read(accelerator, _ACCUM) or Known(1))
        is_last = machine.made(computed(operator.eq, done, Formula(len, [loop.source])))
        is_full = machine.made(computed(operator.eq, left_over, Known(0)))
        # Not a write: after the loop it is true again, since an epoch's last batch synchronises.
        accelerator.slots[_SYNC] = machine.made(either(is_full, TRUE, is_last))
    return NONE


def model(machine: Machine, name: str) -> Value | None:
    if name != "Accelerator":
        return None
    accelerator = Class(0, name)
    accelerator.library, accelerator.is_open = "accelerate.Accelerator", True
    accelerator.slots |= {
        "__init__": method(_start),
        "accumulate": method(_accumulate),
        **dict.fromkeys(
            ("prepare", "prepare_data_loader", "prepare_optimizer", "prepare_scheduler"),
            method(_prepare),
        ),
    }
    return accelerator
