"""A training loop that a script writes out: its loader, its epochs, and when it steps what."""

import ast
import contextlib
import operator
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ...core.clock import CLOCKS, BatchClock, Clock
from ...core.counts import (
    CARRY_BATCHES,
    ROUND_DOWN,
    ROUND_UP,
    SKIP_LEFTOVER,
    STEP_LEFTOVER,
    Rule,
    Sizes,
)
from ...settings.remarks import Code, Problem, Remark, advise
from ...sources.python.calls import is_harmless
from ...sources.python.machine import Machine
from ...sources.python.solving import NotKnown
from ...sources.python.trace import Event, Kind, Loop, events_in
from ...sources.python.values import (
    Either,
    Formula,
    Known,
    Opaque,
    Site,
    Value,
    arms,
    parts,
    within,
)
from ...sources.source import Document
from ...sources.values import PYTHON, KeyPath, Origin, Unknown, Via, Written
from ..run import ANY_LENGTH
from ..script import Asked, Gpus, Rows, Script, ScriptedRun
from ..trainer import Stepping, Trainer
from . import config as keys
from .loaders import Loader, loader_of, unprepared
from .optimizers import arguments_of, call_of, has_own_schedule, is_given, is_optimizer, lr_of
from .rehearsal import Performance, Rehearsal, Unclear
from .sizes import Sized, written

_LARGEST_REHEARSED_PERIOD = 16
_TICKS = ("step", "step_update")
_LEAVES_THE_LR = re.compile(
    r"(load|resume|restore|clip|backward|unscale|scale_loss|get_lr|Prepared)", re.IGNORECASE
)
_MAY_SET_THE_LR = re.compile(r"[Ss]chedul|LR|Warm|__init__")


class Habits(NamedTuple):
    """How this loop differs from its trainer's usual one."""

    per_epoch: Rule = STEP_LEFTOVER
    first_tick: int = 0
    ticks_each_batch: bool = False
    ticks_once: bool = True  # a call, and not once for each process

    def __call__(self, trainer: Trainer) -> Trainer:
        total = ROUND_DOWN if self.per_epoch is CARRY_BATCHES else ROUND_UP
        stepping = Stepping() if self.ticks_once else trainer.stepping
        if self.ticks_each_batch:
            stepping = stepping._replace(ticks_per_step=Rule("A", lambda run: run.accum))
        return trainer._replace(
            note="The script's own loop decides what becomes of an epoch's leftover batches, and"
            " when the scheduler ticks.",
            counting=trainer.counting._replace(per_epoch=self.per_epoch, total=total),
            stepping=stepping._replace(
                first_tick=self.first_tick, each_batch=self.ticks_each_batch
            ),
            with_max_steps=min,
        )


class Keys:
    """Gathers a run's keys, with where each was written."""

    def __init__(self, solver: Sized) -> None:
        self.solver = solver
        self.data: dict[str, Any] = {}
        self.written: dict[KeyPath, Written] = {}
        self.remarks: list[Remark] = []

    def put(
        self, key: str, value: object, site: Site, name: str = "", of: Value | None = None
    ) -> None:
        self.data[key] = value
        self.written[key,] = written(name or key, of, site)

    def work_out(self, key: str, value: Value | None, site: Site, name: str = "") -> Any:
        self.put(key, self.solver.setting(value, site.file), site, name, value)
        return self.data[key]

    def take_loader(self, loader: Loader) -> Rows:
        self.work_out(keys.BATCH.name, loader.batch, loader.site)
        self.work_out(keys.DROP_LAST.name, loader.drop_last, loader.site)
        if loader.hidden_by:
            return Rows(loader.site.place, loader.hidden_by, is_hidden=True)
        return self.solver.rows(loader.dataset)

    def take_optimizer(self, optimizer: Opaque) -> None:
        lr = lr_of(optimizer, self.solver)
        self.solver.replace(lr, self.solver.asked.lr)
        self.work_out(keys.LR.name, lr, arguments_of(optimizer).sites.get("lr", optimizer.site))
        self.put(keys.OPTIMIZER.name, optimizer.called or None, optimizer.site)

    def take_scheduler(self, scheduler: Value) -> None:
        call = call_of(scheduler, self.solver)
        self.put(keys.SCHEDULER, call, scheduler.site, scheduler.site.text.partition("(")[0])
        if isinstance(call, Unknown) and not self.solver.batches:
            stand_in = self.solver.twin()
            stand_in.batches = ANY_LENGTH
            self.data[keys.AT_ANY_LENGTH] = call_of(scheduler, stand_in)

    def as_run(self, framework: str, site: Site, rows: Rows, gpus: Gpus | None) -> ScriptedRun:
        return ScriptedRun(
            keys.READER._replace(framework=framework),
            Document(self.data, PYTHON, written=self.written),
            Script("training loop", site.place, gpus, rows, self.remarks),
        )


def _calls(machine: Machine) -> Iterator[tuple[Opaque, Event, tuple[Loop, ...]]]:
    for event, loops in events_in(machine.trace):
        if event.kind is Kind.CALL and isinstance(event.subject, Opaque):
            yield event.subject, event, loops


def _updates(solver: Sized) -> dict[Opaque, list[tuple[Event, tuple[Loop, ...]]]]:
    """By optimizer. One that other code has made shows by its `zero_grad`."""
    calls = list(_calls(solver.machine))
    cleared = {
        unprepared(call.receiver, solver)[0]
        for call, _, _ in calls
        if call.called == "zero_grad" and call.receiver
    }
    found: dict[Opaque, list[tuple[Event, tuple[Loop, ...]]]] = {}
    for call, event, loops in calls:
        if call.called not in ("step", "optimizer_step") or not solver.happens(event.guards):
            continue
        for each in filter(None, (event.arguments.get(0, "optimizer"), call.receiver)):
            stepped = [
                a for arm in arms(solver.chosen(each)) for a in arms(unprepared(arm, solver)[0])
            ]
            optimizers = [
                a
                for a in stepped
                if isinstance(a, Opaque) and (is_optimizer(a) or (a in cleared and a.arguments))
            ]
            for optimizer in optimizers:
                found.setdefault(optimizer, []).append((event, loops))
            if optimizers:
                break
    return found


def has_loop(machine: Machine) -> bool:
    return any(call.called == "step" for call, _, _ in _calls(machine))


def runs_of_loops(machine: Machine, asked: Asked, gpus: Gpus | None) -> Iterator[ScriptedRun]:
    for optimizer, updates in _updates(Sized(machine, asked, gpus)).items():
        made_in = next((loops for call, _, loops in _calls(machine) if call is optimizer), ())
        nests = [tuple(loop for loop in loops if loop not in made_in) for _, loops in updates]
        if any(nests):
            solver = Sized(machine, asked, gpus)
            solver.optimizers = [optimizer]
            events = [event for event, _ in updates]
            yield _LoopReader(solver, optimizer, events, nests, is_repeated=bool(made_in)).run()


def why_no_loop(machine: Machine) -> str:
    """An optimizer may go into code that is not followed."""
    for call, event, _ in _calls(machine):
        takes_one = any(is_optimizer(arm) for each in event.arguments.every() for arm in arms(each))
        if takes_one and not is_harmless(call) and not _MAY_SET_THE_LR.search(call.called):
            return (
                f"{event.site.place}: the optimizer goes into {call.called}, which is not followed"
            )
    return ""


class _LoopReader:
    def __init__(
        self,
        solver: Sized,
        optimizer: Opaque,
        updates: Sequence[Event],
        nests: Sequence[tuple[Loop, ...]],
        is_repeated: bool,
    ) -> None:
        self.solver = solver
        self.optimizer = optimizer
        self.nests = nests
        self.is_repeated = is_repeated  # an outer loop makes the optimizer anew
        self.nest = max(nests, key=len)
        self.site = updates[0].site
        self.keys = Keys(solver)
        self.rehearsal = Rehearsal(solver, self.nest, updates)
        self.loader: Loader | None = None
        self.habits = Habits()
        self.period = 1
        self.rounds: list[int] = []

    def run(self) -> ScriptedRun:
        rows, found = self._read_batches(), self.keys
        accelerator = self.loader and self.loader.accelerator
        found.data[keys.TRAINER] = "accelerate" if accelerator else "torch"
        found.take_optimizer(self.optimizer)
        try:
            self._read_length()
            self._read_schedule()
            found.data[keys.HABITS] = self.habits
        except Unclear as unclear:
            step = self.site.place.beside(self.solver.machine.file)
            found.data[keys.HABITS] = Unknown(
                f"the steps cannot be counted: the loop around {self.site.text} ({step}) {unclear}"
            )
            found.data.pop(keys.EPOCHS.name, None)
            found.put(keys.SCHEDULER, Unknown(f"{self.site.place}: the loop {unclear}"), self.site)
        gpus = self.solver.gpus
        if gpus and accelerator and not gpus.is_launched:
            gpus = gpus._replace(number=1)
        if self.loader and not (self.loader.is_sharded or accelerator or self.loader.hidden_by):
            found.data[keys.SEES_ALL_ROWS] = True
            gpus = gpus if gpus and isinstance(gpus.number, int) else None
        return found.as_run("Accelerate" if accelerator else "torch", self.site, rows, gpus)

    # The batches

    @property
    def _has_epochs(self) -> bool:
        """A lone loop over a range counts steps."""
        is_counted = self.nest[0].source is None or _range_of(self.nest[0])
        return len(self.nest) > 1 or self.loader is not None or not is_counted

    def _read_batches(self) -> Rows:
        solver, found, inner = self.solver, self.keys, self.nest[-1]
        source = inner.source and solver.chosen(inner.source)
        counted = [_measured(each) for each in parts(source)] if source and _range_of(inner) else []
        if len(counted) == 1 and counted[0] and loader_of(counted[0], solver):  # range(len(loader))
            source = solver.chosen(counted[0])
        solver.loader = source
        self.loader = loader_of(source, solver) if source else None
        periods = self.rehearsal.periods
        solver.replace_batch(self.loader and self.loader.batch, periods)
        rows = found.take_loader(self.loader) if self.loader else self._read_other_batches(inner)
        if periods:
            found.work_out(keys.ACCUM.name, periods[0], periods[0].site, _name_of(periods[0]))
        return rows

    def _read_other_batches(self, inner: Loop) -> Rows:
        why = f"the loop takes its batches from {inner.site.text}, which is no DataLoader made here"
        self.keys.put(keys.BATCH.name, Unknown(why), inner.site, "the batch size")
        if not self._has_epochs or not (counted := _range_of(inner)):
            return Rows()
        lengths = list(filter(None, map(_measured, within(counted))))
        rows = self.solver.rows(lengths[0] if lengths else None)
        batches = self.solver.setting(Formula(len, [counted]), inner.site.file)
        self.keys.put(keys.BATCHES.name, batches, inner.site, "the number of batches")
        return rows

    # The length

    def _read_length(self) -> None:
        self._require_usual_nest()
        self.rehearsal.require_repeating(self.rehearsal.updates)
        self._rehearse_updates()
        outer = self.nest[0]
        if counted := _range_of(outer) if len(self.nest) > 1 or not self._has_epochs else None:
            self._read_range(counted, outer)
        elif len(self.nest) == 1 and self._has_epochs:
            self.keys.put(keys.EPOCHS.name, 1, outer.site)
        limit = self._read_exits()
        if not self.keys.data.keys() & {keys.EPOCHS.name, keys.STEPS.name} and limit is None:
            why = Unknown(f"the loop on {outer.site.text} is no range")
            self.keys.put(keys.EPOCHS.name, why, outer.site, "the number of epochs")

    def _require_usual_nest(self) -> None:
        if any(nest != self.nest[: len(nest)] for nest in self.nests):
            raise Unclear("is not the only one that steps this optimizer")
        if len(self.nest) > 2:
            raise Unclear("has more levels than epochs and batches")
        if self.is_repeated and len(self.nest) == 1:
            raise Unclear("has a new optimizer for each pass")
        for call, event, loops in _calls(self.solver.machine):
            is_inside = self.nest[0] in loops and not is_harmless(call)
            if is_inside and self._takes_optimizer(call, event):
                if any(loader_of(each, self.solver) for each in event.arguments.every()):
                    raise Unclear(
                        f"hands its optimizer and a loader to {call.called}, which is not followed"
                    )

    def _rehearse_updates(self) -> None:
        period = self.keys.data.get(keys.ACCUM.name, 1)
        is_small = isinstance(period, int) and 0 < period <= _LARGEST_REHEARSED_PERIOD
        self.period = period if is_small else 3
        batches, epochs = 3 * self.period - 1, len(self.nest)
        self.rounds = [epochs, batches][-epochs:]
        counts = {len(each.ticks) for each in self.rehearsal.play(self.period, self.rounds)}
        sizes = Sizes(iters=batches, accum=self.period)
        for rule in (STEP_LEFTOVER, SKIP_LEFTOVER, CARRY_BATCHES):
            if counts == {int(rule.apply(sizes) * epochs)}:
                self.habits = Habits(per_epoch=rule)
                return
        raise Unclear("steps the optimizer in a pattern that is not known here")

    def _read_range(self, counted: Formula, outer: Loop) -> None:
        solver, found = self.solver, self.keys
        self._start_afresh(counted)
        rounds, end = Formula(len, [counted]), _variable_end(counted)
        if self._has_epochs and solver.asked.epochs:
            trial = solver.twin()
            trial.given[end] = 1000
            if isinstance(shift := trial.setting(rounds), int):
                solver.replace(end, solver.asked.epochs + 1000 - shift)
        value = solver.setting(end, outer.site.file)
        value = value if isinstance(value, Unknown) else solver.setting(rounds, outer.site.file)
        if self._has_epochs:
            found.put(keys.EPOCHS.name, value, outer.site, _name_of(end, "epochs"), end)
        elif self.rehearsal.periods:
            found.put(keys.BATCHES.name, value, outer.site, _name_of(end, "batches"), end)
            found.put(keys.EPOCHS.name, 1, outer.site)
        else:
            found.put(keys.STEPS.name, value, outer.site, _name_of(end, "steps"), end)
            found.put(keys.ACCUM.name, Unknown("the loop does not show it"), outer.site)

    def _start_afresh(self, counted: Formula) -> None:
        """A first epoch that only a checkpoint may change is that of the whole run."""
        for part in within(counted):
            if (
                isinstance(part, Either)
                and part in within(counted.operands[0])
                and counted.operands[1:]
            ):
                known = [arm for arm in arms(part) if isinstance(arm, Known)]
                if self.solver.truth(part) is None and {arm.value for arm in known} in ({0}, {1}):
                    self.solver.given[part] = known[0].value
                    self.keys.remarks.append("the loop may resume; the plan is of the whole run")

    def _read_exits(self) -> object:
        exits = list(self.rehearsal.exits())
        for event, limit in exits:
            if limit is None and isinstance(event.site.node, ast.Break | ast.Return):
                where = event.site.place.beside(self.solver.machine.file)
                self.keys.remarks.append(
                    f"{event.site.text.split()[0]} ({where}) may end the loop early"
                )
        limits = [limit for _, limit in exits if limit]
        if not limits:
            return None
        first = next(event for event, limit in exits if limit)
        steps = self.solver.setting(limits[0], first.site.file)
        if any(self.solver.setting(limit, first.site.file) != steps for limit in limits):
            raise Unclear("has several limits")
        if isinstance(steps, int | float):
            steps = self._steps_at_limit(steps, [event for event, limit in exits if limit], limits)
        if steps is not None:
            self.keys.put(
                keys.STEPS.name, steps, first.site, _name_of(limits[0], "steps"), limits[0]
            )
        epochs = self.keys.data.get(keys.EPOCHS.name)
        if (
            isinstance(steps, int)
            and isinstance(epochs, Unknown)
            and "depends on the" in epochs.reason
        ):
            del self.keys.data[keys.EPOCHS.name]  # they were worked out to fit the steps
        return steps

    def _steps_at_limit(
        self, limit: float, exits: Sequence[Event], limits: Sequence[Value]
    ) -> int | None:
        """The limit must be one on optimizer steps, give or take the step that passes it."""

        def overshoots(epochs: int, batches: int, tried: Sequence[int]) -> set[int]:
            rounds = [epochs, batches][-len(self.nest) :]
            return {
                len(each.ticks) - at
                for at in tried
                for each in self.rehearsal.play(
                    self.period, rounds, exits=exits, given=dict.fromkeys(limits, at)
                )
            }

        if limit == float("inf"):
            return None
        beyond = overshoots(
            8, 9 * self.period if len(self.nest) == 1 else 3 * self.period, (4, 5, 7)
        )
        if beyond in ({-1}, {0}, {1}):
            return int(limit) + beyond.pop()
        # A break from the inner loop alone ends the run only if it comes in the last epoch.
        beyond = overshoots(2, 5 * self.period, (6, 8))
        if beyond in ({0}, {1}) and len(self.nest) == 2:
            with contextlib.suppress(NotKnown, TypeError, KeyError):
                sizes = Sizes(
                    iters=self.solver.length(self.solver.loader or self.optimizer),
                    accum=self.keys.data.get(keys.ACCUM.name, 1),
                )
                before_last = self.habits.per_epoch.apply(sizes) * (
                    self.keys.data[keys.EPOCHS.name] - 1
                )
                if limit <= before_last:
                    raise Unclear("goes on for a step an epoch after its limit")
            return int(limit) + beyond.pop()
        raise Unclear(f"ends early, on {exits[0].site.place.beside(self.solver.machine.file)}")

    # The schedule

    def _read_schedule(self) -> None:
        solver, found = self.solver, self.keys
        calls = [
            (call, event)
            for call, event, _ in _calls(solver.machine)
            if solver.happens(event.guards)
        ]
        ticks: dict[Value, list[Event]] = {}
        for call, event in calls:
            stepped = unprepared(call.receiver, solver)[0] if call.receiver else call
            for each in arms(stepped) if call.called in _TICKS else ():
                if is_given(self.optimizer, arguments_of(each), solver):
                    ticks.setdefault(each, []).append(event)
        if meddler := self._meddler(calls, list(ticks)):
            found.put(keys.SCHEDULER, Unknown(meddler), self.site)
        elif len(ticks) > 1:
            places = " and ".join(
                each.site.place.beside(solver.machine.file) for each in list(ticks)[:2]
            )
            found.put(
                keys.SCHEDULER,
                Unknown(f"{self.site.place}: the schedulers of {places} may both be stepped"),
                self.site,
            )
        elif ticks:
            ((scheduler, events),) = ticks.items()
            found.take_scheduler(scheduler)
            try:
                self._read_clock(scheduler, events)
            except Unclear as unclear:
                if not isinstance(found.data[keys.SCHEDULER], Unknown):
                    found.data[keys.SCHEDULER] = Unknown(
                        f"{events[0].site.place}: {events[0].site.text} {unclear}"
                    )
                found.data.pop(keys.AT_ANY_LENGTH, None)
        elif idle := next(
            (
                c
                for c, e in calls
                if self._takes_optimizer(c, e) and _MAY_SET_THE_LR.search(c.called)
            ),
            None,
        ):
            self._never_stepped(idle)

    def _takes_optimizer(self, call: Opaque, event: Event) -> bool:
        return is_given(self.optimizer, event.arguments, self.solver) and not any(
            event is each for each in self.rehearsal.updates
        )

    def _meddler(self, calls: Sequence[tuple[Opaque, Event]], stepped: Sequence[Value]) -> str:
        """Code other than a known scheduler that may set the LR."""
        if has_own_schedule(self.optimizer):
            return f"{self.optimizer.site.place}: {self.optimizer.called} has a schedule of its own"
        for event, _ in events_in(self.solver.machine.trace):
            is_lr = event.kind is Kind.STORE and getattr(event.subject, "key", "") == "lr"
            if is_lr and isinstance(event.subject, Opaque) and self.solver.happens(event.guards):
                if any(
                    getattr(each, "key", "") == "param_groups" for each in event.subject.lineage()
                ):
                    return f"{event.site.place}: the script sets the LR by itself"
        for call, event in calls:
            is_handed = self._takes_optimizer(call, event) or any(
                is_given(each, event.arguments, self.solver) for each in stepped
            )
            is_scheduler = call in stepped or (call.called_path and is_harmless(call))
            is_aside = (
                is_scheduler
                or _LEAVES_THE_LR.search(call.called)
                or (is_harmless(call) and call.called != "__init__")
            )
            if is_handed and call.called == "__init__":
                return (
                    f"{event.site.place}: the curve of the script's own scheduler is not known here"
                )
            if is_handed and not is_aside:
                return f"{event.site.place}: {event.site.text.partition('(')[0]} is not followed, and may set the LR"
        return ""

    def _never_stepped(self, scheduler: Opaque) -> None:
        place, name = scheduler.site.place, scheduler.called
        origin = Origin(name, Via.KEY, PYTHON).as_written(Written(name, PYTHON, place))
        self.keys.put(keys.SCHEDULER, Unknown(f"{place}: {name} is never stepped"), scheduler.site)
        message = f"{name} is made but never stepped, so the LR stays at its first value."
        fix = advise("call its step() in the loop, or remove it")
        self.keys.remarks.append(Problem(Code.DECAY_UNFINISHED, message, [fix], origin, "idle"))

    def _read_clock(self, scheduler: Value, events: Sequence[Event]) -> None:
        if getattr(scheduler, "called_path", "").startswith("timm."):  # it heeds one of two methods
            by_updates = (
                self.solver.setting(arguments_of(scheduler).keywords.get("t_in_epochs")) is False
            )
            events = [
                each
                for each in events
                if (getattr(each.subject, "called", "") == "step_update") == by_updates
            ]
        inside = [
            event for event, loops in events_in(self.nest[0].body) if set(loops) <= set(self.nest)
        ]
        if not events or not all(any(event is each for each in inside) for event in events):
            raise Unclear("is not in the training loop itself")
        self.rehearsal.require_repeating(events)
        performances = self.rehearsal.play(self.period, self.rounds, events)
        if len(performances) != 1:
            raise Unclear("runs under a condition that only run time decides")
        (performance,) = performances
        clock = self._clock_of(performance)
        receiver = getattr(events[0].subject, "receiver", scheduler)
        accelerator = unprepared(receiver, self.solver)[1]
        self.habits = self.habits._replace(
            first_tick=clock.offset,
            ticks_each_batch=isinstance(clock, BatchClock),
            ticks_once=accelerator is None or performance.was_told,
        )
        self.keys.data[keys.INTERVAL.name] = clock.interval
        site = events[0].site
        name = f"{site.text.partition('(')[0]}()"
        self.keys.written[keys.INTERVAL.name,] = Written(name, keys.PLACEMENT, site.place)

    def _clock_of(self, performance: Performance) -> Clock:
        batches = self.rounds[-1]
        per_epoch = self.habits.per_epoch.apply(Sizes(iters=batches, accum=self.period))
        intervals = ("step", "epoch") if len(self.nest) > 1 else ("step",)
        clocks = [CLOCKS[name](1, per_epoch, offset) for offset in (0, 1, -1) for name in intervals]
        clocks += [BatchClock(self.period, per_epoch, offset, batches) for offset in (0, 1)]
        for clock in [*clocks, CLOCKS["fraction"](1, per_epoch)]:
            expected = map(clock.tick, range(len(performance.ticks)))
            if all(abs(a - b) < 1e-9 for a, b in zip(expected, performance.ticks, strict=True)):
                if performance.was_stepped:
                    return clock
        raise Unclear("ticks in a pattern that is not known here")


def _measured(value: Value) -> Value | None:
    """The x of `len(x)`."""
    return value.operands[0] if isinstance(value, Formula) and value.function is len else None


def _range_of(loop: Loop) -> Formula | None:
    source = loop.source
    return source if isinstance(source, Formula) and source.function is range else None


def _variable_end(counted: Formula) -> Value:
    """The E of `range(E)` or `range(1, int(E) + 1)`."""
    end = counted.operands[:2][-1]
    while isinstance(end, Formula) and end.function in (operator.add, int) and not end.variable:
        end = next((each for each in end.operands[::-1] if each.variable), end.operands[0])
    return end


def _name_of(value: Value, otherwise: str = "") -> str:
    return value.variable.name if value.variable else otherwise
