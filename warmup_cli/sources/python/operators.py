"""Truth, comparison and arithmetic."""

import ast
import operator
from collections.abc import Callable
from typing import Any

from .attributes import defined
from .containers import MOST_ITEMS, entries, items_of, new_dict, sequence_like
from .machine import Machine
from .solving import computed, either, negated, power, remainder, times
from .values import (
    FALSE,
    REST,
    TRUE,
    Dict,
    Either,
    Formula,
    Instance,
    Known,
    List,
    Opaque,
    Tuple,
    Value,
    plain,
)

_OWN_TRUTH = ("__bool__", "__len__")
ARITHMETIC: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: times,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: remainder,
    ast.Pow: power,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


def is_object(value: Value) -> bool:
    """Whether it is surely neither None nor a number or text."""
    if isinstance(value, Opaque):
        return value.called[:1].isupper() or "schedul" in value.called
    return not isinstance(value, Formula | Either)


def truth(machine: Machine, value: Value) -> Value:
    if isinstance(value, Known):
        return TRUE if value.value else FALSE
    if isinstance(value, Either):
        return either(value.condition, truth(machine, value.yes), truth(machine, value.no))
    if isinstance(value, Tuple | List | Dict):
        items = items_of(machine, value)
        return machine.made(Opaque()) if items is None else TRUE if items else FALSE
    if isinstance(value, Instance) and any(defined(machine, value, each) for each in _OWN_TRUTH):
        return machine.made(Opaque())
    return TRUE if is_object(value) else value


def equal(machine: Machine, left: Value, right: Value) -> Value:
    if isinstance(left, Either) and isinstance(right, Known):
        arms = (equal(machine, left.yes, right), equal(machine, left.no, right))
        return either(left.condition, *(truth(machine, arm) for arm in arms))
    if any(isinstance(a, Known) and is_object(b) for a, b in ((left, right), (right, left))):
        return FALSE
    if isinstance(left, Formula) and not isinstance(left, Known) and _is_none(right):
        return FALSE
    return computed(operator.eq, left, right)


def _is_none(value: Value) -> bool:
    return isinstance(value, Known) and value.value is None


def _identical(machine: Machine, left: Value, right: Value) -> Value:
    if isinstance(left, Known) and isinstance(right, Known):
        return (
            TRUE if left.value == right.value and type(left.value) is type(right.value) else FALSE
        )
    return TRUE if left is right else equal(machine, left, right)


def contains(machine: Machine, item: Value, container: Value) -> Value:
    if isinstance(container, Dict) and isinstance(item, Known):
        value = machine.read(container, item.value)
        if isinstance(value, Either) or (value is None and machine.read(container, REST)):
            return Opaque()
        return FALSE if value is None else TRUE
    if isinstance(container, Opaque) and container.path == "os.environ":
        from .standard import is_in_environment

        return is_in_environment(machine, item)
    if isinstance(container, Known) or (items := items_of(machine, container)) is None:
        return computed(operator.contains, container, item)
    result: Value = FALSE
    for each in reversed(items):
        result = either(truth(machine, equal(machine, item, each)), TRUE, result)
    return result


def compared(machine: Machine, sign: ast.cmpop, left: Value, right: Value) -> Value:
    if type(sign) in ARITHMETIC:
        return computed(ARITHMETIC[type(sign)], left, right)
    if isinstance(sign, ast.In | ast.NotIn):
        result = contains(machine, left, right)
    else:
        result = (equal if isinstance(sign, ast.Eq | ast.NotEq) else _identical)(
            machine, left, right
        )
    is_negative = isinstance(sign, ast.NotIn | ast.NotEq | ast.IsNot)
    return negated(machine.made(result)) if is_negative else result


def combined(machine: Machine, sign: ast.operator, left: Value, right: Value) -> Value:
    if isinstance(left, Dict) and isinstance(right, Dict):
        return new_dict(machine, entries(machine, left) | entries(machine, right))
    if isinstance(left, List | Tuple) and (items := items_of(machine, left)) is not None:
        repeats = plain(right, int) if isinstance(sign, ast.Mult) else None
        if repeats is not None and repeats * len(items) <= MOST_ITEMS:
            return sequence_like(machine, left, list(items) * repeats)
        if isinstance(sign, ast.Add) and (more := items_of(machine, right)) is not None:
            return sequence_like(machine, left, [*items, *more])
    function = ARITHMETIC.get(type(sign))
    return computed(function, left, right) if function else Opaque()
