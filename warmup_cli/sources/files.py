"""Opens files with the reader for their syntax, within stated limits."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..core.errors import InputError, Unreadable
from .source import Document, Source
from .values import NOTHING, Origin

MIB = 2**20
LARGEST_CONFIG = 2 * MIB


class Files:
    """The files of one question. Each is read once, and none is ever written to."""

    def __init__(self, documents: Mapping[Path, Document] = NOTHING) -> None:
        self._documents = dict(documents)

    def open(self, path: Path) -> Source:
        return Source(self, path)

    def document(self, path: Path) -> Document:
        if path not in self._documents:
            self._documents[path] = _read_document(path)
        return self._documents[path]

    def find(self, name: str, beside: Path) -> Path | None:
        """Trainers look in the working directory, which is often a folder above the config."""
        folders = (Path(), *beside.parents, *beside.absolute().parents)
        paths = (folder / name for folder in folders)
        return next((p for p in paths if p in self._documents or os.path.isfile(p)), None)

    def edited(self, changes: Iterable[tuple[Origin, object]]) -> "Files":
        """The files as they would be with these values."""
        files = Files(self._documents)
        for origin, value in changes:
            path = Path(origin.file or "")
            files._documents[path] = files.document(path).with_value(origin.path, value)
        return files


def _read_document(path: Path) -> Document:
    data = read_bytes(path, LARGEST_CONFIG)
    if path.suffix.lower() in (".json", ".hjson"):
        from .json_files import read_json

        document = read_json(path, data)
    else:
        from .yaml_files import read_yaml

        document = read_yaml(path, data)
    if not isinstance(document.data, dict):
        raise InputError(document.only_hjson or f"{path} holds no `key: value` settings")
    return document


def read_bytes(path: Path, limit: int) -> bytes:
    # In pieces: a pipe has no size to ask for, and one read would reserve the whole limit.
    pieces: list[bytes] = []
    try:
        with path.open("rb") as file:
            size = path.stat().st_size
            while max(size, sum(map(len, pieces))) <= limit and (piece := file.read(size or MIB)):
                pieces.append(piece)
    except (OSError, ValueError) as error:
        raise Unreadable(f"{path}: {getattr(error, 'strerror', error)}") from None
    data = b"".join(pieces)
    if max(size, len(data)) > limit:
        raise Unreadable(f"{path} is larger than the limit of {limit // MIB:,} MiB")
    if not data or data.isspace():
        raise InputError(f"{path} is empty")
    return data
