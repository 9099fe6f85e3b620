"""Random calls of optax's schedules."""

from .dice import Made


def _warmup(d):
    return {"init_value": d.low(), "peak_value": d.lr, "warmup_steps": d.warmup()}


def _warmup_cosine(d):
    warmup = _warmup(d)
    return (
        warmup
        | {"decay_steps": warmup["warmup_steps"] + d.steps()}
        | d.some(end_value=d.low(), exponent=d.pick(0.7, 2))
    )


def _transition(d):
    first, last = d.pick((d.lr, d.low()), (d.low(), d.lr))
    return {
        "init_value": first,
        "end_value": last,
        "transition_steps": d.pick(0, d.steps(), d.length, d.steps() + 0.5),
    } | d.some(transition_begin=d.steps(0))


def _exponential(d):
    rate = d.pick(d.share(), d.share(), 0, 1, 1.01)
    return {
        "transition_steps": d.pick(0, d.steps(), d.steps(), d.steps() * 1.1),
        "decay_rate": rate,
    } | d.some(
        transition_begin=d.steps(0),
        staircase=d.pick(True, False),
        end_value=d.pick(d.low(), d.low(), 1.05 * d.lr),
    )


def optax_calls(d):
    scales = {d.steps(0): d.pick(0.1, d.share(), 2) for _ in range(d.pick(0, 1, 2, 4))}
    calls = {
        "optax.constant_schedule": {"value": d.lr},
        "optax.linear_schedule": _transition(d),
        "optax.polynomial_schedule": _transition(d) | {"power": d.pick(0.5, 1, 2.6)},
        "optax.warmup_constant_schedule": _warmup(d),
        "optax.cosine_decay_schedule": {"init_value": d.lr, "decay_steps": d.length}
        | d.some(alpha=d.share(), exponent=d.pick(0.7, 2)),
        "optax.warmup_cosine_decay_schedule": _warmup_cosine(d),
        "optax.exponential_decay": {"init_value": d.lr} | _exponential(d),
        "optax.warmup_exponential_decay_schedule": _warmup(d) | _exponential(d),
        "optax.piecewise_constant_schedule": {"init_value": d.lr}
        | d.some(boundaries_and_scales=scales),
        "optax.cosine_onecycle_schedule": {"transition_steps": d.length, "peak_value": d.lr}
        | d.some(pct_start=d.pick(d.share(), d.share(), 0, 1), div_factor=8.0, final_div_factor=50),
        "optax.sgdr_schedule": {
            "cosine_kwargs": [_warmup_cosine(d) for _ in range(d.pick(1, 2, 3))]
        },
    }
    parts = [Made(*d.pick(*calls.items())) for _ in range(d.pick(1, 2, 3))]
    boundaries = sorted(d.steps(0) for _ in parts[1:])
    return calls | {"optax.join_schedules": {"schedules": parts, "boundaries": boundaries}}
