"""Matches a call's arguments with a schedule's signature."""

from collections.abc import Mapping
from typing import NamedTuple

from ..core.errors import InputError, suggestion
from ..core.settings import Call
from .calls import Unreadable
from .catalog import find
from .library import REQUIRED, Spec


class Match(NamedTuple):
    """A schedule, and the checked values of the arguments that the call gave."""

    spec: Spec
    typed: Mapping[str, object]
    keys: Mapping[str, str] | None  # as in Call

    def label(self, argument: str) -> str:
        return _label(self.spec, self.keys, argument)

    def value(self, role: str) -> object:
        """What the call gave for a role, or else the default."""
        name = self.spec.roles.get(role)
        return self.typed.get(name, self.spec.arguments[name].default) if name else None

    @property
    def typed_length(self) -> float | None:
        length = self.typed.get(self.spec.roles.get("length", ""))
        return length if isinstance(length, int | float) else None


def _label(spec: Spec, keys: Mapping[str, str] | None, argument: str) -> str:
    return keys[argument] if keys and argument in keys else f"{spec.name}: {argument}"


def match(call: Call) -> Match:
    try:
        return _match(call)
    except InputError as error:
        raise InputError(f"{call.file}: {error}" if call.file else str(error)) from None


def _match(call: Call) -> Match:
    spec = find(call.name, call.keywords, (call.keys or {}).get("", "--sched"))
    typed = {}
    for name, value in _by_name(spec, call).items():
        kind, default = spec.arguments[name]
        if value is not None or default is not None:
            typed[name] = kind.read(value, _label(spec, call.keys, name))
    if not spec.forwards:
        return Match(spec, typed, call.keys)
    for name, (_, default) in spec.arguments.items():
        if default is REQUIRED and name not in typed:
            raise InputError(f"{spec.name} needs {name}")
    chosen = spec.build(optimizer=None, **typed)
    assert isinstance(chosen, Call)
    return match(chosen)


def _by_name(spec: Spec, call: Call) -> dict[str, object]:
    values = list(call.positional)
    slots = [
        name
        for name, parameter in spec.signature.parameters.items()
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD and name != "fit"
    ]
    if "optimizer" in slots:
        at = slots.index("optimizer")
        del slots[at]
        if at < len(values) and (values[at] is None or isinstance(values[at], Unreadable | Call)):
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
            hint = suggestion(name, spec.arguments) if spec.arguments else "it takes none"
            raise InputError(f"{spec.name} has no argument {name[:60]}; {hint}")
    return named
