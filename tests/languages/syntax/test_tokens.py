"""Edits that leave a program as it is, and edits that only look so."""

import pytest

from verifybot.languages.syntax.tokens import same_program


@pytest.mark.parametrize(
    "path, text, same",
    [
        ("a.js", "const a = b; // was 1", True),
        ("a.js", "f(/* 1 */ a)", True),
        ("a.js", r"const isWeb = (a) => /^https?:\/\//.test(a) && a.length > 1", False),
        ("a.js", r"const trim = (a) => a.replace(/\/*$/, '').slice(1)", False),
        ("a.jsx", "const A = () => <a>http://example.com {1}</a>", False),
        ("a.lua", "return a // 1", False),
        ("a.pl", "my $a = $b // 1;", False),
    ],
)
def test_slashes_hide_only_comments(path, text, same):
    assert same_program(path, text, text.replace("1", "2")) is same
