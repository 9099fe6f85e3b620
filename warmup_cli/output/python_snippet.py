"""The lines that build a planned scheduler in a training loop."""

from collections.abc import Iterator

from ..frameworks.keras.snippet import through_table
from ..planning.scheduled import ScheduledRun
from ..schedules.arguments import Role
from ..schedules.binding import Bound
from ..settings.fields import Fields

_WHEN = {
    "step": "scheduler.step() after each optimizer step",
    "epoch": "scheduler.step() after each epoch",
    "fraction": "scheduler.step(epoch + i / iters) after each optimizer step",
}
# The trainers that step no torch scheduler, and how each takes any curve.
_WITHOUT_LAMBDA_LR = {"keras": through_table}


def ticks_each_step(scheduled: ScheduledRun) -> bool:
    """Whether the trainer is handed the whole curve by steps."""
    return _pasted(scheduled) is None


def scheduler_lines(scheduled: ScheduledRun) -> list[str]:
    if lines := _pasted(scheduled):
        return lines
    keywords = ", ".join(f"{name}={value!r}" for name, value in _keywords(scheduled).items())
    run = scheduled.run
    per_step = int(run.trainer.stepping.ticks_per_step.apply(run.sizes))
    step = "tick" if per_step == 1 else f"tick // {per_step}"
    return [
        f"schedule = warmup_cli.schedule({scheduled.bound.brief()!r}, {keywords})",
        *_WITHOUT_LAMBDA_LR.get(run.trainer.name, _through_lambda)(step, run.total),
    ]


def _pasted(scheduled: ScheduledRun) -> list[str] | None:
    """The library's own call, if the trainer can drive it."""
    spec, trainer = scheduled.bound.spec, scheduled.run.trainer
    interval = scheduled.timeline.clock.interval
    if (call := _library_call(scheduled.bound)) is None:
        return None
    if "optimizer" in spec.supplied:
        lines = [f"scheduler = {call}", f"# it needs {_WHEN[interval]}"]
        return None if trainer.name in _WITHOUT_LAMBDA_LR else lines
    is_at_home = trainer.name in spec.library.roots or not scheduled.settings.trainer
    if not is_at_home or interval != "step":
        return None
    counted = "batches" if trainer.stepping.each_batch else "optimizer steps"
    return [f"learning_rate = {call}", f"# give it to the optimizer; it is sized in {counted}"]


def _library_call(bound: Bound) -> str | None:
    """None if no class or function can be pasted as it is."""
    spec = bound.spec
    function, takes_optimizer = spec.names[-1], "optimizer" in spec.supplied
    is_only_a_type = takes_optimizer and not (function[0].isupper() or function.startswith("get_"))
    if not spec.library.module or is_only_a_type:
        return None
    arguments = ["optimizer"] if takes_optimizer else []
    for name, (accepts, default) in spec.arguments.items():
        value = bound.arguments[name]
        if Role.PARTS in accepts.roles:
            parts = list(map(_library_call, value))
            if None in parts:
                return None
            arguments.append(f"{name}=[{', '.join(filter(None, parts))}]")
        elif value != default and Role.IGNORED not in accepts.roles:
            arguments.append(f"{name}={value!r}")
    return f"{spec.library.module}.{function}({', '.join(arguments)})"


def _through_lambda(step: str, total: int) -> Iterator[str]:
    """Any curve at all, by this package's own `schedule`."""
    factor = f"lambda tick: schedule({step}) / optimizer.defaults['lr']"
    yield f"scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, {factor})"
    yield f"# it needs {_WHEN['step']}"


def _keywords(scheduled: ScheduledRun) -> dict[str, object]:
    settings, run, bound = scheduled.settings, scheduled.run, scheduled.bound
    keywords: dict[str, object] = {"steps": run.total, "lr": scheduled.targets.lr}
    if bound.spec.is_own:
        # Without a warmup of its own, one_cycle rises for as long as it likes.
        follows_warmup = settings.warmup or scheduled.warmup == scheduled.asked_warmup
        keywords["warmup"] = scheduled.targets.warmup if follows_warmup else None
        for field in (Fields.min_lr, Fields.warmup_lr):
            is_used = Role(field.name) not in bound.spec.ignores
            keywords[field.name] = settings.known(field) if is_used else None
    if not bound.spec.is_own or any(
        isinstance(value, str | list) for value in bound.arguments.values()
    ):
        keywords |= {  # its clock, or a length such as "30ep", depends on these
            "trainer": run.trainer.name,
            "iters_per_epoch": run.sizes.iters or None,
            "batch": settings.known(Fields.batch),
            "accum": run.accum,
            "world_size": run.sizes.world_size,
            "seq_len": run.seq_len,
            "interval": None if bound.spec.is_own else scheduled.timeline.clock.interval,
        }
    return {name: value for name, value in keywords.items() if value is not None}
