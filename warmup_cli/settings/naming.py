"""Whether options are flags, as on the command line, or keywords, as in Python."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ..sources.values import FLAGS, PYTHON, Origin, Syntax, Via
from .fields import OPTIONS, Field


class Naming(NamedTuple):
    syntax: Syntax
    spell: Callable[[str], str]  # from the keyword

    def __call__(self, option: Field[Any] | str) -> str:
        return self.spell(option if isinstance(option, str) else option.name)

    def each(self, *fields: Field[Any]) -> list[str]:
        return [self(field) for field in fields]

    def origin(self, field: Field[Any]) -> Origin:
        return Origin(self(field), via=Via.OPTION, syntax=self.syntax)


def _flag(keyword: str) -> str:
    return OPTIONS[keyword].flags[0] if keyword in OPTIONS else f"--{keyword.replace('_', '-')}"


AS_FLAGS = Naming(FLAGS, spell=_flag)
AS_KEYWORDS = Naming(PYTHON, spell=str)
