"""What is wrong with a run, judged from its schedule's phases. No check walks the steps."""

import math
from collections.abc import Callable

from .advice import Subject, fit_length, number, set_warmup, shorter_warmup
from .phases import DECAY, FLOOR, REBOUND, WARMUP
from .settings import Finding
from .timeline import Span

Check = Callable[[Subject, list[Span]], Finding | None]

# A climb below this share of the peak is a rounding of the run's length, not a rebound.
_SMALLEST_REBOUND = 1e-3


def percent(part: float, whole: float) -> str:
    share = 100 * part / whole
    return f"{share:,.0f}%" if share >= 100 else f"{share:.3g}%"


def warmup_too_long(subject: Subject, spans: list[Span]) -> Finding | None:
    total, warmup, timeline = subject.run.total, subject.warmup, subject.timeline
    if warmup >= total:
        highest, peak = timeline.highest(0, total - 1), timeline.curve.peak
        return Finding(
            "warmup-exceeds-run",
            "error",
            f"Warmup takes {warmup:,} steps, but the run has {total:,}. The highest LR is"
            f" {highest:.4g}, {percent(highest, peak)} of the peak.",
            shorter_warmup(subject),
        )
    if warmup * 5 > total and timeline.curve.phases[0].name == WARMUP:
        return Finding(
            "warmup-dominates",
            "warning",
            f"Warmup takes {warmup:,} of the {total:,} steps ({percent(warmup, total)}).",
            shorter_warmup(subject),
        )
    return None


def warmup_ignored(subject: Subject, spans: list[Span]) -> Finding | None:
    if not subject.unread_warmup:
        return None
    timeline, knob = subject.timeline, subject.knob("sched")
    twin = timeline.curve.with_warmup
    if twin and knob:
        fix = f"use {knob.set(twin.partition('.')[2] if knob.form == 'key' else twin)}"
    else:
        fix = f"use a schedule that warms up, or {set_warmup(subject, 0)}"
    return Finding(
        "warmup-ignored",
        "warning",
        f"A warmup of {subject.unread_warmup:,} steps is set, but {timeline.name} never reads it:"
        f" step 0 has LR {timeline.noiseless(0):.4g}.",
        fix,
    )


def jump_after_warmup(subject: Subject, spans: list[Span]) -> Finding | None:
    timeline = subject.timeline
    following = next((span for span in spans if span.phase.name != WARMUP), None)
    if following is None or following is spans[0]:
        return None
    # In ticks: a clock that skips ticks must not look like a jump.
    tick, peak = math.ceil(following.phase.start), timeline.curve.peak
    lr = following.phase.lr(tick) if tick <= timeline.clock.tick(following.last) else peak
    if lr >= 0.9 * peak or timeline.lr_at_tick(tick - 1) >= peak * (1 - 1e-9):
        return None
    prefix = subject.knob("prefix")
    later = f"{prefix.set(True if prefix.form == 'argument' else 'true')}, or " if prefix else ""
    fix = f"use {later}{set_warmup(subject, min(subject.warmup // 2, subject.run.total // 20))}"
    if not prefix and following.phase.turns and following.phase.turns.name == "drop":
        fix = f'move every drop after step {following.first:,}; epochs are spelled "30ep"'
    return Finding(
        "jump-after-warmup",
        "warning",
        f"The decay runs on beneath the warmup, so at step {following.first:,} the LR is"
        f" {lr:.4g}, {percent(lr, peak)} of the {peak:.4g} peak.",
        fix,
    )


def ends_early(subject: Subject, spans: list[Span]) -> Finding | None:
    total, timeline = subject.run.total, subject.timeline
    flat = [span for span in spans if span.phase.name == FLOOR]
    idle = sum(span.last - span.first + 1 for span in flat) - subject.cooldown
    if idle * 10 <= total or (floor := flat[0].phase.floor or 0) >= timeline.curve.peak:
        return None
    return Finding(
        "ends-early",
        "error",
        f"The decay is over at step {flat[0].first:,} of {total:,}. The LR then stays at"
        f" {floor:.4g} for {idle:,} steps, {percent(idle, total)} of the run.",
        flat[0].phase.why or fit_length(subject),
    )


def rebounds(subject: Subject, spans: list[Span]) -> Finding | None:
    timeline = subject.timeline
    for phase, first, last in spans:
        if phase.name != REBOUND:
            continue
        highest, peak = timeline.highest(first, last), timeline.curve.peak
        if highest - phase.lr(phase.start) > _SMALLEST_REBOUND * peak:
            return Finding(
                "rebounds",
                "error",
                f"The decay ends at step {first:,} of {subject.run.total:,}, and the LR then climbs"
                f" again, to {highest:.4g} ({percent(highest, peak)} of the peak).",
                phase.why or fit_length(subject),
            )
    return None


def floor_not_below_peak(subject: Subject, spans: list[Span]) -> Finding | None:
    curve = subject.timeline.curve
    floor = min((p.floor for p in curve.phases if p.floor is not None), default=0)
    if floor < curve.peak:
        return None
    knob = subject.knob("min_lr")
    relative = knob and ("ratio" in knob.name or "rate" in knob.name)
    return Finding(
        "decay-unfinished",
        "warning",
        f"The floor, {floor:.4g}, is not below the peak, {curve.peak:.4g}: the LR never decays.",
        f"use {knob.set(0.1 if relative else number(curve.peak / 10))}"
        if knob
        else "lower the floor",
    )


def decay_unfinished(subject: Subject, spans: list[Span]) -> Finding | None:
    timeline, total, final = subject.timeline, subject.run.total, spans[-1]
    peak = timeline.curve.peak
    floors = [
        phase.floor
        for phase in timeline.curve.phases
        if phase.name == DECAY and phase.floor is not None and phase.start >= final.phase.start
    ]
    if not floors or subject.warmup >= total:
        return None
    # Step T too: in a run of a few steps, the last one is still far above the floor.
    lr, floor = min(timeline.noiseless(total - 1), timeline.noiseless(total)), floors[0]
    if lr <= peak / 2 or floor >= peak or lr - floor <= (peak - floor) / 10:
        return None
    return Finding(
        "decay-unfinished",
        "warning",
        f"The run ends at LR {timeline.noiseless(total - 1):.4g},"
        f" {percent(timeline.noiseless(total - 1), peak)} of the peak, before the decay reaches"
        f" {floor:.4g}.",
        _finish_decay(subject, final),
    )


def _finish_decay(subject: Subject, final: Span) -> str:
    timeline, turns = subject.timeline, final.phase.turns
    if timeline.curve.length not in (None, timeline.clock.ticks_in(subject.run.total)):
        return fit_length(subject)
    if turns is None or turns.name != "restart":
        return "make the decay faster, or the run longer"
    passed = turns.passed(timeline.clock.tick(final.last))
    ticks = (turns.tick(n) for n in (passed, passed + 1) if n)
    ends = " or ".join(f"{timeline.clock.first_step(t):,}" for t in ticks if math.isfinite(t))
    period = subject.knob("period")
    other = f", or change {period.name}" if period else ""
    return f"end the run where a cycle ends{f', after {ends} steps' if ends else ''}{other}"


OF_THE_SCHEDULE: tuple[Check, ...] = (warmup_ignored, jump_after_warmup, floor_not_below_peak)
OF_THE_LENGTH: tuple[Check, ...] = (ends_early, rebounds, decay_unfinished)
EVERY_CHECK: tuple[Check, ...] = (warmup_too_long, *OF_THE_SCHEDULE, *OF_THE_LENGTH)


def judge(subject: Subject, checks: tuple[Check, ...] = EVERY_CHECK) -> list[Finding]:
    spans = subject.timeline.spans(0, subject.run.total - 1)
    return [finding for check in checks if (finding := check(subject, spans))]
