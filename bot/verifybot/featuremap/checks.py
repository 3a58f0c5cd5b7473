"""What a block or a script asserts. A check counts only if its failure would fail the whole."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from verifybot.featuremap.scripts import (
    PRINTERS,
    heredocs,
    is_shell_file,
    own_text,
    program,
    substituted_calls,
)
from verifybot.toolchains.shell import Call, split

MATCHERS = ("test", "[", "[[", "grep", "egrep", "fgrep", "rg", "diff", "cmp")
_RUNNERS = re.compile(
    r"(?:pytest|unittest|jest|vitest|mocha|bats|playwright test|(?:go|cargo|bun|deno) test|node --test"
    r"|(?:npm|pnpm|yarn)(?: run)? test\S*|make (?:test|check)|assert\w*|expect\w*)(?: |$)"
)
_ASSERTING_CODE = re.compile(
    r"\bassert\w*[ (.]|\bexpect\(|\b(?:sys|process)\.exit\((?!0?\))|\bprocess\.exitCode\b|\braise SystemExit"
    r"|\bthrow new\b"
)
# `set -e` sees nothing of a command in a condition or after `!`, unless that is the last one.
_CONDITION = re.compile(r"(?m)(?:\b(?:if|elif|while|until) |^\s*! (?=.*\n\s*\S)).*|\bcase .* in\b")
_TEST = r"(?:\[\[?|test|grep -\w*q\w*) [^&|;#\n\\]+"
_ALL_TESTS = re.compile(rf"(?m)^{_TEST}(?:&& {_TEST})+$")
"""`set -e` would see only the last of them."""
_BEFORE_STATUS = re.compile(r"(?<![;&|{(\\\s])(?<!then)(?<!else)(?<!\bdo)(?=[ \t]*[;\n][^\n;]*\$\?)")


def as_driven(block: str) -> str:
    """With `set -e` made to do what the block's author meant."""
    if re.search(r"<<(?!<)\W*[A-Z]|\bset [-+]\w*e", block):
        return block
    block = _ALL_TESTS.sub(r"\g<0> || false", block)
    # A command whose exit code the next one reads is expected to fail. `&& :` keeps that code.
    return _BEFORE_STATUS.sub(" && :", block) if "$?" in block else block


def expectations(script: str, *, errexit: bool = True) -> list[str]:
    """What it asserts, apart from how it gets the values. `errexit` tells whether it starts with `set -e`."""
    found = [line.strip() for body in heredocs(script) for line in _asserting_lines(body)]
    for call in _deciding(script, errexit):
        line, name = " ".join(call.argv), program(call)
        if _is_check(call) or (name not in PRINTERS and _asserting_lines(line)):
            found.append(line)
        elif runner := _RUNNERS.match(" ".join([name, *call.argv[1:]])):
            found.append(line if runner[0].startswith(("assert", "expect")) else runner[0].strip())
        elif name == "curl" and re.search(r" (?:-[a-zA-Z]*f[a-zA-Z]*|--fail\S*)(?: |$)", line):
            found.append("curl --fail")
    return found


def file_expectations(path: str, text: str, *, errexit: bool = True) -> list[str]:
    """For a script in any language."""
    if not is_shell_file(path, text):
        return _asserting_lines(text)
    return expectations(text, errexit=errexit or bool(re.match(r"#!.*sh -\w*e", text)))


def heeded_calls(block: str) -> list[Call]:
    """The commands whose failure may fail the block. Those in a subshell or a substitution are taken to."""
    subshells = (call for call in split(own_text(block)) if call.then == ")")
    return [*_deciding(block, True), *subshells, *substituted_calls(block)]


def _deciding(script: str, errexit: bool) -> Iterator[Call]:
    """The commands whose failure fails the script."""
    text = own_text(script)
    if _fails_itself(split(text)):
        yield from _acted_on(text)
    found, pipefail = split(_CONDITION.sub("", text)), False
    for at, call in enumerate(found):
        if program(call) == "set":
            errexit = _option(call, "e", "errexit", errexit)
            pipefail = _option(call, "", "pipefail", pipefail)
        end = at
        while pipefail and found[end].then == "|" and end + 1 < len(found):
            end += 1
        then = found[end].then
        is_last = then not in ("|", "&") and all(later.then in ("&&", "|") for later in found[end:-1])
        if is_last or (errexit and then in (";", "\n")):
            yield call


def _acted_on(text: str) -> Iterator[Call]:
    """In a script with a way of its own to fail: the commands whose result leads to more than a message."""

    def acts(call: Call) -> bool:
        return program(call) not in (*PRINTERS, *MATCHERS, "true", ":")

    for condition in _CONDITION.finditer(text.replace("\\\n", "  ")):
        branches = re.match(r"(?s)if .*?\bthen\b(.*?)\bfi\b", text[condition.start() :])
        if not branches or any(map(acts, split(branches[1]))):
            yield from split(condition[0])
    found = split(re.sub(r"(\|\||&&)\s*[{(]", r"\1 group;", text))
    for at, call in enumerate(found):
        end = next((n for n in range(at, len(found)) if found[n].then not in ("&&", "||", "|")), at)
        chain = [found[n + 1] for n in range(at, end) if found[n].then != "|"]
        readers = [later for later in found[end + 1 : end + 2] if "$?" in " ".join(later.words)]
        if any(map(acts, chain)) or any(program(later) not in PRINTERS for later in readers):
            yield call


def _fails_itself(found: Sequence[Call]) -> bool:
    if any(program(call) in ("false", "fail", "die") and call.then != "(" for call in found):
        return True
    ends = [call.argv[1:] for call in found if program(call) in ("exit", "return")]
    passes_on = (
        one.then == "||" and after.argv in (("exit",), ("return",)) for one, after in pairwise(found)
    )
    return any(code not in ((), ("0",)) for code in ends) or any(passes_on)


def _option(call: Call, letter: str, name: str, before: bool) -> bool:
    """Whether a shell option is on after this `set`."""
    short = rf"|\w*{letter}\w*" if letter else ""
    signs = re.findall(rf" ([-+])(?:\w*o {name}{short})", " ".join(call.argv))
    return signs[-1] == "-" if signs else before


def _is_check(call: Call) -> bool:
    name = program(call)
    return name in (*MATCHERS, "case") or (
        name == "jq" and any(re.fullmatch(r"-\w*e\w*", w) for w in call.argv)
    )


def _asserting_lines(code: str) -> list[str]:
    lines = (line for line in code.split("\n") if not line.lstrip().startswith(("#", "//")))
    return [line for line in lines if _ASSERTING_CODE.search(line)]
