"""Runs as people get them wrong: each is the API's keywords, and the files that it reads."""

from tests.real.calls import CALLS
from tests.real.dice import Dice, Made

OWN = ["constant", "linear", "cosine", "polynomial", "inverse_sqrt", "noam", "wsd", "restarts"]
OWN += ["step", "exponential", "one_cycle", "step(at=[2, 4])", "exponential(gamma=0.9)"]
TRAINERS = ["torch", "torch", "hf", "accelerate", "lightning", "deepspeed", "megatron"]


def with_key(config, path, value):
    """None removes it."""
    *sections, name = path
    for section in sections:
        config = config.setdefault(section, {})
    if value is None:
        config.pop(name, None)
    else:
        config[name] = value


def some(random, **choices):
    """One of each list, where None leaves the key out."""
    chosen = {name: random.choice(values) for name, values in choices.items()}
    return {name: value for name, value in chosen.items() if value is not None}


def a_call_run(random):
    options = some(
        random,
        samples=[200, 1000, 50_000],
        batch=[4, 32],
        accum=[1, 1, 4],
        world_size=[1, 1, 2],
        epochs=[1, 5, 30],
        trainer=TRAINERS,
        lr=[1e-4, 0.1, 0.1, 0.1, 0.1, 3e4],
        interval=[None, None, None, "step", "epoch"],
    )
    if random.random() < 0.25:
        own = some(
            random, sched=OWN, warmup=[None, 0, "30%", "2ep", 5000], min_lr=[None, None, 0.01]
        )
        return options | own, {}
    calls = random.choice(list(CALLS.values()))(Dice(random))
    name, arguments = random.choice(list(calls.items()))
    return options | {"sched": repr(Made(name, arguments))}, {}


def _trainer_keys(random, batch, epochs, scheduler):
    config = some(
        random,
        gradient_accumulation_steps=[1, 4],
        learning_rate=[2e-5, 2e-5, 2e-5, 2e5],
        max_steps=[None, None, None, 300],
        warmup_steps=[None, None, 10, 500],
        warmup_ratio=[None, None, 0.03, 0.4],
    )
    name, kwargs = random.choice(
        [
            ("linear", None),
            ("cosine", None),
            ("constant", None),
            ("inverse_sqrt", None),
            ("cosine", {"num_cycles": 1}),
            ("cosine_with_min_lr", {"min_lr_rate": random.choice([0.1, 1.5])}),
            ("polynomial", {"lr_end": 1e-6, "power": 2}),
            ("cosine_with_restarts", {"num_cycles": 3}),
            ("warmup_stable_decay", {"num_decay_steps": 20, "num_stable_steps": 30}),
        ]
    )
    config |= {batch: 4, epochs: random.choice([1, 3]), scheduler: name}
    return config | ({"lr_scheduler_kwargs": kwargs} if kwargs else {})


def _deepspeed(random, auto=None):
    params = some(
        random, warmup_num_steps=[auto or 20, auto or 20, 400], warmup_max_lr=[auto or 1e-4, 1e-4]
    )
    kind = random.choice(["WarmupLR", "WarmupDecayLR"])
    if kind == "WarmupDecayLR":
        params["total_num_steps"] = random.choice([auto or 1000, auto or 1000, 100])
    return {
        "train_micro_batch_size_per_gpu": random.choice([auto or 4, auto or 4, 2]),
        "train_batch_size": random.choice([auto or 8, auto or 8, 64]),
        "optimizer": {"type": "AdamW", "params": {"lr": random.choice([auto or 1e-4, 2e-5])}},
        "scheduler": {"type": kind, "params": params},
    }


def _transformers(random):
    config = _trainer_keys(
        random, "per_device_train_batch_size", "num_train_epochs", "lr_scheduler_type"
    )
    config |= random.choice([{}, {}, {"finetuning_type": "lora"}, {"tuner_type": "lora"}])
    if random.random() < 0.25:
        return {"c.yaml": config | {"deepspeed": "ds.json"}, "ds.json": _deepspeed(random, "auto")}
    return {"c.yaml": config}


def _axolotl(random):
    config = _trainer_keys(random, "micro_batch_size", "num_epochs", "lr_scheduler")
    config |= some(random, cosine_min_lr_ratio=[None, None, 0.1, 1.0])
    return {"c.yaml": config | {"base_model": "m", "datasets": [{"path": "d"}]}}


def _timm(random):
    config = some(
        random,
        sched=["cosine", "cosine", "poly", "step", "multistep"],
        epochs=[10, 100],
        batch_size=[16],
        lr=[0.1, 0.1, None],
        min_lr=[None, 1e-5, 0.5],
        warmup_epochs=[0, 2, 30],
        cooldown_epochs=[None, 10],
        warmup_prefix=[None, True],
        sched_on_updates=[None, True],
        lr_cycle_limit=[None, None, 2],
        decay_epochs=[None, 1, 30],
    )
    return {"c.yaml": config}


def _speech(random):
    shared = some(random, accum_grad=[1, 4], max_epoch=[5, 100], optim=["adam"])
    shared |= {"optim_conf": {"lr": 0.002}, "scheduler": "warmuplr"}
    shared |= {"scheduler_conf": some(random, warmup_steps=[None, 100, 25000])}
    if random.random() < 0.5:
        held = {"scheduler": "NoamHoldAnnealing"}
        held["scheduler_conf"] = some(random, max_steps=[300, 10**5], warmup_ratio=[0.1, 0.5])
        wenet = {"dataset_conf": {"batch_conf": {"batch_size": 16}}}
        return {"c.yaml": shared | wenet | random.choice([{}, held])}
    by_epochs = {"scheduler": "cosineannealinglr", "scheduler_conf": some(random, T_max=[5, 100])}
    espnet = {"batch_type": "sorted", "batch_size": 16, "keep_nbest_models": 1}
    return {"c.yaml": shared | espnet | random.choice([{}, by_epochs])}


def a_config_run(random):
    draw = random.choice(
        [
            _transformers,
            _transformers,
            _axolotl,
            _timm,
            _speech,
            lambda _: {"c.json": _deepspeed(random)},
        ]
    )
    files = draw(random)
    options = some(random, samples=[2000, 50_000], world_size=[1, 2])
    return options | (some(random, steps=[None, 1000]) if "c.json" in files else {}), files
