import copy
import pickle

import pytest

import warmup_cli
from warmup_cli.core.settings import OPTIONS


def test_suggest_warmup():
    assert warmup_cli.suggest_warmup(403733, 16, 8, 120, W=4) == {
        "iters_per_epoch": 6309,
        "opt_steps_per_epoch": 789,
        "total_steps": 94680,
        "warmup": 4734,
    }
    assert warmup_cli.suggest_warmup(N=50, B=1, A=1, E=1.1)["total_steps"] == 55


@pytest.mark.parametrize(
    "samples", [0, -1, 1.5, float("nan"), True, "many", 10**5000], ids=range(7)
)
def test_bad_values_raise_a_value_error(samples):
    with pytest.raises(ValueError, match="--N"):
        warmup_cli.suggest_warmup(samples, 1, 1, 1)


def test_the_api_takes_every_option_and_no_other():
    assert warmup_cli.Options.__annotations__.keys() == OPTIONS.keys()
    with pytest.raises(TypeError, match="epochs"):
        warmup_cli.plan(epoch=3)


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
