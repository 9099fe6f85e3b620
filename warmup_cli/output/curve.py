"""`curve`'s formats."""

from collections.abc import Callable
from pathlib import Path

from ..answers.curves import Curves
from . import curve_data, drawing, series, terminal
from .curve_table import curve_lines
from .terminal import Line


def save_picture(curves: Curves, path: Path) -> None:
    from .plot import save_plot

    save_plot(path, _series(curves), curves.window, curves.runs[0].settings.option("plot"))


def writer(curves: Curves, kind: str, ascii_only: bool) -> Callable[[], None]:
    """Whatever is refused is refused here, before anything is written anywhere."""
    steps = curves.chosen or curves.window
    if kind == "csv":
        return lambda: curve_data.write_curve_csv(steps, *_columns(curves))
    if kind == "get":
        return lambda: curve_data.write_values(steps, [run.timeline.lrs for run in curves.runs])
    if kind == "json":
        steps = curves.overview()
        return lambda: curve_data.write_curve_json(steps, curves.runs, curves.log, curves.findings)
    ascii_only = ascii_only or not terminal.can_encode(str(drawing.UNICODE))
    glyphs = drawing.ASCII if ascii_only else drawing.UNICODE
    draw = drawing.charts if kind == "chart" else drawing.sparklines
    lines = draw(_series(curves), curves.window, terminal.width(), glyphs)
    if kind == "table":
        table = curve_lines(curves.overview(), curves.runs, *_columns(curves), curves.landmarks)
        lines = [*table, Line(), *lines]
    return lambda: terminal.show(lines, ascii_only=ascii_only)


def _series(curves: Curves) -> list[series.Series]:
    planned = list(map(series.planned, curves.labels, curves.runs))
    return [*planned, series.logged(curves.log)] if curves.log else planned


def _columns(curves: Curves) -> tuple[list[str], list[curve_data.Column]]:
    names = curves.labels if len(curves.labels) > 1 else ["lr"]
    columns: list[curve_data.Column] = [scheduled.timeline.lrs for scheduled in curves.runs]
    if not (log := curves.log):
        return names, columns
    logged: dict[float, float] = dict(zip(log.steps, log.lrs, strict=True))
    return [*names, series.LOGGED], [*columns, lambda steps: [logged.get(s, "") for s in steps]]
