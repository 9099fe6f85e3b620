"""Turns the fields into options. All are text here: the fields read and check the values."""

import functools
import inspect
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from ..answers.logs import LogOptions
from ..checks.rule import Finding
from ..core.errors import InputError
from ..frameworks.registry import TRAINERS
from ..planning.inputs import Inputs
from ..settings.fields import OPTIONS, Field, Fields
from ..settings.naming import AS_FLAGS
from ..settings.quantities import choice, flag
from ..sources.values import STDIN


def option(*flags: str, metavar: str, help: str, words: Collection[str] = ()) -> Any:
    complete = (lambda: list(words)) if words else None
    return typer.Option(
        *flags, metavar=metavar, help=help, show_default=False, autocompletion=complete
    )


def switch(name: str, help: str) -> Any:
    return typer.Option(name, help=help)


def format_option(formats: Collection[str]) -> Any:
    return option("--format", metavar="NAME", help=f"One of: {', '.join(formats)}.", words=formats)


Text = str | None


class RunOptions(NamedTuple):
    """What the commands that describe a run have in common."""

    inputs: Inputs
    schedules: Sequence[str]
    configs: Sequence[Path]
    strict: bool

    def with_one_schedule(self) -> Inputs:
        if len(self.schedules) > 1:
            raise InputError("--sched is given more than once; only `curve` compares schedules")
        return self.inputs

    def exit_code(self, findings: Iterable[Finding]) -> int:
        return int(any(self.strict or finding.severity == "error" for finding in findings))


_CONFIG = (
    "A launch script, a Python script, a notebook, or a YAML, JSON or TOML config; - is standard"
    " input. Nothing in it is run. Options override it."
)
_Strict = Annotated[bool, switch("--strict", "Exit 1 on warnings too.")]
Json = Annotated[bool, switch("--json", "Print JSON.")]
Explain = Annotated[
    bool, switch("--explain", "Show each value's source, and each formula with its numbers.")
]
LogPath = Annotated[
    Text,
    option(
        "--log",
        metavar="PATH",
        help="A real run: its folder, trainer_state.json, TensorBoard file, CSV or console output.",
    ),
]
LogKey = Annotated[
    Text, option("--log-key", metavar="NAME", help="The log's column of LRs, if it has several.")
]
_Resume = Annotated[
    Text, option("--resume", metavar="FOLDER", help="Plan the run as it goes on from a checkpoint.")
]


def _parameter(name: str, annotation: object, default: object = None) -> inspect.Parameter:
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    return inspect.Parameter(name, kind, annotation=annotation, default=default)


def _parameter_of(field: Field[Any], is_repeated: bool) -> inspect.Parameter:
    if field.read is flag:
        return _parameter(field.name, Annotated[bool, switch(field.flags[0], field.help)], False)
    words = list(TRAINERS) if field is Fields.trainer else field.words
    help = field.help.format(words=", ".join(words))
    declared = option(*field.flags, metavar=field.metavar, help=help, words=words)
    return _parameter(field.name, Annotated[list[str] | None if is_repeated else Text, declared])


def takes_run(
    command: Callable[..., int], several_configs: bool = False, refuses_repeats: bool = False
) -> Callable[..., int]:
    """Typer has no option groups: spread a command's first parameter into the shared options."""
    metavar = "FILE_OR_FOLDER" if several_configs else "FILE"
    argument = typer.Argument(metavar=metavar, show_default=False, help=_CONFIG)
    repeatable = OPTIONS.values() if refuses_repeats else [Fields.sched, Fields.ignore]
    _, *own = inspect.signature(command).parameters.values()
    parameters = [
        _parameter("config", Annotated[list[str] | None if several_configs else Text, argument]),
        *(_parameter_of(field, field in repeatable) for field in OPTIONS.values()),
        _parameter("resume", _Resume),
        _parameter("strict", _Strict, False),
        *own,
    ]

    @functools.wraps(command)
    def spread(config: list[str] | Text, resume: Text, strict: bool, **values: Any) -> int:
        schedules = values[Fields.sched.name] or ()
        options = {name: _one_value(field, values.pop(name)) for name, field in OPTIONS.items()}
        configs = list(map(_file, [config] if isinstance(config, str) else config or ()))
        inputs = Inputs(options, AS_FLAGS, next(iter(configs), None))
        if resume is not None:
            from ..answers.resume import resuming

            inputs = resuming(inputs, Path(resume))
        return command(RunOptions(inputs, schedules, configs, strict), **values)

    spread.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    spread.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return spread


def _one_value(field: Field[Any], given: list[str] | str | bool | None) -> object:
    if not isinstance(given, list):
        return None if given is False else given
    if field is Fields.ignore:
        return ",".join(given)
    if len(given) > 1 and field is not Fields.sched:
        raise InputError(
            f"{AS_FLAGS(field)} is given more than once; a sweep's values go in one comma list"
        )
    return given[0]


def _file(name: str) -> Path:
    return STDIN if name == "-" else Path(name)


def log_options(path: Text, key: Text) -> LogOptions:
    from ..output.progress import tracked

    track = functools.partial(tracked, description="Reading the log")
    return LogOptions(None if path is None else Path(path), key, track)


def chosen_format(
    formats: Collection[str], name: str | None, as_json: bool, get: str | None = None
) -> str:
    """The first format unless another is asked for; "get" under --get."""
    wanted = {choice(name, "--format", formats)} if name is not None else set()
    wanted |= {"json"} if as_json else set()
    wanted |= {"get"} if get is not None else set()
    if len(wanted) > 1:
        raise InputError("give only one of --format, --json and --get")
    return wanted.pop() if wanted else next(iter(formats))
