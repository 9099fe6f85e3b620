"""What WeNet's and ESPnet's configs have in common."""

from collections.abc import Mapping

from ..core.errors import InputError, shown
from ..core.spelling import NO_WARMUP
from .draft import Draft

_DEFAULT_LRS = {"adam": 1e-3, "adamw": 1e-3, "adadelta": 1.0}


def take_lr(draft: Draft, default_optimizer: str) -> None:
    keys, key = draft.keys, "optim_conf.lr"
    draft.take("lr", key, _DEFAULT_LRS.get(keys.word("optim", default_optimizer).lower()))
    if draft.get("lr") is None:
        draft.force(lr_missing=f"{keys.label(key)} is absent")
    if isinstance(keys.get(key), str) and draft.options.lr is None:
        draft.note(
            f"the trainer will read {key} as text and fail; write it as {draft.get('lr'):.6e}"
        )


def use_scheduler(draft: Draft, names: Mapping[str, str]) -> None:
    """`names` gives the schedule for each value of `scheduler`, in lower case."""
    keys = draft.keys
    name, arguments = keys.word("scheduler").lower(), keys.arguments("scheduler_conf")
    if draft.options.sched:
        if keys.has("scheduler_conf.warmup_steps"):
            draft.take("warmup", "scheduler_conf.warmup_steps")
        return
    if name not in names:
        raise InputError(
            f"{keys.label('scheduler')}: unknown schedule {shown(keys.word('scheduler'))};"
            f" looked for {', '.join(filter(None, names))}"
        )
    if draft.options.warmup:
        arguments.pop("warmup_ratio", None)
    if not name:
        if arguments:
            draft.overridden(
                "scheduler_conf has no effect: scheduler is not set.",
                "set scheduler, or remove scheduler_conf",
            )
        arguments = {}
        draft.put("warmup", NO_WARMUP, "scheduler")
    labels = {argument: f"scheduler_conf.{argument}" for argument in arguments}
    draft.use_schedule(names[name], "scheduler", arguments, labels)
