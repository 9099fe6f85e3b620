"""Against fixtures recorded from the real libraries."""

import pytest

from tests.parity import assert_same_counts, assert_same_curve, recorded
from warmup_cli.frameworks.registry import CATALOG


@pytest.mark.parametrize("case", list(recorded("schedules")))
def test_schedule(case):
    assert_same_curve(case)


@pytest.mark.parametrize("case", list(recorded("trainers")))
def test_trainer(case):
    assert_same_counts(case)


def test_every_library_schedule_has_a_recording():
    names = {case.values[0]["sched"].partition("(")[0] for case in recorded("schedules")}
    in_libraries = {spec.name for spec in CATALOG.every_spec() if not spec.is_own}
    in_libraries.remove("torch.by_hand")  # the live tests of scripts run such loops
    assert {CATALOG.find(name, "sched").name for name in names} == in_libraries
