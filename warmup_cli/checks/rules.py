"""Every rule, and the problems that they find in a setup."""

from ..planning.setup import Setup
from ..settings.remarks import Code, Problem
from . import decay, magnitude, resume, warmup
from .rule import Rule

_REPORTED_ELSEWHERE = (
    Rule(Code.SETTING_OVERRIDDEN, "warning"),
    Rule(Code.BATCH_MISMATCH, "error"),
    Rule(Code.KEY_REMOVED, "error"),
    Rule(Code.CONFIG_REJECTED, "error"),
    Rule(Code.BROKEN_COMMAND, "error"),
    Rule(Code.LOG_MISMATCH, "error"),
)
RULES = {
    rule.code: rule
    for rule in (*warmup.RULES, *decay.RULES, *magnitude.RULES, *resume.RULES, *_REPORTED_ELSEWHERE)
}
_AT_ANY_LENGTH = [rule.find_at_any_length for rule in RULES.values() if rule.find_at_any_length]
_FINDERS = [
    find for rule in RULES.values() for find in (rule.find_at_any_length, rule.find) if find
]


def problems_of(setup: Setup) -> list[Problem]:
    problems = setup.settings.problems()
    if scheduled := setup.scheduled:
        checkpoint = setup.settings.checkpoint  # what came before it can no longer be mended
        spans = scheduled.timeline.spans(
            checkpoint.step if checkpoint else 0, scheduled.run.total - 1
        )
        finders = _AT_ANY_LENGTH if scheduled.length_is_a_guess else _FINDERS
        problems += [problem for find in finders if (problem := find(scheduled, spans))]
    return problems
