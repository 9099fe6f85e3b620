"""Readers for the arguments of optax that are not plain numbers."""

import ast
import contextlib

from ...core.errors import InputError
from ...schedules.arguments import non_negative, refuse
from ...schedules.library import REQUIRED, Spec
from ...schedules.matching import by_name
from ...sources.calls import read_call
from ...sources.values import Call, Unknown


def calls(value: object, name: str) -> object:
    if type(value) is not list or not value or not all(isinstance(each, Call) for each in value):
        raise InputError(f"{name} must list calls: paste each one in place of its variable")
    return value


def scales_by_step(value: object, name: str) -> object:
    if isinstance(value, Unknown):
        value = _keyed_by_numbers(value, name)
    if not isinstance(value, dict):
        raise refuse(value, name, "a dict such as {1000: 0.1}")
    return {non_negative(step, name): non_negative(scale, name) for step, scale in value.items()}


def _keyed_by_numbers(value: Unknown, name: str) -> object:
    """A pasted dict whose keys are not strings arrives as its text."""
    with contextlib.suppress(SyntaxError, ValueError):
        node = ast.parse(value.reason, mode="eval").body
        if isinstance(node, ast.Dict) and all(node.keys):
            steps, scales = (
                read_call(f"items({', '.join(map(ast.unparse, filter(None, side)))})", name)
                for side in (node.keys, node.values)
            )
            pairs = zip(steps.positional, scales.positional, strict=True)
            return {non_negative(step, name): scale for step, scale in pairs}
    return value


def keywords_of(spec: Spec, value: object, name: str) -> dict[str, object]:
    """A dict that holds a whole call of `spec`."""
    if not isinstance(value, dict):
        raise refuse(value, name, "a list of dicts")
    given = by_name(spec, Call(spec.name, keywords=value))
    for key, each in spec.arguments.items():
        if each.default is REQUIRED and key not in given:
            raise InputError(f"{name}: each dict needs {key}")
    return {key: spec.arguments[key].accepts.read(given[key], f"{name}: {key}") for key in given}
