import random
import re
from html import unescape

import pytest
from markdown_it import MarkdownIt

from tests.support.samples import gates
from verifybot.render.escape import code, escape, fence, prose

GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [
    *"`*_[]()<>!|#@&\\~-+=:.\n 1a",
    "``",
    "```",
    "<img src=x>",
    "</details>",
    "[a](b)",
    "&lt;",
    "http://x.y",
]


def hostile_texts():
    chance = random.Random(3)
    return ["".join(chance.choices(PIECES, k=chance.randint(1, 12))) for _ in range(1500)]


def tags(markdown):
    return set(re.findall(r"<(\w+)", GITHUB.render(markdown)))


def test_escaped_text_reads_as_it_was_written():
    for text in hostile_texts():
        shown = GITHUB.render(escape(text)).strip().removeprefix("<p>").removesuffix("</p>")
        assert "<" not in shown and unescape(shown).replace("\u200b", "") == " ".join(text.split()), text


def test_no_text_breaks_out_of_its_place():
    for text in hostile_texts():
        assert tags(f"x {prose(text)} *y*") <= {"p", "code", "em"} and "<em>y</em>" in GITHUB.render(
            f"x {prose(text)} *y*"
        ), text
        assert tags(f"x {code(text)}") == {"p", "code"}, text
        assert tags(fence(text)) == {"pre", "code"}, text
        row = GITHUB.render(f"| a | b |\n|---|---|\n| {prose(text, in_table=True)} | end |")
        assert "<td>end</td>" in row, text


@pytest.mark.parametrize("text", ["@team/all", "#12", "GH-12", "https://x.y", "www.x.y", ":tada:"])
def test_nothing_is_linked_or_mentioned(text):
    assert text not in escape(text)


def test_a_terminal_gets_no_control_codes_from_the_repository(project):
    project.branch(
        gates(test={"run": r"printf 'a\033]0;title\a\033[2J\rb\b'; exit 1"}, policy={"allowed_paths": "x"})
    )
    project.commit({"\x1b[31mred": "1"})
    assert not re.search(r"[\x00-\x08\x0b-\x1f]", project.run("check").stdout)


def test_a_long_comment_is_cut_to_fit_and_still_counts_everything(project):
    project.branch(gates(policy={"allowed_paths": "x"})).commit(
        {f"{'é' * 100}{n}": str(n) for n in range(700)}
    )
    page = project.run("check", "--gate", "policy", "--format", "markdown").stdout
    assert len(page.encode()) <= 65_000
    assert "Fix 700 blocking findings" in page and "more left out for size" in page
    assert page.count("<details>") == page.count("</details>")
    assert page.partition("<details>")[0].count("\n") < 20
