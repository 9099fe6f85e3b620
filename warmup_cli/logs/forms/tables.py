"""CSV and JSON lines: any table with a step, or an epoch, and an LR."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, islice, pairwise
from typing import Any, NamedTuple, TextIO

from ...core.errors import InputError, Unreadable
from ...sources.json_files import json_errors
from ...sources.json_stream import JsonStream
from ..log import Log, Precision
from .points import Request, Series, by_epochs, meaning_of, whole_number

Row = Mapping[str, Any]

# The first that a row has is its step.
_STEPS = (
    "train/global_step trainer/global_step global_step global_step/max_steps current_steps"
    " optimizer_step step steps _step train/step train_step iteration iter"
).split()
_EPOCHS = ("epoch", "train/epoch", "epochs")
_TOTALS = ("total_steps", "max_steps")
_MOST_TITLE_ROWS = 20
_NO_VALUE = (None, "", "nan", "NaN", "None", "null", "N/A", "#N/A", "NA", "-")
_THOUSANDS = re.compile(r"\d{1,3}([,.\s]\d{3})+")
_SHORTENED = re.compile(r"\d[.,]\d\dE-\d\d")  # as a spreadsheet shows, and saves, a small number
_THREE_DIGITS = Precision(of_value=5.001e-3, absolute=5.001e-10)


class _Columns(NamedTuple):
    step: str | None
    epoch: str | None
    total: str | None
    lrs: list[str]


@lru_cache(maxsize=256)
def _columns(names: tuple[str, ...], request: Request) -> _Columns:
    by_key = {name.rpartition(" - ")[2].lower(): name for name in reversed(names)}
    step, epoch, total = (
        next((by_key[key] for key in keys if key in by_key), None)
        for keys in (_STEPS, _EPOCHS, _TOTALS)
    )
    lrs = [name for name in names if request.wants(name)]
    if not lrs and by_key.keys() >= {"wall time", "step", "value"}:  # TensorBoard's export
        lrs = [by_key["value"]]
    return _Columns(step, epoch, total, lrs)


def csv_header(lines: Iterable[str], request: Request) -> tuple[int, str] | None:
    """The number of rows above the header, and the delimiter."""
    for number, line in enumerate(islice(lines, _MOST_TITLE_ROWS)):
        for delimiter in ",;\t|":
            names = _names(next(csv.reader([line[:100_000]], delimiter=delimiter), []))
            columns = _columns(names, request)
            if (columns.step or columns.epoch) and len(names) > 1:
                return number, delimiter
    return None


def _names(cells: Iterable[str]) -> tuple[str, ...]:
    return tuple(cell.strip() for cell in cells)


def read_csv(lines: Iterable[str], request: Request, header: tuple[int, str]) -> Log:
    skipped, delimiter = header
    last_line = ""

    def remembering() -> Iterator[str]:
        nonlocal last_line
        for line in islice(lines, skipped, None):
            last_line = line
            yield line

    def rows() -> Iterator[Row]:
        reader = csv.reader(remembering(), delimiter=delimiter, skipinitialspace=True)
        names = _names(next(reader))
        for before, cells in pairwise(chain([names], reader)):
            if not last_line.endswith("\n") and _is_cut_short(cells, before, names):
                return
            if (values := _names(cells)) != names:  # an appended run repeats the header
                yield dict(zip(names, values, strict=False))

    try:
        return _read_rows(rows(), request)
    except csv.Error as error:
        raise InputError(f"{request.path} is not valid CSV: {error}") from None


def _is_cut_short(cells: Sequence[str], before: Sequence[str], names: tuple[str, ...]) -> bool:
    """The run may be writing this row. Half a number would still read as one."""
    if len(cells) != len(names) or len(before) != len(names):
        return True
    last, usual = cells[-1].lower(), before[-1].lower()
    lacks_exponent = "e-" in usual and not re.search(r"e-\d\d$|^0", last)
    return before is not names and last != "0.0" and (len(last) < len(usual) or lacks_exponent)


def read_json_lines(lines: Iterable[str], request: Request) -> Log:
    def rows() -> Iterator[Row]:
        for number, line in enumerate(lines):
            try:
                row = json.loads(line) if line.strip() else None
            except (ValueError, RecursionError):
                if not line.endswith("\n"):  # the run is writing it
                    return
                with json_errors(request.path, lines_before=number):
                    raise
            if type(row) is dict:
                yield row

    return _read_rows(rows(), request)


def read_json_list(text: TextIO, request: Request) -> Log:
    rows = JsonStream(request.path, text).items()
    return _read_rows((row for row in rows if type(row) is dict), request)


def _number(cell: Any) -> Any:
    """What cannot be read is left for the error to show."""
    try:
        return float(cell.replace(",", ".")) if type(cell) is str else cell
    except ValueError:
        return cell


def _count(cell: Any) -> Any:
    if type(cell) is not str:
        return cell
    if len(cell) < 19 and cell.isascii() and cell.isdigit():
        return int(cell)
    is_grouped = _THOUSANDS.fullmatch(cell) and not cell.startswith("0")
    return int(re.sub(r"\D", "", cell)[:30]) if is_grouped else _number(cell)


def _read_rows(rows: Iterable[Row], request: Request) -> Log:
    series, total, is_shortened = Series(request), None, False
    names: tuple[str, ...] = ()
    used: dict[str, _Columns] = {}
    for row in rows:
        columns = _columns(names := tuple(row), request)
        position = row.get(columns.step or columns.epoch or "")
        if position in _NO_VALUE:
            continue
        if type(position) is str and "/" in position:
            position, _, total = position.partition("/")
        total = row.get(columns.total or "", total)
        epoch = _number(row.get(columns.epoch or ""))
        for key in columns.lrs:
            lr = row[key][0] if type(row[key]) is list and row[key] else row[key]
            if lr not in _NO_VALUE and lr == lr:  # NaN is an empty cell too
                is_shortened = is_shortened or bool(type(lr) is str and _SHORTENED.fullmatch(lr))
                series[key].add(_count(position), _number(lr), epoch, key)
                used[key] = columns
    if (name := series.chosen(names)) is None:
        raise InputError(
            f"{request.path} has no column of LRs beside a step or an epoch; name it with"
            f" {request.option('log_key')}"
        )
    step = used[name].step
    log = series[name].log(meaning_of(name, step or ""))
    if len(log.steps) > 2 and all(a > b for a, b in pairwise(log.steps)):
        log = log.part(slice(None, None, -1))
    log = log._replace(precision=_THREE_DIGITS) if is_shortened else log
    if step is None:
        return by_epochs(log)
    _refuse_other_counts(log, step, name, names, request)
    return log._replace(max_steps=whole_number(_count(total)))


def _refuse_other_counts(
    log: Log, step: str, lr: str, names: tuple[str, ...], request: Request
) -> None:
    if step == "Step" and f"{lr}__MIN" in names:
        raise Unreadable(
            f"{request.path}: W&B's Step counts calls of log(), not optimizer steps; export the"
            " chart with the global step as its x axis"
        )
    moves = zip(pairwise(log.steps), pairwise(log.epochs), strict=False)
    if any(after < before and later > earlier for (before, after), (earlier, later) in moves):
        raise Unreadable(
            f"{request.path}: its {step[:60]} starts again with each epoch, so it is"
            " not the run's step"
        )
