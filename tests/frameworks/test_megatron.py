"""Megatron, whose scheduler counts samples."""

import pytest

from tests.frameworks.cases import case, cases

RUN = "--trainer megatron --B 2 --A 4 --lr 1"


def decaying_over(samples):
    return f"--sched \"OptimizerParamScheduler(lr_decay_steps={samples}, lr_decay_style='linear')\""


@cases(
    case("samples are one stream", "", f"{RUN} --E 3", N=1001, total_steps=375),
    case(
        "ticks are samples",
        "",
        f"{RUN} --steps 100 --warmup 5",
        scheduler_steps=800,
        scheduler_warmup=40,
    ),
    case("a share is not rounded", "", f"{RUN} --steps 100 --warmup 2.5%", scheduler_warmup=20),
    case(
        "a share is of the decay",
        "",
        f"{RUN} --steps 100 --warmup 10% {decaying_over(400)}",
        lrs={1: 0.2, 5: 1, 23: 0.6, 50: 0},
    ),
    case(
        "and may end inside a step",
        "",
        f"{RUN} --steps 100 --warmup 5% {decaying_over(400)}",
        lrs={2: 0.8, 12: 0.8},
    ),
)
def test_counts(expect, keys, options, expected):
    expect({}, keys, options, expected)


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        pytest.param(
            "--sched linear --warmup 5", "--lr-warmup-iters 5 --lr-decay-style linear", id="linear"
        ),
        pytest.param(
            "--sched cosine --warmup 5 --min-lr 0.1",
            "--lr-warmup-iters 5 --lr-decay-style cosine --min-lr 0.1",
            id="floor",
        ),
        pytest.param(
            f"{decaying_over(720)} --warmup 5",
            "--lr-warmup-iters 5 --lr-decay-style linear --lr-decay-iters 90",
            id="short decay",
        ),
        pytest.param(
            f"{decaying_over(800)} --warmup 2.5%",
            "--lr-warmup-fraction 0.025 --lr-decay-style linear",
            id="share",
        ),
        pytest.param(
            "--sched \"wsd(shape='1-sqrt')\" --warmup 5",
            "--lr-warmup-iters 5 --lr-decay-style WSD --lr-wsd-decay-iters 20"
            " --lr-wsd-decay-style minus_sqrt",
            id="wsd",
        ),
    ],
)
def test_flags(run, options, flags):
    result = run(f"plan {RUN} --steps 100 {options} --format config")
    printed = " ".join(result.out.replace("\\", "").split())
    assert printed.startswith("--micro-batch-size 2 --global-batch-size 8 --train-iters 100 --lr 1")
    assert printed[printed.index("--lr-warmup") :] == flags
    assert "nearest" not in result.err


def test_the_accumulation_is_explained_without_a_dataset(run):
    text = run("plan --trainer megatron --steps 9 --B 2 --global-batch 8 --explain").out
    (line,) = [line for line in text.splitlines() if "G / (B * W)" in line]
    assert line.split()[-1] == "4"
