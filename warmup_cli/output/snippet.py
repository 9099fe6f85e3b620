"""--format config: a plan in its trainer's own keys and syntax."""

import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ..answers.trainer_keys import Choice, best_keys, outline_of, printing_trainer
from ..core.errors import InputError
from ..frameworks.keys import written
from ..frameworks.printing import Values
from ..frameworks.trainer import Trainer
from ..planning.setup import Setup
from ..settings.fields import Fields
from ..sources.kinds import FileKind, kind_by_name
from ..sources.values import FLAGS, JSON, PYTHON, TOML, YAML, Syntax
from .machine import scalar
from .python_snippet import scheduler_lines, ticks_each_step


class Snippet(NamedTuple):
    text: str
    notes: list[str]  # on pasting it


def _nested(values: Values) -> dict[str, Any]:
    root: dict[str, Any] = {}
    for key, value in values.items():
        *sections, name = key.split(".")
        section = root
        for part in sections:
            section = section.setdefault(part, {})
        section[name] = value
    return root


def _yaml(section: dict[str, Any], indent: str = "") -> Iterator[str]:
    for key, value in section.items():
        if isinstance(value, dict):
            yield f"{indent}{key}:"
            yield from _yaml(value, indent + "  ")
        else:
            yield f"{indent}{key}: {_yaml_value(value)}"


def _yaml_value(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_yaml_value, value))}]"
    return value if isinstance(value, str) else scalar(value)  # a word is one of the trainer's own


def _toml(section: dict[str, Any], path: str = "") -> Iterator[str]:
    tables = {key: value for key, value in section.items() if isinstance(value, dict)}
    yield from (f"{key} = {json.dumps(section[key])}" for key in section if key not in tables)
    for key, table in tables.items():
        yield f"[{path}{key}]"
        yield from _toml(table, f"{path}{key}.")


def _flags(values: Values, syntax: Syntax, quote: Callable[[str], str]) -> Iterator[str]:
    """A section is a JSON string without blanks, so that a shell does not split it."""
    for key, value in _nested(values).items():
        items = value if isinstance(value, list) else [] if value is True else [value]
        texts = (
            each if isinstance(each, str) else json.dumps(each, separators=(",", ":"))
            for each in items
        )
        if value is not False:
            yield " ".join([syntax.spell(key), *map(quote, texts)])


def _text(values: Values, syntax: Syntax, remark: str) -> str:
    if syntax.name == FLAGS.name:
        return " \\\n".join(_flags(values, syntax, syntax.quote))
    if syntax is JSON:
        return json.dumps(_nested(values), indent=2)
    return "\n".join((f"# {remark}", *_LINES[syntax](_nested(values))))


_LINES: dict[Syntax, Callable[[dict[str, Any]], Iterable[str]]] = {
    YAML: _yaml,
    TOML: _toml,
    PYTHON: lambda section: (f"{key}={value!r}," for key, value in section.items()),
}


def snippet(setup: Setup, as_flags: bool = False) -> Snippet:
    """In the syntax of the user's file, else in the trainer's usual one."""
    trainer, recipe = printing_trainer(setup)
    if as_flags and trainer.flags is None:
        raise InputError(
            f"{trainer.name} takes no flags; hf, timm and megatron do, by"
            f" {setup.settings.option(Fields.trainer)}"
        )
    notes = [*_assumptions(setup), *_on_the_launcher(setup)]
    if trainer.syntax is PYTHON:
        return Snippet(_python(setup, trainer), notes)
    choice = best_keys(setup, trainer, recipe)
    if as_flags and trainer.flags:
        text = " ".join(_flags(choice.keys.values, trainer.flags, quote=str))
    else:
        shortfall = ", but not exactly the planned curve" if choice.shortfall else ""
        syntax = recipe.source.document.syntax if recipe else trainer.syntax
        text = _text(choice.keys.values, syntax, _remark(setup) + shortfall)
    return Snippet(text, [*notes, *_on_pasting(choice, setup, trainer)])


def _on_the_launcher(setup: Setup) -> Iterator[str]:
    settings = setup.settings
    own = settings.file_layer and settings.file_layer.given.get(Fields.world_size)
    gpus = settings.before_adjustments(Fields.world_size)
    if own and isinstance(own.value, int) and own.value != gpus:
        yield f"{own.origin.place}: {own.origin.name} still gives {own.value} GPUs; launch {gpus}"


def _remark(setup: Setup) -> str:
    settings, remark = setup.settings, f"{setup.require_run().total} optimizer steps"
    if not settings.known(Fields.batch) or settings.why_unknown(Fields.world_size):
        return remark
    if settings.world_size is None:
        return f"{remark} on 1 process (assumed)"
    return f"{remark} on {settings.world_size} process{'' if settings.world_size == 1 else 'es'}"


def _python(setup: Setup, trainer: Trainer) -> str:
    outline, scheduled = outline_of(setup, recipe=None), setup.scheduled
    if scheduled and ticks_each_step(scheduled):
        outline = outline._replace(interval="step")
    values = written(trainer.keys, outline)
    assignments = [f"{key} = {value!r}" for key, value in values.items() if value is not None]
    building = scheduler_lines(scheduled) if scheduled else []
    return "\n".join((f"# {_remark(setup)}", *assignments, *building))


def _assumptions(setup: Setup) -> Iterator[str]:
    settings, scheduled = setup.settings, setup.scheduled
    if scheduled and not settings.given(Fields.sched):
        yield f"the cosine is only assumed; {settings.option(Fields.sched)} sets the schedule"
    if scheduled and scheduled.lr_is_assumed:
        yield (
            f"no LR was given: any value here that depends on it assumes"
            f" {scheduled.targets.lr:g}; {settings.option(Fields.lr)} sets it"
        )


def _on_pasting(choice: Choice, setup: Setup, trainer: Trainer) -> Iterator[str]:
    if choice.shortfall:
        yield f"no schedule of {trainer.name} was found to give this curve; {choice.shortfall}"
    by_file: dict[str | None, list[str]] = {}
    for origin in choice.keys.removed:
        by_file.setdefault(origin.file, []).append(
            origin.spelled if len(origin.path) == 1 and origin.spelled else ".".join(origin.path)
        )
    for file, keys in by_file.items():
        is_saved = kind_by_name(Path(file or "")) is FileKind.SAVED
        where = "your training arguments" if is_saved else file
        yield f"these keys replace {', '.join(keys)}: remove that from {where}"
