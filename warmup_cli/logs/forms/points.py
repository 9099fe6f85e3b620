"""Gathers a log's points as they are read, and chooses among its LRs."""

import re
from array import array
from collections.abc import Iterable
from functools import lru_cache
from operator import lt
from pathlib import Path
from typing import Any, NamedTuple

from ...core.errors import InputError, Unreadable
from ...core.exact import LIMIT
from ...settings.naming import Naming
from ...settings.quantities import count_or_zero, rate_or_zero
from ...wording import shown, suggestion
from ..log import ANY_STEPS, EPOCH_ENDS, LIGHTNING_STEPS, TRAINER_STEPS, Counted, Log, StepMeaning
from ..precision import precision_of

MOST_POINTS = 10_000_000
MOST_SERIES = 1000
_LR = re.compile(r"(?<![a-z])(lrs?|learning[ _-]?rate)(?![a-z])", re.IGNORECASE)
_BESIDE_AN_LR = re.compile(r"__M(IN|AX)$|momentum|weight.decay| vs |text_summary|loss|acc", re.I)
_OF_THE_TRAINER = ("train/learning_rate", "train/global_step", "current_steps", "max_steps")
_MOST_NAMED = 6


class Request(NamedTuple):
    path: Path
    key: str | None  # of the LR, if the user chose one
    option: Naming

    def wants(self, name: str) -> bool:
        return name == self.key or _is_lr(name)


@lru_cache(maxsize=4096)
def _is_lr(name: str) -> bool:
    key = name.rpartition(" - ")[2]  # W&B puts the run's name first
    return bool(_LR.search(key)) and not _BESIDE_AN_LR.search(key)


def meaning_of(*names: str) -> StepMeaning:
    """The names of a log's columns tell what wrote it."""
    keys = [name.rpartition(" - ")[2] for name in names]
    if any(key.endswith(_OF_THE_TRAINER) for key in keys):
        return TRAINER_STEPS
    return LIGHTNING_STEPS if any(key.lower().startswith("lr-") for key in keys) else ANY_STEPS


class Points:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.steps: list[int] = []
        self.lrs: list[float] = []
        self.epochs = array("d")

    def add(self, step: Any, lr: Any, epoch: Any = None, name: str = "the LR") -> None:
        if type(step) is not int or not 0 <= step <= LIMIT:
            step = count_or_zero(step, f"{self.path}: a step")
        if type(lr) is not float or not 0 <= lr <= LIMIT:
            lr = rate_or_zero(lr, f"{self.path}: {name[:60]} at step {step}")
        self.steps.append(step)
        self.lrs.append(lr)
        if epoch is not None and type(epoch) in (int, float) and 0 <= epoch <= LIMIT:
            self.epochs.append(epoch)
        if len(self.steps) > MOST_POINTS:
            raise Unreadable(f"{self.path} holds more than the limit of {MOST_POINTS:,} LRs")

    def log(self, meaning: StepMeaning) -> Log:
        epochs = self.epochs if len(self.epochs) == len(self.steps) else ()
        return Log(self.steps, self.lrs, meaning, precision_of(self.lrs), epochs=epochs)


class Series(dict[str, Points]):
    """The points of each LR in a log, by its name."""

    def __init__(self, request: Request) -> None:
        self.request = request

    def __missing__(self, name: str) -> Points:
        if len(self) >= MOST_SERIES:
            raise Unreadable(f"{self.request.path} has more than the limit of {MOST_SERIES:,} LRs")
        return self.setdefault(name, Points(self.request.path))

    def chosen(self, others: Iterable[str]) -> str | None:
        """None if the log has no LR."""
        path, key, option = self.request
        if key is not None:
            if key not in self:
                hint = suggestion(key, [name[:60] for name in [*self, *others][:20]] or ["none"])
                raise InputError(f"{option('log_key')}: {path} has no {shown(key)}; {hint}")
            return key
        first = next(iter(self), None)
        if first and any(points.lrs != self[first].lrs for points in self.values()):
            names = ", ".join(map(shown, list(self)[:_MOST_NAMED]))
            raise InputError(
                f"{path} has several LRs that differ ({names}); choose one with {option('log_key')}"
            )
        return first


def by_epochs(log: Log) -> Log:
    """For a log whose steps are really the numbers of its epochs, from 0 or from 1."""
    done = [epoch + (log.steps[0] == 0) for epoch in log.steps]
    return log._replace(steps=done, epochs=(), meaning=EPOCH_ENDS, counted=Counted.EPOCHS)


def after_restarts(log: Log) -> Log:
    """A step that comes again is a restart, which undoes what was logged from that step on."""
    steps, lrs = log.steps, log.lrs
    if all(map(lt, steps, steps[1:])):
        return log
    kept: list[int] = []
    is_echo = True
    for index, step in enumerate(steps):
        while kept and steps[kept[-1]] >= step:
            undone = kept.pop()
            is_echo = is_echo and steps[undone] == step and lrs[undone] == lrs[index]
        kept.append(index)
    note = "steps repeat in the log, as after a restart; the last entry of each is compared"
    return log.only(kept) if is_echo else log.only(kept).with_note(note)


def whole_number(value: Any) -> int | None:
    is_whole = type(value) in (int, float) and 0 < value <= LIMIT and not value % 1
    return int(value) if is_whole else None
