"""Plays a training loop's conditions over a few small epochs, to see when it steps what.

Real loops say "every k batches" in many ways. Rather than know them all, this works out the
script's own conditions for each batch, and compares the result with the known ways of counting.
That is sound only for conditions that repeat, so any other use of a counter is refused.
"""

import operator
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from ...sources.python.solving import NotKnown, remainder
from ...sources.python.trace import Carried, Event, Guard, Kind, Loop, events_in
from ...sources.python.values import (
    Either,
    Formula,
    Opaque,
    Value,
    arms,
    measured,
    parts,
    plain,
    within,
)
from ...sources.values import NOTHING
from .sizes import Sized

_MOST_OPEN_CONDITIONS = 6
_LARGEST_PERIOD = 16
_COUNTER = re.compile(r"^n$|step|iter|seen")
_COMPARISONS = (operator.eq, operator.lt, operator.le, operator.gt, operator.ge)


class Unclear(Exception):
    """The loop does something that is not followed. The message says what."""


class Performance(NamedTuple):
    ticks: tuple[float, ...]  # of the scheduler, at each update
    was_stepped: bool = False
    was_told: bool = False  # its tick, rather than left to count its calls
    first_told: float | None = None
    updates_before_told: int = 0


Ticks = Mapping[int, Value | None]  # by the event's id: the count that it gives, if it gives one


class _Leave(Exception):
    def __init__(self, loop: object) -> None:
        self.loop = loop


class Rehearsal:
    def __init__(self, solver: Sized, nest: Sequence[Loop], updates: Sequence[Event]) -> None:
        """`nest` are the loops around the updates, the outermost first."""
        self.solver = solver
        self.nest = nest
        self.updates = updates
        self._outer = {guard.condition for guard in nest[0].guards}
        self._symbols = {symbol for loop in nest for symbol in (loop.index, *loop.carried)}
        self.periods = [
            part.operands[1]
            for condition in self._conditions(updates)
            for part in within(condition)
            if isinstance(part, Formula) and part.function is remainder and self.counts(part)
        ]

    @property
    def period(self) -> int:
        """The accumulation to play with: a large one makes the same pattern as a small one."""
        real = self.solver.setting(self.periods[0]) if self.periods else 1
        return real if isinstance(real, int) and 0 < real <= _LARGEST_PERIOD else 3

    def includes(self, event: Event) -> bool:
        return any(
            each is event and all(loop in self.nest or _is_over_groups(loop) for loop in loops)
            for each, loops in events_in(self.nest[0].body)
        )

    def guards_of(self, item: Event | Loop) -> list[Guard]:
        return [guard for guard in item.guards if guard.condition not in self._outer]

    def _conditions(self, events: Iterable[Event]) -> list[Value]:
        return [guard.condition for event in events for guard in self.guards_of(event)]

    def counts(self, value: Value) -> bool:
        """Whether it depends on how far the loop has come."""
        return any(part in self._symbols for part in within(value))

    def _counts_batches(self, value: Value) -> bool:
        inner = self.nest[-1]
        return any(part is inner.index or part in inner.carried for part in within(value))

    def _measures_progress(self, condition: Value) -> bool:
        """As a count of samples or tokens does. A mean, such as a loss, is told by its division."""
        if not isinstance(condition, Formula) or condition.function not in _COMPARISONS:
            return False
        for counter, limit in (condition.operands, condition.operands[::-1]):
            terms = list(_terms(counter))
            symbols = (term for term in terms if term in self._symbols)
            grows = any(_grows(each) and not self._is_patience(each) for each in symbols)
            is_mean = any(getattr(term, "function", None) is operator.truediv for term in terms)
            grows |= any(map(_is_foreign_counter, terms))
            if grows and not is_mean and not self.counts(limit):
                return True
        return False

    def _is_patience(self, symbol: Value) -> bool:
        """A count of the rounds in which something happened that only run time decides."""
        if not isinstance(symbol, Carried) or not self._is_counter(symbol):
            return False
        choices = [part.condition for part in within(symbol.next) if isinstance(part, Either)]
        return bool(self._open_conditions(choices))

    def _stage(self, period: int, batches: int) -> Sized:
        stage = self.solver.twin()
        stage.batches = batches
        stage.given |= dict.fromkeys(self.periods, period)
        return stage

    def _open_conditions(self, conditions: Iterable[Value]) -> list[Value]:
        """Those that depend on the data or the machine, as a test for a NaN loss does."""
        stage = self._stage(period=2, batches=5)
        counters = [s for s in self._symbols if not isinstance(s, Carried) or self._is_counter(s)]
        stage.given |= dict.fromkeys(counters, 1)
        simple = (each for condition in conditions for each in _simple_conditions(condition))
        return list(dict.fromkeys(each for each in simple if stage.truth(each) is None))

    def _is_counter(self, symbol: Carried, depth: int = 0) -> bool:
        """A number that is only ever set to, or changed by, known numbers."""
        stage = self.solver.twin()
        stage.given |= dict.fromkeys(self._symbols, 1)
        outcomes = [*_outcomes(symbol.next), *_outcomes(symbol.first)]
        if any(stage.truth(each) is None for each in outcomes):
            return False
        others = {part for each in outcomes for part in within(each) if isinstance(part, Carried)}
        return depth > 2 or all(self._is_counter(each, depth + 1) for each in others - {symbol})

    def require_repeating(self, events: Sequence[Event]) -> None:
        periods = {repr(self.solver.setting(each)) for each in self.periods}
        open_ones = self._open_conditions(self._conditions(events))

        def repeats(value: Value) -> bool:
            if isinstance(value, Formula) and self.counts(value):
                if value.function is remainder:
                    is_period = {repr(self.solver.setting(value.operands[1]))} == periods
                    return is_period and self._counts_batches(value)
                if value.function in _COMPARISONS and any(map(self._is_length, within(value))):
                    return True
            if value in open_ones:
                is_counted = any(term in self._symbols and _grows(term) for term in _terms(value))
                return not (is_counted or self._measures_progress(value) or _picks_batches(value))
            return value not in self._symbols and all(map(repeats, parts(value)))

        for condition in self._conditions(events):
            if not repeats(condition):
                raise Unclear(f"depends on {condition.site.text} ({self._line(condition)})")

    def _is_length(self, value: Value) -> bool:
        return (
            bool(whole := measured(value))
            and self.solver.chosen(whole or value) is self.solver.loader
        )

    def _line(self, value: Value) -> str:
        return self.solver.where(value.site)

    def play(
        self,
        epochs: int,
        batches: int,
        ticks: Ticks = NOTHING,
        exits: Sequence[Event] = (),
        given: Mapping[Value, object] | None = None,
    ) -> set[Performance]:
        """One for each way in which the open conditions may fall, if it trains at all."""
        ticking = (event for event, _ in events_in(self.nest[0].body) if id(event) in ticks)
        events = [*self.updates, *ticking, *exits]
        open_ones = self._open_conditions(self._conditions(events))
        if len(open_ones) > _MOST_OPEN_CONDITIONS:
            raise Unclear("depends on too many conditions that only run time decides")
        performances, rounds = set(), [epochs, batches][-len(self.nest) :]
        for truths in product((False, True), repeat=len(open_ones)):
            stage = self._stage(self.period, batches)
            stage.given |= {**(given or {}), **dict(zip(open_ones, truths, strict=True))}
            play = _Play(self, stage, rounds, ticks, exits)
            try:
                play.loop(self.nest[0])
            except NotKnown as unknown:
                raise Unclear(
                    f"depends on {unknown.value.site.text} ({self._line(unknown.value)})"
                ) from None
            performances.add(play.performance._replace(ticks=tuple(play.ticks)))
        return {each for each in performances if each.ticks}

    def exits(self) -> Iterator[tuple[Event, Value | None]]:
        """Each way out of the loops, with its limit if it is a counter's, or else None."""
        for event, _ in events_in(self.nest[0].body):
            if event.kind is not Kind.EXIT or event.subject not in self.nest:
                continue
            conditions = self._conditions([event])
            if not self.solver.happens(event.guards):
                continue
            counted = [
                part for each in conditions for part in within(each) if isinstance(part, Carried)
            ]
            feeding = [
                part.condition
                for each in counted
                for part in within(each.next)
                if isinstance(part, Either)
            ]
            is_own = set(self._open_conditions(conditions + feeding)) - set(
                self._open_conditions(self._conditions(self.updates))
            )
            limits = [limit for each in conditions for limit in self._limits(each)]
            if limits and not (is_own and not any(map(self._is_open_limit, limits))):
                yield event, limits[-1]
            elif is_own and not any(self._measures_progress(c) or _is_size(c) for c in is_own):
                yield event, None
            else:
                raise Unclear(f"ends early, on {self.solver.where(event.site)}")

    def _is_open_limit(self, limit: Value) -> bool:
        """A number of steps that is not known, as against a patience or a best loss."""
        name = limit.variable.name if limit.variable else limit.site.text
        return self.solver.truth(limit) is None and any(word in name for word in ("step", "iter"))

    def _limits(self, condition: Value) -> Iterator[Value]:
        """What a counter is compared with, unless that only marks an epoch's last batch."""
        for part in _simple_conditions(condition):
            if not isinstance(part, Formula) or part.function not in _COMPARISONS:
                continue
            for counter, limit in (part.operands, part.operands[::-1]):
                terms = [term for each in _outcomes(counter) for term in _terms(each)]
                is_periodic = any(getattr(term, "function", None) is remainder for term in terms)
                is_last = self.nest[-1].index in terms and self._is_epoch_length(limit)
                if self.counts(counter) and not (self.counts(limit) or is_periodic or is_last):
                    yield limit

    def _is_epoch_length(self, limit: Value) -> bool:
        stage = self._stage(period=2, batches=1000)
        return stage.setting(limit) in (999, 1000) and any(map(self._is_length, within(limit)))


class _Play:
    def __init__(
        self,
        rehearsal: Rehearsal,
        stage: Sized,
        rounds: Sequence[int],
        ticks: Ticks,
        exits: Sequence[Event],
    ) -> None:
        self._rehearsal = rehearsal
        self._stage = stage
        self._rounds = dict(zip(rehearsal.nest, rounds, strict=True))
        self._told = ticks
        self._roles = {
            **{id(event): self._update for event in rehearsal.updates},
            **dict.fromkeys(ticks, self._tick),
            **{id(event): self._exit for event in exits},
        }
        self._tick_now: float = 0
        self.ticks: list[float] = []
        self.performance = Performance(())

    def loop(self, loop: Loop) -> None:
        self._carry({symbol: symbol.first for symbol in loop.carried})
        try:
            for number in range(self._rounds[loop]):
                self._stage.given[loop.index] = number
                try:
                    self._round(loop)
                finally:
                    self._carry({symbol: symbol.next for symbol in loop.carried})
        except _Leave as leave:
            if leave.loop is not loop:
                raise

    def _round(self, loop: Loop) -> None:
        for item in loop.body:
            if isinstance(item, Loop):
                if item in self._rounds:
                    self.loop(item)
                elif _is_over_groups(item):
                    self._round(item)
            elif id(item) in self._roles and self._holds(item):
                self._roles[id(item)](item)

    def _holds(self, event: Event) -> bool:
        guards = self._rehearsal.guards_of(event)
        return all(bool(self._stage.value(guard.condition)) == guard.truth for guard in guards)

    def _carry(self, values: Mapping[Carried, Value]) -> None:
        known: dict[Value, object] = {}
        for symbol, value in values.items():
            try:
                known[symbol] = self._stage.value(value)
            except NotKnown:
                continue
        for symbol in values:
            self._stage.given.pop(symbol, None)
        self._stage.given |= known

    def _update(self, event: Event) -> None:
        self.ticks.append(self._tick_now)

    def _tick(self, event: Event) -> None:
        told = self._told[id(event)]
        self._tick_now = self._tick_now + 1 if told is None else self._stage.value(told)
        if not self.performance.was_stepped:
            self.performance = Performance(
                (), True, told is not None, self._tick_now, len(self.ticks)
            )
        self.performance = self.performance._replace(was_told=told is not None)

    def _exit(self, event: Event) -> None:
        raise _Leave(event.subject)


def _is_over_groups(loop: Loop) -> bool:
    sources = arms(loop.source) if loop.source else [None]
    return all(isinstance(each, Opaque) and each.key == "param_groups" for each in sources)


def _grows(symbol: Value, depth: int = 0) -> bool:
    """Whether it is a loop's index, or a running total."""
    if not isinstance(symbol, Carried):
        return True
    after = symbol.next
    if isinstance(after, Carried):
        return depth < 2 and _grows(after, depth + 1)
    return any(
        isinstance(each, Formula) and each.function is operator.add and symbol in each.operands
        for each in _outcomes(after)
    )


def _is_foreign_counter(value: Value) -> bool:
    """An attribute of what is not followed, such as `state.global_step`."""
    name = value.key or value.path.rpartition(".")[2] if isinstance(value, Opaque) else None
    return isinstance(name, str) and bool(_COUNTER.search(name))


def _origins(condition: Value) -> list[Opaque]:
    opaque = (part for part in _terms(condition) if isinstance(part, Opaque))
    return [each for part in opaque for each in part.lineage() if isinstance(each, Opaque)]


def _is_size(condition: Value) -> bool:
    """Whether it compares the size of a batch, as a loop that drops its last one does."""
    is_measured = any(map(measured, within(condition)))
    is_sized = is_measured or any(each.key in ("size", "shape") for each in _origins(condition))
    is_of_batch = any(
        isinstance(each.key, Loop)
        for part in within(condition)
        for each in _origins(measured(part) or part)
    )
    limits = [plain(each) for each in parts(condition)]
    return is_sized and is_of_batch and len(limits) == 2 and 0 not in limits


def _picks_batches(condition: Value) -> bool:
    """Whether it leaves out sound batches, as against the rare one that is empty or gives a NaN."""
    return _is_size(condition) or any("rand" in each.called for each in _origins(condition))


def _simple_conditions(condition: Value) -> Iterator[Value]:
    """Those that `and`, `or` and `not` join."""
    if isinstance(condition, Either) or getattr(condition, "function", None) is operator.not_:
        for part in parts(condition):
            yield from _simple_conditions(part)
    else:
        yield condition


def _terms(value: Value) -> Iterator[Value]:
    """What a number is made of, apart from the conditions that choose it."""
    yield value
    for part in _outcomes(value) if isinstance(value, Either) else parts(value):
        yield from _terms(part)


def _outcomes(value: Value) -> list[Value]:
    return [*_outcomes(value.yes), *_outcomes(value.no)] if isinstance(value, Either) else [value]
