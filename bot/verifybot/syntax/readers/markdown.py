"""Markdown: its headings are its exports."""

import re

from ast_grep_py import SgRoot

from verifybot.syntax.outline import Definition, Outline
from verifybot.syntax.readers.nodes import field_text, line_of


def read(text: str, grammar: str) -> Outline:
    headings = (
        SgRoot(text, grammar).root().find_all(any=[{"kind": "atx_heading"}, {"kind": "setext_heading"}])
    )
    titles = [(" ".join(field_text(node, "heading_content").split()), line_of(node)) for node in headings]
    return Outline(
        tuple(
            Definition(re.sub(r" #+$", "", title), "heading", line, line, True)
            for title, line in titles
            if title
        )
    )
