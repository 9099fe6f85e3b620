"""From a command's options and files to its designs, and from findings to its exit code."""

from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.errors import InputError, UnknownLength
from ..core.settings import OPTIONS, Finding, Settings, read_settings
from ..design import Design, design
from ..schedules.calls import read_call
from .options import RunOptions

if TYPE_CHECKING:
    from ..core.logs import Log

Complete = Callable[[Settings], Settings]


def every_settings(run: RunOptions, without: Collection[str] = ()) -> list[Settings]:
    """What the options say, once for each --sched."""
    given = {field: getattr(run, field) for field in OPTIONS if field not in without}
    settings = read_settings(given | {"drop_last": run.drop_last or None})
    return [settings._replace(sched=read_call(text)) for text in run.sched or ()] or [settings]


def one_settings(run: RunOptions, without: Collection[str] = ()) -> Settings:
    settings, *others = every_settings(run, without)
    if others:
        raise InputError("--sched is given more than once; only `curve` compares schedules")
    return settings


def config_of(run: RunOptions) -> Complete:
    if run.config is None:
        return lambda settings: settings
    from ..configs.config import Config

    return Config(Path(run.config)).apply


def log_of(path: str | None) -> "Log | None":
    if path is None:
        return None
    from ..configs.log import load_log

    return load_log(Path(path))


def design_beside(
    log: "Log | None", options: Settings, complete: Complete, or_defaults: bool = False
) -> Design:
    """The log supplies the length when nothing else does, and the schedule likewise."""
    try:
        designed = design(complete(options))
    except UnknownLength:
        if not log or not log.max_steps:
            raise
        settings = complete(options._replace(steps=log.max_steps, epochs=None))
        note = f"the run's length, {log.max_steps:,} steps, is taken from the log"
        designed = design(settings._replace(notes=(*settings.notes, note)))
    given = designed.settings
    if not log or any((given.sched, given.lr, given.warmup, given.min_lr, given.warmup_lr)):
        return designed
    from ..logs.causes import outline
    from ..logs.inference import inferred

    shown = inferred(designed, log)
    if shown or or_defaults:
        return shown or designed
    raise InputError(
        f"--log: {outline(log)}; that is too little to tell its schedule. Give the run's config,"
        " or --lr, --warmup and --sched"
    )


def require_lr(designed: Design) -> None:
    if designed.settings.lr_missing:
        raise InputError(f"{designed.settings.lr_missing}; give --lr")


def exit_code(findings: Iterable[Finding], strict: bool) -> int:
    return int(any(strict or finding.severity == "error" for finding in findings))
