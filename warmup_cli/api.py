"""The Python API. Values are spelled as on the command line, or given as numbers."""

import math
from typing import NoReturn, TypedDict, Unpack

from .core.errors import InputError, suggestion
from .core.quantities import plain
from .core.settings import OPTIONS, Settings, read_settings
from .design import Design, design, design_without_run, has_length, own_length
from .planner import Plan, plan_of
from .schedules.calls import read_call


class Options(TypedDict, total=False):
    """The long names of the command's options."""

    samples: int | str | None
    batch: int | str | None
    accum: int | str | None
    epochs: float | str | None
    world_size: int | str | None
    steps: int | str | None
    iters_per_epoch: int | str | None
    tokens: float | str | None
    seq_len: int | str | None
    global_batch: int | str | None
    drop_last: bool | None
    trainer: str | None
    warmup: float | str | None
    lr: float | str | None
    min_lr: float | str | None
    warmup_lr: float | str | None
    base_batch: int | str | None
    lr_scale: str | None
    interval: str | None


def _settings(sched: str, options: Options) -> Settings:
    for name in options.keys() - OPTIONS.keys():
        raise TypeError(f"unknown option {name!r}; {suggestion(name, OPTIONS)}")
    return read_settings(options)._replace(sched=read_call(sched))


def plan(sched: str = "cosine", **options: Unpack[Options]) -> Plan:
    """The counts and findings of a run, as `warmup-cli plan` gives them."""
    return plan_of(design(_settings(sched, options)))


def suggest_warmup(N: int, B: int, A: int, E: float, W: int = 1) -> dict[str, int]:
    """Steps and warmup from samples, batch, accumulation, epochs and processes."""
    planned = plan(samples=N, batch=B, accum=A, epochs=E, world_size=W)
    names = ("iters_per_epoch", "opt_steps_per_epoch", "total_steps", "warmup")
    return {name: getattr(planned, name) for name in names}


class Schedule:
    """The LR as a function of the step. Immutable; make one with `schedule`."""

    # torch's LambdaLR saves and restores a callable's __dict__. Ours stays empty.
    __slots__ = ("__dict__", "_design", "_recipe")
    _design: Design
    _recipe: tuple[str, Options]

    def __init__(self, sched: str, options: Options) -> None:
        settings = _settings(sched, options)
        if has_length(settings):
            designed = design(settings)
        else:
            designed = design_without_run(settings, own_length(settings))
            if designed.length_is_a_guess and designed.takes_length_from_run:
                raise InputError(
                    f"{sched} needs the run's length: give steps, or samples, batch and epochs"
                )
        object.__setattr__(self, "_design", designed)
        object.__setattr__(self, "_recipe", (sched, options))

    def __call__(self, step: float) -> float:
        """The LR in force for update `step` + 1."""
        if type(step) is not int:
            step = plain(step) if math.isfinite(step) else -1
        if step < 0:
            raise InputError("the step must be a number from 0 up")
        timeline = self._design.timeline
        if step >= self._design.fit.run.sizes.T:
            timeline.require(step)
        return float(timeline.lr(step))

    def factor(self, step: float) -> float:
        """The LR as a multiple of `lr`: what torch's LambdaLR takes."""
        return self(step) / self._design.lr

    @property
    def lr(self) -> float:
        """The LR to give the optimizer."""
        return self._design.lr

    @property
    def plan(self) -> Plan:
        return plan_of(self._design)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a Schedule is immutable")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("a Schedule is immutable")

    def __reduce__(self) -> tuple[type["Schedule"], tuple[str, Options]]:
        return Schedule, self._recipe

    def __repr__(self) -> str:
        return f"<Schedule {self._design.bound!r}>"


def schedule(sched: str = "cosine", **options: Unpack[Options]) -> Schedule:
    """A schedule by name or pasted call, fitted to the run as `warmup-cli curve` fits it."""
    return Schedule(sched, options)
