"""Formats for programs: never wrapped, cut or styled, and at full precision."""

import csv
import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence

from ..answers.plan import FIELDS, Plan
from ..checks.rule import Finding
from ..core.errors import InputError
from ..wording import shown, with_point

_OF_A_FINDING = ("code", "severity", "message", "fix")


def scalar(value: object) -> str:
    """As YAML spells it."""
    text = json.dumps(value)
    return with_point(text) if isinstance(value, float) else text


def _place_of(finding: Finding) -> tuple[str, ...]:
    if finding.cell:
        return "file", "cell", "line"
    return ("file", "line") if finding.file else ()


def findings_json(findings: Iterable[Finding]) -> list[dict[str, object]]:
    return [
        {key: getattr(finding, key) for key in (*_OF_A_FINDING, *_place_of(finding))}
        for finding in findings
    ]


def plan_record(plan: Plan) -> dict[str, object]:
    return dict(zip(FIELDS, plan, strict=False), findings=findings_json(plan.findings))


def write_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def write_json_rows(rows: Iterable[Mapping[str, object]]) -> None:
    """A list with one row to a line."""
    print("[\n" + ",\n".join(map(json.dumps, rows)) + "\n]")


def write_csv(rows: Iterable[Sequence[object]]) -> None:
    csv.writer(sys.stdout, lineterminator="\n").writerows(rows)


def write_yaml(plan: Plan) -> None:
    print("\n".join(f"{field}: {scalar(getattr(plan, field))}" for field in FIELDS))


def write_env(plan: Plan, prefix: str) -> None:
    if not re.fullmatch(r"([A-Za-z_][A-Za-z0-9_]*)?", prefix):
        raise InputError(
            f"--prefix must be letters, digits and _, not starting with a digit: {shown(prefix)}"
        )
    values = ((field, getattr(plan, field)) for field in FIELDS)
    print("\n".join(f"{(prefix + field).upper()}={v}" for field, v in values if v is not None))
