"""Completes a matched call from the options, the run and the defaults, and builds its curve."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..core.errors import InputError
from ..core.phases import Curve
from ..core.settings import OPTIONS, Settings
from .arguments import Fit
from .library import REQUIRED, Spec
from .matching import Match, match

FILLED_BY_OPTIONS = ("warmup", "min_lr", "warmup_lr")


class Bound(NamedTuple):
    spec: Spec
    arguments: Mapping[str, Any]
    typed: frozenset[str]  # the arguments that the call itself decided
    curve: Curve

    def value(self, role: str) -> Any:
        return self.arguments.get(self.spec.roles.get(role, ""))

    def is_typed(self, role: str) -> bool:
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
            for name, (kind, default) in self.spec.arguments.items()
            if "ignored" not in kind.roles and not (brief and self.arguments[name] == default)
        )
        return f"{self.spec.name}({arguments})" if arguments else self.spec.name


def bind(matched: Match, fit: Fit) -> Bound:
    spec = matched.spec
    arguments: dict[str, Any] = dict(matched.typed)
    filled = {} if spec.is_own else _from_settings(matched, fit)
    arguments |= filled
    for name, (kind, default) in spec.arguments.items():
        if name in arguments:
            continue
        if kind.fill and (default is REQUIRED or default is None):
            value = kind.fill(fit, arguments)
            arguments[name] = None if value is None else kind.read(value, matched.label(name))
        elif default is REQUIRED:
            raise InputError(f"{spec.name} needs {name}, which the run does not determine")
        else:
            arguments[name] = default
    if parts := spec.roles.get("parts"):
        arguments[parts] = _bind_parts(arguments[parts], arguments["milestones"], fit)
    try:
        curve = spec.build(fit if spec.is_own else fit.lr, **arguments)
    except InputError as error:
        raise InputError(f"{spec.name}: {error}") from None
    assert isinstance(curve, Curve)
    return Bound(spec, arguments, frozenset(matched.typed.keys() - filled.keys()), curve)


def _from_settings(matched: Match, fit: Fit) -> dict[str, Any]:
    """The arguments that --warmup, --min-lr, --warmup-lr and --lr decide.

    An option beats a file's argument, which beats a file's setting. It may only agree with an
    argument that the user typed.
    """
    spec, settings = matched.spec, fit.settings
    filled: dict[str, Any] = {}
    for role in FILLED_BY_OPTIONS:
        if getattr(settings, role) is None:
            continue
        name, is_option, option = spec.roles.get(role), role not in settings.origins, OPTIONS[role]
        if name is None:
            if is_option:
                raise InputError(f"{option.flag}: {spec.name} has no argument for it")
            continue
        if name in matched.typed and not is_option:
            continue
        kind = spec.arguments[name].kind
        value = getattr(fit, role) / fit.lr if kind.share_of_lr else getattr(fit, role)
        earlier = filled.get(name, matched.typed.get(name) if matched.keys is None else None)
        if earlier is not None and not math.isclose(earlier, value, rel_tol=1e-12):
            raise InputError(
                f"{spec.name}: {name} is given twice, as {earlier} and by {option.flag};"
                " keep one of them"
            )
        filled[name] = kind.read(value, f"{settings.name(role)}, as {spec.name}'s {name},")
    lr_is_option = (settings.lr and "lr" not in settings.origins) or settings.base_batch
    if lr_is_option and matched.keys is not None and "lr" in spec.roles:
        filled[spec.roles["lr"]] = fit.lr
    return filled


def _bind_parts(calls: list[Any], milestones: list[int], fit: Fit) -> list[Bound]:
    """Each part's length, if it needs one, is its own stretch of the run."""
    if len(milestones) != len(calls) - 1:
        raise InputError(f"milestones needs one entry less than the {len(calls)} schedulers")
    edges = [0, *milestones, fit.length]
    return [
        bind(match(call), Fit(Settings(), fit.run, fit.lr, max(1, end - start), 0))
        for call, start, end in zip(calls, edges, edges[1:], strict=False)
    ]
