"""A script of any kind, and the runs that it starts."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.errors import InputError, Missing, NoSetup, NotRead, Unreadable
from ..frameworks.reading import read_as
from ..frameworks.recipe import Recipe
from ..frameworks.script import Asked, ScriptedRun
from ..settings.remarks import Spoilt
from ..sources.files import Files
from ..sources.kinds import FileKind
from ..sources.values import Place

if TYPE_CHECKING:
    from .commands import Launched
    from .python_runs import Program

MOST_COMMANDS = 100  # different ones that start Python


class ScriptFile:
    def __init__(self, files: Files, path: Path) -> None:
        self._files = files
        self._path = path
        self._kind = files.kind(path)

    def recipe(self, run: ScriptedRun) -> Recipe:
        source = self._files.with_document(self._path, run.document).open(self._path)
        script = run.script._replace(kind=self._kind.value)
        try:
            return read_as(run.reader, source, script)
        except Missing:
            self._raise_if_broken()
            raise

    def _raise_if_broken(self) -> None:
        """Lost flags may be why no run can be read."""
        for problem in filter(None, (command.broken() for command in self._commands)):
            raise Spoilt(problem)

    def runs(self, asked: Asked) -> list[ScriptedRun]:
        """At least one."""
        if self._program and (runs := self._program.runs(asked)):
            is_bare = self._program.stops_before_training or not any(map(_sets_a_value, runs))
            if self._program.parses_trainer_flags and is_bare:
                raise NoSetup(
                    f"{self._path} takes its training arguments from the command line; give the"
                    " script or the command that launches it"
                )
            return runs
        runs, refusals = [], []
        for command in self._commands:
            try:
                runs += command.runs(asked)
            except Missing as refusal:
                refusals.append(refusal)
        if not runs:
            self._raise_if_broken()
            raise refusals[0] if refusals else self._no_run()
        notes = [f"another command is not read: {refusal}" for refusal in refusals[:3]]
        return [
            run._replace(script=run.script._replace(remarks=[*run.script.remarks, *notes]))
            for run in runs
        ]

    @property
    def works_out_values(self) -> bool:
        """Whether its keys may depend on the options, as those of Python do."""
        return bool(self._program) or any(command.is_followed for command in self._commands)

    def _no_run(self) -> InputError:
        if self._program and (why := self._program.why_no_run()):
            return NotRead(why)
        doubt = next(filter(None, (command.doubt for command in self._commands)), "")
        what = (
            "launch of a trainer"
            if self._kind is FileKind.SHELL
            else "TrainingArguments, Trainer.fit or loop that steps an optimizer"
        )
        return NoSetup(
            f"{self._path} starts no training run that is read here: "
            + (doubt or f"it has no {what}")
        )

    @cached_property
    def _program(self) -> "Program | None":
        if self._kind is FileKind.SHELL:
            return None
        from ..sources.python.machine import Launch
        from .python_runs import Program

        return Program(self._files, self._path, Launch())

    @cached_property
    def _commands(self) -> "Sequence[Launched]":
        file = str(self._path)
        if self._kind is FileKind.SHELL:
            return self._launched(self._files.text(self._path), lambda line: Place(file, line))
        cells = [cell for cell in self._files.cells(self._path) if cell.shell.strip()]
        lines = [
            (cell.number, number, line)
            for cell in cells
            for number, line in enumerate(cell.shell.split("\n"), 1)
        ]

        def locate(line: int) -> Place:
            cell, number, _ = lines[min(line, len(lines)) - 1]
            return Place(file, number, cell)

        try:
            return self._launched("\n".join(line for _, _, line in lines), locate) if lines else []
        except NotRead:
            return []

    def _launched(self, text: str, locate: Callable[[int], Place]) -> "list[Launched]":
        from ..sources.shell.evaluator import commands_of
        from .commands import Launched
        from .launchers import launch_of
        from .slurm import allocation_of

        files, path = self._files, self._path
        allocation = allocation_of(text, str(path))
        commands = commands_of(text, str(path), self._find_script, allocation.environment(), locate)
        distinct = {repr(command): command for command in commands}.values()
        launches = [
            (each, launch) for each in distinct if (launch := launch_of(each, allocation, files))
        ]
        if len(launches) > MOST_COMMANDS:
            raise Unreadable(
                f"{path} starts Python more than {MOST_COMMANDS} times, which is past the limit"
            )
        return [Launched(command, launch, files, path) for command, launch in launches]

    def _find_script(self, name: str, folder: str) -> tuple[str, str] | None:
        path = self._files.find(name, self._path, folder) if "\0" not in name else None
        return (str(path), self._files.text(path)) if path else None


def _sets_a_value(run: ScriptedRun) -> bool:
    keys = ("learning_rate", "per_device_train_batch_size", "num_train_epochs", "max_steps")
    return any(key in run.document.data for key in keys)
