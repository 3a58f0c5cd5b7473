"""The result of one command on one tree."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from verifybot.core.findings import Evidence
from verifybot.core.git.tree import Tree
from verifybot.core.plan import Check
from verifybot.core.text.paths import inside
from verifybot.core.text.patterns import PathScope
from verifybot.core.text.strings import excerpt, last_lines, strip_ansi
from verifybot.languages.output.paths import Locator
from verifybot.languages.toolchains.folder import Folder
from verifybot.languages.toolchains.resolve import Resolution, resolve
from verifybot.runs.evidence.captured import Captured

_NOT_FOUND = (
    r"(?m)^(?:\S*sh|make\S*|env|xargs)(?:: line \d+|: \d+)?: ['‘]?(?P<name>[^\s:'’]+)['’]?: "
    r"(?:(?:command )?not found|No such file or directory|Permission denied)",
    r"(?m)^\S*python[\d.]*: No module named '?(?P<name>[\w.]+)",
    r"(?m)^\S*sh: \d+: cannot open (?P<name>\S+): No such file",
    r"(?m)^pyenv: (?P<name>\S+): command not found",
    r'Command "(?P<name>[^"\n]+)" not found',
    r'Script not found "(?P<name>[^"\n]+)"',
    r"can't open file '(?:[^'\n]*/)?(?P<name>[^'/\n]+)': \[Errno 2\]",
    r"""(?:Missing script|Command not found|no such \w*command|Failed to spawn): ["`]?(?P<name>[^"`\s]+)""",
    r"No rule to make target ['`](?P<name>[^'\n]+)'\.",
    r"'(?P<name>cargo-\w+)' is not installed",
)


@dataclass(frozen=True)
class Run:
    check: Check
    tree: Tree
    captured: Captured
    evidence: tuple[Evidence, ...]
    """That of its set-up, then its own."""
    key: str
    """What it is stored under; empty if it is not stored."""

    @property
    def exit_code(self) -> int | None:
        return self.captured.completed.exit_code

    @cached_property
    def output(self) -> str:
        return strip_ansi(self.captured.completed.output)

    @property
    def tail(self) -> str:
        return last_lines(self.output)

    @property
    def excerpt(self) -> str:
        return excerpt(self.output)

    @property
    def title(self) -> str:
        return self.check.title

    @cached_property
    def behind(self) -> Resolution:
        return resolve(self.check.command, Folder(self.tree, self.check.cwd))

    @cached_property
    def locator(self) -> Locator:
        places = {step.cwd for step in self.behind.steps if step.tool}
        return Locator(
            self.tree.entries,
            self.captured.root,
            places.pop() if len(places) == 1 else self.check.cwd,
            self.tree.text,
        )

    def declared_reports(self) -> dict[str, bytes]:
        """Those that this check names. Another check that shares the run may name others."""
        return {path: data for path, data in self.captured.reports.items() if names_report(self.check, path)}

    def wrote(self, pattern: str) -> bool:
        return any(
            names_report(replace(self.check, reports=(pattern,)), path) for path in self.captured.reports
        )

    @property
    def is_unsupported(self) -> bool:
        """It failed for want of something that this place lacks, such as a newer toolchain or a network."""
        problem = self.captured.problem
        return problem is not None and problem.rule.endswith("/unsupported")

    def missing_program(self) -> str | None:
        """The program, module, script or target that a failed command could not find."""
        if not self.exit_code:
            return None
        for pattern in _NOT_FOUND:
            if match := re.search(pattern, self.tail):
                return match["name"]
        return self.check.command.split()[0] if self.exit_code in (126, 127) else None


def report_patterns(check: Check) -> list[str]:
    return [path for pattern in check.reports if (path := inside(check.cwd, pattern))]


def names_report(check: Check, path: str) -> bool:
    return is_among(path, report_patterns(check))


def is_among(path: str, reports: Iterable[str]) -> bool:
    """`reports` are patterns from the repository's root."""
    return path in PathScope(f"/{pattern}" for pattern in reports)
