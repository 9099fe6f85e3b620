"""The datasets of a run: from the dataset file, or else from the names of folders."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ...core.errors import InputError, Missing
from ...settings.quantities import count, count_or_zero, flag, rate_or_zero, word
from ...sources.files import places_to_look
from ...sources.folders import names_in
from ...sources.source import Source
from ...sources.values import Origin, Via
from ...wording import shown
from ..recipe import FOLDER

LINK, IMAGES, REGULARISATION, METADATA = (
    "dataset_config",
    "train_data_dir",
    "reg_data_dir",
    "in_json",
)
REPEATS, BUCKETS, SPLIT = "dataset_repeats", "enable_bucket", "validation_split"
KEYS = (LINK, IMAGES, REGULARISATION, METADATA, REPEATS, BUCKETS, SPLIT)

_WITH_REPEATS = re.compile(r"(\d{1,9})(_|$)")
_IMAGE = re.compile(r"\.(png|jpe?g|webp|bmp|avif|jxl)$", re.IGNORECASE)


class Subset(NamedTuple):
    images: str  # what tells it from the others
    repeats: int
    is_regularisation: bool = False


class Dataset(NamedTuple):
    subsets: list[Subset]
    has_buckets: bool
    held_out: float  # the share for validation
    batch: int | None = None  # if the dataset file sets it
    batch_origin: Origin | None = None


def datasets_of(source: Source) -> list[Dataset]:
    """Raises `Missing` with a phrase for what hides them."""
    if source.has(LINK):
        return _of_file(source, _linked(source))
    if source.has(METADATA):
        return [Dataset([Subset(METADATA, _repeats(source))], has_buckets=True, held_out=0)]
    if not source.has(IMAGES):
        raise Missing(f"the lack of {LINK} and {IMAGES}, which give the repeats,")
    subsets = _of_folders(source, IMAGES)
    if not subsets:
        raise Missing(f"{IMAGES}, which has no folder of images named like 10_name,")
    subsets += _of_folders(source, REGULARISATION) if source.get(REGULARISATION) else []
    return [
        Dataset(subsets, _read(source, BUCKETS, flag, False), _read(source, SPLIT, rate_or_zero, 0))
    ]


def _read(source: Source, key: str, parse: Any, default: Any) -> Any:
    try:
        return source.read(key, parse, default)
    except Missing:
        raise Missing(f"{key}, which is unknown as {source.get(key).reason},") from None


def _repeats(source: Source) -> int:
    if source.has("num_repeats"):  # which of the two wins depends on their order
        raise Missing("num_repeats outside the dataset file")
    repeats: int = _read(source, REPEATS, count_or_zero, 1)
    return repeats


def _folder_of_command(source: Source) -> str:
    folder = source.get(FOLDER)
    return folder if isinstance(folder, str) else ""


def _linked(source: Source) -> Source:
    name = _read(source, LINK, word, "")
    path = source.files.find(name, source.path, _folder_of_command(source))
    if path is None:
        raise Missing(f"{LINK} {shown(name)}, which is not a file here,")
    return source.files.open(path)


def _of_folders(source: Source, key: str) -> list[Subset]:
    name = _read(source, key, word, "")
    paths = places_to_look(name, source.path, _folder_of_command(source))
    folder = next((path for path in paths if names_in(path) is not None), None)
    if folder is None:
        raise Missing(f"{key} {shown(name)}, whose folders give the repeats and are not here,")
    return [
        Subset(str(folder / each), int(found[1]), key == REGULARISATION)
        for each in names_in(folder) or ()
        if (found := _WITH_REPEATS.match(each)) and int(found[1]) and _has_images(folder / each)
    ]


def _has_images(folder: Path) -> bool:
    return any(map(_IMAGE.search, names_in(folder) or ()))


def _tables(file: Source, value: object, name: str) -> list[dict[str, Any]]:
    if not isinstance(value, list) or not value or not all(isinstance(t, dict) for t in value):
        raise InputError(f"{file.path} needs at least one [[{name}]]")
    return value


def _of_file(source: Source, file: Source) -> list[Dataset]:
    general = file.mapping("general")
    tables = _tables(file, file.get("datasets"), "datasets")
    return [_dataset(source, file, {**general, **table}, table) for table in tables]


def _dataset(
    source: Source, file: Source, keys: Mapping[str, Any], own: Mapping[str, Any]
) -> Dataset:
    """A subset's key beats its dataset's, then [general], then the run's own."""

    def value(key: str, parse: Any, default: Any) -> Any:
        if key in keys:
            return parse(keys[key], file.label(key))
        return _read(source, key, parse, default)

    subsets: dict[str, Subset] = {}
    tables = _tables(file, own.get("subsets"), "datasets.subsets")
    for table in tables:
        stated = {**keys, **table}.get("num_repeats")
        repeats = (
            _repeats(source) if stated is None else count_or_zero(stated, file.label("num_repeats"))
        )
        images = str(table.get("metadata_file", table.get("image_dir")))
        if repeats:  # of two subsets with the same images, the first counts
            is_regularisation = flag(table.get("is_reg", False), file.label("is_reg"))
            subsets.setdefault(images, Subset(images, repeats, is_regularisation))
    has_metadata = any("metadata_file" in table for table in tables)
    dataset = Dataset(
        list(subsets.values()),
        has_buckets=has_metadata or value(BUCKETS, flag, False),  # metadata may hold buckets
        held_out=0 if has_metadata else value(SPLIT, rate_or_zero, 0),
    )
    if "batch_size" not in keys:
        return dataset
    path = ("datasets" if "batch_size" in own else "general", "batch_size")
    line = file.document.lines.get(path)
    origin = Origin("batch_size", Via.KEY, file.document.syntax, str(file.path), line)
    return dataset._replace(batch=value("batch_size", count, None), batch_origin=origin)
