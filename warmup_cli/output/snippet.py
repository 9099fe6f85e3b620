"""--format config: a plan's counts in its trainer's own keys and syntax."""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from ..answers.plan import plan_of
from ..core.exact import plain
from ..frameworks.keys import Outline, written
from ..planning.scheduled import ScheduledRun
from ..settings.fields import Fields
from ..settings.merge import Settings
from ..sources.values import FLAGS, JSON, PYTHON, YAML, Syntax, Via
from .machine import scalar

Values = Mapping[str, object]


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
            yield f"{indent}{key}: {scalar(value)}"


_WRITERS: dict[Syntax, Callable[[Values, str], str]] = {
    YAML: lambda values, remark: "\n".join((f"# {remark}", *_yaml(_nested(values)))),
    PYTHON: lambda values, remark: "\n".join(
        (f"# {remark}", *(f"{key} = {value!r}" for key, value in values.items()))
    ),
    JSON: lambda values, remark: json.dumps(_nested(values), indent=2),
    FLAGS: lambda values, remark: " \\\n".join(f"--{key} {value}" for key, value in values.items()),
}


def snippet(scheduled: ScheduledRun) -> Snippet:
    settings, run = scheduled.settings, scheduled.run
    outline = _outline(scheduled)
    values = written(run.trainer.keys, outline)
    remark = f"{run.total} optimizer steps"
    if outline.batch:
        remark += (
            f" on {outline.world_size} {'process' if outline.world_size == 1 else 'processes'}"
        )
    return Snippet(_WRITERS[run.trainer.syntax](values, remark), list(_notes(settings, values)))


def _outline(scheduled: ScheduledRun) -> Outline:
    settings, run, plan = scheduled.settings, scheduled.run, plan_of(scheduled)
    lr_was_set = settings.given(Fields.lr) or settings.base_batch or plan.lr != scheduled.targets.lr
    return Outline(
        batch=settings.known(Fields.batch),
        accum=plan.accum,
        world_size=run.sizes.world_size,
        global_batch=plan.global_batch,
        drop_last=settings.drop_last or None,
        seq_len=settings.seq_len,
        epochs=plain(settings.epochs) if settings.epochs and run.by_epochs else None,
        steps=None if run.by_epochs else run.total,
        warmup=plan.warmup,
        lr=plan.lr if lr_was_set else None,
        per_epoch=run.sizes.per_epoch,
        total=run.total,
        scheduler_steps=plan.scheduler_steps,
        scheduler_warmup=plan.scheduler_warmup,
        schedule=scheduled.bound,
        option=settings.option,
    )


def _notes(settings: Settings, values: Values) -> Iterator[str]:
    shaping = (Fields.sched, Fields.min_lr, Fields.warmup_lr)
    if any(settings.is_option(field) and settings.known(field) for field in shaping):
        yield (
            "these are the counts and the peak; set the schedule's shape, start and floor yourself"
        )
    for field in (Fields.warmup, Fields.steps, Fields.epochs):
        origin = settings.origin(field)
        if origin.via is Via.KEY and origin.key not in values:
            yield f"these keys replace {origin.key}: remove it from the config"
