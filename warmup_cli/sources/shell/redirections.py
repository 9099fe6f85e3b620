"""What the redirections of a command hold, besides its files."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from tree_sitter import Node

from .parsing import text_of
from .words import Word

if TYPE_CHECKING:
    from .evaluator import Shell


class Redirections(NamedTuple):
    input: Word | None
    trailing: list[Node]  # the command's further words
    follows: list[Node]  # the commands on a here-document's line


def redirections_of(shell: "Shell", nodes: Iterable[Node]) -> Redirections:
    given, trailing, follows = shell.input, [], []
    for node in nodes:
        target, *more = node.children_by_field_name("destination") or [node]
        trailing += more + node.children_by_field_name("argument")
        follows += node.children_by_field_name("right")
        if node.type == "herestring_redirect":
            given = shell.expander.word(node.named_children[-1])
        elif node.type == "heredoc_redirect":
            redirections_of(shell, node.children_by_field_name("redirect"))
            body = next((each for each in node.children if each.type == "heredoc_body"), None)
            given = body and shell.expander.inside(body, body.start_byte, body.end_byte)
        elif text_of(node).startswith("<"):
            given = None
        elif target != node:
            shell.note_rewritten([shell.expander.word(target)])
    return Redirections(given, trailing, follows)
