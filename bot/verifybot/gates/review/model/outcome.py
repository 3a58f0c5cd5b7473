"""Asks the model about each part of a branch, and keeps the findings whose quotes are in the files."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from verifybot.gates.context import Context
from verifybot.gates.review.branch import Branch
from verifybot.gates.review.model.parts import Part, Splitter
from verifybot.gates.review.model.question import Remark, Review
from verifybot.model.findings import Finding, Severity, Unread, unverified
from verifybot.model.report import Outcome
from verifybot.model.text import plural, shorten, some
from verifybot.reviewer.budget import OverBudget
from verifybot.reviewer.citations import cited_path, is_cited
from verifybot.reviewer.diff import Diff
from verifybot.reviewer.session import Session
from verifybot.reviewer.task import Answer, NotReviewed
from verifybot.runs.host import Progress

_LONGEST = 1000


def review(context: Context, session: Session) -> Outcome:
    branch, diff = Branch(context), Diff(session.reader, context.merge_base, context.head)
    splitter, tally = Splitter(branch, session, diff), _Tally(context, diff)
    context.host.progress(Progress("review", "running", f"asking {session.name}"))
    parts, beyond = splitter.parts(), None
    # Parts are made a few at a time, so that a huge change costs no more work than the budget can use.
    while not beyond and (batch := list(islice(parts, session.budget.limits.parallel * 4))):
        for part, result in zip(batch, session.ask([part.task for part in batch]), strict=True):
            tally.add(part, result)
            beyond = result if isinstance(result, OverBudget) else beyond

    files, spared = [file.path for file in splitter.files()], {file.path for file in splitter.left_out}
    for path, reason in splitter.missed.items():
        tally.missed[path] = NotReviewed(
            reason, "Make it a text file of ordinary size, or mark it as generated."
        )
    if beyond:
        unfinished = next(parts, Part((), batch[0].task)).paths
        waiting = (
            path for path in files if path not in spared and (path not in tally.sent or path in unfinished)
        )
        tally.missed = dict.fromkeys(waiting, beyond) | tally.missed
    unread = [Unread(path, f"not reviewed by the model: {why.reason}") for path, why in tally.missed.items()]
    unread += splitter.left_out
    unread += [
        Unread(file.path, "not sent to the model: it is generated, or an account of the work")
        for file in context.change.files
        if file.path not in tally.sent and file.path not in tally.missed and file.path not in spared
    ]
    findings = [*tally.findings.values(), *tally.gaps()]
    return Outcome(tally.summary(session), findings, unread=unread, data={"modelReview": tally.data(session)})


class _Tally:
    def __init__(self, context: Context, diff: Diff) -> None:
        self.findings: dict[object, Finding] = {}
        self.sent: set[str] = set()
        self.missed: dict[str, NotReviewed] = {}
        self._context = context
        self._diff = diff
        self._answers = self._cached = self._dropped = 0

    def add(self, part: Part, result: Answer[Review] | NotReviewed) -> None:
        self.sent.update(part.paths)
        if isinstance(result, NotReviewed):
            self.missed = dict.fromkeys(part.paths, result) | self.missed
            return
        self._answers += 1
        self._cached += result.cached
        for remark in result.value.findings:
            if finding := self._checked(remark):
                self.findings[finding.location, finding.rule, finding.severity, finding.message] = finding
            else:
                self._dropped += 1

    def _checked(self, remark: Remark) -> Finding | None:
        path, line, detail = cited_path(remark.path), None, ""
        if is_cited(self._context.head, path, remark.line, remark.quote):
            line, detail = remark.line, remark.quote
        elif now := self._removed_from(path, remark):
            path, detail = now, f"Removed from line {remark.line}:\n{remark.quote}"
        else:
            return None
        return Finding(
            f"review/model-{remark.kind}",
            Severity(remark.severity),
            shorten(remark.problem.strip(), _LONGEST) or "The model marked this line, and gave no reason.",
            shorten(remark.fix.strip(), _LONGEST) or "Change the quoted code, or waive the finding.",
            path,
            line,
            # A model words one finding differently each time, so a waiver goes by the code and the severity.
            key=f"{remark.severity} {''.join(remark.quote.split())}",
            detail=shorten(detail, _LONGEST),
        )

    def _removed_from(self, path: str, remark: Remark) -> str | None:
        """The changed file, if the remark quotes a line that the branch removed from it."""
        for file in self._context.change.files:
            if path in file.paths and is_cited(
                self._context.merge_base, file.old_path, remark.line, remark.quote
            ):
                gone = not file.blob or any(remark.line in hunk.removed for hunk in self._diff.hunks(file))
                return file.path if gone else None
        return None

    def gaps(self) -> Iterator[Finding]:
        """A branch that could make the model fail, or use up its budget, must not pass for having done so."""
        groups: dict[tuple[str, str], list[str]] = {}
        for path, why in sorted(self.missed.items()):
            groups.setdefault((why.reason, why.fix), []).append(path)
        for (reason, fix), paths in groups.items():
            yield unverified(
                "review/not-reviewed", f"Not reviewed by the model, as {reason}: {some(paths)}.", fix
            )

    def summary(self, session: Session) -> str:
        read = f"{plural(len(self.sent - self.missed.keys()), 'file')} read by {session.name}"
        missed = [f"{len(self.missed):,} not reviewed"] * bool(self.missed)
        dropped = [f"{plural(self._dropped, 'finding')} dropped for a false quote"] * bool(self._dropped)
        return ", ".join([read, *missed, *dropped])

    def data(self, session: Session) -> dict[str, Any]:
        spent, limits = session.budget.spent, session.budget.limits
        return {
            "reviewer": session.name,
            "filesRead": len(self.sent - self.missed.keys()),
            "filesNotReviewed": len(self.missed),
            "answers": self._answers,
            "cachedAnswers": self._cached,
            "droppedFindings": self._dropped,
            "inputTokens": spent.input,
            "outputTokens": spent.output,
            "cost": round(limits.cost(spent), 6) if limits.input_price or limits.output_price else None,
        }
