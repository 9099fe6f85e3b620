"""The default output of `plan`."""

from ..answers.plan import Plan
from ..planning.scheduled import ScheduledRun
from ..settings.fields import Fields
from ..wording import percent
from .terminal import Line, grid, prose, width


def figure(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:,.6g}"


def plan_lines(scheduled: ScheduledRun, plan: Plan) -> list[Line]:
    settings, run = scheduled.settings, scheduled.run
    sizes, batch = run.sizes, settings.known(Fields.batch)
    per_epoch = plan.opt_steps_per_epoch or float(sizes.per_epoch) or None
    ticks = scheduled.clock and (plan.scheduler_steps, plan.scheduler_warmup) != (
        run.total,
        plan.warmup,
    )
    scaled = (
        f"{settings.lr_scale or 'linear'} from batch {settings.base_batch:,}"
        if settings.base_batch and scheduled.lr == scheduled.targets.lr
        else ""
    )
    rows = [
        ("Iterations per epoch", plan.iters_per_epoch, ""),
        ("Optimizer steps per epoch", per_epoch, "" if plan.opt_steps_per_epoch else "on average"),
        ("Epochs", plan.epochs, ""),
        ("Total steps", run.total, f"as {run.trainer.name} counts" if settings.trainer else ""),
        ("Warmup steps", plan.warmup, f"{percent(plan.warmup, run.total)} of the run"),
        (
            "Scheduler steps",
            plan.scheduler_steps if ticks else None,
            "" if settings.origin(Fields.sched).is_in_file else "pass these two to the scheduler:",
        ),
        ("Scheduler warmup", plan.scheduler_warmup if ticks else None, ticking(scheduled)),
        (
            "Global batch",
            plan.global_batch,
            f"{batch} x {plan.accum} x {sizes.world_size} (B x A x W)" if batch else "",
        ),
        ("Tokens", plan.total_tokens, ""),
        (
            "Peak LR",
            plan.lr and scheduled.timeline.curve.peak,
            ", ".join(filter(None, (scheduled.timeline.name, scaled))),
        ),
    ]
    known = [(label, figure(value), remark) for label, value, remark in rows if value is not None]
    lines = []
    for (label, _, remark), text in zip(known, grid([row[:2] for row in known], "<>"), strict=True):
        style = "bold" if label in ("Total steps", "Warmup steps") else ""
        if len(text) + len(remark) + 2 <= width():
            lines.append(Line(f"{text}  {remark}".rstrip(), style))
        else:
            lines += Line(text, style), *prose(remark, "dim", indent="  ")
    return lines


def ticking(scheduled: ScheduledRun) -> str:
    clock = scheduled.clock
    if clock is None:
        return ""
    if clock.interval == "fraction":
        return "it counts in epochs"
    times = "once" if clock.per_call == 1 else f"{clock.per_call:,} times"
    return f"it ticks {times} {'an epoch' if clock.interval == 'epoch' else 'a step'}"
