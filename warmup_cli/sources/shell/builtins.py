"""The commands that act on the shell itself."""

import posixpath
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from ..values import Place
from .conditions import Truth, holds
from .variables import as_array
from .words import (
    Piece,
    Word,
    first_gap,
    has_many,
    joined,
    known,
    literal,
    spelled,
    unknown,
    worked_from,
)

if TYPE_CHECKING:
    from .evaluator import Shell

Builtin = Callable[["Shell", Sequence[Word], Place], Truth]

# These set paths and the like, not a run's values.
_SETS_UP_THE_MACHINE = re.compile(
    r"activate|conda|mamba|bashrc|zshrc|profile|modules?\b|lmod|set_?env|setvars|/etc/|/opt/"
)
_NEEDS_PARSING = re.compile(
    r"""[$`'"\\;&|<>#(\n]|^\s*(\S+=|(export|declare|local|readonly|unset)\b)"""
)


class Jump(Exception):
    """`break`, `continue`, `return` or `exit`."""

    def __init__(self, kind: str, status: Truth = None) -> None:
        self.kind = kind
        self.status = status


def _jump(kind: str) -> Builtin:
    def jump(shell: "Shell", words: Sequence[Word], place: Place) -> Truth:
        code = known(words[0]) if words else None
        if kind in ("break", "continue") and code not in (None, "1"):
            raise shell.not_followed(place, f"{kind} {code}")
        raise Jump(kind, None if code is None else code == "0")

    return jump


def _exit(shell: "Shell", words: Sequence[Word], place: Place) -> Truth:
    """A script that stops for want of its arguments is read on, as if it had unknown ones."""
    is_failure = words and known(words[0]) not in ("0", None)
    if is_failure and shell.is_sure_and_at_top and shell.has_tested_outside_values:
        shell.go_on_with_unknown_arguments()
        return True
    raise Jump("exit")


def _echo(shell: "Shell", words: Sequence[Word], place: Place) -> Truth:
    has_options = bool(words) and re.fullmatch("-[neE]+", spelled(words[0]))
    printed = joined(words, Piece(" ", place))
    shell.print(unknown("comes from echo with options", place) if has_options else printed)
    return True


def _cat(shell: "Shell", words: Sequence[Word], place: Place) -> Truth:
    shell.print(None if words else shell.input)
    return None


def _pwd(shell: "Shell", words: Sequence[Word], place: Place) -> Truth:
    shell.print(literal(shell.variables.folder or ".", place))
    return True


def _cd(shell: "Shell", words: Sequence[Word], place: Place) -> Truth:
    target = known(words[-1]) if words else None
    folder = shell.variables.folder
    shell.variables.folder = posixpath.normpath(posixpath.join(folder, target)) if target else ""
    return True


def _shift(shell: "Shell", words: Sequence[Word], place: Place) -> Truth:
    text = known(words[0]) if words else "1"
    arguments = shell.variables.arguments
    if not text or not re.fullmatch(r"\d{1,9}", text) or has_many(arguments[: int(text)]):
        why = "follows a shift that is not known"
        shell.variables.arguments = (unknown(why, place, is_many=True),)
        return None
    if int(text) <= len(arguments):
        shell.variables.arguments = arguments[int(text) :]
    return int(text) <= len(arguments)


def _set(shell: "Shell", words: Sequence[Word], place: Place) -> Truth:
    texts = [spelled(word) for word in words]
    if "--" in texts:
        shell.variables.arguments = tuple(words[texts.index("--") + 1 :])
    elif texts and not texts[0].startswith(("-", "+")):
        shell.variables.arguments = tuple(words)
    elif re.search(r"[-+]\w*a", " ".join(texts[:1])) or "allexport" in texts:
        shell.exports_all = texts[0].startswith("-")
    return True


def _getopts(shell: "Shell", words: Sequence[Word], place: Place) -> Truth:
    if not shell.variables.arguments and not shell.needs_arguments:
        shell.variables.assign("OPTIND", literal("1", place), place)
        return False
    for name in ("OPTARG", "OPTIND", *map(spelled, words[1:2])):
        shell.variables.forget(name, "comes from getopts", place)
    return None


def _read(shell: "Shell", words: Sequence[Word], place: Place) -> Truth:
    texts = [spelled(word) for word in words]
    names = [text for text in texts if text.isidentifier()] or ["REPLY"]
    options, given = "".join(text for text in texts if text.startswith("-")), shell.input
    is_whole = "d" in options and "" in texts
    is_one_line = given is not None and "\n" not in spelled(given).strip()
    is_plain = is_whole or (is_one_line and not set(options) - set("-ra"))
    shell.input = None  # what a further `read` gets is not followed
    if words and first_gap(words[-1]):
        shell.variables.forget_all(f"may be set by the read on line {place.line}", place)
        return None
    if given is None or len(names) > 1 or not is_plain:
        for name in names:
            shell.variables.forget(name, "comes from `read`", place)
        return None
    if "a" in options:
        shell.variables.assign_all(names[0], as_array(shell.expander.split(given)), place)
    else:
        keeps_blanks = shell.variables.scalar("IFS") is not None
        shell.variables.assign(names[0], given if keeps_blanks else _stripped(given), place)
    return None


def _stripped(word: Word) -> Word:
    pieces = list(word)
    for end, strip in ((0, str.lstrip), (-1, str.rstrip)):
        while pieces[1:] and not pieces[end].gap and not pieces[end].text.strip():
            del pieces[end]
        if pieces:
            pieces[end] = pieces[end]._replace(text=strip(pieces[end].text))
    return tuple(pieces)


def _fills(why: str) -> Builtin:
    def fill(shell: "Shell", words: Sequence[Word], place: Place) -> Truth:
        texts = [spelled(word) for word in words]
        names = texts[1:2] if texts[:1] == ["-v"] else [] if why == "printf" else texts[-1:]
        for name in names:
            shell.variables.forget(name, f"comes from {why}", place)
        shell.print(None)
        return None

    return fill


def _let(shell: "Shell", words: Sequence[Word], place: Place) -> Truth:
    results = [known(shell.calculate(word, place)) for word in words]
    return None if not results or results[-1] is None else results[-1] != "0"


def _eval(shell: "Shell", words: Sequence[Word], place: Place) -> Truth:
    code = joined(words, Piece(" ", place))
    text = spelled(code)
    if not _NEEDS_PARSING.search(text) and not text.startswith("\0"):
        return shell.start(shell.expander.split(code), place)
    if text.startswith("\0"):
        gap = worked_from(code)[0].gap
        if gap and not _SETS_UP_THE_MACHINE.search(gap.why):
            shell.variables.forget_all(f"may be set by the eval on line {place.line}", place)
        return None
    # Each gap goes through the parser as a variable of its own.
    for number, piece in enumerate(piece for piece in code if piece.gap):
        shell.variables.values[f"_gap{number}"] = {"0": (piece,)}
        text = text.replace("\0", f"${{_gap{number}}}", 1)
    return shell.run_text(text, shell.file, place)


def _source(shell: "Shell", words: Sequence[Word], place: Place) -> Truth:
    name = spelled(words[0], gap="...") if words else ""
    is_of_the_machine = _SETS_UP_THE_MACHINE.search(name)
    if is_of_the_machine and re.search(r"^[/~]|activate|conda|mamba", name):
        return True
    if words and not first_gap(words[0]) and (found := shell.script_named(name)):
        return shell.run_sourced(*found, words[1:])
    if is_of_the_machine:
        return True
    why = f"may be set by {name[:60]}, which line {place.line} sources and which is not here"
    shell.variables.forget_all(why, place)
    return None


BUILTINS: dict[str, Builtin] = {
    **{kind: _jump(kind) for kind in ("break", "continue", "return")},
    **dict.fromkeys((":", "true", "mkdir", "trap", "wait", "sleep"), lambda *_: True),
    **{name: _fills(name) for name in ("printf", "mapfile", "readarray")},
    "false": lambda *_: False,
    "test": lambda shell, words, place: holds(words),
    "[": lambda shell, words, place: holds(words[:-1]),
    "exit": _exit,
    "echo": _echo,
    "cat": _cat,
    "pwd": _pwd,
    "cd": _cd,
    "pushd": _cd,
    "shift": _shift,
    "set": _set,
    "getopts": _getopts,
    "read": _read,
    "let": _let,
    "eval": _eval,
    "source": _source,
    ".": _source,
}
