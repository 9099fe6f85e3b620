"""The finding for flags that a broken line continuation keeps from their command."""

from ..settings.remarks import Code, Problem, advise
from ..sources.flags import read_flags
from ..sources.shell.words import Command
from ..sources.values import FLAGS, Origin, Via, Written

_MOST_NAMED = 4


def broken_command(command: Command) -> Problem | None:
    lost = [flag.written for flag in read_flags(command.lost).named.values()]
    if not command.broken_at or not lost:
        return None
    more = f" and {len(lost) - _MOST_NAMED} more" if lost[_MOST_NAMED:] else ""
    advice = (
        "end the line with a backslash"
        if "missing" in command.broken_by
        else "remove it: within a command, each line must end in a backslash and nothing else"
    )
    return Problem(
        Code.BROKEN_COMMAND,
        f"The command ends at {command.broken_by}, so it never gets"
        f" {', '.join(lost[:_MOST_NAMED])}{more}.",
        [advise(advice)],
        Origin("", Via.KEY, FLAGS).as_written(Written("", FLAGS, command.broken_at)),
    )
