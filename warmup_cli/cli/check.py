"""`check`"""

from ..answers.check import read_log, report_on, schedule_with
from ..output import messages
from ..output.terminal import show
from .options import Explain, Json, LogPath, RunOptions, path_of
from .plan import show_explanation


def check(
    run: RunOptions, log: LogPath = None, json: Json = False, explain: Explain = False
) -> int:
    """\b
    Examples:
      warmup-cli check train.yaml --N 52002 --W 8
      warmup-cli check train.yaml --N 52002 --W 8 --log out/trainer_state.json
      warmup-cli check --N 50k --B 128 --E 90 --sched 'StepLR(opt, 30)'

    Say what is wrong with a run's schedule and how to fix it. With --log, also whether the real
    run followed it. Exits 1 on a finding of severity error.
    """
    from ..output.report import report_lines, report_record

    logged = read_log(path_of(log))
    scheduled = schedule_with(logged, run.with_one_schedule().settings())
    report = report_on(scheduled, logged)
    if json:
        from ..output.machine import write_json

        write_json(report_record(report))
    else:
        show(report_lines(report, scheduled))
    if explain:
        show_explanation(scheduled, beside_data=json)
    messages.report(report.notes)
    return run.exit_code(report.findings)
