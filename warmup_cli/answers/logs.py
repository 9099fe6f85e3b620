"""A run's log, and the plan to compare it with."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..core.errors import InputError
from ..planning.inputs import Inputs
from ..planning.setup import Setup, set_up
from ..settings.merge import Settings

if TYPE_CHECKING:
    from ..logs.log import Log
    from ..logs.reading import Track


class LogOptions(NamedTuple):
    path: Path | None = None
    key: str | None = None
    track: "Track" = iter


def read_log(inputs: Inputs, options: LogOptions) -> "tuple[Inputs, Log | None]":
    option = inputs.naming
    if options.path is None:
        if options.key is not None:
            raise InputError(f"{option('log_key')} needs {option('log')}")
        return inputs, None
    from ..logs.reading import load_log

    return with_saved_settings(inputs, load_log(options.path, options.key, option, options.track))


def with_saved_settings(inputs: Inputs, log: "Log") -> "tuple[Inputs, Log]":
    """They are the plan unless a file gives another. If they cannot be read, the log is alone."""
    if inputs.config is not None or log.saved is None:
        return inputs, log
    from ..sources.files import Files

    path, document = log.saved
    saved = inputs.for_config(path, Files({path: document} if document else {}))
    try:
        Inputs({}, inputs.naming, path, saved.files).settings()
    except InputError as error:
        return inputs, log.with_note(f"the run's saved settings are not used: {error}")
    return saved, log


def set_up_with(log: "Log | None", settings: Settings) -> "tuple[Setup, Log | None]":
    """The log comes back with its points at the run's steps."""
    if log is None:
        return set_up(settings), None
    from ..logs.beside import TooLittle, set_up_beside

    setup, log = set_up_beside(log, settings)
    has_no_plan = setup.run is None and not setup.scheduled and not settings.file_layer
    if setup.missing and (isinstance(setup.missing, TooLittle) or has_no_plan):
        raise setup.missing
    return setup, log
