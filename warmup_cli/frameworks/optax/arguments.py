"""Readers for the arguments of optax that are not plain numbers."""

from ...core.errors import InputError
from ...schedules.arguments import non_negative, refuse
from ...schedules.library import REQUIRED, Spec
from ...schedules.matching import by_name
from ...sources.values import Call


def calls(value: object, name: str) -> object:
    if type(value) is not list or not value or not all(isinstance(each, Call) for each in value):
        raise InputError(f"{name} must list calls: paste each one in place of its variable")
    return value


def scales_by_step(value: object, name: str) -> object:
    if not isinstance(value, dict):
        raise refuse(value, name, "a dict such as {1000: 0.1}")
    return {non_negative(step, name): non_negative(scale, name) for step, scale in value.items()}


def keywords_of(spec: Spec, value: object, name: str) -> dict[str, object]:
    """A dict that holds a whole call of `spec`."""
    if not isinstance(value, dict):
        raise refuse(value, name, "a list of dicts")
    given = by_name(spec, Call(spec.name, keywords=value))
    for key, each in spec.arguments.items():
        if each.default is REQUIRED and key not in given:
            raise InputError(f"{name}: each dict needs {key}")
    return {key: spec.arguments[key].accepts.read(given[key], f"{name}: {key}") for key in given}
