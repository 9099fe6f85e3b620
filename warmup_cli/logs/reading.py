"""Opens a log, tells its form by how it starts, and has that form's reader read it."""

import io
import json
import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from ..core.errors import InputError, Unreadable
from ..settings.naming import Naming
from ..sources.files import MIB
from .folders import logs_in, saved_beside
from .forms.points import Request, after_restarts
from .forms.trainer_state import read_state
from .log import Counted, Log, Saved
from .precision import precision_of

Track = Callable[[Sequence[Any]], Iterable[Any]]

LARGEST_LOG = 4096 * MIB
_LONGEST_LINE = MIB
_START = 2**17
_FORMS = (
    "a run's folder, trainer_state.json, TensorBoard events, CSV or JSON lines with a step and an"
    " LR, and the console output of transformers and Megatron"
)


def load_log(path: Path, key: str | None, option: Naming, track: Track = iter) -> Log:
    if not os.path.isdir(path):
        return _with_settings(after_restarts(_read(Request(path, key, option), track)), path)
    if not (paths := logs_in(path)):
        raise InputError(f"{path} holds no log that is known by its name; the forms are {_FORMS}")
    parts: list[tuple[Path, Log]] = []
    for each in paths:  # the latest first, back to the start of the run
        log = after_restarts(_read(Request(each, key, option), track))
        if log.steps and (not parts or log.steps[0] < parts[-1][1].steps[0]):
            parts.append((each, log))
        if parts and _starts_the_run(parts[-1][1]):
            break
    latest, log = parts[0] if parts else (paths[0], log)
    for _, earlier in parts[1:]:
        log = _continuing(earlier, log)
    more = f" and {len(parts) - 1} before it" if parts[1:] else ""
    return _with_settings(log, latest).with_note(f"the log is {latest}{more}")


def _starts_the_run(log: Log) -> bool:
    return len(log.steps) > 1 and log.steps[0] <= log.steps[1] - log.steps[0]


def _continuing(earlier: Log, later: Log) -> Log:
    kept = sum(step < later.steps[0] for step in earlier.steps)
    lrs = [*earlier.lrs[:kept], *later.lrs]
    return later._replace(
        steps=[*earlier.steps[:kept], *later.steps],
        lrs=lrs,
        precision=precision_of(lrs),
        epochs=[*earlier.epochs[:kept], *later.epochs] if earlier.epochs and later.epochs else (),
    )


def _with_settings(log: Log, path: Path) -> Log:
    """A log's own copy is surely of its run, which a file above it need not be."""
    beside = None if log.saved or log.counted is Counted.ENTRIES else saved_beside(path)
    return log._replace(saved=Saved(beside)) if beside else log


class _Metered(io.RawIOBase):
    """Keeps to the limit, which a pipe has no size to check against, and shows the progress."""

    def __init__(self, file: BinaryIO, path: Path, track: Track) -> None:
        self._file, self._path, self._taken = file, path, 0
        self._count(os.fstat(file.fileno()).st_size)
        self._progress = iter(track(range(self._taken // MIB + 1)))
        self._taken = 0

    def _count(self, size: int) -> None:
        self._taken += size
        if self._taken > LARGEST_LOG:
            raise Unreadable(f"{self._path} is larger than the limit of {LARGEST_LOG // MIB:,} MiB")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(min(len(buffer), MIB - self._taken % MIB))
        buffer[: len(data)] = data
        self._count(len(data))
        if self._taken % MIB == 0:
            next(self._progress, None)
        return len(data)

    def close(self) -> None:
        for _ in getattr(self, "_progress", ()):  # ends the progress bar
            pass
        super().close()


def _read(request: Request, track: Track) -> Log:
    path = request.path
    try:
        with (
            open(path, "rb") as raw,
            io.BufferedReader(_Metered(raw, path, track), buffer_size=_START) as file,
        ):
            return _read_its_form(file, request)
    except OSError as error:
        raise Unreadable(f"{path}: {error.strerror}") from None


def _read_its_form(file: "io.BufferedReader[_Metered]", request: Request) -> Log:
    path, start = request.path, file.peek()
    if not start or start.isspace():
        raise InputError(f"{path} is empty")
    if start.startswith(b"version https://git-lfs"):
        raise InputError(f"{path} is only a Git LFS pointer; `git lfs pull` fetches the file")
    if b"brain.Event:" in start[:100]:
        from .forms.events import read_events

        return read_events(file, request)
    encoding = json.detect_encoding(start)
    text = io.TextIOWrapper(file, encoding, errors="replace")
    head = start.decode(encoding, errors="replace").lstrip("\ufeff")
    return _read_text(text, head, request)


def _read_text(text: TextIO, head: str, request: Request) -> Log:
    first_line = re.match(r'\s*\{\s*"[^\n\r]*\}\s*([\n\r]|$)', head)
    is_by_line = first_line and "log_history" not in first_line[0]
    if not is_by_line and re.match(r'\s*\{\s*["}]', head):
        return read_state(text, request)
    from .forms import consoles, tables

    lines = iter(lambda: text.readline(_LONGEST_LINE), "")  # an endless one comes in pieces
    if is_by_line:
        return tables.read_json_lines(lines, request)
    if re.match(r"\s*\[\s*\{", head):
        return tables.read_json_list(text, request)
    if header := tables.csv_header(re.split(r"\r\n?|\n", head), request):
        return tables.read_csv(lines, request, header)
    if log := consoles.read_console(lines, request):
        return log
    raise InputError(f"{request.path} is no log that is read here; the forms are {_FORMS}")
