"""`check`"""

from typing import Annotated

from ..answers.gate import check_any
from ..output import messages
from ..output.terminal import show
from .options import Explain, Json, LogKey, LogPath, RunOptions, log_options, switch
from .plan import show_explanation

SkipUnknown = Annotated[
    bool, switch("--skip-unknown", "Skip a file that holds no training setup, as in a folder.")
]


def check(
    run: RunOptions,
    log: LogPath = None,
    log_key: LogKey = None,
    skip_unknown: SkipUnknown = False,
    json: Json = False,
    explain: Explain = False,
) -> int:
    """\b
    Examples:
      warmup-cli check finetune.sh --N 52002
      warmup-cli check .
      warmup-cli check out/
      warmup-cli check longer.yaml --N 52002 --W 8 --resume out/checkpoint-800
      warmup-cli check --N 50k --B 128 --E 90 --sched 'StepLR(opt, 30)'

    Say what is wrong with a run's schedule and how to fix it. With --log, also whether the real
    run followed it. Exits 1 on a finding of severity error. What needs a value that is
    missing, such as --N, is listed as not checked.
    """
    from ..output.progress import tracked
    from ..output.report import report_lines, report_record

    report, setup = check_any(
        run.with_one_schedule(),
        run.configs,
        log_options(log, log_key),
        skip_unknown,
        as_one_run=explain,
        track=lambda paths: tracked(paths, "Checking files"),
    )
    if json:
        from ..output.machine import write_json

        write_json(report_record(report))
    else:
        show(report_lines(report, setup))
    if explain and setup:
        show_explanation(setup, beside_data=json)
    messages.report(report.notes)
    return 1 if run.strict and report.unchecked else run.exit_code(report.findings)
