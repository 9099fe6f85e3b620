"""How schedules are found by name, and listed."""

import pytest

from warmup_cli.core.errors import InputError
from warmup_cli.frameworks.registry import CATALOG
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


def test_the_list_has_every_name_under_its_library_on_about_one_screen(run):
    page = run("schedules").out
    *entries, _ = page.replace("\n  ", " ").splitlines()
    listed = {
        name if head == "own:" else head.replace("*:", name)
        for head, *names in map(str.split, entries)
        for name in names
    }
    assert listed == {spec.name for spec in CATALOG.every_spec()}
    assert len(page.splitlines()) <= 32
    assert max(map(len, page.splitlines())) <= 80


@pytest.mark.parametrize(
    ("library", "signature", "formula"),
    [
        ("own", "polynomial(power=2)", "(1 - p)^power"),
        ("timm", "timm.TanhLRScheduler(t_initial, lb=-7, ub=3,", "tanh(lb"),
        ("espnet", "espnet.WarmupLR(warmup_steps=25000,", "sqrt(w / s)"),
    ],
)
def test_a_library_has_its_signatures_and_formulas(run, library, signature, formula):
    page = run(f"schedules {library}").out
    assert signature in page
    assert formula in page
    assert "torch." not in page
    assert "tick" not in page
