"""What is said about settings, apart from their values: problems, and the edits that mend them."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from ..sources.values import PYTHON, Origin, Via
from ..wording import short_number


class Code(StrEnum):
    WARMUP_EXCEEDS_RUN = "warmup-exceeds-run"
    WARMUP_DOMINATES = "warmup-dominates"
    WARMUP_IGNORED = "warmup-ignored"
    JUMP_AFTER_WARMUP = "jump-after-warmup"
    ENDS_EARLY = "ends-early"
    REBOUNDS = "rebounds"
    DECAY_UNFINISHED = "decay-unfinished"
    SETTING_OVERRIDDEN = "setting-overridden"
    BATCH_MISMATCH = "batch-mismatch"
    LOG_MISMATCH = "log-mismatch"


class Edit(NamedTuple):
    """A new value for an option, argument or key. None removes it."""

    origin: Origin
    value: bool | float | str | None

    def __str__(self) -> str:
        syntax, value = self.origin.syntax, self.value
        if isinstance(value, bool):
            text = syntax.truths[value]
        elif isinstance(value, int | float):
            text = short_number(value)
        else:
            text = repr(value) if syntax is PYTHON else str(value)
        return f"{self.origin.key}{syntax.joint}{text}"


def argument(name: str) -> Origin:
    """An argument of the call in the `sched` option."""
    return Origin(name, via=Via.ARGUMENT, syntax=PYTHON)


class Fix(NamedTuple):
    """Advice, and the edits that follow its first alternative. Some advice has none."""

    text: str
    edits: Sequence[Edit] = ()


def use(*edits: Edit) -> Fix:
    return Fix(f"use {' and '.join(map(str, edits))}", edits)


def remove(origin: Origin, otherwise: str = "") -> Fix:
    text = f"remove {origin.key}, or {otherwise}" if otherwise else f"remove {origin.key}"
    return Fix(text, [Edit(origin, None)])


class Problem(NamedTuple):
    code: Code
    message: str
    fix: Fix
    origin: Origin | None = None  # of the value at fault


def overridden(origin: Origin, message: str, fix: Fix) -> Problem:
    return Problem(Code.SETTING_OVERRIDDEN, message, fix, origin)


Remark = Problem | str  # a plain text is a note
