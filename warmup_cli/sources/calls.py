"""Reads a scheduler line from a training script. The text is parsed, never run."""

import ast
import contextlib
import math
import operator
import re
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from ..core.errors import InputError
from ..wording import shown
from .values import Call, HandWritten, Unknown

LONGEST = 10_000
DEEPEST = 50

_DASHED_NAME = re.compile(r"[A-Za-z_][\w.-]*(?=\s*(\(|$))")
_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    # math.pow raises where the result would be too large to work out.
    ast.Pow: lambda base, exponent: math.pow(base, exponent) and base**exponent,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_OF_MATH = ("ceil", "floor", "trunc", "sqrt", "pow", "exp", "log", "log2", "log10", "cos", "sin")
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{function.__name__: function for function in (int, float, abs, min, max)},
    "round": lambda value, digits=None: round(value, digits and max(-400, digits)),
    **{prefix + name: getattr(math, name) for name in _OF_MATH for prefix in ("math.", "")},
}
_CONSTANTS = {"math.pi": math.pi, "math.e": math.e}


def read_call(value: object, label: str) -> Call:
    """A variable, or anything else that only the script knows, is an `Unknown` of its text."""
    text = str(value)
    if len(text) > LONGEST:
        raise InputError(f"{label} is longer than {LONGEST:,} characters")
    source = text.strip()
    if name := _DASHED_NAME.match(source):
        source = name[0].replace("-", "_") + source[name.end() :]
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(source).body
    except SyntaxError as error:
        hint = '; quote a share or epochs, as in "20%"' if re.search(r"\d(%|ep)", text) else ""
        raise InputError(f"{label}: cannot read {shown(text)} ({error.msg}){hint}") from None
    except (ValueError, RecursionError, MemoryError):
        raise InputError(f"{label}: cannot read {shown(text)}") from None

    *before, last = statements or [ast.Pass()]
    node = getattr(last, "value", None) if not before or _defines_a_function(before) else None
    if isinstance(node, ast.Tuple) and len(node.elts) == 1:  # a trailing comma came along
        node = node.elts[0]
    if node and _depth_exceeds(node, DEEPEST):
        raise InputError(f"{label} is nested more than {DEEPEST} deep")
    if isinstance(node, ast.Name | ast.Attribute):
        return Call(ast.unparse(node))
    if not isinstance(node, ast.Call):
        hint = (
            "; put a function into LambdaLR(optimizer, ...)"
            if "lambda" in text or "def " in text
            else ""
        )
        raise InputError(f"{label} must be one name or one call, not {shown(text)}{hint}")
    try:
        return _call(_WithFunctions(before, label).visit(node))
    except InputError as error:
        raise InputError(f"{label}: {error}") from None


def _defines_a_function(statements: Sequence[ast.stmt]) -> bool:
    nodes = (node for statement in statements for node in ast.walk(statement))
    return any(isinstance(node, ast.FunctionDef | ast.Lambda) for node in nodes)


class _Function(ast.Name):
    """Stands in a call for the function that the Python reader made of an argument."""

    worked_out: HandWritten | Unknown


class _WithFunctions(ast.NodeTransformer):
    def __init__(self, before: Sequence[ast.stmt], label: str) -> None:
        self._before = before
        self._label = label

    def visit_Lambda(self, node: ast.expr) -> ast.expr:
        from .python.functions import pasted

        function = _Function("a function")
        function.worked_out = pasted(node, self._before, self._label)
        return function

    def visit_Name(self, node: ast.Name) -> ast.expr:
        naming = (each for each in self._before if node.id in _names_bound_by(each))
        return self.visit_Lambda(node) if _defines_a_function(list(naming)) else node


def _names_bound_by(statement: ast.stmt) -> list[str]:
    targets = getattr(statement, "targets", [statement])
    return [getattr(each, "name", None) or getattr(each, "id", "") for each in targets]


def _depth_exceeds(node: ast.AST, depth: int) -> bool:
    children = ast.iter_child_nodes(node)
    return depth < 0 or any(_depth_exceeds(child, depth - 1) for child in children)


def _call(node: ast.Call) -> Call:
    name = _unknown(node.func).reason
    keywords: dict[str, object] = {}
    for keyword in node.keywords:
        if keyword.arg is None:
            raise InputError(f"type out the arguments behind ** in {shown(name)}")
        if keyword.arg in keywords:
            raise InputError(f"{keyword.arg} is given twice")
        keywords[keyword.arg] = _value(keyword.value)
    if any(isinstance(argument, ast.Starred) for argument in node.args):
        raise InputError(f"type out the arguments behind * in {shown(name)}")
    return Call(name, tuple(map(_value, node.args)), keywords)


def _value(node: ast.expr) -> object:
    match node:
        case _Function():
            return node.worked_out
        case ast.Constant(value=int() | float() | str() | None as value):
            too_big = isinstance(value, int) and value.bit_length() > 1000
            return Unknown("a huge number") if too_big else value
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_value(item) for item in items]
        case ast.Dict(keys=keys, values=values):
            names = [key and _value(key) for key in keys]
            if all(isinstance(name, str | int | float) for name in names):
                return dict(zip(names, map(_value, values), strict=True))
        case ast.Call(func=ast.Name(id="dict"), args=[]):
            return _call(node).keywords
        case ast.Call(func=func, args=args, keywords=[]) if _unknown(func).reason in _FUNCTIONS:
            return _worked_out(node, _FUNCTIONS[_unknown(func).reason], *args)
        case ast.Attribute() if _unknown(node).reason in _CONSTANTS:
            return _CONSTANTS[_unknown(node).reason]
        case ast.Call(func=ast.Name() | ast.Attribute()) if not _unpacks(node):
            return _call(node)
        case ast.UnaryOp(op=op, operand=operand):
            return _worked_out(node, _OPERATORS.get(type(op)), operand)
        case ast.BinOp(op=op, left=left, right=right):
            return _worked_out(node, _OPERATORS.get(type(op)), left, right)
    return _unknown(node)


def _unpacks(node: ast.Call) -> bool:
    starred = any(isinstance(argument, ast.Starred) for argument in node.args)
    return starred or any(keyword.arg is None for keyword in node.keywords)


def _worked_out(node: ast.expr, function: Callable[..., Any] | None, *operands: ast.expr) -> object:
    values = [_value(operand) for operand in operands]
    if function and all(type(value) in (int, float) for value in values):
        with contextlib.suppress(ArithmeticError, ValueError, TypeError):
            result = function(*values)
            float(result)
            return result
    return _unknown(node)


def _unknown(node: ast.expr) -> Unknown:
    try:
        return Unknown(ast.unparse(node))
    except ValueError:  # Python refuses to print an int of thousands of digits
        return Unknown("an expression")
