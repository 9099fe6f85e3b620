"""When a log counts as having followed its plan, and what is said when it has not."""

import struct

import pytest
from pytest import param

from tests.logs.formulas import curve, logged

PLAN = "--lr 3e-4 --warmup 70 --sched cosine"
COSINE = curve("cosine")


@pytest.fixture
def check(run, state):
    def check(points, options=f"--steps 1000 {PLAN}", total=1000):
        return run(f"check {options} --json {state(points, total)}")

    return check


def followed(result):
    return result.json["log"]["followed"]


@pytest.mark.parametrize(("step", "most"), [(499, 20), (500, 21), (999, 21), (4500, 29)])
@pytest.mark.parametrize("beyond", [0, 1], ids=["at-the-bound", "beyond-it"])
def test_the_lag_is_bounded(check, step, most, beyond):
    lr = curve("cosine", total=5000)
    points = [*logged(lr, last=60), (step, lr(step - most - beyond))]
    result = check(points, f"--steps 5000 {PLAN}", total=5000)
    assert followed(result) is (not beyond)
    assert (f"{most} steps behind" in result.json["log"]["summary"]) is (not beyond)


@pytest.mark.parametrize(
    ("lag", "expected"),
    [
        param(lambda step: 3 + (step > 500), True, id="grows"),
        param(lambda step: 3 - (step > 500), False, id="shrinks"),
        param(lambda step: -1, False, id="is-ahead"),
    ],
)
def test_the_lag_only_grows(check, lag, expected):
    assert followed(check(logged(COSINE, lag=lag))) is expected


@pytest.mark.parametrize(
    "written",
    [
        param(lambda lr: lr, id="float64"),
        param(lambda lr: struct.unpack("f", struct.pack("f", lr))[0], id="float32"),
        param(lambda lr: float(f"{lr:.2e}"), id="3-digits"),
        param(lambda lr: float(f"{lr:.7e}"), id="8-digits"),
        param(lambda lr: round(lr, 8), id="8-decimals"),
    ],
)
@pytest.mark.parametrize("warmup", [69, 70, 71])
def test_rounding_is_allowed_for_but_not_a_warmup_one_step_off(check, written, warmup):
    points = [(step, written(lr)) for step, lr in logged(curve("cosine", warmup=warmup))]
    assert followed(check(points)) is (warmup == 70)


@pytest.mark.parametrize(("error", "expected"), [(0.95e-9, True), (1.05e-9, False)])
def test_a_full_float_must_be_within_a_billionth_of_the_peak(check, error, expected):
    assert followed(check(logged(lambda t: COSINE(t) + 3e-4 * error * (t == 499)))) is expected


@pytest.mark.parametrize(
    ("lrs", "expected"),
    [
        param([0.0, 0.0, 0.0], False, id="stuck-at-zero"),
        param([COSINE(2)] * 3, False, id="stuck-above-zero"),
        param([0.0, 0.0, COSINE(1)], True, id="moves-at-last"),
    ],
)
def test_skipped_updates_do_not_explain_an_lr_that_never_moved(check, lrs, expected):
    assert followed(check(zip((5, 10, 15), lrs, strict=True))) is expected


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        param(curve("linear"), COSINE, True, id="the-restart-is-right"),
        param(COSINE, lambda t: 2 * COSINE(t), False, id="the-restart-is-wrong"),
    ],
)
def test_of_repeated_steps_the_last_counts(check, first, second, expected):
    result = check(logged(COSINE, last=200) + logged(first, last=400)[10:] + logged(second)[10:])
    assert (followed(result), result.json["log"]["points"]) == (expected, 50)
    assert "restart" in result.err


@pytest.mark.parametrize(
    ("shares", "expected", "is_noted"),
    [
        param([1], True, False, id="one-group"),
        param([1, 1], True, False, id="equal-groups"),
        param([1, 0.1], True, True, id="the-first-is-planned"),
        param([0.1, 1], False, True, id="the-second-is-planned"),
    ],
)
def test_of_several_groups_the_first_counts(check, shares, expected, is_noted):
    result = check(logged(lambda t: [COSINE(t) * share for share in shares]))
    assert (followed(result), "parameter group" in result.err) == (expected, is_noted)


@pytest.mark.parametrize(("points", "expected"), [(2, None), (3, True)])
def test_three_points_are_enough(check, points, expected):
    assert followed(check(logged(COSINE)[:points])) is expected


@pytest.mark.parametrize(
    ("changes", "cause", "fix"),
    [
        param(
            {"total": 2000},
            "set to take 2,000 steps, not 1,000.",
            "use --steps 2000, or",
            id="longer-run",
        ),
        param(
            {"total": 500},
            "set to take 500 steps, not 1,000.",
            "use --steps 500, or",
            id="shorter-run",
        ),
        param(
            {"total": 500, "peak": 1e-4},
            "500 steps, not 1,000. The log fits a peak of 0.0001, not 0.0003.",
            "use --steps 500 and --lr 0.0001, or",
            id="shorter-and-lower",
        ),
        param(
            {"total": 1000, "warmup": 35},
            "fits a warmup of 35 steps, not 70.",
            "use --warmup 35, or",
            id="warmup",
        ),
    ],
)
def test_a_cause_keeps_to_the_logs_own_length(check, changes, cause, fix):
    total = changes["total"]
    (finding,) = check(logged(curve("cosine", **changes), last=total), total=total).json["findings"]
    assert finding["message"].endswith(cause)
    assert fix in finding["fix"]


def test_the_same_lrs_in_a_run_of_the_planned_length_are_a_fast_clock(check):
    (finding,) = check(logged(lambda t: COSINE(2 * t), last=500)).json["findings"]
    assert "2 times too fast and was spent by step 500 of 1,000" in finding["message"]
    assert finding["fix"].endswith("num_training_steps=2000 and num_warmup_steps=140")


def test_a_skipped_update_does_not_blur_the_slope_of_a_warmup(check):
    points = logged(curve("cosine", warmup=400), last=80, lag=lambda step: 1 + (step > 40))
    assert "a warmup of 400 steps at the planned peak" in check(points).out


def test_a_plan_without_a_decay_is_given_no_floor(check):
    result = check(logged(COSINE), PLAN.replace("cosine", "constant"))
    assert result.json["findings"][0]["message"].endswith("The log fits a cosine schedule.")


def test_a_mismatch_can_be_ignored(check):
    result = check(logged(curve("linear")), f"--steps 1000 {PLAN} --ignore log-mismatch")
    assert (result.code, result.codes, followed(result)) == (0, [], False)


@pytest.mark.parametrize(
    ("options", "taken"),
    [
        param("--lr 3e-4", "--sched linear, --warmup 70", id="lr"),
        param("--warmup 70", "--sched linear, --lr 0.0003", id="warmup"),
        param("--sched linear", "--lr 0.0003, --warmup 70", id="sched"),
        param("--sched linear --lr 3e-4", "--warmup 70", id="sched-and-lr"),
    ],
)
def test_options_left_out_are_taken_from_the_log(check, options, taken):
    result = check(logged(curve("linear")), options)
    assert followed(result) is True
    assert f"taken from the log: {taken}\n" in result.err.replace("\n  ", " ")


def test_an_option_that_is_given_is_never_fitted(check):
    flat = logged(curve("constant", warmup=0), every=2, last=8)
    assert check(flat, "--lr 3e-4").codes == []
    assert check(flat, "--lr 2e-4").codes == ["log-mismatch"]


def test_a_log_over_4_gib_is_refused(run, write, tmp_path):
    with open(tmp_path / write("state.json", "{"), "ab") as sparse:
        sparse.truncate(4 * 2**30 + 1)
    run("check --log state.json").refused("state.json", "4,096 MiB")
