"""How a test or a command failed, free of what differs between two runs of the same failure."""

import re
import tempfile

from verifybot.core.findings import digest
from verifybot.languages.output.types import Case
from verifybot.runs.run import Run

_VARIES = re.compile(
    r"\b0x[0-9a-f]{6,}|\b[0-9a-f]{8}-[0-9a-f-]{27}\b"  # addresses and UUIDs
    rf"|(?<![\w.])(?:/(?:private/)?(?:tmp|var/folders)|{re.escape(tempfile.gettempdir())})/[^\s'\":]*"
    r"|\b\d{4}-\d\d-\d\d[T _-][\d:._]++Z?|\b\d\d:\d\d:\d\d(?:[.,]\d++)?"
    r"|(?<![\w.])\d++(?:\.\d++)? ?(?:[mµn]?s|sec|seconds?)\b|\bduration_ms:? [\d.]++"
    r"|(?<=[a-z]):\d++(?::\d++)?|\b(?:line|pid|port|seed)[ =:]++\d++",
    re.I,
)
_VALUES = re.compile(
    r"^(?:E  .*| *(?:[-+] |(?:expected|received|actual|left|right)\b[\w ]*:).*)", re.I | re.M
)
"""The lines of a failure that say what was expected and what came."""


def steady(text: str) -> str:
    may_vary = re.search(r"[\d/]|-[a-fA-F-]{27}", text)  # far cheaper than the whole pattern
    return " ".join((_VARIES.sub("…", text) if may_vary else text).split())


def of_test(run: Run, case: Case) -> str:
    """The failing line and what it said. Of a runner that we do not know, the exit code as well."""
    lines = run.tree.text(case.path).split("\n") if case.path and case.line else []
    source = lines[(case.line or 1) - 1 : case.line]
    code = "" if run.behind.runners else str(run.exit_code)
    return digest(code, *map(steady, [*source, case.message, *_VALUES.findall(case.detail)]))


def of_command(run: Run) -> str:
    """The exit code and all that it printed, in any order, since parallel steps print as they end."""
    lines = map(steady, run.locator.scrub(run.output).splitlines())
    return digest(str(run.exit_code), *sorted(filter(None, lines)))
