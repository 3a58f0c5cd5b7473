"""Holds a change to the acceptance criteria of the issues that it closes, and reports the result."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from verifybot.core.claims import ClaimStatus
from verifybot.core.findings import Finding, Reason, Severity, digest, unverified
from verifybot.core.gate_data import CriterionData
from verifybot.core.report import Outcome
from verifybot.core.sections import Section, Table
from verifybot.core.text.strings import plural
from verifybot.gates.context import Context
from verifybot.gates.contract.asked.criteria import CheckedCriterion, Criteria
from verifybot.gates.contract.asked.outcome import RESULTS, in_quotes, quoted, weighted
from verifybot.gates.contract.asked.review import Opinions, ask_reviewer
from verifybot.gates.contract.asked.work import Work
from verifybot.rules.contract.criteria import read_criteria
from verifybot.rules.request import Issue

_MOST = 50
_TIE = "Quote the criterion in the description, and name its test on the same line."


def check_issue(work: Work, issue: Issue) -> Outcome | None:
    """None for an issue that has no criteria."""
    context, mode = work.context, work.context.config.gates.contract.issues
    if issue.problem:
        return _not_read(context, issue)
    criteria, findings = read_criteria(issue.text), list(_edits(context, issue))
    if not (criteria or findings):
        return None
    weighed = list(Criteria(work, criteria[:_MOST]).weigh())
    opinions = ask_reviewer(work, issue.name, criteria[:_MOST])
    findings = [*_not_shown(context, issue, weighed), *findings]
    if len(criteria) > _MOST:
        message = f"{issue.name} has {len(criteria):,} criteria, and only the first {_MOST} were checked."
        findings.append(
            Finding("contract/too-many-criteria", Severity.IMPORTANT, message, "Split the issue.")
        )
    shown = sum(each.checked.status is ClaimStatus.CONFIRMED for each in weighed)
    summary = f"{shown} of {plural(len(criteria), 'criterion', 'criteria')} of {issue.name} shown"
    rows = [_data(context, issue, each, opinions) for each in weighed]
    return Outcome(
        summary,
        [*(weighted(context, mode, finding) for finding in findings), *opinions.findings],
        not_run=opinions.not_run,
        data={"criteria": rows},
        sections=[Section(f"Acceptance criteria of {issue.name}", (_table(rows),), len(rows) <= 12)]
        if rows
        else (),
    )


def _not_read(context: Context, issue: Issue) -> Outcome | None:
    said = f"A linked issue was not read: {issue.problem}."
    if context.config.gates.contract.issues == "signal":
        return (
            None if issue.is_guess else Outcome("A linked issue was not read", skipped=True, not_run=[said])
        )
    finding = unverified("contract/issue-unread", said, "Compare the change with that issue by hand.")
    content = context.as_merged.edits_digest()
    return Outcome("A linked issue was not read", [replace(finding, approvable=True, symptom=content)])


def _not_shown(context: Context, issue: Issue, weighed: Sequence[CheckedCriterion]) -> Iterator[Finding]:
    """One finding for each that is contradicted or left out, and one for all that only lack evidence."""
    lacking = [each for each in weighed if each.checked.status is not ClaimStatus.CONFIRMED]
    lacking.sort(key=lambda each: (each.checked.status is not ClaimStatus.CONTRADICTED, not each.left_out))
    false = [each for each in lacking if each.checked.status is ClaimStatus.CONTRADICTED]
    rest = lacking[len(false) :]
    for each in false:
        yield _finding(context, issue, [each], "criterion-contradicted", "contradicted")
    for group, rule in (
        ([e for e in rest if e.left_out], "left-out"),
        ([e for e in rest if not e.left_out], "not-shown"),
    ):
        if group:
            yield _finding(context, issue, group, f"criterion-{rule}", "not shown")


def _finding(
    context: Context, issue: Issue, group: Sequence[CheckedCriterion], rule: str, result: str
) -> Finding:
    first, texts = group[0], [each.criterion.text for each in group]
    named = in_quotes(context, texts)
    if len(group) == 1:
        message = f"{issue.name} asks for {named}, which is {result}: {first.checked.fact.text}."
        message += " The description leaves it out." * first.left_out
    else:
        how = "The description leaves out" if first.left_out else "Nothing shows"
        message = f"{how} {len(group)} criteria of {issue.name}: {named}."
    more = (
        f" and {len(group) - 1} more criteria are"
        if len(group) > 2
        else " and 1 more criterion are" * (len(group) - 1)
    )
    return Finding(
        f"contract/{rule}",
        Severity.IMPORTANT,
        message,
        f"Do what is missing, or do not close the issue. {_TIE}",
        key=digest(*texts),
        reason=Reason(f"'{quoted(context, texts[0], 50 if more else 74)}'{more or ' is'} {result}"),
    )


def _edits(context: Context, issue: Issue) -> Iterator[Finding]:
    """A tick, or an edit to the rest of the text, changes no criterion."""
    now = [each.text for each in read_criteria(issue.text)] if issue.edits else []
    lost: dict[str, None] = {}
    added: dict[str, None] = {}
    for edit in issue.edits:
        if edit.before is not None:
            before, after = (
                [c.text for c in read_criteria(t)] for t in (edit.before, edit.after or issue.text)
            )
            lost |= dict.fromkeys(text for text in before if text not in after and text not in now)
            added |= dict.fromkeys(text for text in after if text not in before and text in now)
    parts = [
        f"{verb} {in_quotes(context, texts)}"
        for verb, texts in (("took out", lost), ("wrote", added))
        if texts
    ] + ["erased an earlier form of the text"] * any(edit.before is None for edit in issue.edits)
    if parts:
        yield Finding(
            "contract/criteria-edited",
            Severity.IMPORTANT,
            f"After work began, the pull request's author edited {issue.name}: {', and '.join(parts)}.",
            "Have whoever asked for the work agree to that.",
            reason=Reason(f"its author edited the criteria of {issue.name}"),
        )


def _data(context: Context, issue: Issue, each: CheckedCriterion, opinions: Opinions) -> CriterionData:
    return CriterionData(
        issue=issue.name,
        label=each.criterion.label,
        text=quoted(context, each.criterion.text, 300),
        result=RESULTS[each.checked.status],
        evidence=each.checked.fact.text,
        inDescription=not each.left_out,
        reviewer=opinions.by_criterion.get(each.criterion),
    )


def _table(rows: Sequence[CriterionData]) -> Table:
    width = 4 if any(row["reviewer"] for row in rows) else 3
    cells = (
        (
            f"{row['label']}. {row['text']}",
            row["result"],
            row["evidence"] + "; the description leaves it out" * (not row["inDescription"]),
            row["reviewer"] or "not judged",
        )
        for row in rows
    )
    return Table(
        ("Criterion", "Result", "Evidence", "Reviewer")[:width], tuple(each[:width] for each in cells)
    )
