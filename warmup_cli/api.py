"""The Python API: all that the commands do.

Options are keywords with the commands' long names, and `N`, `B`, `A`, `E` and `W`. Their values
are numbers, or are spelled as on the command line.
"""

import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, NoReturn

from .answers.check import Report, require_lr
from .answers.logs import LogOptions
from .answers.plan import Plan, plan_of
from .checks.rule import Finding
from .core.counts import Counting, Sizes, count_steps
from .core.errors import InputError
from .core.exact import plain
from .core.warmup import auto_warmup
from .planning.inputs import Inputs
from .planning.scheduled import ScheduledRun
from .planning.setup import Setup, set_up
from .settings.fields import OPTIONS, Fields
from .settings.naming import AS_KEYWORDS
from .settings.quantities import amount, count
from .wording import shown, suggestion

if TYPE_CHECKING:
    from .answers.sweep import Cell
    from .output.snippet import Snippet
    from .sources.files import Files

File = str | os.PathLike[str] | None
Option = float | File

_LETTERS = {
    flag.removeprefix("--"): name
    for name, field in OPTIONS.items()
    for flag in field.flags
    if flag[2:].isupper()
}


def suggest_warmup(N: int, B: int, A: int, E: float, W: int = 1) -> dict[str, int]:
    """Steps and warmup from samples, batch, accumulation, epochs and processes."""
    given = Sizes(
        samples=count(N, "N"),
        batch=count(B, "B"),
        accum=count(A, "A"),
        epochs=amount(E, "E"),
        world_size=count(W, "W"),
    )
    sizes = count_steps(given, Counting())
    return {
        "iters_per_epoch": sizes.iters,
        "opt_steps_per_epoch": int(sizes.per_epoch),
        "total_steps": sizes.total,
        "warmup": auto_warmup(sizes.total),
    }


def _path(file: object) -> Path | None:
    if file is not None and not isinstance(file, str | os.PathLike):
        raise InputError(f"config, log and resume must be paths, not {shown(file)}")
    return None if file is None else Path(file)


def _inputs(sched: str | None, config: File, keywords: Mapping[str, object]) -> Inputs:
    options: dict[str, object] = {Fields.sched.name: sched}
    typed: dict[str, str] = {}
    keywords = dict(keywords)
    resume = _path(keywords.pop("resume", None))
    for keyword, value in keywords.items():
        name = _LETTERS.get(keyword, keyword)
        if name not in OPTIONS:
            hint = suggestion(keyword, [*OPTIONS, *_LETTERS, "resume"])
            raise TypeError(f"unknown option {keyword!r}; {hint}")
        if name in typed:
            raise TypeError(f"{typed[name]} and {keyword} are the same option; give only one")
        options[name], typed[name] = value, keyword
    naming = AS_KEYWORDS._replace(spell=lambda name: typed.get(name, name))
    inputs = Inputs(options, naming, _path(config))
    if resume is None:
        return inputs
    from .answers.resume import resuming

    return resuming(inputs, resume)


def plan(sched: str | None = None, *, config: File = None, **options: Option) -> Plan:
    """The counts and findings of a run, as `warmup-cli plan` gives them."""
    return plan_of(set_up(_inputs(sched, config, options).settings()))


def check(
    sched: str | None = None,
    *,
    config: File | list[File] = None,
    log: File = None,
    log_key: str | None = None,
    skip_unknown: bool = False,
    **options: Option,
) -> Report:
    """The findings and notes of a run and, given its log, whether it followed the plan.

    `config` may be a folder, or list several files and folders.
    """
    from .answers.gate import check_any

    paths = list(filter(None, map(_path, config if isinstance(config, list) else [config])))
    if isinstance(config, list) and not paths:
        raise InputError("config lists no file")
    inputs = _inputs(sched, next(iter(paths), None), options)
    return check_any(inputs, paths, LogOptions(_path(log), log_key), skip_unknown)[0]


def sweep(
    sched: str | None = None, *, config: File = None, **options: Option | Sequence[Option]
) -> "list[Cell]":
    """A plan for each combination. `B`, `A`, `E`, `W` and `global_batch` take lists."""
    from .answers import sweep as sweeping

    return sweeping.sweep(_inputs(sched, config, options)).cells


class Curve(NamedTuple):
    steps: list[float]
    lrs: dict[str, list[float]]  # by the schedule's name
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]


def curve(
    *scheds: str,
    config: File = None,
    log: File = None,
    log_key: str | None = None,
    at: str | Sequence[float] | None = None,
    points: int | str | None = None,
    every: int | str | None = None,
    range: str | None = None,
    plot: File = None,
    **options: Option,
) -> Curve:
    """The LR of each schedule at the chosen steps, or at a screenful. `plot` saves a picture."""
    from .answers.curves import Curves
    from .output.curve import save_picture
    from .planning.selection import Selection

    listed = at if at is None or isinstance(at, str) else ",".join(map(str, at))
    selection = Selection(at=listed, points=points, every=every, range=range)
    curves = Curves(
        _inputs(None, config, options), scheds, selection, LogOptions(_path(log), log_key)
    )
    if plot is not None:
        save_picture(curves, Path(plot))
    steps = curves.overview()
    lrs = [scheduled.timeline.lrs(steps) for scheduled in curves.runs]
    return Curve(
        steps=list(steps),
        lrs=dict(zip(curves.labels, lrs, strict=True)),
        findings=tuple(curves.findings),
        notes=(*curves.notes, *curves.assumptions),
    )


def explain(sched: str | None = None, *, config: File = None, **options: Option) -> str:
    """Each value's source and each formula's numbers, as `--explain` shows them."""
    from .output.explain import explanation

    setup = set_up(_inputs(sched, config, options).settings())
    setup.require_run()
    return "\n".join(line.text for line in explanation(setup))


def trainer_config(
    sched: str | None = None, *, config: File = None, as_flags: bool = False, **options: Option
) -> "Snippet":
    """The plan as `plan --format config` or `--format flags` prints it, with its notes."""
    from .output.snippet import snippet

    return snippet(set_up(_inputs(sched, config, options).settings()), as_flags)


def list_schedules() -> dict[str, str]:
    """The name of every schedule, with its formula."""
    from .frameworks.registry import CATALOG

    return {spec.name: spec.description[0] for spec in CATALOG.every_spec()}


class Schedule:
    """The LR as a function of the step. Immutable; make one with `schedule`."""

    # torch's LambdaLR saves and restores a callable's __dict__. Ours stays empty.
    __slots__ = ("__dict__", "_arguments", "_scheduled")
    _scheduled: ScheduledRun
    _arguments: tuple[str | None, Mapping[str, Option], File, "Files | None"]

    def __init__(
        self,
        sched: str | None,
        options: Mapping[str, Option],
        config: File = None,
        files: "Files | None" = None,
    ) -> None:
        from .planning.without_run import schedule_by_itself

        inputs = _inputs(sched, config, options)
        inputs.files = files  # a copy keeps the files as they were, whatever becomes of them
        scheduled = schedule_by_itself(inputs.settings())
        require_lr(scheduled)
        object.__setattr__(self, "_scheduled", scheduled)
        object.__setattr__(self, "_arguments", (sched, options, config, inputs.files))

    def __call__(self, step: float) -> float:
        """The LR in force for update `step` + 1."""
        if type(step) is not int:
            step = plain(step) if math.isfinite(step) else -1
        if step < 0:
            raise InputError("the step must be a number from 0 up")
        timeline = self._scheduled.timeline
        if step >= self._scheduled.run.sizes.total:
            timeline.require(step)
        return float(timeline.lr(step))

    def factor(self, step: float) -> float:
        """The LR as a multiple of `lr`: what torch's LambdaLR takes."""
        return self(step) / self._scheduled.lr

    @property
    def lr(self) -> float:
        """The LR to give the optimizer."""
        return self._scheduled.lr

    @property
    def plan(self) -> Plan:
        return plan_of(Setup.of(self._scheduled))

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a Schedule is immutable")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("a Schedule is immutable")

    def __reduce__(self) -> tuple[type["Schedule"], tuple[object, ...]]:
        return Schedule, self._arguments

    def __repr__(self) -> str:
        return f"<Schedule {self._scheduled.bound!r}>"


def schedule(sched: str | None = None, *, config: File = None, **options: Option) -> Schedule:
    """A schedule by name or pasted call, fitted to the run as `warmup-cli curve` fits it."""
    return Schedule(sched, options, config)
