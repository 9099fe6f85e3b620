"""Works out a script's values for one size of run: its rows, its batches and its processes."""

import copy
import math
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from ...core.exact import ceil_div, plain
from ...settings.fields import Field, Fields
from ...sources.python.machine import Machine
from ...sources.python.solving import NotKnown, Solver, reason, trail
from ...sources.python.trace import Event, Guard, Loop, calls_in
from ...sources.python.values import ABSENT, NONE, Instance, Known, Opaque, Site, Value
from ...sources.values import PYTHON, Unknown, Written
from ..script import Asked, Gpus, Rows
from .datasets import Lineage, lineage_of
from .loaders import Loader, loader_of
from .rows import rows_of_run

_COUNTS_PROCESSES = ("get_world_size", "device_count")
_IS_DISTRIBUTED = ("is_initialized", "is_torchelastic_launched")


class Sized(Solver):
    has_own_launcher = False
    every_length: int | None = None  # a stand-in, to see what else a value depends on

    def __init__(self, machine: Machine, asked: Asked, gpus: Gpus | None) -> None:
        super().__init__()
        self.machine = machine
        self.asked = asked
        self.gpus = gpus
        self.dataset: Lineage | None = None  # of the rows that N counts
        self.loader: Value | None = None  # whose batches `batches` are
        self.optimizers: list[Value] = []  # besides those that are known by their names
        self._calls: list[tuple[Opaque, Event, tuple[Loop, ...]]] | None = None
        self.batches = asked.iters_per_epoch

    def twin(self) -> "Sized":
        twin = copy.copy(self)
        twin.given = dict(self.given)
        return twin

    def replace(self, value: Value | None, option: object) -> None:
        """What the script works out from a value follows the option that replaces it."""
        if option is not None and value is not None and value not in (NONE, ABSENT):
            self.given[value] = plain(option) if isinstance(option, Fraction) else option

    def replace_batch(self, batch: Value | None, accum: Iterable[Value | None]) -> None:
        asked, passes = self.asked, self.asked.accum
        self.replace(batch, asked.batch)
        if asked.global_batch and isinstance(size := self.setting(batch), int) and size > 0:
            world = self.asked.world_size or (self.gpus.number if self.gpus else 1)
            passes = (
                asked.global_batch // (size * world) or None if isinstance(world, int) else None
            )
        for each in accum:
            self.replace(each, passes)

    def world(self) -> int:
        count = self.asked.world_size or (self.gpus.number if self.gpus else 1)
        if isinstance(count, Unknown):
            raise NotKnown(self.machine.world_size)
        return count

    def of_other(self, value: Value) -> Any:
        machine = self.machine
        if value is machine.is_distributed:
            return bool(self.gpus and self.gpus.is_launched) or (self.asked.world_size or 1) > 1
        if value is machine.world_size:
            return (
                self.world() if self.value(machine.is_distributed) or self.has_own_launcher else 1
            )
        if not isinstance(value, Opaque):
            raise NotKnown(value)
        if value.called_path.startswith("torch."):
            if value.called in _COUNTS_PROCESSES:
                return self.world()
            if value.called in _IS_DISTRIBUTED:
                return self.value(machine.is_distributed)
            if value.called_path in (
                "torch.distributed.is_available",
                "torch.distributed.get_rank",
            ):
                return value.called == "is_available"
        if ".SchedulerType." in value.path:
            return value.path.rpartition(".")[2].lower()
        if value.called == "SchedulerType" and value.arguments and value.arguments.positional:
            return self.value(value.arguments.positional[0])
        return self._of_data(value)

    def _of_data(self, value: Opaque) -> Any:
        parent = value.parent
        if parent is None or value.arguments:
            raise NotKnown(value)
        if value.key == "batch_size" and (loader := loader_of(parent, self)):
            return self.value(loader.batch)
        if value.key == "num_rows":
            return self.length(parent)
        if (
            value.key == 0
            and isinstance(parent, Opaque)
            and parent.key == "shape"
            and parent.parent
        ):
            return self.length(parent.parent)
        raise NotKnown(value)

    def length(self, value: Value) -> Any:
        if not isinstance(value, Opaque | Instance) and self.truth(value) is not None:
            return super().length(value)
        if self.every_length:
            return self.every_length
        if value is self.loader and self.batches:
            return self.batches
        if loader := loader_of(value, self):
            return self.batches_of(loader, value)
        lineage = lineage_of(value, self)
        if self.dataset is None or lineage.source != self.dataset.source:
            raise NotKnown(value)
        return lineage.rows(self._samples)

    def rows_left(self) -> int | None:
        try:
            return int(self.dataset.rows(self._samples)) if self.dataset else None
        except (NotKnown, TypeError, ValueError, LookupError, ArithmeticError):
            return None

    def _samples(self) -> int:
        if self.asked.samples is None:
            raise NotKnown(_SAMPLES)
        return self.asked.samples

    def batches_of(self, loader: Loader, value: Value) -> int:
        if loader.hidden_by:
            raise NotKnown(value)
        rows, batch = self.length(loader.dataset), self.value(loader.batch)
        whole = math.floor if self.value(loader.drop_last) else math.ceil
        if loader.is_sharded:
            return int(whole(ceil_div(rows, self.world()) / batch))
        return int(
            whole(
                whole(rows / batch)
                / (self.value(self.machine.world_size) if loader.accelerator else 1)
            )
        )

    # For the readers of runs

    def happens(self, guards: Iterable[Guard]) -> bool:
        """Whether code under these guards may run."""
        return all(self.truth(guard.condition) in (None, guard.truth) for guard in guards)

    def calls(self) -> list[tuple[Opaque, Event, tuple[Loop, ...]]]:
        """Those that may be made, each with the loops around it."""
        if self._calls is None:
            self._calls = [
                call for call in calls_in(self.machine.trace) if self.happens(call[1].guards)
            ]
        return self._calls

    def where(self, site: Site) -> str:
        return site.place.beside(self.machine.file)

    def setting(self, value: Value | None, beside: str = "") -> Any:
        """The value, or an `Unknown` that says why not."""
        try:
            return None if value is None else self.value(value)
        except NotKnown as unknown:
            assert value
            return self.why_unknown(value, unknown, beside)

    def why_unknown(self, value: Value, unknown: NotKnown, beside: str = "") -> Unknown:
        needed: dict[Value, Field[int]] = {
            _SAMPLES: Fields.samples,
            self.machine.world_size: Fields.world_size,
        }
        if field := needed.get(unknown.value):
            what = "the dataset's size" if field is Fields.samples else "the number of GPUs"
            return Unknown(f"it depends on {what}, which {self.asked.option(field)} gives")
        return Unknown(reason(value, unknown, beside or value.site.file))

    def rows(self, dataset: Value | None) -> Rows:
        """Takes this dataset to be the one that N counts."""
        if dataset is None:
            return Rows()
        self.dataset = lineage_of(dataset, self)
        return rows_of_run(self.dataset, self)


_SAMPLES = Opaque("which is the dataset's size")


def name_of(value: Value, otherwise: str = "") -> str:
    return value.variable.name if value.variable else otherwise


def written(name: str, value: Value | None, site: Site) -> Written:
    through = trail(value) if value else ()
    is_its_own = isinstance(value, Known) and [step.place for step in through] == [site.place]
    return Written(name, PYTHON, site.place, () if is_its_own else through)
