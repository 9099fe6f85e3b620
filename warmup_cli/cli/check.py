"""`check`"""

from ..answers.check import read_log, report_on, report_on_each, set_up_with
from ..core.errors import InputError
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
      warmup-cli check recipes/*.yaml
      warmup-cli check --N 50k --B 128 --E 90 --sched 'StepLR(opt, 30)'

    Say what is wrong with a run's schedule and how to fix it. With --log, also whether the real
    run followed it. Exits 1 on a finding of severity error. What needs a value that is
    missing, such as --N, is listed as not checked.
    """
    from ..output.report import report_lines, report_record

    inputs, setup = run.with_one_schedule(), None
    if len(run.configs) > 1:
        if log is not None or explain:
            raise InputError("--log and --explain are for one run; give one config")
        report = report_on_each(inputs, run.configs)
    else:
        logged = read_log(path_of(log))
        setup = set_up_with(logged, inputs.settings())
        report = report_on(setup, logged)
    if json:
        from ..output.machine import write_json

        write_json(report_record(report))
    else:
        show(report_lines(report, setup))
    if explain and setup:
        show_explanation(setup, beside_data=json)
    messages.report(report.notes)
    return 1 if run.strict and report.unchecked else run.exit_code(report.findings)
