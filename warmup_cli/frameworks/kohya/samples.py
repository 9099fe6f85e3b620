"""From N, the training images, to the samples and the batch of an epoch."""

import math
from collections.abc import Iterator

from ...core.errors import InputError, Missing
from ...settings.fields import Fields
from ...settings.layers import Adjusted
from ...settings.merge import Settings
from ...settings.quantities import literal
from ...settings.remarks import Remark, overridden, remove
from ...sources.values import Unknown
from .. import rows
from ..recipe import Recipe
from .datasets import IMAGES, KEYS, LINK, METADATA, SPLIT, Dataset, datasets_of
from .trainer import BATCH

_CLASS = "dataset_class"


def read_datasets(recipe: Recipe) -> None:
    source = recipe.source
    source.claim(*KEYS)
    key = source.first([_CLASS, LINK, METADATA, IMAGES]) or LINK
    try:
        if key == _CLASS:
            raise Missing(f"{_CLASS}, which makes its own batches,")
        if recipe.hidden_by and not source.has(LINK):
            raise Missing(f"{LINK}, which is unknown as {recipe.hidden_by},")
        datasets = datasets_of(source)
    except Missing as why:
        rows.hide_count(recipe, key, str(why))
        if key == LINK and source.has(LINK):
            place = source.origin(key).place
            recipe.set(Fields.batch, Unknown(f"{place}: {why} may set the batch"), key)
        return
    _read_batch(recipe, datasets)
    if why_hidden := _why_n_is_not_enough(datasets):
        rows.hide_count(recipe, key, why_hidden)
        return
    rows.change_rows(
        recipe, lambda images, settings: _samples(recipe, images, datasets[0], settings)
    )
    if len(datasets) > 1 or datasets[0].has_buckets:
        apart = "bucket" if any(each.has_buckets for each in datasets) else "dataset"
        recipe.note(lambda settings: _on_partial_batches(settings, apart))


def _read_batch(recipe: Recipe, datasets: list[Dataset]) -> None:
    origin = next(filter(None, (each.batch_origin for each in datasets)), None)
    if origin is None:
        return
    own, stated = recipe.source.origin(BATCH.name), literal(recipe.source.get(BATCH.name))
    batch, *others = (each.batch or stated or 1 for each in datasets)
    if any(other != batch for other in others):
        recipe.set(Fields.batch, Unknown(f"{origin.place}: the datasets differ in batch"), origin)
        return
    recipe.set(Fields.batch, batch, origin)

    def remarks(settings: Settings) -> Iterator[Remark]:
        if settings.batch != batch:
            yield f"{origin.place}: batch_size beats {BATCH.name}, so set {settings.batch} there"
        elif isinstance(stated, int) and stated != batch:
            message = f"{own.name} has no effect: batch_size ({batch}) in {origin.place} wins."
            yield overridden(own, message, remove(own))

    recipe.observe(remarks)


def _why_n_is_not_enough(datasets: list[Dataset]) -> str:
    subsets = [subset for dataset in datasets for subset in dataset.subsets]
    training = [subset for subset in subsets if not subset.is_regularisation]
    repeats = sorted({subset.repeats for subset in training})
    if not training:
        return "a dataset without training images"
    if len(repeats) > 1:
        return f"a mix of {repeats[0]} and {repeats[-1]} repeats, for unknown numbers of images,"
    if len(training) > 1 and any(dataset.held_out for dataset in datasets):
        return f"{SPLIT}, which splits each subset,"
    if len({subset.images for subset in training}) < len(training):
        return "the use of the same images in several datasets"
    if len(datasets) > 1 and len(training) < len(subsets):
        return "regularisation among several datasets"
    return ""


def _samples(recipe: Recipe, images: int, dataset: Dataset, settings: Settings) -> Adjusted:
    kept = math.ceil(images * (1 - dataset.held_out))
    if kept < 1:
        raise InputError(f"{recipe.file}: {SPLIT} leaves none of the {images:,} images")
    repeats = next(each.repeats for each in dataset.subsets if not each.is_regularisation)
    samples = kept * repeats
    said = f"{kept:,} images" + (f" ({SPLIT} holds out {images - kept:,})" * (kept < images))
    said += f" x {repeats} repeats" * (repeats > 1)
    if others := {each.repeats for each in dataset.subsets if each.is_regularisation}:
        # They are added with all their repeats until there are enough, which may overshoot.
        if len(others) > 1 or samples % max(others):
            raise Missing(
                f"{recipe.file}: repeated regularisation images may add up to {max(others) - 1}"
                f" samples, by how many there are; give {settings.option(Fields.iters_per_epoch)}"
            )
        samples, said = 2 * samples, f"{said}, and as many regularisation images"
    is_changed = samples != images or kept != images
    return Adjusted(samples, f"an epoch has {samples:,} samples: {said}" if is_changed else "")


def _on_partial_batches(settings: Settings, apart: str) -> Iterator[str]:
    if settings.samples and settings.batch != 1:
        counts = "the steps are" if settings.epochs else "the steps of an epoch are"
        yield (
            f"each {apart} ends in a partial batch of its own, so {counts} only a lower bound;"
            f" {settings.option(Fields.iters_per_epoch)} gives the exact count"
        )
