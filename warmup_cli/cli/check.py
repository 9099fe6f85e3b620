"""`check`"""

from ..design import Design
from ..notes import notes_of
from ..output import messages
from ..output.terminal import prose, show
from ..planner import findings_of
from .inputs import config_of, design_beside, exit_code, log_of, one_settings, require_lr
from .options import Explain, Json, LogPath, RunOptions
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
    logged = log_of(log)
    designed = design_beside(logged, one_settings(run), config_of(run))
    findings, verdict = list(findings_of(designed)), None
    if logged:
        from ..logs.verdict import diagnose

        require_lr(designed)
        verdict = diagnose(designed, logged)
        findings += filter(None, [verdict.finding])

    if json:
        from ..output import machine

        result: dict[str, object] = {"findings": machine.findings_json(findings)}
        if verdict:
            followed = not verdict.finding if verdict.conclusive else None
            result["log"] = {
                "points": verdict.points,
                "followed": followed,
                "summary": verdict.summary,
            }
        machine.write_json(result)
    else:
        lines = messages.finding_lines(findings)
        if not findings:
            opening = "All is well" if not verdict or verdict.conclusive else "The plan is sound"
            lines = prose(f"{opening}: {_summary(designed)}.", "green")
        show(lines + (prose(verdict.summary) if verdict else []))
    if explain:
        show_explanation(designed, beside_data=json)
    messages.report(notes_of(designed))
    return exit_code(findings, run.strict)


def _summary(designed: Design) -> str:
    """Names W, which no config states and users forget."""
    run = designed.run
    world = f" at W = {run.sizes.W}" if designed.settings.samples else ""
    return f"{run.total:,} steps{world}, warmup {designed.warmup:,}, {designed.timeline.name}"
