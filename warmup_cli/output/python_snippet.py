"""The lines that build a planned scheduler in a training loop."""

from collections.abc import Iterator

from ..planning.scheduled import ScheduledRun
from ..schedules.arguments import Role
from ..schedules.binding import Bound
from ..settings.fields import Fields

_WHEN = {
    "step": "scheduler.step() after each optimizer step",
    "epoch": "scheduler.step() after each epoch",
    "fraction": "scheduler.step(epoch + i / iters) after each optimizer step",
}


def ticks_each_step(scheduled: ScheduledRun) -> bool:
    """Whether it goes through LambdaLR, which is given the whole curve by steps."""
    return _library_call(scheduled.bound) is None


def scheduler_lines(scheduled: ScheduledRun) -> list[str]:
    interval = scheduled.timeline.clock.interval
    if call := _library_call(scheduled.bound):
        return [f"scheduler = {call}", f"# it needs {_WHEN[interval]}"]
    return [*_through_lambda(scheduled), f"# it needs {_WHEN['step']}"]


def _library_call(bound: Bound) -> str | None:
    """None if no class or function can be pasted as it is."""
    spec = bound.spec
    function = spec.names[-1]
    if not spec.library.module or not (function[0].isupper() or function.startswith("get_")):
        return None
    arguments = ["optimizer"]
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


def _through_lambda(scheduled: ScheduledRun) -> Iterator[str]:
    """Any curve at all, by this package's own `schedule`."""
    keywords = ", ".join(f"{name}={value!r}" for name, value in _keywords(scheduled).items())
    yield f"schedule = warmup_cli.schedule({scheduled.bound.brief()!r}, {keywords})"
    per_step = int(scheduled.run.trainer.stepping.ticks_per_step.apply(scheduled.run.sizes))
    step = "tick" if per_step == 1 else f"tick // {per_step}"
    factor = f"lambda tick: schedule({step}) / optimizer.defaults['lr']"
    yield f"scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, {factor})"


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
