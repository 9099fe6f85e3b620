"""Python's statements."""

import ast
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from .attributes import attribute, defined, set_attribute
from .calls import call
from .containers import LIST_METHODS, child, forget, item, items_of, new_list, set_item, update
from .definitions import define_class, define_function
from .effects import forget_effects
from .expressions import condition, evaluate
from .machine import Jump, Machine
from .operators import combined, equal, truth
from .solving import computed, either
from .trace import Loop
from .values import (
    ABSENT,
    FALSE,
    ITEMS,
    NONE,
    TRUE,
    Arguments,
    Box,
    Counted,
    Dict,
    Either,
    Formula,
    Instance,
    Known,
    List,
    Opaque,
    Tuple,
    Value,
    arms,
    named_site,
    range_in,
)

_MOST_UNROLLED = 64  # rounds of a loop over a list


def run(machine: Machine, statements: Sequence[ast.stmt]) -> Value:
    for statement in statements:
        machine.budget.spend()
        machine.node = statement
        if handler := _HANDLERS.get(type(statement)):
            handler(machine, statement)
    return NONE


def bind(machine: Machine, name: str, value: Value) -> None:
    machine.write(machine.scope.homes.get(name, machine.scope), name, machine.named(value, name))


def assign(machine: Machine, target: ast.expr, value: Value) -> None:
    match target:
        case ast.Name(id=name):
            machine.node = target
            bind(machine, name, value)
        case ast.Attribute(value=owner, attr=name):
            container = evaluate(machine, owner)
            machine.node = target
            set_attribute(machine, container, name, value)
        case ast.Subscript(value=owner, slice=index):
            container, key = evaluate(machine, owner), evaluate(machine, index)
            machine.node = target
            machine.each(container, lambda each: _store(machine, each, key, value))
        case ast.Tuple(elts=targets) | ast.List(elts=targets):
            _unpack(machine, targets, value)


def _store(machine: Machine, container: Value, key: Value, value: Value) -> Value:
    if isinstance(container, Opaque) and container.path == "os.environ":
        container = machine.modules.environment(machine)
    set_item(machine, container, key, value)
    return NONE


def _unpack(machine: Machine, targets: Sequence[ast.expr], value: Value) -> None:
    star = next(
        (n for n, each in enumerate(targets) if isinstance(each, ast.Starred)), len(targets)
    )
    for number, target in enumerate(targets):
        at = Known(number if number < star else number - len(targets))
        if isinstance(target, ast.Starred):
            items = items_of(machine, value)
            rest = None if items is None else items[star : len(items) + star + 1 - len(targets)]
            assign(
                machine,
                target.value,
                machine.made(Opaque()) if rest is None else new_list(machine, rest),
            )
        else:
            assign(machine, target, machine.each(value, lambda each: item(machine, each, at)))  # noqa: B023


def _assign(machine: Machine, node: ast.Assign) -> None:
    value = evaluate(machine, node.value)
    for target in node.targets:
        assign(machine, target, value)


def _annotated(machine: Machine, node: ast.AnnAssign) -> None:
    if node.value:
        assign(machine, node.target, evaluate(machine, node.value))


def _augmented(machine: Machine, node: ast.AugAssign) -> None:
    old, change = evaluate(machine, node.target), evaluate(machine, node.value)
    machine.node = node
    if isinstance(old, List) and isinstance(node.op, ast.Add):
        LIST_METHODS["extend"](machine, old, Arguments([change]))
    elif isinstance(old, Dict):
        update(machine, old, Arguments([change]))
    else:
        for arm in arms(old):
            if isinstance(arm, Box):  # it changes in place, under every name that it has
                forget(machine, arm, "which may change it", deeply=False)
        assign(machine, node.target, machine.made(combined(machine, node.op, old, change)))


def _delete(machine: Machine, node: ast.Delete) -> None:
    for target in node.targets:
        if not isinstance(target, ast.Name):
            assign(machine, target, ABSENT)


def _if(machine: Machine, node: ast.If) -> None:
    machine.branch(
        condition(machine, node.test),
        lambda: run(machine, node.body),
        lambda: run(machine, node.orelse),
    )


def unwrapped(iterable: Value) -> Value:
    if isinstance(iterable, Either):  # as where only one process shows a progress bar
        return either(iterable.condition, unwrapped(iterable.yes), unwrapped(iterable.no))
    return unwrapped(iterable.source) if isinstance(iterable, Counted) else iterable


def element_of(machine: Machine, iterable: Value, loop: Loop) -> Value:
    """What a loop's variable holds in any one round."""
    if isinstance(iterable, Either):
        yes, no = (element_of(machine, arm, loop) for arm in (iterable.yes, iterable.no))
        return either(iterable.condition, yes, no)
    if isinstance(iterable, Counted):
        element = element_of(machine, iterable.source, loop)
        if iterable.start is None:
            return element
        return Tuple([machine.made(computed(shifted, loop.index, iterable.start)), element])
    if isinstance(iterable, Formula) and iterable.function is range:
        start, _, step = [
            *([Known(0)] * (len(iterable.operands) == 1)),
            *iterable.operands,
            Known(1),
        ][:3]
        return machine.made(computed(nth, loop.index, start, step))
    return child(machine, iterable, loop)


def shifted(index: int, start: int) -> int:
    return index + start


def nth(index: int, start: int, step: int) -> int:
    return start + index * step


def _for(machine: Machine, node: ast.For) -> None:
    iterable = evaluate(machine, node.iter)
    source = unwrapped(iterable)
    items = None if range_in(source) else items_of(machine, iterable)

    def one_round(element: Value) -> None:
        assign(machine, node.target, element)
        run(machine, node.body)

    machine.node = node.iter
    if items is None or len(items) > _MOST_UNROLLED:
        machine.loop(source, lambda loop: one_round(element_of(machine, iterable, loop)))
        _maybe(machine, node.orelse)
        return
    contents = machine.read(source, ITEMS) if isinstance(source, List) else None
    with machine.frame("break"):
        for element in items:
            with machine.frame("continue"):
                one_round(element)
        if isinstance(source, List) and machine.read(source, ITEMS) is not contents:
            machine.loop(source, lambda loop: one_round(element_of(machine, iterable, loop)))
        run(machine, node.orelse)


def _maybe(machine: Machine, statements: Sequence[ast.stmt]) -> None:
    if statements:
        machine.branch(machine.made(Opaque()), lambda: run(machine, statements), lambda: NONE)


def _while(machine: Machine, node: ast.While) -> None:
    def one_round(loop: Loop) -> None:
        machine.branch(condition(machine, node.test), lambda: NONE, lambda: machine.jump("break"))
        run(machine, node.body)

    machine.node = node.test
    machine.loop(None, one_round)
    _maybe(machine, node.orelse)


def _with(machine: Machine, node: ast.With) -> None:
    exits = []
    for each in node.items:
        manager = evaluate(machine, each.context_expr)
        if isinstance(manager, Instance):
            exits.append((defined(machine, manager, "__exit__"), manager))
            manager = call(machine, attribute(machine, manager, "__enter__"), Arguments())
        if each.optional_vars:
            assign(machine, each.optional_vars, manager)
    run(machine, node.body)
    for method, owner in exits:
        if method:
            forget_effects(machine, method, [owner])


def _try(machine: Machine, node: ast.Try) -> None:
    """Either the body runs to its end, or a handler runs in its place."""
    handlers = _handlers_that_count(node)

    def attempt(at: int) -> Value:
        if at == len(handlers):
            return run(machine, [*node.body, *node.orelse])
        fails = Opaque()
        fails.site = named_site("the try", machine.unit._replace(node=node).place)
        return machine.branch(
            fails, lambda: _handle(machine, handlers[at], node), lambda: attempt(at + 1)
        )

    try:
        attempt(0)
    except Jump:
        run(machine, node.finalbody)
        raise
    run(machine, node.finalbody)


def _handlers_that_count(node: ast.Try) -> list[ast.ExceptHandler]:
    """A failed import is taken to be made up for, apart from other values that its handler sets."""
    handlers = [h for h in node.handlers if getattr(h.type, "id", "") != "KeyboardInterrupt"]
    imports = [each for each in node.body if isinstance(each, ast.Import | ast.ImportFrom)]
    if len(imports) < len(node.body):
        return handlers
    names = {
        (alias.asname or alias.name).partition(".")[0] for each in imports for alias in each.names
    }
    settings = [
        each
        for handler in handlers
        for each in handler.body
        if isinstance(each, ast.Assign | ast.AugAssign | ast.AnnAssign)
        if names.isdisjoint(_names([each], ast.Store))
    ]
    return [ast.ExceptHandler(None, None, list(settings))] if settings else []


def _names(statements: Sequence[ast.stmt], use: type[ast.expr_context]) -> list[str]:
    nodes = (node for each in statements for node in ast.walk(each))
    return [node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, use)]


def _handle(machine: Machine, handler: ast.ExceptHandler, node: ast.Try) -> Value:
    """What it sets counts. A run that it starts is a second attempt, and does not."""
    assigned = _names([each for each in node.body if isinstance(each, ast.Assign)], ast.Store)
    used = _names(handler.body, ast.Load)
    for name, times in Counter(assigned).items():
        if (times > 1 or name in used) and name in machine.scope.slots:
            machine.node = ast.Name(name, lineno=node.lineno)
            bind(machine, name, machine.made(Opaque("which may be set before the try fails")))
    body = machine.loops[-1][0].body if machine.loops else machine.trace
    recorded = len(body)
    if handler.name:
        bind(machine, handler.name, machine.made(Opaque(parent=Opaque(path="builtins"))))
    try:
        return run(machine, handler.body)
    finally:
        del body[recorded:]


def _match(machine: Machine, node: ast.Match, subject: Value | None = None, at: int = 0) -> Value:
    subject = subject or evaluate(machine, node.subject)
    if at == len(node.cases):
        return NONE
    case = node.cases[at]
    matches = _matches(machine, subject, case.pattern)
    if case.guard and matches is not FALSE:
        matches = either(matches, condition(machine, case.guard), FALSE)
    return machine.branch(
        machine.made(matches),
        lambda: run(machine, case.body),
        lambda: _match(machine, node, subject, at + 1),
    )


def _matches(machine: Machine, subject: Value, pattern: ast.pattern) -> Value:
    match pattern:
        case ast.MatchValue(value=value):
            return truth(machine, equal(machine, subject, evaluate(machine, value)))
        case ast.MatchAs(pattern=None, name=None):
            return TRUE
        case ast.MatchOr(patterns=patterns):
            result: Value = FALSE
            for each in patterns:
                result = either(_matches(machine, subject, each), TRUE, result)
            return result
    for inner in ast.walk(pattern):
        if name := getattr(inner, "name", None):
            bind(machine, name, machine.made(Opaque()))
    return Opaque()


def _raise(machine: Machine, node: ast.Raise) -> None:
    """One that is certain is for want of an argument, as a rule, and the script is read on."""
    if not machine.is_sure:
        machine.jump("exit")


def _global(machine: Machine, node: ast.Global | ast.Nonlocal) -> None:
    for name in node.names:
        home = machine.scope.module if isinstance(node, ast.Global) else machine.scope.outer
        while home and home.outer and name not in home.slots:
            home = home.outer
        machine.scope.homes[name] = home or machine.scope


def _import(machine: Machine, node: ast.Import | ast.ImportFrom) -> None:
    for name, value in machine.modules.imported(machine, node):
        machine.write(machine.scope.homes.get(name, machine.scope), name, value)


_HANDLERS: dict[type[ast.AST], Callable[[Machine, Any], object]] = {
    ast.Expr: lambda machine, node: evaluate(machine, node.value),
    ast.Assign: _assign,
    ast.AnnAssign: _annotated,
    ast.AugAssign: _augmented,
    ast.Delete: _delete,
    ast.If: _if,
    ast.For: _for,
    ast.While: _while,
    ast.With: _with,
    ast.Try: _try,
    ast.TryStar: _try,
    ast.Match: _match,
    ast.Raise: _raise,
    ast.Return: lambda machine, node: machine.jump("return", evaluate(machine, node.value)),
    ast.Break: lambda machine, node: machine.jump("break"),
    ast.Continue: lambda machine, node: machine.jump("continue"),
    ast.Global: _global,
    ast.Nonlocal: _global,
    ast.Import: _import,
    ast.ImportFrom: _import,
    ast.FunctionDef: lambda machine, node: bind(machine, node.name, define_function(machine, node)),
    ast.ClassDef: lambda machine, node: bind(machine, node.name, define_class(machine, node)),
}
