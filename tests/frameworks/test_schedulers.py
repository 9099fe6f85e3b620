"""What the recordings do not reach: defaults, edges, and the fixes for common slips."""

import math

import pytest

import warmup_cli
from tests.frameworks.cases import case, cases


def call(name, sched, options="--steps 100 --warmup 0", **expected):
    return case(name, "", f"--lr 1 --sched '{sched}' {options}", N=None, **expected)


NOISY = "timm.CosineLRScheduler(100, t_in_epochs=False, noise_range_t=99"
SHRINKING = "timm.CosineLRScheduler(10, cycle_mul=0.5, cycle_limit=9, t_in_epochs=False)"
# torch's last step is 8/7 of the way down a cosine to 4e-6.
SPENT = 4e-6 + (1 - 4e-6) * (1 + math.cos(8 / 7 * math.pi)) / 2


@cases(
    call(
        "inverse root without a warmup",
        "hf.inverse_sqrt",
        "--steps 40k --warmup 0",
        lrs={30000: 0.5},
    ),
    call("a whole wave", "hf.cosine(num_cycles=1)", finding=("rebounds", "num_cycles=0.5")),
    call("one cycle by default", "hf.cosine_with_restarts", lrs={50: 0.5}),
    call(
        "half a restart",
        "hf.cosine_with_restarts(0, 100, num_cycles=2.5)",
        "--steps 90",
        finding=("decay-unfinished", "num_cycles=3"),
    ),
    call("shrinking cycles", SHRINKING, "--steps 20 --warmup 0", lrs={5: 0.5, 10: 1}),
    call("which run out", SHRINKING, "--steps 21", curve_error="the log of 0"),
    call(
        "accelerate holds a spent cycle",
        "OneCycleLR(total_steps=10, pct_start=0.3)",
        "--steps 20 --trainer accelerate",
        lrs={10: SPENT, 19: SPENT},
    ),
    call("noise that is never drawn", f"{NOISY}, noise_pct=0.0009)", curve_error="of noise_std"),
    call("the narrowest noise", f"{NOISY}, noise_pct=0.001)", lrs={0: 1}),
    call(
        "a cycle that only rises",
        "OneCycleLR(total_steps=10, pct_start=1.0)",
        "--steps 11",
        curve_error="raises at step 10",
    ),
)
def test_edges(expect, keys, options, expected):
    expect({}, keys, options, expected)


@pytest.mark.parametrize(
    "name", ["timm.CosineLRScheduler", "timm.PolyLRScheduler", "timm_legacy.CosineLRScheduler"]
)
def test_timms_defaults(name):
    def lrs(arguments):
        sched = f"{name}(9, noise_range_t=1{arguments})"
        return list(map(warmup_cli.schedule(sched, N=20, B=10, E=9, lr=1), range(18)))

    assert lrs("") == lrs(", noise_pct=0.67, noise_std=1.0, noise_seed=42, t_in_epochs=True")


def test_restarts_are_where_the_cycles_meet(run):
    table = run("curve --steps 100 --warmup 0 --sched 'hf.cosine_with_restarts(num_cycles=4)'").out
    assert [line.split()[0] for line in table.splitlines() if "  restart" in line] == [
        "25",
        "50",
        "75",
    ]
