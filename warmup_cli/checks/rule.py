"""What a rule is, and what it reports."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from ..core.timeline import Span
from ..planning.scheduled import ScheduledRun
from ..settings.remarks import Code, Edit, Problem

Severity = Literal["warning", "error"]
# It is given the run's spans, and never walks the steps.
Find = Callable[[ScheduledRun, list[Span]], Problem | None]


class Finding(NamedTuple):
    code: str
    severity: Severity
    message: str
    fix: str
    file: str | None = None
    line: int | None = None
    edits: Sequence[Edit] = ()  # that follow the fix


class Rule(NamedTuple):
    code: Code
    severity: Severity
    explanation: str  # as the manual gives it
    find: Find | None = None  # None if a framework or a log reports the problem

    def finding(self, problem: Problem) -> Finding:
        origin = problem.origin
        return Finding(
            code=self.code.value,
            severity=self.severity,
            message=problem.message,
            fix=problem.fix.text,
            file=origin.file if origin else None,
            line=origin.line if origin else None,
            edits=tuple(problem.fix.edits),
        )
