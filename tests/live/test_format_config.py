"""The real trainers take a config, such as `--format config` prints, and must give our LRs."""

import json
from argparse import Namespace

import pytest
import yaml

import warmup_cli
from tests.real.dice import Dice, Made
from warmup_cli.frameworks.espnet.config import EACH_EPOCH, EACH_STEP

pytestmark = pytest.mark.live

RUN = {"N": 203, "B": 4, "A": 3, "E": 4, "lr": 0.02}


def planned(sched, trainer, more):
    """The text, which must claim to be exact, and the LR of every step."""
    keywords = {"trainer": trainer, **RUN, **more}
    snippet = warmup_cli.trainer_config(sched, **keywords)
    assert snippet.notes == []
    (lrs,) = warmup_cli.curve(sched, every=1, **keywords).lrs.values()
    return snippet.text, pytest.approx(lrs, abs=1e-9 * max(lrs))


@pytest.mark.parametrize(
    ("sched", "more"),
    [
        ("cosine", {"warmup": "7%", "E": 2.5, "drop_last": True}),
        ("cosine", {"min_lr": 0.002}),
        ("linear", {"min_lr": 0.002, "E": None, "steps": 40}),
        ("polynomial(power=3)", {}),
        ("constant", {}),
        ("inverse_sqrt", {}),
        ("wsd(shape='1-sqrt')", {}),
        ("restarts(period=20)", {"warmup": 8}),
        ("hf.cosine_warmup_with_min_lr", {"min_lr": 0.001, "warmup_lr": 0.004}),
    ],
)
def test_transformers(tmp_path, sched, more):
    from transformers import Trainer, TrainerCallback, TrainingArguments

    from tests.real.loops import Model, rows

    class Watch(TrainerCallback):
        def on_pre_optimizer_step(self, args, state, control, optimizer, **_):
            real.append(optimizer.param_groups[0]["lr"])

    (text, lrs), real = planned(sched, "hf", more), []
    arguments = TrainingArguments(tmp_path, use_cpu=True, report_to=[], **yaml.safe_load(text))
    dataset = rows({"samples": RUN["N"]})
    Trainer(Model(), arguments, train_dataset=dataset, callbacks=[Watch]).train()
    assert real == lrs


@pytest.mark.parametrize(
    ("sched", "more"),
    [
        ("deepspeed.WarmupCosineLR", {"warmup": 9, "min_lr": 0.001}),
        ("deepspeed.WarmupDecayLR(warmup_type='linear')", {"warmup": 9}),
        ("deepspeed.WarmupLR", {"warmup": 9}),
        ("cosine", {"warmup": 0}),
    ],
)
def test_deepspeed(sched, more):
    pytest.importorskip("deepspeed")
    from deepspeed.runtime.config import DeepSpeedConfig

    from tests.real.schedulers import lrs_of

    text, lrs = planned(sched, "deepspeed", more)
    config = DeepSpeedConfig(json.loads(text))
    library = "deepspeed" if config.scheduler_name.startswith("Warmup") else "torch"
    made = Made(f"{library}.{config.scheduler_name}", config.scheduler_params)
    assert config.train_batch_size == RUN["B"] * RUN["A"]
    assert lrs_of(made, json.loads(text)["optimizer"]["params"]["lr"], len(lrs.expected)) == lrs


@pytest.mark.parametrize(
    ("sched", "more"),
    [
        ("cosine", {"warmup": "1ep", "min_lr": 0.001}),
        ("linear", {"warmup": 0}),
        ("constant", {"warmup": 5}),
        ("step(at=['2ep', '3ep'])", {"warmup": 5}),
        ("CosineLRScheduler(2, cycle_limit=2, warmup_t=1)", {}),
        ("timm.StepLRScheduler(20, 0.5, t_in_epochs=False)", {}),
        ("wsd", {"warmup": "1ep", "min_lr": 0.001}),
        ("wsd(9, '1-sqrt')", {"warmup": "2ep"}),
        ("TanhLRScheduler(2, cycle_limit=2, warmup_t=1)", {}),
        ("WSDLRScheduler(decay_t=2, warmup_t=1, decay_fn='exp')", {}),
        ("WSDLRScheduler(51, 7, 0, 'rsqrt', 34, warmup_t=17, t_in_epochs=False)", {}),
    ],
)
def test_timm(sched, more):
    text, lrs = planned(sched, "timm", more)
    assert lrs_of_timms_factory(yaml.safe_load(text)) == lrs


def lrs_of_timms_factory(config):
    from timm.scheduler import create_scheduler_v2, scheduler_kwargs

    from tests.real.schedulers import optimizer_at

    # train.py's own defaults, where they differ from its factory's.
    config = {"lr_cycle_decay": 0.5, "decay_epochs": None} | config
    updates, optimizer = -(-(RUN["N"] // RUN["B"]) // RUN["A"]), optimizer_at(config["lr"])
    arguments = scheduler_kwargs(Namespace(**config))
    scheduler, epochs = create_scheduler_v2(optimizer, **arguments, updates_per_epoch=updates)
    real = []
    for step in range(1, epochs * updates + 1):
        real.append(optimizer.param_groups[0]["lr"])
        scheduler.step_update(step)
        if step % updates == 0:
            scheduler.step(step // updates)
    return real


@pytest.mark.parametrize("sched", ["cosine", "tanh", "wsd", "rsqrt", "step"])
def test_timm_reads_a_config_as_we_do(tmp_path, random, sched):
    for _ in range(60):
        d, path = Dice(random), tmp_path / "args.yaml"
        config = {"sched": sched, "lr": d.lr, "epochs": random.randint(3, 30)}
        config |= {"batch_size": RUN["B"], "grad_accum_steps": RUN["A"]} | d.some(
            warmup_epochs=d.pick(0, 1, 3),
            warmup_prefix=d.pick(True, False),
            sched_on_updates=d.pick(True, False),
            cooldown_epochs=d.pick(0, 2),
            min_lr=d.low(),
            decay_epochs=d.pick(None, d.share(), 1, 2.5, 7),
            lr_decay_fn=d.pick(None, "linear", "cosine", "power", "exp"),
            lr_stable_timescale=d.pick(None, 0.5, 4),
            lr_cycle_limit=d.pick(1, 2),
            lr_cycle_mul=d.pick(1.0, 1.5),
            lr_k_decay=d.pick(1.0, 2.0),
            lr_noise=d.pick(None, None, [0.3, 0.8]),
        )
        path.write_text(yaml.safe_dump(config))
        try:
            real = lrs_of_timms_factory(config)
        except ValueError:
            with pytest.raises(warmup_cli.InputError):
                warmup_cli.curve(config=path, N=RUN["N"])
            continue
        (lrs,) = warmup_cli.curve(config=path, N=RUN["N"], every=1).lrs.values()
        assert lrs == pytest.approx(real, abs=1e-9 * d.lr, rel=0), config


@pytest.mark.parametrize(
    ("sched", "more"),
    [
        ("espnet.WarmupLR", {"warmup": 9}),
        ("noam(64)", {"warmup": 9, "lr": None}),
        ("StepLR(opt, 2, 0.5)", {"interval": "epoch"}),
        ("cosine", {"warmup": 9}),
        ("exponential", {"warmup": 0}),
        ("CosineAnnealingWarmupRestarts(opt, 20, 1.5, 0.03, 1e-5, 4, 0.5)", {}),
        ("PiecewiseLinearWarmupLR(opt, [0, 4, 9], [0, 1e-5, 0.02])", {}),
        ("ExponentialDecayWarmup(min_lr=1e-5, warm_from_zero=True)", {"warmup": 9}),
        ("TristageLR(opt, 64, 0.2, 0.3)", {}),
        ("WarmupStepLR(opt, 9, 16)", {}),
        ("CyclicLR(opt, 0.001, 0.02, 10)", {}),
    ],
)
def test_espnets_schedulers(sched, more):
    pytest.importorskip("espnet2")
    from tests.real.schedulers import lrs_of

    text, lrs = planned(sched, "espnet", more)
    config = yaml.safe_load(text)
    per_epoch = RUN["N"] // config["batch_size"] // config["accum_grad"]
    by_epoch = config["scheduler"] == "steplr"
    made = Made((EACH_STEP | EACH_EPOCH)[config["scheduler"]], config["scheduler_conf"])
    ticks = lrs_of(made, config["optim_conf"]["lr"], per_epoch * config["max_epoch"])
    assert [ticks[n // per_epoch if by_epoch else n] for n in range(len(ticks))] == lrs


@pytest.mark.parametrize(
    ("sched", "more"),
    [
        ("cosine", {"min_lr": 0.001}),
        ("wsd('1ep')", {}),
        ("hf.linear", {"interval": "step"}),
        ("CosineAnnealingLR", {}),
        ("CosineLRScheduler(4, warmup_t=1)", {}),
        ("SequentialLR(opt, [LinearLR(opt, 0.1, 1.0, 1), CosineAnnealingLR(opt)], [1])", {}),
    ],
)
def test_lightning(tmp_path, sched, more):
    import lightning
    import torch
    import transformers

    from tests.real.schedulers import optimizer_at

    (text, lrs), real = planned(sched, "lightning", more), []
    optimizer = optimizer_at(RUN["lr"])
    pasted = {"optimizer": optimizer, "torch": torch, "transformers": transformers}
    pasted["warmup_cli"] = warmup_cli
    exec(text, pasted)

    class Module(lightning.LightningModule):
        def training_step(self, batch):
            return optimizer.param_groups[0]["params"][0].sum()

        def on_before_optimizer_step(self, optimizer):
            real.append(optimizer.param_groups[0]["lr"])

        def configure_optimizers(self):
            return [optimizer], [{key: pasted[key] for key in ("scheduler", "interval")}]

    trainer = lightning.Trainer(
        accelerator="cpu",
        barebones=True,
        default_root_dir=tmp_path,
        max_epochs=pasted["max_epochs"],
        accumulate_grad_batches=pasted["accumulate_grad_batches"],
    )
    trainer.fit(Module(), torch.utils.data.DataLoader(range(RUN["N"]), pasted["batch_size"]))
    assert real == lrs
