import inspect
import io
import math

import pytest

import warmup_cli
from tests.parity import assert_same_curve
from tests.real import sources
from tests.real.calls import CALLS
from tests.real.dice import Made
from warmup_cli.frameworks.registry import CATALOG
from warmup_cli.schedules.arguments import Role
from warmup_cli.sources.calls import read_call

LIBRARY_SPECS = [spec for spec in CATALOG.every_spec() if not spec.is_own]
pytestmark = pytest.mark.live


def require(library):
    try:
        sources.module(library)
    except sources.Unavailable as reason:
        pytest.skip(str(reason))


@pytest.mark.parametrize("library", CALLS)
def test_curves_on_fresh_arguments(library, random):
    require(library)
    from tests.real.schedulers import FUNCTIONS, cases

    for _ in range(30 if library in FUNCTIONS else 100):  # JAX is slow, a step at a time
        for case in cases(library, random):
            assert_same_curve(case)


@pytest.mark.parametrize(
    "made",
    [
        Made(
            "keras.CosineDecay",
            {"initial_learning_rate": 0, "decay_steps": 9, "warmup_target": 0.1, "warmup_steps": 3},
        ),
        Made("keras.PolynomialDecay", {"initial_learning_rate": 0, "decay_steps": 9}),
    ],
    ids=repr,
)
def test_an_integer_zero_keeps_keras_at_zero(made):
    require("keras")
    real, ours = sources.real(made.name)(**made.arguments), warmup_cli.schedule(repr(made))
    assert [ours(step) for step in range(15)] == [float(real(step)) for step in range(15)]


def test_restarts_keep_the_float_error_of_step_with_an_epoch():
    from tests.real.schedulers import lrs_of

    made = Made("torch.CosineAnnealingWarmRestarts", {"T_0": 1, "T_mult": 3})
    told = warmup_cli.schedule(repr(made), lr=1, iters_per_epoch=2, epochs=200, interval="fraction")
    assert told(242) == lrs_of(made, 1.0, 243, iters=2)[242] == 0
    assert warmup_cli.schedule(repr(made), lr=1)(121) == lrs_of(made, 1.0, 122)[121] == 1


@pytest.mark.parametrize(
    "name",
    [
        "CosineAnnealingLR(T_max=30)",
        "StepLR(step_size=7)",
        "CosineAnnealingWarmRestarts(T_0=5, T_mult=2)",
    ],
)
def test_last_epoch_continues_a_real_run(name):
    from tests.real.schedulers import lrs_of

    call = read_call(name, "sched")
    real = lrs_of(Made(f"torch.{call.name}", dict(call.keywords)), 0.1, 40)
    resumed = warmup_cli.schedule(name[:-1] + ", last_epoch=9)", lr=0.1, steps=30)
    assert [resumed(step) for step in range(30)] == pytest.approx(real[10:], abs=1e-10)


def _has_a_real_signature(spec):
    if Role.LR in spec.ignores:  # a function that the user wrote
        return False
    return spec.library.prefix != "hf" or spec.names[-1].startswith("get_")


@pytest.mark.parametrize(
    "spec", [*filter(_has_a_real_signature, LIBRARY_SPECS)], ids=lambda s: s.name
)
def test_signatures_and_defaults_have_not_drifted(spec):
    require(spec.library.prefix)
    real = sources.real(f"{spec.library.prefix}.{spec.names[-1]}")
    theirs = dict(inspect.signature(real).parameters)
    if theirs.pop("kwargs", None):  # handed on to the base class
        theirs |= {
            n: p for n, p in inspect.signature(real.__base__).parameters.items() if n not in theirs
        }
    assert [name for name in spec.signature.parameters if name != "targets"] == list(theirs)
    for name, (accepts, default) in spec.arguments.items():
        if Role.IGNORED not in accepts.roles:
            assert default == theirs[name].default, name


def test_every_lr_scheduler_type_is_known_or_refused_for_the_loss():
    from transformers import SchedulerType

    known = {spec.name for spec in LIBRARY_SPECS}
    for kind in SchedulerType:
        if f"hf.{kind.value}" not in known:
            with pytest.raises(warmup_cli.InputError, match="depends on the loss"):
                warmup_cli.schedule(f"hf.{kind.value}", steps=10)


def test_a_schedule_drives_lambda_lr_and_resumes():
    import torch

    def start():
        schedule = warmup_cli.schedule("cosine", steps=100, warmup=10, lr=3e-4)
        optimizer = torch.optim.AdamW([torch.zeros(1, requires_grad=True)], lr=schedule.lr)
        return optimizer, torch.optim.lr_scheduler.LambdaLR(optimizer, schedule.factor)

    def train(optimizer, scheduler, steps):
        for _ in range(steps):
            yield optimizer.param_groups[0]["lr"]
            optimizer.step()
            scheduler.step()

    before = start()
    lrs = list(train(*before, 40))
    checkpoint = io.BytesIO()
    torch.save([part.state_dict() for part in before], checkpoint)
    checkpoint.seek(0)
    after = start()
    for part, state in zip(after, torch.load(checkpoint, weights_only=True), strict=True):
        part.load_state_dict(state)
    lrs += train(*after, 60)

    expected = [
        3e-5 * t if t < 10 else 1.5e-4 * (1 + math.cos(math.pi * (t - 10) / 90)) for t in range(100)
    ]
    assert lrs == pytest.approx(expected, abs=1e-15)
