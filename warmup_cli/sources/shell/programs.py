"""What a command that is no function or builtin does: a tool, another script, or a program."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import TYPE_CHECKING

from ..values import Place
from .builtins import BUILTINS, Jump
from .tools import TOOLS
from .words import Word, known, literal, spelled

if TYPE_CHECKING:
    from .evaluator import Shell

_SHELLS = ("bash", "sh", "sbatch")
_EDIT_EACH_FILE = ("sed", "yq", "tee", "perl")
_WRITE_THE_LAST = ("cp", "mv", "ln")
_NAMES_AN_OUTPUT = re.compile(r"-o|--(out|save|dest)[\w-]*")


def start_program(shell: "Shell", words: Sequence[Word], place: Place) -> None:
    name, arguments = spelled(words[0]), words[1:]
    if name in TOOLS:
        _use_tool(shell, name, arguments, place)
    elif (code := _inline_script(words)) is not None:
        with _new_shell(shell):
            BUILTINS["eval"](shell, [code], place)
    elif not _start_script(shell, name, arguments):
        shell.note_command(words)
    shell.note_rewritten(_written_by(name, arguments))
    if name == "exec" and arguments:
        raise Jump("exit")


def _written_by(name: str, arguments: Sequence[Word]) -> Sequence[Word]:
    if name in _EDIT_EACH_FILE:
        return arguments
    if name in _WRITE_THE_LAST:
        return arguments[-1:]
    return [word for flag, word in pairwise(arguments) if _NAMES_AN_OUTPUT.fullmatch(spelled(flag))]


def _use_tool(shell: "Shell", name: str, arguments: Sequence[Word], place: Place) -> None:
    texts = [text for word in arguments if (text := known(word)) is not None]
    given = None if shell.input is None else known(shell.input)
    result = None
    if len(texts) == len(arguments):
        result = TOOLS[name](
            texts, given, lambda text: known(shell.calculate(literal(text, place), place))
        )
    shell.print(None if result is None else literal(result, place))


def _start_script(shell: "Shell", name: str, arguments: Sequence[Word]) -> bool:
    """Follows another script, if it is there."""
    if name in _SHELLS and arguments:
        name, arguments = spelled(arguments[0]), arguments[1:]
    if not name.endswith((".sh", ".bash")) or not (found := shell.script_named(name)):
        return False
    with _new_shell(shell):
        shell.run_sourced(*found, arguments)
    return True


@contextmanager
def _new_shell(shell: "Shell") -> Iterator[None]:
    with shell.subshell():
        variables = shell.variables
        variables.values = {key: {"0": word} for key, word in variables.environment().items()}
        variables.arguments = ()
        yield


def _inline_script(words: Sequence[Word]) -> Word | None:
    """The text of `bash -c`. Under srun, only a launcher in it tells how many processes start."""
    texts = [spelled(word) for word in words]
    if texts[-3:-1] not in (["bash", "-c"], ["sh", "-c"]):
        return None
    has_launcher = re.search(r"torchrun|torch\.distributed|accelerate|deepspeed ", texts[-1])
    return words[-1] if len(words) == 3 or (texts[0] == "srun" and has_launcher) else None
