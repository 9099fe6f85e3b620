"""The state of a script as it is followed.

Both arms of a condition that only run time decides are followed, one after the other. A write in
an arm stores `Either` the new value or the old one, and a read in the same arm sees through that.
"""

import ast
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from ..budget import Budget
from ..shell.words import Word
from ..values import NOTHING, Step
from .solving import either, negated
from .trace import Carried, Event, Frame, Guard, Kind, Loop
from .values import (
    ABSENT,
    FALSE,
    NONE,
    REST,
    TRUE,
    Arguments,
    Box,
    Class,
    Dict,
    Either,
    Formula,
    Function,
    Instance,
    Opaque,
    Scope,
    Site,
    Value,
)

if TYPE_CHECKING:
    from .modules import Modules

Made = TypeVar("Made", bound=Value)
_MOST_PASSES = 6  # over a loop's body, to find all that it changes


class Launch(NamedTuple):
    """How the script is started."""

    words: Sequence[Word] = ()
    environment: Mapping[str, Word] = NOTHING
    folder: str = ""
    rewritten: frozenset[str] = frozenset()
    is_trusting: bool = False  # code that is not followed is taken to change nothing


class Jump(Exception):
    def __init__(self, frame: Frame) -> None:
        self.frame = frame


class Machine:
    def __init__(self, file: str, launch: Launch, modules: "Modules") -> None:
        self.file = file
        self.launch = launch
        self.modules = modules
        self.budget = Budget(file)
        self.now = count(1).__next__
        self.unit = Site(file)  # the file and cell of the code that is being followed
        self.node: ast.AST | None = None
        self.scope = Scope(self.now(), None, self.unit)
        self.guards: list[Guard] = []
        self.frames = [Frame("exit", self.now())]
        self.loops: list[tuple[Loop, Frame, dict[tuple[Box, Any], Value | None]]] = []
        self.running: list[Function] = []
        self.defined: list[Function] = []
        self.trace: list[Event | Loop] = []
        self.processes: Value | None = None  # that the script itself starts
        # A launcher of several processes sets variables such as RANK.
        self.is_distributed = self.made(Opaque("which depends on how the script is launched"))
        self.world_size = self.made(Opaque("which depends on the number of processes"))

    @property
    def site(self) -> Site:
        return Site(self.unit.file, self.unit.cell, self.node)

    def made(self, value: Made) -> Made:
        """Gives a new value the site of the code that made it."""
        if value.site.node is None and value not in (NONE, TRUE, FALSE, ABSENT):
            value.site = self.site
        return value

    def named(self, value: Value, name: str) -> Value:
        if value.variable is None and value not in (NONE, TRUE, FALSE, ABSENT):
            value.variable = Step(name, self.site.place)
        return value

    def record(self, kind: Kind, subject: object, arguments: Arguments | None = None) -> None:
        guards = [guard for guard in self.guards if not guard.leaves_loop]
        body = self.loops[-1][0].body if self.loops else self.trace
        body.append(Event(kind, subject, guards, self.site, arguments or Arguments()))

    # Reading and writing

    def narrowed(self, value: Value) -> Value:
        while isinstance(value, Either) and (truth := self.fact(value.condition)) is not None:
            value = value.yes if truth else value.no
        return value

    def fact(self, condition: Value) -> bool | None:
        condition, wanted = _without_not(condition, True)
        return next((g.truth == wanted for g in self.guards if g.condition is condition), None)

    def read(self, box: Box, key: Any) -> Value | None:
        value = box.slots.get(key)
        value = self.narrowed(value) if isinstance(value, Either) else value
        return None if value is ABSENT else value

    def write(self, box: Box, key: Any, value: Value, site: Site | None = None) -> None:
        old = box.slots.get(key)
        box.sites[key] = site or self.site
        if old is value:
            return
        for loop, _, changed in self.loops:
            if box.born < loop.born and (box, key) not in changed:
                # An earlier round may have set a key that this one reads with a default.
                has_defaults = isinstance(box, Dict | Instance | Class) and key is not REST
                changed[box, key] = old or (self.made(Opaque()) if has_defaults else None)
        # A variable that one arm does not set cannot be used after that arm.
        if old is not None or not isinstance(box, Scope):
            value = self._if_guards_hold(value, old or ABSENT, since=box.born)
            if isinstance(value, Either) and isinstance(key, str):
                self.named(self.made(value), key)
        box.slots[key] = value

    def _if_guards_hold(self, value: Value, old: Value, since: int) -> Value:
        wrapped: list[tuple[Guard, Value]] = []
        for guard in self.guards:
            if guard.born > since and not guard.leaves_loop:
                is_same = isinstance(old, Either) and old.condition is guard.condition
                if is_same and isinstance(old, Either):
                    ours, theirs = (old.yes, old.no) if guard.truth else (old.no, old.yes)
                else:
                    ours = theirs = old
                wrapped.append((guard, theirs))
                old = ours
        for guard, otherwise in reversed(wrapped):
            yes, no = (value, otherwise) if guard.truth else (otherwise, value)
            value = either(guard.condition, yes, no)
        return value

    # Branches and jumps

    def branch(self, condition: Value, yes: Callable[[], Value], no: Callable[[], Value]) -> Value:
        """`condition` is a truth."""
        decided = getattr(condition, "value", self.fact(condition))
        if decided is not None:
            return yes() if decided else no()
        self.made(condition)
        jumps: list[tuple[Jump, Guard]] = []
        results, node = [], self.node
        for truth, arm in ((True, yes), (False, no)):
            # The `else` of a `break` is like the code that follows it.
            leaves_loop = any(self._leaves_loop(jump.frame) for jump, _ in jumps)
            guard = Guard(*_without_not(condition, truth), self.now(), None, leaves_loop)
            self.guards.append(guard)
            self.node = node
            try:
                results.append(arm())
            except Jump as jump:
                jumps.append((jump, guard))
            finally:
                self.guards.remove(guard)
        if len(jumps) == 2:
            jumps.sort(key=lambda each: each[0].frame.born)
            self._go_on_unless(*jumps[0])
            raise jumps[1][0]
        for taken in jumps:
            self._go_on_unless(*taken)
        return results[0] if jumps else either(condition, *results)

    def each(self, value: Value, use: Callable[[Value], Value]) -> Value:
        """Uses a value that may be one of several."""
        if not isinstance(value, Either):
            return use(value)
        self.budget.spend()
        return self.branch(
            value.condition, lambda: self.each(value.yes, use), lambda: self.each(value.no, use)
        )

    def _go_on_unless(self, jump: Jump, taken: Guard) -> None:
        frame = jump.frame
        # Those that outlast this one need not be part of it.
        around = [
            guard
            for guard in self._guards_since(frame)
            if not (guard.until and guard.until.born < frame.born)
        ]
        condition = _all_of([*around, taken]) if around else taken.condition
        truth = False if around else not taken.truth
        if frame.kind != "exit" or not around:  # a path that stops the script changes nothing
            born = 0 if frame.kind == "exit" else self.now()
            self.guards.append(Guard(condition, truth, born, frame, self._leaves_loop(frame)))

    def _leaves_loop(self, frame: Frame) -> bool:
        return any(ended.born >= frame.born for _, ended, _ in self.loops)

    def _guards_since(self, frame: Frame) -> list[Guard]:
        return [g for g in self.guards if g.born > frame.born and g.until is not frame]

    def frame_of(self, kind: str) -> Frame:
        return next((frame for frame in self.frames[::-1] if frame.kind == kind), self.frames[0])

    def jump(self, kind: str, result: Value = NONE) -> Value:
        frame = self.frame_of(kind)
        frame.results.append((_all_of(self._guards_since(frame)), result))
        left = [loop for loop, ended, _ in self.loops if ended.born >= frame.born]
        if left:
            self.record(Kind.EXIT, left[0])
        raise Jump(frame)

    @property
    def is_sure(self) -> bool:
        """Whether the script is certain to come here."""
        return all(guard.until for guard in self.guards)

    @contextmanager
    def frame(self, kind: str) -> Iterator[Frame]:
        frame = Frame(kind, self.now())
        self.frames.append(frame)
        try:
            yield frame
        except Jump as jump:
            if jump.frame is not frame:
                raise
        finally:
            self.frames.pop()
            self.guards = [guard for guard in self.guards if guard.until is not frame]

    @contextmanager
    def inside(self, scope: Scope, unit: Site) -> Iterator[None]:
        outer = self.scope, self.unit, self.node
        self.scope, self.unit = scope, unit
        try:
            yield
        finally:
            self.scope, self.unit, self.node = outer

    @contextmanager
    def apart(self) -> Iterator[None]:
        """For a module's top level, which is the same wherever it is first needed."""
        outer = self.guards, self.frames, self.loops, self.trace
        self.guards, self.frames, self.loops, self.trace = [], [], [], []
        try:
            with self.frame("exit"):
                yield
        finally:
            outer[3].extend(self.trace)
            self.guards, self.frames, self.loops, self.trace = outer

    # Loops

    def loop(self, source: Value | None, one_round: Callable[[Loop], object]) -> None:
        """Follows a body for any round: what one round changes is unknown to the next."""
        loop = Loop(source, [guard for guard in self.guards if not guard.leaves_loop], self.site)
        loop.born, guards = self.now(), list(self.guards)
        carried: dict[tuple[Box, Any], Carried] = {}
        results = [len(frame.results) for frame in self.frames]
        for passes in range(1, _MOST_PASSES + 1):
            loop.body, self.guards = [], list(guards)
            changed = self._pass(loop, one_round)
            new = {cell: old for cell, old in changed.items() if old and cell not in carried}
            if not new:
                break
            if passes == _MOST_PASSES:
                raise self.budget.refusal("has a loop too tangled to follow")
            for (box, key), old in changed.items():
                if old is None:
                    box.slots.pop(key, None)
                elif (box, key) in new:
                    box.slots[key] = old
                    carried[box, key] = symbol = Carried(self.narrowed(old), loop)
                    symbol.site = box.sites[key]
                    self.write(box, key, symbol, symbol.site)
            for (box, key), symbol in carried.items():
                box.slots[key] = symbol
            for frame, earlier in zip(self.frames, results, strict=True):
                del frame.results[earlier:]
        for (box, key), symbol in carried.items():
            symbol.next = self.narrowed(box.slots[key])
            box.slots[key] = symbol.first
            self.write(box, key, symbol, symbol.site)
        loop.carried = list(carried.values())
        (self.loops[-1][0].body if self.loops else self.trace).append(loop)
        if not self.loops:
            self.guards = [guard._replace(leaves_loop=False) for guard in self.guards]

    def _pass(
        self, loop: Loop, one_round: Callable[[Loop], object]
    ) -> dict[tuple[Box, Any], Value | None]:
        """Gives what was in each slot that the round changed."""
        changed: dict[tuple[Box, Any], Value | None] = {}
        happens = Opaque("which may have no round")
        happens.site = loop.site
        with self.frame("break") as frame:
            self.loops.append((loop, frame, changed))
            try:
                with self.frame("continue"):
                    one_round(loop)
            except Jump as jump:  # the loop may have no round, so the code after it still counts
                if jump.frame is not frame and jump.frame.results:
                    jump.frame.results[-1] = happens, jump.frame.results[-1][1]
            finally:
                self.loops.pop()
        return changed


def _without_not(condition: Value, truth: bool) -> tuple[Value, bool]:
    while isinstance(condition, Formula) and condition.function is operator.not_:
        condition, truth = condition.operands[0], not truth
    return condition, truth


def _all_of(guards: Sequence[Guard]) -> Value:
    result: Value = TRUE
    for guard in reversed(guards):
        holds = guard.condition if guard.truth else negated(guard.condition)
        result = either(holds, result, FALSE)
        result.site = result.site if result.site.node else guard.condition.site
    return result
