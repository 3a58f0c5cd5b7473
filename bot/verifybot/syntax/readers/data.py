"""JSON and YAML: top-level keys are the exports, and the keys below are their members."""

from collections.abc import Iterator

from ast_grep_py import SgNode

from verifybot.model.manifests import loosen_json
from verifybot.syntax.outline import Definition, Outline
from verifybot.syntax.readers.nodes import field_text, parse_tree


def read(text: str, grammar: str) -> Outline:
    return Outline(tuple(_keys(parse_tree(loosen_json(text) if grammar == "json" else text, grammar))))


def _keys(node: SgNode) -> Iterator[Definition]:
    for part in node.named_children():
        if part.kind().endswith("pair"):
            span, name = part.range(), field_text(part, "key").strip("'\"")
            yield Definition(
                name, "key", span.start.line + 1, span.end.line + 1, True, members=tuple(_keys(part))
            )
        else:
            yield from _keys(part)
