"""--plot: a picture, through matplotlib."""

import io
import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ..core.errors import InputError
from ..logs.log import Point
from .series import LOGGED, Series, columns

FORMATS = ("png", "svg", "pdf")
_COLUMNS = 1500
_DASHES = ("-", "--", ":", "-.")  # so that a line shows through those that overlap it


def save_plot(path: Path, every: Sequence[Series], steps: range, option: str) -> None:
    kind = path.suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise InputError(f"{option}: {path} must end in .png, .svg or .pdf")
    picture = _picture(every, steps, kind, option)
    try:
        _replace(Path(os.path.realpath(path)), picture)
    except OSError as error:
        raise InputError(f"{option}: cannot write {path}: {error.strerror}") from None


def _replace(path: Path, content: bytes) -> None:
    """The old file stays until the new one is whole."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".plot-") as folder:
        draft = Path(folder, "draft")
        draft.write_bytes(content)
        if path.is_file():
            shutil.copymode(path, draft)
        draft.replace(path)


def _points(series: Series, steps: range) -> list[Point]:
    found = (
        series.extremes(first, last) for first, last in dict.fromkeys(columns(steps, _COLUMNS))
    )
    return sorted({point for pair in found if pair for point in pair})


def _picture(every: Sequence[Series], steps: range, kind: str, option: str) -> bytes:
    try:
        from matplotlib.figure import Figure
        from matplotlib.ticker import EngFormatter
    except ImportError:
        raise InputError(
            f'{option} needs matplotlib: run `pip install ".[plot]"` in a clone of warmup-cli, or'
            " `pip install matplotlib`"
        ) from None

    figure = Figure(figsize=(8, 4), dpi=150, layout="constrained")
    axes = figure.subplots()
    colours: dict[int, str] = {}
    for n, series in enumerate(every):
        points = _points(series, steps)
        at, lrs = [float(step) for step, _ in points], [lr for _, lr in points]
        if series.label == LOGGED:
            axes.plot(at, lrs, ".", color="black", markersize=3, label=LOGGED)
        else:
            dashes = _DASHES[n % len(_DASHES)]
            axes.plot(at, lrs, dashes, color=f"C{n}", linewidth=1.8, label=series.label)
        if series.warmup > steps[0]:
            colours[series.warmup] = "grey" if series.warmup in colours else f"C{n}"
    for warmup, colour in colours.items():
        end = float(min(warmup, steps[-1]))
        axes.axvspan(steps[0], end, color=colour, alpha=0.12, label=f"warmup, {warmup:,} steps")
    axes.set(xlabel="Optimizer step", ylabel="Learning rate", ylim=(0, None))
    axes.margins(x=0.01)
    axes.xaxis.set_major_formatter(EngFormatter(sep="") if steps[-1] >= 10**7 else "{x:,.10g}")
    axes.yaxis.set_major_formatter("{x:.3g}")
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=2 if len(every) == 3 else 3, frameon=False)
    buffer = io.BytesIO()
    figure.savefig(buffer, format=kind)
    return buffer.getvalue()
