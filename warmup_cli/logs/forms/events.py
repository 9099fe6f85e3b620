"""TensorBoard's event files, through its own message classes."""

import contextlib
import json
import re
import struct
from collections.abc import Iterator
from typing import Any, BinaryIO

from ...core.errors import InputError, Unreadable
from ...sources.source import Document
from ...sources.values import PYTHON
from ..log import Log, Saved
from .points import Points, Request, Series, by_epochs, meaning_of

_LENGTH = struct.Struct("<Q")
_HEAD, _TAIL = 12, 4  # a record's length and its checksum; its data's checksum
_CHUNK = 2**20
_LARGEST_RECORD = 256 * 2**20
_LARGEST_OF_SCALARS = 2**17
_EPOCH, _RUNTIME, _ARGUMENTS = "train/epoch", "train/train_runtime", "args/text_summary"
# Parsing a record costs more than all else, so only those that may matter are parsed.
_OF_INTEREST = ("lr", "LR", "Lr", "earning", _EPOCH, _RUNTIME, _ARGUMENTS)
_PACKED = {1: "<f", 2: "<d"}  # by TensorFlow's number for the type


def _records(file: BinaryIO, request: Request) -> Iterator[bytes]:
    """Those of interest. One that is cut short is being written."""
    words = [*_OF_INTEREST, *filter(None, [request.key])]
    search = re.compile(
        b"|".join(re.escape(word.encode(errors="replace")) for word in words)
    ).search
    data, length = b"", 0
    while more := file.read(max(_CHUNK, length)):
        data, at = data + more, 0
        while at + _HEAD <= len(data):
            (length,) = _LENGTH.unpack_from(data, at)
            if (end := at + _HEAD + length) + _TAIL > len(data):
                break
            if length < _LARGEST_OF_SCALARS and search(data, at + _HEAD, end):
                yield data[at + _HEAD : end]
            at = end + _TAIL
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


def read_events(file: BinaryIO, request: Request) -> Log:
    path = request.path
    try:
        from google.protobuf.message import DecodeError
        from tensorboard.compat.proto.event_pb2 import Event
    except ImportError:
        raise Unreadable(f"{path}: reading it needs `pip install tensorboard`") from None

    series, saved, ended_at, last_step = Series(request), None, None, None
    epochs: dict[int, float] = {}
    try:
        for event in map(Event.FromString, _records(file, request)):
            for value in event.summary.value:
                tag = value.tag
                if tag == _EPOCH:
                    epochs[last_step := event.step] = _scalar(value) or 0
                elif request.wants(tag) and (lr := _scalar(value)) is not None:
                    series[tag].add(event.step, lr, name=tag)
                elif tag == _RUNTIME:
                    ended_at = event.step
                elif tag == _ARGUMENTS and value.tensor.string_val:
                    saved = _saved(value.tensor.string_val[0], request)
    except (DecodeError, UnicodeDecodeError):
        raise InputError(f"{path} is damaged: one of its events cannot be read") from None
    name = series.chosen(()) or ""
    log = series.get(name, Points(path)).log(meaning_of(name))._replace(saved=saved)
    if name.startswith("epoch_"):  # Keras
        return by_epochs(log)
    at_points = [epoch for step in log.steps if 0 <= (epoch := epochs.get(step, -1)) < 1e18]
    return log._replace(
        epochs=at_points if len(at_points) == len(log.steps) else (),
        last_step=last_step,
        final_epoch=epochs.get(ended_at) if ended_at and ended_at == last_step else None,
    )


def _saved(text: bytes, request: Request) -> Saved | None:
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(arguments := json.loads(text), dict):
            return Saved(request.path, Document(arguments, PYTHON, saved_class="TrainingArguments"))
    return None
