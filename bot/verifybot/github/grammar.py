"""Finds `/verify` commands in a comment: a whole word at the start of an ordinary line."""

import re
from collections.abc import Iterator

MOST_COMMANDS = 10

_COMMAND = re.compile(r" {0,3}/verify(?:[ \t\xa0]+(.*))?", re.IGNORECASE)
_FENCE = re.compile(r"(?:[ \t]*(?:[-*+]|\d+[.)])(?=[ \t]))*[ \t]*(`{3,}(?!.*`)|~{3,})")
_RAW_HTML = re.compile(r"<!--|<(pre|code|blockquote|script|style|textarea)\b", re.IGNORECASE)
_CODE_SPAN = re.compile(r"(?<!`)(`{1,20})(?!`).{1,2000}?(?<!`)\1(?!`)", re.DOTALL)


def mentions_command(body: str) -> bool:
    """A quick test that is true for every comment with a command in it."""
    return "/verify" in body.lower()


def commands_in(body: str) -> list[list[str]]:
    """The words after each `/verify`."""
    found = []
    for paragraph in _paragraphs(body.removeprefix("\ufeff")):
        text = "\n".join(paragraph)
        spans = [match.span() for match in _CODE_SPAN.finditer(text)]
        offset = 0
        for line in paragraph:
            match = _COMMAND.fullmatch(line)
            if match and not any(start < offset < end for start, end in spans):
                found.append((match[1] or "").split())
                if len(found) == MOST_COMMANDS:
                    return found
            offset += len(line) + 1
    return found


def _paragraphs(body: str) -> Iterator[list[str]]:
    """Runs of lines outside code blocks, quotes and hidden HTML."""
    paragraph: list[str] = []
    closer: re.Pattern[str] | None = None
    quoted = False  # a quote goes on to the next blank line, with or without its `>`
    for line in re.split(r"\r\n|\r|\n", body):
        if closer:
            closer = None if closer.search(line) else closer
            continue
        closer = _opened_by(line)
        quoted = bool(line.strip()) and (quoted or line.lstrip().startswith(">"))
        if closer or quoted or not line.strip():
            yield paragraph
            paragraph = []
        else:
            paragraph.append(line)
    yield paragraph


def _opened_by(line: str) -> re.Pattern[str] | None:
    """What ends the block that this line opens, if it opens one."""
    if fence := _FENCE.match(line):
        return re.compile(rf"^[ \t]{{0,{fence.start(1) + 3}}}{fence[1]}{fence[1][0]}*[ \t]*$")
    bare = _CODE_SPAN.sub("", line)
    position = 0
    while tag := _RAW_HTML.search(bare, position):
        closer = re.compile(f"</{tag[1]}>" if tag[1] else "-->", re.IGNORECASE)
        closed = closer.search(bare, tag.end())
        if not closed:
            return closer
        position = closed.end()
    return None
