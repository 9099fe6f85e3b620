"""The rule about the LR on the two sides of a resume."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping

from ..core.clock import Clock
from ..core.timeline import Span, Timeline
from ..planning.resuming import Checkpoint
from ..planning.scheduled import ScheduledRun
from ..settings.fields import Fields
from ..settings.remarks import Code, Edit, Fix, Problem, advise, use
from ..sources.values import Origin
from ..wording import percent, rounded
from .parameters import warmup_edits
from .rule import Rule
from .warmup import usual_warmup

_LARGEST_STEP = 0.1  # of the peak


def jump(
    told: str,
    lrs: tuple[float, float],
    gap: float,
    peak: float,
    fixes: Iterable[Fix],
    origin: Origin | None = None,
) -> Problem | None:
    """`gap` is between the two schedules at one step, so that a steep one is no jump."""
    if not gap > _LARGEST_STEP * peak:
        return None
    before, after = lrs
    verb = "jumps" if after > before else "drops"
    change = f"The LR {verb} from {before:.3g} to {after:.3g}, by {percent(gap, peak)} of the peak."
    return Problem(Code.RESUME_JUMP, f"{told} {change}", fixes, origin, topic=told)


def _jumps_at_checkpoint(scheduled: ScheduledRun, spans: list[Span]) -> Problem | None:
    checkpoint: Checkpoint | None = scheduled.settings.checkpoint
    if checkpoint is None:
        return None
    step, timeline, settings = checkpoint.step, scheduled.timeline, scheduled.settings
    old = next(phase for phase in reversed(checkpoint.past.phases) if phase.start <= step + 1)
    after = timeline.noiseless(step + 1)
    return jump(
        f"The run resumes at step {step:,}.",
        (timeline.noiseless(step - 1), after),
        abs(after - old.lr(step + 1)),
        checkpoint.past.peak,
        _smoother(scheduled, checkpoint),
        settings.origin(Fields.steps if settings.steps else Fields.epochs),
    )


def _smoother(scheduled: ScheduledRun, checkpoint: Checkpoint) -> Iterator[Fix]:
    step, total, warmup = checkpoint.step, scheduled.run.total, scheduled.warmup
    share, left = checkpoint.lr / checkpoint.past.peak, total - step
    anew = (
        f"start a new run of {left:,} steps from its weights, with a warmup of about"
        f" {max(1, usual_warmup(left)):,}"
    )
    if not checkpoint.has_scheduler:
        yield advise(
            "it was saved without its scheduler, so the schedule starts over; to plan that as a"
            f" new run, leave out {scheduled.settings.option('resume')}"
        )
    if warmup != checkpoint.warmup and (edits := warmup_edits(scheduled, checkpoint.warmup)):
        yield use(*edits, why="keep the checkpoint's warmup")
    if share > 1 - _LARGEST_STEP:
        decay = {"num_decay_steps": min(left, max(1, total // 5))}
        yield _as_schedule(
            scheduled, "warmup_stable_decay", decay, "hold the LR, and decay at the end"
        )
    if _LARGEST_STEP < share < 1 and warmup < step:
        power = rounded(math.log(share) / math.log(left / (total - warmup)), digits=4)
        why = "decay from the checkpoint's LR to the new end"
        yield _as_schedule(scheduled, "polynomial", {"power": power}, why)
    if share <= _LARGEST_STEP and step > checkpoint.warmup:
        earlier = f"an earlier checkpoint (up to step {_last_high_step(checkpoint):,})"
        anew = f"its decay is over, so resume from {earlier}, or {anew}"
    yield advise(anew)


def _last_high_step(checkpoint: Checkpoint) -> int:
    """The last from which a new decay can go on."""
    past, least = Timeline("", checkpoint.past, Clock()), _LARGEST_STEP * checkpoint.past.peak
    steps = range(checkpoint.step)
    return bisect_left(steps, True, key=lambda step: past.highest(step, steps[-1]) <= least) - 1


def _as_schedule(
    scheduled: ScheduledRun, name: str, arguments: Mapping[str, object], why: str
) -> Fix:
    origin, matched = scheduled.settings.origin(Fields.sched), scheduled.matched
    section = matched.section
    if not origin.is_in_file or section is None:
        listed = ", ".join(f"{key}={value}" for key, value in arguments.items())
        option = scheduled.settings.option.origin(Fields.sched)
        return use(Edit(option, f"hf.{name}({listed})"), why=why)
    stale = [Edit(matched.origin(key), None) for key in matched.typed if key not in arguments]
    wanted = [Edit(matched.within_section(key), value) for key, value in arguments.items()]
    return use(Edit(origin, name), *wanted, *stale, why=why)


RULES = (Rule(Code.RESUME_JUMP, "warning", _jumps_at_checkpoint),)
