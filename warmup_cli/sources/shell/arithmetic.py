"""Bash's integer arithmetic, as far as it is spelled like Python's."""

import ast
import operator
import re
import warnings
from collections.abc import Callable

from ..budget import Budget
from ..values import Place
from .variables import Variables
from .words import Word, first_gap, is_unset, literal, spelled, unknown, worked_from

_LARGEST = 2**63
_LONGEST = 1000
_ASSIGNMENT = re.compile(r"\s*([A-Za-z_]\w*)\s*([-+*/%]?)=(?!=)(.*)", re.DOTALL)
_COUNTING = re.compile(r"\s*(\+\+|--)?([A-Za-z_]\w*)(\+\+|--)?\s*")
_CHOICE = re.compile(r"([^?:]+)\?([^?:]+):([^?:]+)")
_ASSIGNED = re.compile(
    r"(\w+)(?:\[[^]]*\])?\s*(?:(?:[-+*/%&|^]|<<|>>)?=(?!=)|\+\+|--)|(?:\+\+|--)\s*(\w+)"
)


def _quotient(left: int, right: int) -> int:
    return abs(left) // abs(right) * (-1 if (left < 0) != (right < 0) else 1)


_OPERATORS: dict[type[ast.AST], Callable[..., int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: _quotient,
    ast.Mod: lambda left, right: left - right * _quotient(left, right),
    ast.Pow: lambda base, exponent: base**exponent if 0 <= exponent < 64 else _LARGEST,
    ast.LShift: lambda number, bits: number << bits if bits < 64 else _LARGEST,
    ast.RShift: operator.rshift,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}


class _NeedsUnknown(Exception):
    def __init__(self, word: Word) -> None:
        self.word = word


class Arithmetic:
    def __init__(self, variables: Variables, budget: Budget, place: Place) -> None:
        self._variables = variables
        self._budget = budget
        self._place = place

    def result(self, expression: Word) -> Word:
        """The number, as a word. What a failed expression assigns to becomes unknown."""
        text = spelled(expression)
        try:
            if first_gap(expression):
                raise _NeedsUnknown(expression)
            return literal(str(self._statement(text)), self._place)
        except _NeedsUnknown as needs:
            failed = worked_from(needs.word)
        except (SyntaxError, ValueError, ArithmeticError, LookupError, RecursionError):
            failed = unknown("comes from arithmetic that is not followed", self._place)
        for names in _ASSIGNED.findall(text[:_LONGEST]):
            self._variables.assign_all("".join(names), {"0": failed}, self._place)
        return failed

    def _statement(self, text: str) -> int:
        if (count := _COUNTING.fullmatch(text)) and (sign := count[1] or count[3]):
            change = 1 if sign == "++" else -1
            return self._statement(f"{count[2]}+={change}") - (change if count[3] else 0)
        if not (assignment := _ASSIGNMENT.fullmatch(text)):
            return self._expression(text)
        name, operation, rest = assignment.groups()
        number = self._expression(f"{name}{operation}({rest})" if operation else rest)
        self._variables.assign(name, literal(str(number), self._place), self._place)
        return number

    def _expression(self, text: str) -> int:
        if len(text) > _LONGEST or re.search(r"\w(\+\+|--)(?![\d(])|(\+\+|--)[A-Za-z_]|#", text):
            raise ValueError(text)
        if choice := _CHOICE.fullmatch(text):
            return self._expression(choice[2] if self._expression(choice[1]) else choice[3])
        text = " ".join(text.replace("&&", " and ").replace("||", " or ").split())
        with warnings.catch_warnings(action="ignore"):
            return self._value(ast.parse(text or "0", mode="eval").body)

    def _value(self, node: ast.expr) -> int:
        self._budget.spend()
        match node:
            case ast.Constant(value=int(number)) if type(number) is int:
                pass
            case ast.Name(id=name):
                number = self._variable(name, "0")
            case ast.Subscript(value=ast.Name(id=name), slice=index):
                number = self._variable(name, str(self._value(index)))
            case ast.UnaryOp(operand=ast.BinOp(op=ast.Pow())):  # bash binds the sign first
                raise ValueError(node)
            case ast.UnaryOp(op=op, operand=operand):
                number = _OPERATORS[type(op)](self._value(operand))
            case (
                ast.BinOp(left=left, op=op, right=right)
                | ast.Compare(left=left, ops=[op], comparators=[right])
            ):
                number = int(_OPERATORS[type(op)](self._value(left), self._value(right)))
            case ast.BoolOp(op=op, values=values):
                number = int((all if isinstance(op, ast.And) else any)(map(self._value, values)))
            case _:
                raise ValueError(node)
        if abs(number) >= _LARGEST:
            raise OverflowError
        return number

    def _variable(self, name: str, index: str) -> int:
        word = self._variables.values.get(name, {}).get(index)
        if word is None:
            why = self._variables.anything or f"needs ${name}, which the script does not set"
            raise _NeedsUnknown(unknown(why, self._place))
        if first_gap(word) or is_unset(word):
            raise _NeedsUnknown(word)
        return self._expression(spelled(word))
