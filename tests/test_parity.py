"""Against fixtures recorded from the real libraries."""

import pytest

from tests.parity import assert_same_counts, assert_same_curve, recorded
from warmup_cli.schedules.calls import read_call
from warmup_cli.schedules.catalog import find, library_specs


@pytest.mark.parametrize("case", list(recorded("schedules")))
def test_schedule(case):
    assert_same_curve(case)


@pytest.mark.parametrize("case", list(recorded("trainers")))
def test_trainer(case):
    assert_same_counts(case)


def test_every_library_schedule_has_a_recording():
    names = {read_call(case.values[0]["sched"]).name for case in recorded("schedules")}
    assert {find(name).name for name in names} == {spec.name for spec in library_specs()}
