"""The runs of a Python script or notebook."""

from pathlib import Path

from ..frameworks.accelerate import script as accelerate
from ..frameworks.hf import script as hf
from ..frameworks.lightning import script as lightning
from ..frameworks.script import Asked, Gpus, ScriptedRun
from ..frameworks.torch import apex
from ..frameworks.torch import script as torch
from ..sources.files import Files
from ..sources.python.containers import entries
from ..sources.python.evaluator import follow
from ..sources.python.machine import Launch, Machine
from ..sources.python.values import Value, plain
from ..sources.values import PYTHON, Unknown, Written

_MODELS = {
    **dict.fromkeys(("transformers", "trl", "unsloth", "sentence_transformers"), hf.model),
    **dict.fromkeys(("lightning", "pytorch_lightning"), lightning.model),
    "accelerate": accelerate.model,
    "apex": apex.model,
}


def _model(machine: Machine, path: str) -> Value | None:
    root, dot, rest = path.partition(".")
    if not dot:  # as in a few pasted lines, without their imports
        return hf.model(machine, path) or accelerate.model(machine, path)
    return _MODELS[root](machine, rest.rpartition(".")[2]) if root in _MODELS else None


def _has_run(machine: Machine) -> bool:
    return bool(hf.trainings(machine) or any(lightning.fits(machine)) or torch.has_loop(machine))


class Program:
    """It is followed once. Its runs are then worked out for each size that is asked about."""

    def __init__(self, files: Files, path: Path, launch: Launch, gpus: Gpus | None = None) -> None:
        self.machine = follow(files, path, launch, _model, _has_run)
        is_launched = gpus and gpus.is_launched
        self.gpus = gpus if is_launched else self._spawned(self._visible() or gpus)

    def _spawned(self, visible: Gpus | None) -> Gpus | None:
        """The script may start its own processes, most often one for each GPU that it sees."""
        if (processes := self.machine.processes) is None:
            return visible
        written = Written(
            processes.variable.name if processes.variable else "nprocs",
            PYTHON,
            processes.site.place,
        )
        if number := plain(processes, int):
            return Gpus(number, written)
        why = Unknown(f"the script starts {processes.site.text} processes")
        return visible._replace(is_launched=True) if visible else Gpus(why, written)

    def _visible(self) -> Gpus | None:
        environment = self.machine.modules.environment(self.machine)
        name = "CUDA_VISIBLE_DEVICES"
        devices = plain(entries(self.machine, environment).get(name), str)
        if devices is None or name not in environment.sites:
            return None
        written = Written(name, PYTHON, environment.sites[name].place)
        return Gpus(devices.strip(", ").count(",") + 1, written, is_launched=False)

    def runs(self, asked: Asked) -> list[ScriptedRun]:
        machine, gpus = self.machine, self.gpus
        own = [
            *lightning.runs_of_fits(machine, asked, gpus),
            *torch.runs_of_loops(machine, asked, gpus),
        ]
        is_only_read = own and not any(
            training.stage == hf.TRAINED for _, training in hf.trainings(machine)
        )
        return own if is_only_read else [*hf.runs_of_trainers(machine, asked, gpus), *own]

    @property
    def parses_trainer_flags(self) -> bool:
        every = hf.trainings(self.machine)
        return any(training.arguments.is_from_command_line for _, training in every)

    @property
    def stops_before_training(self) -> bool:
        """As one that waits for `--do_train`."""
        stages = {training.stage for _, training in hf.trainings(self.machine)}
        return stages == {hf.TAKEN}

    def why_no_run(self) -> str:
        return torch.why_no_loop(self.machine)
