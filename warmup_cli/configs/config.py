"""Tells which kind a config is, and applies it to the options."""

import importlib
import pkgutil
from functools import cached_property
from pathlib import Path

from ..core.errors import InputError, shown
from ..core.settings import Settings
from . import kinds
from .draft import Draft, Kind
from .keys import Keys


def every_kind() -> list[Kind]:
    names = [f"{kinds.__name__}.{module.name}" for module in pkgutil.iter_modules(kinds.__path__)]
    return [importlib.import_module(name).KIND for name in names]


class Config:
    def __init__(self, path: Path) -> None:
        self.keys = Keys.load(path)
        known = every_kind()
        matching = [kind for kind in known if kind.recognises(self.keys)]
        if not matching:
            if self.keys.has("log_history"):
                raise InputError(f"{path} is a log, not a config: give it with --log")
            signs = "; ".join(f"{kind.signs} ({kind.name})" for kind in known)
            raise InputError(f"{path} is no known kind of config. Looked for: {signs}")
        self.kind = max(matching, key=lambda kind: kind.rank)

    def apply(self, options: Settings) -> Settings:
        draft = Draft(options, self.keys, self.kind.name)
        if options.iters_per_epoch:  # it is what the config's filters and batching leave of N
            draft.force(samples=None)
        self.kind.read(draft)
        for note in self._misspelt:
            draft.note(note)
        return draft.settings

    @cached_property
    def _misspelt(self) -> list[str]:
        pairs = self.keys.misspelt().items()
        return [f"{shown(key)} is not read; is it meant to be {known}?" for key, known in pairs]
