"""Lightning's `Trainer.fit`, which asks the module for its loader, optimizer and scheduler."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ...core.exact import ceil_div
from ...sources.python.attributes import defined, set_attribute
from ...sources.python.calls import call
from ...sources.python.command_line import method
from ...sources.python.containers import entries, frozen, new_dict, update
from ...sources.python.machine import Machine
from ...sources.python.solving import NotKnown
from ...sources.python.trace import Event, Kind, events_in
from ...sources.python.values import (
    NONE,
    Arguments,
    Box,
    Class,
    Dict,
    Function,
    Instance,
    Known,
    Mapped,
    Opaque,
    Tuple,
    Value,
    plain,
)
from ...sources.values import Unknown
from ..script import Asked, Gpus, Rows, ScriptedRun
from ..torch import config as keys
from ..torch.found import Found
from ..torch.loaders import loader_of
from ..torch.loop_schedule import made_schedulers, other_hand, stepped_schedulers
from ..torch.optimizers import is_optimizer
from ..torch.sizes import Sized, written

_DEFAULTS = {"max_epochs": None, "max_steps": -1, "accumulate_grad_batches": 1, "num_nodes": 1}
_EPOCHS_BY_DEFAULT = 1000
_UNSHARDED = {"use_distributed_sampler": False, "replace_sampler_ddp": False, "strategy": "dp"}
_CHANGE_THE_BATCHES = (
    "GradientAccumulationScheduler",
    "BatchSizeFinder",
    "scale_batch_size",
    "tune",
)
_CHANGE_THE_LR = ("StochasticWeightAveraging", "LearningRateFinder", "lr_find", "tune")
_MAY_SET_THE_LR = (
    "training_step",
    "on_train_epoch_start",
    "on_train_batch_start",
    "on_train_batch_end",
    "on_train_epoch_end",
)
_TAKES_OVER = ("optimizer_step", "lr_scheduler_step")


class Fit(NamedTuple):
    trainer: dict[str, Value]
    sites: dict[Any, Any]
    instance: Instance
    loader: Value
    optimizers: Value
    taken_over_by: str


def _start_trainer(machine: Machine, trainer: Instance, given: Arguments) -> Value:
    trainer.slots |= {name: given.rest or Known(value) for name, value in _DEFAULTS.items()}
    trainer.slots |= {"world_size": machine.world_size, **given.keywords}
    trainer.sites |= given.sites
    return NONE


def _hook(machine: Machine, owner: Value | None, name: str, *given: Value) -> Value | None:
    hook = defined(machine, owner, name) if isinstance(owner, Instance) else None
    if not isinstance(hook, Function) or owner is None:
        return None
    takes = len(hook.node.args.args) - 1
    return call(machine, hook, Arguments([owner, *given[:takes]]))


def _fit(machine: Machine, trainer: Instance, given: Arguments) -> Value:
    module, site = given.get(0, "model") or NONE, machine.node
    data = given.get(1, "train_dataloaders", "train_dataloader", "datamodule")

    def fit(module: Value) -> Value:
        for owner in (data, module):
            if isinstance(owner, Instance):
                set_attribute(machine, owner, "trainer", trainer)
                _hook(machine, owner, "prepare_data")
                _hook(machine, owner, "setup", Known("fit"))
        asked = data if data and data is not NONE else module
        loader = _hook(machine, asked, "train_dataloader") or asked
        optimizers = _hook(machine, module, "configure_optimizers") or module
        hooks = [
            name
            for name in _TAKES_OVER
            if isinstance(module, Instance) and defined(machine, module, name)
        ]
        is_manual = (
            isinstance(module, Box) and plain(module.slots.get("automatic_optimization")) is False
        )
        for name in _MAY_SET_THE_LR:  # to see whether they do
            _hook(machine, module, name)
        machine.node = site
        fitted = Fit(
            {name: frozen(machine, value) for name, value in entries(machine, trainer).items()},
            dict(trainer.sites),
            trainer,
            loader,
            frozen(machine, optimizers),
            "automatic_optimization = False" if is_manual else "".join(hooks[:1]),
        )
        machine.record(Kind.MODELLED, fitted)
        return NONE

    return machine.each(module, fit)


def _save_hyperparameters(machine: Machine, module: Instance, given: Arguments) -> Value:
    function, saved = machine.scope.function, new_dict(machine, {})
    saved.has_attributes = True
    if given.positional and plain(given.positional[0], str) is None:
        update(machine, saved, Arguments(given.positional[:1]))
    elif function:
        signature = function.node.args
        names = [each.arg for each in (*signature.args[1:], *signature.kwonlyargs)]
        saved.slots |= {name: machine.read(machine.scope, name) or NONE for name in names}
        if signature.kwarg and isinstance(
            rest := machine.read(machine.scope, signature.kwarg.arg), Dict
        ):
            update(machine, saved, Arguments([rest]))
    return set_attribute(machine, module, "hparams", saved)


def model(machine: Machine, name: str) -> Value | None:
    methods = {
        "Trainer": {"__init__": method(_start_trainer), "fit": method(_fit)},
        **{
            kind: {"save_hyperparameters": method(_save_hyperparameters)}
            for kind in ("LightningModule", "LightningDataModule")
        },
    }
    if name not in methods:
        return None
    result = Class(0, name)
    result.library, result.is_open = f"lightning.{name}", True
    result.slots |= methods[name]
    return result


def fits(machine: Machine) -> Iterator[tuple[Event, Fit]]:
    return ((e, e.subject) for e, _ in events_in(machine.trace) if isinstance(e.subject, Fit))


class _Fitting(Sized):
    fit: Fit
    has_own_launcher = True

    def of_other(self, value: Value) -> Any:
        if not (isinstance(value, Opaque) and value.parent is self.fit.instance):
            return super().of_other(value)
        if value.key == "num_devices":
            return self.world() // self.value(self.fit.trainer["num_nodes"])
        if value.key != "estimated_stepping_batches":
            raise NotKnown(value)
        epochs, steps, accum = (self.value(self.fit.trainer[name]) for name in list(_DEFAULTS)[:3])
        limit = steps if steps and steps > 0 else math.inf
        if epochs in (None, -1) and limit < math.inf:
            return limit
        return min(ceil_div(self._batches(value), accum) * (epochs or _EPOCHS_BY_DEFAULT), limit)

    def _batches(self, value: Value) -> int:
        """Lightning gives the loader a DistributedSampler."""
        if not (loader := loader_of(self.fit.loader, self)):
            raise NotKnown(value)
        return self.batches or self.batches_of(loader._replace(is_sharded=True), value)


def runs_of_fits(machine: Machine, asked: Asked, gpus: Gpus | None) -> Iterator[ScriptedRun]:
    for event, fit in fits(machine):
        solver = _Fitting(machine, asked, gpus)
        solver.fit = fit
        if solver.happens(event.guards):
            solver.gpus = _devices(fit, event, solver)
            yield _run(fit, event, solver)


def _devices(fit: Fit, event: Event, solver: Sized) -> Gpus | None:
    name = next((name for name in ("devices", "gpus") if name in fit.trainer), None)
    nodes, launched = solver.setting(fit.trainer["num_nodes"]), solver.gpus
    value = solver.setting(fit.trainer[name]) if name else "auto"
    how = written(name or "devices", fit.trainer.get(name or ""), fit.sites.get(name, event.site))
    if isinstance(value, str) and value[:1].isdecimal():
        value = int(value) if value.isdecimal() else value.rstrip(",").split(",")
    if value in ("auto", None, -1, "-1") and launched:
        return launched
    if value in (-1, "-1"):
        value = Unknown(f"{name}=-1 takes every GPU")
    count = len(value) if isinstance(value, list) else value
    for each in (count, nodes):
        if isinstance(each, Unknown):
            return Gpus(each, how)
    return (
        Gpus(max(1, count) * nodes, how)
        if isinstance(count, int) and isinstance(nodes, int)
        else None
    )


def _run(fit: Fit, event: Event, solver: Sized) -> ScriptedRun:
    found, trainer = Found(solver), fit.trainer
    found.data[keys.TRAINER] = "lightning"
    solver.loader = solver.chosen(fit.loader)
    loader = loader_of(fit.loader, solver)
    solver.replace_batch(loader and loader.batch, [trainer["accumulate_grad_batches"]])
    solver.replace(trainer["max_epochs"], solver.asked.epochs)
    if loader:
        rows = found.take_loader(loader)
    else:
        why = Unknown(f"the loader comes from {fit.loader.site.text}, which is not followed")
        found.put(keys.BATCH.name, why, event.site)
        rows = Rows()
    for name, usual in (("limit_train_batches", 1.0), ("overfit_batches", 0), ("fast_dev_run", 0)):
        value = solver.setting(trainer.get(name))
        if value not in (None, usual) or (usual and isinstance(value, int)):
            rows = Rows(fit.sites.get(name, event.site).place, name, is_hidden=True)
    for key, name in (
        (keys.ACCUM, "accumulate_grad_batches"),
        (keys.EPOCHS, "max_epochs"),
        (keys.STEPS, "max_steps"),
    ):
        if found.work_out(key.name, trainer[name], fit.sites.get(name, event.site), name) in (
            -1,
            None,
        ):
            del found.data[key.name]
    if solver.setting(trainer["max_epochs"]) is None and keys.STEPS.name not in found.data:
        found.data[keys.EPOCHS.name] = _EPOCHS_BY_DEFAULT
    if changer := _changes_the_batches(fit, solver):
        rows = Rows(event.site.place, changer, is_hidden=True)
    if fit.taken_over_by.startswith("automatic"):
        found.hide_length(event.site, f"the module sets {fit.taken_over_by}")
    _read_optimizers(found, fit, event)
    if changer := _used(_CHANGE_THE_LR, solver):
        found.hide_schedule(event.site, f"{changer} changes the LR")
        found.put(keys.LR.name, Unknown(f"{changer} may change it"), event.site)
    if _used(["EarlyStopping"], solver):
        found.remarks.append("EarlyStopping may end the run early")
    if solver.setting(trainer.get("max_time")):
        found.remarks.append("max_time may end the run early")
    found.remark_if_repeated(event)
    return found.as_run("Lightning", event.site, rows, solver.gpus)


def _used(names: Sequence[str], solver: Sized) -> str:
    return next((call.called for call, _, _ in solver.calls() if call.called in names), "")


def _changes_the_batches(fit: Fit, solver: Sized) -> str:
    loader = loader_of(fit.loader, solver)
    if solver.setting(solver.machine.world_size) != 1 and not (loader and loader.is_sharded):
        for name, value in _UNSHARDED.items():
            if solver.setting(fit.trainer.get(name)) == value:
                return f"{name}={value!r}"
    return _used(_CHANGE_THE_BATCHES, solver)


def _read_optimizers(found: Found, fit: Fit, event: Event) -> None:
    solver = found.solver
    optimizers, schedulers = _listed(solver.chosen(fit.optimizers), solver)
    optimizer = solver.chosen(optimizers[0]) if len(optimizers) == 1 else None
    if not isinstance(optimizer, Opaque) or not is_optimizer(optimizer):
        why = "configure_optimizers does not give one known optimizer"
        found.put(keys.LR.name, Unknown(why), event.site)
        found.hide_schedule(event.site, why)
        return
    found.take_optimizer(optimizer)
    if fit.taken_over_by or len(schedulers) > 1:
        why = (
            f"{fit.taken_over_by} may set the LR"
            if fit.taken_over_by
            else "there are several schedulers"
        )
        found.hide_schedule(event.site, why)
    elif by_hand := list(stepped_schedulers(optimizer, solver)):
        found.hide_schedule(by_hand[0].site, "the module steps this scheduler by itself")
    elif schedulers:
        _read_scheduler(found, solver.chosen(schedulers[0]))
    elif made := made_schedulers(optimizer, solver):
        found.hide_schedule(made[-1].site, "Lightning is not given this scheduler")
    if other := other_hand(optimizer, made_schedulers(optimizer, solver), solver):
        found.hide_schedule(*other)


def _listed(result: Value, solver: Sized) -> tuple[Sequence[Value], Sequence[Value]]:
    """The optimizers and the schedulers, in each form that `configure_optimizers` may give."""
    if isinstance(result, Mapped):
        scheduler = solver.chosen(result.items.get("lr_scheduler", NONE))
        return [result.items.get("optimizer", result)], [] if scheduler is NONE else [scheduler]
    items = (
        [solver.chosen(each) for each in result.items] if isinstance(result, Tuple) else [result]
    )
    if len(items) == 2 and isinstance(items[0], Tuple):
        return items[0].items, items[1].items if isinstance(items[1], Tuple) else items[1:]
    return _listed(items[0], solver) if len(items) == 1 and items[0] is not result else (items, [])


def _read_scheduler(found: Found, entry: Value) -> None:
    settings = entry.items if isinstance(entry, Mapped) else {"scheduler": entry}
    scheduler = found.solver.chosen(settings.get("scheduler", entry))
    found.take_scheduler(scheduler)
    interval = settings.get("interval") or Known("epoch")
    site = interval.site if "interval" in settings else scheduler.site
    found.work_out(keys.INTERVAL.name, interval, site)
    if found.solver.setting(settings.get("frequency")) not in (None, 1):
        found.hide_schedule(entry.site, "a frequency above 1 is not followed")
