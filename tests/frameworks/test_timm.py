"""timm's args.yaml. On 1000 rows, a batch of 100 makes 10 steps an epoch."""

import math

import pytest
import yaml

from tests.frameworks.cases import HIDDEN, NOT_READ, case, cases
from tests.frameworks.configs import (
    TIMM,
)

BASE = TIMM | {"batch_size": 100, "lr_base_size": 400}


@cases(
    case("the last batch is dropped", "batch_size: 64", "--W 2", total_steps=700, warmup=35),
    case("defaults", "batch_size: null, epochs: null", N=1279, total_steps=2700, warmup=45),
    case("accumulation", "grad_accum_steps: 3", total_steps=400),
    case("cooldown", "cooldown_epochs: 20", "--E 60", total_steps=800, note="add 20 epochs to 60"),
    case("cooldown and prefix", "cooldown_epochs: 10, warmup_prefix: true", total_steps=1150),
    case(
        "step has no cooldown", "sched: step, cooldown_epochs: 20", total_steps=1000, no_note="add"
    ),
    case("tanh has", "sched: tanh, cooldown_epochs: 20", total_steps=1200),
    case("wsd has, but no cycles", "sched: wsd, cooldown_epochs: 9, lr_cycle_limit: 2", epochs=109),
    case("rsqrt with a prefix", "sched: rsqrt, warmup_prefix: true", epochs=105),
    case("cycles", "lr_cycle_limit: 3, lr_cycle_mul: 2", epochs=700),
    case("cycles on updates", "lr_cycle_limit: 3, sched_on_updates: true", epochs=300),
    case(
        "half an epoch is lost",
        "lr_cycle_limit: 2, lr_cycle_mul: 1.125, sched_on_updates: true",
        epochs=212,
    ),
    case("a share is of the stated epochs", "cooldown_epochs: 10", "--warmup 4%", warmup=40),
    case("a prefix of whole epochs", "warmup_prefix: true", "--warmup 21", epochs=103),
    case("steps are final", "cooldown_epochs: 10", "--steps 500", total_steps=500),
    case("no N", N=None, error="--N"),
    case("a slice", "train_split: 'train[:50%]'", total_steps=500),
    # Each process gets N // 256 * 256 // W rows.
    case("repeats", "aug_repeats: 3, batch_size: 1", "--W 2", N=1023, iters_per_epoch=384),
    case(
        "repeats, at a multiple",
        "aug_repeats: 3, batch_size: 1",
        "--W 2",
        N=1024,
        iters_per_epoch=512,
    ),
    case("repeats, uneven", "aug_repeats: 3, batch_size: 1", "--W 5", iters_per_epoch=153),
    case("no repeats", "aug_repeats: 0, batch_size: 1", "--W 3", iters_per_epoch=334),
    case("a stream", "dataset: wds/mine", error=HIDDEN),
    case("a folder", "dataset: hfds/mine", total_steps=1000),
    case("naflex", "naflex_loader: true", error=HIDDEN),
    case("several sizes", "train_img_sizes: [128, 224]", error=NOT_READ),
    case("start_epoch", "start_epoch: 3", note="skips the first epochs"),
    case("resume", "resume: last.pth", note="the plan is of the whole run"),
    case("layer decay", "layer_decay: 0.7", note="lowers the LR"),
)
def test_counts(expect, keys, options, expected):
    expect(BASE, keys, options, expected)


@cases(
    case("linear", "grad_accum_steps: 3", "--W 2", lr=0.15),
    case("default base size", "lr_base_size: null, batch_size: 64", lr=0.025),
    case("root for adam", "opt: AdamW, lr_base: 0.002", lr=0.001),
    case("root for lamb", "opt: lamb", lr=0.05),
    case("stated rule", "opt: adamw, lr_base_scale: linear", lr=0.025),
    case("lr is not scaled", "lr: 0.3", "--W 2", lr=0.3),
    case("lr 0 is unset", "lr: 0", lr=0.025),
)
def test_peak(expect, keys, options, expected):
    expect(BASE, keys, options, expected)


OF_0_4 = "log_interval: 50, lr_cycle_mul: 1, lr_cycle_limit: 2, decay_rate: 0.3"


@cases(
    case("warmup by epochs", "warmup_epochs: 2", lrs={9: 1e-5, 10: 0.500005}),
    case("cosine by epochs", "min_lr: 0.2", lrs={500: 0.6, 509: 0.6}),
    case("cosine by updates", "sched_on_updates: true", N=900, lrs={300: 0.75}),
    case("prefix", "warmup_epochs: 4, warmup_prefix: true", lrs={40: 1, 540: 0.5}),
    case(
        "prefix on updates",
        "warmup_epochs: 4, warmup_prefix: true, sched_on_updates: true",
        lrs={20: 0.500005, 540: 0.5},
    ),
    case("restart", "lr_cycle_limit: 2", lrs={1000: 0.5}),
    case("restart in 0.4", OF_0_4, lrs={1000: 0.3}),
    case("restart since", f"{OF_0_4}, lr_cycle_decay: 0.4", lrs={1000: 0.4}),
    case("poly", "sched: poly, decay_rate: 2", lrs={500: 0.25}),
    case("tanh", "sched: tanh, lr_k_decay: 2", lrs={700: 0.5, 800: (1 - math.tanh(1)) / 2}),
    case(
        "tanh's warmup aims at its decay",
        "sched: tanh, warmup_epochs: 70, warmup_lr: 0",
        lrs={350: 0.25, 700: 0.5},
    ),
    case("tanh in 0.4", f"sched: tanh, {OF_0_4}", curve_error="0.4's tanh"),
    case("wsd", "sched: wsd", lrs={800: 1, 850: 0.5}),
    case(
        "wsd's share leaves out the warmup", "sched: wsd, warmup_epochs: 20", lrs={840: 1, 880: 0.5}
    ),
    case(
        "wsd after a prefix",
        "sched: wsd, warmup_epochs: 20, warmup_prefix: true",
        lrs={1000: 1, 1050: 0.5},
    ),
    case(
        "wsd by updates",
        "sched: wsd, decay_epochs: 2.5, lr_decay_fn: linear, min_lr: 0.5, sched_on_updates: true",
        lrs={975: 1, 980: 0.9},
    ),
    case("rsqrt", "sched: rsqrt, warmup_epochs: 10", lrs={400: 0.5, 900: 10 / 18 / 3}),
    case(
        "rsqrt's timescale is in epochs",
        "sched: rsqrt, lr_stable_timescale: 2, sched_on_updates: true",
        lrs={60: 0.5},
    ),
    case(
        "wsd with part of an epoch",
        "sched: wsd, warmup_epochs: 0.5, sched_on_updates: true",
        curve_error="not whole",
    ),
    case("rsqrt without one", "sched: rsqrt", curve_error="stable_timescale"),
    case("too long a decay", "sched: wsd, decay_epochs: 101", curve_error="refuses decay_epochs"),
    case(
        "an unknown decay", "sched: wsd, lr_decay_fn: cosin", curve_error=("lr_decay_fn", "cosine")
    ),
    case(
        "rsqrt meets its floor",
        "sched: rsqrt, warmup_epochs: 1, min_lr: 0.5",
        finding=("ends-early", "step 40 ", "min_lr: 0"),
    ),
    case("step", "sched: step", lrs={899: 1, 900: 0.1}),
    case(
        "step by updates",
        "sched: step, decay_epochs: 2.5, sched_on_updates: true",
        lrs={24: 1, 25: 0.1},
    ),
    case(
        "multistep drops an epoch early",
        "sched: multistep, epochs: 300",
        lrs={889: 1, 890: 0.1, 1790: 0.01, 2690: 0.001},
    ),
    case("constant", "sched: constant, warmup_epochs: 2, warmup_lr: 0", lrs={10: 0.5, 999: 1}),
    case("none", "sched: none, warmup_epochs: 2", lrs={0: 1, 999: 1}, warmup=0),
    case("plateau", "sched: plateau", total_steps=1000, curve_error="loss"),
    case("misspelt", "sched: cosin", curve_error=("timm has no sched", "cosine")),
    case(
        "a jump",
        "warmup_epochs: 30, cooldown_epochs: 60",
        finding=("jump-after-warmup", "warmup_prefix: true"),
    ),
)
def test_schedules(expect, keys, options, expected):
    expect(BASE | {"lr": 1, "warmup_epochs": 0}, keys, options, expected)


@cases(
    case("tanh", "sched: tanh", printed="sched: tanh, epochs: 100"),
    case(
        "wsd", "sched: wsd, decay_epochs: 90", printed="sched: wsd, epochs: 100, decay_epochs: 90"
    ),
    case("rsqrt", "sched: rsqrt", printed="sched: rsqrt, decay_epochs: 19, lr_decay_fn: null"),
    case(
        "our own wsd",
        "",
        "--sched wsd",
        printed="sched: wsd, decay_epochs: 20, lr_decay_fn: linear, sched_on_updates: true",
    ),
)
def test_printed_keys(expect, keys, options, expected):
    expect(BASE, keys, options, expected)


@cases(
    case(
        "wsd fills the run", "", "--sched 'WSDLRScheduler(decay_t=40, warmup_t=9)'", lrs={700: 0.5}
    ),
    case("its decay must fit", "", "--sched 'WSDLRScheduler(10, 11)'", error="decay_t"),
    case("tanh's bounds", "", "--sched 'TanhLRScheduler(lb=3)'", error="lb must be below ub"),
    case(
        "wsd's length leaves out the warmup",
        "",
        "--sched 'WSDLRScheduler(50, 10, warmup_t=10)'",
        finding=("ends-early", "t_initial=90"),
    ),
)
def test_pasted_calls(expect, keys, options, expected):
    expect({}, keys, f"{options} --B 100 --E 100 --lr 1", expected)


@pytest.mark.parametrize(
    ("keys", "span"),
    [
        pytest.param({"lr_noise": [0.25, 0.5]}, "[25, 50]", id="between two shares"),
        pytest.param({"lr_noise": [0.25], "sched_on_updates": True}, "250", id="from one on"),
    ],
)
def test_noise_is_in_shares_of_the_run(run, write, keys, span):
    def lrs(arguments):
        return run(f"curve {arguments} --N 1000 --json").json["curves"][0]["lr"]

    config = write("c.yaml", yaml.safe_dump(BASE | {"lr": 1, "warmup_epochs": 0} | keys))
    clock = "1000, t_in_epochs=False" if "sched_on_updates" in keys else "100"
    call = f"CosineLRScheduler({clock}, noise_range_t={span}, noise_pct=0.67, noise_seed=42)"
    assert lrs(config) == lrs(f"--B 100 --E 100 --lr 1 --warmup 0 --sched 'timm.{call}'")


def test_a_bad_value_that_the_plan_does_not_need_does_not_stop_its_explanation(run, write):
    write("c.yaml", "lr_base_size: 0.5\nlearning_rate: 0.1")
    result = run("plan c.yaml --steps 100 --explain")
    assert (result.code, "Formulas" in result.out) == (0, True)
