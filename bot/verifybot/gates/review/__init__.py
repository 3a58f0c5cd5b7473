"""The `review` gate: what is wrong with the branch as a whole.

A rule is a function from a `Branch` to findings, and a row in `RULES`.
"""

from collections import Counter
from collections.abc import Callable, Iterable

from verifybot.gates.context import Context
from verifybot.gates.review import size
from verifybot.gates.review.branch import Branch
from verifybot.model.findings import Finding, Severity
from verifybot.model.report import Outcome
from verifybot.model.text import plural

RULES: tuple[Callable[[Branch], Iterable[Finding]], ...] = (
    size.too_many_files,
    size.no_tests,
    size.short_description,
)


def run(context: Context) -> Outcome:
    if not context.change.files:
        return Outcome("Nothing changed", skipped=True)
    branch = Branch(context)
    findings = [finding for rule in RULES for finding in rule(branch)]
    return Outcome(
        _summary(findings, len(context.change.files)),
        findings,
        not_run=["Semantic review did not run: no model reviewer is set up."],
    )


def _summary(findings: list[Finding], files: int) -> str:
    counts = Counter(finding.severity for finding in findings)
    words = {
        Severity.BLOCKING: "serious finding",
        Severity.IMPORTANT: "important finding",
        Severity.SUGGESTION: "suggestion",
    }
    found = ", ".join(plural(counts[severity], word) for severity, word in words.items() if counts[severity])
    return f"{found or 'No findings'} in {plural(files, 'changed file')}"
