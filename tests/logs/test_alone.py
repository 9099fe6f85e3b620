"""What is made of a log that has no plan beside it."""

import pytest
from pytest import param

from tests.logs.formulas import curve, logged


def skips(step):
    return 3 + step // 300


@pytest.fixture
def alone(run, state):
    def alone(points):
        result = run(f"check --json {state(points)}")
        return result._replace(err=result.err.replace("\n  ", " "))

    return alone


@pytest.mark.parametrize("lag", [lambda step: 1, skips], ids=["no-skips", "skips"])
@pytest.mark.parametrize(
    ("shape", "warmup"),
    [
        param("linear", 0, id="line"),
        param("linear", 70, id="line-after-warmup"),
        param("cosine", 0, id="cosine"),
        param("cosine", 70, id="cosine-after-warmup"),
        param("constant", 0, id="constant"),
        param("constant", 70, id="constant-after-warmup"),
        param("cosine", 7, id="cosine-shows-a-warmup-before-its-first-point"),
    ],
)
def test_the_simplest_schedule_is_found(alone, shape, warmup, lag):
    result = alone(logged(curve(shape, warmup=warmup), lag=lag))
    taken = f"--sched {shape}, --lr 0.0003, --warmup {warmup}"
    assert (result.codes, result.json["log"]["followed"]) == ([], True)
    assert f"taken from the log: {taken}\n" in result.err
    assert ("shorter warmup could not be seen" in result.err) is (warmup == 0)


@pytest.mark.parametrize(
    ("points", "taken"),
    [
        param(
            logged(curve("linear", floor=5e-5), every=50),
            "linear, --lr 0.0003, --warmup 70, --min-lr 5.0e-05",
            id="line-to-a-floor",
        ),
        param(
            logged(curve("cosine", floor=5e-5), every=50, lag=skips),
            "cosine, --lr 0.0003, --warmup 70, --min-lr 5.0e-05",
            id="cosine-to-a-floor-with-skips",
        ),
        param(
            logged(curve("inverse_sqrt"), every=50),
            "inverse_sqrt, --lr 0.0003, --warmup 70",
            id="inverse-sqrt",
        ),
        param(
            logged(curve("cosine", warmup=0, floor=5e-5), every=10, last=600),
            "cosine, --lr 0.0003, --warmup 0, --min-lr 5.0e-05",
            id="floor-not-yet-reached",
        ),
        param(
            logged(curve("linear", warmup=0), every=300),
            "linear, --lr 0.0003, --warmup 0",
            id="three-points",
        ),
    ],
)
def test_other_logs_that_fit(alone, points, taken):
    assert f"--sched {taken}\n" in alone(points).err


def test_a_line_to_a_floor_without_warmup(alone):
    note = alone(logged(curve("linear", warmup=0, floor=5e-5))).err
    assert "--sched linear, --lr 0.0003, --warmup 0, --min-lr 5.0e-05" in note


def test_a_line_to_an_odd_floor_was_sized_for_a_longer_run(alone):
    result = alone(logged(curve("linear", total=4000)))
    assert result.codes == ["decay-unfinished"] and "num_training_steps=4000" in result.err


def test_a_warmup_before_the_first_point_is_said_to_be_inferred(alone):
    note = alone(logged(curve("inverse_sqrt", warmup=7))).err
    assert "--lr 0.0003, --warmup 7" in note and "inferred, not seen" in note


@pytest.mark.parametrize("digits", range(2, 13))
def test_rounded_lrs_follow_their_plan(run, state, digits):
    points = [(step, float(f"{lr:.{digits}g}")) for step, lr in logged(curve("cosine"))]
    result = run(f"check --json --lr 3e-4 --warmup 70 --sched cosine {state(points)}")
    assert result.json["log"]["followed"] is True


def test_an_option_left_out_is_not_judged_on_our_default(run, state):
    result = run(f"check --json --warmup 70 {state(logged(curve('linear')))}")
    assert (result.codes, result.json["log"]["followed"]) == ([], True)


def test_a_line_that_falls_from_its_first_point_has_no_warmup(alone):
    # 3.96e-4 * (1000 - t) / 990 is 4e-4 * (1000 - t) / 1000.
    result = alone(logged(curve("linear", peak=3.96e-4, warmup=10)))
    assert "--sched linear, --lr 0.0004, --warmup 0\n" in result.err
    assert "starts at step 20, so a shorter warmup could not be seen" in result.err


def test_a_log_from_step_1_hides_no_warmup(alone):
    result = alone(logged(curve("linear", warmup=0), every=1, last=30))
    assert "--warmup 0\n" in result.err and "could not be seen" not in result.err


@pytest.mark.parametrize(
    ("lr", "last", "code"),
    [
        param(curve("linear", warmup=300), 1000, "warmup-dominates", id="long-warmup"),
        param(lambda t: 0.0, 1000, "log-mismatch", id="never-left-zero"),
        param(curve("constant", warmup=5000), 201, "warmup-dominates", id="rising-after-a-fifth"),
        param(curve("constant", warmup=5000), 999, "warmup-dominates", id="rising-near-the-end"),
        param(curve("constant", warmup=5000), 1000, "warmup-exceeds-run", id="rising-at-the-end"),
    ],
)
def test_a_fault_shows_in_the_log(alone, lr, last, code):
    assert alone([*logged(lr, last=last - 1), (last, lr(last - 1))]).codes == [code]


@pytest.mark.parametrize(
    ("points", "outline"),
    [
        param(
            [(100, 1e-4), (150, 1.5e-4), (200, 2e-4)],
            "highest, 0.0002, at step 200;",
            id="rising-at-a-fifth",
        ),
        param([(100, 3e-4), (200, 1e-4)], "and down to 0.0001 by step 200;", id="two-points"),
    ],
)
def test_a_log_that_tells_no_schedule_is_refused(alone, points, outline):
    alone(points).refused(outline, "too little to tell", "--lr, --warmup and --sched")


def test_a_log_without_an_lr_is_not_judged_on_our_defaults(run, state):
    # Our default warmup would dominate a run of 30 steps.
    result = run(f"check --json {state([], total=30)}")
    (unchecked,) = result.json["unchecked"]
    assert (result.code, result.codes, result.json["log"]["followed"]) == (0, [], None)
    assert "no LR" in unchecked["reason"]
