"""How many steps a script's loop takes: its epochs, its way to accumulate, and its limit."""

import ast
import math
import operator
from collections.abc import Sequence

from ...core.counts import Rule, Sizes
from ...sources.python.trace import Event, Loop
from ...sources.python.values import Either, Formula, Known, Value, arms, range_in, within
from ...sources.values import Unknown
from . import config as keys
from .found import Found
from .habits import WAYS_TO_ACCUMULATE
from .rehearsal import Rehearsal, Unclear
from .sizes import name_of

_LONG_EPOCH = 101  # batches, enough to show a condition on a share of them


def read_length(found: Found, rehearsal: Rehearsal, has_epochs: bool) -> Rule:
    """Gives the rule for an epoch's steps. Without epochs, the one loop counts batches."""
    rehearsal.require_repeating(rehearsal.updates)
    rule, outer = _way_to_accumulate(rehearsal), rehearsal.nest[0]
    if has_epochs and len(rehearsal.nest) == 1:
        found.put(keys.EPOCHS.name, 1, outer.site)
    elif counted := range_in(outer.source):
        _read_range(found, counted, outer, has_epochs, bool(rehearsal.periods))
    if not has_epochs and not rehearsal.periods:
        found.put(keys.ACCUM.name, Unknown("the loop does not show it"), outer.site)
    _read_exits(found, rehearsal, rule)
    if not found.data.keys() & {keys.EPOCHS.name, keys.STEPS.name}:
        why = Unknown(f"the loop on {outer.site.text} is no range")
        found.put(keys.EPOCHS.name, why, outer.site, "the number of epochs")
    return rule


def _way_to_accumulate(rehearsal: Rehearsal) -> Rule:
    """The rules differ in the leftover at which an epoch gains a step, and in what is carried."""
    period = rehearsal.period
    runs = [(1, 3 * period + leftover) for leftover in (-1, 0, 1, 2)]
    runs += [(2, 3 * period - 1), (3, 3 * period + 1)] * (len(rehearsal.nest) - 1)
    runs.append((1, _LONG_EPOCH))
    seen = [{len(each.ticks) for each in rehearsal.play(*run)} for run in runs]
    for rule in WAYS_TO_ACCUMULATE:
        expected = (epochs * rule.apply(Sizes(iters=iters, accum=period)) for epochs, iters in runs)
        if seen == [{int(steps)} for steps in expected]:
            return rule
    raise Unclear("steps the optimizer in a pattern that is not known here")


def _read_range(
    found: Found, counted: Formula, loop: Loop, has_epochs: bool, accumulates: bool
) -> None:
    solver, site = found.solver, loop.site
    _start_afresh(found, counted)
    rounds, end = Formula(len, [counted]), _variable_end(counted)
    if has_epochs and solver.asked.epochs:
        trial = solver.twin()
        trial.given[end] = 1000
        if isinstance(rounds_then := trial.setting(rounds), int):
            solver.replace(end, solver.asked.epochs + 1000 - rounds_then)
    value = solver.setting(end, site.file)
    value = value if isinstance(value, Unknown) else solver.setting(rounds, site.file)
    key = keys.EPOCHS if has_epochs else keys.BATCHES if accumulates else keys.STEPS
    found.put(key.name, value, site, name_of(end, key.name), end)
    if key is keys.BATCHES:
        found.put(keys.EPOCHS.name, 1, site)


def _variable_end(counted: Formula) -> Value:
    """The E of `range(E)` or `range(1, int(E) + 1)`."""
    end = counted.operands[:2][-1]
    while isinstance(end, Formula) and end.function in (operator.add, int) and not end.variable:
        end = next((each for each in end.operands[::-1] if each.variable), end.operands[0])
    return end


def _start_afresh(found: Found, counted: Formula) -> None:
    """A first epoch that only a checkpoint may change is that of the whole run."""
    for part in within(counted.operands[0]) if counted.operands[1:] else ():
        if isinstance(part, Either) and found.solver.truth(part) is None:
            known = {arm.value for arm in arms(part) if isinstance(arm, Known)}
            if known in ({0}, {1}):
                found.solver.given[part] = known.pop()
                found.remarks.append("the loop may resume; the plan is of the whole run")


def _read_exits(found: Found, rehearsal: Rehearsal, rule: Rule) -> None:
    solver, limits = found.solver, []
    for event, limit in rehearsal.exits():
        if limit:
            limits.append((event, limit))
        elif isinstance(event.site.node, ast.Break | ast.Return):
            word = event.site.text.split()[0]
            found.remarks.append(f"{word} ({solver.where(event.site)}) may end the loop early")
    if not limits:
        return
    event, limit = limits[0]
    steps = solver.setting(limit, event.site.file)
    if any(solver.setting(other, event.site.file) != steps for _, other in limits):
        raise Unclear("has several limits")
    if steps == math.inf:
        return
    if isinstance(steps, int | float):
        past = _steps_past_limit(found, rehearsal, rule, limits)
        if past and steps != math.ceil(steps):
            raise Unclear("has a limit that is no whole number")
        steps = math.ceil(steps) + past
    found.put(keys.STEPS.name, steps, event.site, name_of(limit, "steps"), limit)
    outer = range_in(rehearsal.nest[0].source)
    if isinstance(found.data.get(keys.EPOCHS.name), Unknown) and outer and limit in within(outer):
        del found.data[keys.EPOCHS.name]  # they were worked out to fit the limit


def _steps_past_limit(
    found: Found, rehearsal: Rehearsal, rule: Rule, limits: Sequence[tuple[Event, Value]]
) -> int:
    """The limit must be one on optimizer steps, give or take the step that passes it."""
    exits, period = [event for event, _ in limits], rehearsal.period

    def excess(epochs: int, steps_each: int, tried: Sequence[int]) -> set[int]:
        return {
            len(performance.ticks) - at
            for at in tried
            for performance in rehearsal.play(
                epochs, steps_each * period, exits=exits, given={limit: at for _, limit in limits}
            )
        }

    has_two_levels = len(rehearsal.nest) == 2
    # Enough epochs for a loop that goes on by a batch in each to make further steps of them.
    epochs_enough = 8 + 2 * period
    past = excess(epochs_enough, 3 if has_two_levels else 12, tried=(4, 5, 7))
    if past in ({-1}, {0}, {1}):
        return past.pop()
    # A break from the inner loop alone ends the run only if it comes in the last epoch.
    if has_two_levels:
        past = excess(2, 6, tried=(7, 8, 9, 10)) | excess(3, 6, tried=(13, 14))
    if has_two_levels and past in ({0}, {1}):
        solver = found.solver
        batches = solver.setting(Formula(len, [solver.loader])) if solver.loader else None
        accum, epochs = found.data.get(keys.ACCUM.name, 1), found.data.get(keys.EPOCHS.name)
        if isinstance(batches, int) and isinstance(accum, int) and isinstance(epochs, int):
            before_last = rule.apply(Sizes(iters=batches, accum=accum)) * (epochs - 1)
            if solver.value(limits[0][1]) <= before_last:
                raise Unclear("goes on for a step an epoch after its limit")
        return past.pop()
    raise Unclear(f"ends early, on {found.solver.where(exits[0].site)}")
