"""Follows a dataset back to the rows that the script loads, through what selects or splits them."""

import ast
import math
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from ...sources.python.attributes import defined
from ...sources.python.calls import call
from ...sources.python.containers import Cut
from ...sources.python.trace import Carried, Kind, Loop, events_in
from ...sources.python.values import (
    NONE,
    ONE_FOR_EACH,
    REST,
    Arguments,
    Either,
    Formula,
    Function,
    Instance,
    Known,
    Mapped,
    Opaque,
    Partial,
    Tuple,
    Value,
    measured,
    parts,
    plain,
    range_in,
    within,
)
from ..splits import rows_of_split
from .loaders import loader_of

if TYPE_CHECKING:
    from .sizes import Sized

Count = Callable[[], int]  # rows, which may need N
Change = Callable[[Count], int]

_KEEP_THE_ROWS = frozenset(
    """map shuffle with_format with_transform remove_columns rename_column rename_columns
    select_columns cast cast_column class_encode_column add_column flatten flatten_indices sort
    reset_index copy tolist to_list to_numpy to_pandas iterrows itertuples astype apply
    float long to""".split()
)
_WRAP_THE_ROWS = frozenset(
    """TensorDataset from_pandas from_list from_dict tensor as_tensor from_numpy array asarray list
    LongTensor FloatTensor DoubleTensor Tensor DataFrame""".split()
)
_GIVE_A_TABLE = frozenset(
    """read_csv read_parquet read_excel read_json DataFrame concat sample head select filter dropna
    drop_duplicates""".split()
)
_OF_A_TOKENIZER = ("input_ids", "attention_mask")
_REGROUPS = re.compile(r"group|pack|chunk|concat", re.IGNORECASE)
_LONGEST = 60  # steps from a dataset back to its source


class Lineage(NamedTuple):
    source: tuple[Value, object]  # what was loaded, and which split of it
    changes: tuple[tuple[Value, Change], ...] = ()  # the first is the last to be made

    def rows(self, loaded: Count) -> int:
        if not self.changes:
            return loaded()
        return self.changes[0][1](lambda: self._replace(changes=self.changes[1:]).rows(loaded))


class _Step(NamedTuple):
    earlier: Value
    part: object = None
    change: Change | None = None


def lineage_of(value: Value, solver: "Sized") -> Lineage:
    changes: list[tuple[Value, Change]] = []
    part: object = None
    for _ in range(_LONGEST):
        value = solver.chosen(value)
        if isinstance(value, Either) and part is None and (both := _in_both_arms(value, solver)):
            return Lineage(both.source, (*changes, *both.changes))
        if not (step := _step_back(value, part, solver)):
            break
        if step.change:
            changes.append((value, step.change))
        if step.earlier is value:
            break
        value, part = step.earlier, step.part
    return Lineage((value, part), tuple(changes))


def _in_both_arms(choice: Either, solver: "Sized") -> Lineage | None:
    """They may differ on the way and still leave as many rows, as after a cap."""
    lineages, counts = [], []
    for truth, arm in ((True, choice.yes), (False, choice.no)):
        trial = solver.twin()
        trial.given[choice.condition] = truth
        trial.dataset = lineage_of(arm, trial)
        lineages.append(trial.dataset)
        counts.append(trial.rows_left())
    yes, no = lineages
    if yes == no:
        return yes
    count = counts[0]
    if count is None or count != counts[1] or not (yes.changes and no.changes):
        return None
    source = yes.source if yes.source == no.source else (choice, None)
    return Lineage(source, ((yes.changes[0][0], lambda rows: count),))


def _step_back(value: Value, part: object, solver: "Sized") -> _Step | None:
    if isinstance(value, Mapped) and part in value.items:
        return _Step(value.items[part])
    if isinstance(value, Mapped) and value.items and part is None:  # columns
        return _Step(next(iter(value.items.values())))
    if isinstance(value, Tuple) and value.items and part is None:
        return _Step(value, change=lambda rows: len(value.items))
    if range_in(value) and isinstance(value, Known) and part is None:
        return _Step(value, change=lambda rows: solver.value(Formula(len, [value])))
    if isinstance(value, Carried):
        return _by_appending(value, solver) if part is None else None
    if isinstance(value, Instance) and part is None:
        return _by_its_length(value, solver)
    if not isinstance(value, Opaque) or value.parent is None:
        return None
    if value.arguments:
        return _of_call(value, value.arguments, part, solver)
    if part is not None or (isinstance(value.parent, Opaque) and value.parent.path):
        return None
    if _names_columns(value) and _is_a_table(solver.chosen(value.parent), solver):
        return _Step(value.parent)
    if isinstance(value.key, Cut):
        cut = Tuple(value.key.bounds)
        return _changed(
            value.parent, lambda rows: len(range(rows())[slice(*solver.value(cut))]), cut, solver
        )
    if value.key == "dataset" and (loader := loader_of(value.parent, solver)):
        return _Step(loader.dataset)
    if value.key in ("values", "iloc", ONE_FOR_EACH):
        return _Step(value.parent)
    return _Step(value.parent, value.key) if isinstance(value.key, str | int) else None


def _names_columns(item: Opaque) -> bool:
    """As in `table["text"]` or `table[["text", "label"]]`."""
    node = item.site.node
    if not isinstance(node, ast.Subscript):
        return False
    names = node.slice.elts if isinstance(node.slice, ast.List) else ()
    is_list = bool(names) and all(isinstance(getattr(each, "value", 0), str) for each in names)
    return is_list or isinstance(item.key, str)


def _is_a_table(value: Value, solver: "Sized") -> bool:
    """Whether a name picks a column of it, where of anything else it may pick a split."""
    if not isinstance(value, Opaque) or value.parent is None:
        return False
    if value.arguments:
        is_kept = value.called in _KEEP_THE_ROWS and value.receiver
        return value.called in _GIVE_A_TABLE or bool(
            is_kept and _is_a_table(solver.chosen(value.receiver or NONE), solver)
        )
    parent = solver.chosen(value.parent)
    is_a_part = getattr(parent, "called", "") == "train_test_split"
    is_narrowed = _names_columns(value) and not isinstance(value.key, str)
    return isinstance(value.key, Cut) or is_a_part or is_narrowed


def _by_appending(items: Carried, solver: "Sized") -> _Step | None:
    """A list that starts empty, and to which each round of a loop adds one item."""
    added, source = items.next, items.loop.source
    is_one_more = isinstance(added, Opaque) and added.parent is items and added.key == 1
    is_whole = not may_end_early(items.loop, solver)
    if not (is_one_more and is_whole and source and getattr(items.first, "items", None) == []):
        return None
    is_by_index = isinstance(source, Formula) and [
        getattr(each, "function", None) for each in source.operands
    ] == [len]
    return _Step(parts(parts(source)[0])[0] if is_by_index else source)


def _by_its_length(dataset: Instance, solver: "Sized") -> _Step | None:
    """A class of the script's own, whose `__len__` is that of something that it was given."""
    machine = solver.machine
    if dataset.length is None and (method := defined(machine, dataset, "__len__")):
        with machine.apart():
            dataset.length = call(machine, method, Arguments([dataset]))
    if isinstance(length := dataset.length, Known) and plain(length, int):
        return _Step(dataset, change=lambda rows: solver.value(length))
    inner = measured(dataset.length) if dataset.length else None
    return _Step(inner) if inner else None


def _changed(earlier: Value, change: Change, size: Value | None, solver: "Sized") -> _Step | None:
    """A size may depend on the dataset's length, but on nothing else that is unknown."""
    trial = solver.twin()
    trial.every_length = 1000
    return _Step(earlier, change=change) if size and trial.truth(Tuple([size])) else None


def _of_call(value: Opaque, given: Arguments, part: object, solver: "Sized") -> _Step | None:
    name, receiver, first = value.called, value.receiver, given.get(0, "dataset", "data")
    if receiver and name in _KEEP_THE_ROWS and not regroups(value):
        held = value.held.get(part) or value.held.get(REST) if part else None
        return _Step(held) if held else _Step(receiver, part)
    if name == "DatasetDict":
        return _Step(first or Mapped(given.keywords), part)
    if name == "load_dataset" and part is None:
        split = solver.setting(given.keywords.get("split"))
        kept = rows_of_split(split) if isinstance(split, str) and "[" in split else None
        return _Step(value, change=lambda rows: kept(rows())) if kept else None
    if name == "train_test_split":
        return _split(given, receiver, part, solver)
    if name == "random_split" and first and isinstance(part, int):
        lengths = given.get(1, "lengths")
        return _changed(
            first, lambda rows: _share(solver.value(lengths or NONE), part, rows), lengths, solver
        )
    if part in _OF_A_TOKENIZER and first and "return_overflowing_tokens" not in given.keywords:
        return _Step(first)
    if part is not None and not name.startswith("from_"):  # of those, a part is a column
        return None
    if name in _WRAP_THE_ROWS and first:
        return _Step(first)
    if name == "WeightedRandomSampler" and (drawn := given.get(1, "num_samples")):
        if counted := measured(drawn):
            return _Step(counted)
        return _changed(value, lambda rows: solver.value(drawn), drawn, solver)
    if name in ("select", "Subset") and (earlier := receiver if name == "select" else first):
        indices = given.get(0 if name == "select" else 1, "indices")
        count = _number_of(solver.chosen(indices or NONE))
        return _changed(earlier, lambda rows: solver.value(count or NONE), count, solver)
    if name in ("take", "head", "sample") and receiver:
        if share := given.keywords.get("frac"):
            return _changed(
                receiver, lambda rows: round(solver.value(share) * rows()), share, solver
            )
        count = given.get(0, "n")
        return _changed(
            receiver, lambda rows: min(rows(), solver.value(count or NONE)), count, solver
        )
    return None


def _number_of(indices: Value) -> Value | None:
    """How many indices there are, as in `range(n)` or `torch.randperm(n)[:k]`."""
    if range_in(indices) or isinstance(indices, Tuple):
        return Formula(len, [indices])
    if not isinstance(indices, Opaque) or not indices.parent:
        return None
    if isinstance(indices.key, Cut) and (whole := _number_of(indices.parent)):
        bounds = Tuple(indices.key.bounds)
        return Formula(lambda count, cut: len(range(count)[slice(*cut)]), [whole, bounds])
    given = indices.arguments.positional if indices.arguments else []
    if indices.called in ("randperm", "arange", "permutation") and len(given) == 1:
        return given[0]
    if indices.called in ("sample", "choice") and len(given) > 1:
        return given[1]
    if indices.called in ("tolist", "list", "array"):
        return _number_of(given[0] if given else indices.receiver or NONE)
    return None


def _split(given: Arguments, receiver: Value | None, part: object, solver: "Sized") -> _Step | None:
    """As both datasets and scikit-learn do: a test share rounds up, and a train share down."""
    test = given.get(0 if receiver else None, "test_size")
    train = given.keywords.get("train_size")
    if receiver and part in ("train", "test"):
        earlier, is_train = receiver, part == "train"
    elif not receiver and isinstance(part, int) and 0 <= part < 2 * len(given.positional):
        earlier, is_train = given.positional[0], part % 2 == 0
    else:
        return None
    sizes = Tuple([test or NONE, train or NONE])

    def change(loaded: Count) -> int:
        rows, (of_test, of_train) = loaded(), solver.value(sizes)
        tested = _of(rows, 0.25 if of_test is of_train is None else of_test, math.ceil)
        trained = _of(rows, of_train, math.floor)
        ours, theirs = (trained, tested) if is_train else (tested, trained)
        return rows - (theirs or 0) if ours is None else ours

    return _changed(earlier, change, sizes, solver)


def _of(rows: int, size: Any, whole: Callable[[float], int]) -> int | None:
    return whole(size * rows) if isinstance(size, float) else size


def _share(lengths: list[Any], part: int, loaded: Count) -> int:
    """torch hands the rows that shares leave over to the first parts."""
    if sum(lengths) > 1:
        return int(lengths[part])
    counts: list[int] = [math.floor(loaded() * share) for share in lengths]
    return counts[part] + (part < loaded() - sum(counts))


def may_end_early(loop: Loop, solver: "Sized") -> bool:
    """A condition on a length is not worked out: it may be that of the list being gathered."""
    exits = (event for event, _ in events_in(loop.body) if event.kind is Kind.EXIT)
    return any(
        solver.happens(g for g in event.guards if not any(map(measured, within(g.condition))))
        for event in exits
    )


def regroups(value: Value) -> bool:
    """Whether it is a batched `map` that joins or cuts rows, by its function's name or code."""
    if not isinstance(value, Opaque) or not value.arguments or value.called != "map":
        return False
    function = value.arguments.get(0, "function") or NONE
    is_batched = plain(value.arguments.keywords.get("batched"))
    function = function.function if isinstance(function, Partial) else function
    nodes = ast.walk(function.node) if isinstance(function, Function) else ()
    return bool(is_batched and (_REGROUPS.search(function.site.text) or any(map(_cuts, nodes))))


def _cuts(node: ast.AST) -> bool:
    match node:
        case ast.keyword(arg="return_overflowing_tokens", value=value):
            return not isinstance(value, ast.Constant) or bool(value.value)
        case ast.Call(func=ast.Name(id="range"), args=[_, _, _]):
            return True
    return False
