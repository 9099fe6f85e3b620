"""What a config does to its dataset's rows before they are batched."""

import math
from collections.abc import Callable

from ..core.errors import InputError, UnknownLength
from ..settings.fields import Fields
from ..settings.layers import Adjusted
from ..settings.merge import Settings
from ..settings.quantities import amount_or_zero
from .recipe import Recipe


def change_rows(recipe: Recipe, change: Callable[[int, Settings], Adjusted]) -> None:
    """Changes N, wherever it was given. A count of batches is already what the changes leave."""

    def apply(rows: object, settings: Settings) -> Adjusted:
        if isinstance(rows, int) and not settings.iters_per_epoch:
            return change(rows, settings)
        return Adjusted(rows)

    recipe.adjust(Fields.samples, apply)


def keep_rows(recipe: Recipe, why: str, kept: Callable[[int, Settings], int]) -> None:
    def change(rows: int, settings: Settings) -> Adjusted:
        left = kept(rows, settings)
        if left < 1:
            raise InputError(f"{recipe.file}: {why} leaves none of the {rows:,} rows")
        return Adjusted(left, "" if left == rows else f"{why} leaves {left:,} of {rows:,} rows")

    change_rows(recipe, change)


def note_on_rows(recipe: Recipe, note: str) -> None:
    """`note` has `{N}` for the option's name."""
    change_rows(
        recipe, lambda rows, settings: Adjusted(rows, note.format(N=settings.name(Fields.samples)))
    )


def hold_out(recipe: Recipe, key: str) -> None:
    """As datasets' train_test_split does: a count, or a share rounded up."""
    if size := recipe.source.read(key, amount_or_zero, 0):
        keep_rows(
            recipe,
            f"{key} {float(size):g}",
            lambda rows, _: rows - (int(size) if size >= 1 else math.ceil(float(size) * rows)),
        )


def hide_count(recipe: Recipe, key: str, reason: str) -> None:
    """The number of batches does not follow from N."""

    hide_count_at(recipe, recipe.source.origin(key).place, reason)


def hide_count_at(recipe: Recipe, place: str, reason: str) -> None:
    def apply(rows: object, settings: Settings) -> Adjusted:
        iters, tokens, steps = settings.option.each(
            Fields.iters_per_epoch, Fields.tokens, Fields.steps
        )
        raise UnknownLength(
            f"{place}: {reason} hides the number of steps; give {iters}"
            f" (batches per device and epoch), {tokens} or {steps}"
        )

    recipe.adjust(Fields.samples, apply)


def prefer_batches(recipe: Recipe) -> None:
    """Beside a file, a count of batches replaces N rather than contradicts it."""
    recipe.adjust(
        Fields.samples, lambda rows, settings: Adjusted(None if settings.iters_per_epoch else rows)
    )
