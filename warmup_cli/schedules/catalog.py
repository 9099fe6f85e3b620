"""Finds the schedule that a name means."""

import re
from collections.abc import Callable, Collection, Sequence

from ..core.errors import InputError, UnknownSchedule
from ..wording import nearest, shown
from . import own
from .library import Library, Spec

_OWN = {name: spec for spec in own.LIBRARY.specs for name in spec.names}
_LOSS_DRIVEN = ("plateau", "greedy")


class Catalog:
    def __init__(self, libraries: Callable[[str], Sequence[Library]]) -> None:
        """`libraries` loads at least those that an import path's first part can lead to."""
        self._libraries = libraries

    def every_spec(self) -> list[Spec]:
        return [spec for library in (own.LIBRARY, *self._libraries("")) for spec in library.specs]

    def in_libraries(self, name: str) -> list[Spec]:
        """The library schedules of this name, within its import path if it has one."""
        *path, last = name.split(".")
        root = path[0] if path else ""
        return [
            spec
            for library in self._libraries(root)
            if not path or root in library.roots
            for spec in library.specs
            if last in spec.names
        ]

    def find(
        self, name: str, label: str, trainer: str = "", keywords: Collection[str] = ()
    ) -> Spec:
        """Namesakes are told apart by the import path, the trainer, the arguments, the priority."""
        if spec := _OWN.get(name.lower().replace("-", "_")):
            return spec
        found = self.in_libraries(name)
        if not found:
            raise self._unknown(name, label)
        tests: tuple[Callable[[Spec], int], ...] = (
            lambda spec: trainer in spec.library.roots,
            lambda spec: sum(word in spec.arguments for word in keywords),
            lambda spec: spec.library.priority,
        )
        for test in tests:
            best = max(map(test, found))
            found = [spec for spec in found if test(spec) == best]
        if len(found) > 1:
            names = ", ".join(spec.name for spec in found)
            raise InputError(f"{label}: {name} is in several libraries; choose from {names}")
        return found[0]

    def namesakes(self, name: str, label: str) -> list[Spec]:
        """Every schedule that the name can mean."""
        return [_OWN[name]] if name in _OWN else self.in_libraries(name) or [self.find(name, label)]

    def _unknown(self, name: str, label: str) -> InputError:
        if any(word in name.lower() for word in _LOSS_DRIVEN):
            return UnknownSchedule(
                f"{label}: {shown(name)} depends on the loss, so no plan can tell its LR"
            )
        known: dict[str, list[str]] = {}
        for spec in self.every_spec():
            for alias in spec.names:
                prefix = spec.library.prefix
                known.setdefault(alias.lower(), []).append(f"{prefix}.{alias}" if prefix else alias)
        close = nearest(name.rpartition(".")[2].lower(), known, most=2, cutoff=0.7)
        candidates = [full for alias in close for full in known[alias]]
        hint = f"did you mean {' or '.join(candidates)}? " if candidates else ""
        if name.endswith((".yaml", ".yml", ".json")):
            hint = "a config is not a schedule. "
        # Another library's class or function leaves the counts as they are. A typo is a fault.
        last = name.rpartition(".")[2]
        is_foreign = re.match("[A-Z].*[A-Z]|get_", last) and not nearest(
            last.lower(), known, 1, 0.9
        )
        return (UnknownSchedule if is_foreign else InputError)(
            f"{label}: unknown schedule {shown(name)}; {hint}`warmup-cli schedules` lists them all"
        )
