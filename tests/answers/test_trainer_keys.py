"""`--format config`, merged into the config and read back, gives the same plan and curve."""

import copy
import json
import re
from random import Random

import pytest
import yaml

import warmup_cli
from tests.random_runs import OWN, a_config_run, some, with_key


def merged(config, printed):
    for key, value in printed.items():
        if isinstance(value, dict):
            merged(config.setdefault(key, {}), value)
        else:
            config[key] = value
    return config


def save(write, files):
    for name, content in files.items():
        write(name, json.dumps(content) if name.endswith(".json") else yaml.safe_dump(content))
    return next(iter(files))


def pasted(snippet, files):
    """As a user would: merge the keys in, and remove those that the notes name."""
    files = copy.deepcopy(files)
    for note in snippet.notes:
        if found := re.fullmatch(r"these keys replace (.*): remove that from (.*)", note):
            for key in found[1].split(", "):
                with_key(files[found[2]], key.split("."), None)
    name = next(iter(files))
    merged(files[name], (json.loads if name.endswith(".json") else yaml.safe_load)(snippet.text))
    return files


def facts(**keywords):
    plan = warmup_cli.plan(**keywords)
    (lrs,) = warmup_cli.curve(
        *filter(None, [keywords.pop("sched", None)]), points=500, **keywords
    ).lrs.values()
    return (plan.total_steps, plan.global_batch), pytest.approx(lrs, abs=1e-9 * max(lrs))


def is_exact(snippet):
    return not any("was found to give this curve" in note for note in snippet.notes)


@pytest.mark.parametrize("seed", range(6))
def test_merged_into_its_config_it_gives_the_plan_or_says_that_it_cannot(write, seed):
    random, exact, admitted = Random(seed), 0, 0
    for _ in range(60):
        data, files = a_config_run(random)
        changes = some(
            random,
            batch=[None, None, 8],
            epochs=[None, None, 2],
            lr=[None, None, 3e-4],
            warmup=[None, None, "5%", "1ep"],
            sched=[None] * 12 + OWN[:7],
            min_lr=[None] * 5 + [1e-6],
        )
        try:
            planned = facts(config=save(write, files), **data, **changes)
        except warmup_cli.InputError:
            continue
        snippet = warmup_cli.trainer_config(config=save(write, files), **data, **changes)
        config = save(write, pasted(snippet, files))
        if config == "c.json":  # DeepSpeed's file has no length
            data = {**data, "steps": planned[0][0]}
        counts, lrs = facts(config=config, **data)
        is_same = (counts, lrs.expected) == planned
        assert is_same == is_exact(snippet), (snippet, data, changes, files)
        assert is_same or {"sched", "min_lr", "warmup"} & changes.keys(), (snippet, changes, files)
        exact, admitted = exact + is_same, admitted + (not is_same)
    assert exact >= 25 and admitted >= 1


RUN = {"N": 1000, "B": 5, "A": 2, "W": 2, "E": 4, "lr": 2e-5}


@pytest.mark.parametrize(
    ("trainer", "sched", "more", "printed"),
    [
        (
            "hf",
            "cosine",
            {"min_lr": 1e-6},
            "cosine_with_min_lr\nlr_scheduler_kwargs:\n  min_lr: 1.0e-06",
        ),
        (
            "hf",
            "wsd(shape='1-sqrt')",
            {},
            "num_stable_steps: 140\n  num_decay_steps: 40\n  decay_type: 1-sqrt",
        ),
        ("hf", "linear", {"min_lr": 1e-6}, "lr_end: 1.0e-06\n  power: 1.0"),
        ("hf", "get_constant_schedule_with_warmup(opt, 7)", {}, "constant_with_warmup"),
        ("hf", "restarts(period=60)", {"warmup": 20}, "num_cycles: 3"),
        ("axolotl", "cosine", {"min_lr": 2e-6}, "lr_scheduler: cosine\ncosine_min_lr_ratio: 0.1"),
        ("axolotl", "OneCycleLR(opt, 2e-5, pct_start=0.1)", {}, "one_cycle"),
        ("timm", "cosine", {"warmup": "1ep"}, "epochs: 3"),
        ("timm", "CosineLRScheduler(4, warmup_t=1)", {}, "warmup_epochs: 1"),
        ("timm", "step(at=[100])", {"warmup": 0}, "decay_milestones: [2.02]"),
        ("deepspeed", "deepspeed.WarmupCosineLR", {"warmup": 9}, '"warmup_num_steps": 9'),
        ("deepspeed", "cosine", {"warmup": 0}, '"T_max": 200'),
        ("megatron", "wsd", {"min_lr": 1e-6}, "--lr-wsd-decay-iters 40"),
        ("megatron", "inverse_sqrt", {"warmup_lr": 1e-6}, "--lr-warmup-init 1e-06"),
        (
            "espnet",
            "StepLR(opt, 2)",
            {"interval": "epoch"},
            "steplr\nscheduler_conf:\n  step_size: 2",
        ),
        ("espnet", "constant", {"warmup": 0}, "scheduler: none"),
        (
            "wenet",
            "wenet.WarmupLR",
            {"warmup": 30},
            "warmuplr\nscheduler_conf:\n  warmup_steps: 30",
        ),
    ],
)
def test_each_trainer_gives_the_curves_that_it_has(trainer, sched, more, printed):
    snippet = warmup_cli.trainer_config(sched, trainer=trainer, **RUN, **more)
    assert printed in snippet.text
    assert snippet.notes == []


def test_a_curve_that_the_trainer_lacks_is_admitted_with_the_nearest():
    snippet = warmup_cli.trainer_config("linear", trainer="deepspeed", warmup=20, **RUN)
    assert json.loads(snippet.text)["scheduler"]["type"] == "WarmupDecayLR"
    (note,) = snippet.notes
    assert "off by 5% of the peak" in note  # its warmup is one step of 20 late


def test_what_was_only_assumed_is_said():
    notes = " ".join(warmup_cli.trainer_config(trainer="hf", steps=100).notes)
    assert "cosine is only assumed" in notes and "no LR was given" in notes


def test_under_an_unknown_schedule_only_the_counts_are_printed(write):
    config = {"per_device_train_batch_size": 4, "lr_scheduler_type": "reduce_lr_on_plateau"}
    text = warmup_cli.trainer_config(config=save(write, {"c.yaml": config}), N=100, E=2).text
    assert yaml.safe_load(text)["num_train_epochs"] == 2
    assert "warmup" not in text and "scheduler" not in text


@pytest.mark.parametrize(
    ("trainer", "sched", "lines"),
    [
        (
            "accelerate",
            "hf.linear",
            ["num_training_steps = 400", "(optimizer, num_warmup_steps=40,"],
        ),
        ("accelerate", "cosine", ["schedule(tick // 2)"]),
        (
            "lightning",
            "CosineAnnealingLR",
            ["interval = 'epoch'", "CosineAnnealingLR(optimizer, T_max=4)"],
        ),
        ("lightning", "cosine", ["interval = 'step'", "accumulate_grad_batches = 2"]),
    ],
)
def test_a_loop_gets_its_scheduler_and_its_clock(trainer, sched, lines):
    text = warmup_cli.trainer_config(sched, trainer=trainer, **RUN).text
    assert [line for line in lines if line not in text] == []
    compile(text, "snippet", "exec")
