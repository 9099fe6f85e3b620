"""Finds the logs and the saved settings in the folder that a run left."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from ..sources.files import Files
from ..sources.folders import candidates_in, may_train, walk

STATE, ARGUMENTS = "trainer_state.json", "training_args.bin"
_EVENTS = "tfevents"
# In the order of preference: a checkpoint's state comes first.
_LOGS = (STATE, "trainer_log.jsonl", "logging.jsonl", "metrics.csv", "summary.csv", _EVENTS)
_SETTINGS = {"summary.csv": "args.yaml", "logging.jsonl": "args.json"}
_CHECKPOINT = re.compile(r"checkpoint-(\d+)")


def _logs_below(folder: Path) -> Iterator[tuple[str, Path]]:
    for parent, names in walk(folder):
        for name in names:
            if (form := _EVENTS if _EVENTS in name else name) in _LOGS:
                yield form, Path(parent, name)


def _numbers(path: Path) -> list[tuple[int, str]]:
    """Sorts checkpoint-900 before checkpoint-1000. A folder's own file comes after its folders'."""
    parts = re.split(r"(\d{1,30})", f"{path.parent}{os.sep}~{path.name}")
    return [(int(part), "") if n % 2 else (0, part) for n, part in enumerate(parts)]


def logs_in(folder: Path) -> list[Path]:
    """The latest of the best form. A run may have several event files: all, the latest first."""
    found: dict[str, list[Path]] = {}
    for form, path in _logs_below(folder):
        if os.path.isfile(path):
            found.setdefault(form, []).append(path)
    form = next((form for form in _LOGS if form in found), "")
    if form == _EVENTS:  # their names hold the time at which they were started
        return sorted(found[form], key=lambda path: _numbers(Path(path.name)), reverse=True)
    return sorted(found.get(form, []), key=_numbers)[-1:]


def saved_beside(log: Path) -> Path | None:
    """Beside the log, else in the latest checkpoint there, else above its own checkpoint."""
    folder = log.parent
    checkpoints = (path for path in folder.glob("checkpoint-*") if _CHECKPOINT.fullmatch(path.name))
    folders = [folder, *sorted(checkpoints, key=_numbers, reverse=True)]
    folders += [folder.parent] if _CHECKPOINT.fullmatch(folder.name) else []
    paths = [each / ARGUMENTS for each in folders] if log.name in _LOGS[:3] else []
    paths += [folder / _SETTINGS[log.name]] if log.name in _SETTINGS else []
    return next(filter(os.path.isfile, paths), None)


def is_run_folder(folder: Path) -> bool:
    """A repository may hold runs too. A script or config that lies apart from them shows it."""
    logs = [path for _, path in _logs_below(folder)]
    of_runs = {path.parent for path in logs}
    of_runs |= {path.parent for path in of_runs if _CHECKPOINT.fullmatch(path.name)}
    if os.path.isfile(folder / ARGUMENTS):
        of_runs.add(folder)
    files = Files()
    apart = (
        path
        for path in candidates_in(folder)
        if of_runs.isdisjoint(path.parents) or files.kind(path).is_script
    )
    return bool(logs) and not any(may_train(path, Files()) for path in apart)
