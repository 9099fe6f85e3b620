"""`DataLoader` and its samplers, as a script builds them."""

import operator
from typing import NamedTuple

from ...sources.python.solving import Solver
from ...sources.python.values import (
    FALSE,
    NONE,
    Arguments,
    Either,
    Formula,
    Instance,
    Known,
    Opaque,
    Site,
    Value,
)

PREPARED = Opaque(path="accelerate.Prepared")  # called with a value and its Accelerator

_LOADERS = ("DataLoader", "DataLoaderX", "MultiEpochsDataLoader", "ThreadDataLoader")
_TAKE_EACH_ROW_ONCE = ("RandomSampler", "SequentialSampler")
_SUBSET = Opaque(path="torch.utils.data.Subset")


class Loader(NamedTuple):
    dataset: Value
    batch: Value
    drop_last: Value
    site: Site  # of the batch size
    is_sharded: bool = False  # by a DistributedSampler
    accelerator: Instance | None = None
    hidden_by: str = ""  # why its length does not follow from the rows


def unprepared(value: Value, solver: Solver) -> tuple[Value, Instance | None]:
    """What went into `Accelerator.prepare`, and that accelerator."""
    value = solver.chosen(value)
    if isinstance(value, Opaque) and value.parent is PREPARED and value.arguments:
        inner, accelerator = value.arguments.positional
        assert isinstance(accelerator, Instance)
        return unprepared(inner, solver)[0], accelerator
    return value, None


def loader_of(value: Value, solver: Solver) -> Loader | None:
    value, accelerator = unprepared(value, solver)
    if isinstance(value, Either):
        return _either_loader(value, solver, accelerator)
    if not isinstance(value, Opaque) or not value.arguments or value.called not in _LOADERS:
        return None
    given = value.arguments
    loader = Loader(
        dataset=given.get(0, "dataset") or value,
        batch=given.get(1, "batch_size") or Known(1),
        drop_last=given.get(8, "drop_last") or FALSE,
        site=given.sites.get("batch_size", value.site),
        accelerator=accelerator,
    )
    if solver.chosen(given.keywords.get("batch_sampler", NONE)) is not NONE:
        return loader._replace(batch=given.keywords["batch_sampler"], hidden_by="its batch_sampler")
    return _with_sampler(loader, solver.chosen(given.get(3, "sampler") or NONE), solver)


def _either_loader(choice: Either, solver: Solver, accelerator: Instance | None) -> Loader | None:
    yes, no = loader_of(choice.yes, solver), loader_of(choice.no, solver)
    if yes is None or no is None:
        return None
    is_alike = (yes.is_sharded, yes.hidden_by) == (no.is_sharded, no.hidden_by)
    return yes._replace(
        dataset=yes.dataset
        if yes.dataset is no.dataset
        else Either(choice.condition, yes.dataset, no.dataset),
        batch=Either(choice.condition, yes.batch, no.batch),
        drop_last=Either(choice.condition, yes.drop_last, no.drop_last),
        accelerator=accelerator or yes.accelerator,
        hidden_by=yes.hidden_by if is_alike else "a sampler that only run time chooses",
    )


def _with_sampler(loader: Loader, sampler: Value, solver: Solver) -> Loader:
    if isinstance(sampler, Either):
        yes, no = (
            _with_sampler(loader, solver.chosen(arm), solver) for arm in (sampler.yes, sampler.no)
        )
        if yes == no or (yes._replace(is_sharded=no.is_sharded) == no and _is_one_process(solver)):
            return yes
        return loader._replace(hidden_by="a sampler that only run time chooses")
    if sampler is NONE:
        return loader
    if isinstance(sampler, Opaque) and sampler.arguments:
        given = sampler.arguments
        rows = given.get(0, "dataset", "data_source") or loader.dataset
        if sampler.called == "DistributedSampler" and _shares_evenly(given, solver):
            return loader._replace(dataset=rows, is_sharded=True)
        if sampler.called in _TAKE_EACH_ROW_ONCE and given.get(2, "num_samples") in (None, NONE):
            return loader._replace(dataset=rows)
        if sampler.called == "SubsetRandomSampler":
            subset = Opaque(parent=_SUBSET, arguments=sampler.arguments.after(loader.dataset))
            subset.site = sampler.site
            return loader._replace(dataset=sampler.children.setdefault(_SUBSET, subset))
        if sampler.called == "WeightedRandomSampler":
            return loader._replace(dataset=sampler)
    return loader._replace(hidden_by=f"its sampler, {sampler.site.text},")


def _shares_evenly(given: Arguments, solver: Solver) -> bool:
    """Whether a DistributedSampler gives each process that is launched its share of every row."""
    replicas, machine = given.get(1, "num_replicas"), getattr(solver, "machine", None)
    counts = [replicas, machine.world_size] if replicas and replicas is not NONE and machine else []
    if counts and solver.truth(Formula(operator.ne, counts)):
        return False
    return solver.truth(given.get(5, "drop_last") or FALSE) is False


def _is_one_process(solver: Solver) -> bool:
    machine = getattr(solver, "machine", None)
    return machine is not None and solver.truth(machine.is_distributed) is False
