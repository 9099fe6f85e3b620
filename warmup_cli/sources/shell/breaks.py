"""Flags that bash takes for a command of their own, because a line continuation is broken."""

import re
from collections.abc import Callable, Sequence

from ..values import Place
from .words import Command, Word


def with_lost_flags(
    command: Command,
    flags: Sequence[Word],
    locate: Callable[[int], Place],
    lines: Sequence[str],
    row: int,
) -> Command:
    """`lines` are the command's last, which is number `row`, and the next."""
    if not command.broken_at:
        last, following = [*lines, "", ""][:2]
        if re.search(r"\\\s+#", last):
            cause = "a comment after the backslash"
        elif re.search(r"\\\s+$", last):
            cause = "a space after the backslash"
        elif re.search(r"\s#", last):
            cause = "a comment at the end of the line"
        elif not last.endswith("\\"):
            cause = "a missing backslash"
        else:
            cause, row = "a comment line" if following.strip() else "an empty line", row + 1
        command = command._replace(broken_at=locate(row), broken_by=cause)
    return command._replace(lost=(*command.lost, *flags))
