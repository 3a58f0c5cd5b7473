"""What is recorded of a verification for its page, and for the lists of runs."""

import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from verifybot.core.git.tree import Tree
from verifybot.core.report import Report
from verifybot.core.secrets.files import sensitive_file
from verifybot.core.sections import Listing, Section
from verifybot.core.text.strings import printable, shorten
from verifybot.github.app.history import NotedFinding, RunFindings, RunSummary
from verifybot.render import html, triage, words
from verifybot.reviewer.files import FileReader, Withheld
from verifybot_workers.recording import RunRecorder
from verifybot_workers.results import HOW_TO_APPROVE
from verifybot_workers.subjects import Result, Subject

_MOST_COMPARED, _MOST_COUNTED, _MOST_IN_CODE = 1000, 50, 60
_AROUND = 3


def summary_of(subject: Subject) -> RunSummary:
    assert subject.target
    return RunSummary(
        id=subject.run,
        subject=subject.key,
        number=subject.pull_number,
        queued=subject.group is not None,
        title=subject.target.description.partition("\n")[0],
        head=subject.target.head,
        asked_at=subject.run_since or time.time(),
        started_at=time.time(),
    )


def record_report(recorder: RunRecorder, result: Result, report: Report, head: Tree) -> None:
    found = [(gate, finding) for gate in report.gates for finding in gate.findings]
    accepted = triage.accepted(report.gates)
    # A waiver in the config has its file for an author.
    ruled = [(g, f) for g, f in accepted if f.waiver and not f.waiver.by.endswith((".yml", ".yaml"))]
    recorder.gates = {gate.name: gate.status for gate in report.gates}
    recorder.run.flaky = _noted((g, f) for g, f in found if f.rule == "test/flaky")[:_MOST_COUNTED]
    recorder.run.ruled = _noted(ruled)[:_MOST_COUNTED]
    document = html.document(report, HOW_TO_APPROVE)
    document["code"] = _code(report, head, FileReader(recorder.redactor, sensitive_file))
    if not result.check.finished:
        document["next_step"] = "The verdict follows when those checks end. This is what is known so far."
        recorder.finish("waiting", result.check.title, document)
        return
    holding = [*triage.decisive(report.gates), *accepted]
    findings = RunFindings(findings=_noted(holding)) if len(holding) <= _MOST_COMPARED else None
    state = "approval" if report.needs_approval else report.verdict
    recorder.finish(state, result.check.title, document, findings)


def record_problem(recorder: RunRecorder, state: str, title: str, problem: str, next_step: str) -> None:
    """For a run that did not reach a report."""
    cause = Section("What went wrong", (Listing(shorten(problem, 10_000)),))
    recorder.finish(state, title, html.plain_document([cause], next_step))


def _noted(found: Iterable[triage.Found]) -> list[NotedFinding]:
    return [
        NotedFinding(
            gate=gate.name,
            rule=printable(finding.rule),
            label=words.label(finding, gate),
            fingerprint=finding.fingerprint,
            path=finding.path and printable(finding.path),
            message=shorten(printable(finding.message), 300),
        )
        for gate, finding in found
    ]


def _code(report: Report, head: Tree, reader: FileReader) -> dict[str, Any]:
    """By place, the numbered lines around it. None are from a file in which a secret was found."""
    closed = {f.path for gate in report.gates if gate.name == "security" for f in gate.findings}
    found = [*triage.decisive(report.gates), *triage.advisory(report.gates)]
    places: dict[str, list[int]] = {}
    for _, finding in [pair for pair in found if pair[1].line and pair[1].path not in closed][:_MOST_IN_CODE]:
        places.setdefault(finding.path or "", []).append(finding.line or 0)
    code = {}
    for path, numbers in places.items():
        with suppress(Withheld):
            lines = list(enumerate(reader.lines(head, path), 1))
            for at in (at for at in numbers if at <= len(lines)):
                around = lines[max(0, at - 1 - _AROUND) : at + _AROUND]
                code[f"{path}:{at}"] = [(number, shorten(text, 300)) for number, text in around]
    return code
