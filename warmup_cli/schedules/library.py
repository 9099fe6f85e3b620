"""A library of schedules. Each is a function with the real one's signature.

Its `optimizer` parameter receives the optimizer's LR; an own schedule's `fit` receives the run.
Its docstring is what `schedules` prints.
"""

import inspect
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple, TypeVar

from ..core.phases import Curve
from ..core.settings import Call
from .arguments import Kind

Build = TypeVar("Build", bound=Callable[..., Curve | Call])

REQUIRED = inspect.Parameter.empty
SUPPLIED = ("optimizer", "fit")


class Argument(NamedTuple):
    kind: Kind
    default: object


class Spec:
    def __init__(
        self, library: "Library", names: tuple[str, ...], build: Callable[..., Curve | Call]
    ) -> None:
        self.library = library
        self.names = names
        self.name = f"{library.prefix}.{names[0]}" if library.prefix else names[0]
        self.build = build
        self.is_own = not library.prefix

    @cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.build)

    @cached_property
    def arguments(self) -> dict[str, Argument]:
        return {
            name: Argument(parameter.annotation.__metadata__[0], parameter.default)
            for name, parameter in self.signature.parameters.items()
            if name not in SUPPLIED
        }

    @cached_property
    def roles(self) -> dict[str, str]:
        """The argument that plays each role."""
        return {role: name for name, (kind, _) in self.arguments.items() for role in kind.roles}

    @cached_property
    def forwards(self) -> bool:
        """Whether it only picks another schedule, as `get_scheduler` does."""
        return self.signature.return_annotation is Call


class Library:
    def __init__(
        self,
        prefix: str,
        roots: tuple[str, ...] = (),
        also_accepts: tuple[str, ...] = (),
        superseded: bool = False,
        chains: bool = False,
    ) -> None:
        self.prefix = prefix
        self.roots = (prefix, *roots)  # how an import path to it may begin
        self.also_accepts = also_accepts  # arguments of other versions, without effect
        self.superseded = superseded  # chosen only by its prefix or its own argument names
        self.chains = chains  # its schedulers can be parts of a SequentialLR
        self.specs: list[Spec] = []

    def schedule(self, *names: str) -> Callable[[Build], Build]:
        def register(build: Build) -> Build:
            self.specs.append(Spec(self, names, build))
            return build

        return register
