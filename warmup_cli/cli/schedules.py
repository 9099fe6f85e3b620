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

    List the schedules with their formulas, arguments and defaults.
    """
    from ..output.catalog import details, listing

    specs = [spec for spec in CATALOG.every_spec() if name in (None, spec.library.prefix)]
    if specs or name is None:
        show(listing(specs))
        return 0
    first, *others = CATALOG.namesakes(name, label="NAME")
    show(details(first) + [line for spec in others for line in (Line(), *details(spec))])
    return 0
