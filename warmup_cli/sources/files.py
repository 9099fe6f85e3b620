"""Opens files with the reader for their syntax, within stated limits."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.errors import InputError, Unreadable
from .kinds import FileKind, kind_by_content, kind_by_name
from .source import Document, Source
from .values import NOTHING, STDIN, Origin

if TYPE_CHECKING:
    from .python.notebook import Cell

MIB = 2**20
LARGEST_FILE = 2 * MIB
LARGEST_NOTEBOOK = 100 * MIB  # most of one is its outputs


class Files:
    """The files of one question. Each is read once, and none is ever written to."""

    def __init__(
        self, documents: Mapping[Path, Document] = NOTHING, data: dict[Path, bytes] | None = None
    ) -> None:
        self._documents = dict(documents)
        self._data = {} if data is None else data
        self._cells: dict[Path, list[Cell]] = {}

    def __reduce__(self) -> tuple[type["Files"], tuple[object, ...]]:
        return Files, (NOTHING, self._data)

    def open(self, path: Path) -> Source:
        return Source(self, path)

    def data(self, path: Path) -> bytes:
        if path not in self._data:
            is_notebook = kind_by_name(path) is FileKind.NOTEBOOK
            self._data[path] = read_bytes(path, LARGEST_NOTEBOOK if is_notebook else LARGEST_FILE)
        return self._data[path]

    def text(self, path: Path) -> str:
        """A script's comments may be in any encoding, and its values are ASCII."""
        data = self.data(path)
        return data.decode(json.detect_encoding(data), errors="replace").replace("\r\n", "\n")

    def kind(self, path: Path) -> FileKind:
        return kind_by_name(path) or kind_by_content(self.text(path))

    def document(self, path: Path) -> Document:
        if path not in self._documents:
            self._documents[path] = self._read_document(path)
        return self._documents[path]

    def cells(self, path: Path) -> "list[Cell]":
        from .python.notebook import notebook_cells, script_cells

        if path not in self._cells:
            read = notebook_cells if self.kind(path) is FileKind.NOTEBOOK else script_cells
            self._cells[path] = read(path, self.text(path))
        return self._cells[path]

    def was_read(self, path: Path) -> bool:
        """Whether its syntax was found to be sound."""
        return path in self._documents

    def configs_read(self) -> list[Path]:
        return [path for path in self._data if not self.kind(path).is_script]

    def exists(self, path: Path) -> bool:
        return path in self._documents or path in self._data or os.path.isfile(path)

    def find(self, name: str, beside: Path, folder: str = "") -> Path | None:
        paths = places_to_look(name, beside, folder)
        return next((Path(os.path.normpath(path)) for path in paths if self.exists(path)), None)

    def with_document(self, path: Path, document: Document) -> "Files":
        return Files({**self._documents, path: document}, self._data)

    def edited(self, changes: Iterable[tuple[Origin, object]]) -> "Files":
        """The files as they would be with these values."""
        files = Files(self._documents, self._data)
        for origin, value in changes:
            path = Path(origin.document)
            files._documents[path] = files.document(path).with_value(origin.path, value)
        return files

    def _read_document(self, path: Path) -> Document:
        data, kind = self.data(path), self.kind(path)
        if kind is FileKind.SAVED:
            from .pickles import read_pickle

            document = read_pickle(path, data)
        elif kind is FileKind.JSON:
            from .json_files import read_json

            document = read_json(path, data)
        elif kind is FileKind.TOML:
            from .toml_files import read_toml

            document = read_toml(path, self.text(path))
        else:
            from .yaml_files import read_yaml

            document = read_yaml(path, data)
        if not isinstance(document.data, dict):
            raise InputError(document.only_hjson or f"{path} holds no `key: value` settings")
        return document


def places_to_look(name: str, beside: Path, folder: str = "") -> Iterator[Path]:
    """Trainers look in the working directory, which is often a folder above the config.

    `folder` is one that a script has changed to from there.
    """
    starts = (Path(), *beside.parents, *beside.absolute().parents)
    return (start / within / name for within in {folder: 0, "": 0} for start in starts)


def read_bytes(path: Path, limit: int) -> bytes:
    # In pieces: a pipe has no size to ask for, and one read would reserve the whole limit.
    pieces: list[bytes] = []
    try:
        with open(0 if path is STDIN else path, "rb", closefd=path is not STDIN) as file:
            size = os.fstat(file.fileno()).st_size
            while max(size, sum(map(len, pieces))) <= limit and (piece := file.read(size or MIB)):
                pieces.append(piece)
    except IsADirectoryError:
        raise Unreadable(f"{path} is a directory; `warmup-cli check` reads those") from None
    except (OSError, ValueError) as error:
        raise Unreadable(f"{path}: {getattr(error, 'strerror', error)}") from None
    data = b"".join(pieces)
    if max(size, len(data)) > limit:
        raise Unreadable(f"{path} is larger than the limit of {limit // MIB:,} MiB")
    if not data or data.isspace():
        raise InputError(f"{path} is empty")
    return data
