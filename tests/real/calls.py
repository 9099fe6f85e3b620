"""Random calls of each library's schedulers."""

from .diffusers_calls import diffusers_calls
from .keras_calls import keras_calls
from .optax_calls import optax_calls
from .torch_calls import torch_calls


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


def _timm_wsd(d):
    length, shared = d.steps(), _timm_shared(d)
    shared.pop("warmup_prefix", None)
    return (
        {"t_initial": length, "decay_t": d.pick(length, d.share() * length, d.steps())}
        | shared
        | d.some(
            lr_min=d.pick(d.low(), d.low(), d.lr * 2),
            stable_fn=d.pick("constant", "rsqrt", "power"),
            stable_timescale=d.pick(d.steps(), 0.3),
            stable_power=d.pick(0.2, 1, 3.0),
            decay_fn=d.pick("linear", "1-sqrt", "cosine", "power", "exp"),
            decay_power=d.pick(0.3, 2),
            decay_ratio=d.share(),
        )
    )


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
        "timm.TanhLRScheduler": {name: value for name, value in cycles.items() if name != "k_decay"}
        | d.some(lb=d.pick(-4, -0.5), ub=d.pick(0, 2.5)),
        "timm.WSDLRScheduler": _timm_wsd(d),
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
    cycle, rise = d.steps(), d.pick(0, 1, round(d.share() / 2, 3))
    hold = (1 - rise) * d.pick(0, 1, d.share())
    stages = {"warmup_ratio": rise, "hold_ratio": hold, "decay_ratio": 1 - rise - hold}
    corners = sorted({d.pick(0, d.steps(), d.steps() - 0.5) for _ in range(3)} | {d.steps()})
    points = {
        "warmup_steps_list": corners,
        "warmup_lr_list": [d.pick(d.low(), d.lr, d.lr * 2) for _ in corners],
    }
    return {
        "espnet.WarmupLR": warmup,
        "espnet.NoamLR": warmup | d.some(model_size=d.steps()),
        "espnet.CosineAnnealingWarmupRestarts": {"first_cycle_steps": cycle}
        | d.some(
            cycle_mult=d.pick(0.5, 0.9, 1, 1.05, 1.5, 2),
            max_lr=d.lr * 2,
            min_lr=d.low(),
            warmup_steps=d.random.randrange(cycle),
            gamma=d.share(),
        ),
        "espnet.PiecewiseLinearWarmupLR": d.pick({}, points, points, points),
        "espnet.ExponentialDecayWarmup": {
            "max_lr": d.lr * 2,
            "min_lr": d.lr * d.pick(2, d.share(), d.share() / 1000),
            "total_steps": d.length,
            **d.some(warmup_steps=d.pick(0, d.steps(), d.steps() - 0.5), warm_from_zero=True),
        },
        "espnet.TristageLR": d.pick({}, stages, stages)
        | d.some(
            max_steps=d.pick(d.length, d.steps() + 0.5),
            init_lr_scale=d.pick(1, d.share()),
            final_lr_scale=d.pick(1, d.share()),
        ),
        "espnet.WarmupStepLR": warmup
        | d.some(steps_per_epoch=d.pick(1, d.steps()), step_size=d.pick(2, 5), gamma=d.share()),
    }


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
    "diffusers": diffusers_calls,
    "keras": keras_calls,
    "optax": optax_calls,
}
