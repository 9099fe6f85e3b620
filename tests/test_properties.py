import csv
import io
import math
import os
import shutil
import subprocess
from fractions import Fraction
from random import Random

import pytest
import yaml
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import warmup_cli
from tests.command import run_in_process as run
from tests.command import scheduled_run
from tests.real.calls import CALLS
from tests.real.dice import Dice, Made
from warmup_cli.frameworks.registry import TRAINERS
from warmup_cli.schedules import own

small = st.integers(1, 64)
CLOCKS = [
    {},
    {"interval": "epoch"},
    {"interval": "fraction"},
    {"trainer": "accelerate", "world_size": 3},
    {"trainer": "wenet"},
    {"trainer": "deepspeed", "accum": 2, "interval": "epoch"},
]


def every_call(seed):
    dice = Dice(Random(seed))
    calls = [repr(Made(*item)) for draw in CALLS.values() for item in draw(dice).items()]
    return dice, [*calls, *(spec.name for spec in own.LIBRARY.specs), "sgdr(3, 1.3, 0.9)"]


@given(st.integers(1, 10**15), small, small, small, small)
def test_the_default_rule_uses_each_sample_once_an_epoch(samples, batch, accum, world, epochs):
    plan = warmup_cli.plan(
        samples=samples, batch=batch, accum=accum, world_size=world, epochs=epochs
    )
    steps = math.ceil(Fraction(samples, batch * accum * world))
    assert (plan.opt_steps_per_epoch, plan.total_steps) == (steps, steps * epochs)
    assert 0 <= plan.warmup <= min(20000, plan.total_steps - 1)


@given(st.sampled_from(list(TRAINERS)), st.integers(10**6, 10**9), small, small, small, small)
def test_trainers_differ_by_at_most_a_step_an_epoch(trainer, samples, batch, accum, world, epochs):
    options = {
        "samples": samples,
        "batch": batch,
        "accum": accum,
        "world_size": world,
        "epochs": epochs,
    }
    plan = warmup_cli.plan(trainer=trainer, **options)
    assert abs(plan.total_steps - Fraction(samples * epochs, plan.global_batch)) <= epochs
    assert (
        warmup_cli.plan(trainer=trainer, drop_last=True, **options).total_steps <= plan.total_steps
    )


@given(st.integers(1, 10**15), small, st.integers(1, 8192))
def test_a_token_budget_is_met_by_the_last_step(tokens, batch, seq_len):
    plan = warmup_cli.plan(tokens=tokens, batch=batch, seq_len=seq_len)
    assert plan.total_tokens - batch * seq_len < tokens <= plan.total_tokens


@pytest.mark.parametrize("seed", range(24))
def test_every_schedule_gives_one_lr_however_a_step_is_asked_for(seed):
    dice, calls = every_call(seed)
    options = {
        "iters_per_epoch": 7,
        "steps": dice.length,
        "lr": dice.lr,
        **CLOCKS[seed % len(CLOCKS)],
    }
    checked = 0
    for call in calls:
        try:
            scheduled = scheduled_run(call, **options)
        except warmup_cli.InputError:  # the dice also draw what the real scheduler refuses
            continue
        timeline, steps = scheduled.timeline, range(dice.length)
        one_by_one = [timeline.lr(step) for step in steps]
        assert all(map(math.isfinite, one_by_one)), call
        assert timeline.lrs(steps) == one_by_one, call
        assert timeline.lrs(steps[2::5]) == one_by_one[2::5], call
        again = warmup_cli.schedule(repr(scheduled.bound), **options)
        assert [again(float(step)) for step in steps] == one_by_one, call
        checked += 1
    assert checked > 35


@pytest.mark.parametrize("seed", range(10))
def test_the_highest_lr_is_found_without_walking_the_steps(seed):
    dice, calls = every_call(seed)
    checked = 0
    for call in calls:
        try:
            timeline = scheduled_run(call, steps=dice.length, lr=dice.lr).timeline
        except warmup_cli.InputError:
            continue
        walked = max(map(timeline.noiseless, range(dice.length)))
        assert timeline.highest(0, dice.length - 1) == pytest.approx(walked, rel=1e-9), call
        checked += 1
    assert checked > 35


@pytest.mark.parametrize(
    "sched",
    [
        "wsd",
        "sgdr",
        "exponential",
        "hf.cosine_with_min_lr",
        "timm.CosineLRScheduler",
        "deepspeed.WarmupCosineLR",
    ],
)
def test_sched_in_the_json_gives_the_same_curve_with_the_same_options(sched):
    line = "curve --N 999 --B 4 --E 30 --warmup 2ep --lr 0.3 --min-lr 0.007 --json --sched"
    first = run(line, sched).json
    assert run(line, first["curves"][0]["sched"]).json == first


@settings(max_examples=15)
@given(st.integers(1, 10**17), small, st.floats(1e-30, 1e17))
def test_each_machine_format_is_read_back_by_its_real_reader(samples, batch, lr):
    assume(shutil.which("bash"))
    line = f"plan --N {samples} --B {batch} --E 2.5 --lr {lr!r}"
    plan = run(f"{line} --json").json
    del plan["findings"]
    assert plan["lr"] == lr
    assert yaml.safe_load(run(f"{line} --format yaml").out) == plan

    texts = {field: "" if value is None else str(value) for field, value in plan.items()}
    assert list(csv.DictReader(io.StringIO(run(f"{line} --format csv").out))) == [texts]
    script = 'eval "$1"; ' + "; ".join(f'echo "${field.upper()}"' for field in plan)
    shell = ["bash", "-ec", script, "bash", run(f"{line} --format env").out]
    assert subprocess.check_output(
        shell, text=True, env={"PATH": os.environ["PATH"]}
    ).splitlines() == list(texts.values())
