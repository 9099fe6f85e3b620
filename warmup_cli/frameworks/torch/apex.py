"""NVIDIA's apex, whose `amp.initialize` hands back the model and the optimizer that it is given."""

from ...sources.python.machine import Machine
from ...sources.python.values import NONE, Arguments, Native, Tuple, Value


def _initialize(machine: Machine, given: Arguments) -> Value:
    models, optimizers = given.get(0, "models") or NONE, given.get(1, "optimizers") or NONE
    return models if optimizers is NONE else Tuple([models, optimizers])


def model(machine: Machine, name: str) -> Value | None:
    return Native(_initialize) if name == "initialize" else None
