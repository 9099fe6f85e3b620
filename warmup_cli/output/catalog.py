"""The output of `schedules`."""

from collections.abc import Sequence
from itertools import groupby

from ..schedules.arguments import FIELD_OF_ROLE, Role
from ..schedules.library import REQUIRED, Argument, Spec
from ..settings.fields import Fields
from ..settings.naming import AS_FLAGS
from .terminal import Line, grid, prose

_LEGEND = (
    "t is the step (for a library, the scheduler's own count), w the warmup and T the length;"
    " p = (t - w) / (T - w), and C(x) = (1 + cos(pi * x)) / 2. Warmup is linear unless said"
    " otherwise."
)
OWN = "own"  # what the schedules without a prefix are listed under


def _signature(spec: Spec) -> str:
    arguments = [
        _with_default(name, default)
        for name, (accepts, default) in spec.arguments.items()
        if Role.IGNORED not in accepts.roles
    ]
    return f"{spec.name}({', '.join(arguments)})" if arguments else spec.name


def _with_default(name: str, default: object) -> str:
    if default is REQUIRED:
        return name
    return f"{name}={default:g}" if isinstance(default, float) else f"{name}={default!r}"


def library_of(spec: Spec) -> str:
    return spec.library.prefix or OWN


def names_by_library(specs: Sequence[Spec]) -> list[Line]:
    lines = []
    for library, group in groupby(specs, library_of):
        head = f"{OWN}:" if library == OWN else f"{library}.*:"
        lines += prose(" ".join([head, *(spec.names[0] for spec in group)]), hang="  ")
    more = "`warmup-cli schedules LIBRARY` gives formulas, and `schedules NAME` the details."
    return lines + prose(more, "dim")


def formulas(specs: Sequence[Spec]) -> list[Line]:
    """Of one library."""
    lines = [
        Line(specs[0].library.prefix or "Own schedules: they fit themselves to the run", "bold")
    ]
    for spec in specs:
        lines += prose(_signature(spec), "cyan", indent="  ", hang="  ")
        lines += prose(spec.description[0], indent="      ")
    lines.append(Line())
    return lines + prose(f"{_LEGEND} `warmup-cli schedules NAME` says more.", "dim")


def details(spec: Spec) -> list[Line]:
    lines = [Line(spec.name, "bold")]
    if spec.names[1:]:
        lines += prose(f"also {', '.join(spec.names[1:])}", "dim", indent="  ")
    for paragraph in spec.description:
        lines += prose(paragraph, indent="  ")
    rows = [("argument", "default", "")]
    rows += [(name, _default(each), _remark(each)) for name, each in spec.arguments.items()]
    if spec.arguments:
        head, *rest = (f"  {text}" for text in grid(rows, "<<<"))
        lines += Line(), Line(head, "bold"), *map(Line, rest)
    return [*lines, Line(), *prose(_LEGEND, "dim")]


def _default(argument: Argument) -> str:
    accepts, default = argument
    if not accepts.fill or default not in (REQUIRED, None):
        return "required" if default is REQUIRED else repr(default)
    if Role.LR in accepts.roles:
        return AS_FLAGS(Fields.lr)
    return "0" if {Role.MIN_LR, Role.WARMUP_LR} & {*accepts.roles} else "from the run"


def _remark(argument: Argument) -> str:
    roles = argument.accepts.roles
    if Role.IGNORED in roles:
        return "no effect on the LR"
    fields = [FIELD_OF_ROLE[role] for role in roles if role in FIELD_OF_ROLE and role != Role.LR]
    return f"{' or '.join(AS_FLAGS.each(*fields))} fills it" if fields else ""
