"""Logs are made here by the formulas of transformers, apart from the product's code."""

import json
import math
import re

import pytest

PLAN = "--steps 1000 --lr 2e-5 --warmup 100 --sched linear"


def linear(tick, peak=2e-5, warmup=100, total=1000):
    return peak * (tick / warmup if tick < warmup else max(0, total - tick) / (total - warmup))


def cosine(tick):
    return linear(tick) if tick < 100 else 1e-5 * (1 + math.cos(math.pi * (tick - 100) / 900))


@pytest.fixture
def log(write):
    def log(lr_at, every=10, last=1000, total=1000, lag=lambda step: 1):
        history = [
            {"step": k, "learning_rate": lr_at(max(0, k - lag(k)))}
            for k in range(every, last + 1, every)
        ]
        state = {
            "max_steps": total,
            "num_train_epochs": 2**63 - 1,
            "log_history": [*history, {"eval_loss": 1}],
        }
        return "--log " + write("state.json", json.dumps(state))

    return log


@pytest.mark.parametrize(
    "lag", [lambda k: 0, lambda k: 1, lambda k: 2 + k // 300], ids=["0", "1", "growing"]
)
@pytest.mark.parametrize("every", [1, 25])
def test_a_faithful_run(run, log, lag, every):
    result = run(f"check {PLAN} --json {log(linear, every, lag=lag)}")
    assert result.codes == []
    assert (result.json["log"]["points"], result.json["log"]["followed"]) == (1000 // every, True)


@pytest.mark.parametrize(
    ("lr_at", "words"),
    [
        (lambda t: linear(t, warmup=101), "warmup of 101 steps, not 100"),
        (lambda t: linear(t, peak=5e-5), "peak of 5e-05"),
        (lambda t: linear(t, total=1300), "length of 1,300 steps"),
        (lambda t: linear(2 * t), "2 times too fast"),
        (
            lambda t: linear(t, total=500),
            "length of 500 steps, not 1,000. The run itself has 1,000",
        ),
        (lambda t: linear(2 * t, 3e-5, 37), "peak of 3e-05.*warmup of 37.*2 times too fast"),
        (lambda t: linear(t % 500), "started over after step 500"),
        (lambda t: 0.0, "never left 0"),
        (lambda t: linear(t // 4), "once in 4 updates"),
        (lambda t: linear(min(t, 100)), "no decay"),
        (cosine, "cosine schedule"),
        (
            lambda t: linear(t, warmup=4000, total=9000),
            "a warmup of 4,000 steps at the planned peak",
        ),
        (lambda t: linear(t) * (1 + (t == 499)), "At step 500 .*cannot be told"),
    ],
    ids=lambda value: "log" if callable(value) else None,
)
def test_the_cause_of_a_mismatch(run, log, lr_at, words):
    result = run(f"check {PLAN} --json {log(lr_at)}")
    assert (result.code, result.codes) == (1, ["log-mismatch"])
    assert re.search(words, result.json["findings"][0]["message"])


def test_a_floor_as_the_cause(run, log):
    logged = log(lambda t: cosine(t) if t < 100 else 2e-6 + 0.9 * cosine(t))
    assert "--min-lr 2.0e-06" in run(f"check {PLAN.replace('linear', 'cosine')} {logged}").out


def test_one_wrong_point_deep_in_a_long_log(run, log):
    logged = log(lambda t: linear(t, total=5000) * (1 + (t == 4321)), 1, 5000, 5000)
    assert "At step 4,322 " in run(f"check {PLAN.replace('1000', '5000')} {logged}").out


def test_a_log_alone_is_judged_by_its_own_curve(run, log):
    assert run(f"check --strict {log(cosine)}").out.startswith(
        "All is well: 1,000 steps, warmup 100"
    )
    (finding,) = run(f"check --json {log(lambda t: linear(2 * t, warmup=37))}").json["findings"]
    assert finding["code"] == "ends-early"
    assert "step 500 of 1,000" in finding["message"]
    assert "stepped 2 times an update" in finding["fix"]
    assert run(f"check --json {log(lambda t: cosine(2 * t))}").codes == ["rebounds"]
    run(f"check {log(linear, last=50)}").refused("--lr, --warmup and --sched")


def test_another_length_is_caught_before_the_decay_shows_it(run, log):
    assert run(f"check {PLAN} --json {log(linear, last=50, total=2000)}").codes == ["log-mismatch"]


def test_another_version_of_the_trainer_is_offered(run, log):
    options = "--trainer hf --N 2001 --B 1 --A 2 --E 1 --lr 2e-5 --warmup 100 --sched linear"
    assert "--trainer hf-legacy" in run(f"check {options} {log(linear, lag=lambda k: 0)}").out


@pytest.mark.parametrize("last", [0, 10, 20])
def test_too_few_points_to_tell(run, log, last):
    result = run(f"check {PLAN} {log(linear, last=last)}")
    assert result.code == 0
    assert "too few" in result.out
    assert "All is well" not in result.out


def test_the_log_supplies_the_length_that_a_config_hides(run, log, write):
    write("c.yaml", "num_train_epochs: 1\npacking: true\nlearning_rate: 2e-5\nwarmup_ratio: 0.1")
    assert run(f"check c.yaml {log(linear, last=400)}").out.startswith("All is well: 1,000 steps")


def test_curve_shows_the_log_beside_the_plan(run, log):
    logged = log(linear)
    assert run(f"curve {PLAN} {logged} --at 49,50 --format csv").out.splitlines() == [
        "step,lr,logged",
        f"49,{linear(49)},",
        f"50,1e-05,{linear(49)}",
    ]
    assert run(f"curve {PLAN} {logged} --format spark").out.splitlines()[1].startswith("logged")


@pytest.mark.parametrize(
    ("content", "mention"),
    [
        ("{}", "log_history"),
        ('{"log_history": [3]}', "log_history"),
        ('{"log_history": [{"step": 1, "learning_rate": NaN}]}', "learning_rate at step 1"),
        ('{"log_history": [{"learning_rate": 0.1}]}', "step"),
        ('{"log_history": [{"step": 1', "line 1"),
    ],
)
def test_a_broken_log(run, write, content, mention):
    run(f"check {PLAN} --log {write('state.json', content)}").refused("state.json", mention)
