"""From a word as it is written to the words that a command gets."""

import glob
import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

from tree_sitter import Node

from ..budget import LONGEST_TEXT
from ..values import Place
from .parsing import text_of
from .words import (
    Gap,
    Piece,
    Word,
    first_gap,
    has_many,
    is_empty,
    joined,
    known,
    literal,
    spelled,
    worked_from,
)
from .words import unknown as unknown_word

if TYPE_CHECKING:
    from .evaluator import Shell

_EXPANDS = ("simple_expansion", "expansion", "command_substitution", "arithmetic_expansion")
_HIDE_BRACES = (*_EXPANDS, "string", "raw_string")
_ESCAPED = re.compile(r"\\\n|\\(.)")
_ESCAPED_IN_QUOTES = re.compile(r'\\\n|\\([$`"\\])')
_BRACES = re.compile(r"([^{}]*)\{([^{}]*,[^{}]*|[^{}]+\.\.[^{}]+)\}([^{}]*)")
_RANGE = re.compile(r"(-?[1-9]\d{0,8}|0)\.\.(-?[1-9]\d{0,8}|0)(?:\.\.([1-9]\d{0,8}))?")
_UNPARSED = re.compile(r"`|\$[\w[({#@*?!$]")
_BEYOND_FNMATCH = re.compile(r"[@+*?!]\(|\[:|\\")
_SET_BY_BASH = frozenset(
    """? $ ! RANDOM SECONDS LINENO PWD PATH HOSTNAME UID EUID PPID OSTYPE SHELL BASH_VERSION
    PIPESTATUS BASH_REMATCH""".split()
)
_LONGEST_MATCHED = 300  # characters in which a pattern is looked for


class _Part(NamedTuple):
    piece: Piece
    splits: bool = False  # it was expanded outside quotes
    ends_word: bool = False  # it stands between two elements of an array


class Expander:
    def __init__(self, shell: "Shell") -> None:
        self.shell = shell

    def word(self, *nodes: Node) -> Word:
        """Without splitting, as on the right of an assignment."""
        return tuple(part.piece for node in nodes for part in self._parts(node, quoted=False))

    def inside(self, node: Node, start: int, end: int) -> Word:
        """Some of a node's text, expanded as between double quotes."""
        return tuple(part.piece for part in self._between(node, start, end, quoted=True))

    def words(self, nodes: Iterable[Node]) -> list[Word]:
        words: list[Word] = []
        for run in self.adjacent(nodes):
            if len(run) == 1 and (listed := self._braces(run[0])):
                words += listed
            else:
                words += self._split([part for node in run for part in self._parts(node, False)])
        return words

    def split(self, word: Word) -> list[Word]:
        return self._split([_Part(piece, splits=True) for piece in word])

    def pattern(self, *nodes: Node) -> str | None:
        """As fnmatch spells it, if it can."""
        pattern = ""
        for node in nodes:
            for each in node.children if node.type == "concatenation" else [node]:
                text = known(self.word(each))
                is_unparsed = not each.children and re.search(r"[$`'\"\\]", text_of(each))
                if text is not None and "string" in each.type:
                    pattern += glob.escape(text)
                elif text is None or is_unparsed or _BEYOND_FNMATCH.search(text):
                    return None
                else:
                    pattern += text.replace("[^", "[!")
        return pattern

    def adjacent(self, nodes: Iterable[Node]) -> list[list[Node]]:
        """The parser ends a word at a continuation, where bash goes on with it."""
        runs: list[list[Node]] = []
        for node in nodes:
            between = self.shell.bytes_between(runs[-1][-1], node) if runs else b" "
            if between.replace(b"\\\n", b""):
                runs.append([])
            runs[-1].append(node)
        return runs

    def _braces(self, node: Node) -> list[Word]:
        if node.type not in ("concatenation", "brace_expression"):
            return []
        place, plain = self.shell.place(node), [node] if not node.children else node.children
        text = "".join("\0" if each.type in _HIDE_BRACES else text_of(each) for each in plain)
        if not re.search(r"\{.*(,|\.\.).*\}", text):
            return []
        not_followed = [unknown_word("comes from braces that are not followed", place, True)]
        if "\0" in text or not (braces := _BRACES.fullmatch(text)):
            return not_followed
        start, inner, end = braces.groups()
        items: Sequence[object] = inner.split(",")
        if numbers := _RANGE.fullmatch(inner):
            first, last, step = map(int, numbers.groups("1"))
            items = range(first, last + 1, step) if first <= last else range(first, last - 1, -step)
        elif "," not in inner:
            return not_followed
        self.shell.budget.spend(len(items))
        return [literal(f"{start}{item}{end}", place) for item in items]

    def _split(self, parts: Sequence[_Part]) -> list[Word]:
        if len(parts) == 1 and not parts[0].splits:
            return [(parts[0].piece,)]
        separators = known(self.shell.variables.scalar("IFS") or literal(" \t\n", Place("")))
        words: list[list[Piece]] = [[]]
        for piece, splits, ends_word in parts:
            if ends_word:
                words.append([])
            elif not splits or separators == "":
                words[-1].append(piece)
            elif piece.gap:
                is_many = not piece.gap.is_unset and len(parts) == 1
                words[-1].append(piece._replace(gap=piece.gap._replace(is_many=is_many)))
            elif separators is None or _has_empty_field(piece.text, separators):
                words[-1] += unknown_word(
                    "is split in a way that is not followed", piece.place, True
                )
            else:
                for number, text in enumerate(re.split(f"[{re.escape(separators)}]", piece.text)):
                    words += [[]] if number else []
                    words[-1] += [piece._replace(text=text)] if text else []
        return [tuple(word) for word in words if word]

    def _parts(self, node: Node, quoted: bool) -> list[_Part]:
        place = self.shell.place(node)
        self.shell.budget.spend()
        match node.type:
            case "raw_string" if not quoted:
                return list(_lines(text_of(node)[1:-1], place))
            case "ansi_c_string" if not quoted:
                text = text_of(node)[2:-1].replace("\\n", "\n").replace("\\t", "\t")
                gap = Gap("has an escape that is not followed") if "\\" in text else None
                return [_Part(Piece("" if gap else text, place, gap))]
            case "string":
                parts = list(self._between(node, node.start_byte + 1, node.end_byte - 1, True))
                is_no_word = not parts and re.search(r"[$[{]@", text_of(node))
                return parts if parts or is_no_word else [_Part(Piece("", place))]
            case "concatenation" | "command_name" | "translated_string":
                return [part for child in node.children for part in self._parts(child, quoted)]
            case "process_substitution":
                return [_Part(unknown_word("comes from a command", place)[0])]
            case kind if kind in _EXPANDS:
                return self._expanded(node, quoted)
        if _is_unparsed(node):
            return [_Part(unknown_word("has an expansion that is not followed", place, True)[0])]
        return list(_lines(text_of(node), place, _ESCAPED_IN_QUOTES if quoted else _ESCAPED))

    def _between(self, node: Node, start: int, end: int, quoted: bool) -> Iterator[_Part]:
        """The parser's tokens leave out some blanks, so plain text is taken from the source."""
        source, file, row = self.shell.source, self.shell.place(node), node.start_byte
        for inner in (*_expansions_in(node, start, end), None):
            written = inner.text or b"" if inner else b""
            upto = inner.end_byte - len(written.lstrip()) if inner else end
            place = file._replace(line=(file.line or 1) + source.count(b"\n", row, start))
            if upto > start:
                text = source[start:upto].decode(errors="replace")
                yield from _lines(text, place, _ESCAPED_IN_QUOTES)
            if inner:
                yield from self._expanded(inner, quoted)
                start = inner.end_byte

    def _expanded(self, node: Node, quoted: bool) -> list[_Part]:
        if node.type == "command_substitution" and text_of(node).startswith("$(("):
            # Within braces, the parser takes arithmetic for a subshell.
            inner = self.inside(node, node.start_byte + 3, node.end_byte - 2)
            parts = [_Part(piece) for piece in self.shell.calculate(inner, self.shell.place(node))]
        elif node.type == "command_substitution":
            parts = [_Part(piece, splits=not quoted) for piece in self.shell.output_of(node)]
        elif node.type == "arithmetic_expansion":
            parts = [_Part(piece) for piece in self.shell.arithmetic(node)]
        else:
            parts = _Parameter(self, node, quoted).parts()
        size = sum(len(part.piece.text) + 1 for part in parts)
        if size > LONGEST_TEXT:
            raise self.shell.budget.refusal(f"builds a text of over {LONGEST_TEXT:,} characters")
        self.shell.budget.spend(len(parts) + size // 20)
        return parts


def _is_unparsed(node: Node) -> bool:
    """Within braces, the parser leaves some expansions as plain words."""
    if node.type == "$":
        return node.next_sibling is not None
    return node.type == "word" and bool(_UNPARSED.search(_ESCAPED.sub("", text_of(node))))


def _has_empty_field(text: str, separators: str) -> bool:
    marks = re.escape("".join(separators.split()))
    return bool(marks and re.search(f"(^|[{marks}])\\s*[{marks}]", text))


def _expansions_in(node: Node, start: int, end: int) -> Iterator[Node]:
    for child in node.children:
        if child.type in _EXPANDS and start <= child.start_byte < end:
            yield child
        elif child.type not in _EXPANDS:
            yield from _expansions_in(child, start, end)


def _lines(text: str, place: Place, escapes: re.Pattern[str] | None = None) -> Iterator[_Part]:
    """A piece for each line, so that a flag in a long string knows its own."""
    for number, line in enumerate(text.splitlines(keepends=True) or [""]):
        plain = escapes.sub(lambda found: found[1] or "", line) if escapes else line
        if plain or not line:
            yield _Part(Piece(plain, place._replace(line=(place.line or 1) + number)))


class _Parameter:
    """`$name`, and `${name}` with its operators."""

    def __init__(self, expander: Expander, node: Node, quoted: bool) -> None:
        self._expander, self._shell = expander, expander.shell
        self._node = node
        self._quoted = quoted
        self._place = self._shell.place(node)
        inner = node.children[1:-1] if node.type == "expansion" else node.children[1:]
        has_prefix = len(inner) > 1 and inner[0].type in ("#", "!")
        self._prefix = inner.pop(0).type if has_prefix else ""
        self._rest = inner[1:]
        self._name, self._index = text_of(inner[0]) if inner else "", "0"
        if inner and inner[0].type == "subscript":
            self._name, self._index = self._shell.element(inner[0])
        elif self._name in ("@", "*"):
            self._index = self._name

    def parts(self) -> list[_Part]:
        words = self._words()
        sign = text_of(self._rest[0]) if self._rest else ""
        if self._prefix:
            words = self._counted(words) if self._prefix == "#" else self._indirect(words)
        if sign.lstrip(":") in ("-", "=", "+", "?"):
            return self._with_default(words, sign)
        if words is None:
            words = [self._unset()]
        elif sign:
            words = self._changed(words, sign)
        return self._as_parts(words)

    @property
    def _is_list(self) -> bool:
        return self._index in ("@", "*")

    def _as_parts(self, words: Sequence[Word]) -> list[_Part]:
        apart = self._index == "@" or not self._quoted
        separators = None if apart else self._shell.variables.scalar("IFS")
        joint = " " if separators is None else spelled(separators, "")[:1]
        between = _Part(Piece(joint, self._place), ends_word=apart)
        each = (
            [between, *(_Part(piece, splits=not self._quoted) for piece in word)] for word in words
        )
        return [part for parts in each for part in parts][1:]

    def _words(self) -> list[Word] | None:
        """None if it is not set."""
        name, variables = self._name, self._shell.variables
        if name in ("@", "*"):
            return list(variables.arguments)
        if name == "#":
            return [self._count(variables.arguments)]
        if name in ("0", "BASH_SOURCE"):
            return [literal(self._shell.file, self._place)]
        if name.isdecimal():
            if self._node.type == "simple_expansion" and name[1:]:  # $10 is ${1}0
                return [self._not_followed()]
            if has_many(variables.arguments[: int(name[:9]) - 1]):
                return [unknown_word("follows arguments that are not known", self._place)]
            return list(variables.arguments[int(name[:9]) - 1 : int(name[:9])]) or None
        if name in _SET_BY_BASH and name not in variables.values:
            return [unknown_word(f"comes from ${name}", self._place)]
        elements = variables.values.get(name)
        self._shell.budget.spend(len(elements or ()) // 10)
        if elements is None and variables.anything:
            return [unknown_word(variables.anything, self._place)]
        if self._is_list and name in self._shell.keyed:
            return [self._in_any_order()]
        if self._is_list:
            return list((elements or {}).values())
        is_open = any(first_gap(word) for word in list((elements or {}).values())[-1:])
        earlier = takewhile(lambda element: element[0] != self._index, (elements or {}).items())
        is_shifted = has_many(word for _, word in earlier)
        if "\0" in self._index or is_shifted or (is_open and self._index not in (elements or {})):
            return [unknown_word(f"is an element of {name} that is not known", self._place)]
        return [elements[self._index]] if elements and self._index in elements else None

    def _in_any_order(self) -> Word:
        return unknown_word(f"comes from {self._name}, whose order bash picks", self._place, True)

    def _unset(self) -> Word:
        whence = "is not given" if self._name.isdecimal() else "does not set"
        why = f"comes from ${self._name[:60]}, which the script {whence}"
        return (Piece("", self._place, Gap(why, is_unset=not self._shell.needs_arguments)),)

    def _count(self, words: Sequence[Word]) -> Word:
        open_ended = next((word for word in words if first_gap(word)), None)
        return worked_from(open_ended) if open_ended else literal(str(len(words)), self._place)

    def _counted(self, words: list[Word] | None) -> list[Word]:
        if self._is_list:
            return [self._count(words or [])]
        word = words[0] if words else self._unset()
        text = known(word)
        return [worked_from(word) if text is None else literal(str(len(text)), self._place)]

    def _indirect(self, words: list[Word] | None) -> list[Word] | None:
        values = self._shell.variables.values
        if self._is_list and self._name in self._shell.keyed:
            return [self._in_any_order()]
        if self._is_list:
            return [literal(index, self._place) for index in values.get(self._name, {})]
        if words and (name := known(words[0])) and name.isidentifier():
            self._name = name
            return self._words()
        return [self._not_followed()]

    def _with_default(self, words: list[Word] | None, sign: str) -> list[_Part]:
        value = joined(words or [], Piece(" ", self._place))
        is_missing = is_empty(value) if sign.startswith(":") else not words
        if not sign.startswith(":") and not spelled(value, "") and is_empty(value) is None:
            is_missing = None
        if is_missing is None and sign.endswith("+"):
            (piece,) = worked_from(value)
            assert piece.gap
            options = ("", spelled(self._expander.word(*self._rest[1:]), ""))
            return [_Part(piece._replace(gap=piece.gap._replace(options=options)))]
        if is_missing is None or sign.endswith("?"):
            return self._as_parts(words or [self._unset()])
        if sign.endswith("+") == is_missing:
            return [] if is_missing else self._as_parts(words or [])
        if any(_is_unparsed(each) for each in self._operand()):
            words = [self._not_followed()]
            if sign.endswith("="):
                self._shell.variables.assign(self._name, words[0], self._place)
            return self._as_parts(words)
        parts = [
            part._replace(splits=not self._quoted and (part.splits or "string" not in node.type))
            for node in self._operand()
            for part in self._expander._parts(node, self._quoted)
        ]
        if sign.endswith("="):
            word = tuple(part.piece for part in parts) or literal("", self._place)
            self._shell.variables.assign(self._name, word, self._place)
        return parts

    def _operand(self) -> list[Node]:
        nodes = self._rest[1:]
        return nodes[0].children if [node.type for node in nodes] == ["concatenation"] else nodes

    def _changed(self, words: list[Word], sign: str) -> list[Word]:
        operands: list[list[Node]] = []
        for node in self._rest:
            operands += [[]] if not node.is_named else []
            if node.is_named and operands:
                operands[-1].append(node)
        texts = [known(self._expander.word(*nodes)) for nodes in operands]
        if sign[0] in "#%":
            texts = [self._expander.pattern(*self._rest[1:])]
        if None in texts or any(
            node.type == "regex" and "$" in text_of(node) for node in self._rest
        ):
            return [self._not_followed()]
        first, second = [*filter(lambda text: text is not None, texts), "", ""][:2]
        assert first is not None and second is not None
        if sign == ":" and self._is_list:
            start = _integer(first) - (self._name in ("@", "*"))
            is_plain = min(start, _integer(second or "0")) >= 0 and not has_many(words)
            end = start + _integer(second) if second else None
            return words[start:end] if is_plain else [self._not_followed()]
        return [self._edited(word, sign, first, second) for word in words]

    def _edited(self, word: Word, sign: str, first: str, second: str) -> Word:
        if (text := known(word)) is None:
            return worked_from(word)
        edited = _edit(text, sign, first, second) if len(text) <= _LONGEST_MATCHED else None
        self._shell.budget.spend(len(text) // 4)
        if edited is None:
            return self._not_followed()
        return (word[0]._replace(text=edited),) if word else word

    def _not_followed(self) -> Word:
        written = text_of(self._node).strip()[:40]
        return unknown_word(f"comes from {written}, which is not followed", self._place)


def _integer(text: str) -> int:
    return int(text) if re.fullmatch(r"\s*\d{1,9}\s*", text) else -9


def _edit(text: str, sign: str, first: str, second: str) -> str | None:
    cuts: Sequence[int] = range(len(text) + 1)
    if sign in ("#", "##"):
        cuts = cuts[::-1] if sign == "##" else cuts
        return next((text[cut:] for cut in cuts if fnmatchcase(text[:cut], first)), text)
    if sign in ("%", "%%"):
        cuts = cuts[::-1] if sign == "%" else cuts
        return next((text[:cut] for cut in cuts if fnmatchcase(text[cut:], first)), text)
    if sign in ("/", "//") and first and not re.search(r"[*?\[\\]|^[#%]", first):
        return text.replace(first, second, 1 if sign == "/" else -1)
    if sign == ":" and min(start := _integer(first), _integer(second or "0")) >= 0:
        return text[start : start + _integer(second)] if second else text[start:]
    return {"^^": text.upper(), ",,": text.lower()}.get(sign) if not first else None
