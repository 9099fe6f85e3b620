"""Random calls of each library's schedulers."""

from typing import NamedTuple


class Made(NamedTuple):
    name: str
    arguments: dict

    def __repr__(self):
        return f"{self.name}({', '.join(f'{k}={v!r}' for k, v in self.arguments.items())})"


class Dice:
    """Draws arguments around one length and one LR."""

    def __init__(self, random):
        self.random = random
        self.length = random.choice([random.randint(3, 12), random.randint(13, 300)])
        self.lr = float(f"{10 ** random.uniform(-5, 0):.3g}")

    def pick(self, *values):
        return self.random.choice(values)

    def share(self):
        return round(self.random.uniform(0.01, 0.99), 3)

    def low(self):
        return self.pick(0.0, self.lr * self.share() / 2)

    def steps(self, least=1):
        return self.random.randint(least, max(least, self.length - 1))

    def warmup(self):
        return self.pick(0, 1, 2, self.steps(), self.steps(), self.length, self.length + 3)

    def some(self, **arguments):
        """Leaving arguments out checks the defaults."""
        return {key: value for key, value in arguments.items() if self.random.random() < 0.65}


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


def hf_calls(d):
    warmup = {"num_warmup_steps": d.warmup()}
    both = {**warmup, "num_training_steps": d.length}
    waves = d.some(num_cycles=d.pick(0.25, 0.5, 1, 1.5))
    floor = d.pick({"min_lr": d.low()}, {"min_lr_rate": d.share()})
    shapes = "linear", "cosine", "1-sqrt"
    extras = {
        "linear": {},
        "cosine": waves,
        "cosine_with_restarts": d.some(num_cycles=d.pick(1, 2, 3, 7)),
        "polynomial": d.some(lr_end=d.low(), power=d.pick(0.5, 2.6)),
        "constant": {},
        "constant_with_warmup": {},
        "inverse_sqrt": d.some(timescale=d.steps()),
        "cosine_with_min_lr": waves | floor,
        "cosine_warmup_with_min_lr": waves | floor | d.some(warmup_lr_rate=d.share()),
        "warmup_stable_decay": {"num_decay_steps": d.steps(0)}
        | waves
        | d.some(
            num_stable_steps=d.steps(0),
            warmup_type=d.pick(*shapes),
            decay_type=d.pick(*shapes),
            min_lr_ratio=d.share(),
        ),
    }
    name = d.pick(*extras)
    return {f"hf.{kind}": both | extra for kind, extra in extras.items()} | {
        "hf.get_scheduler": {"name": name, **both, "scheduler_specific_kwargs": extras[name]},
        "hf.get_constant_schedule": {},
        "hf.get_constant_schedule_with_warmup": warmup,
        "hf.get_inverse_sqrt_schedule": warmup | extras["inverse_sqrt"],
        "hf.get_wsd_schedule": both | extras["warmup_stable_decay"],
    }


def _timm_shared(d):
    noise = {"noise_range_t": d.pick(d.steps(0), [d.steps(0), d.length * 2])}
    noise |= d.some(
        noise_pct=d.share(), noise_std=d.share() * 2, noise_seed=d.random.getrandbits(33)
    )
    shared = d.some(
        warmup_t=d.warmup(),
        warmup_lr_init=d.low(),
        warmup_prefix=d.pick(True, False),
        t_in_epochs=False,
    )
    return shared | d.pick({}, {}, noise)


def timm_calls(d):
    cycles = {"t_initial": d.steps(), **_timm_shared(d)} | d.some(
        lr_min=d.low(),
        cycle_mul=d.pick(0.8, 1.5, 2, 3.0),
        cycle_decay=d.share(),
        cycle_limit=d.pick(0, 2, 3, 50),
        k_decay=d.pick(0.5, 2.0),
    )
    stairs = _timm_shared(d) | d.some(decay_rate=d.share())
    return {
        "timm.CosineLRScheduler": cycles,
        "timm.PolyLRScheduler": cycles | d.some(power=d.pick(0.9, 1, 2)),
        "timm.StepLRScheduler": {"decay_t": d.pick(d.steps(), 2.4), **stairs},
        "timm.MultiStepLRScheduler": {"decay_t": sorted([d.steps(0), d.steps()]), **stairs},
    }


def timm_legacy_calls(d):
    own = d.some(
        lr_min=d.low(),
        t_mul=d.pick(0.8, 1.5, 2, 3.0),
        decay_rate=d.share(),
        cycle_limit=d.pick(1, 3),
    )
    return {"timm_legacy.CosineLRScheduler": {"t_initial": d.steps(), **_timm_shared(d), **own}}


def deepspeed_calls(d):
    warmup = d.some(warmup_num_steps=max(1, d.warmup()), warmup_type=d.pick("log", "linear"))
    lrs = d.some(warmup_min_lr=min(d.low(), 1e-4), warmup_max_lr=d.lr * 2)
    return {
        "deepspeed.WarmupLR": warmup | lrs,
        "deepspeed.WarmupDecayLR": {"total_num_steps": d.length, **warmup, **lrs},
        "deepspeed.WarmupCosineLR": {"total_num_steps": d.length, **warmup}
        | d.some(warmup_min_ratio=d.share(), cos_min_ratio=d.share()),
    }


def megatron_calls(d):
    arguments = {
        "init_lr": d.low(),
        "max_lr": d.lr,
        "min_lr": d.low(),
        "lr_warmup_steps": d.pick(0, d.steps(), d.share() * d.length),
        "lr_decay_steps": d.length,
        "lr_decay_style": d.pick(
            "constant", "linear", "cosine", "inverse-square-root", "WSD", "WSD"
        ),
        "start_wd": 0.1,
        "end_wd": 0.1,
        "wd_incr_steps": 10,
        "wd_incr_style": "constant",
        "wsd_decay_steps": d.steps(),
        "lr_wsd_decay_style": d.pick("linear", "cosine", "exponential", "minus_sqrt"),
    }
    return {"megatron.OptimizerParamScheduler": arguments}


def espnet_calls(d):
    warmup = d.some(warmup_steps=d.pick(1, d.steps(), d.steps() + 0.5))
    return {"espnet.WarmupLR": warmup, "espnet.NoamLR": warmup | d.some(model_size=d.steps())}


def wenet_calls(d):
    hold = {"max_steps": d.length + 100}
    hold |= d.pick({"warmup_steps": d.steps()}, {"warmup_ratio": d.share() / 2 + 0.01})
    hold |= d.pick({}, {"hold_steps": d.steps(0)}, {"hold_ratio": d.share()})
    hold |= d.some(decay_rate=d.pick(0.3, 1.0, 2), min_lr=d.low())
    return {"wenet.WarmupLR": d.some(warmup_steps=d.warmup()), "wenet.NoamHoldAnnealing": hold}


CALLS = {
    "torch": torch_calls,
    "hf": hf_calls,
    "timm": timm_calls,
    "timm_legacy": timm_legacy_calls,
    "deepspeed": deepspeed_calls,
    "megatron": megatron_calls,
    "espnet": espnet_calls,
    "wenet": wenet_calls,
}
