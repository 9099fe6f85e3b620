"""Lists the frameworks. Each part of one is imported when it is first needed."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from ..schedules.catalog import Catalog
from ..schedules.library import Library
from ..settings.quantities import choice
from .trainer import Trainer

if TYPE_CHECKING:
    from .recipe import ConfigReader

# Each trainer, with its framework.
TRAINERS = {
    "torch": "torch",
    "hf": "hf",
    "hf-legacy": "hf",
    "accelerate": "accelerate",
    "lightning": "lightning",
    "timm": "timm",
    "deepspeed": "deepspeed",
    "megatron": "megatron",
    "wenet": "wenet",
    "espnet": "espnet",
    "axolotl": "axolotl",
    "axolotl-packing": "axolotl",
}
# The first that recognises a file reads it.
_WITH_CONFIGS = ("wenet", "espnet", "axolotl", "hf", "deepspeed", "timm")
_SCHEDULERS = {
    "deepspeed": ["schedulers"],
    "espnet": ["schedulers"],
    "hf": ["schedulers"],
    "megatron": ["schedulers"],
    "timm": ["schedulers", "schedulers_0_4"],
    "torch": ["schedulers"],
    "wenet": ["schedulers"],
}


def _part(framework: str, module: str) -> ModuleType:
    return import_module(f"{__package__}.{framework}.{module}")


@cache
def find_trainer(name: str, label: str) -> Trainer:
    name = choice(name, label, TRAINERS)
    trainers: tuple[Trainer, ...] = _part(TRAINERS[name], "trainer").TRAINERS
    return next(trainer for trainer in trainers if trainer.name == name)


def config_readers() -> Iterator["ConfigReader"]:
    return (_part(framework, "config").READER for framework in _WITH_CONFIGS)


@cache
def _libraries(root: str) -> list[Library]:
    frameworks = [root] if root in _SCHEDULERS else _SCHEDULERS
    return [_part(name, module).LIBRARY for name in frameworks for module in _SCHEDULERS[name]]


CATALOG = Catalog(_libraries)
