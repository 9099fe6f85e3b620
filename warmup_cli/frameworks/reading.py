"""Tells which framework a file is for, and has that framework read it."""

from collections.abc import Iterator
from functools import cache

from ..core.errors import InputError
from ..sources.source import Source
from ..wording import nearest, shown
from .recipe import Recipe
from .registry import config_readers
from .rows import prefer_batches


def read_recipe(source: Source, log_option: str) -> Recipe:
    reader = next((each for each in config_readers() if each.recognises(source)), None)
    if reader is None:
        if source.has("log_history"):
            raise InputError(f"{source.path} is a log, not a config: give it with {log_option}")
        readers = sorted(config_readers(), key=lambda each: each.read.__module__)
        signs = "; ".join(f"{each.signs} ({each.framework})" for each in readers)
        raise InputError(f"{source.path} is no known kind of config. Looked for: {signs}")
    recipe = Recipe(reader.framework, source)
    reader.read(recipe)
    prefer_batches(recipe)
    misspelt = cache(lambda: list(_misspelt(source)))
    recipe.observe(lambda settings: misspelt())
    return recipe


def _misspelt(source: Source) -> Iterator[str]:
    """Keys that nothing asked for, and that nearly spell an absent one."""
    data = source.document.data
    absent = sorted(key for key in source.asked if key not in data and len(key) > 8)
    unread = [key for key in data if isinstance(key, str) and key not in source.asked]
    for key in unread[:1000]:
        alike = [
            other for other in absent if abs(len(other) - len(key)) < 2 and other[:3] == key[:3]
        ]
        if alike and (near := nearest(key, alike, most=1, cutoff=0.91)):
            yield f"{shown(key)} is not read; is it meant to be {near[0]}?"
