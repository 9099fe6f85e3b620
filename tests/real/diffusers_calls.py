"""Random calls of diffusers' schedulers."""


def _step_rules(d):
    """The ends come in any order, and may repeat."""
    factors = 1, 0, 2, d.share()
    pairs = [f"{d.pick(*factors)}:{d.steps(0)}" for _ in range(d.pick(0, 1, 2, 4))]
    return ",".join([*pairs, str(d.share())])


def diffusers_calls(d):
    warmup = {"num_warmup_steps": d.warmup()}
    both = {**warmup, "num_training_steps": d.length}
    cycles, power = d.some(num_cycles=d.pick(1, 2, 3, 7)), d.some(power=d.pick(0.5, 2.6))
    rules = {"step_rules": _step_rules(d)}
    name = d.pick(
        "constant",
        "constant_with_warmup",
        "linear",
        "cosine",
        "cosine_with_restarts",
        "polynomial",
        "piecewise_constant",
    )
    calls = {
        "get_constant_schedule": {},
        "get_constant_schedule_with_warmup": warmup,
        "get_piecewise_constant_schedule": rules,
        "get_linear_schedule_with_warmup": both | d.some(f_min=d.share(), f_max=d.pick(0.5, 1.5)),
        "get_cosine_schedule_with_warmup": both | d.some(num_cycles=d.pick(0.25, 1, 1.5)),
        "get_cosine_with_hard_restarts_schedule_with_warmup": both | cycles,
        "get_polynomial_decay_schedule_with_warmup": both | power | d.some(lr_end=d.low()),
        "get_scheduler": {"name": name, **rules, **both, **cycles, **power},
    }
    return {f"diffusers.{function}": arguments for function, arguments in calls.items()}
