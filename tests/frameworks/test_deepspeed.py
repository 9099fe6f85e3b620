"""DeepSpeed's files, alone and linked from a Trainer's config."""

import json

import yaml

from tests.frameworks.cases import HIDDEN, OVERRIDDEN, case, cases
from tests.frameworks.configs import (
    AUTO,
    DECAY,
    DEEPSPEED,
    HF,
)

NO_ACCUM, NO_BATCH = "gradient_accumulation_steps: null", "train_micro_batch_size_per_gpu: null"
MISMATCH, REJECTED = "batch-mismatch", "config-rejected"


def scheduler(kind, **params):
    return {"scheduler": {"type": kind, "params": params}}


def decay(**params):
    return scheduler("WarmupDecayLR", **DECAY["params"] | params)


def optimizer(lr):
    return {"optimizer": {"type": "AdamW", "params": {"lr": lr}}}


@cases(
    case("W follows", iters_per_epoch=32, total_steps=900, warmup=50, global_batch=64, lr=1e-4),
    case(
        "W follows under autotp",
        "tensor_parallel: {autotp_size: 2}",
        global_batch=64,
        note="16 GPUs",
    ),
    case("A follows", NO_ACCUM, "--W 4", accum=4),
    case("A follows, to 1", NO_ACCUM, "--W 16", accum=1),
    case("A on one GPU", NO_ACCUM, accum=16),
    case("B follows", NO_BATCH, "--W 4", iters_per_epoch=32, global_batch=64),
    case("B follows, to 1", NO_BATCH, "--W 32", global_batch=64),
    case("B cannot follow", NO_BATCH, "--W 3", finding=(MISMATCH, "10 x 2 x 3 = 60")),
    case("B follows --A", NO_BATCH, "--A 8", iters_per_epoch=125),
    case("only the total", f"{NO_BATCH}, {NO_ACCUM}", accum=1, iters_per_epoch=16),
    case("no total", "train_batch_size: null", "--W 3", global_batch=24),
    case("another W", "", "--W 2", finding=(MISMATCH, "train_batch_size: 16", "steps: 8", "--W 8")),
    case("no W fits", "train_batch_size: 60", finding=(MISMATCH, "4 x 2 x 1 = 8")),
    case("--global-batch replaces it", "", "--W 2 --global-batch 32", accum=4),
)
def test_batch(expect, keys, options, expected):
    expect(DEEPSPEED, keys, options, expected)


@cases(
    case("decay", lrs={476: 5e-5}),
    case("--lr", "", "--lr 0.5", lrs={50: 0.5}),
    case("a longer run", "", "--steps 2000", finding=("ends-early", "total_num_steps: 2000")),
    case("two LRs", optimizer(0.1), lr=1e-4, finding=(OVERRIDDEN, "warmup_max_lr (0.0001)")),
    case("two LRs agree", optimizer(1e-4), lr=1e-4),
    case(
        "its own peak",
        decay(warmup_max_lr=None) | optimizer(0.1),
        lr=1e-3,
        finding=(OVERRIDDEN, "by default"),
    ),
    case("its own peak agrees", decay(warmup_max_lr=None) | optimizer(1e-3), lr=1e-3),
    case("its own warmup", decay(warmup_num_steps=None, total_num_steps=20000), warmup=1000),
    case("a float", decay(warmup_num_steps=50.0), warmup=50, note="refuses a float"),
    case(
        "none",
        {"scheduler": None} | optimizer(0.01),
        "--E 9",
        lrs={0: 0.01},
        warmup=0,
        note="constant",
    ),
    case("no LR", "scheduler: null", "--E 9", lr=None, curve_error="does not give the LR"),
    case(
        "torch's", scheduler("StepLR", step_size=10) | optimizer(0.01), "--steps 30", lrs={15: 1e-3}
    ),
    case(
        "not known",
        scheduler("OneCycle") | optimizer(0.01),
        "--steps 30",
        curve_error="not known here",
    ),
    case(
        "no such", scheduler("Mine") | optimizer(0.01), "--steps 30", curve_error="has no scheduler"
    ),
)
def test_schedule(expect, keys, options, expected):
    expect(DEEPSPEED, keys, options, expected)


@cases(
    case("all given", "", "--steps 500 --warmup 20", N=None, warmup=20, lr=None),
    case(
        "no length",
        N=None,
        error="--steps or --E for total_num_steps; --warmup for warmup_num_steps",
    ),
    case("no warmup", "", "--steps 100", N=None, curve_error="these: --warmup for"),
    case("no LR", "", "--steps 100 --warmup 5", N=None, curve_error="--lr"),
    case(
        "no batch",
        "train_micro_batch_size_per_gpu: auto",
        "--E 1 --warmup 5",
        error="these: --B for",
    ),
    case("the Trainer counts", "", "--B 4 --A 4 --E 2 --warmup 5", total_steps=126),
)
def test_options_stand_in_for_auto(expect, keys, options, expected):
    expect(AUTO, keys, options, expected)


def link(*parts, **keys):
    return {"deepspeed": {key: value for part in parts for key, value in part.items()}, **keys}


FILLED = {"total_num_steps": 375, "warmup_num_steps": 38, "warmup_max_lr": 2e-5}


@cases(
    case("auto is filled", link(AUTO), total_steps=375, warmup=38, lr=2e-5),
    case("the warmup is at least 2", link(AUTO, warmup_ratio=0), warmup=2),
    case(
        "values agree", link(decay(**FILLED), optimizer(2e-5), {"train_batch_size": 8}), warmup=38
    ),
    case(
        "scheduler", link(AUTO, lr_scheduler_type="linear"), finding=(OVERRIDDEN, "scheduler.type")
    ),
    case(
        "only an optimizer",
        link(optimizer("auto"), lr_scheduler_type="linear"),
        lrs={19: 1e-5},
        lr=2e-5,
    ),
    case(
        "another LR",
        link(optimizer(0.1)),
        finding=(REJECTED, "learning_rate", "optimizer.params.lr"),
    ),
    case("an optimizer without an LR", link({"optimizer": {"type": "Adam"}}), lr=None),
    case(
        "another total",
        link({"train_batch_size": 64}),
        "--W 1",
        finding=(MISMATCH, "4 x 2 x 1 = 8", "auto"),
    ),
    case("the total implies W", link({"train_batch_size": 64}), global_batch=64, total_steps=48),
    case(
        "the loader ignores its sequence split",
        link({"sequence_parallel_size": 2}),
        "--steps 100 --W 4",
        N=None,
        global_batch=32,
    ),
    case(
        "another B",
        link({"train_micro_batch_size_per_gpu": 2}),
        finding=(MISMATCH, "is 2 in", "has 4"),
    ),
    case(
        "another A",
        link({"gradient_accumulation_steps": 3}),
        finding=(MISMATCH, "is 3 in", "has 2"),
    ),
    case(
        "another warmup",
        link(decay(**FILLED | {"warmup_num_steps": 37})),
        finding=(REJECTED, "38 steps"),
    ),
    case(
        "another length",
        link(decay(**FILLED | {"total_num_steps": 376})),
        finding=(REJECTED, "375 steps"),
    ),
    case(
        "a warmup of 1 for none",
        link(decay(**FILLED | {"warmup_num_steps": 1}), warmup_ratio=0),
        lr=2e-5,
    ),
    case(
        "no warmup key",
        link(scheduler("WarmupLR", warmup_max_lr="auto")),
        "--E 90",
        warmup=1000,
        finding=(OVERRIDDEN, "is absent"),
    ),
    case("autotp", link({"tensor_parallel": {"autotp_size": 2}}), "--W 10", total_steps=75),
    case("sequence parallelism", link({"sequence_parallel_size": 2}), "--W 2", error=HIDDEN),
    case("no such file", "deepspeed: gone.json", error="gone.json"),
)
def test_linked(expect, keys, options, expected):
    expect(HF | {"lr_scheduler_type": None}, keys, options, expected)


def test_a_link_is_looked_for_in_the_working_directory_then_from_the_config_up(
    run, write, tmp_path
):
    (tmp_path / "a/b").mkdir(parents=True)
    config = write("a/b/c.yaml", yaml.safe_dump(HF | {"deepspeed": "ds.json"}))
    for path, size in (("a/ds.json", 2), ("a/b/ds.json", 3), ("ds.json", 6)):
        write(path, json.dumps({"tensor_parallel": {"autotp_size": size}}))
        assert run(f"plan {config} --N 1000 --W 6 --json").json["global_batch"] == 48 // size


def test_only_deepspeeds_files_may_be_hjson(run, write):
    write("ds.json", '{\n// mine\n"zero_optimization": {},\ngradient_accumulation_steps: 5,\n}')
    assert run("plan ds.json --steps 9 --json").json["accum"] == 5
    write("c.yaml", yaml.safe_dump(HF | {"deepspeed": "ds.json"}))
    assert run("plan c.yaml --N 1000 --json").codes == [MISMATCH]
    write("c.json", '{"per_device_train_batch_size": 4,}')
    run("plan c.json --N 1000").refused("c.json")


def test_a_repeated_key_is_refused(run, write):
    write("ds.json", '{"zero_optimization": {}, "steps_per_print": 1, "steps_per_print": 1}')
    write("c.yaml", yaml.safe_dump(HF | {"deepspeed": "ds.json"}))
    run("plan ds.json --steps 9").refused("set twice")
    run("plan c.yaml --steps 9").refused("set twice")
