"""The trainer_state.json that transformers writes."""

from typing import Any, TextIO

from ...core.errors import InputError
from ...settings.quantities import count
from ...sources.json_stream import JsonStream
from ..log import TRAINER_STEPS, Log
from .points import Points, Request, whole_number

_HISTORY = "log_history"
_NEEDED = ("max_steps", "num_train_epochs", "global_step", "save_steps", "train_batch_size")


def read_state(text: TextIO, request: Request) -> Log:
    path = request.path
    stream, log = JsonStream(path, text), None
    state: dict[str, Any] = {}
    for key in stream.names():
        if key == _HISTORY and stream.is_at("["):
            log = _history(stream, request)
        elif (value := stream.value()) is not None and key in _NEEDED:
            state[key] = value
    stream.end()
    if log is None:
        raise InputError(f"{path} is not a trainer_state.json: it has no {_HISTORY} list")
    steps, epochs = state.get("max_steps"), whole_number(state.get("num_train_epochs"))
    total = None if steps in (None, 0, -1) else count(steps, f"{path}: max_steps")
    divides = total and epochs and 1 < epochs < total and total % epochs == 0
    return log._replace(
        max_steps=total,
        steps_per_epoch=total // epochs if total and epochs and divides else None,
        last_step=whole_number(state.get("global_step")),
        save_steps=whole_number(state.get("save_steps")),
        batch=whole_number(state.get("train_batch_size")),
    )


def _history(stream: JsonStream, request: Request) -> Log:
    points, key, groups_differ = Points(request.path), request.key or "learning_rate", False
    for entry in stream.items():
        if type(entry) is not dict:
            raise InputError(f"{request.path} is not a trainer_state.json: see its {_HISTORY}")
        lr = entry.get(key)
        if type(lr) is list and lr:
            groups_differ = groups_differ or any(group != lr[0] for group in lr)
            lr = lr[0]
        if lr is not None:
            points.add(entry.get("step"), lr, entry.get("epoch"), key)
    log = points.log(TRAINER_STEPS)
    note = "the log has an LR for each parameter group; the first is compared"
    return log.with_note(note) if groups_differ else log
