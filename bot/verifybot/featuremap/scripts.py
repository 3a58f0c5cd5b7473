"""What a shell block does: whether it may be run, and what it asserts."""

import posixpath
import re
from collections.abc import Callable, Iterator

from verifybot.model.markdown import Fence
from verifybot.toolchains.shell import Call, split

_SHELLS = ("sh", "bash", "zsh", "shell")
_HEREDOC = re.compile(
    r"""(?<!<)<<-?[ \t]*(['"]?)(\w+)\1([^\n]*)\n(.*?)^[ \t]*\2$""", re.DOTALL | re.MULTILINE
)
_QUOTED = re.compile(r"""'[^']*'|"(?:[^"\\]|\\.)*"|(?<!\S)#.*""")
_USAGE = re.compile(
    r"(?<![<\d])<[^\W\d][\w .|/:-]*(?<! )>|(?<!\S)\[(?:--?\w|[A-Z_]+\])|…|(?<!\S)\.\.\.(?!\S)|/path/to/"
)
_SERVER = re.compile(
    r"""(?x) (?:npm|pnpm|yarn|bun)\ (?:(?:--?\S+|--(?:prefix|dir|filter)\ \S+)\ )*(?:run\ )?
        (?:dev|start|serve|preview)(?::\S+)?(?:\ |$)
      | (?:\S*/)?(?:uvicorn|gunicorn|hypercorn|http\.server|http-server|nodemon)(?:\ |$)
      | (?:flask\ .*run|streamlit\ run|next\ (?:dev|start)|rails\ s(?:erver)?|php\ -S|tail\ -[fF])(?:\ |$)
      | vite(?:\ (?:dev|preview|--.*))?$ | \S+\ (?:runserver|serve)(?:\ |$)
      | docker[ -]compose\ (?:.*\ )?up"""
)
_CREDENTIAL = r"[A-Z_]*(?:API_KEY|ACCESS_KEY|SECRET|TOKEN|PASSWORD)[A-Z_]*"
LOOPBACK = re.compile(r"(?:localhost|127\.0\.0\.1|\[::1\]|0\.0\.0\.0)(?::[\w${}]*)?(?:[/?#]|$)")
_FETCHERS = ("curl", "wget", "http", "xh")
_MATCHERS = ("test", "[", "[[", "grep", "egrep", "fgrep", "rg", "diff", "cmp")
_RUNNERS = re.compile(
    r"(?:pytest|unittest|jest|vitest|mocha|bats|playwright test|(?:go|cargo|bun|deno) test|node --test"
    r"|(?:npm|pnpm|yarn)(?: run)? test\S*|make (?:test|check)|assert\w*|expect\w*)(?: |$)"
)
_ASSERTING_CODE = re.compile(
    r"\bassert\w*[ (.]|\bexpect\(|\b(?:sys|process)\.exit\((?!0?\))|\bprocess\.exitCode\b|\braise SystemExit"
    r"|\bthrow new\b"
)
_INSTALLING = re.compile(
    r"\b(?:(?:pip3?|npm|pnpm|yarn|bun|poetry|pdm|bundle)\b[^\n;|&]* (?:install|ci)|uv (?:sync|pip)"
    r"|(?:go|cargo) (?:build|run|install|mod))\b"
)


def calls(script: str) -> list[Call]:
    """The script's commands, those in substitutions included. A here-document holds none."""
    text = _HEREDOC.sub(r"\3", script)
    try:
        return [call for part in (text, *_substitutions(text)) for call in split(part)]
    except ValueError:  # a quote that is never closed
        return []


def program(call: Call) -> str:
    return posixpath.basename(call.argv[0]) if call.argv else ""


def is_shell(fence: Fence) -> bool:
    language = fence.info.lower().split()[:1]
    if language:
        return language[0] in _SHELLS
    first = re.sub(r"(?m)^\s*#.*", "", fence.text).split()[:1]
    return bool(first and re.fullmatch(r'[a-z.][\w./-]*|"?\$\{?\w.*|[A-Z_]+=.*', first[0]))


def installs(script: str) -> bool:
    return bool(_INSTALLING.search(script))


def hazard(script: str, assigned: set[str]) -> str:
    """Why a block must not be run, to follow "it"; or nothing. `assigned` are the variables that it has."""
    bare = _QUOTED.sub("''", _HEREDOC.sub(r"\3", script))
    if _USAGE.search(bare) or re.match(r"\s*\$ ", script):
        return "is usage notation, not a command as typed"
    own = assigned | assignments(script)
    needed = [name for name in re.findall(rf"\$\{{?({_CREDENTIAL})\b(?!:?-)", script) if name not in own]
    if needed or re.search(rf"""{_CREDENTIAL}=["']?(?:<|\.\.\.|…|(?i:your|xxx|sk-\.))""", script):
        return "needs real credentials"
    found = calls(script)
    for at, call in enumerate(found):
        if reason := _call_hazard(call, own, background=any(one.then == "&" for one in _pipeline(found, at))):
            return reason
    return ""


def _pipeline(found: list[Call], start: int) -> Iterator[Call]:
    for call in found[start:]:
        yield call
        if call.then not in ("|", ")"):
            return


def _call_hazard(call: Call, assigned: set[str], *, background: bool) -> str:
    name, line = program(call), " ".join(call.argv)
    detached = background or "timeout" in call.words or re.search(r" (?:-d|--detach|--daemon|--help)\b", line)
    if _SERVER.match(line) and name not in ("echo", "printf", *_MATCHERS) and not detached:
        return "starts a server in the foreground"
    if name in ("pkill", "killall") and "-P" not in call.argv:
        return "ends processes by name"
    if name == "sudo" or (name in ("npm", "pnpm", "yarn") and {"link", "-g", "--global"} & set(call.argv)):
        return "changes the machine outside the checkout"
    hosts = [match[1] for word in call.argv if (match := re.match(r"https?://([^$].*)", word))]
    if name in _FETCHERS and not all(map(LOOPBACK.match, hosts)):
        return "reaches a live service"
    if name == "rm" and set(re.findall(r"\$\{?([A-Za-z_]\w*)\b(?!:?[-?])", line)) - assigned:
        return "deletes a path in a variable that no block has set"
    return ""


def assignments(script: str) -> set[str]:
    return set(re.findall(r"(?<![\w$-])([A-Za-z_]\w*)(?:=| in\b)", script))


def expectations(script: str) -> list[str]:
    """What a block asserts, apart from how it gets the values. A check that cannot fail it is left out."""
    found = [line.strip() for body in _HEREDOC.finditer(script) for line in asserting_lines(body[4])]
    text = _blank_substitutions(_HEREDOC.sub(r"\3", script))
    fails_itself = re.search(r"\b(?:exit|return) +[1-9$\"]|\bfalse\b|\b(?:fail|die)\b", text)
    # `set -e` sees nothing of a command in a condition or after `!`, unless that is the last one.
    text = (
        text
        if fails_itself
        else re.sub(r"(?m)(?:\b(?:if|elif|while|until) |^\s*! (?=.*\n\s*\S)).*", "", text)
    )
    top = calls(text)
    unchecked = re.search(r"\bset \+e", text) and not re.search(r"(?s)\bset \+e.*\bset -e", text)
    for at, call in enumerate(top):
        line, rest = " ".join(call.argv), {later.then for later in top[at:-1]}
        decides = rest <= {"&&"} or (call.then in (";", "\n") and not unchecked)
        if not (decides or fails_itself):
            continue
        if _is_check(call) or asserting_lines(line):
            found.append(line)
        elif runner := _RUNNERS.match(" ".join([program(call), *call.argv[1:]])):
            found.append(line if runner[0].startswith(("assert", "expect")) else runner[0].strip())
        elif program(call) == "curl" and re.search(r" (?:-[a-zA-Z]*f[a-zA-Z]*|--fail\S*)(?: |$)", line):
            found.append("curl --fail")
    return found


def outline(script: str, drives: Callable[[Call], bool]) -> list[str]:
    """All of a block but how it calls the product: what an edit to the driving must leave as it is."""
    inner = [call for part in _substitutions(script) for call in calls(part)]
    found = [*calls(_blank_substitutions(_HEREDOC.sub(r"\3", script))), *inner]
    kept = [" ".join(call.words) for call in found if not drives(call)]
    operators = [call.then for call in found if call.then in ("||", "&&", "|", "&")]
    targets = re.findall(r">+\s*([^\s&]\S*)", script)
    return [*kept, *operators, *targets, *(body[4] for body in _HEREDOC.finditer(script))]


def _is_check(call: Call) -> bool:
    name = program(call)
    return name in (*_MATCHERS, "case") or (
        name == "jq" and any(re.fullmatch(r"-\w*e\w*", w) for w in call.argv)
    )


def asserting_lines(code: str) -> list[str]:
    """For code in any language."""
    return [line for line in code.split("\n") if _ASSERTING_CODE.search(line)]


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


def _blank_substitutions(text: str) -> str:
    for start, end in reversed(list(_substitution_spans(text))):
        text = text[:start] + text[end:]
    return text
