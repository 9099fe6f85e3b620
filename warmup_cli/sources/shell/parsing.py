"""A script's syntax tree, mended where the parser reads it otherwise than bash."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

_PLACEHOLDER = re.compile(r"""(?<=[\s=/"'])<([A-Za-z][\w ./-]{0,60}\w)>(?=[\s/"']|$)""")
_COMMENT_AMONG_FLAGS = re.compile(r"(?<=\s)`#[^`\n]*`")
_LINE_END = re.compile(rb"(?<!\\)\n")


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_bash.language()))


def parsed(text: str) -> tuple[bytes, Node]:
    """The source that was parsed, in which each line has kept its number, and its tree."""
    # A template's <your model> is a value that is still to be given, not two redirections.
    text = _PLACEHOLDER.sub(lambda found: "${" + re.sub(r"\W", "_", found[1]) + "}", text)
    source = (_COMMENT_AMONG_FLAGS.sub("", text) + "\n\n").encode(errors="replace")
    root = _parser().parse(source).root_node
    if ends := sorted(_missed_ends(root, source)):
        source = b";".join(source[start:end] for start, end in pairwise([0, *ends, len(source)]))
        root = _parser().parse(source).root_node
    return source, root


def _missed_ends(root: Node, source: bytes) -> Iterator[int]:
    """The parser takes a line such as `A=1 B=2` for the start of the next line's command."""
    pending = [root]
    while pending:
        node = pending.pop()
        children = [child for child in node.children if child.type != "comment"]
        pending += [child for child in children if child.end_point[0] > child.start_point[0]]
        if node.type in ("command", "variable_assignments"):
            for first, second in pairwise(children):
                if _LINE_END.search(source, first.end_byte, second.start_byte):
                    yield first.end_byte


def first_error(node: Node) -> Node:
    faulty = next((child for child in node.children if child.has_error), None)
    return first_error(faulty) if faulty and not node.is_error else node


def text_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")
