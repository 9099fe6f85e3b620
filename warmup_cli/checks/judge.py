"""Applies every rule."""

from collections.abc import Iterable

from ..planning.scheduled import ScheduledRun
from ..settings.remarks import Code, Problem
from . import decay, warmup
from .rule import Finding, Rule

_REPORTED_ELSEWHERE = (
    Rule(
        Code.SETTING_OVERRIDDEN,
        "warning",
        "A config key has no effect because another one wins, or is set twice",
    ),
    Rule(
        Code.BATCH_MISMATCH,
        "error",
        "A config's global batch is not B·A·W, or its DeepSpeed file has another B or A",
    ),
    Rule(Code.LOG_MISMATCH, "error", "The logged LR is not the planned one"),
)
RULES = {rule.code: rule for rule in (*warmup.RULES, *decay.RULES, *_REPORTED_ELSEWHERE)}
_FINDERS = [rule.find for rule in RULES.values() if rule.find]


def as_findings(problems: Iterable[Problem]) -> list[Finding]:
    return [RULES[problem.code].finding(problem) for problem in problems]


def findings_of(scheduled: ScheduledRun) -> list[Finding]:
    spans = scheduled.timeline.spans(0, scheduled.run.total - 1)
    problems = [remark for remark in scheduled.settings.remarks() if isinstance(remark, Problem)]
    problems += [problem for find in _FINDERS if (problem := find(scheduled, spans))]
    return as_findings(problems)
