"""The output of `schedules`."""

import inspect
from collections.abc import Sequence
from itertools import groupby

from ..core.settings import OPTIONS
from ..schedules.binding import FILLED_BY_OPTIONS
from ..schedules.library import REQUIRED, Spec
from .terminal import Line, grid, prose

_LEGEND = (
    "t is the step (a library's tick), w the warmup and T the length; p = (t - w) / (T - w), and"
    " C(x) = (1 + cos(pi * x)) / 2. Warmup is linear unless said otherwise."
)


def _paragraphs(spec: Spec) -> list[str]:
    return [" ".join(part.split()) for part in (inspect.getdoc(spec.build) or "").split("\n\n")]


def _signature(spec: Spec) -> str:
    arguments = [
        name
        if default is REQUIRED
        else f"{name}={default:g}"
        if isinstance(default, float)
        else f"{name}={default!r}"
        for name, (kind, default) in spec.arguments.items()
        if "ignored" not in kind.roles
    ]
    return f"{spec.name}({', '.join(arguments)})" if arguments else spec.name


def listing(specs: Sequence[Spec]) -> list[Line]:
    lines = []
    for prefix, group in groupby(specs, lambda spec: spec.library.prefix):
        lines.append(Line(prefix or "Own schedules: they fit themselves to the run", "bold"))
        for spec in group:
            lines += prose(_signature(spec), "cyan", indent="  ", hang="  ")
            lines += prose(_paragraphs(spec)[0], indent="      ")
        lines.append(Line())
    return lines + prose(f"{_LEGEND} `warmup-cli schedules NAME` says more.", "dim")


def details(spec: Spec) -> list[Line]:
    lines = [Line(spec.name, "bold")]
    if spec.names[1:]:
        lines += prose(f"also {', '.join(spec.names[1:])}", "dim", indent="  ")
    for paragraph in _paragraphs(spec):
        lines += prose(paragraph, indent="  ")
    rows = [("argument", "default", "")]
    for name, (kind, default) in spec.arguments.items():
        filled = kind.fill and default in (REQUIRED, None)
        value = "required" if default is REQUIRED else repr(default)
        if filled:
            value = (
                "--lr"
                if "lr" in kind.roles
                else "0"
                if {"min_lr", "warmup_lr"} & {*kind.roles}
                else "from the run"
            )
        options = [OPTIONS[role].flag for role in kind.roles if role in FILLED_BY_OPTIONS]
        remark = (
            "no effect on the LR"
            if "ignored" in kind.roles
            else " or ".join(options) + " fills it" * bool(options)
        )
        rows.append((name, value, remark))
    if spec.arguments:
        head, *rest = (f"  {text}" for text in grid(rows, "<<<"))
        lines += Line(), Line(head, "bold"), *map(Line, rest)
    return [*lines, Line(), *prose(_LEGEND, "dim")]
