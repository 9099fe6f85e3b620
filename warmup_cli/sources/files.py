"""Opens a file with the reader for its syntax, within stated limits."""

from pathlib import Path

from ..core.errors import InputError
from .source import Document, Source

MIB = 2**20
LARGEST_CONFIG = 2 * MIB


def open_source(path: Path) -> Source:
    return Source(path, _document(path), load=_document)


def _document(path: Path) -> Document:
    data = read_bytes(path, LARGEST_CONFIG)
    if path.suffix.lower() == ".json":
        from .json_files import read_json

        document = read_json(path, data)
    else:
        from .yaml_files import read_yaml

        document = read_yaml(path, data)
    if not isinstance(document.data, dict):
        raise InputError(f"{path} holds no `key: value` settings")
    return document


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            # A pipe has no size to ask for.
            data = file.read(limit + 1) if path.stat().st_size <= limit else None
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', error)}") from None
    if data is None or len(data) > limit:
        raise InputError(f"{path} is larger than the limit of {limit // MIB:,} MiB")
    if not data or data.isspace():
        raise InputError(f"{path} is empty")
    return data
