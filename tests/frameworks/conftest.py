from functools import cache

import pytest
import typer.main
import yaml

from tests.frameworks.cases import mapping

_command_of = cache(typer.main.get_command)


@pytest.fixture(autouse=True)
def one_parser(monkeypatch):
    """Typer builds its parser anew for each call, which would be most of these tests' time."""
    monkeypatch.setattr(typer.main, "get_command", _command_of)


def words(expected):
    return (expected,) if isinstance(expected, str) else expected


def check_plan(result, note=(), no_note=(), finding=(), **fields):
    plan, notes = result.json, " ".join(result.err.split())
    assert {field: plan[field] for field in fields} == pytest.approx(fields)
    assert [each for each in words(note) if each not in notes] == [], notes
    assert [each for each in words(no_note) if each in notes] == [], notes
    assert result.codes == list(words(finding)[:1])
    for each in words(finding)[1:]:
        assert each in "{message} {fix}".format(**plan["findings"][0])


@pytest.fixture
def expect(run, write):
    """Checks a row of a table; see `case`."""

    def expect(base, keys, options, expected):
        assert expected
        config = {key: value for key, value in (base | keys).items() if value is not None}
        line = f"{write('c.yaml', yaml.safe_dump(config))} {options}" if config else options
        expected = dict(expected)
        if "error" in expected:
            run(f"plan {line}").refused(*words(expected.pop("error")))
        if "curve_error" in expected:
            run(f"curve {line}").refused(*words(expected.pop("curve_error")))
        if lrs := expected.pop("lrs", None):
            (curve,) = run(f"curve {line} --json --at {','.join(map(str, lrs))}").json["curves"]
            assert curve["lr"] == pytest.approx(list(lrs.values()), rel=1e-9, abs=1e-18)
        if wanted := mapping(expected.pop("printed", "")):
            printed = yaml.safe_load(run(f"plan {line} --format config").out)
            assert {key: printed.get(key) for key in wanted} == wanted
        if expected:
            check_plan(run(f"plan {line} --json"), **expected)

    return expect
