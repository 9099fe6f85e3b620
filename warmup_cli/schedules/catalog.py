"""Finds the schedule that a name means."""

from collections.abc import Collection
from difflib import get_close_matches
from functools import cache

from ..core.errors import InputError, shown
from . import own
from .library import Spec

_OWN = {name: spec for spec in own.LIBRARY.specs for name in spec.names}
_LOSS_DRIVEN = ("plateau", "greedy")


@cache
def library_specs() -> tuple[Spec, ...]:
    # Imported here: most calls name an own schedule.
    import importlib
    import pkgutil

    from . import libraries

    names = [f"{libraries.__name__}.{m.name}" for m in pkgutil.iter_modules(libraries.__path__)]
    return tuple(spec for name in names for spec in importlib.import_module(name).LIBRARY.specs)


def every_spec() -> tuple[Spec, ...]:
    return (*own.LIBRARY.specs, *library_specs())


def find(name: str, keywords: Collection[str] = (), label: str = "--sched") -> Spec:
    """`keywords` tell two versions of a schedule apart. `label` is where the name was given."""
    if spec := _OWN.get(name.lower().replace("-", "_")):
        return spec
    found = matches(name)
    current = [spec for spec in found if not spec.library.superseded]
    if len(current) > 1:
        options = ", ".join(spec.name for spec in current)
        raise InputError(f"{label}: {name} is in several libraries; choose from {options}")
    if not found:
        raise _unknown(name, label)
    return max(
        found, key=lambda spec: (sum(word in spec.arguments for word in keywords), spec in current)
    )


def namesakes(name: str) -> list[Spec]:
    """Every schedule that the name can mean."""
    return matches(name) if name not in _OWN and matches(name) else [find(name, label="NAME")]


@cache
def matches(name: str) -> list[Spec]:
    *path, last = name.split(".")
    return [
        spec
        for spec in library_specs()
        if last in spec.names and (not path or path[0] in spec.library.roots)
    ]


def _unknown(name: str, label: str) -> InputError:
    if any(word in name.lower() for word in _LOSS_DRIVEN):
        return InputError(f"{label}: {shown(name)} depends on the loss, so no plan can tell its LR")
    known: dict[str, list[str]] = {}
    for spec in every_spec():
        for alias in spec.names:
            prefix = spec.library.prefix
            known.setdefault(alias.lower(), []).append(f"{prefix}.{alias}" if prefix else alias)
    close = get_close_matches(name.rpartition(".")[2][:100].lower(), known, n=2, cutoff=0.7)
    candidates = [full for alias in close for full in known[alias]]
    hint = f"did you mean {' or '.join(candidates)}? " if candidates else ""
    return InputError(
        f"{label}: unknown schedule {shown(name)}; {hint}`warmup-cli schedules` lists them all"
    )
