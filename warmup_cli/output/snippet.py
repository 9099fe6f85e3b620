"""--format config: a plan in its trainer's own keys and syntax."""

import json
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ..answers.trainer_keys import Choice, best_keys, outline_of, printing_trainer
from ..frameworks.keys import written
from ..frameworks.printing import Values
from ..frameworks.trainer import Trainer
from ..planning.setup import Setup
from ..settings.fields import Fields
from ..sources.values import FLAGS, JSON, PYTHON, YAML, Syntax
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


_WRITERS: dict[Syntax, Callable[[Values, str], str]] = {
    YAML: lambda values, remark: "\n".join((f"# {remark}", *_yaml(_nested(values)))),
    JSON: lambda values, remark: json.dumps(_nested(values), indent=2),
    FLAGS: lambda values, remark: " \\\n".join(f"--{key} {value}" for key, value in values.items()),
}


def snippet(setup: Setup) -> Snippet:
    trainer, recipe = printing_trainer(setup)
    if trainer.syntax is PYTHON:
        return Snippet(_python(setup, trainer), list(_assumptions(setup)))
    choice = best_keys(setup, trainer, recipe)
    remark = _remark(setup) + (", but not exactly the planned curve" if choice.shortfall else "")
    text = _WRITERS[trainer.syntax](choice.keys.values, remark)
    return Snippet(text, [*_assumptions(setup), *_on_pasting(choice, setup, trainer)])


def _remark(setup: Setup) -> str:
    settings, remark = setup.settings, f"{setup.require_run().total} optimizer steps"
    if not settings.known(Fields.batch):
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
        by_file.setdefault(origin.file, []).append(".".join(origin.path))
    for file, keys in by_file.items():
        yield f"these keys replace {', '.join(keys)}: remove that from {file}"
