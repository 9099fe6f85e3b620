"""A second library with the same function name leaves the first usable."""

import pytest

from warmup_cli.core.errors import InputError
from warmup_cli.schedules.arguments import Positive
from warmup_cli.schedules.catalog import Catalog
from warmup_cli.schedules.library import Library


def library(prefix, build, priority=0):
    made = Library(prefix, priority=priority)
    made.schedule("Decay")(build)
    return made


def by_rate(optimizer: float, rate: Positive): ...
def by_half_life(half_life: Positive): ...


def catalog(priority):
    libraries = [library("first", by_rate, priority), library("second", by_half_life)]
    return Catalog(lambda root: libraries)


@pytest.mark.parametrize(
    ("name", "trainer", "keywords", "found"),
    [
        pytest.param("second.optim.Decay", "first", ["rate"], "second.Decay", id="import"),
        pytest.param("Decay", "second", ["rate"], "second.Decay", id="trainer"),
        pytest.param("Decay", "", ["half_life"], "second.Decay", id="arguments"),
        pytest.param("Decay", "", [], "first.Decay", id="priority"),
    ],
)
def test_what_tells_namesakes_apart(name, trainer, keywords, found):
    assert catalog(priority=1).find(name, "sched", trainer, keywords).name == found


def test_equals_are_asked_about():
    with pytest.raises(InputError, match=r"choose from first\.Decay, second\.Decay"):
        catalog(priority=0).find("Decay", "sched")
