"""Random calls of torch's schedulers."""

import math

from .dice import Made


def _chainable(d):
    return {
        "torch.CosineAnnealingLR": {"T_max": d.steps(), **d.some(eta_min=d.low())},
        "torch.CosineAnnealingWarmRestarts": {
            "T_0": d.steps(),
            **d.some(T_mult=d.pick(1, 2, 3), eta_min=d.low()),
        },
        "torch.StepLR": {"step_size": d.steps(), **d.some(gamma=d.share())},
        "torch.MultiStepLR": {
            "milestones": [d.steps(0), d.steps(), d.pick(2, 2.5), 2],
            **d.some(gamma=d.share()),
        },
        "torch.ExponentialLR": {"gamma": d.share()},
        "torch.PolynomialLR": d.some(total_iters=d.steps(), power=d.pick(0.5, 1, 2.6)),
        "torch.LinearLR": d.some(
            start_factor=d.share(), end_factor=d.share(), total_iters=d.steps()
        ),
        "torch.ConstantLR": d.some(factor=d.pick(1.0, d.share()), total_iters=d.steps()),
    }


class Written:
    """A function that is pasted as its text, and that the real scheduler calls."""

    def __init__(self, text):
        self.text = text

    def __repr__(self):
        return self.text

    def __call__(self, count):
        return eval(self.text, {"math": math})(count)


def _a_function(d):
    w, n, floor = d.steps(), d.length + 1, d.share() / 2
    return Written(
        d.pick(
            f"lambda t: {d.share()} ** (t // {w})",
            f"lambda t: min((t + 1) ** -0.5, (t + 1) * {w} ** -1.5)",
            f"lambda t: t / {w} if t < {w} else max({floor}, ({n} - t) / ({n} - {w}))",
            f"lambda t: min(1, (t + 1) / {w}) * (1 + math.cos(math.pi * t / {n})) / 2",
            f"lambda t: abs(1 - 2 * (t % {n}) / {n})",
            f"lambda t: 1.0 if t < {w} else 0.1 if {w} <= t < {n} else 0.01",
        )
    )


def _a_chain(d):
    calls = _chainable(d)
    del calls["torch.CosineAnnealingWarmRestarts"]
    if d.pick(True, False):  # beside a cosine, the others must come to rest
        del calls["torch.StepLR"], calls["torch.ExponentialLR"]
    else:
        del calls["torch.CosineAnnealingLR"]
    return [Made(*call) for call in d.random.sample(list(calls.items()), d.pick(1, 2, 3))]


def torch_calls(d):
    count = d.pick(1, 2, 3)
    parts = [Made(*d.pick(*_chainable(d).items())) for _ in range(count)]
    return _chainable(d) | {
        "torch.SequentialLR": {
            "schedulers": parts,
            "milestones": sorted(d.random.sample(range(1, d.length + 1), count - 1)),
        },
        "torch.ChainedScheduler": {"schedulers": _a_chain(d)},
        "torch.LambdaLR": {"lr_lambda": _a_function(d)},
        "torch.CyclicLR": {
            "base_lr": d.low(),
            "max_lr": d.lr * 2,
            "step_size_up": d.steps(),
            **d.some(
                step_size_down=d.steps(),
                mode=d.pick("triangular", "triangular2", "exp_range"),
                gamma=d.pick(0.9, 0.99),
                scale_mode=d.pick("cycle", "iterations"),
            ),
            **d.pick({}, {}, {"scale_fn": Written("lambda x: 1 / (1 + x)")}),
        },
        "torch.OneCycleLR": {
            "max_lr": d.lr * 3,
            **d.pick({"total_steps": d.length}, {"epochs": 2, "steps_per_epoch": d.length}),
            **d.some(
                pct_start=d.share(),
                anneal_strategy=d.pick("cos", "linear"),
                div_factor=d.pick(3, 70.5),
                final_div_factor=d.pick(1, 100.0),
                three_phase=True,
            ),
        },
    }
