"""Which scheduler a script's loop steps, and on which clock."""

import re
from collections.abc import Sequence

from ...core.clock import CLOCKS, BatchClock, Clock
from ...core.counts import Sizes
from ...settings.remarks import Code, Problem, advise
from ...sources.python.calls import is_harmless
from ...sources.python.trace import Event, Kind, Loop, events_in
from ...sources.python.values import Opaque, Site, Value, arms
from ...sources.values import PYTHON, Origin, Unknown, Via, Written
from . import config as keys
from .found import Found
from .habits import Habits
from .loaders import unprepared
from .optimizers import arguments_of, has_own_schedule, is_given, is_optimizer, is_optimizer_like
from .rehearsal import Performance, Rehearsal, Ticks, Unclear
from .sizes import Sized

_TICKS = ("step", "step_update")
_LEAVES_THE_LR = re.compile(
    r"load|resume|restore|clip|backward|unscale|scale_loss|get_lr|^step$", re.IGNORECASE
)
_SETS_FIRST_LR = re.compile(r"Linear|Constant|Cycl|Lambda|Sequential|Chained|[Ww]arm[Uu]p")
LIKE_A_SCHEDULER = re.compile(r"[Ss]chedul|LR|Warm|__init__")


def stepped_schedulers(optimizer: Opaque, solver: Sized) -> dict[Value, list[Event]]:
    """Each with the calls that step it."""
    found: dict[Value, list[Event]] = {}
    for call, event, _ in solver.calls():
        if call.called in _TICKS and call.receiver:
            for each in arms(unprepared(call.receiver, solver)[0]):
                if is_given(optimizer, arguments_of(each), solver):
                    found.setdefault(each, []).append(event)
    return found


def other_hand(
    optimizer: Opaque, schedulers: Sequence[Value], solver: Sized, but: Event | None = None
) -> tuple[Site, str] | None:
    """Code that may set the LR, besides these schedulers."""
    if has_own_schedule(optimizer):
        return optimizer.site, f"{optimizer.called} has a schedule of its own"
    for event, _ in events_in(solver.machine.trace):
        if event.kind is Kind.STORE and isinstance(event.subject, Opaque) and event is not but:
            if _sets_lr(event) and solver.happens(event.guards):
                return event.site, "the script sets the LR by itself"
            if event.subject.parent in schedulers and solver.happens(event.guards):
                return event.site, "the script changes its scheduler"
    for call, event, _ in solver.calls():
        if _may_set_lr_of_group(call):
            return event.site, "the script sets the LR by itself"
        if not any(is_given(each, event.arguments, solver) for each in (optimizer, *schedulers)):
            continue
        if call.called == "__init__":
            return event.site, "the curve of the script's own scheduler is not known here"
        if not (call in schedulers or is_harmless(call) or _LEAVES_THE_LR.search(call.called)):
            return event.site, f"{event.site.callee} is not followed, and may set the LR"
    return None


def _sets_lr(event: Event) -> bool:
    if event.kind is not Kind.STORE or not isinstance(event.subject, Opaque):
        return False
    path = [each.key for each in event.subject.lineage() if isinstance(each, Opaque)]
    return path[0] == "lr" and "param_groups" in path


def _only_write(optimizer: Opaque, solver: Sized) -> Event | None:
    """That sets the LR of all this optimizer's groups, or of its first."""
    events = (event for event, _ in events_in(solver.machine.trace) if _sets_lr(event))
    writes = [event for event in events if solver.happens(event.guards)]
    if len(writes) != 1 or len(path := list(writes[0].call.lineage())) < 4:
        return None
    _, group, groups, owner, *_ = path
    is_first = isinstance(key := getattr(group, "key", None), Loop) or key == 0
    is_ours = (
        getattr(groups, "key", None) == "param_groups" and unprepared(owner, solver)[0] is optimizer
    )
    return writes[0] if is_first and is_ours else None


def _read_by_hand(
    found: Found, rehearsal: Rehearsal, optimizer: Opaque, write: Event, habits: Habits
) -> Habits:
    from .by_hand import ByHand

    try:
        _require_in_loop(rehearsal, [write])
        by_hand = ByHand(write, optimizer, rehearsal)
        clock, _ = _played_clock(rehearsal, {id(write): by_hand.count}, habits, by_hand.start)
    except Unclear as unclear:
        found.hide_schedule(write.site, f"the script sets the LR by itself, and that {unclear}")
        return habits
    found.take_call(by_hand.call, write.site, "the LR that the loop sets")
    found.data[keys.INTERVAL.name] = clock.interval
    found.written[keys.INTERVAL.name,] = Written("this line", keys.PLACEMENT, write.site.place)
    return habits._replace(first_tick=clock.offset, ticks_each_batch=isinstance(clock, BatchClock))


def _may_set_lr_of_group(call: Opaque) -> bool:
    def is_group(value: Value | None) -> bool:
        lineage = value.lineage() if isinstance(value, Opaque) else ()
        keys = [each.key for each in lineage if isinstance(each, Opaque)]
        return "param_groups" in keys[:2]

    if call.called == "update" and is_group(call.receiver):
        return True
    is_sure = is_harmless(call) or _LEAVES_THE_LR.search(call.called)
    return not is_sure and any(map(is_group, arguments_of(call).every()))


def _why_not_alone(scheduler: Value, optimizer: Opaque, rehearsal: Rehearsal) -> str:
    """Merely making a scheduler sets the LR, and a new one starts its count again."""
    solver = rehearsal.solver
    parts = [scheduler]
    for other in reversed(made_schedulers(optimizer, solver)):
        if any(is_given(other, arguments_of(each), solver) for each in parts):
            parts.append(other)
        elif other is not scheduler and _SETS_FIRST_LR.search(other.called):
            return f"{other.called} ({solver.where(other.site)}) also sets this optimizer's LR"
    is_remade = any(c is scheduler and rehearsal.nest[0] in loops for c, _, loops in solver.calls())
    return "the scheduler is made anew within the loop" if is_remade else ""


def made_schedulers(optimizer: Opaque, solver: Sized) -> list[Opaque]:
    return [
        call
        for call, event, _ in solver.calls()
        if LIKE_A_SCHEDULER.search(call.called) and is_given(optimizer, event.arguments, solver)
    ]


def read_schedule(found: Found, rehearsal: Rehearsal, optimizer: Opaque, habits: Habits) -> Habits:
    solver = found.solver
    stepped = stepped_schedulers(optimizer, solver)
    write = None if made_schedulers(optimizer, solver) else _only_write(optimizer, solver)
    if other := other_hand(optimizer, list(stepped), solver, but=None if stepped else write):
        found.hide_schedule(*other)
    elif write and not stepped:
        return _read_by_hand(found, rehearsal, optimizer, write, habits)
    elif len(stepped) > 1:
        first, second, *_ = stepped
        why = f"this scheduler and that of {solver.where(second.site)} may both be stepped"
        found.hide_schedule(first.site, why)
    elif stepped:
        ((scheduler, events),) = stepped.items()
        if why := _why_not_alone(scheduler, optimizer, rehearsal):
            found.hide_schedule(scheduler.site, why)
            return habits
        found.take_scheduler(scheduler)
        try:
            return _read_clock(found, rehearsal, _heeded(scheduler, events, solver), habits)
        except Unclear as unclear:
            if keys.AT_ANY_LENGTH in found.data and isinstance(
                found.data[keys.AT_ANY_LENGTH], Unknown
            ):
                return habits  # its curve is not known anyway, which is the better reason
            found.hide_schedule(events[0].site, f"{events[0].site.text} {unclear}")
    elif idle := made_schedulers(optimizer, solver):
        _never_stepped(found, idle[-1])
    elif doubt := _hidden_scheduler(optimizer, solver):
        found.hide_schedule(*doubt)
    return habits


def _hidden_scheduler(optimizer: Opaque, solver: Sized) -> tuple[Site, str] | None:
    """That no scheduler is seen to take the optimizer does not yet make its LR constant."""
    if not is_optimizer(optimizer):
        return optimizer.site, f"{optimizer.site.callee} is not followed, and may set the LR"
    for call, event, _ in solver.calls():
        if call.called in _TICKS and "sched" in event.site.callee.lower():
            given = arguments_of(unprepared(call.receiver or call, solver)[0]).every()
            if not any(is_optimizer_like(each, solver) for each in given):
                return event.site, f"what {event.site.callee}() steps is not followed"
    return None


def _never_stepped(found: Found, scheduler: Opaque) -> None:
    name = scheduler.called
    found.hide_schedule(scheduler.site, f"{name} is never stepped")
    if scheduler.called_path.startswith(("torch.", "transformers.", "timm.")):
        origin = Origin(name, Via.KEY, PYTHON).as_written(
            Written(name, PYTHON, scheduler.site.place)
        )
        message = f"{name} is made but never stepped, so the LR stays at its first value."
        fix = advise("call its step() in the loop, or remove it")
        found.remarks.append(Problem(Code.DECAY_UNFINISHED, message, [fix], origin, "idle"))


def _heeded(scheduler: Value, events: Sequence[Event], solver: Sized) -> Sequence[Event]:
    """timm's schedulers heed either `step` or `step_update`."""
    if not isinstance(scheduler, Opaque) or not scheduler.called_path.startswith("timm."):
        return events
    in_epochs = solver.setting(arguments_of(scheduler).keywords.get("t_in_epochs")) is not False
    return [event for event in events if (event.call.called == "step") == in_epochs]


def _require_in_loop(rehearsal: Rehearsal, events: Sequence[Event]) -> None:
    if not events or not all(map(rehearsal.includes, events)):
        raise Unclear("is not in the training loop itself")
    rehearsal.require_repeating(events)


def _played_clock(
    rehearsal: Rehearsal, ticks: Ticks, habits: Habits, start: float | None = None
) -> tuple[Clock, Performance]:
    """`start` is the count that stands for tick 0, where no scheduler counts from 0 by itself."""
    # An epoch with leftover batches and one without: a clock may fit only one of them by chance.
    sizes = (3 * rehearsal.period - 1, 4 * rehearsal.period)
    played = {batches: _performance(rehearsal, batches, ticks, start) for batches in sizes}
    for clocks in zip(*(_clocks(rehearsal, habits, batches) for batches in sizes), strict=True):
        if all(map(_fits, clocks, played.values())):
            return clocks[0], played[sizes[0]]
    raise Unclear("comes in a pattern that is not known here")


def _performance(
    rehearsal: Rehearsal, batches: int, ticks: Ticks, start: float | None
) -> Performance:
    performances = rehearsal.play(len(rehearsal.nest), batches, ticks)
    if len(performances) != 1:
        raise Unclear("runs under a condition that only run time decides")
    (performance,) = performances
    if start is not None:
        early, later = performance.updates_before_told, performance.ticks
        ticked = (*[0] * early, *(tick - start for tick in later[early:]))
        performance = performance._replace(ticks=ticked)
    return performance


def _read_clock(
    found: Found, rehearsal: Rehearsal, events: Sequence[Event], habits: Habits
) -> Habits:
    _require_in_loop(rehearsal, events)
    ticks = {id(event): event.arguments.get(0, "epoch", "num_updates") for event in events}
    clock, performance = _played_clock(rehearsal, ticks, habits)
    site = events[0].site
    _, accelerator = unprepared(events[0].call.receiver or events[0].call, found.solver)
    if accelerator and isinstance(clock, BatchClock):
        raise Unclear("advances for each batch and each process")
    found.data[keys.INTERVAL.name] = clock.interval
    found.written[keys.INTERVAL.name,] = Written(f"{site.callee}()", keys.PLACEMENT, site.place)
    return habits._replace(
        first_tick=clock.offset,
        ticks_each_batch=isinstance(clock, BatchClock),
        ticks_once=accelerator is None or performance.was_told,
    )


def _clocks(rehearsal: Rehearsal, habits: Habits, batches: int) -> list[Clock]:
    """An offset of 1 is a tick before the first step, and one of -1 a tick that lags."""
    period = rehearsal.period
    per_epoch = habits.per_epoch.apply(Sizes(iters=batches, accum=period))
    intervals = ("step", "epoch")[: len(rehearsal.nest)]
    return [
        *(CLOCKS[name](1, per_epoch, offset) for offset in (0, 1, -1) for name in intervals),
        *(BatchClock(period, per_epoch, offset, batches) for offset in (0, 1)),
        CLOCKS["fraction"](1, per_epoch),
    ]


def _fits(clock: Clock, performance: Performance) -> bool:
    gaps = (abs(clock.tick(step) - tick) for step, tick in enumerate(performance.ticks))
    return performance.was_stepped and all(gap < 1e-9 for gap in gaps)
