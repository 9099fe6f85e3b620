"""`schedules`"""

from typing import Annotated

import typer

from ..frameworks.registry import CATALOG
from ..output.terminal import Line, show
from .options import Text


def schedules(
    name: Annotated[
        Text, typer.Argument(metavar="NAME", help="A schedule or a library.", show_default=False)
    ] = None,
) -> int:
    """\b
    Examples:
      warmup-cli schedules
      warmup-cli schedules torch
      warmup-cli schedules OneCycleLR

    List the schedules, a library's formulas, or one schedule's arguments.
    """
    from ..output.catalog import details, formulas, library_of, names_by_library

    if name is None:
        show(names_by_library(CATALOG.every_spec()))
        return 0
    if specs := [spec for spec in CATALOG.every_spec() if library_of(spec) == name]:
        show(formulas(specs))
        return 0
    first, *others = CATALOG.namesakes(name, label="NAME")
    show(details(first) + [line for spec in others for line in (Line(), *details(spec))])
    return 0
