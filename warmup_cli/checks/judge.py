"""Turns problems into findings. A fix is reported only after it was tried, and worked."""

from collections.abc import Container, Sequence
from itertools import islice

from ..core.errors import InputError
from ..planning.edits import edited
from ..planning.setup import Setup, set_up
from ..settings.remarks import Code, Edit, Fix, Problem, advise
from .rule import Finding
from .rules import RULES, problems_of

_MOST_FOLLOW_UPS = 2  # further fixes, for what a fix brings about
_MOST_TRIED = 4  # of each follow-up's fixes
_NOTABLE_CHANGE = 0.05  # of the last LR
_NO_FIX = advise("no change of a value or two mends this; choose another schedule or length")

_Identity = tuple[Code, str]


def findings_of(setup: Setup, without_fix: Container[str] = ()) -> list[Finding]:
    """Trying fixes takes time, which a sweep saves by naming the codes that it has already seen."""
    problems, ignored = problems_of(setup), setup.settings.ignore or ()
    return [
        RULES[problem.code].finding(
            problem,
            Fix() if problem.code in without_fix else _working_fix(problem, problems, setup),
        )
        for problem in problems
        if problem.code not in ignored
    ]


def as_finding(problem: Problem) -> Finding:
    """For a problem whose first fix is already known to work."""
    return RULES[problem.code].finding(problem, next(iter(problem.fixes)))


def _identity(problem: Problem) -> _Identity:
    return problem.code, problem.topic


def _working_fix(problem: Problem, present: Sequence[Problem], setup: Setup) -> Fix:
    """The first fix that clears the problem and raises no other."""
    tolerated = set(map(_identity, present)) - {_identity(problem)}
    tried: list[Fix] = []
    for fix in problem.fixes:
        if not fix.edits:
            return fix
        if worked := _completed(fix, setup, tolerated, cleared=_identity(problem)):
            return worked
        tried.append(fix)
    # A problem may have two causes, so that no fix clears it alone.
    return next(filter(None, (_completed(fix, setup, tolerated) for fix in tried)), _NO_FIX)


def _completed(
    fix: Fix, setup: Setup, tolerated: set[_Identity], cleared: _Identity | None = None
) -> Fix | None:
    """The fix with the further edits that it makes necessary. `cleared` must need none."""

    def follow(edits: Sequence[Edit], depth: int) -> Fix | None:
        if (after := _after(setup, edits)) is None:
            return None
        left = [problem for problem in problems_of(after) if _identity(problem) not in tolerated]
        if not left:
            return fix._replace(edits=edits, also=_side_effect(setup, after))
        if not depth or any(_identity(problem) == cleared for problem in left):
            return None
        taken = {_target(edit) for edit in edits}
        further = (each.edits for each in islice(left[0].fixes, _MOST_TRIED))
        apart = (more for more in further if more and taken.isdisjoint(map(_target, more)))
        return next(filter(None, (follow([*edits, *more], depth - 1) for more in apart)), None)

    return follow(fix.edits, _MOST_FOLLOW_UPS)


def _target(edit: Edit) -> object:
    return edit.origin.key, edit.origin.path


def _after(setup: Setup, edits: Sequence[Edit]) -> Setup | None:
    """None if the edits are refused, or leave less known than before."""
    try:
        after = set_up(edited(setup.settings, edits))
    except InputError:
        return None
    if (setup.run and not after.run) or (setup.scheduled and not after.scheduled):
        return None
    if setup.scheduled and after.scheduled and setup.scheduled.length_is_a_guess:
        return after._replace(scheduled=after.scheduled._replace(length_is_a_guess=True))
    return after


def _side_effect(before: Setup, after: Setup) -> str:
    """What a fix changes besides what it names."""
    old, new = before.scheduled, after.scheduled
    if not old or not new or old.length_is_a_guess:
        return ""
    if new.run.total != old.run.total:
        return f"The run then takes {new.run.total:,} steps"
    last = old.run.total - 1
    was, becomes = old.timeline.noiseless(last), new.timeline.noiseless(last)
    has_no_end = all(phase.floor is None for phase in old.timeline.curve.phases)
    is_notable = abs(becomes - was) > _NOTABLE_CHANGE * was
    if new.warmup != old.warmup and old.warmup <= last and has_no_end and is_notable:
        direction = "lowers" if becomes < was else "raises"
        return f"That also {direction} the later LRs: the last goes from {was:.3g} to {becomes:.3g}"
    return ""
