"""Keras's traps, and how `fit()` counts. The recordings hold the ordinary curves."""

import math

import pytest

import warmup_cli
from tests.frameworks.cases import case, cases

FIT = "--trainer keras --N 3200 --B 32 --E 10"


def call(name, sched, options="--steps 1000", **expected):
    return case(name, "", f"--sched '{sched}' {options}", N=None, **expected)


@cases(
    call(
        "the cosine starts after the warmup",
        "tf.keras.optimizers.schedules.CosineDecay(0.01, 900, 0.1, warmup_target=0.2,"
        " warmup_steps=100)",
        lrs={0: 0.01, 100: 0.2, 550: 0.11, 1000: 0.02},
        lr=0.2,
        warmup=100,
    ),
    call(
        "the options fill a warmup",
        "keras.CosineDecay",
        "--steps 1000 --lr 0.2 --warmup 100 --min-lr 0.02",
        lrs={0: 0, 100: 0.2, 550: 0.11, 1000: 0.02},
    ),
    call("or only a decay", "CosineDecay", "--steps 1000 --lr 0.2", lrs={0: 0.2, 500: 0.1}),
    call(
        "a warmup without a target",
        "keras.CosineDecay(0.2, 1000, warmup_steps=100)",
        lrs={0: 0.2},
        lr=0.2,
        warmup=0,
        finding="warmup-ignored",
    ),
    call("and from zero", "keras.CosineDecay(0.0, 900, warmup_steps=100)", error="0 throughout"),
    call(
        "an integer zero",
        "keras.CosineDecay(0, 900, warmup_target=0.2, warmup_steps=100)",
        lrs={50: 0, 100: 0, 500: 0},
        finding=("ends-early", "an integer 0", "0.0"),
    ),
    call("another integer", "keras.ExponentialDecay(1, 100, 0.9)", error="write 1.0"),
    call("but not an option", "keras.CosineDecay", "--steps 1000 --lr 1", lrs={500: 0.5}),
    call(
        "a polynomial below its default end",
        "keras.PolynomialDecay(2e-5, 1000)",
        lrs={500: 6e-5},
        finding=("decay-unfinished", "end_learning_rate="),
    ),
    call("one that warms up", "keras.PolynomialDecay(0.0, 100, 0.2)", warmup=100, lr=0.2),
    call(
        "again and again",
        "keras.PolynomialDecay(0.0, 100, 0.2, cycle=True)",
        lrs={50: 0.1, 100: 0.2, 150: 0.15},
        warmup=100,
    ),
    call(
        "one that cycles",
        "keras.PolynomialDecay(0.2, 100, 0.0, cycle=True)",
        lrs={100: 0, 101: 0.099, 200: 0},
    ),
    call(
        "the old value holds at a boundary",
        "keras.PiecewiseConstantDecay([300], [0.2, 0.02])",
        lrs={300: 0.2, 301: 0.02},
        lr=0.2,
    ),
    call(
        "boundaries in epochs",
        "keras.PiecewiseConstantDecay([3, 6], [0.2, 0.02, 0.002])",
        FIT,
        finding=("ends-early", "boundaries=[300, 600]"),
    ),
    call("unsorted", "keras.PiecewiseConstantDecay([6, 3], [0.3, 0.2, 0.1])", error="decrease"),
    call("too few values", "keras.PiecewiseConstantDecay([6], [0.3])", error="one value more"),
    call("cycles that run out", "keras.CosineDecayRestarts(0.2, 100, 0.5)", error="step 200"),
    call(
        "a long period loses no precision",
        "keras.ExponentialDecay(0.2, 10**12, 0.25)",
        f"--steps {10**12}",
        lrs={5 * 10**11: 0.1},
    ),
    call(
        "a schedule counts batches",
        "keras.PolynomialDecay(1.0, 33, 0.0)",
        "--trainer keras --N 101 --B 10 --A 4 --E 3",
        lrs={0: 30 / 33, 2: 22 / 33, 7: 2 / 33},
        iters_per_epoch=11,
        total_steps=8,
    ),
    call(
        "so one sized in steps ends early",
        "keras.CosineDecay(0.0, 225, warmup_target=0.2, warmup_steps=25)",
        f"{FIT} --A 4",
        finding=("ends-early", "decay_steps=900 and warmup_steps=100"),
    ),
    call(
        "a step has the LR of its last batch",
        "keras.PolynomialDecay(1.0, 100, 0.0)",
        "--trainer keras --steps 9 --A 4",
        lrs={0: 0.97, 2: 0.89},
    ),
    call(
        "by epochs, the accumulation does not count",
        "keras.PolynomialDecay(1.0, 100, 0.0)",
        "--trainer keras --iters-per-epoch 8 --E 3 --A 4 --interval epoch",
        lrs={1: 1.0, 2: 0.99},
    ),
    call("there is no max_steps", "cosine", f"{FIT} --steps 9", error="no max_steps"),
    call("several devices", "cosine", f"{FIT} --W 2", total_steps=500, note="one device"),
)
def test_keras(expect, keys, options, expected):
    expect({}, keys, options, expected)


def test_restarts_in_a_long_run():
    schedule = warmup_cli.schedule("keras.CosineDecayRestarts(0.2, 10, 1.0)", steps=10**12)
    assert schedule(10**12 - 8) == pytest.approx(0.1 * (1 + math.cos(0.2 * math.pi)), abs=1e-5)


def test_its_own_schedule_is_printed_as_a_call(run):
    printed = run(f"plan {FIT} --A 4 --lr 0.2 --warmup 10 --sched CosineDecay --format config").out
    assert printed.splitlines()[1:5] == [
        "batch_size = 32",
        "gradient_accumulation_steps = 4",
        "epochs = 10",
        "learning_rate = keras.optimizers.schedules.CosineDecay(initial_learning_rate=0.0,"
        " decay_steps=960, warmup_target=0.2, warmup_steps=40)",
    ]


@pytest.mark.parametrize("sched", ["cosine", "torch.CosineAnnealingLR"])
def test_any_other_is_printed_as_a_table(run, sched):
    printed = run(f"plan {FIT} --lr 0.2 --sched {sched} --format config").out
    assert "LearningRateSchedule" in printed
    assert "lr_scheduler" not in printed
    assert "gradient_accumulation_steps" not in printed  # Keras refuses 1
