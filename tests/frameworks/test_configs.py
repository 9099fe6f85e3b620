"""Each kind of config. The expected counts follow from the trainers' sources."""

import json

import pytest
import yaml

HF = {
    "per_device_train_batch_size": 4,
    "gradient_accumulation_steps": 2,
    "num_train_epochs": 3,
    "learning_rate": 2e-5,
    "lr_scheduler_type": "cosine",
    "warmup_ratio": 0.1,
}
FACTORY = HF | {"stage": "sft", "finetuning_type": "lora", "dataset": "one"}
AXOLOTL = {
    "base_model": "m",
    "micro_batch_size": 4,
    "gradient_accumulation_steps": 2,
    "num_epochs": 3,
    "learning_rate": 2e-5,
}
DECAY = {
    "type": "WarmupDecayLR",
    "params": {"total_num_steps": 900, "warmup_num_steps": 50, "warmup_max_lr": 1e-4},
}
DEEPSPEED = {
    "train_batch_size": 64,
    "train_micro_batch_size_per_gpu": 4,
    "gradient_accumulation_steps": 2,
    "scheduler": DECAY,
}
AUTO = {
    "train_batch_size": "auto",
    "scheduler": {"type": "WarmupDecayLR", "params": dict.fromkeys(DECAY["params"], "auto")},
}
TIMM = {"sched": "cosine", "batch_size": 64, "epochs": 100}
WENET = {
    "dataset_conf": {"batch_conf": {"batch_size": 10}},
    "accum_grad": 3,
    "max_epoch": 50,
    "optim_conf": {"lr": 0.002},
    "scheduler": "warmuplr",
    "scheduler_conf": {"warmup_steps": 100},
}
ESPNET = {
    "batch_type": "sorted",
    "batch_size": 30,
    "optim": "adam",
    "scheduler": "warmuplr",
    "scheduler_conf": {"warmup_steps": 100},
}
DYNAMIC = WENET | {"dataset_conf": {"batch_conf": {"batch_type": "dynamic", "batch_size": 26}}}


@pytest.fixture
def with_config(run, write):
    def with_config(command, config, options=""):
        return run(f"{command} {write('c.yaml', yaml.safe_dump(config))} {options}")

    return with_config


@pytest.mark.parametrize(
    ("config", "options", "fields"),
    [
        (HF, "--N 1001", {"total_steps": 378, "warmup": 38, "lr": 2e-5}),
        ({"num_train_epochs": 1}, "--N 80", {"total_steps": 10, "warmup": 0, "lr": 5e-5}),
        (
            HF,
            "--N 1001 --W 2 --A 1 --E 1 --warmup 5 --lr 0.5",
            {"total_steps": 126, "warmup": 5, "lr": 0.5},
        ),
        (HF, "--N 1001 --W 2 --global-batch 8", {"accum": 1, "total_steps": 378}),
        (HF, "--N 1001 --trainer hf-legacy", {"total_steps": 375}),
        (
            HF | {"max_steps": -1, "warmup_ratio": None, "warmup_steps": 0.05},
            "--N 1001",
            {"warmup": 19},
        ),
        (HF | {"max_steps": 378}, "--N 1001", {"total_steps": 378}),
        (HF | {"packing": True}, "--N 9 --iters-per-epoch 100", {"total_steps": 150}),
        (HF | {"packing": True, "max_length": 100}, "--tokens 80k", {"total_steps": 100}),
        (
            HF | {"streaming": True, "max_steps": 70, "num_train_epochs": None},
            "--N 9",
            {"total_steps": 70, "iters_per_epoch": None},
        ),
        (HF | {"num_generations": 4}, "--N 1001", {"iters_per_epoch": 1000, "total_steps": 1500}),
        (FACTORY | {"max_samples": 801, "val_size": 0.1}, "--N 5000", {"iters_per_epoch": 180}),
        (
            FACTORY | {"max_samples": 801, "dataset": "a,b", "val_size": 200},
            "--N 1000",
            {"iters_per_epoch": 200},
        ),
        (FACTORY | {"stage": "pt", "packing": False}, "--N 1001", {"total_steps": 378}),
        (AXOLOTL, "--N 1001", {"total_steps": 376, "warmup": 11}),
        (AXOLOTL, "--N 100k", {"warmup": 100}),
        (
            AXOLOTL | {"warmup_steps": 1, "val_set_size": 0.2},
            "--N 1000",
            {"total_steps": 300, "warmup": 2},
        ),
        (
            AXOLOTL | {"warmup_ratio": 0.1, "max_steps": 1000, "num_epochs": None},
            "--N 800",
            {"total_steps": 1000, "warmup": 10},
        ),
        (
            AXOLOTL | {"tensor_parallel_size": 2, "context_parallel_size": 2},
            "--N 800 --W 8",
            {"global_batch": 16},
        ),
        (
            AXOLOTL | {"sample_packing": True, "eval_sample_packing": False},
            "--iters-per-epoch 101",
            {"total_steps": 150},
        ),
        (AXOLOTL | {"lr_scheduler": "constant"}, "--N 1001", {"warmup": 0}),
        (DEEPSPEED, "", {"total_steps": 900, "warmup": 50, "global_batch": 64, "lr": 1e-4}),
        (DEEPSPEED | {"gradient_accumulation_steps": None}, "--W 4", {"accum": 4}),
        (AUTO, "--steps 500 --warmup 20", {"warmup": 20, "lr": None}),
        (
            HF | {"deepspeed": AUTO, "lr_scheduler_type": None, "warmup_ratio": 0},
            "--N 1001",
            {"warmup": 2, "lr": 2e-5},
        ),
        (TIMM, "--N 1000 --W 2", {"total_steps": 700, "warmup": 35, "lr": 0.05}),
        (TIMM | {"opt": "adamw", "lr_base": 0.002}, "--N 1000", {"lr": 0.001}),
        (TIMM | {"cooldown_epochs": 20, "warmup_prefix": True}, "--N 640", {"total_steps": 1250}),
        (TIMM | {"cooldown_epochs": 20}, "--N 640 --E 50", {"total_steps": 700}),
        (TIMM | {"lr_cycle_limit": 2, "lr_cycle_mul": 2}, "--N 640", {"epochs": 300}),
        (TIMM | {"aug_repeats": 3}, "--N 1000", {"iters_per_epoch": 12}),
        (WENET, "--N 1000", {"total_steps": 1650, "warmup": 100}),
        (DYNAMIC, "--iters-per-epoch 90", {"total_steps": 1500, "global_batch": None}),
        (DYNAMIC, "--steps 5000", {"total_steps": 5000}),
        (ESPNET, "--N 1000 --W 2", {"total_steps": 1320, "global_batch": 30, "lr": 0.001}),
        (ESPNET, "--N 1000 --W 4", {"total_steps": 1320, "global_batch": 30}),
        (
            ESPNET | {"batch_type": "numel", "num_iters_per_epoch": 805, "accum_grad": 8},
            "",
            {"total_steps": 4000},
        ),
    ],
)
def test_counts(with_config, config, options, fields):
    plan = with_config("plan", config, f"{options} --json").json
    assert {field: plan[field] for field in fields} == fields
    assert plan["findings"] == []


MIN_LR = {"lr_scheduler_type": "cosine_with_min_lr", "lr_scheduler_kwargs": {"min_lr_rate": 0.1}}


@pytest.mark.parametrize(
    ("config", "options", "lrs"),
    [
        (HF | MIN_LR, "--steps 100 --at 5,55,100", [1e-5, 1.1e-5, 2e-6]),
        (HF | MIN_LR, "--steps 100 --min-lr 1e-5 --at 100", [1e-5]),
        (HF | MIN_LR, "--steps 100 --sched linear --at 100", [2e-6]),
        (HF | MIN_LR | {"lr_scheduler_kwargs": '{"min_lr": 1e-6}'}, "--steps 100 --at 100", [1e-6]),
        (
            FACTORY | {"lr_scheduler_type": "warmup_stable_decay"},
            "--steps 100 --at 40,70",
            [2e-5, 1e-5],
        ),
        (AXOLOTL | {"cosine_min_lr_ratio": 0.5}, "--steps 100 --at 100", [1e-5]),
        (DEEPSPEED, "--lr 0.5 --at 50", [0.5]),
        (TIMM | {"lr": 1, "warmup_epochs": 0, "sched_on_updates": True}, "--N 640 --at 500", [0.5]),
        (
            TIMM
            | {
                "lr": 1,
                "log_interval": 50,
                "lr_cycle_mul": 1,
                "lr_cycle_limit": 2,
                "decay_rate": 0.3,
            },
            "--N 64 --at 100",
            [0.3],
        ),
        (
            ESPNET | {"scheduler": "steplr", "scheduler_conf": {"step_size": 2}},
            "--N 300 --at 19,20",
            [1e-3, 1e-4],
        ),
    ],
)
def test_curves(with_config, config, options, lrs):
    assert with_config("curve", config, f"{options} --json").json["curves"][0][
        "lr"
    ] == pytest.approx(lrs)


@pytest.mark.parametrize(
    ("config", "options", "code", "words"),
    [
        (
            HF | {"warmup_steps": 9},
            "--N 1001",
            "setting-overridden",
            ["warmup_ratio", "warmup_steps"],
        ),
        (
            HF | {"max_steps": 99},
            "--N 1001",
            "setting-overridden",
            ["num_train_epochs", "max_steps"],
        ),
        (
            HF | {"deepspeed": AUTO},
            "--N 1001",
            "setting-overridden",
            ["lr_scheduler_type", "scheduler.type"],
        ),
        (
            HF | {"deepspeed": {"optimizer": {"params": {"lr": 0.1}}}},
            "--N 1001",
            "setting-overridden",
            ["learning_rate", "optimizer.params.lr"],
        ),
        (
            HF | {"deepspeed": {"train_batch_size": 64}},
            "--N 1001",
            "batch-mismatch",
            ["4 x 2 x 1 = 8"],
        ),
        (
            HF | {"lr_scheduler_type": "constant"},
            "--N 1001",
            "warmup-ignored",
            ["lr_scheduler_type: constant_with_warmup"],
        ),
        (HF | {"warmup_ratio": 0.5}, "--N 1001", "warmup-dominates", ["warmup_ratio: 0.098"]),
        (
            AXOLOTL | {"lr_scheduler": "linear", "cosine_min_lr_ratio": 0.1},
            "--N 1001",
            "setting-overridden",
            ["cosine_min_lr_ratio"],
        ),
        (
            DEEPSPEED,
            "--W 2",
            "batch-mismatch",
            ["train_batch_size: 16", "gradient_accumulation_steps: 8"],
        ),
        (DEEPSPEED, "--steps 2000", "ends-early", ["total_num_steps: 2000"]),
        (
            DEEPSPEED | {"optimizer": {"params": {"lr": 0.1}}},
            "",
            "setting-overridden",
            ["warmup_max_lr"],
        ),
        (
            TIMM | {"warmup_epochs": 30, "cooldown_epochs": 60},
            "--N 640",
            "jump-after-warmup",
            ["warmup_prefix: true"],
        ),
    ],
)
def test_findings_speak_in_the_configs_keys(with_config, config, options, code, words):
    (finding,) = with_config("check", config, f"{options} --json").json["findings"]
    assert finding["code"] == code
    assert all(word in f"{finding['message']} {finding['fix']}" for word in words)


@pytest.mark.parametrize(
    ("config", "options", "mention"),
    [
        (HF, "", "--N"),
        (HF | {"packing": True}, "--N 1000", "--iters-per-epoch"),
        (FACTORY | {"stage": "pt"}, "--N 1000", "--iters-per-epoch"),
        (AXOLOTL | {"sample_packing": True}, "--N 1000", "--iters-per-epoch"),
        (DYNAMIC, "--N 1000", "--iters-per-epoch"),
        (ESPNET | {"batch_type": None}, "--N 1000", "folded"),
        (TIMM | {"dataset": "wds/imagenet"}, "--N 1000", "--iters-per-epoch"),
        (AUTO, "--steps 100", "--warmup"),
        (AUTO, "--steps 100 --warmup 5", "--lr"),
        (HF | {"num_generations": 16}, "--N 1000", "num_generations"),
        (
            HF | {"per_device_train_batch_size": "four"},
            "--N 1000",
            "c.yaml: per_device_train_batch_size",
        ),
        (HF | {"lr_scheduler_type": "cosinus"}, "--N 1000", "lr_scheduler_type"),
        (HF | {"lr_scheduler_type": "reduce_lr_on_plateau"}, "--N 1000", "loss"),
        (HF | {"deepspeed": "gone.json"}, "--N 1000", "gone.json"),
        ({"num_train_epochs": 3, "batch_size": 32}, "--N 1000", "--B"),
        (
            {"learning_rate": 0.1, "num_epochs": 3, "batch_size": 32},
            "--N 1000",
            "--B 32 --E 3 --lr 0.1",
        ),
        (AXOLOTL | {"lr_scheduler": "rex"}, "--N 1000", "lr_scheduler"),
        (TIMM | {"sched": "tanh"}, "--N 1000", "tanh"),
        (WENET | {"scheduler": "other"}, "--N 1000", "warmuplr"),
    ],
)
def test_the_right_question(with_config, config, options, mention):
    with_config("curve", config, options).refused(mention)


def test_a_link_is_found_beside_the_config(run, write, tmp_path):
    (tmp_path / "recipes").mkdir()
    write("recipes/ds.json", json.dumps(AUTO))
    write("recipes/c.yaml", yaml.safe_dump(HF | {"deepspeed": "ds.json"}))
    sched = run("curve recipes/c.yaml --N 1001 --json").json["curves"][0]["sched"]
    assert (
        "WarmupDecayLR(total_num_steps=378, warmup_min_lr=0.0, warmup_max_lr=2e-05,"
        " warmup_num_steps=38" in sched
    )


def test_explain_says_where_each_value_came_from(with_config):
    text = " ".join(with_config("plan", {"num_train_epochs": 2}, "--N 99 --explain").out.split())
    assert "--N 99 option" in text
    assert "--E 2 num_train_epochs in c.yaml" in text
    assert "--B 8 transformers's default for per_device_train_batch_size" in text


def test_a_misspelt_key_gets_a_note(with_config):
    config = {"num_train_epochs": 2, "per_device_eval_batch_size": 4}
    assert "is not read" not in with_config("plan", config, "--N 99").err
    assert "streaming?" in with_config("plan", config | {"streamin": True}, "--N 99").err


def test_a_snippet_says_which_key_it_replaces(with_config):
    assert "replace warmup_ratio" in with_config("plan", HF, "--N 999 --format config").err
