"""The run that one command of a launch script starts."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.errors import InputError, Missing, NotRead
from ..frameworks.others import other_framework, sign_of
from ..frameworks.reading import bears_out, recognise
from ..frameworks.recipe import ConfigReader
from ..frameworks.registry import named_scripts, reader_of
from ..frameworks.script import Asked, Rows, Script, ScriptedRun
from ..frameworks.spellings import seems_to_mean, sets_a_run, suggested_options
from ..settings.fields import Fields
from ..settings.naming import Naming
from ..settings.remarks import Edit, Problem, Remark
from ..sources.files import Files
from ..sources.flags import why_unknown
from ..sources.shell.words import Command, known, spelled
from ..sources.values import Unknown
from .command_keys import CommandKeys, NamedScriptKeys
from .launchers import Launch
from .lost_flags import broken_command

if TYPE_CHECKING:
    from .python_runs import Program

_READ_BY_TRAINER = ("transformers", "TRL")  # a script of one's own may change what these flags say
_CHANGE_THE_ROWS = ("max_samples", "max_train_samples", "val_size")
_ADD_ROWS = ("repeats", "dataset_repeats", "with_prior_preservation")  # within a dataset's class


class Launched:
    def __init__(self, command: Command, launch: Launch, files: Files, path: Path) -> None:
        self._command = command
        self._launch = launch
        self._files = files
        self._path = path
        self._keys = CommandKeys(command, launch, files, path)
        self._programs: dict[bool, Program | None] = {}
        self._not_followed = ""
        self.doubt = ""  # why a command that shows no training may still train

    def runs(self, asked: Asked) -> list[ScriptedRun]:
        """Empty if the command does not train. Raises if it seems to, but cannot be read."""
        if named := self._named:
            return [self._by_name(named)]
        reader = self._reader(asked.option)
        is_its_own = (
            reader
            and reader.framework not in _READ_BY_TRAINER
            and sign_of(self._keys.source(), reader.signs)
        )
        is_followed = not self._launch.framework and not is_its_own
        program = (
            self._program(is_trusting=bool(reader and reader.framework in _READ_BY_TRAINER))
            if is_followed
            else None
        )
        runs = program.runs(asked) if program else []
        if program and runs and not (reader and any(run.script.hidden_by for run in runs)):
            return [self._with_flags(run, program) for run in runs]
        if reader and not self._parses_them_itself:
            return [self._by_flags(reader)] if self._trains() else []
        self._refuse_if_training(asked.option, program)
        return []

    @property
    def is_followed(self) -> bool:
        return any(self._programs.values())

    # A framework's own script

    @cached_property
    def _named(self) -> NamedScriptKeys | None:
        """The name alone may be chance, so the flags must bear it out."""
        program = spelled(self._launch.program)
        path = f"{program.replace('.', '/')}.py" if self._launch.is_module else program
        for scripts in named_scripts() if path.endswith(".py") else ():
            if reader := scripts.reader_for(path, self._python_text):
                keys = NamedScriptKeys(self._keys, scripts, reader)
                if bears_out(keys.source(), reader):
                    return keys
        return None

    def _python_text(self) -> str | None:
        try:
            return self._files.text(self._python) if self._python else None
        except InputError:
            return None

    def _by_name(self, keys: NamedScriptKeys) -> ScriptedRun:
        if keys.no_config:
            raise Missing(f"{self._command.place}: {keys.no_config}")
        script = Script(
            self._command.place,
            self._launch.gpus,
            remarks=list(self._remarks()),
            hidden_by=keys.flags.hidden_by,
        )
        return ScriptedRun(keys.reader, keys.document(), script)

    # The flags

    def _reader(self, option: Naming) -> ConfigReader | None:
        source, named = self._keys.source(), self._launch.framework
        if named and not other_framework(source):
            return reader_of(named)
        megatron = reader_of("megatron")
        is_megatron = sign_of(source, megatron.signs) and not source.has(
            "model", "dataset", "train_micro_batch_size_per_gpu"
        )
        try:
            reader = megatron if is_megatron else recognise(source, option)
        except NotRead:
            return None
        # A script's own flags share many words with frameworks that have commands of their own.
        is_sure = self._keys.config or sign_of(source, reader.signs)
        is_timm = reader.framework == "timm" and self._runs_timms_script()
        return reader if is_sure or is_timm or reader.framework in _READ_BY_TRAINER else None

    def _runs_timms_script(self) -> bool:
        """DeiT and its many forks take the same flags in a main.py, which scales the LR."""
        if self._python:
            return "--recovery-interval" in self._files.text(self._python)
        return spelled(self._launch.program).rpartition("/")[2] == "train.py"

    def _trains(self) -> bool:
        source = self._keys.source()
        only_scores = source.has("do_predict", "do_eval") and not source.has(
            "do_train", "learning_rate", "num_train_epochs", "max_steps"
        )
        return source.get("do_train") is not False and not only_scores

    def _by_flags(self, reader: ConfigReader) -> ScriptedRun:
        if self._keys.no_config and self._launch.framework:
            raise Missing(f"{self._command.place}: {self._keys.no_config}")
        script = Script(
            self._command.place,
            self._launch.gpus,
            remarks=list(self._remarks()),
            hidden_by=self._keys.flags.hidden_by or self._keys.no_config,
        )
        return ScriptedRun(reader, self._keys.document(reader.framework), script)

    def _remarks(self) -> Iterator[Remark]:
        for word in self._keys.flags.unset:
            yield f"{why_unknown(word, str(self._path))}, so it is taken to add no flag"
        yield from filter(None, [self.broken()])

    def broken(self) -> Problem | None:
        return broken_command(self._command)

    # The Python file

    @cached_property
    def _python(self) -> Path | None:
        name = known(self._launch.program)
        if name is None:  # the folder may be unknown, and the file still be beside the script
            name = spelled(self._launch.program).rpartition("\0")[2].lstrip("/")
        stem = name.replace(".", "/")
        names = [f"{stem}.py", f"{stem}/__main__.py"] if self._launch.is_module else [name]
        paths = (
            self._files.find(each, self._path, self._command.folder)
            for each in names
            if each.endswith(".py")
        )
        return next(filter(None, paths), None)

    def _program(self, is_trusting: bool) -> "Program | None":
        if self._python and is_trusting not in self._programs:
            from ..sources.python.machine import Launch as PythonLaunch
            from .python_runs import Program

            command = self._command
            launch = PythonLaunch(
                self._launch.arguments,
                command.environment,
                command.folder,
                command.rewritten,
                is_trusting,
            )
            try:
                self._programs[is_trusting] = Program(
                    self._files, self._python, launch, self._launch.gpus
                )
            except InputError as error:
                self._programs[is_trusting], self._not_followed = None, str(error)
        return self._programs.get(is_trusting)

    @property
    def _parses_them_itself(self) -> bool:
        """Then flags that are named like a trainer's have the script's own defaults."""
        if self._python is None or self._launch.framework:
            return False
        text = self._files.text(self._python)
        return bool(
            re.search(r"add_argument\(\s*.--(per_device_train_batch_size|num_train_epochs)", text)
        )

    def _with_flags(self, run: ScriptedRun, program: "Program") -> ScriptedRun:
        """What the Python file makes of the flags, beside those that it leaves as they are."""
        flags, document = self._keys.document(), run.document
        script = run.script._replace(remarks=[*self._remarks(), *run.script.remarks])
        adding = next((key for key in _ADD_ROWS if key in flags.data), None)
        if adding and script.rows == Rows():
            note = f"what --{adding} does is not known, so {{N}} is taken as the rows after it"
            script = script._replace(rows=Rows(note=note))
        if not program.parses_trainer_flags or run.reader.framework not in _READ_BY_TRAINER:
            return run._replace(script=script)
        data, written = dict(flags.data), dict(flags.written)
        for key, value in document.data.items():
            is_as_passed = key in data and (
                value == data[key]
                or (isinstance(value, Unknown) and isinstance(data[key], Unknown))
            )
            if not is_as_passed:
                data[key], written[key,] = value, document.written[key,]
        for key in data.keys() & _CHANGE_THE_ROWS:  # the script shows what it does with them
            if data.pop(key) and script.rows.kept is None and not script.rows.note:
                note = f"what --{key} does is not known, so {{N}} is taken as the rows left"
                script = script._replace(rows=script.rows._replace(note=note))
        return run._replace(document=flags._replace(data=data, written=written), script=script)

    def _refuse_if_training(self, option: Naming, program: "Program | None") -> None:
        source, place = self._keys.source(), self._command.place
        edits, _ = suggested_options(source, option)
        if other := other_framework(source):
            why = "the command is for {} (it has {}), which is not read here".format(*other)
        elif program and (why := program.why_no_run()):
            raise NotRead(why)
        elif not sets_a_run(edits, option):
            if self._keys.no_config or self._not_followed or not self._python:
                self.doubt = (
                    f"{place}: {self._not_followed or self._keys.no_config or self._missing_file()}"
                )
            return
        elif self._python:
            why = self._not_followed or f"no training run could be followed in {self._python}"
        else:
            why = f"its flags are of no framework that is read here, and {self._missing_file()}"
        if (gpus := self._launch.gpus) and gpus.is_launched and isinstance(gpus.number, int):
            launched = Edit(option.origin(Fields.world_size), gpus.number)
            edits = [*(edit for edit in edits if edit.origin != launched.origin), launched]
        hint = f"; {seems_to_mean(edits, option)}" if edits else ""
        raise NotRead(f"{place}: {why}{hint}")

    def _missing_file(self) -> str:
        return f"{spelled(self._launch.program, gap='...')[:60] or 'its program'} is not here"
