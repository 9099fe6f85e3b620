"""What a dataset's lineage means for N: the rows that are left, or why they are hidden."""

import ast
from collections.abc import Iterator, Sequence
from operator import add
from typing import TYPE_CHECKING

from ...core.exact import LIMIT
from ...sources.python.containers import Cut
from ...sources.python.solving import NotKnown, times
from ...sources.python.trace import Carried
from ...sources.python.values import (
    NONE,
    Dict,
    Either,
    Formula,
    Instance,
    Known,
    List,
    Mapped,
    Opaque,
    Tuple,
    Value,
    arms,
    measured,
    parts,
    plain,
)
from ..script import Rows
from .datasets import Lineage, lineage_of, may_end_early, regroups

if TYPE_CHECKING:
    from .sizes import Sized

_MAY_DROP_ROWS = (
    "StratifiedShuffleSplit",
    "KFold",
    "StratifiedKFold",
    "filter",
    "select",
    "train_test_split",
    "random_split",
    "Subset",
    "shard",
)
_MAY_CHANGE_ROWS = frozenset(_MAY_DROP_ROWS).union(
    """WeightedRandomSampler sample resample fit_resample head take skip repeat explode dropna
    drop_duplicates interleave_datasets""".split()
)
_LOADS = ("load_dataset", "load_from_disk")
_JOINS = ("ConcatDataset", "concatenate_datasets")
_SAVE_A_TABLE = ("to_csv", "to_json", "to_parquet", "save_to_disk")
_FILTERS = ("filter", "dropna", "drop_duplicates")


def _origins(source: Value, solver: "Sized") -> Iterator[Value]:
    """All that a dataset was made from, through whatever is not followed."""
    seen, waiting = {source}, [source]
    while waiting:
        yield (value := waiting.pop())
        inner = [each for each in _ingredients(solver.chosen(value)) if each not in seen]
        seen.update(inner)
        waiting += inner


def _ingredients(value: Value) -> Sequence[Value]:
    if isinstance(value, Carried):
        return value.first, value.next, value.loop.source or NONE
    if isinstance(value, Opaque):
        given = value.arguments.every() if value.arguments else []
        return [*filter(None, [value.parent]), *given, *value.held.values()]
    if isinstance(value, Instance):
        return value.arguments.every()
    if isinstance(value, List | Dict):
        return list(value.slots.values())
    if isinstance(value, Mapped):
        return list(value.items.values())
    if isinstance(value, Either):
        return value.yes, value.no
    return () if measured(value) else parts(value)


def _joined(source: Value) -> Sequence[Value]:
    """The datasets that it puts end to end."""
    if isinstance(source, Opaque) and source.arguments and source.called in _JOINS:
        return parts(source.arguments.get(0, "datasets", "dsets") or NONE)
    return source.operands if isinstance(source, Formula) and source.function is add else ()


def rows_of_run(lineage: Lineage, solver: "Sized") -> Rows:
    for source in _origins(lineage.source[0], solver):
        joined = [lineage_of(each, solver).source for each in _joined(source)]
        if len(set(joined)) < len(joined):
            by = f"{source.site.text}, which takes the same rows more than once,"
            return Rows(source.site.place, by, is_hidden=True)
        if isinstance(source, Instance) and _is_iterable_dataset(source):
            return Rows(source.site.place, f"{source.of.name}, which streams,", is_hidden=True)
        if not isinstance(source, Opaque) or not source.arguments:
            continue
        is_stream = plain(source.arguments.keywords.get("streaming"))
        if is_stream or regroups(source) or source.called == "ConstantLengthDataset":
            what = "streams" if is_stream else "regroups the rows"
            return Rows(source.site.place, f"{source.called}, which {what},", is_hidden=True)
    filtered, _ = lineage.source
    if (most := _most_rows_before(filtered, solver)) and most < (solver.asked.samples or 0):
        by = f"{_name_of(filtered)}, which is made from only {most:,} rows,"
        return Rows(filtered.site.place, by, is_hidden=True)
    other = _first_other_change(lineage, solver)
    if other and _is_split_of_stated_size(other, solver):
        by = f"{_name_of(other)}, whose rows are not followed to the training,"
        return Rows(other.site.place, by, is_hidden=True)
    note = _note_on_other_changes(lineage, other, solver) or _note_on_own_file(lineage, solver)
    rows = Rows(note=note)
    if not lineage.changes or (samples := solver.asked.samples) is None:
        return rows
    last = lineage.changes[0][0].site.place
    names = dict.fromkeys(_name_of(change) for change, _ in lineage.changes[::-1])
    by = f"{' and '.join(names)} ({last.beside(solver.machine.file)})"
    try:
        return rows._replace(place=last, by=by, kept=int(lineage.rows(lambda: samples)))
    except (NotKnown, TypeError, ValueError, LookupError, ArithmeticError):
        return rows._replace(place=last, by=by, is_hidden=True)


def _most_rows_before(filtered: Value, solver: "Sized") -> int | None:
    """A cap that comes before a filter. A larger N cannot be the rows that the filter leaves."""
    if isinstance(filtered, Either):
        each = [_most_rows_before(solver.chosen(arm), solver) for arm in arms(filtered)]
        return None if None in each else max(filter(None, each), default=None)
    earlier = filtered.loop.source if isinstance(filtered, Carried) else None
    if isinstance(filtered, Opaque) and filtered.called in _FILTERS:
        earlier = filtered.receiver
    elif isinstance(filtered, Opaque) and _is_comprehension(filtered):
        earlier = filtered.parent
    if earlier is None:
        return None
    trial = solver.twin()
    trial.asked, trial.every_length = solver.asked._replace(samples=LIMIT), LIMIT
    trial.dataset = lineage = lineage_of(earlier, trial)
    return trial.rows_left() if lineage.changes else _most_rows_before(lineage.source[0], solver)


def _first_other_change(lineage: Lineage, solver: "Sized") -> Value | None:
    """The last thing done to the rows that may change their number, and was not worked out."""
    applied = [change for change, _ in lineage.changes]
    earlier = (each for each in _origins(lineage.source[0], solver) if each not in applied)
    return next(filter(_may_change_rows, earlier), None)


def _is_split_of_stated_size(split: Value, solver: "Sized") -> bool:
    """Where the script states a split's size, the user expects it to be taken off N."""
    if not isinstance(split, Opaque) or not split.arguments or split.called != "train_test_split":
        return False
    sizes = (split.arguments.keywords.get(name) for name in ("test_size", "train_size"))
    return any(isinstance(solver.setting(size), int | float) for size in sizes)


def _note_on_own_file(lineage: Lineage, solver: "Sized") -> str:
    source, has_written = lineage.source[0], False
    for call, _, _ in solver.calls():
        if call is source and has_written:
            where = _as_text(solver.where(source.site))
            return f"the script saves a table first; {{N}} is taken as the rows loaded at {where}"
        has_written = has_written or call.called in _SAVE_A_TABLE
    return ""


def _is_iterable_dataset(dataset: Instance) -> bool:
    bases = (base for each in dataset.of.ancestry() for base in each.bases)
    return any(isinstance(base, Opaque) and base.path.endswith("IterableDataset") for base in bases)


def _name_of(change: Value) -> str:
    if isinstance(change, Instance):
        return change.of.name
    if isinstance(change, Opaque) and (change.called or isinstance(change.key, Cut)):
        return change.called or "a slice"
    return "the list of examples" if isinstance(change, Tuple | Carried) else change.site.text


def _is_comprehension(value: Opaque) -> bool:
    return isinstance(value.site.node, ast.ListComp) and value.key is None


def _may_change_rows(value: Value) -> bool:
    if isinstance(value, Instance):
        return isinstance(value.length, Formula) and not measured(value.length)
    if not isinstance(value, Opaque):
        return isinstance(value, Formula) and value.function is times
    if _is_comprehension(value):
        return True
    is_masked = isinstance(value.key, Formula) or bool(getattr(value.key, "arguments", None))
    return is_masked or isinstance(value.key, Cut) or value.called in _MAY_CHANGE_ROWS


def _note_on_other_changes(lineage: Lineage, other: Value | None, solver: "Sized") -> str:
    source, _ = lineage.source
    name = source.called if isinstance(source, Opaque) else ""
    if name in _LOADS and isinstance(source, Opaque) and not source.stored:
        return ""
    if isinstance(source, Known):  # a range, which fixes the rows whatever N is
        return ""
    applied = [change for change, _ in lineage.changes]
    others = (
        call
        for call, _, _ in solver.calls()
        if call.called in _MAY_DROP_ROWS
        and call not in applied
        and call.called_path != "builtins.filter"
    )
    other = other or next(others, None)
    if isinstance(source, Carried) and may_end_early(source.loop, solver):
        return "the loop that gathers the rows may stop early, so {N} is taken as the rows gathered"
    if other is None:
        return ""
    unknown = f"how many rows {_name_of(other)} ({solver.where(other.site)}) leaves is not known"
    return _as_text(unknown) + ", so {N} is taken as the rows left"


def _as_text(words: str) -> str:
    return words.replace("{", "{{").replace("}", "}}")
