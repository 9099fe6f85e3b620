"""The state of a script as it is followed. No program is started: each is only noted."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from tree_sitter import Node

from ...core.errors import InputError, NotRead
from ..budget import DEEPEST_CALL, Budget
from ..values import NOTHING, Place
from .arithmetic import Arithmetic
from .breaks import with_lost_flags
from .builtins import BUILTINS, Jump
from .conditions import Truth
from .expansion import Expander
from .parsing import first_error, parsed, text_of
from .programs import start_program
from .redirections import redirections_of
from .statements import STATEMENTS, assign
from .variables import Elements, Variables, end_of, merged
from .words import Command, Piece, Word, first_gap, is_unset, joined, spelled, unknown

# From a script's name and the folder that is current: its path and its text, if it is there.
FindScript = Callable[[str, str], tuple[str, str] | None]

_RUN_WHAT_FOLLOWS = ("time", "command", "builtin")


class _Script(NamedTuple):
    file: str
    source: bytes
    locate: Callable[[int], Place]  # from a line of the source


def commands_of(
    text: str,
    file: str,
    find_script: FindScript,
    environment: Mapping[str, Word] = NOTHING,
    locate: Callable[[int], Place] | None = None,
) -> list[Command]:
    shell = Shell(file, find_script)
    shell.variables.values = {name: {"0": word} for name, word in environment.items()}
    shell.variables.exported = set(environment)
    try:
        with shell.landing(None, "exit", "return", "break", "continue"):
            shell.run_text(text, file, locate=locate)
    except RecursionError:
        raise shell.budget.refusal("is nested too deeply") from None
    return shell.commands


class Shell:
    def __init__(self, file: str, find_script: FindScript) -> None:
        self.budget = Budget(file)
        self.variables = Variables()
        self.expander = Expander(self)
        self.commands: list[Command] = []
        self.input: Word | None = None
        self.locals: list[dict[str, Elements | None]] = []  # what each running function hides
        self.integers: set[str] = set()
        self.keyed: set[str] = set()
        self.exports_all = False
        self.has_tested_outside_values = False
        self.needs_arguments = False
        self._find_script = find_script
        self._script = _Script(file, b"", lambda line: Place(file, line))
        self._functions: dict[str, tuple[_Script, Sequence[Node]]] = {}
        self._printed: list[Word | None] = []
        self._landings: list[tuple[Sequence[str], list[Variables]]] = []
        self._trailing: dict[int, list[Node]] = {}  # a command's words after a redirection
        self._rewritten: frozenset[str] = frozenset()
        self._doubts = self._depth = 0
        self._last_row = 0  # of the latest command, while more of its flags may follow

    @property
    def file(self) -> str:
        return self._script.file

    @property
    def source(self) -> bytes:
        return self._script.source

    @property
    def is_sure_and_at_top(self) -> bool:
        return not self._doubts and sum("exit" in kinds for kinds, _ in self._landings) == 1

    @property
    def may_have_left_loop(self) -> bool:
        return any(states for kinds, states in self._landings[-1:] if "break" in kinds)

    def place(self, node: Node) -> Place:
        return self._script.locate(node.start_point[0] + 1)

    def bytes_between(self, first: Node, second: Node) -> bytes:
        return self.source[first.end_byte : second.start_byte]

    def not_followed(self, place: Place, what: str) -> InputError:
        return NotRead(f"{place}: {what} is not followed here")

    def script_named(self, name: str) -> tuple[str, str] | None:
        return self._find_script(name, self.variables.folder)

    def go_on_with_unknown_arguments(self) -> None:
        self.needs_arguments = True
        for name, elements in list(self.variables.values.items()):
            if (word := elements.get("0")) and is_unset(word):
                pieces = (
                    each._replace(gap=each.gap._replace(is_unset=False))
                    for each in word
                    if each.gap
                )
                self.variables.values[name] = {"0": tuple(pieces)}

    # Running

    def run_text(
        self,
        text: str,
        file: str,
        within: Place | None = None,
        locate: Callable[[int], Place] | None = None,
    ) -> Truth:
        """`within` is the place of the `eval` that holds the text."""
        source, root = parsed(text)
        self.budget.spend(len(source) // 100)
        script = _Script(file, source, locate or (lambda line: within or Place(file, line)))
        with self._entering(script):
            return self.run_all([root] if root.is_error else root.children)

    def run_sourced(self, file: str, text: str, arguments: Sequence[Word]) -> Truth:
        outer = self.variables.arguments
        self.variables.arguments = tuple(arguments) or outer
        with self.landing(None, "return"):
            self.run_text(text, file)
        if arguments:
            self.variables.arguments = outer
        return None

    @contextmanager
    def _entering(self, script: _Script) -> Iterator[None]:
        if self._depth >= DEEPEST_CALL:
            raise self.budget.refusal(f"nests its calls more than {DEEPEST_CALL} deep")
        outer, self._script = self._script, script
        self._depth += 1
        try:
            yield
        finally:
            self._script = outer
            self._depth -= 1

    def run_all(self, nodes: Iterable[Node]) -> Truth:
        status: Truth = True
        for node in nodes:
            if not node.is_named or node.type == "comment":
                continue
            if (following := node.next_sibling) and following.type == "&":
                with self.subshell():
                    self.run(node)
                status = True
            else:
                status = self.run(node)
        return status

    def run(self, node: Node) -> Truth:
        self.budget.spend()
        if node.has_error or node.type not in STATEMENTS:
            raise NotRead(f"{self.place(first_error(node))}: this line cannot be read as bash")
        return STATEMENTS[node.type](self, node)

    def undecided(self, node: Node, *arms: Callable[[], Truth]) -> Truth:
        """Follows each arm from the same state, and keeps what they agree on."""
        before, ends, statuses = self.variables, [], set()
        jumps: list[tuple[Jump, Variables]] = []
        printed, self._doubts = len(self._printed), self._doubts + 1
        for arm in arms:
            self.budget.spend(1 + len(before.values) // 10)
            self.variables = before.copy()
            try:
                statuses.add(arm())
                ends.append(self.variables)
            except Jump as jump:
                jumps.append((jump, self.variables))
        self._doubts -= 1
        self._printed[printed:] = [None for _ in self._printed[printed:]]
        jumps.sort(key=lambda each: ("exit", "return", "break", "continue").index(each[0].kind))
        onward = None if ends else jumps.pop()
        for left, state in jumps:
            landing = next(states for kinds, states in self._landings[::-1] if left.kind in kinds)
            landing += [] if left.kind == "exit" else [state]
        if onward:
            self.variables = onward[1]
            raise onward[0]
        self.variables = self._merged(ends, node)
        return statuses.pop() if len(statuses) == 1 else None

    def _merged(self, states: Sequence[Variables], node: Node | None) -> Variables:
        place = self.place(node) if node else Place(self.file)
        line = f" on line {place.line}" if place.line else ""
        return merged(states, f"depends on a condition{line} that only run time decides", place)

    @contextmanager
    def landing(self, node: Node | None, *kinds: str) -> Iterator[list[Truth]]:
        """Where jumps of these kinds end. It gives the status of the one that did."""
        states: list[Variables] = []
        statuses: list[Truth] = []
        self._landings.append((kinds, states))
        try:
            yield statuses
        except Jump as jump:
            if jump.kind not in kinds:
                raise
            statuses.append(jump.status)
        finally:
            self._landings.pop()
        if states:
            self.variables = self._merged([self.variables, *states], node)
            statuses.append(None)

    @contextmanager
    def subshell(self) -> Iterator[None]:
        outer, self.variables = self.variables, self.variables.copy()
        self.budget.spend(len(outer.values) // 10)
        with self.landing(None, "exit", "return", "break", "continue"):
            yield
        self.variables = outer

    # Input and output

    @contextmanager
    def reading(self, given: Word | None) -> Iterator[None]:
        outer, self.input = self.input, given
        try:
            yield
        finally:
            self.input = outer

    def print(self, line: Word | None) -> None:
        """None is output that is not known."""
        self._printed.append(line)

    def output_of(self, node: Node, body: Sequence[Node] = ()) -> Word:
        outer, self._printed = self._printed, []
        statements = body or node.named_children
        if any(each.type == "file_redirect" for each in statements):  # $(< file)
            self.print(None)
        else:
            with self.subshell():
                self.run_all(statements)
        printed, self._printed = self._printed, outer
        place, written = self.place(node), " ".join(text_of(node).split())
        if None in printed:
            short = written if len(written) <= 40 else f"{written[:36]}...)"
            return unknown(f"comes from {short}, which is not run", place)
        while printed and not spelled(printed[-1] or ()):
            printed.pop()
        return joined((line or () for line in printed), Piece("\n", place))

    def redirected(self, node: Node) -> Truth:
        body = last = node.child_by_field_name("body")
        while last and last.type in ("list", "pipeline", "negated_command"):
            last = last.named_children[-1]
        redirects = [child for child in node.named_children if child != body]
        given, trailing, follows = redirections_of(self, redirects)
        self._trailing[last.id if last else 0] = trailing
        printed = len(self._printed)
        with self.reading(given):
            status = self.run(body) if body else True
        if any(re.match(r"(1|&)?>", text_of(each)) for each in redirects):
            del self._printed[printed:]
        return (
            self.undecided(node, lambda: self.run_all(follows), lambda: None) if follows else status
        )

    def note_rewritten(self, names: Iterable[Word]) -> None:
        self._rewritten |= {posixpath.basename(spelled(name)) for name in names}

    # Values

    def arithmetic(self, node: Node) -> Word:
        first, last = node.children[0], node.children[-1]
        return self.calculate(
            self.expander.inside(node, first.end_byte, last.start_byte), self.place(node)
        )

    def calculate(self, expression: Word, place: Place) -> Word:
        return Arithmetic(self.variables, self.budget, place).result(expression)

    def element(self, subscript: Node) -> tuple[str, str]:
        """An array's name, and an index, which holds a NUL if it is not known."""
        name, index = text_of(subscript.children[0]), self.expander.word(*subscript.children[2:-1])
        if name not in self.keyed and spelled(index) not in ("@", "*"):
            index = self.calculate(index, self.place(subscript))
            if (text := spelled(index)).startswith("-"):
                elements = self.variables.values.get(name, {})
                is_open = any(map(first_gap, elements.values()))
                return name, "\0" if is_open else str(end_of(elements) + int(text))
        return name, spelled(index)

    # Commands

    def define(self, name: str, body: Sequence[Node]) -> None:
        if self._doubts and name in self._functions and self._functions[name][1] != body:
            raise self.not_followed(self.place(body[0]), "a function that differs by branch")
        self._functions[name] = self._script, body

    def undefine(self, name: str) -> None:
        self._functions.pop(name, None)

    def command(self, node: Node) -> Truth:
        prefixes = [child for child in node.children if child.type == "variable_assignment"]
        redirects = [child for child in node.children if child.type.endswith("_redirect")]
        given, trailing, _ = redirections_of(self, redirects)
        own = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
        written = [*own, *trailing, *self._trailing.get(node.id, ())]
        words = self.expander.words(written)
        if words and spelled(words[0]).startswith("--") and self._last_row:
            lines = self.source.decode(errors="replace").split("\n")
            row = self._last_row
            self.commands[-1] = with_lost_flags(
                self.commands[-1], words, self._script.locate, lines[row - 1 :][:2], row
            )
            return False
        names = [text_of(prefix.children[0]) for prefix in prefixes]
        hidden, exported = (
            {name: self.variables.values.get(name) for name in names},
            self.variables.exported,
        )
        for prefix in prefixes:
            assign(self, prefix)
        self.variables.exported = exported | set(names)
        self._last_row, count = 0, len(self.commands)
        with self.reading(given):
            status = self.start(words, self.place(node))
        if len(self.commands) == count + 1 and written:
            self._last_row = written[-1].end_point[0] + 1
        if words and names:
            self._restore(hidden)
            self.variables.exported -= set(names) - exported
        return status

    def _restore(self, hidden: Mapping[str, Elements | None]) -> None:
        for name, elements in hidden.items():
            self.variables.values.pop(name, None)
            self.variables.values |= {} if elements is None else {name: elements}

    def start(self, words: Sequence[Word], place: Place) -> Truth:
        while words and (is_unset(words[0]) and len(words) > 1 and not _is_flag(words[1])):
            words = words[1:]
        if not words:
            return True
        name, arguments = spelled(words[0]), words[1:]
        if name in _RUN_WHAT_FOLLOWS and arguments and not _is_flag(arguments[0]):
            return self.start(arguments, place)
        if name in self._functions:
            return self._call(*self._functions[name], arguments)
        if name in BUILTINS:
            return BUILTINS[name](self, arguments, place)
        start_program(self, words, place)
        return None

    def note_command(self, words: Sequence[Word]) -> None:
        self.print(None)
        environment, folder = self.variables.environment(), self.variables.folder
        self.commands.append(Command(tuple(words), environment, folder, self._rewritten))

    def _call(self, script: _Script, body: Sequence[Node], arguments: Sequence[Word]) -> Truth:
        outer, self.variables.arguments = self.variables.arguments, tuple(arguments)
        self.locals.append({})
        try:
            with self._entering(script), self.landing(body[0], "return") as statuses:
                statuses.append(self.run_all(body))
        finally:
            self._restore(self.locals.pop())
            self.variables.arguments = outer
        return statuses[-1]


def _is_flag(word: Word) -> bool:
    return spelled(word).startswith("-") or spelled(word).endswith(".py")
