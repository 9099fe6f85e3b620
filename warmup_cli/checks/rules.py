"""Every rule, and the problems that they find in a setup."""

from ..planning.setup import Setup
from ..settings.remarks import Code, Problem
from . import decay, magnitude, resume, warmup
from .rule import Rule

_REPORTED_ELSEWHERE = (
    Rule(
        Code.SETTING_OVERRIDDEN,
        "warning",
        "A key has no effect because another one wins, or is set twice to different values",
    ),
    Rule(
        Code.BATCH_MISMATCH,
        "error",
        "A config's global batch is not B·A·W, or its DeepSpeed file has another B or A",
    ),
    Rule(Code.KEY_REMOVED, "error", "The version that `--trainer` names no longer takes a key"),
    Rule(
        Code.CONFIG_REJECTED,
        "error",
        "Among several files, one that its trainer would refuse. Or a config's LR, warmup or length"
        " is not that of its DeepSpeed file",
    ),
    Rule(
        Code.BROKEN_COMMAND,
        "error",
        "A comment, a space or a missing backslash ends a launch command early, so that flags are"
        " lost",
    ),
    Rule(Code.LOG_MISMATCH, "error", "The logged LR is not the planned one"),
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
