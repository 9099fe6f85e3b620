"""transformers. On 1000 rows, HF has 250 batches and 125 steps an epoch: 375 in all."""

from importlib import metadata

import pytest

from tests.frameworks.cases import EARLY, HIDDEN, OVERRIDDEN, case, cases
from tests.frameworks.configs import (
    HF,
    MIN_LR,
)
from warmup_cli.frameworks.registry import find_trainer


@cases(
    case("last batch and last step are partial", N=1001, total_steps=378, warmup=38, lr=2e-5),
    case(
        "options win",
        "",
        "--W 2 --A 1 --E 1 --warmup 5 --lr 0.5",
        total_steps=125,
        warmup=5,
        lr=0.5,
    ),
    case(
        "global batch replaces accumulation", "", "--W 2 --global-batch 8", accum=1, total_steps=375
    ),
    case("drop last", "dataloader_drop_last: true", N=1003, total_steps=375),
    case("negative max_steps", "max_steps: -1", total_steps=375),
    case("one step", "max_steps: 1, num_train_epochs: null, warmup_ratio: 0", total_steps=1),
    case("max_steps agrees", "max_steps: 375", total_steps=375, no_note="replaces"),
    case(
        "max_steps wins", "max_steps: 99", total_steps=99, finding=(OVERRIDDEN, "num_train_epochs")
    ),
    case(
        "--E replaces max_steps",
        "max_steps: 99",
        "--E 2",
        total_steps=250,
        note="replaces max_steps",
    ),
    case("no N", N=None, error="num_train_epochs needs --N"),
    case(
        "no number",
        "per_device_train_batch_size: four",
        error="c.yaml: per_device_train_batch_size",
    ),
    case("an option replaces a bad value", "learning_rate: fast", "--lr 0.01", lr=0.01),
    case("max_samples below N", "max_samples: 800", total_steps=300, note="leaves 800 of 1,000"),
    case("max_train_samples above N", "max_train_samples: 1001", total_steps=375, no_note="leaves"),
)
def test_counts(expect, keys, options, expected):
    expect(HF, keys, options, expected)


DUMP = {"adam_beta1": 0.9, "adam_beta2": 0.999, "weight_decay": 0, "max_steps": 200}


@cases(
    case("default epochs", total_steps=200),
    case("other epochs", "num_train_epochs: 2", finding=OVERRIDDEN),
    case("no dump", "weight_decay: null", finding=OVERRIDDEN),
    case("the enum's spelling", "lr_scheduler_type: SchedulerType.LINEAR", lrs={65: 1.5e-5}),
)
def test_a_dump_did_not_ask_for_its_defaults(expect, keys, options, expected):
    expect(HF | DUMP, keys, options, expected)


@cases(
    case("batch, LR, warmup", "num_train_epochs: 1", total_steps=125, warmup=0, lr=5e-5),
    case("epochs, linear", "per_device_train_batch_size: 10", total_steps=300, lrs={60: 4e-5}),
)
def test_defaults(expect, keys, options, expected):
    expect({}, keys, options, expected)


@cases(
    case("packing", "packing: true", error=("c.yaml:", "packing: true", *HIDDEN)),
    case("packing off", "packing: 'no'", total_steps=375),
    case("packing, by batches", "packing: true", "--iters-per-epoch 100", total_steps=150),
    case("packing, by tokens", "packing: true, max_length: 100", "--tokens 80k", total_steps=100),
    case("packing, warmup in tokens", "block_size: 100", "--steps 90 --warmup 4000tok", warmup=5),
    case("unpacked rows are not full", "max_length: 100", "--tokens 80k", error="--seq-len"),
    case(
        "a stream",
        "streaming: true, max_steps: 70, num_train_epochs: null",
        total_steps=70,
        iters_per_epoch=None,
    ),
    case("block_size", "block_size: 512", error=("regroups the text", *HIDDEN)),
    case("a script's split", "test_size: 0.1", error=HIDDEN),
    case("a split that may apply", "validation_split_percentage: 5", note="may hold rows out"),
    case("sp_size 2", "parallelism_config: {sp_size: 2}", error=HIDDEN),
    case("sp_size 1", "parallelism_config: {sp_size: 1}", total_steps=375),
    case("another sampler", "train_sampling_strategy: batch_rebalance", error=HIDDEN),
    case("a harmless sampler", "train_sampling_strategy: group_by_length", total_steps=375),
    case("auto batch", "auto_find_batch_size: true", total_steps=375, note="may shrink the batch"),
    case("resume", "resume_from_checkpoint: out", note="the plan is of the whole run"),
    case("early stopping", "early_stopping_patience: 2", note=EARLY),
    case("schedule-free", "optim: schedule_free_adamw", note="warms up and averages by itself"),
    case("split batches", "accelerator_config: {split_batches: true}", "--W 4", total_steps=375),
    case("split batches, as it once was", "split_batches: true", "--W 4", global_batch=8),
    case("max_steps 0", "max_steps: 0", error="stops after one step"),
    case("a type in capitals", "lr_scheduler_type: COSINE", curve_error="COSINE"),
    case(
        "an inherited default",
        "_base_: other.yaml, gradient_accumulation_steps: null",
        error="_base_",
    ),
    case("GPUs in a script's spelling", "num_gpus: 8", error="num_gpus"),
    case("uneven batches", "accelerator_config: {even_batches: false}", error=HIDDEN),
    case("even batches", "accelerator_config: {even_batches: true}", total_steps=375),
)
def test_what_is_not_modelled(expect, keys, options, expected):
    expect(HF, keys, options, expected)


def accumulating(steps):
    return {"accelerator_config": {"gradient_accumulation_kwargs": {"num_steps": steps}}}


@cases(
    case("alone", accumulating(2) | {"gradient_accumulation_steps": None}, accum=2),
    case("beside 1", accumulating(5) | {"gradient_accumulation_steps": 1}, total_steps=150),
    case("beside 2", accumulating(5), error="transformers refuses"),
    case("reset to 1", accumulating(1), accum=2),
)
def test_the_accelerators_accumulation(expect, keys, options, expected):
    expect(HF, keys, options, expected)


BOTH, SHARE = "warmup_steps: 9", "warmup_ratio: null, warmup_steps: 0.05"
IDLE_RATIO, IDLE_STEPS = (
    (OVERRIDDEN, "warmup_ratio (0.1) has"),
    (OVERRIDDEN, "warmup_steps (9) has"),
)


@cases(
    # 1001 rows are 251 batches: 125 whole steps, and one more from 4.52.
    case("4.51 rounds down", "", "--trainer hf@4.51", N=1001, total_steps=375),
    case(
        "4.52 rounds up", "", "--trainer hf@4.52.3", N=1001, total_steps=378, no_note="before 4.52"
    ),
    case("legacy", "", "--trainer hf-legacy", N=1001, total_steps=375, no_note="fewer batches"),
    case("none, and they differ", N=1001, note="before 4.52 takes 375 steps"),
    case("none, and they agree", no_note="before 4.52", note="gone from 5.15"),
    case("an epoch below a step", "", "--trainer hf@4.46 --E 99", N=4, note="fewer batches"),
    case("an epoch of a step", "", "--trainer hf@4.46 --E 99", N=8, no_note="fewer batches"),
    case("both keys", BOTH, warmup=9, finding=IDLE_RATIO, note="in 5.0 to 5.14"),
    case(
        "both keys, 4.57", BOTH, "--trainer hf@4.57", warmup=9, finding=IDLE_RATIO, no_note="5.14"
    ),
    case("both keys, 5.0", BOTH, "--trainer hf@5.0", warmup=38, finding=IDLE_STEPS),
    case("both keys, 5.14", BOTH, "--trainer hf@5.14", warmup=38, finding=IDLE_STEPS),
    case("both keys, 5.15", BOTH, "--trainer hf@5.15", warmup=9, finding="key-removed"),
    case("both keys agree", "warmup_steps: 38", warmup=38, no_note="in 5.0 to"),
    case("ratio 0, 4.57", f"{BOTH}, warmup_ratio: 0", "--trainer hf@4.57", warmup=9),
    case(
        "ratio 0, 5.8", f"{BOTH}, warmup_ratio: 0", "--trainer hf@5.8", warmup=0, finding=IDLE_STEPS
    ),
    case("steps 0, 4.57", "warmup_steps: 0", "--trainer hf@4.57", warmup=38),
    case(
        "ratio, 5.27",
        "",
        "--trainer hf@5.27",
        warmup=0,
        finding=("key-removed", "warmup_steps: 0.1"),
    ),
    case("share", SHARE, warmup=19, note="only from transformers 5.0"),
    case("share, 4.57", SHARE, "--trainer hf@4.57", error="before version 5"),
    case("share, 5.0", SHARE, "--trainer hf@5.0", warmup=19),
    case("share, 5.27", SHARE, "--trainer hf@5.27", warmup=19),
    case(
        "1.0 is a step", "warmup_ratio: null, warmup_steps: 1.0", warmup=1, no_note="transformers 5"
    ),
    case("ratio 1", "warmup_ratio: 1", lrs={75: 4e-6}),
    case("ratio above 1", "warmup_ratio: 1.5", error="from 0 to 1"),
    case("no such version", "", "--trainer hf@6.0", error="4.x or 5.x"),
    case("another trainer's", "", "--trainer timm@1.0", error="takes no version"),
)
def test_versions(expect, keys, options, expected):
    expect(HF, keys, options, expected)


@pytest.mark.parametrize(
    ("version", "expected"),
    [
        pytest.param("4.46.3", {"total_steps": 375, "warmup": 38}, id="4.46"),
        pytest.param("5.27.0.dev0", {"total_steps": 378, "finding": "key-removed"}, id="5.27"),
        pytest.param(None, {"error": "is not installed"}, id="absent"),
    ],
)
def test_the_installed_version(expect, monkeypatch, version, expected):
    def installed(package):
        if package != "transformers" or not version:
            raise metadata.PackageNotFoundError(package)
        return version

    monkeypatch.setattr(metadata, "version", installed)
    find_trainer.cache_clear()
    expect(HF, {}, "--N 1001 --trainer hf@installed", expected)
    find_trainer.cache_clear()


def scheduler(name, **kwargs):
    return {"lr_scheduler_type": name, "lr_scheduler_kwargs": kwargs or None}


@cases(
    case("floor as a share", MIN_LR, lrs={5: 1e-5, 55: 1.1e-5, 100: 2e-6}),
    case("--min-lr replaces it", MIN_LR, "--min-lr 1e-5", lrs={100: 1e-5}),
    case("--sched keeps it", MIN_LR, "--sched linear", lrs={100: 2e-6}),
    case("kwargs as JSON", MIN_LR | {"lr_scheduler_kwargs": '{"min_lr": 1e-6}'}, lrs={100: 1e-6}),
    case(
        "two floors",
        scheduler("cosine_with_min_lr", min_lr=1e-6, min_lr_rate=0.1),
        curve_error="min_lr",
    ),
    case("a floor it does not take", scheduler("linear", min_lr=1e-6), curve_error="min_lr"),
    case("ignored kwargs", scheduler("constant_with_warmup", power=2), lrs={5: 1e-5, 99: 2e-5}),
    case("kwargs", scheduler("polynomial", power=2, lr_end=0), lrs={55: 5e-6}),
    case(
        "constant", scheduler("constant"), finding=("warmup-ignored", "type: constant_with_warmup")
    ),
    case("long warmup", "warmup_ratio: 0.5", finding=("warmup-dominates", "warmup_ratio: 0.1")),
    case("misspelt", scheduler("cosinus"), curve_error=("lr_scheduler_type", "cosine")),
    case(
        "plateau",
        scheduler("reduce_lr_on_plateau"),
        total_steps=100,
        warmup=None,
        curve_error="loss",
    ),
    case(
        "a quoted floor",
        "lr_scheduler_type: cosine_with_min_lr, lr_scheduler_kwargs: {min_lr: '1e-6'}",
        lrs={100: 1e-6},
    ),
    case(
        "a quoted argument",
        "lr_scheduler_type: polynomial, lr_scheduler_kwargs: {lr_end: '1e-6'}",
        lrs={100: 1e-6},
    ),
)
def test_schedules(expect, keys, options, expected):
    expect(HF | {"num_train_epochs": None, "max_steps": 100}, keys, options, expected)


def test_explain_says_where_each_value_came_from(run, write):
    text = " ".join(
        run(f"plan {write('c.yaml', 'num_train_epochs: 2')} --N 99 --explain").out.split()
    )
    assert "--N 99 option" in text
    assert "--E 2 num_train_epochs in c.yaml" in text
    assert "--B 8 transformers's default for per_device_train_batch_size" in text


@pytest.mark.parametrize(("ratio", "is_moved"), [(0, False), (0.1, True)])
def test_a_removed_ratio_is_moved_only_if_it_gave_a_warmup(run, write, ratio, is_moved):
    config = write("c.yaml", f"per_device_train_batch_size: 4\nwarmup_ratio: {ratio}")
    (finding,) = run(f"check {config} --N 1000 --trainer hf@5.27 --json").json["findings"]
    assert (finding["code"], "warmup_steps" in finding["fix"]) == ("key-removed", is_moved)
