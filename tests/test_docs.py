import doctest
import re

import pytest

from tests.examples import PAGES, ROOT, examples, output_of
from warmup_cli.checks.rules import RULES
from warmup_cli.frameworks.registry import CATALOG, TRAINERS

MANUAL = "".join(page.read_text(encoding="utf-8") for page in PAGES)


def is_documented(name):
    """As a whole word that opens a code span: `--lr-scale` does not document `--lr`."""
    return re.search(rf"`{re.escape(name)}(?![\w-])", MANUAL) is not None


def test_a_longer_name_does_not_document_a_shorter_one():
    assert is_documented("--lr-scale")
    assert not is_documented("--lr-sc")
    assert not is_documented("--base")


@pytest.mark.parametrize("rule", RULES.values(), ids=lambda rule: rule.code)
def test_the_manual_explains_each_finding_as_its_rule_does(rule):
    assert f"| `{rule.code}` | {rule.severity} | {rule.explanation} |" in MANUAL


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
    assert [option for option in options if not is_documented(option)] == []


def test_every_trainer_and_schedule_is_in_the_manual():
    schedules = [spec.names[0] for spec in CATALOG.every_spec() if spec.library.prefix != "hf"]
    assert [name for name in (*TRAINERS, *schedules) if not is_documented(name)] == []
