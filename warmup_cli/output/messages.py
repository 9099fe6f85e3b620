"""Findings, notes and errors."""

import sys
from collections.abc import Iterable

from ..checks.rule import Finding
from ..sources.values import Place
from .terminal import Line, prose, show

_STYLES = {"error": "bold red", "warning": "bold yellow"}


def finding_lines(findings: Iterable[Finding]) -> list[Line]:
    lines = []
    for finding in findings:
        place = str(Place(finding.file or "", finding.line, finding.cell))
        head = f"{finding.severity}: {finding.code}"
        lines.append(Line(f"{place}: {head}" if place else head, _STYLES[finding.severity]))
        lines += prose(finding.message, indent="  ")
        lines += prose(f"Fix: {finding.fix}", indent="  ")
    return lines


def note_lines(notes: Iterable[str]) -> list[Line]:
    return [line for note in notes for line in prose(f"note: {note}", "dim", hang="  ")]


def report(
    notes: Iterable[str], findings: Iterable[Finding] = (), ascii_only: bool = False
) -> None:
    sys.stdout.flush()  # the result comes first where both streams share a screen
    show(note_lines(notes) + finding_lines(findings), sys.stderr, ascii_only)


def fail(message: str) -> None:
    text = f"error: {message}"
    # One line in a file, so that scripts can search it.
    show(prose(text, "red", hang="  ") if sys.stderr.isatty() else [Line(text)], sys.stderr)
