"""One or several designs, and perhaps a log, in each of `curve`'s formats."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from ..core import selection
from ..core.logs import Log, aligned
from ..core.settings import Finding
from ..design import Design
from ..planner import findings_of
from . import curve_data, drawing, series, terminal
from .curve_table import curve_lines
from .terminal import Line


class CurveView:
    def __init__(
        self,
        designs: Sequence[Design],
        log: Log | None,
        within: str | None,
        choices: tuple[str | None, str | None, str | None],
        ascii_only: bool,
    ) -> None:
        self.designs = designs
        self.labels = series.labels(designs)
        self.window = selection.window(within, designs[0].run.total)
        self.chosen = selection.chosen(self.window, *choices)
        self.ascii_only = ascii_only or not terminal.can_encode(str(drawing.UNICODE))
        self.notes: list[str] = []
        self.raw_log = log
        # Whatever cannot be shown must fail before anything is printed.
        last = (
            self.chosen[-1]
            if isinstance(self.chosen, range)
            else max(self.chosen or self.window[-1:])
        )
        for designed in designs:
            designed.timeline.require(max(last, self.window[-1]))
            designed.timeline.require_whole_ticks(self.chosen or self.window)
        self.findings = self._findings()
        self.log = log and aligned(designs[0].timeline, log)

    def _findings(self) -> list[Finding]:
        found: dict[Finding, list[str]] = {}
        for label, designed in zip(self.labels, self.designs, strict=True):
            findings = list(findings_of(designed))
            if self.raw_log:
                from ..logs.verdict import diagnose

                verdict = diagnose(designed, self.raw_log)
                self.notes.append(f"{label}: " * (len(self.designs) > 1) + verdict.summary)
                findings += filter(None, [verdict.finding])
            for finding in findings:
                found.setdefault(finding, []).append(label)
        return [
            finding
            if len(labels) == len(self.designs)
            else finding._replace(message=f"{', '.join(labels)}: {finding.message}")
            for finding, labels in found.items()
        ]

    @cached_property
    def series(self) -> list[series.Series]:
        planned = list(map(series.planned, self.labels, self.designs))
        return [*planned, series.logged(self.log)] if self.log else planned

    @cached_property
    def marks(self) -> dict[int, str]:
        each = [
            selection.landmarks(d.timeline, d.run.total, d.warmup, self.window)
            for d in self.designs
        ]
        merged: dict[int, dict[str, list[int]]] = {}
        for number, marks in enumerate(each, 1):
            for step, name in marks.items():
                merged.setdefault(step, {}).setdefault(name, []).append(number)
        return {
            step: ", ".join(
                name if len(whose) == len(each) else f"{name} {whose}"
                for name, whose in names.items()
            )
            for step, names in merged.items()
        }

    def _overview(self) -> list[int]:
        """With a log, the round steps move to the nearest logged ones."""
        steps = selection.overview(self.window, self.marks)
        if not self.log or not self.log.steps:
            return steps
        logged = self.log.steps
        nearest = (logged[min(bisect_left(logged, step), len(logged) - 1)] for step in steps)
        return sorted({*self.marks, *(step for step in nearest if step in self.window)} or steps)

    def _columns(self) -> tuple[list[str], list[curve_data.Column]]:
        names = self.labels if len(self.labels) > 1 else ["lr"]
        columns: list[curve_data.Column] = [designed.timeline.lrs for designed in self.designs]
        if not self.log:
            return names, columns
        logged: dict[float, float] = dict(zip(self.log.steps, self.log.lrs, strict=True))
        return [*names, series.LOGGED], [*columns, lambda steps: [logged.get(s, "") for s in steps]]

    def plot(self, path: str) -> None:
        from .plot import save_plot

        save_plot(Path(path), self.series, self.window)

    def write(self, kind: str) -> None:
        if kind == "csv":
            curve_data.write_curve_csv(self.chosen or self.window, *self._columns())
        elif kind == "get":
            planned = [designed.timeline.lrs for designed in self.designs]
            curve_data.write_values(self.chosen or self.window, planned)
        elif kind == "json":
            steps = self.chosen or self._overview()
            curve_data.write_curve_json(steps, self.designs, self.raw_log, self.findings)
        else:
            glyphs = drawing.ASCII if self.ascii_only else drawing.UNICODE
            draw = drawing.charts if kind == "chart" else drawing.sparklines
            lines = draw(self.series, self.window, terminal.width(), glyphs)
            if kind == "table":
                steps = self.chosen or self._overview()
                table = curve_lines(steps, self.designs, *self._columns(), self.marks)
                lines = [*table, Line(), *lines]
            terminal.show(lines, ascii_only=self.ascii_only)
