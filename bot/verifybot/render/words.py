"""The sentences that the terminal, the comment and the check runs share. They are plain text."""

import shlex

from verifybot.core.findings import Evidence, Finding, Severity, Waiver
from verifybot.core.report import APPROVED, GateResult, Report, Status, Verdict
from verifybot.core.text.strings import duration, excerpt, plural, printable, shorten
from verifybot.render import evidence
from verifybot.render.triage import decisive

STATUS_WORDS = {
    Status.PASS: "passed",
    Status.WARN: "warning",
    Status.BLOCK: "blocked",
    Status.SKIP: "skipped",
    Status.ERROR: "unverified",
}
APPROVE_HERE = "a maintainer accepts it with `verifybot check --approve`"
APPROVE_BY_REVIEW = "a maintainer other than the author approves the pull request"


def next_step(report: Report, how_to_approve: str = APPROVE_HERE) -> str:
    holding = [finding for _, finding in decisive(report.gates)]
    if report.verdict is Verdict.FAILED:
        return f"Fix {plural(sum(each.blocks for each in holding), 'blocking finding')}, then verify again."
    if report.needs_approval:
        return f"If this is meant, {how_to_approve}. If it is not, fix it and verify again."
    if report.verdict is Verdict.INCOMPLETE:
        return "This is not a pass: something could not be checked. Remove the cause, then verify again."
    return "Run the whole verification before you call the work done." if report.partial else ""


def scope(report: Report) -> str:
    change = report.change
    head = change.head[:10]
    if change.dirty:
        head = "the staged work" if change.staged else "the working tree"
    commits = plural(sum(not commit.uncommitted for commit in change.commits), "commit")
    return (
        f"{plural(len(change.files), 'file')} and {commits} in {head}, against {change.base_name} "
        f"at {change.merge_base[:10]}. {evidence.brief(report)}".rstrip()
    )


def reproduce(report: Report) -> str:
    """The command that gives the same result in a clone that has the commits."""
    change = report.change
    words = ["verifybot", "check", "--base", change.base[:12]]
    if not change.dirty:
        words += ["--head", change.head[:12]]
    elif change.staged:
        words.append("--staged")
    return shlex.join([*words, *report.options])


def status(gate: GateResult) -> str:
    holding = [finding for finding in gate.findings if finding.holds]
    waits = gate.blocking and holding and all(finding.waits for finding in holding)
    return "waiting" if waits else STATUS_WORDS[gate.status]


ACCEPTED = ("approved", "waived")
"""The labels of findings that a person has ruled on."""


def label(finding: Finding, gate: GateResult) -> str:
    reason = finding.waiver.reason if finding.waiver else None
    return label_of(finding.severity, reason, finding.approvable, finding.unverified, gate.blocking)


def label_of(severity: str, waived_for: str | None, approvable: bool, unverified: bool, decides: bool) -> str:
    """`decides` says whether the finding's gate is a blocking one."""
    if waived_for is not None:
        return "approved" if waived_for == APPROVED else "waived"
    if approvable and decides:
        return "needs approval"
    if unverified:
        return "unverified"
    if severity == Severity.BLOCKING:
        return "blocking" if decides else "serious"
    return "warning" if severity == Severity.IMPORTANT else "suggestion"


def ruling(waiver: Waiver) -> str:
    if waiver.reason == APPROVED:
        return f"Approved by {waiver.by}."
    return f"Waived by {waiver.by}: {waiver.reason}"


def annotation(finding: Finding) -> tuple[str, str]:
    """The title and the text of a note on the finding's line."""
    title = f"{finding.rule} ({finding.fingerprint})" if finding.waivable else finding.rule
    parts = [shorten(finding.message, 2000), excerpt(finding.detail, 15, 1500), f"Fix: {finding.fix}"]
    return printable(title), printable("\n\n".join(filter(None, parts)))


def outcome_of(ran: Evidence) -> str:
    ended = "did not finish" if ran.exit_code is None else f"exit {ran.exit_code}"
    role = "" if ran.role == "head" else f"{ran.role}, "
    return f"{role}{ended}, {duration(ran.duration_ms)}{', reused' if ran.reused else ''}"
