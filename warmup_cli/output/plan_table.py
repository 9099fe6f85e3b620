"""The default output of `plan`."""

from collections.abc import Iterator
from typing import NamedTuple

from ..answers.plan import Plan
from ..planning.scheduled import ScheduledRun
from ..planning.setup import Setup
from ..settings.fields import Fields
from ..wording import percent
from .terminal import Line, grid, prose, width


def figure(value: float | str) -> str:
    if isinstance(value, str):
        return value
    return f"{value:,}" if isinstance(value, int) else f"{value:,.6g}"


class _Row(NamedTuple):
    label: str
    value: float | str | None
    remark: str = ""


def _counts(setup: Setup, plan: Plan) -> Iterator[_Row]:
    run, settings = setup.require_run(), setup.settings
    per_epoch = plan.opt_steps_per_epoch or float(run.sizes.per_epoch) or None
    yield _Row("Iterations per epoch", plan.iters_per_epoch)
    yield _Row(
        "Optimizer steps per epoch", per_epoch, "" if plan.opt_steps_per_epoch else "on average"
    )
    yield _Row("Epochs", plan.epochs)
    yield _Row(
        "Total steps", run.total, f"as {run.trainer.name} counts" if settings.trainer else ""
    )
    if plan.warmup is None:
        yield _Row("Warmup steps", "unknown")
    else:
        yield _Row("Warmup steps", plan.warmup, f"{percent(plan.warmup, run.total)} of the run")


def _ticks(scheduled: ScheduledRun, plan: Plan) -> Iterator[_Row]:
    if (plan.scheduler_steps, plan.scheduler_warmup) != (plan.total_steps, scheduled.warmup):
        is_passed = scheduled.settings.origin(Fields.sched).is_in_file
        how = "" if is_passed else "pass these two to the scheduler:"
        yield _Row("Scheduler steps", plan.scheduler_steps, how)
        yield _Row("Scheduler warmup", plan.scheduler_warmup, ticking(scheduled))


def _batch(setup: Setup, plan: Plan) -> Iterator[_Row]:
    settings, remark = setup.settings, ""
    if plan.global_batch and plan.accum and (batch := settings.known(Fields.batch)):
        assumed = "" if settings.world_size else ", W assumed"
        remark = f"{batch} x {plan.accum} x {settings.world_size or 1} (B x A x W{assumed})"
    yield _Row("Global batch", plan.global_batch, remark)
    yield _Row("Tokens", plan.total_tokens)


def _schedule(setup: Setup, plan: Plan) -> Iterator[_Row]:
    settings, scheduled = setup.settings, setup.scheduled
    if scheduled is None:
        yield _Row("LR", plan.lr)
        return
    remarks = [scheduled.timeline.name + ("" if settings.given(Fields.sched) else " (assumed)")]
    if plan.lr and settings.base_batch and scheduled.lr == scheduled.targets.lr:
        remarks.append(f"{settings.lr_scale or 'linear'} from batch {settings.base_batch:,}")
    if plan.lr is None:
        yield _Row("Peak LR", "-", f"not given; {remarks[0]}")
    else:
        yield _Row("Peak LR", scheduled.timeline.curve.peak, ", ".join(remarks))


def _checkpoints(setup: Setup, plan: Plan) -> Iterator[_Row]:
    yield _Row("Decay starts at step", plan.decay_start, "keep this checkpoint to extend the run")
    if (step := plan.resume_step) is None:
        return
    per_epoch = setup.require_run().sizes.per_epoch
    yield _Row("Resumes at step", step, f"epoch {float(step / per_epoch):.4g}" if per_epoch else "")
    if scheduled := setup.scheduled:
        yield _Row("LR before", f"{scheduled.timeline.lr(step - 1):.4g}")
        yield _Row("LR after", f"{scheduled.timeline.lr(step + 1):.4g}", f"from step {step + 1:,}")


def plan_lines(setup: Setup, plan: Plan) -> list[Line]:
    ticks = _ticks(setup.scheduled, plan) if setup.scheduled else ()
    rows = [*_counts(setup, plan), *ticks, *_batch(setup, plan), *_schedule(setup, plan)]
    rows += _checkpoints(setup, plan)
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
    return f"it advances {times} {'an epoch' if clock.interval == 'epoch' else 'a step'}"
