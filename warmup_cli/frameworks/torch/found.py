"""Gathers what is found out about a loop as keys, each with where it was written."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ...settings.remarks import Remark
from ...sources.python.trace import Event, events_in
from ...sources.python.values import Opaque, Site, Value
from ...sources.source import Document
from ...sources.values import PYTHON, Call, KeyPath, Unknown, Written
from ..run import ANY_LENGTH
from ..script import Gpus, Rows, Script, ScriptedRun
from . import config as keys
from .loaders import Loader
from .optimizers import arguments_of, call_of, lr_of
from .sizes import Sized, written


class Found:
    def __init__(self, solver: Sized) -> None:
        self.solver = solver
        self.data: dict[str, Any] = {}
        self.written: dict[KeyPath, Written] = {}
        self.remarks: list[Remark] = []

    def put(
        self, key: str, value: object, site: Site, name: str = "", of: Value | None = None
    ) -> None:
        """`name` is what the script calls it, and `of` the value that it was worked out from."""
        self.data[key] = value
        self.written[key,] = written(name or key, of, site)

    def work_out(self, key: str, value: Value | None, site: Site, name: str = "") -> Any:
        self.put(key, self.solver.setting(value, site.file), site, name, value)
        return self.data[key]

    def take_loader(self, loader: Loader) -> Rows:
        self.work_out(keys.BATCH.name, loader.batch, loader.site)
        self.work_out(keys.DROP_LAST.name, loader.drop_last, loader.site)
        if loader.hidden_by:
            return Rows(loader.site.place, loader.hidden_by, is_hidden=True)
        return self.solver.rows(loader.dataset)

    def take_optimizer(self, optimizer: Opaque) -> None:
        lr = lr_of(optimizer, self.solver)
        self.solver.replace(lr, self.solver.asked.lr)
        self.work_out(keys.LR.name, lr, arguments_of(optimizer).sites.get("lr", optimizer.site))
        self.put(keys.OPTIMIZER.name, optimizer.called or None, optimizer.site)

    def take_scheduler(self, scheduler: Value) -> None:
        self.take_call(partial(call_of, scheduler), scheduler.site, scheduler.site.callee)

    def take_call(self, work_out: Callable[[Sized], Call | Unknown], site: Site, name: str) -> None:
        call = work_out(self.solver)
        self.put(keys.SCHEDULER, call, site, name)
        if isinstance(call, Unknown) and not self.solver.batches:
            stand_in = self.solver.twin()
            stand_in.batches = ANY_LENGTH
            self.data[keys.AT_ANY_LENGTH] = work_out(stand_in)

    def remark_if_repeated(self, start: Event) -> None:
        trace = events_in(self.solver.machine.trace)
        if any(loops for event, loops in trace if event is start):
            where = self.solver.where(start.site)
            self.remarks.append(f"{start.site.callee} ({where}) is in a loop; this is one round")

    def hide_schedule(self, site: Site, why: str) -> None:
        self.put(keys.SCHEDULER, Unknown(f"{site.place}: {why}"), site)
        self.data.pop(keys.AT_ANY_LENGTH, None)

    def hide_length(self, site: Site, why: str) -> None:
        self.put(keys.STEPS.name, Unknown(why), site, "the number of steps")
        self.data.pop(keys.EPOCHS.name, None)

    def as_run(self, framework: str, site: Site, rows: Rows, gpus: Gpus | None) -> ScriptedRun:
        return ScriptedRun(
            keys.READER._replace(framework=framework),
            Document(self.data, PYTHON, written=self.written),
            Script(site.place, gpus, rows, self.remarks),
        )
