"""TensorBoard's event files, through its own message classes."""

import contextlib
import json
import re
import struct
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, BinaryIO

from ...core.errors import InputError, Unreadable
from ...core.exact import LIMIT
from ...sources.source import Document
from ...sources.values import PYTHON
from ..log import Log, Saved
from .points import Points, Request, Series, by_epochs, meaning_of

_LENGTH = struct.Struct("<Q")
_HEAD, _TAIL = 12, 4  # a record's length and its checksum; its data's checksum
_CHUNK = 2**20
_LARGEST_RECORD = 256 * 2**20
_LARGEST_OF_ONE_SCALAR = 64
_EPOCH, _RUNTIME, _ARGUMENTS = "train/epoch", "train/train_runtime", "args/text_summary"
# Parsing a record costs more than all else, so only those that may matter are parsed.
_OF_INTEREST = ("lr", "LR", "Lr", "earning", _EPOCH, _RUNTIME, _ARGUMENTS)
_PACKED = {1: "<f", 2: "<d"}  # by TensorFlow's number for the type


def _records(file: BinaryIO, request: Request) -> Iterator[list[bytes]]:
    """A chunk's at a time. One that is cut short is being written."""
    data, length, length_at = b"", 0, _LENGTH.unpack_from
    while more := file.read(max(_CHUNK, length)):
        data, at = data + more, 0
        last_end, records = len(data) - _TAIL, []
        while (start := at + _HEAD) <= last_end:
            (length,) = length_at(data, at)
            if (end := start + length) > last_end:
                break
            records.append(data[start:end])
            at = end + _TAIL
        yield records
        if length > _LARGEST_RECORD:
            raise Unreadable(f"{request.path} is damaged, or has a record of over 256 MiB")
        data = data[at:]


def _scalar(value: Any) -> float | None:
    if value.HasField("simple_value"):
        return float(value.simple_value)
    tensor = value.tensor
    with contextlib.suppress(KeyError, struct.error):
        return float(*struct.unpack(_PACKED[tensor.dtype], tensor.tensor_content))
    return next(map(float, (*tensor.float_val, *tensor.double_val)), None)


class _Epochs(Sequence[float]):
    """Few of them are ever looked at, so each stays a record until it is."""

    def __init__(self, records: list[bytes], parse: Callable[[bytes], Any]) -> None:
        self._records = records
        self._parse = parse

    def __len__(self) -> int:
        return len(self._records)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return _Epochs(self._records[index], self._parse)
        values = self._parse(self._records[index]).summary.value
        epoch = next((_scalar(value) for value in values if value.tag == _EPOCH), None)
        return epoch if epoch and 0 < epoch < LIMIT else 0.0


def _parser(request: Request) -> Callable[[bytes], Any]:
    try:
        from google.protobuf.message import DecodeError
        from tensorboard.compat.proto.event_pb2 import Event
    except ImportError:
        raise Unreadable(f"{request.path}: reading it needs `pip install tensorboard`") from None

    def parse(record: bytes) -> Any:
        try:
            return Event.FromString(record)
        except DecodeError:
            raise InputError(f"{request.path} is damaged: an event cannot be read") from None

    return parse


def read_events(file: BinaryIO, request: Request) -> Log:
    parse, series, saved, ended_at = _parser(request), Series(request), None, None
    words = (word.encode(errors="replace") for word in (*_OF_INTEREST, request.key) if word)
    find_word = re.compile(b"|".join(map(re.escape, words))).search
    epochs: list[bytes] = []  # the first after each LR
    last_epoch, awaits_epoch, epoch_tag = b"", False, _EPOCH.encode()
    wants = lru_cache(maxsize=4096)(request.wants)
    for record in filter(find_word, chain.from_iterable(_records(file, request))):
        if len(record) < _LARGEST_OF_ONE_SCALAR and epoch_tag in record:
            if awaits_epoch:
                epochs.append(record)
            last_epoch, awaits_epoch = record, False
            continue
        event = parse(record)
        for value in event.summary.value[:]:  # a slice is quicker to walk
            tag = value.tag
            if wants(tag) and (lr := value.simple_value or _scalar(value)) is not None:
                series[tag].add(event.step, lr, None, tag)
                awaits_epoch = True
            elif tag == _RUNTIME:
                ended_at = event.step
            elif tag == _ARGUMENTS and value.tensor.string_val:
                saved = _saved(value.tensor.string_val[0], request)
    name = series.chosen(()) or ""
    log = series.get(name, Points(request.path)).log(meaning_of(name))._replace(saved=saved)
    if name.startswith("epoch_"):  # Keras
        return by_epochs(log)
    missing = len(log.steps) - len(epochs)
    if missing == 1 and epochs:  # the run is writing it
        log, missing = log.part(slice(-1)), 0
    last_step = parse(last_epoch).step or None
    is_over = last_step and ended_at == last_step
    return log._replace(
        epochs=() if missing else _Epochs(epochs, parse),
        last_step=last_step,
        final_epoch=_Epochs([last_epoch], parse)[0] if is_over else None,
    )


def _saved(text: bytes, request: Request) -> Saved | None:
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(arguments := json.loads(text), dict):
            return Saved(request.path, Document(arguments, PYTHON, saved_class="TrainingArguments"))
    return None
