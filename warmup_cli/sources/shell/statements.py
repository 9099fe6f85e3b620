"""Bash's statements. Where only run time decides a condition, every branch is followed."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import repeat
from typing import TYPE_CHECKING

from tree_sitter import Node

from .conditions import Truth, either, holds, negated
from .parsing import text_of
from .variables import Elements, as_array, end_of
from .words import (
    Piece,
    Word,
    after,
    first_gap,
    has_many,
    is_unset,
    known,
    literal,
    spelled,
    unknown,
)

if TYPE_CHECKING:
    from .evaluator import Shell

_KEYED = re.compile(r"\[([^\]]*)\]=")
_OF_A_TEST = ("unary_expression", "binary_expression", "parenthesized_expression")


def _block(shell: "Shell", node: Node) -> Truth:
    if node.children and node.children[0].type == "((":
        return _is_not_zero(shell.arithmetic(node))
    return shell.run_all(node.named_children)


def _is_not_zero(number: Word) -> Truth:
    return None if first_gap(number) else spelled(number) != "0"


def _list(shell: "Shell", node: Node) -> Truth:
    left, *_, right = (child for child in node.named_children if child.type != "comment")
    goes_on_if = any(child.type == "&&" for child in node.children)
    if (status := shell.run(left)) is None:
        return shell.undecided(node, lambda: shell.run(right), lambda: not goes_on_if)
    return shell.run(right) if status == goes_on_if else status


def _pipeline(shell: "Shell", node: Node) -> Truth:
    *earlier, last = node.named_children
    passed = shell.input
    for stage in earlier:
        with shell.reading(passed):
            passed = shell.output_of(stage, [stage])
    with shell.reading(passed), shell.subshell():
        return shell.run(last)
    return None


def _subshell(shell: "Shell", node: Node) -> Truth:
    with shell.subshell():
        return shell.run_all(node.named_children)
    return None


def _if(shell: "Shell", node: Node, later: Sequence[Node] = ()) -> Truth:
    clauses = [child for child in node.children if child.type in ("elif_clause", "else_clause")]
    own = [child for child in node.children if child not in clauses]
    if node.type == "else_clause":
        return shell.run_all(own)
    then = next(at for at, child in enumerate(own) if child.type == "then")
    following = clauses or later
    arms = (
        lambda: shell.run_all(own[then:]),
        lambda: _if(shell, following[0], following[1:]) if following else True,
    )
    status = shell.run_all(own[:then])
    return shell.undecided(node, *arms) if status is None else arms[not status]()


def _case(shell: "Shell", node: Node) -> Truth:
    subject = shell.expander.word(*node.children_by_field_name("value"))
    shell.has_tested_outside_values |= is_unset(subject)
    text, arms = known(subject), []
    for item in (child for child in node.named_children if child.type == "case_item"):
        if item.child_by_field_name("fallthrough"):
            raise shell.not_followed(shell.place(item), "a case that falls through")
        patterns = item.children_by_field_name("value")
        matches = either(_matches(text, shell.expander.pattern(each)) for each in patterns)
        if matches is not False:
            body = [child for child in item.named_children if child not in patterns]
            arms.append(_running(shell, body))
        if matches:
            break
    else:
        arms.append(lambda: True)
    return arms[0]() if len(arms) == 1 else shell.undecided(node, *arms)


def _running(shell: "Shell", nodes: Sequence[Node]) -> Callable[[], Truth]:
    return lambda: shell.run_all(nodes)


def _matches(text: str | None, pattern: str | None) -> Truth:
    if text is None or pattern is None:
        return True if pattern == "*" else None
    return fnmatchcase(text, pattern)


def _loop(shell: "Shell", node: Node, rounds: Iterable[Truth]) -> Truth:
    """`rounds` prepares each round, and tells whether it takes place."""

    def one_round() -> Truth:
        with shell.landing(node, "continue"):
            shell.run_all(node.children_by_field_name("body"))
        return None

    with shell.landing(node, "break"):
        in_doubt, unknowns = 0, -1
        for goes_on in rounds:
            shell.budget.spend()
            in_doubt += goes_on is None
            earlier, unknowns = unknowns, _unknowns(shell) if in_doubt else -1
            # Once a round in doubt makes nothing more unknown, no later one will.
            if goes_on is False or (in_doubt > 2 and unknowns <= earlier):
                break
            if in_doubt:
                shell.undecided(node, one_round, lambda: None)
            else:
                one_round()
    return None


def _unknowns(shell: "Shell") -> int:
    return sum(any(map(first_gap, each.values())) for each in shell.variables.values.values())


def _with_files(words: Iterable[Word]) -> list[Word]:
    return [
        unknown("comes from the names of files", word[0].place, is_many=True)
        if "*" in spelled(word) and not spelled(word).startswith("-")
        else word
        for word in words
    ]


def _for(shell: "Shell", node: Node) -> Truth:
    name, place = text_of(node.children[1]), shell.place(node)
    listed = node.children_by_field_name("value")
    words = shell.expander.words(listed) if listed else shell.variables.arguments

    def rounds() -> Iterator[Truth]:
        for word in _with_files(words):
            for goes_on in repeat(None) if first_gap(word) else (True,):
                shell.variables.assign(name, word, place)
                yield goes_on

    return _loop(shell, node, rounds())


def _counted_for(shell: "Shell", node: Node) -> Truth:
    def calculate(field: str) -> Truth:
        parts = [each for each in node.children_by_field_name(field) if each.is_named]
        results = [
            shell.calculate(
                shell.expander.inside(node, part.start_byte, part.end_byte), shell.place(part)
            )
            for part in parts
        ]
        return _is_not_zero(results[-1]) if results else None

    def rounds() -> Iterator[Truth]:
        calculate("initializer")
        while True:
            yield (goes_on := calculate("condition"))
            if goes_on:
                calculate("update")
            else:
                shell.undecided(node, lambda: calculate("update"), lambda: None)

    return _loop(shell, node, rounds())


def _while(shell: "Shell", node: Node) -> Truth:
    def rounds() -> Iterator[Truth]:
        while True:
            before = dict(shell.variables.values), shell.variables.arguments
            status = shell.run_all(node.children_by_field_name("condition"))
            yield negated(status) if node.children[0].type == "until" else status
            if shell.may_have_left_loop or before == (
                shell.variables.values,
                shell.variables.arguments,
            ):
                yield from repeat(None)  # as a loop that retries until it succeeds

    return _loop(shell, node, rounds())


def _test(shell: "Shell", node: Node) -> Truth:
    """The parser's precedence is not bash's here, so only its words are used."""
    is_double, leaves = node.children[0].type == "[[", _leaves(node)[1:-1]
    words = [] if is_double else shell.expander.words(leaves)
    for run in shell.expander.adjacent(leaves) if is_double else ():
        word = shell.expander.word(*run)
        if words and spelled(words[-1]) in ("=", "==", "!=") and not first_gap(word):
            pattern, place = shell.expander.pattern(*run), shell.place(node)
            word = unknown("is a pattern", place) if pattern is None else literal(pattern, place)
        words.append(word)
    shell.has_tested_outside_values |= "$#" in text_of(node) or any(map(is_unset, words))
    return holds(words, has_patterns=is_double)


def _leaves(node: Node) -> list[Node]:
    return [
        leaf
        for child in node.children
        for leaf in (_leaves(child) if child.type in _OF_A_TEST else [child])
    ]


def assign(shell: "Shell", node: Node, expanded: Word | None = None) -> Truth:
    variables, place = shell.variables, shell.place(node)
    target, sign, *value = node.children
    is_element = target.type == "subscript"
    name, index = shell.element(target) if is_element else (text_of(target), "0")
    earlier = variables.values.get(name, {}) if sign.type == "+=" else {}
    if value and value[0].type == "array":
        _assign_array(shell, name, value[0], earlier)
    elif "\0" in index or (is_element and has_many(variables.values.get(name, {}).values())):
        gap = unknown("is set at a position that is not known", place, is_many=True)
        variables.assign_all(name, {"0": gap}, place)
    else:
        word = (shell.expander.word(*value) if expanded is None else expanded) or literal("", place)
        if name in shell.integers:
            word = shell.calculate((*earlier.get(index, ()), Piece("+", place), *word), place)
        else:
            word = (*earlier.get(index, ()), *word)
        shell.variables.assign(name, word, place, index)
    shell.budget.spend(len(variables.values[name]) // 2)
    if shell.exports_all:
        shell.variables.exported.add(name)
    return None if "$(" in text_of(node) or "`" in text_of(node) else True


def _assign_array(shell: "Shell", name: str, array: Node, earlier: Elements) -> None:
    words = shell.expander.words(each for each in array.named_children if each.type != "comment")
    keys = [_KEYED.match(spelled(word)) for word in words]
    is_listing = any(each.type != "string" and "*" in text_of(each) for each in array.children)
    listed = _with_files(words) if is_listing else words
    elements = {**earlier, **as_array(listed, end_of(earlier))}
    if words and all(keys):
        keyed = {
            key[1]: after(word, key.end()) for key, word in zip(keys, words, strict=True) if key
        }
        elements = {**earlier, **keyed}
    shell.variables.assign_all(name, elements, shell.place(array))


def _declare(shell: "Shell", node: Node) -> Truth:
    keyword = node.children[0].type
    options = "".join(text_of(child) for child in node.named_children if child.type == "word")
    if keyword != "export" and set(options) & set("nlu"):
        raise shell.not_followed(shell.place(node), f"{keyword} {options}")
    values = {  # all are expanded before the first is assigned
        child: shell.expander.word(*child.children[2:])
        for child in node.named_children
        if child.type == "variable_assignment" and child.children[-1].type != "array"
    }
    for child in node.named_children:
        is_assignment = child.type == "variable_assignment"
        if not is_assignment and child.type != "variable_name":
            if child.type not in ("word", "comment"):  # export $(cat .env)
                why = f"may be set by the {keyword} on line {shell.place(node).line}"
                shell.variables.forget_all(why, shell.place(node))
            continue
        name = text_of(child.children[0] if is_assignment else child).partition("[")[0]
        is_local = keyword in ("local", "declare", "typeset") and "g" not in options
        if is_local and shell.locals:
            shell.locals[-1].setdefault(name, shell.variables.values.get(name))
            if not is_assignment:
                shell.variables.values[name] = {}
        shell.integers |= {name} if "i" in options else set()
        shell.keyed |= {name} if "A" in options else set()
        if is_assignment:
            assign(shell, child, values.get(child))
        if "n" in options:
            shell.variables.exported.discard(name)
        elif keyword == "export" or "x" in options:
            shell.variables.exported.add(name)
    return True


def _unset(shell: "Shell", node: Node) -> Truth:
    words, place = shell.expander.words(node.named_children), shell.place(node)
    for word in words:
        name, bracket, _ = spelled(word).partition("[")
        if spelled(words[0]) == "-f":
            shell.undefine(name)
        elif "\0" in name:
            shell.variables.forget_all(f"may be unset on line {place.line}", place)
        elif bracket:
            shell.variables.forget(name, "loses an element", place)
        else:
            shell.variables.exported.discard(name)
            shell.variables.values[name] = {}
    return True


def _define(shell: "Shell", node: Node) -> Truth:
    name = node.child_by_field_name("name")
    shell.define(text_of(name) if name else "", node.children_by_field_name("body"))
    return True


def _negated(shell: "Shell", node: Node) -> Truth:
    return negated(shell.run_all(node.named_children))


STATEMENTS: dict[str, Callable[["Shell", Node], Truth]] = {
    "command": lambda shell, node: shell.command(node),
    "redirected_statement": lambda shell, node: shell.redirected(node),
    "compound_statement": _block,
    "do_group": _block,
    "variable_assignments": _block,
    "list": _list,
    "pipeline": _pipeline,
    "subshell": _subshell,
    "if_statement": _if,
    "case_statement": _case,
    "for_statement": _for,
    "c_style_for_statement": _counted_for,
    "while_statement": _while,
    "test_command": _test,
    "variable_assignment": assign,
    "declaration_command": _declare,
    "unset_command": _unset,
    "function_definition": _define,
    "negated_command": _negated,
}
