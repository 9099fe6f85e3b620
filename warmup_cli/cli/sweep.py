"""`sweep`"""

from typing import Annotated

from ..answers.plan import notes_on_plan
from ..output import messages
from ..output.terminal import show
from .options import Explain, Json, RunOptions, Text, chosen_format, format_option
from .plan import show_explanation

FORMATS = ("table", "json", "csv")


def sweep(
    run: RunOptions,
    format: Annotated[Text, format_option(FORMATS)] = None,
    json: Json = False,
    explain: Explain = False,
) -> int:
    """\b
    Examples:
      warmup-cli sweep --N 52002 --B 4 --A 8 --E 3 --W 1,2,4,8
      warmup-cli sweep --N 52002 --B 4 --E 3 --W 1,2,4,8 --global-batch 128
      warmup-cli sweep train.yaml --N 52002 --B 2,4 --W 4,8 --format csv

    Plan every combination. --B, --A, --E, --W and --global-batch take comma lists.
    """
    from ..answers import sweep as sweeping
    from ..output import machine, sweep_table

    kind = chosen_format(FORMATS, format, json)
    cells, first = sweeping.sweep(run.with_one_schedule(), every_fix=kind == "json")
    notes = notes_on_plan(first) if first else []
    if len(cells) > 1:
        of_every_row = 1 if run.configs else 0  # the first says how the file was read
        notes[of_every_row:] = [f"in the first possible row, {n}" for n in notes[of_every_row:]]
    if kind == "json":
        machine.write_json_rows(sweep_table.records(cells))
    elif kind == "csv":
        machine.write_csv(sweep_table.csv_rows(cells))
    else:
        show(sweep_table.sweep_lines(cells))
        notes += sweep_table.how_to_keep_it_the_same(cells)
    if explain and first:
        show_explanation(first, beside_data=kind != "table")
    impossible = sum(cell.plan is None for cell in cells)
    if impossible and kind != "table":
        notes.append(f"{impossible:,} of {len(cells):,} rows are impossible; see their `error`")
    findings = sweep_table.first_of_each(cells)
    messages.report(notes, findings)
    return 1 if impossible else run.exit_code(findings)
