"""A library of schedules. Each is a function with the real one's signature.

A parameter named `optimizer` receives the optimizer's LR, and `targets` what the run asks.
Its docstring is what `schedules` prints.
"""

import inspect
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from ..core.phases import Curve
from ..sources.values import Call
from .arguments import Accepts, Role, Targets

Build = TypeVar("Build", bound=Callable[..., Curve | Call])

REQUIRED = inspect.Parameter.empty
SUPPLIED = ("optimizer", "targets")


class Argument(NamedTuple):
    accepts: Accepts
    default: object


class Recast(NamedTuple):
    """Other annotations for some arguments, in the calls that `when` picks by what they type."""

    when: Callable[[Mapping[str, Any], Targets], bool]
    accepts: Mapping[str, Accepts]


class Spec:
    def __init__(
        self,
        library: "Library",
        names: tuple[str, ...],
        build: Callable[..., Curve | Call],
        ignores: tuple[Role, ...],
        recast: Recast | None = None,
    ) -> None:
        self.library = library
        self.names = names
        self.name = f"{library.prefix}.{names[0]}" if library.prefix else names[0]
        self.build = build
        self.ignores = ignores  # the targets that an own schedule has no use for
        self.is_own = not library.prefix
        self._recast = recast

    def as_called(self, typed: Mapping[str, Any], targets: Targets) -> "Spec":
        if not self._recast or not self._recast.when(typed, targets):
            return self
        spec = Spec(self.library, self.names, self.build, self.ignores)
        spec.arguments = {
            name: each._replace(accepts=self._recast.accepts.get(name, each.accepts))
            for name, each in self.arguments.items()
        }
        return spec

    @cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.build)

    @cached_property
    def arguments(self) -> dict[str, Argument]:
        return {
            name: Argument(parameter.annotation.__metadata__[0], default=parameter.default)
            for name, parameter in self.signature.parameters.items()
            if name not in SUPPLIED
        }

    @cached_property
    def roles(self) -> dict[Role, str]:
        """The argument that plays each role."""
        return {role: name for name, each in self.arguments.items() for role in each.accepts.roles}

    @property
    def description(self) -> list[str]:
        """Paragraphs; the first is the formula."""
        return [" ".join(part.split()) for part in (self.build.__doc__ or "").split("\n\n")]

    @cached_property
    def supplied(self) -> list[str]:
        return [name for name in SUPPLIED if name in self.signature.parameters]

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
        priority: int = 0,
        chains: bool = False,
        has_namesakes: bool = False,
        module: str = "",
    ) -> None:
        self.prefix = prefix
        self.roots = (prefix, *roots)  # how an import path to it may begin
        self.also_accepts = also_accepts  # arguments of other versions, without effect
        self.priority = priority  # for a name that nothing else tells from its namesakes
        self.chains = chains  # its schedulers can be parts of a SequentialLR
        self.has_namesakes = has_namesakes  # many projects define classes of the same names
        self.module = module  # to import them from, if a plain torch loop can step them
        self.specs: list[Spec] = []

    def schedule(
        self, *names: str, ignores: tuple[Role, ...] = (), recast: Recast | None = None
    ) -> Callable[[Build], Build]:
        def register(build: Build) -> Build:
            self.specs.append(Spec(self, names, build, ignores, recast))
            return build

        return register
