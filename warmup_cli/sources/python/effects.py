"""What a function of the script's own may change, where its calls cannot be followed."""

import ast
from collections.abc import Mapping, Sequence

from .attributes import defined
from .containers import forget
from .machine import Machine
from .values import Box, Dict, Function, Instance, List, Opaque, Partial, Scope, Value, arms

_WHY = "which is not followed and may change it"
_CHANGING_METHODS = frozenset(
    "append extend insert pop popitem remove clear sort reverse update setdefault add".split()
)


def forget_effects(
    machine: Machine, callee: Value, given: Sequence[Value] = (), seen: set[Function] | None = None
) -> None:
    """For one that is handed on, a generator, or a recursion: it may run at any time."""
    seen = set() if seen is None else seen
    if isinstance(callee, Partial):
        forget_effects(machine, callee.function, [*callee.arguments.positional, *given], seen)
    elif isinstance(callee, Function) and callee not in seen:
        seen.add(callee)
        names = (each.arg for each in (*callee.node.args.posonlyargs, *callee.node.args.args))
        _Effects(machine, callee, dict(zip(names, given, strict=False)), seen).forget_all()


class _Effects:
    def __init__(
        self, machine: Machine, function: Function, given: Mapping[str, Value], seen: set[Function]
    ) -> None:
        self._machine = machine
        self._scope = function.scope
        self._given = given
        self._seen = seen
        self._nodes = list(ast.walk(function.node))
        machine.budget.spend(len(self._nodes) // 10)
        self._shared = {
            name: isinstance(node, ast.Global)
            for node in self._nodes
            if isinstance(node, ast.Global | ast.Nonlocal)
            for name in node.names
        }
        self._own = {node.arg for node in self._nodes if isinstance(node, ast.arg)} | {
            node.id
            for node in self._nodes
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
        }

    def forget_all(self) -> None:
        for node in self._nodes:
            match node:
                case ast.Attribute(value=owner, attr=key, ctx=ast.Store() | ast.Del()):
                    self._forget(owner, key)
                case ast.Subscript(value=owner, slice=index, ctx=ast.Store() | ast.Del()):
                    self._forget(owner, index.value if isinstance(index, ast.Constant) else None)
                case ast.Call(func=ast.Name(id="setattr"), args=[owner, *_]):
                    self._forget(owner)
                case ast.Call():
                    self._call(node)
        for name, is_global in self._shared.items():
            self._forget_slot(self._scope.module if is_global else self._home(name), name)

    def _call(self, node: ast.Call) -> None:
        machine, given = self._machine, [self._value(each) for each in node.args]
        callee = self._value(node.func)
        if isinstance(node.func, ast.Attribute):
            owner = self._value(node.func.value)
            if isinstance(owner, Instance):
                callee, given = defined(machine, owner, node.func.attr) or callee, [owner, *given]
            elif isinstance(owner, List | Dict) and node.func.attr in _CHANGING_METHODS:
                self._forget(node.func.value)
        forget_effects(machine, callee, given, self._seen)

    def _home(self, name: str) -> Scope:
        scope = self._scope
        while scope.outer and name not in scope.slots:
            scope = scope.outer
        return scope

    def _value(self, node: ast.expr) -> Value:
        match node:
            case ast.Name(id=name) if name in self._own and name not in self._shared:
                return self._given.get(name) or Opaque()
            case ast.Name(id=name):
                return self._machine.read(self._home(name), name) or Opaque()
            case ast.Attribute(value=owner, attr=key):
                return self._slot(owner, key)
            case ast.Subscript(value=owner, slice=ast.Constant(value=index)):
                return self._slot(owner, index)
        return Opaque()

    def _slot(self, owner: ast.expr, key: object) -> Value:
        box = self._value(owner)
        return (self._machine.read(box, key) if isinstance(box, Box) else None) or Opaque()

    def _forget(self, owner: ast.expr, key: object = None) -> None:
        for box in arms(self._value(owner)):
            if isinstance(box, Box) and isinstance(key, str):
                self._forget_slot(box, key)
            elif isinstance(box, Box):
                forget(self._machine, box, _WHY, deeply=False)

    def _forget_slot(self, box: Box, key: str) -> None:
        machine = self._machine
        machine.write(box, key, machine.named(machine.made(Opaque(_WHY)), key))
