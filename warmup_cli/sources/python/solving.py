"""Works out a script's values, now or once the run's size is given, and says why it cannot."""

import math
import operator
from collections.abc import Callable, Mapping
from typing import Any

from ..budget import LONGEST_TEXT
from ..values import NOTHING, Step
from .values import (
    FALSE,
    TRUE,
    Either,
    Formula,
    Known,
    Mapped,
    Opaque,
    Site,
    Tuple,
    Value,
    plain,
    within,
)

LARGEST_FORMULA = 400
_LARGEST_NUMBER = 10**100
_LONGEST_WALK = 10_000  # through a range
_WALKERS = (sum, min, max, operator.contains)
_FAULTS = (ArithmeticError, ValueError, TypeError, LookupError, AttributeError)


class NotKnown(Exception):
    def __init__(self, value: Value, condition: Value | None = None) -> None:
        self.value = value
        self.condition = condition  # on which it depends


def power(base: float, exponent: float) -> Any:
    return math.pow(base, exponent) and base**exponent  # math.pow raises if it is too large


def times(left: Any, right: Any) -> Any:
    if isinstance(left, str) or isinstance(right, str):
        raise TypeError("no setting is a repeated text")
    return left * right


def remainder(left: Any, right: Any) -> Any:
    if isinstance(left, str):
        raise TypeError("no setting is a formatted text")
    return left % right


def applied(function: Callable[..., Any], operands: list[Any]) -> Any:
    if function in _WALKERS and any(type(o) is range and o[_LONGEST_WALK:] for o in operands):
        raise OverflowError
    result = function(*operands)
    if isinstance(result, int) and abs(result) > _LARGEST_NUMBER:
        raise OverflowError
    if isinstance(result, complex) or (isinstance(result, str) and len(result) > LONGEST_TEXT):
        raise ValueError
    return result


def computed(function: Callable[..., Any], *operands: Value) -> Value:
    formula = Formula(function, operands)
    if not all(isinstance(operand, Known) for operand in operands):
        is_small = formula.size <= LARGEST_FORMULA
        return formula if is_small else Opaque("which is too long a calculation to follow")
    try:
        result = Known(applied(function, [plain(operand) for operand in operands]))
    except _FAULTS:
        return Opaque("which cannot be worked out")
    if formula.size <= LARGEST_FORMULA:
        result.function, result.operands, result.size = function, operands, formula.size
    return result


def either(condition: Value, yes: Value, no: Value) -> Value:
    if yes is no:
        return yes
    if isinstance(condition, Known):
        return yes if condition.value else no
    if (yes, no) in ((TRUE, FALSE), (FALSE, TRUE)):
        return condition if yes is TRUE else negated(condition)
    choice = Either(condition, yes, no)
    if choice.size <= LARGEST_FORMULA:
        return choice
    tangled = Opaque("which depends on too many conditions")
    tangled.site = condition.site
    return tangled


def negated(condition: Value) -> Value:
    if isinstance(condition, Known):
        return FALSE if condition.value else TRUE
    opposite = Formula(operator.not_, [condition])
    opposite.site = condition.site
    return opposite


class Solver:
    """`given` replaces values. A subclass may know what some opaque ones are."""

    def __init__(self, given: Mapping[Value, Any] = NOTHING) -> None:
        self.given = dict(given)

    def value(self, value: Value) -> Any:
        """Raises `NotKnown`."""
        if value in self.given:
            return self.given[value]
        if isinstance(value, Known) and not (value.function and self.given):
            return value.value
        if isinstance(value, Formula) and value.function:
            return self._of_formula(value, value.function)
        if isinstance(value, Either):
            return self._of_either(value)
        if isinstance(value, Tuple):
            return [self.value(item) for item in value.items]
        if isinstance(value, Mapped):
            return {key: self.value(item) for key, item in value.items.items()}
        try:
            return self.of_other(value)
        except _FAULTS:  # such as a batch size that is no number
            raise NotKnown(value) from None

    def of_other(self, value: Value) -> Any:
        raise NotKnown(value)

    def length(self, value: Value) -> Any:
        return len(self.value(value))

    def truth(self, value: Value) -> bool | None:
        try:
            return bool(self.value(value))
        except NotKnown:
            return None

    def chosen(self, value: Value) -> Value:
        """The arm that holds, as far as the conditions are known."""
        while isinstance(value, Either) and (truth := self.truth(value.condition)) is not None:
            value = value.yes if truth else value.no
        return value

    def _of_formula(self, formula: Formula, function: Callable[..., Any]) -> Any:
        try:
            if function is len:
                return self.length(self.chosen(formula.operands[0]))
            return applied(function, [self.value(operand) for operand in formula.operands])
        except _FAULTS:
            raise NotKnown(formula) from None

    def _of_either(self, choice: Either) -> Any:
        try:
            truth = self.value(choice.condition)
        except NotKnown as unknown:
            yes, no = self.value(choice.yes), self.value(choice.no)
            if yes == no:
                return yes
            raise NotKnown(unknown.value, choice.condition) from None
        return self.value(choice.yes if truth else choice.no)


def trail(value: Value) -> tuple[Step, ...]:
    named = next((each for each in within(value) if each.variable), None)
    return (named.variable,) if named and named.variable else ()


def reason(value: Value, unknown: NotKnown, beside: str) -> str:
    """Why a value is unknown, with the variable that holds it. `beside` is the file in question."""

    def quoted(site: Site) -> str:
        return f"{site.text} ({site.place.beside(beside)})" if site.node else "code"

    step = value.variable
    subject = f"{step.name} ({step.place.beside(beside)})" if step else "it"
    if unknown.condition:
        return f"{subject} depends on {quoted(unknown.condition.site)}, which only run time decides"
    cause = unknown.value
    whys = (
        (each.why for each in cause.lineage() if isinstance(each, Opaque))
        if isinstance(cause, Opaque)
        else ["which cannot be worked out"]
    )
    why = next(filter(None, whys), "which is not followed")
    if step and cause.site.text == step.name:
        return f"{subject} {why.removeprefix('which ')}"
    return f"{subject} comes from {quoted(cause.site)}, {why}"
