"""Small helpers over ast-grep's syntax trees."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode, SgRoot

from verifybot.syntax.outline import Unparsed

COMMENTS = frozenset({"comment", "line_comment", "block_comment", "line_continuation"})
_MAY_BE_EMPTY = frozenset({"string_content", "doc_comment", "raw_string_literal_content"})


def parse_tree(text: str, grammar: str) -> SgNode:
    """The root node. Raises `Unparsed` where the parser had to skip or invent something."""
    root = SgRoot(text, grammar).root()
    for node in root.find_all(any=[{"kind": "ERROR"}, {"regex": "^$"}]):
        if node.kind() not in _MAY_BE_EMPTY and node != root:
            raise Unparsed(f"it does not parse at line {line_of(node)}")
    return root


def line_of(node: SgNode) -> int:
    return node.range().start.line + 1


def parts(node: SgNode | None) -> list[SgNode]:
    """The named children, without comments."""
    return [child for child in node.named_children() if child.kind() not in COMMENTS] if node else []


def child(node: SgNode | None, *kinds: str) -> SgNode | None:
    return next((part for part in node.children() if part.kind() in kinds), None) if node else None


def field_text(node: SgNode, name: str) -> str:
    found = node.field(name)
    return found.text() if found else ""


def compact(node: SgNode | None) -> str:
    return "".join(node.text().split())[:200] if node else ""


def comments(node: SgNode) -> Iterator[str]:
    for part in node.named_children():
        if part.kind() in COMMENTS:
            yield part.text()
        else:
            yield from comments(part)


def says_todo(text: str) -> bool:
    words = (
        r"\b(?:TODO|FIXME)\b|(?i:\btodo[:!]|(?:not[ _]?(?:yet )?|un)implemented|implement me)|未实现|待实现"
    )
    return re.search(words, text) is not None
