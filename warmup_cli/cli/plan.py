"""`plan`"""

import sys
from typing import Annotated

from ..answers.plan import FIELDS, Plan, notes_on_plan, plan_of
from ..core.errors import InputError
from ..output import messages
from ..output.terminal import Line, show
from ..planning.setup import Setup, set_up
from ..settings.fields import Fields
from ..settings.quantities import choice
from .options import Explain, Json, RunOptions, Text, chosen_format, format_option, option

FORMATS = ("table", "json", "yaml", "env", "csv", "config", "flags")
_DATASET = "--N and --B, or --iters-per-epoch"
_OF_THE_SCHEDULE = ("warmup", "scheduler_steps", "scheduler_warmup", "decay_start")
_NEEDS = {
    "iters_per_epoch": _DATASET,
    "opt_steps_per_epoch": f"{_DATASET}, and a whole number of steps to an epoch",
    "epochs": _DATASET,
    "total_tokens": "--seq-len and --B",
    "lr": "--lr",
    "decay_start": "a schedule that holds its peak and then falls, such as wsd",
    "resume_step": "--resume",
}


def plan(
    run: RunOptions,
    format: Annotated[Text, format_option(FORMATS)] = None,
    json: Json = False,
    get: Annotated[
        Text,
        option(
            "--get",
            metavar="FIELD",
            help=f"Print one bare value: {', '.join(FIELDS)}.",
            words=FIELDS,
        ),
    ] = None,
    prefix: Annotated[
        Text, option("--prefix", metavar="TEXT", help="Put before each name of --format env.")
    ] = None,
    explain: Explain = False,
) -> int:
    """\b
    Examples:
      warmup-cli plan --N 403733 --B 16 --A 8 --E 120 --W 4
      warmup-cli plan --N 52002 --B 4 --E 3 --W 8 --trainer hf --warmup 3%
      warmup-cli plan --tokens 300B --seq-len 2048 --global-batch 1024
      warmup-cli plan train.yaml --N 52002 --W 8 --get total_steps
      warmup-cli plan finetune.sh --N 52002 --W 2 --global-batch keep --format config

    Count a run's iterations, optimizer steps and warmup steps. `--format config` prints them in
    the trainer's own keys, and `--format flags` as one line for $(...).
    """
    kind = chosen_format(FORMATS, format, json, get)
    if prefix is not None and kind != "env":
        raise InputError("--prefix needs --format env")
    field = None if get is None else choice(get.replace("-", "_"), "--get", FIELDS)
    setup = set_up(run.with_one_schedule().settings())
    planned, notes = plan_of(setup), notes_on_plan(setup)
    if field:
        print(_value(planned, field, setup))
    elif kind == "table":
        from ..output.plan_table import plan_lines

        show(plan_lines(setup, planned))
    elif kind in ("config", "flags"):
        from ..output.snippet import snippet

        text, on_pasting = snippet(setup, as_flags=kind == "flags")
        print(text)
        notes += on_pasting
    else:
        _write(kind, planned, prefix or "")
    if explain:
        show_explanation(setup, beside_data=kind != "table")
    messages.report(notes, planned.findings)
    return run.exit_code(planned.findings)


def show_explanation(setup: Setup, beside_data: bool) -> None:
    from ..output.explain import explanation

    lines = explanation(setup)
    show(lines if beside_data else [Line(), *lines], sys.stderr if beside_data else sys.stdout)


def _value(planned: Plan, field: str, setup: Setup) -> object:
    if (value := getattr(planned, field)) is not None:
        return value
    of_schedule = setup.missing if field in _OF_THE_SCHEDULE else None
    hidden = setup.settings.why_unknown(Fields.lr) if field == "lr" else of_schedule
    reason = hidden or f"this run does not determine it; it needs {_NEEDS.get(field, '--B')}"
    raise InputError(f"--get {field}: {reason}")


def _write(kind: str, planned: Plan, prefix: str) -> None:
    from ..output import machine

    if kind == "json":
        machine.write_json(machine.plan_record(planned))
    elif kind == "yaml":
        machine.write_yaml(planned)
    elif kind == "env":
        machine.write_env(planned, prefix)
    else:
        machine.write_csv([FIELDS, planned[: len(FIELDS)]])
