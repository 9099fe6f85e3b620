"""A plan in each trainer's keys. The run has 100 steps an epoch, and 400 in all."""

import yaml

from tests.frameworks.cases import case, cases
from tests.frameworks.configs import (
    AXOLOTL,
    ESPNET,
    HF,
    TIMM,
)


def printing(name, trainer, sched, options, printed):
    run = f'--trainer {trainer} --B 5 --W 2 --E 4 --lr 0.5 --sched "{sched}" {options}'
    return case(name, "", run, printed=printed)


KWARGS, CONF = "lr_scheduler_kwargs", "scheduler_conf"


@cases(
    printing(
        "hf, counts",
        "hf",
        "linear",
        "--warmup 9",
        "per_device_train_batch_size: 5, num_train_epochs: 4, max_steps: null, warmup_steps: 9",
    ),
    printing("hf, floor", "hf", "cosine", "--min-lr 0.1", f"{KWARGS}: {{min_lr: 0.1}}"),
    printing(
        "hf, linear floor", "hf", "linear", "--min-lr 0.1", f"{KWARGS}: {{lr_end: 0.1, power: 1}}"
    ),
    printing("hf, its own", "hf", "hf.polynomial(power=2)", "", f"{KWARGS}: {{power: 2}}"),
    printing(
        "hf, wsd",
        "hf",
        "wsd(shape='linear')",
        "--warmup 0 --min-lr 0.1",
        f"{KWARGS}: {{num_stable_steps: 320, num_decay_steps: 80,"
        " decay_type: linear, min_lr_ratio: 0.2}",
    ),
    printing(
        "hf, restarts", "hf", "restarts(period=100)", "--warmup 100", f"{KWARGS}: {{num_cycles: 3}}"
    ),
    printing("axolotl, floor", "axolotl", "cosine", "--min-lr 0.1", "cosine_min_lr_ratio: 0.2"),
    printing("axolotl, packing", "axolotl-packing", "linear", "", "sample_packing: true"),
    printing(
        "axolotl, one cycle",
        "axolotl",
        "OneCycleLR(pct_start=0.25)",
        "",
        f"lr_scheduler: one_cycle, {KWARGS}: {{pct_start: 0.25}}",
    ),
    printing(
        "timm, prefix",
        "timm",
        "cosine",
        "--warmup 1ep",
        "epochs: 3, warmup_epochs: 1, warmup_prefix: true,"
        " sched_on_updates: true, lr_cycle_mul: null",
    ),
    printing("timm, poly", "timm", "linear", "--warmup 0", "sched: poly, decay_rate: 1, epochs: 4"),
    printing("timm, none", "timm", "constant", "--warmup 0", "sched: none"),
    printing("timm, drops", "timm", "step(at=[199])", "--warmup 0", "decay_milestones: [2]"),
    printing(
        "timm, its own",
        "timm",
        "timm.CosineLRScheduler(200, cycle_limit=2, t_in_epochs=False)",
        "--warmup 0",
        "epochs: 2, lr_cycle_limit: 2, lr_cycle_decay: 1, sched_on_updates: true",
    ),
    printing(
        "DeepSpeed, cosine",
        "deepspeed",
        "cosine",
        "--warmup 0 --min-lr 0.1",
        "train_batch_size: 10,"
        " scheduler: {type: CosineAnnealingLR, params: {T_max: 400, eta_min: 0.1}}",
    ),
    printing(
        "DeepSpeed, none",
        "deepspeed",
        "constant",
        "--warmup 0",
        "scheduler: null, optimizer: {params: {lr: 0.5}}",
    ),
    printing(
        "DeepSpeed, decay",
        "deepspeed",
        "linear",
        "--warmup 20",
        "scheduler: {type: WarmupDecayLR, params: {total_num_steps: 400,"
        " warmup_num_steps: 20, warmup_type: linear, warmup_max_lr: 0.5}}",
    ),
    printing(
        "DeepSpeed, ratios",
        "deepspeed",
        "cosine",
        "--warmup 20 --min-lr 0.1",
        "scheduler: {type: WarmupCosineLR, params: {total_num_steps: 400,"
        " warmup_num_steps: 20, warmup_type: linear, cos_min_ratio: 0.2}}",
    ),
    printing(
        "ESPnet, counts",
        "espnet",
        "espnet.WarmupLR",
        "--warmup 30",
        f"batch_type: unsorted, batch_size: 10, max_epoch: 4, {CONF}: {{warmup_steps: 30}}",
    ),
    printing(
        "ESPnet, drops",
        "espnet",
        "step(at=[200])",
        "--warmup 0",
        f"scheduler: multisteplr, {CONF}: {{milestones: [2], gamma: 0.1}}",
    ),
    printing("ESPnet, cosine", "espnet", "cosine", "--warmup 0 --E 40", f"{CONF}: {{T_max: 40}}"),
    printing(
        "ESPnet, too few epochs to come near", "espnet", "cosine", "--warmup 0", f"{CONF}: null"
    ),
    printing(
        "WeNet",
        "wenet",
        "wenet.WarmupLR",
        "--warmup 30",
        "dataset_conf: {batch_conf: {batch_size: 5}}, scheduler: warmuplr",
    ),
    case(
        "timm needs epochs", "", "--trainer timm --B 5 --steps 9 --format config", error="give --E"
    ),
)
def test_without_a_config(expect, keys, options, expected):
    expect({}, keys, options, expected)


@cases(
    case("a ratio becomes steps", HF, printed="warmup_steps: 38, warmup_ratio: null"),
    case(
        "axolotl's keys under grpo",
        AXOLOTL | {"rl": "grpo"},
        "--steps 90",
        printed="micro_batch_size: 4",
    ),
    case("another trainer's keys", HF, "--trainer axolotl", printed="micro_batch_size: 4"),
    case("ESPnet keeps its batching", ESPNET, printed="batch_type: null, batch_size: 30"),
    case("timm keeps its noise", TIMM | {"lr_noise": [0.5]}, printed="sched: cosine"),
    case(
        "timm undoes a key",
        TIMM | {"lr_k_decay": 2},
        "--sched cosine --warmup 0",
        printed="lr_k_decay: 1",
    ),
)
def test_beside_a_config(expect, keys, options, expected):
    expect({}, keys, options, expected)


def test_a_snippet_says_which_key_it_replaces(run, write):
    config = write("c.yaml", yaml.safe_dump(HF))
    assert "replace warmup_ratio" in run(f"plan {config} --N 999 --format config").err


def test_lightning_is_told_its_clock(run):
    options = "--trainer lightning --N 1000 --B 5 --E 4 --sched CosineAnnealingLR"
    assert "interval = 'epoch'" in run(f"plan {options} --format config").out
