"""The libraries' functions of numbers that a script may use, by their import paths."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from typing import Any

from .solving import power

_OF_NUMPY_TOO = (
    "ceil",
    "floor",
    "trunc",
    "sqrt",
    "exp",
    "log",
    "log2",
    "log10",
    "cos",
    "sin",
    "tanh",
)


def _round(value: float, digits: int | None = None) -> float:
    return round(value, digits and max(-400, digits))


def _clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


def _interp(x: float, xs: Sequence[float], ys: Sequence[float]) -> float:
    right = bisect_right(xs, x)
    if right in (0, len(xs)):
        return ys[max(0, right - 1)]
    slope = (ys[right] - ys[right - 1]) / (xs[right] - xs[right - 1])
    return slope * (x - xs[right - 1]) + ys[right - 1]


# Of several paths to one function, the first is how it is written out again.
ARITHMETIC_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{f"builtins.{each.__name__}": each for each in (int, float, abs, min, max, sum, range)},
    "builtins.round": _round,
    **{f"math.{name}": getattr(math, name) for name in (*_OF_NUMPY_TOO, "pow", "fabs", "log1p")},
    "builtins.pow": power,
    **{f"numpy.{name}": getattr(math, name) for name in _OF_NUMPY_TOO},
    "numpy.power": power,
    "numpy.abs": abs,
    "numpy.minimum": min,
    "numpy.maximum": max,
    "numpy.clip": _clip,
    "numpy.interp": _interp,
    "bisect.bisect_right": bisect_right,
    "bisect.bisect": bisect_right,
    "bisect.bisect_left": bisect_left,
}
