"""Turns a formula in one unknown into a function that can be worked out at any number."""

import ast
import math
import operator
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..files import Files
from ..values import HandWritten, Unknown
from .arithmetic import ARITHMETIC_FUNCTIONS
from .calls import traced
from .expressions import evaluate
from .machine import Jump, Launch, Machine
from .modules import Modules
from .operators import ARITHMETIC
from .solving import NotKnown, Solver, applied, reason
from .statements import nth, run, shifted
from .values import Either, Formula, Traced, Tuple, Value, parts, within

_SIGNS = {
    "Add": "+",
    "Sub": "-",
    "Mult": "*",
    "Div": "/",
    "FloorDiv": "//",
    "Mod": "%",
    "Pow": "**",
}
_SIGNS |= {"BitAnd": "&", "BitOr": "|", "Lt": "<", "LtE": "<=", "Gt": ">", "GtE": ">="}
_OPERATORS: dict[Callable[..., Any], str] = {
    **{
        f: f"{{}} {_SIGNS[kind.__name__]} {{}}"
        for kind, f in ARITHMETIC.items()
        if kind.__name__ in _SIGNS
    },
    operator.eq: "{} == {}",
    operator.neg: "-{}",
    operator.pos: "+{}",
    operator.not_: "not {}",
    operator.contains: "{1} in {0}",
    shifted: "{} + {}",
    nth: "{1} + {0} * {2}",
}
_NAMES = {
    function: path.removeprefix("builtins.")
    for path, function in reversed(ARITHMETIC_FUNCTIONS.items())
}
_REPEATING = (ARITHMETIC[ast.Mod], operator.floordiv, math.floor, math.ceil, math.trunc, int)
_PRELUDE = ast.parse("import math, bisect, numpy, numpy as np\nfrom math import *").body


class _Part(NamedTuple):
    text: str
    at: Callable[[float], Any]


def hand_written(result: Value, parameter: Value, solver: Solver) -> HandWritten:
    """Raises `NotKnown`."""
    part = _part(result, parameter, solver)
    repeats = any(
        getattr(each, "function", None) in _REPEATING and parameter in within(each)
        for each in within(result)
    )
    text = ast.unparse(ast.parse(f"lambda t: {part.text}"))  # without needless brackets
    return HandWritten(text, part.at, repeats)


def substituted(value: Value, old: Value, new: Value) -> Value:
    if value is old or old not in within(value):
        return new if value is old else value
    inner = [substituted(part, old, new) for part in parts(value)]
    if isinstance(value, Formula):
        result: Value = Formula(value.function, inner)
    else:
        result = Either(*inner) if isinstance(value, Either) else Tuple(inner)
    result.site = value.site
    return result


def _part(value: Value, parameter: Value, solver: Solver) -> _Part:
    if (value := solver.chosen(value)) is parameter:
        return _Part("t", lambda t: t)
    if parameter not in within(value):
        return _constant(value, solver)
    inner = [_part(part, parameter, solver) for part in parts(value)]
    texts, ats = [f"({part.text})" for part in inner], [part.at for part in inner]
    if isinstance(value, Either):
        holds, yes, no = ats
        return _Part("{1} if {0} else {2}".format(*texts), lambda t: yes(t) if holds(t) else no(t))
    if not isinstance(value, Formula):
        return _Part(f"[{', '.join(texts)}]", lambda t: [at(t) for at in ats])
    function = value.function
    if function in _OPERATORS:
        return _Part(_OPERATORS[function].format(*texts), _applying(function, ats))
    if function not in _NAMES or function is range:
        raise NotKnown(value)
    return _Part(f"{_NAMES[function]}({', '.join(texts)})", _applying(function, ats))


def _constant(value: Value, solver: Solver) -> _Part:
    known = solver.value(value)
    if not all(
        isinstance(each, int | float) for each in (known if type(known) is list else [known])
    ):
        raise NotKnown(value)
    return _Part(repr(known).replace("inf", "math.inf"), lambda t: known)


def _applying(function: Callable[..., Any], ats: Sequence[Callable[[float], Any]]) -> Any:
    """An export calls this a million times, so the usual numbers of operands are spelled out."""
    if len(ats) == 1:
        (only,) = ats
        return lambda t: function(only(t))
    if len(ats) == 2 and function is not ARITHMETIC[ast.Mult]:
        left, right = ats
        return lambda t: function(left(t), right(t))
    if len(ats) == 2:
        left, right = ats
        return lambda t: +left(t) * +right(t)  # the signs refuse a list, which would be repeated
    return lambda t: applied(function, [at(t) for at in ats])


class _NoFiles(Files):
    def exists(self, path: Path) -> bool:
        return False


def pasted(node: ast.expr, before: Sequence[ast.stmt], label: str) -> HandWritten | Unknown:
    """A lambda, or the name of a function that the pasted lines before it define."""
    machine = Machine(label, Launch(), Modules(_NoFiles(), lambda machine, path: None))
    try:
        run(machine, [*_PRELUDE, *before])
        function = traced(machine, evaluate(machine, node))
    except (Jump, RecursionError):
        return Unknown("these lines")
    if not isinstance(function, Traced):
        return Unknown(function.site.text)
    try:
        return hand_written(function.result, function.parameter, Solver())
    except NotKnown as unknown:
        return Unknown(unknown.value.site.text or reason(function.result, unknown, label))
