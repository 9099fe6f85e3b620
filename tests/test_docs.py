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
def test_each_finding_has_a_section_and_an_example(rule):
    assert f"## `{rule.code}`\n\n{rule.severity.title()}. " in MANUAL
    assert re.search(rf"^(.*: )?{rule.severity}: {rule.code}$", MANUAL, re.M)


def test_every_link_leads_to_a_heading():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\(([\w/.-]*\.md)?(?:#([\w-]+))?\)", page.read_text()):
            text = (page.parent / file if file else page).read_text(encoding="utf-8")
            headings = re.findall(r"^#+ (.*)", text, re.M)
            anchors = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            assert not anchor or anchor in anchors, (page.name, file, anchor)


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
    schedules = [spec.names[0] for spec in CATALOG.every_spec()]
    assert [name for name in TRAINERS if not is_documented(name)] == []
    assert [name for name in schedules if not re.search(rf"\b{name}\b", MANUAL)] == []
