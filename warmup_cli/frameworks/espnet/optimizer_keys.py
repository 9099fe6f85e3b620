"""optim, optim_conf, scheduler and scheduler_conf, which WeNet has too."""

from collections.abc import Mapping

from ...core.errors import InputError
from ...core.warmup import NO_WARMUP
from ...settings.fields import Fields
from ...settings.layers import Beside, Derived
from ...settings.merge import Settings
from ...settings.quantities import word
from ...settings.remarks import Edit, Fix, overridden
from ...sources.values import Call, Unknown
from ...wording import shown
from ..recipe import Recipe, arguments_in, call_with
from .trainer import LR, WARMUP

_DEFAULT_LRS = {"adam": 1e-3, "adamw": 1e-3, "adadelta": 1.0}


def take_lr(recipe: Recipe, default_optimizer: str) -> None:
    source = recipe.source
    optimizer = source.read("optim", word, default_optimizer).lower()
    recipe.take(LR._replace(default=_DEFAULT_LRS.get(optimizer)))
    if Fields.lr not in recipe.given:
        recipe.set(Fields.lr, Unknown(f"{source.label(LR.name)} is absent"), LR.name)
    if isinstance(source.get(LR.name), str):
        recipe.observe(
            lambda settings: [
                f"the trainer will read {LR.name} as text and fail; write it as {settings.lr:.6e}"
            ],
            about=Fields.lr,
        )


def use_scheduler(recipe: Recipe, names: Mapping[str, str]) -> None:
    """`names` gives the schedule for each value of `scheduler`, in lower case."""
    source = recipe.source
    written = source.read("scheduler", word, "")
    arguments = arguments_in(source, "scheduler_conf")

    def call(settings: Settings) -> Call:
        if written.lower() not in names:
            raise InputError(
                f"{source.label('scheduler')}: unknown schedule {shown(written)};"
                f" looked for {', '.join(filter(None, names))}"
            )
        kept = dict(arguments) if written else {}
        if settings.outranks(Fields.warmup, Fields.sched):
            kept.pop("warmup_ratio", None)
        return call_with(names[written.lower()], source, "scheduler_conf", kept)

    recipe.set(Fields.sched, Derived(call), "scheduler")
    recipe.take(WARMUP, beside=Beside.OTHER_SCHEDULE)
    if written:
        return
    recipe.set(Fields.warmup, NO_WARMUP, "scheduler", Beside.OWN_SCHEDULE)
    if arguments:
        origin = source.origin("scheduler_conf")
        message = "scheduler_conf has no effect: scheduler is not set."
        fix = Fix("set scheduler, or remove scheduler_conf", [Edit(origin, None)])
        recipe.remark(overridden(origin, message, fix), about=Fields.sched)
