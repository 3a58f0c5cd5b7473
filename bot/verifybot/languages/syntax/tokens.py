"""Compares source text as a program, whatever its comments and layout."""

import ast
import re
import warnings

_STRING = r'''"""(?s:.*?)"""|\'\'\'(?s:.*?)\'\'\'|"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+\''''
_REST = r"\d[\w.]*+(?:(?<=[eE])[-+]\d+)?|[\w$]+|[=!<>]=+|\S"
_PYTHON = re.compile(rf"#.*|({_STRING}|{_REST})")
_OTHERS = re.compile(rf"(?<![\\:])(?://.*|/\*(?s:.*?)(?:\*/|\Z))|({_STRING}|`[^`]*+`|{_REST})")
"""After a backslash or a colon, slashes are part of a regex or of a bare URL."""
_NO_COMMENTS = re.compile(rf"({_STRING}|{_REST})")
_SLASHES_ARE_CODE = (".ex", ".exs", ".erl", ".clj", ".lua", ".pl", ".hs", ".ml")
_GO_READS = r"//(?:go:| \+build).*|// *(?i:(?:unordered )?output:).*(?:\n[ \t]*//.*)*+"
"""Comments that say what is built, and what an example must print."""
_GO = re.compile(rf"(?!{_GO_READS})//.*|/\*(?s:.*?)(?:\*/|\Z)|({_GO_READS}|{_STRING}|`[^`]*+`|{_REST})")
_DOCSTRING = re.compile(
    rf"(?m)^[ \t]*+(?:async )?(?:def |class |\)).*: *\n\s*+(?P<text>[rR]?(?:{_STRING})) *$"
)
_DOCUMENTED = (ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


def tokens(path: str, text: str) -> list[str]:
    return list(filter(None, _lexer(path).findall(text)))


def uncommented(path: str, text: str) -> str:
    return _lexer(path).sub(lambda match: match[1] or "\n" * match[0].count("\n"), text)


def undocumented(path: str, text: str) -> str:
    """Without docstrings either. Every line keeps its number."""

    def blank(match: re.Match[str]) -> str:
        return match[0][: match.start("text") - match.start()] + "\n" * match["text"].count("\n")

    text = uncommented(path, text)
    return _DOCSTRING.sub(blank, text) if _lexer(path) is _PYTHON else text


def same_program(path: str, old: str, new: str) -> bool:
    if path.endswith((".py", ".pyi")):
        before, after = _python(old), _python(new)
        if before is None or after is None or len(before) != len(after):
            return False
        return all(_dump(one) == _dump(other) for one, other in zip(before, after, strict=True))
    return tokens(path, old) == tokens(path, new)


def _lexer(path: str) -> re.Pattern[str]:
    if path.endswith(_SLASHES_ARE_CODE):
        return _NO_COMMENTS
    return _PYTHON if path.endswith((".py", ".pyi", ".rb")) else _GO if path.endswith(".go") else _OTHERS


def _python(text: str) -> list[ast.stmt] | None:
    """Indentation has meaning there, and docstrings have none."""
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return None
    return module.body[ast.get_docstring(module) is not None :]


def _dump(statement: ast.stmt) -> str:
    for node in ast.walk(statement):
        if isinstance(node, _DOCUMENTED) and ast.get_docstring(node) is not None:
            del node.body[0]
    return ast.dump(statement)
