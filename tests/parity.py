"""The comparisons that the offline tests make with fixtures, and the live tests with fresh runs."""

import json
from pathlib import Path

import pytest

import warmup_cli
from tests.command import scheduled_run
from warmup_cli.logs.comparison import compare
from warmup_cli.logs.log import TRAINER_STEPS, Log

FIXTURES = Path(__file__).parent / "fixtures"


def recorded(kind):
    """Each recorded case, named by the version that it came from."""
    for path in sorted((FIXTURES / kind).glob("*.jsonl")):
        stamp, *cases = map(json.loads, path.read_text().splitlines())
        for number, case in enumerate(cases, 1):
            what = case.get("sched", "run").partition("(")[0]
            yield pytest.param(case, id=f"{stamp['recorded_from']}-{what}-{number}")


def assert_same_curve(case):
    def fitted():
        return warmup_cli.schedule(case["sched"], steps=1, **case["options"])

    if case["raises_at"] is not None:
        with pytest.raises(warmup_cli.InputError):
            fitted()(case["raises_at"])
    if case["steps"]:
        schedule = fitted()
        slack = 1e-9 * max(schedule.lr, *case["lr"])
        for step, real in zip(case["steps"], case["lr"], strict=True):
            assert schedule(step) == pytest.approx(real, abs=slack, rel=0), (
                case["sched"],
                case["options"],
                step,
            )


def assert_same_counts(case):
    plan = warmup_cli.plan(**case["options"])
    counts = {field: value for field, value in case.items() if field not in ("options", "log")}
    assert "total_steps" in counts
    assert {field: getattr(plan, field) for field in counts} == counts, case["options"]
    if "log" in case:
        steps, lrs = map(list, zip(*case["log"], strict=True))
        timeline = scheduled_run("hf.linear", **case["options"]).timeline
        differs_at, lag = compare(timeline, Log(steps, lrs, TRAINER_STEPS))
        assert (differs_at, lag <= 1) == (None, True), case
