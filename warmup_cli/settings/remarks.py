"""What is said about settings, apart from their values: problems, and the edits that mend them."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from ..core.errors import InputError
from ..sources.values import PYTHON, Origin, Syntax, Via
from ..wording import as_typed
from .quantities import choice, items


class Code(StrEnum):
    WARMUP_EXCEEDS_RUN = "warmup-exceeds-run"
    WARMUP_DOMINATES = "warmup-dominates"
    WARMUP_IGNORED = "warmup-ignored"
    JUMP_AFTER_WARMUP = "jump-after-warmup"
    ENDS_EARLY = "ends-early"
    REBOUNDS = "rebounds"
    DECAY_UNFINISHED = "decay-unfinished"
    LR_IMPLAUSIBLE = "lr-implausible"
    SETTING_OVERRIDDEN = "setting-overridden"
    BATCH_MISMATCH = "batch-mismatch"
    KEY_REMOVED = "key-removed"
    CONFIG_REJECTED = "config-rejected"
    BROKEN_COMMAND = "broken-command"
    RESUME_JUMP = "resume-jump"
    LOG_MISMATCH = "log-mismatch"


def codes(value: object, name: str) -> frozenset[str]:
    listed = value if isinstance(value, list | tuple | set) else items(str(value))
    return frozenset(choice(item, name, [code.value for code in Code]) for item in listed)


class Edit(NamedTuple):
    """A new value for an option, argument or key. None removes it."""

    origin: Origin
    value: object

    def __str__(self) -> str:
        origin = self.origin
        if self.value is None:
            return f"no {origin.name}"
        within = f" in {origin.path[-1]}" if origin.via is Via.ARGUMENT and origin.path else ""
        return f"{origin.name}{origin.syntax.joint}{_spelled(self.value, origin.syntax)}{within}"


def _spelled(value: object, syntax: Syntax) -> str:
    if isinstance(value, bool):
        return syntax.truths[value]
    if syntax is PYTHON and type(value) is float and not value:  # to Keras, 0 is another number
        return "0.0"
    if isinstance(value, int | float):
        return as_typed(value)
    if isinstance(value, tuple):
        return f"[{', '.join(_spelled(item, syntax) for item in value)}]"
    return syntax.quote(str(value))


def argument(name: str) -> Origin:
    """An argument of the call in the `sched` option."""
    return Origin(name, via=Via.ARGUMENT, syntax=PYTHON)


class Fix(NamedTuple):
    """Edits that may mend a problem. Advice that cannot be put as edits has only its `why`."""

    edits: Sequence[Edit] = ()
    why: str = ""
    otherwise: str = ""  # another way out, in words
    also: str = ""  # a sentence on what else it changes

    def __str__(self) -> str:
        changes = " and ".join(str(edit) for edit in self.edits if edit.value is not None)
        removals = " and ".join(edit.origin.name for edit in self.edits if edit.value is None)
        steps = [changes and f"use {changes}", removals and f"remove {removals}"]
        text = ": ".join(filter(None, [self.why, ", and ".join(filter(None, steps))]))
        text = f"{text}, or {self.otherwise}" if self.otherwise else text
        return f"{text}. {self.also}." if self.also else text


def use(*edits: Edit, why: str = "", otherwise: str = "") -> Fix:
    return Fix(edits, why, otherwise)


def remove(origin: Origin, otherwise: str = "") -> Fix:
    return use(Edit(origin, None), otherwise=otherwise)


def advise(text: str) -> Fix:
    return Fix(why=text)


class Problem(NamedTuple):
    code: Code
    message: str
    fixes: Iterable[Fix]  # the best first; the first that works is the one reported
    origin: Origin | None = None  # of the value at fault
    topic: str = ""  # tells it from another problem of its code


def overridden(origin: Origin, message: str, *fixes: Fix) -> Problem:
    return Problem(Code.SETTING_OVERRIDDEN, message, fixes, origin, topic=origin.key)


class Rejected(InputError):
    """A config that its real trainer would not start with."""

    def __init__(self, why: str, origin: Origin) -> None:
        super().__init__(f"{origin.place}: {why}")
        self.why = why
        self.origin = origin


class Spoilt(InputError):
    """A file that cannot be read because of a problem, which `check` reports as a finding."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(f"{problem.origin.place if problem.origin else ''}: {problem.message}")
        self.problem = problem


Remark = Problem | str  # a plain text is a note
