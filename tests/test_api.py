import copy
import json
import pickle

import pytest

import warmup_cli


def test_suggest_warmup():
    assert warmup_cli.suggest_warmup(403733, 16, 8, 120, W=4) == {
        "iters_per_epoch": 6309,
        "opt_steps_per_epoch": 789,
        "total_steps": 94680,
        "warmup": 4734,
    }
    assert warmup_cli.suggest_warmup(N=50, B=1, A=1, E=1.1)["total_steps"] == 55


def test_suggest_warmup_agrees_with_plan():
    suggested = warmup_cli.suggest_warmup(N=52002, B=4, A=8, E=2.5, W=3)
    plan = warmup_cli.plan(N=52002, B=4, A=8, E=2.5, W=3)
    assert suggested == {field: getattr(plan, field) for field in suggested}


@pytest.mark.parametrize(
    "samples",
    [0, -1, 1.5, float("nan"), True, "many", 10**5000],
    ids=["zero", "negative", "fraction", "nan", "bool", "word", "huge"],
)
def test_bad_values_raise_a_value_error(samples):
    with pytest.raises(ValueError, match=r"^N must be"):
        warmup_cli.suggest_warmup(samples, 1, 1, 1)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"samples": 9, "epochs": 1}, "samples needs batch"),
        ({"N": 9, "B": 0}, "B must be"),
        ({"steps": 9, "B": 3, "W": 8, "global_batch": 128}, "not a multiple of B x W"),
        ({"steps": 9, "warmup": "2ep"}, "needs samples and batch, or iters_per_epoch"),
        ({"steps": 9, "sched": "hf.cosine_with_min_lr"}, r"\(or min_lr\)"),
        ({"steps": 9, "sched": "cosine("}, "sched: cannot read"),
        ({"steps": 9, "trainer": "hff"}, "trainer: unknown"),
    ],
)
def test_errors_name_keywords(keywords, message):
    with pytest.raises(warmup_cli.InputError, match=message) as caught:
        warmup_cli.plan(**keywords)
    assert "--" not in str(caught.value)


def test_fixes_name_keywords():
    (finding,) = warmup_cli.check(steps=5000).findings
    assert finding.fix.endswith("use warmup='smooth'")


def test_the_api_takes_no_other_keyword():
    with pytest.raises(TypeError, match="epochs"):
        warmup_cli.plan(epoch=3)
    with pytest.raises(TypeError, match="N and samples"):
        warmup_cli.plan(N=3, samples=3)


CONFIG = """per_device_train_batch_size: 4
num_train_epochs: 2
learning_rate: 0.001
lr_scheduler_type: constant
warmup_steps: 10
"""


def test_each_function_takes_a_config_and_answers_as_its_command(run, write):
    keywords, options = {"config": write("c.yaml", CONFIG), "N": 400}, "c.yaml --N 400"
    assert warmup_cli.plan(**keywords).total_steps == 200
    assert warmup_cli.schedule(**keywords)(0) == 0.001
    (finding,) = warmup_cli.check(**keywords).findings
    assert (finding.code, finding.file, finding.line) == ("warmup-ignored", "c.yaml", 4)
    assert [cell.plan.total_steps for cell in warmup_cli.sweep(**keywords, W=[1, 2])] == [200, 100]
    assert (
        warmup_cli.trainer_config(**keywords).text + "\n"
        == run(f"plan {options} --format config").out
    )
    assert "T = ceil(S * E) = ceil(100 * 2) = 200" in warmup_cli.explain(**keywords)
    curve = warmup_cli.curve("linear", "cosine", **keywords, at=[5, 105])
    assert curve.lrs == {name: pytest.approx([0.0005, 0.0005]) for name in ("linear", "cosine")}


def test_check_compares_a_log(write):
    history = [{"step": k, "learning_rate": 1 - k / 100} for k in (10, 20, 30)]
    log = write("s.json", json.dumps({"max_steps": 100, "log_history": history}))
    assert warmup_cli.check("linear", log=log, lr=1, warmup=0).log.followed is True
    assert warmup_cli.check("cosine", log=log, lr=1, warmup=0).log.followed is False


def test_curve_saves_a_picture(tmp_path):
    warmup_cli.curve(steps=100, plot=tmp_path / "lr.png")
    assert (tmp_path / "lr.png").read_bytes().startswith(b"\x89PNG")


def test_list_schedules():
    assert warmup_cli.list_schedules()["torch.ExponentialLR"] == "lr * gamma^t"


def test_a_schedule_is_an_immutable_callable():
    schedule = warmup_cli.schedule("linear", steps=110, warmup=10, lr=2)
    assert (schedule(5), schedule.factor(60), schedule.lr, schedule.plan.warmup) == (1, 0.5, 2, 10)
    with pytest.raises(AttributeError):
        schedule.lr = 3
    assert vars(schedule) == {}
    assert pickle.loads(pickle.dumps(schedule))(60) == copy.deepcopy(schedule)(60) == 1
    for step in (-1, float("nan")):
        with pytest.raises(warmup_cli.InputError):
            schedule(step)


def test_a_schedule_never_assumes_a_length():
    assert warmup_cli.schedule("CosineAnnealingLR(opt, 100)", lr=1)(50) == pytest.approx(0.5)
    assert warmup_cli.schedule("inverse_sqrt", lr=1, warmup=4000)(16000) == 0.5
    for sched in ("cosine", "hf.linear", "inverse_sqrt"):
        with pytest.raises(warmup_cli.InputError, match="length"):
            warmup_cli.schedule(sched)
