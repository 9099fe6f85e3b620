import doctest
import re

import pytest

from tests.examples import PAGES, ROOT, examples, output_of
from warmup_cli.core.trainers import TRAINERS
from warmup_cli.schedules.catalog import every_spec

MANUAL = "".join(page.read_text(encoding="utf-8") for page in PAGES)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.name)
def test_console_examples_show_real_output(page, tmp_path):
    for command, shown in examples(page):
        assert output_of(command, shown, tmp_path) == shown, command


def test_python_examples():
    result = doctest.testfile(
        str(ROOT / "docs/commands.md"), module_relative=False, encoding="utf-8"
    )
    assert result.attempted and not result.failed


@pytest.mark.parametrize("command", ["plan", "curve", "sweep", "check"])
def test_every_option_is_in_the_manual(run, command):
    options = set(re.findall(r"^  (--[\w-]+)", run(f"{command} -h").out, re.M))
    assert len(options) > 20
    assert [option for option in options if f"`{option}" not in MANUAL] == []


def test_every_trainer_and_schedule_is_in_the_manual():
    schedules = [spec.names[0] for spec in every_spec() if spec.library.prefix != "hf"]
    assert [name for name in (*TRAINERS, *schedules) if f"`{name}" not in MANUAL] == []
