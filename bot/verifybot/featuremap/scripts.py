"""Takes a shell block apart: its commands, substitutions, here-documents and variables."""

import posixpath
import re
from collections.abc import Callable, Iterator

from verifybot.model.markdown import Fence
from verifybot.toolchains.shell import Call, split

PRINTERS = ("echo", "printf")
_SHELLS = ("sh", "bash", "zsh", "shell")
_HEREDOC = re.compile(
    r"""(?<!<)<<-?[ \t]*(['"]?)(\w+)\1([^\n]*)\n(.*?)^[ \t]*\2$""", re.DOTALL | re.MULTILINE
)
_INSTALLING = re.compile(
    r"\b(?:(?:pip3?|npm|pnpm|yarn|bun|poetry|pdm|bundle)\b[^\n;|&]* (?:install|ci)|uv (?:sync|pip)"
    r"|(?:go|cargo) (?:build|run|install|mod))\b"
)


def calls(script: str) -> list[Call]:
    """The script's commands, those in substitutions included. A here-document holds none."""
    return [*split(without_heredocs(script)), *substituted_calls(script)]


def substituted_calls(script: str) -> list[Call]:
    return [call for part in _substitutions(without_heredocs(script)) for call in split(part)]


def heredocs(script: str) -> list[str]:
    return [found[4] for found in _HEREDOC.finditer(script)]


def without_heredocs(script: str) -> str:
    return _HEREDOC.sub(r"\3", script)


def own_text(script: str) -> str:
    """The script without its here-documents, and with its substitutions emptied."""
    text = without_heredocs(script)
    for start, end in reversed(list(_substitution_spans(text))):
        text = text[:start] + text[end:]
    return text


def program(call: Call) -> str:
    return posixpath.basename(call.argv[0]) if call.argv else ""


def is_shell(fence: Fence) -> bool:
    language = fence.info.lower().split()[:1]
    if language:
        return language[0] in _SHELLS
    first = re.sub(r"(?m)^\s*#.*", "", fence.text).split()[:1]
    return bool(first and re.fullmatch(r'[a-z.][\w./-]*|"?\$\{?\w.*|[A-Z_]+=.*', first[0]))


def is_shell_file(path: str, text: str) -> bool:
    return path.endswith((".sh", ".bash")) or bool(re.match(r"#!.*\b(?:ba)?sh\b", text))


def installs(script: str) -> bool:
    return bool(_INSTALLING.search(script))


def assignments(script: str) -> set[str]:
    return set(re.findall(r"(?<![\w$-])([A-Za-z_]\w*)(?:=| in\b)", script))


def outline(script: str, drives: Callable[[Call], bool]) -> list[str]:
    """All of a block but how it calls the product: what an edit to the driving must leave as it is."""
    inner = [call for part in _substitutions(script) for call in calls(part)]
    found = [*calls(own_text(script)), *inner]
    kept = [" ".join(call.words) for call in found if not drives(call)]
    operators = [call.then for call in found if call.then in ("||", "&&", "|", "&")]
    targets = re.findall(r">+\s*([^\s&]\S*)", script)
    return [*kept, *operators, *targets, *heredocs(script)]


def _substitution_spans(text: str) -> Iterator[tuple[int, int]]:
    depth = start = 0
    for mark in re.finditer(r"\$\(|[()]", text):
        if depth == 0 and mark[0] == "$(":
            depth, start = 1, mark.end()
        elif depth:
            depth += -1 if mark[0] == ")" else 1
            if depth == 0:
                yield start, mark.start()


def _substitutions(text: str) -> list[str]:
    return [text[start:end] for start, end in _substitution_spans(text)]
