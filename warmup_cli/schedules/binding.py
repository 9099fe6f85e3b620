"""Completes a matched call from the settings, the run and the defaults, and builds its curve."""

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import Any, NamedTuple

from ..core.errors import InputError
from ..core.phases import Curve
from ..settings.fields import Field, Fields
from ..settings.merge import Settings
from ..sources.values import NOTHING, Unit
from .arguments import FIELD_OF_ROLE, NeedsOption, Role, Targets
from .library import REQUIRED, Spec
from .matching import Match

_WHERE_PARTS_MEET = ("milestones", "boundaries")


class Bound(NamedTuple):
    spec: Spec
    arguments: Mapping[str, Any]
    typed: frozenset[str]  # the arguments that the call itself decided
    curve: Curve

    def value(self, role: Role) -> Any:
        return self.arguments.get(self.spec.roles.get(role, ""))

    def is_typed(self, role: Role) -> bool:
        return self.spec.roles.get(role) in self.typed

    def __repr__(self) -> str:
        """The call with every argument that affects the LR."""
        return self._call(brief=False)

    def brief(self) -> str:
        """The call without the arguments that are at their defaults."""
        return self._call(brief=True)

    def _call(self, brief: bool) -> str:
        def spell(value: object) -> str:
            if isinstance(value, list):
                return f"[{', '.join(map(spell, value))}]"
            return value._call(brief) if isinstance(value, Bound) else repr(value)

        arguments = ", ".join(
            f"{name}={spell(self.arguments[name])}"
            for name, (accepts, default) in self.spec.arguments.items()
            if Role.IGNORED not in accepts.roles and not (brief and self.arguments[name] == default)
        )
        return f"{self.spec.name}({arguments})" if arguments else self.spec.name


def bind(matched: Match, targets: Targets, filled: Mapping[str, Any] = NOTHING) -> Bound:
    """`filled` holds the arguments that settings decide."""
    bound = _bind(matched, targets, filled)
    if not bound.curve.peak:
        raise InputError(f"{bound.spec.name}: with these arguments the LR is 0 throughout")
    return bound


def _bind(matched: Match, targets: Targets, filled: Mapping[str, Any] = NOTHING) -> Bound:
    spec = matched.spec.as_called(matched.typed, targets)
    arguments = {**matched.typed, **filled}
    for name, (accepts, default) in spec.arguments.items():
        if name in arguments:
            continue
        if accepts.fill and (default is REQUIRED or default is None):
            value = accepts.fill(targets, arguments)
            arguments[name] = None if value is None else accepts.read(value, matched.label(name))
        elif default is REQUIRED:
            raise InputError(f"{spec.name} needs {name}, which the run does not determine")
        else:
            arguments[name] = default
    if parts := spec.roles.get(Role.PARTS):
        arguments[parts] = _bind_parts(spec, arguments[parts], arguments, targets)
    typed = frozenset(matched.typed.keys() - filled.keys())
    return Bound(spec, arguments, typed, _curve(spec, arguments, targets))


def _curve(spec: Spec, arguments: Mapping[str, Any], targets: Targets) -> Curve:
    supplied = {name: targets if name == "targets" else targets.lr for name in spec.supplied}
    try:
        curve = spec.build(**supplied, **arguments)
    except NeedsOption as error:
        message = str(error).format(option=targets.option(error.field))
        raise InputError(f"{spec.name}: {message}") from None
    except InputError as error:
        raise InputError(f"{spec.name}: {error}") from None
    assert isinstance(curve, Curve)
    return curve


def _bind_parts(
    spec: Spec, parts: list[Match], arguments: Mapping[str, Any], targets: Targets
) -> list[Bound]:
    """Each part's length, if it needs one, is its stretch of the run: all of it, if none ends."""
    lengths = [targets.length] * len(parts)
    if name := next((name for name in _WHERE_PARTS_MEET if name in arguments), None):
        if len(arguments[name]) != len(parts) - 1:
            raise InputError(
                f"{name} needs one entry less than the {len(parts)} {spec.roles[Role.PARTS]}"
            )
        lengths = [end - start for start, end in pairwise([0, *arguments[name], targets.length])]
    bare = targets._replace(warmup=0, warmup_is_given=False, min_lr=None, warmup_lr=None)
    return [
        _bind(part, bare._replace(length=max(1, length)))
        for part, length in zip(parts, lengths, strict=True)
    ]


def in_its_unit(spec: Spec, name: str, value: float, lr: float) -> float:
    return value / lr if spec.arguments[name].accepts.unit is Unit.SHARE_OF_LR else value


def _refuse_option(field: Field[Any], spec: Spec, settings: Settings) -> None:
    if settings.is_option(field):
        own = f"; cosine, linear and wsd take it, by {settings.option(Fields.sched)}"
        raise InputError(f"{settings.name(field)}: {spec.name} has no argument for it{own}")


def filled_by_settings(matched: Match, targets: Targets, settings: Settings) -> dict[str, Any]:
    """The arguments that the warmup, the floor, the start and the LR decide.

    A setting replaces an argument that it outranks. Beside one in the same layer, a file's setting
    yields, and an option must agree.
    """
    spec = matched.spec.as_called(matched.typed, targets)
    filled: dict[str, Any] = {}
    if spec.is_own:
        for role in sorted({*spec.ignores} - {Role.LR}):  # the optimizer needs an LR all the same
            _refuse_option(FIELD_OF_ROLE[role], spec, settings)
        return filled
    wanted = {
        Role.WARMUP: targets.warmup if targets.warmup_is_given else None,
        Role.MIN_LR: targets.min_lr,
        Role.WARMUP_LR: targets.warmup_lr,
    }
    for role, value in wanted.items():
        field, name = FIELD_OF_ROLE[role], spec.roles.get(role)
        if value is None:
            continue
        if name is None:
            if value or role is not Role.MIN_LR:  # a floor of 0 is no floor
                _refuse_option(field, spec, settings)
            continue
        typed_stands = name in matched.typed and not settings.outranks(field, Fields.sched)
        if typed_stands and not settings.is_option(field):
            continue
        value = in_its_unit(spec, name, value, targets.lr)
        earlier = filled.get(name, matched.typed[name] if typed_stands else None)
        if earlier is not None and not math.isclose(earlier, value, rel_tol=1e-12):
            raise InputError(
                f"{spec.name}: {name} is given twice, as {earlier} and by"
                f" {settings.option(field)}; keep one of them"
            )
        label = f"{settings.name(field)}, as {spec.name}'s {name},"
        filled[name] = spec.arguments[name].accepts.read(value, label)
    if Role.LR in spec.roles and any(
        settings.outranks(field, Fields.sched) for field in (Fields.lr, Fields.base_batch)
    ):
        filled[spec.roles[Role.LR]] = targets.lr
    return filled
