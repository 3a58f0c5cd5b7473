"""Just enough of the shell's grammar to see which programs a script calls."""

import posixpath
import re
import shlex
from typing import NamedTuple

_TOKEN = re.compile(
    r"""(?P<comment>\#[^\n]*)
      | (?P<redirect>(?:\d*(?:>>?|<)&?|&>>?)[ \t]*[^\s;&|()]*)
      | (?P<operator>&&|\|\||[;|&\n()])
      | (?P<word>(?:\$\([^()]*+\)|[^\s;&|()<>'"\\]|\\.|'[^']*+'|"(?:[^"\\]|\\.)*+")++)""",
    re.VERBOSE | re.DOTALL,
)
_KEYWORDS = frozenset({"if", "then", "else", "elif", "fi", "do", "done", "while", "until", "{", "}", "!"})
_PYTHON = re.compile(r"python[\d.]*|pypy3?|py")
_LAUNCHERS = (
    *[(name,) for name in ("env", "exec", "time", "nice", "cross-env", "npx", "bunx", "pnpx", "uvx")],
    *[(name,) for name in ("c8", "nyc", "xvfb-run")],
    *[(name, "run") for name in ("uv", "poetry", "pdm", "pipenv", "pipx", "coverage")],
    *[(name, "exec") for name in ("npm", "pnpm", "yarn")],
    ("bun", "x"),
)
_LAUNCHER_OPTIONS = frozenset(
    {"--with", "--group", "--extra", "--python", "--package", "--from", "--source", "--rcfile", "-W", "-X"}
)
"""Options of launchers that take the next word as their value."""


class Call(NamedTuple):
    """One simple command."""

    words: tuple[str, ...]
    """As written, quotes included."""
    argv: tuple[str, ...]
    """The program that really runs, and its arguments: variables and launchers such as `npx` are gone."""
    then: str
    """The operator after it; empty if nothing follows."""


def split(script: str) -> list[Call]:
    calls: list[Call] = []
    words: list[str] = []
    for token in _TOKEN.finditer(script.replace("\\\n", " ").strip()):
        if token.lastgroup == "word" and (words or token[0] not in _KEYWORDS):
            words.append(token[0])
        elif token.lastgroup in ("operator", "comment") and words:
            calls.append(_call(words, token[0] if token.lastgroup == "operator" else "\n"))
            words = []
    return [*calls, _call(words, "")] if words else calls


def _call(words: list[str], then: str) -> Call:
    return Call(tuple(words), _unwrap([_unquote(word) for word in words]), then)


def _unquote(word: str) -> str:
    if not re.search(r"""['"\\]""", word) or "$(" in word:
        return word
    try:
        return "".join(shlex.split(word))
    except ValueError:
        return word


def _unwrap(argv: list[str]) -> tuple[str, ...]:
    while argv:
        program = posixpath.basename(argv[0])
        launcher = next((words for words in _LAUNCHERS if (program, *argv[1 : len(words)]) == words), None)
        if re.match(r"[A-Za-z_]\w*=", argv[0]):
            argv = argv[1:]
        elif launcher:
            argv = _past_options(argv[len(launcher) :])
        elif program == "timeout":
            argv = _past_options(argv[1:])[1:]
        elif _PYTHON.fullmatch(program) and "-c" not in argv[1:2] and len(argv) > 1:
            argv = _past_options(argv[1:])
        else:
            break
    return tuple(argv)


def _past_options(argv: list[str]) -> list[str]:
    while argv and argv[0].startswith("-"):
        takes_value = argv[0] in _LAUNCHER_OPTIONS
        argv = argv[2 if takes_value else 1 :]
    return argv
