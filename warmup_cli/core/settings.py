"""What the user said about a run, checked value by value, wherever it came from."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from .quantities import Exact, amount, choice, count, flag, rate, rate_or_zero
from .spelling import Stretch, stretch
from .trainers import TRAINERS, Trainer

NOTHING: Mapping[str, Any] = MappingProxyType({})
DEFAULT_LR = 1e-3
INTERVALS = ("step", "epoch", "fraction")
LR_SCALES = ("linear", "sqrt")


class Call(NamedTuple):
    """A schedule's name and arguments, not yet matched with any schedule."""

    name: str
    positional: tuple[object, ...] = ()
    keywords: Mapping[str, object] = NOTHING
    # Set when a file gave the call: the key behind each argument, and under "" the key that chose
    # the schedule. Options override a file's arguments.
    keys: Mapping[str, str] | None = None
    file: str = ""


class Origin(NamedTuple):
    """Where a setting came from, if not from an option."""

    key: str
    source: str
    present: bool = True  # False for the default of an absent key


FROM_LOG = Origin("--sched", "the log")


class Finding(NamedTuple):
    code: str
    severity: Literal["warning", "error"]
    message: str
    fix: str


class Settings(NamedTuple):
    """None means not given."""

    samples: int | None = None
    batch: int | None = None
    accum: int | None = None
    epochs: Exact | None = None
    world_size: int | None = None
    steps: int | None = None
    iters_per_epoch: int | None = None
    tokens: int | None = None
    seq_len: int | None = None
    global_batch: int | None = None
    drop_last: bool | None = None
    trainer: Trainer | None = None
    warmup: Stretch | None = None
    lr: float | None = None
    min_lr: float | None = None
    warmup_lr: float | None = None
    base_batch: int | None = None
    lr_scale: str | None = None
    interval: str | None = None
    sched: Call | None = None

    # The rest comes only from files.
    origins: Mapping[str, Origin] = NOTHING
    added_epochs: Exact = 0  # that the trainer runs beyond `epochs`
    cooldown_epochs: Exact = 0  # of those, the ones asked for at the floor
    hidden_by: str | None = None  # why N does not determine the number of batches
    lr_missing: str | None = None  # why the default LR must not stand in
    notes: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()

    @property
    def sets_length(self) -> bool:
        return bool(self.epochs or self.steps or self.tokens)

    def name(self, field: str) -> str:
        """What the user calls a setting: their config's key, or the option."""
        origin = self.origins.get(field)
        return origin.key if origin else OPTIONS[field].flag


class Option(NamedTuple):
    flag: str
    read: Callable[[object, str], object]


OPTIONS = {
    "samples": Option("--N", count),
    "batch": Option("--B", count),
    "accum": Option("--A", count),
    "epochs": Option("--E", amount),
    "world_size": Option("--W", count),
    "steps": Option("--steps", count),
    "iters_per_epoch": Option("--iters-per-epoch", count),
    "tokens": Option("--tokens", count),
    "seq_len": Option("--seq-len", count),
    "global_batch": Option("--global-batch", count),
    "drop_last": Option("--drop-last", flag),
    "trainer": Option("--trainer", lambda value, name: TRAINERS[choice(value, name, TRAINERS)]),
    "warmup": Option("--warmup", stretch),
    "lr": Option("--lr", rate),
    "min_lr": Option("--min-lr", rate_or_zero),
    "warmup_lr": Option("--warmup-lr", rate_or_zero),
    "base_batch": Option("--base-batch", count),
    "lr_scale": Option("--lr-scale", lambda value, name: choice(value, name, LR_SCALES)),
    "interval": Option("--interval", lambda value, name: choice(value, name, INTERVALS)),
}


def read_settings(given: Mapping[str, object]) -> Settings:
    """Settings from raw values, keyed as `OPTIONS` is."""
    values: dict[str, Any] = {
        field: OPTIONS[field].read(value, OPTIONS[field].flag)
        for field, value in given.items()
        if value is not None
    }
    return Settings(**values)
