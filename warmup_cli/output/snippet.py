"""--format config: a plan's counts in its trainer's own keys and syntax."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from ..core.quantities import plain
from ..core.settings import Settings
from ..core.trainers import Keys, Values
from ..design import Design
from ..planner import Plan
from .machine import scalar


def _nested(keys: Keys) -> dict[str, Any]:
    root: dict[str, Any] = {}
    for key, value in keys.items():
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


_SYNTAXES: dict[str, Callable[[Keys, str], str]] = {
    "yaml": lambda keys, remark: "\n".join((f"# {remark}", *_yaml(_nested(keys)))),
    "python": lambda keys, remark: "\n".join(
        (f"# {remark}", *(f"{k} = {v!r}" for k, v in keys.items()))
    ),
    "json": lambda keys, remark: json.dumps(_nested(keys), indent=2),
    "flags": lambda keys, remark: " \\\n".join(f"{key} {value}" for key, value in keys.items()),
}


def snippet(designed: Design, plan: Plan) -> tuple[str, list[str]]:
    """The text, and notes on pasting it."""
    settings, run = designed.settings, designed.run
    lr_was_set = settings.lr or settings.base_batch or plan.lr != designed.fit.lr
    values = Values(
        batch=settings.batch,
        accum=plan.accum,
        world_size=run.sizes.W,
        global_batch=plan.global_batch,
        drop_last=bool(settings.drop_last),
        seq_len=settings.seq_len,
        per_epoch=run.sizes.S,
        epochs=plain(settings.epochs) if settings.epochs and run.by_epochs else None,
        max_steps=None if run.by_epochs else run.total,
        total_steps=run.total,
        warmup=plan.warmup,
        scheduler_steps=plan.scheduler_steps,
        scheduler_warmup=plan.scheduler_warmup,
        lr=plan.lr if lr_was_set else None,
        sched=designed.bound.spec.name,
        warmup_type=designed.bound.arguments.get("warmup_type", "linear"),
    )
    keys = {key: value for key, value in run.trainer.keys(values).items() if value is not None}
    remark = f"{run.total} optimizer steps"
    if settings.batch:
        remark += f" on {run.sizes.W} process{'es' * (run.sizes.W > 1)}"
    return _SYNTAXES[run.trainer.syntax](keys, remark), list(_notes(settings, keys))


def _notes(settings: Settings, keys: Keys) -> Iterator[str]:
    shaping = [field for field in ("sched", "min_lr", "warmup_lr") if getattr(settings, field)]
    if any(field not in settings.origins for field in shaping):
        yield (
            "these are the counts and the peak; set the schedule's shape, start and floor yourself"
        )
    for field in ("warmup", "steps", "epochs"):
        origin = settings.origins.get(field)
        if origin and origin.present and origin.key not in keys:
            yield f"these keys replace {origin.key}: remove it from the config"
