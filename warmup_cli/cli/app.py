"""The Typer app."""

from typing import Annotated

import typer

from .. import __version__
from .check import check
from .curve import curve
from .help import GroupedCommand
from .options import takes_run
from .plan import plan
from .schedules import schedules
from .sweep import sweep

app = typer.Typer(
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"warmup-cli {__version__}")
        raise typer.Exit


@app.callback(invoke_without_command=True)
def root(
    context: typer.Context,
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """\b
    Examples:
      warmup-cli plan --N 403733 --B 16 --A 8 --E 120 --W 4
      warmup-cli curve --sched cosine
      warmup-cli sweep --N 52002 --B 4 --E 3 --W 1,2,4,8 --global-batch 128
      warmup-cli check finetune.sh --N 52002
      warmup-cli check out/

    Steps, warmup and learning rate of a training run, as the real trainer will count them.
    """
    if context.invoked_subcommand is None:
        print(context.get_help())


_COMMANDS = {
    "How many iterations, steps and warmup steps?": takes_run(plan),
    "What is the LR at each step?": takes_run(curve),
    "The plan for every combination of several values.": takes_run(sweep, refuses_repeats=True),
    "Is anything wrong with a script, a config or a finished run?": takes_run(
        check, several_configs=True
    ),
}
for question, command in _COMMANDS.items():
    app.command(short_help=question, cls=GroupedCommand)(command)
app.command(short_help="Which schedules exist, and with which arguments?")(schedules)
