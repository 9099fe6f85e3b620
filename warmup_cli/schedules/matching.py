"""Matches a call's arguments with a schedule's signature."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ..core.errors import InputError
from ..settings.remarks import argument
from ..sources.values import NOTHING, Call, Origin, Unknown
from ..wording import suggestion
from .arguments import Role
from .catalog import Catalog
from .library import REQUIRED, Spec


class Match(NamedTuple):
    """A schedule, and the checked values of the arguments that the call gave."""

    spec: Spec
    typed: Mapping[str, Any]
    origins: Mapping[str, Origin] = NOTHING  # as in Call
    section: Origin | None = None

    def origin(self, name: str) -> Origin:
        origin = self.origins.get(name) or argument(name)
        if name not in self.origins and self.section:
            origin = self.within_section(name)
        return origin._replace(unit=origin.unit or self.spec.arguments[name].accepts.unit)

    def within_section(self, name: str) -> Origin:
        section = self.section or argument(name)
        return section._replace(
            key=f"{section.key}.{name}",
            path=(*section.path, name),
            spelled=f"{section.name}.{name}",
        )

    def as_call(self) -> Call:
        parts = self.spec.roles.get(Role.PARTS)
        keywords = {
            name: [part.as_call() for part in value] if name == parts else value
            for name, value in self.typed.items()
        }
        return Call(self.spec.name, keywords=keywords, origins=self.origins)

    def label(self, name: str) -> str:
        return self.origins[name].key if name in self.origins else f"{self.spec.name}: {name}"

    def value(self, role: Role) -> object:
        """What the call gave for a role, or else the default."""
        name = self.spec.roles.get(role)
        return self.typed.get(name, self.spec.arguments[name].default) if name else None

    @property
    def typed_length(self) -> float | None:
        length = self.typed.get(self.spec.roles.get(Role.LENGTH, ""))
        return length if isinstance(length, int | float) else None


def match(call: Call, catalog: Catalog, label: str, trainer: str = "") -> Match:
    """`label` is the option or key that gave the call."""
    spec = catalog.find(call.name, label, trainer, call.keywords)
    typed: dict[str, Any] = {}
    matched = Match(spec, typed, call.origins, call.section)
    for name, value in by_name(spec, call).items():
        accepts, default = spec.arguments[name]
        if value is not None or default is not None:
            typed[name] = accepts.read(value, matched.label(name))
    if spec.library.has_namesakes and "." not in call.name:
        _refuse_namesake(matched, call, label)
    if (parts := spec.roles.get(Role.PARTS)) in typed:
        typed[parts] = [match(part, catalog, label, trainer) for part in typed[parts]]
    return match(_forwarded(matched), catalog, label, trainer) if spec.forwards else matched


def _refuse_namesake(matched: Match, call: Call, label: str) -> None:
    """A keyword vouches for its library; a position does not."""
    spec = matched.spec
    for name, value in matched.typed.items():
        if name not in call.keywords and not spec.arguments[name].accepts.usual(value):
            raise InputError(
                f"{label}: {name}={value} makes no sense for {spec.name}, so this may be a"
                f" project's own {call.name}, whose curve is not known here. If it is the"
                f" library's, write {spec.name}"
            )


def _forwarded(matched: Match) -> Call:
    spec = matched.spec
    for name, each in spec.arguments.items():
        if each.default is REQUIRED and name not in matched.typed:
            raise InputError(f"{spec.name} needs {name}")
    chosen = spec.build(**dict.fromkeys(spec.supplied), **matched.typed)
    assert isinstance(chosen, Call)
    return chosen


def by_name(spec: Spec, call: Call) -> dict[str, object]:
    values = list(call.positional)
    slots = [
        name
        for name, parameter in spec.signature.parameters.items()
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD and name != "targets"
    ]
    if "optimizer" in slots:
        at = slots.index("optimizer")
        del slots[at]
        if at < len(values) and (values[at] is None or isinstance(values[at], Unknown | Call)):
            del values[at]
    if len(values) > len(slots):
        raise InputError(f"{spec.name} takes {len(slots)} positional arguments, not {len(values)}")
    named = dict(zip(slots, values, strict=False))
    for name, value in call.keywords.items():
        if name in named:
            raise InputError(f"{spec.name}: {name} is given twice")
        if name in spec.arguments:
            named[name] = value
        elif name != "optimizer" and name not in spec.library.also_accepts:
            hint = suggestion(str(name), spec.arguments) if spec.arguments else "it takes none"
            raise InputError(f"{spec.name} has no argument {str(name)[:60]}; {hint}")
    return named
