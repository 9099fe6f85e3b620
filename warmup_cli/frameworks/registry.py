"""Lists the frameworks. Each part of one is imported when it is first needed."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from ..core.errors import InputError
from ..schedules.catalog import Catalog
from ..schedules.library import Library
from ..settings.quantities import choice
from .trainer import Trainer

if TYPE_CHECKING:
    from .printing import Printing
    from .recipe import ConfigReader, NamedScripts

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
    "wenet-continuous": "wenet",
    "espnet": "espnet",
    "axolotl": "axolotl",
    "axolotl-packing": "axolotl",
    "diffusers": "diffusers",
    "kohya": "kohya",
    "keras": "keras",
}
# The first that recognises a file reads it.
_WITH_CONFIGS = (
    "axolotl",
    "swift",
    "llama_factory",
    "trl",
    "hf",
    "wenet",
    "espnet",
    "deepspeed",
    "timm",
)
# Those that read one syntax only. In another, the same keys are a front end's.
_WITH_ONE_SYNTAX = {"kohya": "toml"}
_WITH_NAMED_SCRIPTS = ("diffusers", "kohya")
_SCHEDULERS = {
    "deepspeed": ["schedulers"],
    "diffusers": ["schedulers"],
    "espnet": ["schedulers"],
    "hf": ["schedulers"],
    "keras": ["schedulers"],
    "megatron": ["schedulers"],
    "optax": ["schedulers"],
    "timm": ["schedulers", "schedulers_0_4"],
    "torch": ["schedulers"],
    "wenet": ["schedulers"],
}


def _part(framework: str, module: str) -> ModuleType:
    return import_module(f"{__package__}.{framework}.{module}")


@cache
def find_trainer(name: str, label: str) -> Trainer:
    """The name may end in a version, as hf@4.46 does."""
    name, at, version = name.partition("@")
    name = choice(name, label, TRAINERS)
    trainers: tuple[Trainer, ...] = _part(TRAINERS[name], "trainer").TRAINERS
    trainer = next(trainer for trainer in trainers if trainer.name == name)
    if not at:
        return trainer
    if trainer.at_version is None:
        raise InputError(f"{label}: {name} takes no version")
    return trainer.at_version(version, label)


def framework_of(trainer: str) -> str:
    return TRAINERS[trainer.partition("@")[0]]


def printing_of(trainer: Trainer) -> "Printing":
    printing: Printing = _part(framework_of(trainer.name), "printing").PRINTING
    return printing


def reader_of(framework: str) -> "ConfigReader":
    reader: ConfigReader = _part(framework, "config").READER
    return reader


def config_readers() -> Iterator["ConfigReader"]:
    return map(reader_of, _WITH_CONFIGS)


def readers_of_one_syntax(syntax: str | None = None) -> Iterator["ConfigReader"]:
    return (reader_of(name) for name, own in _WITH_ONE_SYNTAX.items() if syntax in (None, own))


def named_scripts() -> Iterator["NamedScripts"]:
    return (_part(framework, "config").SCRIPTS for framework in _WITH_NAMED_SCRIPTS)


@cache
def _libraries(root: str) -> list[Library]:
    frameworks = [root] if root in _SCHEDULERS else _SCHEDULERS
    return [_part(name, module).LIBRARY for name in frameworks for module in _SCHEDULERS[name]]


CATALOG = Catalog(_libraries)
