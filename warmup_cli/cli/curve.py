"""`curve`"""

from pathlib import Path
from typing import Annotated

from ..core.errors import InputError
from ..output import messages
from ..planning.setup import Setup
from ..settings.quantities import choice
from .options import (
    Explain,
    Json,
    LogKey,
    LogPath,
    RunOptions,
    Text,
    chosen_format,
    format_option,
    log_options,
    option,
    switch,
)
from .plan import show_explanation

FORMATS = ("table", "spark", "chart", "csv", "json")


def curve(
    run: RunOptions,
    log: LogPath = None,
    log_key: LogKey = None,
    at: Annotated[
        Text, option("--at", metavar="STEPS", help="Only these steps: 0,500,5ep,10%.")
    ] = None,
    points: Annotated[
        Text, option("--points", metavar="COUNT", help="So many evenly spaced steps.")
    ] = None,
    every: Annotated[Text, option("--every", metavar="COUNT", help="One step in so many.")] = None,
    within: Annotated[
        Text,
        option(
            "--range",
            metavar="A:B",
            help="Only steps A to B, as in 0:500 or 1ep:2ep; may pass the end.",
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
    from ..answers.curves import Curves
    from ..output.curve import save_picture, writer
    from ..planning.selection import Selection

    kind = chosen_format(FORMATS, format, json, get)
    selection = Selection(at=at, points=points, every=every, range=within)
    if get is not None:
        choice(get, "--get", ("lr",))
        if selection == Selection():
            raise InputError("--get lr needs steps: give --at, --points, --every or --range")
    if kind in ("spark", "chart") and selection.picks_steps:
        raise InputError(f"--format {kind} draws every step; choose them with --range")
    curves = Curves(run.inputs, run.schedules, selection, log_options(log, log_key))
    write = writer(curves, kind, ascii)
    if plot is not None:
        save_picture(curves, Path(plot))
    write()
    for scheduled in curves.runs if explain else ():
        show_explanation(Setup.of(scheduled), beside_data=kind in ("csv", "json", "get"))
    notes = curves.notes if kind == "table" else curves.notes + curves.assumptions
    messages.report(notes, curves.findings, ascii)
    return run.exit_code(curves.findings)
