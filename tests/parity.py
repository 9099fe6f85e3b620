"""The comparisons that the offline tests make with fixtures, and the live tests with fresh runs."""

import json
from pathlib import Path

import pytest

import warmup_cli
from warmup_cli.core.logs import Log, compare
from warmup_cli.core.settings import Call, read_settings
from warmup_cli.design import design

FIXTURES = Path(__file__).parent / "fixtures"


def recorded(kind):
    """Each recorded case, with the version that it came from as its id."""
    for path in sorted((FIXTURES / kind).glob("*.jsonl")):
        stamp, *cases = map(json.loads, path.read_text().splitlines())
        yield from (pytest.param(case, id=stamp["recorded_from"]) for case in cases)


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
    counts = {field: case[field] for field in plan._fields if field in case}
    assert {field: getattr(plan, field) for field in counts} == counts, case["options"]
    if "log" in case:
        settings = read_settings(case["options"])._replace(sched=Call("hf.linear"))
        differs_at, lag = compare(
            design(settings).timeline, Log(*map(list, zip(*case["log"], strict=True)))
        )
        assert (differs_at, lag <= 1) == (None, True), case
