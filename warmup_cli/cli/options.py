"""Each option, declared once. All are text here: the core reads and checks the values."""

import functools
import inspect
from collections.abc import Callable, Collection
from typing import Annotated, Any, NamedTuple

import typer

from ..core.errors import InputError
from ..core.quantities import choice
from ..core.settings import INTERVALS, LR_SCALES
from ..core.trainers import TRAINERS


def option(*flags: str, metavar: str, help: str, words: Collection[str] = ()) -> Any:
    complete = (lambda: list(words)) if words else None
    return typer.Option(
        *flags, metavar=metavar, help=help, show_default=False, autocompletion=complete
    )


def switch(flag: str, help: str) -> Any:
    return typer.Option(flag, help=help)


def format_option(formats: Collection[str]) -> Any:
    return option("--format", metavar="NAME", help=f"One of: {', '.join(formats)}.", words=formats)


Text = str | None


class RunOptions(NamedTuple):
    config: Annotated[
        Text,
        typer.Argument(
            metavar="CONFIG",
            show_default=False,
            help=(
                "A YAML or JSON file of transformers, TRL, LLaMA-Factory, axolotl, DeepSpeed,"
                " timm, WeNet or ESPnet. Options override it."
            ),
        ),
    ] = None
    samples: Annotated[
        Text,
        option("--N", "--samples", metavar="COUNT", help="Dataset size: 403733, 403,733, 1.2M."),
    ] = None
    batch: Annotated[
        Text, option("--B", "--batch", metavar="COUNT", help="Batch per device and forward pass.")
    ] = None
    accum: Annotated[
        Text, option("--A", "--accum", metavar="COUNT", help="Gradient accumulation. Default 1.")
    ] = None
    epochs: Annotated[Text, option("--E", "--epochs", metavar="NUMBER", help="Epochs.")] = None
    world_size: Annotated[
        Text,
        option("--W", "--world-size", metavar="COUNT", help="Data-parallel processes. Default 1."),
    ] = None
    steps: Annotated[
        Text,
        option(
            "--steps",
            metavar="COUNT",
            help="Total optimizer steps; beside a dataset, the trainer's max_steps.",
        ),
    ] = None
    iters_per_epoch: Annotated[
        Text,
        option(
            "--iters-per-epoch",
            metavar="COUNT",
            help="Batches per device and epoch, in place of --N (packing, dynamic batching).",
        ),
    ] = None
    tokens: Annotated[
        Text, option("--tokens", metavar="COUNT", help="A token budget, in place of --E: 300B.")
    ] = None
    seq_len: Annotated[Text, option("--seq-len", metavar="COUNT", help="Tokens per sample.")] = None
    global_batch: Annotated[
        Text, option("--global-batch", metavar="COUNT", help="B x A x W; solves for --A.")
    ] = None
    drop_last: Annotated[
        bool, switch("--drop-last", "The loader drops its last partial batch.")
    ] = False
    trainer: Annotated[
        Text,
        option(
            "--trainer",
            metavar="NAME",
            help=f"Whose counting: {', '.join(TRAINERS)}. Default torch.",
            words=TRAINERS,
        ),
    ] = None
    warmup: Annotated[
        Text,
        option(
            "--warmup",
            metavar="SPEC",
            help="500, 3%, 5ep, 375Mtok, smooth, adam, adam:0.95 or auto, the default.",
            words=("auto", "smooth", "adam"),
        ),
    ] = None
    lr: Annotated[Text, option("--lr", metavar="LR", help="The peak. Default 1e-3.")] = None
    min_lr: Annotated[Text, option("--min-lr", metavar="LR", help="The floor. Default 0.")] = None
    warmup_lr: Annotated[
        Text, option("--warmup-lr", metavar="LR", help="Where warmup starts. Default 0.")
    ] = None
    base_batch: Annotated[
        Text,
        option(
            "--base-batch", metavar="COUNT", help="Scale --lr from this global batch to the run's."
        ),
    ] = None
    lr_scale: Annotated[
        Text,
        option("--lr-scale", metavar="RULE", help="linear (the default) or sqrt.", words=LR_SCALES),
    ] = None
    sched: Annotated[
        list[str] | None,
        option(
            "--sched",
            metavar="SCHEDULE",
            help="A name, or a scheduler's line from a script; see `schedules`. Default cosine.",
        ),
    ] = None
    interval: Annotated[
        Text,
        option(
            "--interval",
            metavar="WHEN",
            help="When a library scheduler ticks: step, epoch or fraction.",
            words=INTERVALS,
        ),
    ] = None
    strict: Annotated[bool, switch("--strict", "Exit 1 on warnings too.")] = False


Json = Annotated[bool, switch("--json", "Print JSON.")]
Explain = Annotated[
    bool, switch("--explain", "Show each value's source, and each formula with its numbers.")
]
LogPath = Annotated[Text, option("--log", metavar="FILE", help="A real run's trainer_state.json.")]


def takes_run(command: Callable[..., int]) -> Callable[..., int]:
    """Typer has no option groups: spread a command's first parameter into `RunOptions`' fields."""
    shared = inspect.signature(RunOptions).parameters
    _, *own = inspect.signature(command).parameters.values()
    parameters = [*shared.values(), *own]

    @functools.wraps(command)
    def spread(**values: Any) -> int:
        return command(RunOptions(*map(values.pop, shared)), **values)

    spread.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    spread.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return spread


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
