"""`def` and `class`."""

import ast

from .expressions import evaluate, function_of
from .machine import Machine
from .values import Class, Function, Opaque, Scope, Value

_KINDS = {"property": "property", "cached_property": "property"} | {
    kind: kind for kind in ("staticmethod", "classmethod")
}
# Decorators of these libraries pass a function's arguments on as they are.
_TRANSPARENT = (
    "torch",
    "functools",
    "contextlib",
    "typing",
    "abc",
    "lightning",
    "pytorch_lightning",
)
_WITH_FIELDS = ("NamedTuple", "BaseModel")


def _path_of(machine: Machine, node: ast.expr) -> str:
    named = evaluate(machine, node.func if isinstance(node, ast.Call) else node)
    return named.path if isinstance(named, Opaque) else ""


def define_function(machine: Machine, node: ast.FunctionDef) -> Value:
    function = function_of(machine, node)
    for decorator in node.decorator_list:
        if isinstance(decorator, ast.Attribute) and decorator.attr in ("setter", "deleter"):
            return evaluate(machine, decorator.value)
        path = _path_of(machine, decorator)
        function.kind = _KINDS.get(path.rpartition(".")[2], function.kind)
        if not function.kind and path.partition(".")[0] not in _TRANSPARENT:
            function.wrapper = machine.made(Opaque("which a decorator may supply"))
    if machine.scope.outer is None and machine.unit.file == machine.file:
        machine.defined.append(function)
    return function


def define_class(machine: Machine, node: ast.ClassDef) -> Value:
    from .statements import run

    bases = [evaluate(machine, base) for base in node.bases]
    machine.node = node
    result = machine.made(Class(machine.now(), node.name, bases))
    machine.budget.spend(len(result.ancestry()))
    body = Scope(result.born, machine.scope, machine.unit)
    body.slots, body.sites, body.is_class = result.slots, result.sites, True
    with machine.inside(body, machine.unit):
        run(machine, node.body)
    for value in result.slots.values():
        if isinstance(value, Function):
            value.owner = value.owner or result
    paths = [_path_of(machine, each) for each in node.decorator_list]
    paths += [base.path for base in bases if isinstance(base, Opaque)]
    if any(path.endswith(("dataclass", "attr.s", "attrs.define", *_WITH_FIELDS)) for path in paths):
        annotated = (each.target for each in node.body if isinstance(each, ast.AnnAssign))
        result.fields = [target.id for target in annotated if isinstance(target, ast.Name)]
    return result
