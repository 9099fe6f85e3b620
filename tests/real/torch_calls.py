"""Random calls of torch's schedulers."""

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


def torch_calls(d):
    count = d.pick(1, 2, 3)
    parts = [Made(*d.pick(*_chainable(d).items())) for _ in range(count)]
    return _chainable(d) | {
        "torch.SequentialLR": {
            "schedulers": parts,
            "milestones": sorted(d.random.sample(range(1, d.length + 1), count - 1)),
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
