"""Finds the training loops that a script writes out, one for each optimizer that it steps."""

from collections.abc import Iterator, Sequence

from ...sources.python.calls import is_harmless
from ...sources.python.machine import Machine
from ...sources.python.trace import Event, Loop, calls_in
from ...sources.python.values import (
    NONE,
    Formula,
    Opaque,
    Value,
    arms,
    measured,
    parts,
    range_in,
    within,
)
from ...sources.values import Unknown
from ..script import Asked, Gpus, Rows, ScriptedRun
from . import config as keys
from .found import Found
from .habits import Habits
from .loaders import Loader, loader_of, unprepared
from .loop_length import read_length
from .loop_schedule import LIKE_A_SCHEDULER, read_schedule
from .optimizers import arguments_of, is_given, is_optimizer
from .rehearsal import Rehearsal, Unclear
from .sizes import Sized, name_of

_Nest = tuple[Loop, ...]


def has_loop(machine: Machine) -> bool:
    return any(call.called == "step" for call, _, _ in calls_in(machine.trace))


def why_no_loop(machine: Machine) -> str:
    """An optimizer may go into code that is not followed."""
    for call, event, _ in calls_in(machine.trace):
        takes_one = any(is_optimizer(arm) for each in event.arguments.every() for arm in arms(each))
        if takes_one and not is_harmless(call) and not LIKE_A_SCHEDULER.search(call.called):
            where = event.site.place
            return f"{where}: the optimizer goes into {event.site.callee}, which is not followed"
    return ""


def runs_of_loops(machine: Machine, asked: Asked, gpus: Gpus | None) -> Iterator[ScriptedRun]:
    for optimizer, updates in _updates(Sized(machine, asked, gpus)).items():
        made_in = next(
            (loops for call, _, loops in calls_in(machine.trace) if call is optimizer), ()
        )
        nests = [tuple(loop for loop in loops if loop not in made_in) for _, loops in updates]
        if any(nests):
            solver = Sized(machine, asked, gpus)
            solver.optimizers = [optimizer]
            rehearsal = Rehearsal(solver, max(nests, key=len), [event for event, _ in updates])
            yield _run(optimizer, rehearsal, _unusual(optimizer, rehearsal, nests, made_in))


def _updates(solver: Sized) -> dict[Opaque, list[tuple[Event, _Nest]]]:
    """By optimizer. One that other code has made shows by its `zero_grad`."""

    def options(value: Value | None) -> list[Opaque]:
        outer = arms(solver.chosen(value)) if value else []
        inner = (arm for each in outer for arm in arms(unprepared(each, solver)[0]))
        return [each for each in inner if isinstance(each, Opaque) and each.arguments]

    calls = solver.calls()
    cleared = {each for c, _, _ in calls if c.called == "zero_grad" for each in options(c.receiver)}
    found: dict[Opaque, list[tuple[Event, _Nest]]] = {}
    for call, event, loops in calls:
        if call.called in ("step", "optimizer_step"):  # a GradScaler's takes the optimizer
            candidates = (*options(event.arguments.get(0, "optimizer")), *options(call.receiver))
            for each in candidates:
                if is_optimizer(each) or each in cleared:
                    found.setdefault(each, []).append((event, loops))
    return found


def _unusual(
    optimizer: Opaque, rehearsal: Rehearsal, nests: Sequence[_Nest], made_in: _Nest
) -> str:
    """What makes it more than a loop over epochs with one over batches inside it."""
    nest, solver = rehearsal.nest, rehearsal.solver
    if any(not other or other != nest[: len(other)] for other in nests):
        return "is not the only one that steps this optimizer"
    if len(nest) > 2:
        return "has more levels than epochs and batches"
    if made_in and len(nest) == 1:
        return "has a new optimizer for each pass"
    for call, event, loops in solver.calls():
        given = event.arguments
        is_handed = (
            nest[0] in loops and not is_harmless(call) and is_given(optimizer, given, solver)
        )
        if is_handed and any(loader_of(each, solver) for each in given.every()):
            return f"hands its optimizer and a loader to {event.site.callee}, which is not followed"
    return ""


def _run(optimizer: Opaque, rehearsal: Rehearsal, unusual: str) -> ScriptedRun:
    solver, nest, site = rehearsal.solver, rehearsal.nest, rehearsal.updates[0].site
    found, loader = Found(solver), _loader(nest[-1], solver)
    # A lone loop over a range counts steps, or batches.
    is_counted = nest[0].source is None or range_in(nest[0].source)
    has_epochs = len(nest) > 1 or loader is not None or not is_counted
    solver.replace_batch(loader and loader.batch, rehearsal.periods)
    rows = found.take_loader(loader) if loader else _other_batches(found, nest[-1], has_epochs)
    for period in rehearsal.periods[:1]:
        found.work_out(keys.ACCUM.name, period, period.site, name_of(period))
    found.take_optimizer(optimizer)
    try:
        if unusual:
            raise Unclear(unusual)
        habits = Habits(read_length(found, rehearsal, has_epochs))
        found.data[keys.HABITS] = read_schedule(found, rehearsal, optimizer, habits)
    except Unclear as unclear:
        found.hide_length(site, f"the loop around {site.text} {unclear}")
        found.hide_schedule(site, f"the loop {unclear}")
    gpus, is_prepared = solver.gpus, bool(loader and loader.accelerator)
    found.data[keys.TRAINER] = "accelerate" if is_prepared else "torch"
    if gpus and is_prepared and not gpus.is_launched:
        gpus = gpus._replace(number=1)
    if loader and not (loader.is_sharded or is_prepared or loader.hidden_by):
        found.data[keys.SEES_ALL_ROWS] = True
        gpus = gpus if gpus and isinstance(gpus.number, int) else None
    return found.as_run("Accelerate" if is_prepared else "torch", site, rows, gpus)


def _loader(loop: Loop, solver: Sized) -> Loader | None:
    """That which the loop goes through, or whose length it counts to."""
    if loop.source is None:
        return None
    solver.loader = source = solver.chosen(loop.source)
    counted = measured(parts(source)[0]) if range_in(source) and len(parts(source)) == 1 else None
    if counted and loader_of(counted, solver):
        solver.loader = source = solver.chosen(counted)
    return loader_of(source, solver)


def _other_batches(found: Found, loop: Loop, has_epochs: bool) -> Rows:
    why = f"the loop takes its batches from {loop.site.text}, which is no DataLoader made here"
    found.put(keys.BATCH.name, Unknown(why), loop.site, "the batch size")
    source = found.solver.chosen(loop.source or NONE)
    if any(loader_of(each, found.solver) for each in arguments_of(source).every()):
        return Rows(loop.site.place, loop.site.text, is_hidden=True)  # as zip or islice
    if not has_epochs or not (counted := range_in(loop.source)):
        return Rows()
    rows = found.solver.rows(next(filter(None, map(measured, within(counted))), None))
    found.work_out(keys.BATCHES.name, Formula(len, [counted]), loop.site, "the number of batches")
    return rows
