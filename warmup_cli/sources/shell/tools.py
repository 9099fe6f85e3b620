"""What the small programs that scripts count with would print. Each gives None if unsure."""

import posixpath
import re
from collections.abc import Callable, Sequence

Calculate = Callable[[str], str | None]
Tool = Callable[[Sequence[str], str | None, Calculate], str | None]

_MOST_NUMBERS = 1000


def _expr(arguments: Sequence[str], given: str | None, calculate: Calculate) -> str | None:
    is_plain = all(re.fullmatch(r"-?\d+|[-+*/%()]", each) for each in arguments)
    return calculate(" ".join(arguments)) if is_plain and arguments else None


def _bc(arguments: Sequence[str], given: str | None, calculate: Calculate) -> str | None:
    is_whole = not arguments and given and re.fullmatch(r"[-+*/()\d\s]+", given)
    return calculate(given or "") if is_whole else None


def _seq(arguments: Sequence[str], given: str | None, calculate: Calculate) -> str | None:
    separator, rest = "\n", list(arguments)
    if rest and rest[0].startswith("-s"):
        separator = rest.pop(0)[2:] or (rest.pop(0) if rest else "")
    if not 0 < len(rest) < 4 or not all(re.fullmatch(r"\d{1,9}", each) for each in rest):
        return None
    *first, last = map(int, rest)
    start, step = [*first, 1, 1][:2]
    numbers = range(start, last + 1, step or 1)
    return separator.join(map(str, numbers)) if step and len(numbers) <= _MOST_NUMBERS else None


def _tr(arguments: Sequence[str], given: str | None, calculate: Calculate) -> str | None:
    characters = [each.replace("\\n", "\n") for each in arguments]
    if given is None or [len(each) for each in characters] != [1, 1]:
        return None
    return f"{given}\n".replace(*characters).removesuffix("\n")  # type: ignore[arg-type]


def _wc(arguments: Sequence[str], given: str | None, calculate: Calculate) -> str | None:
    if not given or list(arguments) not in (["-l"], ["-w"]):
        return None
    return str(given.count("\n") + 1 if arguments[0] == "-l" else len(given.split()))


def _awk(arguments: Sequence[str], given: str | None, calculate: Calculate) -> str | None:
    counts_fields = "".join(arguments).replace(" ", "") == "-F,{printNF}"
    return str(given.count(",") + 1) if counts_fields and given and "\n" not in given else None


def _of_path(part: Callable[[str], str]) -> Tool:
    return lambda arguments, *_: part(arguments[0]) or "." if len(arguments) == 1 else None


TOOLS: dict[str, Tool] = {
    "expr": _expr,
    "bc": _bc,
    "seq": _seq,
    "tr": _tr,
    "wc": _wc,
    "awk": _awk,
    "dirname": _of_path(lambda path: posixpath.dirname(path.rstrip("/"))),
    "basename": _of_path(lambda path: posixpath.basename(path.rstrip("/"))),
    "realpath": _of_path(str),  # files are looked for from the script, so either path finds them
}
