"""Python's expressions."""

import ast
from collections.abc import Callable, Sequence
from typing import Any

from .attributes import attribute, defined
from .calls import call
from .containers import (
    Cut,
    entries,
    frozen,
    item,
    items_of,
    new_dict,
    new_list,
    new_set,
    set_item,
    update,
)
from .machine import Machine
from .operators import ARITHMETIC, combined, compared, truth
from .solving import computed, negated
from .values import (
    FALSE,
    NONE,
    ONE_FOR_EACH,
    REST,
    Arguments,
    Box,
    Dict,
    Function,
    Instance,
    Known,
    List,
    Opaque,
    Scope,
    Tuple,
    Value,
)

_LARGEST_BITS = 400
_MOST_UNROLLED = 200  # items of a comprehension


def evaluate(machine: Machine, node: ast.expr | None) -> Value:
    if node is None:
        return NONE
    machine.budget.spend()
    handler = _HANDLERS.get(type(node))
    machine.node = node
    value = handler(machine, node) if handler else Opaque()
    machine.node = node
    return value if value.site.node else machine.made(value)


def condition(machine: Machine, node: ast.expr) -> Value:
    return machine.made(truth(machine, evaluate(machine, node)))


def _constant(machine: Machine, node: ast.Constant) -> Value:
    value = node.value
    if value is None:
        return NONE
    if isinstance(value, int) and value.bit_length() > _LARGEST_BITS:
        return Opaque("which is too large")
    return Known(value) if isinstance(value, int | float | str) else Opaque()


def look_up(machine: Machine, name: str) -> Value:
    scope: Scope | None = machine.scope.homes.get(name, machine.scope)
    while scope is not None:
        if value := machine.read(scope, name):
            return machine.modules.resolved(machine, value)
        scope = scope.outer
    return machine.modules.unbound(machine, machine.scope.module, name)


def _attribute(machine: Machine, node: ast.Attribute) -> Value:
    owner = evaluate(machine, node.value)
    machine.node = node
    return attribute(machine, owner, node.attr)


def _subscript(machine: Machine, node: ast.Subscript) -> Value:
    container, index = evaluate(machine, node.value), evaluate(machine, node.slice)
    machine.node = node

    def of(each: Value) -> Value:
        if isinstance(each, Opaque) and each.path == "os.environ":
            from .standard import from_environment

            return from_environment(machine, Arguments([index]), is_required=True)
        if isinstance(each, Instance) and (special := defined(machine, each, "__getitem__")):
            return call(machine, special, Arguments([each, index]))
        return item(machine, each, index)

    return machine.each(container, of)


def _listed(machine: Machine, nodes: Sequence[ast.expr]) -> tuple[list[Value], Value | None]:
    """The items, up to a starred one that is not known, and that one."""
    items: list[Value] = []
    rest = None
    for node in nodes:
        if not isinstance(node, ast.Starred):
            more: Sequence[Value] | None = [evaluate(machine, node)]
        else:
            more = items_of(machine, starred := evaluate(machine, node.value))
            rest = rest or (starred if more is None else None)
        items += [] if rest or more is None else more
    return items, rest


def _sequence(machine: Machine, node: ast.Tuple | ast.List | ast.Set) -> Value:
    items, rest = _listed(machine, node.elts)
    machine.node = node
    if rest:
        return Opaque(parent=rest)
    if isinstance(node, ast.Set):
        return new_set(machine, items)
    return Tuple(items) if isinstance(node, ast.Tuple) else new_list(machine, items)


def _dict(machine: Machine, node: ast.Dict) -> Value:
    box = new_dict(machine, {})
    for key, value in zip(node.keys, node.values, strict=True):
        if key is None:
            update(machine, box, Arguments([evaluate(machine, value)]))
        else:
            set_item(machine, box, evaluate(machine, key), evaluate(machine, value))
    return box


def arguments_of(machine: Machine, node: ast.Call) -> Arguments:
    positional, rest = _listed(machine, node.args)
    keywords, sites = {}, {}
    for keyword in node.keywords:
        value = evaluate(machine, keyword.value)
        if keyword.arg:
            keywords[keyword.arg], sites[keyword.arg] = value, machine.unit._replace(node=keyword)
            continue
        if not isinstance(value, Box):
            merged = new_dict(machine, {})
            update(machine, merged, Arguments([value]))
            value = merged if not isinstance(value, Opaque) else new_dict(machine, {REST: value})
        slots = entries(machine, value)
        rest = slots.pop(REST, rest)
        keywords |= {name: each for name, each in slots.items() if isinstance(name, str)}
        sites |= value.sites
    return Arguments(positional, keywords, sites, rest)


def _call(machine: Machine, node: ast.Call) -> Value:
    callee, arguments = evaluate(machine, node.func), arguments_of(machine, node)
    machine.node = node
    return call(machine, callee, arguments)


def _binary(machine: Machine, node: ast.BinOp) -> Value:
    left, right = evaluate(machine, node.left), evaluate(machine, node.right)
    machine.node = node
    return combined(machine, node.op, left, right)


def _unary(machine: Machine, node: ast.UnaryOp) -> Value:
    if isinstance(node.op, ast.Not):
        return negated(condition(machine, node.operand))
    function = ARITHMETIC.get(type(node.op))
    operand = evaluate(machine, node.operand)
    return computed(function, operand) if function else Opaque()


def _boolean(machine: Machine, node: ast.BoolOp, at: int = 0) -> Value:
    value = evaluate(machine, node.values[at])
    if at + 1 == len(node.values):
        return value
    arms: list[Callable[[], Value]] = [
        lambda: machine.narrowed(value),
        lambda: _boolean(machine, node, at + 1),
    ]
    yes, no = arms if isinstance(node.op, ast.Or) else arms[::-1]
    return machine.branch(truth(machine, value), yes, no)


def _compare(machine: Machine, node: ast.Compare, at: int = 0, left: Value | None = None) -> Value:
    left = left or evaluate(machine, node.left)
    right = evaluate(machine, node.comparators[at])
    machine.node = node
    result = machine.made(compared(machine, node.ops[at], left, right))
    if at + 1 == len(node.ops):
        return result
    rest = lambda: _compare(machine, node, at + 1, right)  # noqa: E731
    return machine.branch(truth(machine, result), rest, lambda: FALSE)


def _conditional(machine: Machine, node: ast.IfExp) -> Value:
    return machine.branch(
        condition(machine, node.test),
        lambda: evaluate(machine, node.body),
        lambda: evaluate(machine, node.orelse),
    )


def _text(machine: Machine, node: ast.JoinedStr) -> Value:
    pieces = []
    for part in node.values:
        if isinstance(part, ast.FormattedValue):
            value = evaluate(machine, part.value)
            pieces.append(Opaque() if part.conversion >= 0 or part.format_spec else value)
        else:
            pieces.append(evaluate(machine, part))
    if not all(isinstance(piece, Known) for piece in pieces):
        return Opaque(parent=Opaque(path="builtins"))
    return computed(lambda *each: "".join(map(str, each)), *pieces)


def function_of(machine: Machine, node: ast.FunctionDef | ast.Lambda) -> Function:
    signature = node.args
    names = [each.arg for each in (*signature.posonlyargs, *signature.args)]
    written = [
        *zip(names[len(names) - len(signature.defaults) :], signature.defaults, strict=True),
        *zip((each.arg for each in signature.kwonlyargs), signature.kw_defaults, strict=True),
    ]
    defaults = {
        name: machine.named(evaluate(machine, each), name) for name, each in written if each
    }
    machine.node = node
    # A method does not see its class's names.
    scope = machine.scope.outer if machine.scope.is_class and machine.scope.outer else machine.scope
    return Function(node, scope, machine.site, defaults)


def _named(machine: Machine, node: ast.NamedExpr) -> Value:
    from .statements import assign

    assign(machine, node.target, value := evaluate(machine, node.value))
    return value


def _comprehension(
    machine: Machine, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp
) -> Value:
    from .statements import assign, element_of

    results: list[Value] = []
    parts = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
    unknown: list[Value] = []

    def gather(generators: Sequence[ast.comprehension]) -> None:
        if not generators:
            values = [evaluate(machine, part) for part in parts]
            results.append(Tuple(values) if isinstance(node, ast.DictComp) else values[0])
            return
        first, *others = generators
        items = items_of(machine, source := evaluate(machine, first.iter))

        def one_round(element: Value) -> None:
            assign(machine, first.target, element)
            tests = [condition(machine, test) for test in first.ifs]
            unknown.extend(test for test in tests if not isinstance(test, Known))
            if FALSE not in tests:
                gather(others)

        if items is None or len(items) > _MOST_UNROLLED:
            unknown.append(frozen(machine, source) if isinstance(source, List) else source)
            machine.loop(source, lambda loop: one_round(element_of(machine, source, loop)))
            return
        for element in items:
            one_round(element)

    outer, scope = machine.scope, Scope(machine.now(), machine.scope, machine.unit)
    escaping = (each.target.id for each in ast.walk(node) if isinstance(each, ast.NamedExpr))
    scope.homes = {name: outer.homes.get(name, outer) for name in escaping}
    with machine.inside(scope, machine.unit):
        gather(node.generators)
    if unknown:
        is_one_for_each = len(node.generators) == 1 and not node.generators[0].ifs
        return Opaque(parent=unknown[0], key=ONE_FOR_EACH if is_one_for_each else None)
    if isinstance(node, ast.SetComp):
        return new_set(machine, results)
    if not isinstance(node, ast.DictComp):
        return new_list(machine, results)
    box: Dict = new_dict(machine, {})
    update(machine, box, Arguments([Tuple(results)] if results else []))
    return box


_HANDLERS: dict[type[ast.AST], Callable[[Machine, Any], Value]] = {
    ast.Constant: _constant,
    ast.Name: lambda machine, node: look_up(machine, node.id),
    ast.Attribute: _attribute,
    ast.Subscript: _subscript,
    ast.Slice: lambda machine, node: Cut(
        [evaluate(machine, bound) for bound in (node.lower, node.upper, node.step)]
    ),
    **dict.fromkeys((ast.Tuple, ast.List, ast.Set), _sequence),
    ast.Dict: _dict,
    ast.Call: _call,
    ast.BinOp: _binary,
    ast.UnaryOp: _unary,
    ast.BoolOp: _boolean,
    ast.Compare: _compare,
    ast.IfExp: _conditional,
    ast.JoinedStr: _text,
    ast.Lambda: function_of,
    ast.NamedExpr: _named,
    ast.Await: lambda machine, node: Opaque(parent=evaluate(machine, node.value)),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp), _comprehension),
}
