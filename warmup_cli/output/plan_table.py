"""The default output of `plan`."""

from ..core.findings import percent
from ..design import Design
from ..planner import Plan
from .terminal import Line, grid, prose, width


def figure(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:,.6g}"


def plan_lines(designed: Design, plan: Plan) -> list[Line]:
    settings, run = designed.settings, designed.run
    sizes = run.sizes
    per_epoch = plan.opt_steps_per_epoch or float(sizes.S) or None
    ticks = designed.clock and (plan.scheduler_steps, plan.scheduler_warmup) != (
        run.total,
        plan.warmup,
    )
    scaled = (
        f"{settings.lr_scale or 'linear'} from batch {settings.base_batch:,}"
        if settings.base_batch and designed.lr == designed.fit.lr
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
            "" if designed.matched.keys else "pass these two to the scheduler:",
        ),
        ("Scheduler warmup", plan.scheduler_warmup if ticks else None, ticking(designed)),
        (
            "Global batch",
            plan.global_batch,
            f"{settings.batch} x {plan.accum} x {sizes.W} (B x A x W)" if settings.batch else "",
        ),
        ("Tokens", plan.total_tokens, ""),
        (
            "Peak LR",
            plan.lr and designed.timeline.curve.peak,
            ", ".join(filter(None, (designed.timeline.name, scaled))),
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


def ticking(designed: Design) -> str:
    clock = designed.clock
    if clock is None:
        return ""
    if clock.interval == "fraction":
        return "it counts in epochs"
    times = "once" if clock.per_call == 1 else f"{clock.per_call:,} times"
    return f"it ticks {times} {'an epoch' if clock.interval == 'epoch' else 'a step'}"
