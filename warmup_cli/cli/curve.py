"""`curve`"""

from typing import TYPE_CHECKING, Annotated

from ..core.errors import InputError
from ..core.quantities import choice
from ..design import Design, design_without_run, has_length, own_length
from ..notes import notes_of
from ..output import messages
from .inputs import config_of, design_beside, every_settings, exit_code, log_of, require_lr
from .options import (
    Explain,
    Json,
    LogPath,
    RunOptions,
    Text,
    chosen_format,
    format_option,
    option,
    switch,
)
from .plan import show_explanation

if TYPE_CHECKING:
    from ..core.logs import Log

FORMATS = ("table", "spark", "chart", "csv", "json")
MOST_SCHEDULES = 32


def curve(
    run: RunOptions,
    log: LogPath = None,
    at: Annotated[
        Text, option("--at", metavar="STEPS", help="Only these steps: 0,500,26.5.")
    ] = None,
    points: Annotated[
        Text, option("--points", metavar="COUNT", help="So many evenly spaced steps.")
    ] = None,
    every: Annotated[Text, option("--every", metavar="COUNT", help="One step in so many.")] = None,
    within: Annotated[
        Text,
        option(
            "--range", metavar="A:B", help="Only steps A to B, both included; may pass the end."
        ),
    ] = None,
    format: Annotated[Text, format_option(FORMATS)] = None,
    json: Json = False,
    get: Annotated[
        Text,
        option("--get", metavar="lr", help="Print the bare LR at each chosen step.", words=("lr",)),
    ] = None,
    ascii: Annotated[bool, switch("--ascii", "Draw in ASCII.")] = False,
    plot: Annotated[
        Text,
        option("--plot", metavar="FILE", help="Also save a PNG, SVG or PDF; needs matplotlib."),
    ] = None,
    explain: Explain = False,
) -> int:
    """\b
    Examples:
      warmup-cli curve --sched cosine
      warmup-cli curve --steps 10k --warmup 500 --sched cosine --sched wsd
      warmup-cli curve --lr 0.1 --sched 'CosineAnnealingLR(opt, T_max=100)'
      warmup-cli curve train.yaml --N 52002 --W 8 --format chart

    Show the LR at each step. Step t is the LR in force for update t+1. Repeat --sched to compare
    schedules.
    """
    from ..output.curve import CurveView

    kind = chosen_format(FORMATS, format, json, get)
    if get is not None:
        choice(get, "--get", ("lr",))
        if (at, points, every, within) == (None,) * 4:
            raise InputError("--get lr needs steps: give --at, --points, --every or --range")
    if at is not None and within is not None:
        raise InputError("give only one of --at and --range")
    if kind in ("spark", "chart") and (at, points, every) != (None,) * 3:
        raise InputError(f"--format {kind} draws every step; choose them with --range")
    logged = log_of(log)
    designs, notes = _designs(run, logged)
    view = CurveView(designs, logged, within, (at, points, every), ascii)
    if plot is not None:
        view.plot(plot)
    view.write(kind)
    if explain:
        show_explanation(designs[0], beside_data=kind in ("csv", "json", "get"))
    notes += [note for designed in designs for note in notes_of(designed)] + view.notes
    messages.report(dict.fromkeys(notes), view.findings, ascii)
    return exit_code(view.findings, run.strict)


def _designs(run: RunOptions, log: "Log | None") -> tuple[list[Design], list[str]]:
    every, complete = every_settings(run), config_of(run)
    if len(every) > MOST_SCHEDULES:
        raise InputError(f"--sched is given {len(every)} times; the limit is {MOST_SCHEDULES}")
    if run.config is not None or (log and log.max_steps) or has_length(every[0]):
        designs = [design_beside(log, settings, complete, or_defaults=True) for settings in every]
        for designed in designs:
            require_lr(designed)
        return designs, []
    lengths = [own_length(settings) for settings in every]
    steps = max(filter(None, lengths), default=None)
    designs = [
        design_without_run(settings, steps)._replace(length_is_a_guess=not steps or own != steps)
        for settings, own in zip(every, lengths, strict=True)
    ]
    how = "the schedule's own length" if steps else "--steps, or --N, --B and --E, set the length"
    return designs, [f"no run given; assumed {designs[0].run.total:,} steps ({how})"]
