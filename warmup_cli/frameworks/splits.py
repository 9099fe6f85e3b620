"""The entries of a config's `datasets`, whose splits may be sliced as in `train[:10%]`."""

import re
from collections.abc import Callable
from typing import Any

from ..core.errors import InputError
from ..settings.quantities import count, count_or_zero
from ..sources.source import Source
from ..wording import shown
from .recipe import Recipe
from .rows import hide_count, keep_rows

_BOUND = r"(-?\d[\d_]{0,20}%?)?"
_SLICE = re.compile(rf"([\w.]+)(?:\[{_BOUND}:{_BOUND}\])?")


def entries_of(source: Source, key: str = "datasets") -> list[dict[str, Any]]:
    entries = source.get(key)
    return (
        [entry for entry in entries if isinstance(entry, dict)] if isinstance(entries, list) else []
    )


def slice_rows(recipe: Recipe, key: str, split: object, datasets: int = 1) -> None:
    """N is the rows of the whole split. With several datasets or splits, one N is not enough."""
    text = str(split or "")
    if "[" not in text:
        return
    if datasets > 1 or not (kept := rows_of_split(text)):
        hide_count(recipe, key, f"split {shown(text)}, which slices only a part of the data,")
        return
    keep_rows(recipe, f"split {text}", lambda rows, _: kept(rows))


def rows_of_split(text: str) -> Callable[[int], int] | None:
    """From the rows of the whole split to those of its slices. None if it names several."""
    parts = [_SLICE.fullmatch(part.strip()) for part in text.split("+")]
    if not all(parts) or len({part[1] for part in parts if part}) > 1:
        return None
    bounds = [(part[2], part[3]) for part in parts if part]
    return lambda rows: sum(_rows(rows, *each) for each in bounds)


def _rows(rows: int, start: str | None, stop: str | None) -> int:
    """As datasets does: a percent sign on either bound is on both, and rounds half to even."""
    in_percent = "%" in f"{start}{stop}"

    def position(bound: str | None, default: int) -> int:
        if bound is None:
            return default
        number = int(bound.rstrip("%").replace("_", ""))
        if in_percent:
            if abs(number) > 100:
                raise InputError(f"a split's slice must be within 100%, not {bound}")
            number = round(number * rows / 100.0)
        return min(rows, number if number >= 0 else max(0, rows + number))

    return max(0, position(stop, rows) - position(start, 0))


def keep_shard(recipe: Recipe, key: str, shards: object, index: object) -> None:
    """The first shards are a row longer than the last."""
    label = recipe.source.label(key)
    parts, which = count(shards, label), count_or_zero(index, f"{label}'s index")
    keep_rows(recipe, f"{key} {parts}", lambda rows, _: rows // parts + (which < rows % parts))
