"""What a rule is, and what it reports."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from ..core.timeline import Span
from ..planning.scheduled import ScheduledRun
from ..settings.remarks import Code, Edit, Fix, Problem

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
    cell: int | None = None  # of a notebook; the line is then within it


class Rule(NamedTuple):
    """A rule without a finder is for a problem that a framework or a log reports."""

    code: Code
    severity: Severity
    find: Find | None = None
    find_at_any_length: Find | None = None  # also where the run's length is not known

    def finding(self, problem: Problem, fix: Fix) -> Finding:
        origin = problem.origin
        return Finding(
            code=self.code.value,
            severity=self.severity,
            message=problem.message,
            fix=str(fix),
            file=origin.file if origin else None,
            line=origin.line if origin else None,
            cell=origin.cell if origin else None,
            edits=tuple(fix.edits),
        )
