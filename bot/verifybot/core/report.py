"""Gate results, the report, and the two functions that turn findings into a verdict."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from enum import StrEnum
from functools import cache
from typing import Any

from verifybot.core.change import Change
from verifybot.core.findings import Evidence, Finding, Severity, Unread, Waiver, digest
from verifybot.core.gate_data import GateData
from verifybot.core.plan import Plan
from verifybot.core.sections import Section

APPROVED = "Approved"
"""The reason of a waiver that an approval makes."""


class Status(StrEnum):
    PASS = "pass"
    WARN = "warn"
    BLOCK = "block"
    SKIP = "skip"
    ERROR = "error"


class Verdict(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    INCOMPLETE = "incomplete"

    @property
    def exit_code(self) -> int:
        return {Verdict.PASSED: 0, Verdict.FAILED: 1, Verdict.INCOMPLETE: 3}[self]


@dataclass(frozen=True, slots=True)
class Outcome:
    """What a gate found. Its status is not the gate's to choose: `judge` derives it."""

    summary: str
    findings: Sequence[Finding] = ()
    evidence: Sequence[Evidence] = ()
    unread: Sequence[Unread] = ()
    skipped: bool = False
    """The gate did not apply; the summary says why."""
    not_run: Sequence[str] = ()
    """Optional parts that were left out. They are shown, and are no warning."""
    data: GateData = field(default_factory=lambda: GateData())
    sections: Sequence[Section] = ()
    count: Callable[[Sequence[Finding]], str] | None = None
    """Words the findings that are left once repeats are removed. That opens the summary."""
    shown: Sequence[str] = ()
    """What a reader gains by knowing, as clauses such as "148 tests pass". They stand outside the folds."""
    advice: "Callable[[], Outcome] | None" = None
    """A slow second part, which gives the whole outcome anew. It has no say in the verdict."""


@dataclass(frozen=True, slots=True)
class GateResult:
    name: str
    blocking: bool
    """It decides the verdict: its mode is `blocking` or `approval`."""
    status: Status
    summary: str
    findings: tuple[Finding, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    unread: tuple[Unread, ...] = ()
    not_run: tuple[str, ...] = ()
    data: GateData = field(default_factory=lambda: GateData())
    sections: tuple[Section, ...] = ()
    shown: tuple[str, ...] = ()
    duration_ms: int = 0


def judge(
    name: str,
    outcome: Outcome,
    *,
    blocking: bool,
    waivers: Mapping[str, Waiver],
    content: Callable[[], str] | None = None,
    approved_by: str | None = None,
) -> GateResult:
    """Applies waivers to a gate's findings, puts the worst first, and derives the status.

    With `content`, which names what the change does, a finding that would block waits for a person instead.
    `approved_by` is someone who accepts all that waits.
    """
    findings = []
    for each in _told_apart(outcome.findings):
        finding = _waived(each, waivers)
        if content and (finding.blocks or (finding.waits and not finding.symptom)):
            symptom = digest(finding.symptom, content())
            finding = _waived(replace(finding, approvable=True, symptom=symptom), waivers)
        if approved_by and blocking and finding.waits:
            finding = replace(finding, waiver=Waiver(finding.fingerprint, APPROVED, approved_by))
        findings.append(finding)
    findings.sort(key=_urgency)
    unwaived = [finding for finding in findings if finding.waiver is None]
    if blocking and any(finding.blocks for finding in unwaived):
        status = Status.BLOCK
    elif any(finding.unverified or finding.waits for finding in unwaived):
        status = Status.ERROR
    elif any(finding.severity is not Severity.SUGGESTION for finding in unwaived):
        status = Status.WARN
    else:
        status = Status.SKIP if outcome.skipped else Status.PASS
    waived = len(findings) - len(unwaived)
    return GateResult(
        name,
        blocking,
        status,
        f"{outcome.summary} ({waived} waived)" if waived else outcome.summary,
        tuple(findings),
        tuple(outcome.evidence),
        tuple(outcome.unread),
        tuple(outcome.not_run),
        outcome.data,
        tuple(outcome.sections),
        tuple(outcome.shown),
    )


def _waived(finding: Finding, waivers: Mapping[str, Waiver]) -> Finding:
    return replace(finding, waiver=finding.waiver_among(waivers)) if waivers and finding.waivable else finding


def _told_apart(findings: Iterable[Finding]) -> Iterator[Finding]:
    """Gives repeats their own fingerprints, so that waiving one does not waive a later copy."""
    seen: Counter[tuple[str, str | None, str]] = Counter()
    for finding in findings:
        key = finding.key or finding.message
        seen[finding.rule, finding.path, key] += 1
        count = seen[finding.rule, finding.path, key]
        yield finding if count == 1 else replace(finding, key=f"{key}\0{count}")


def _urgency(finding: Finding) -> tuple[bool, int, bool]:
    return finding.waiver is not None, list(Severity).index(finding.severity), not finding.unverified


def verdict_of(gates: Iterable[GateResult]) -> Verdict:
    statuses = {gate.status for gate in gates if gate.blocking}
    if Status.BLOCK in statuses:
        return Verdict.FAILED
    return Verdict.INCOMPLETE if Status.ERROR in statuses else Verdict.PASSED


@dataclass(frozen=True, slots=True)
class Transition:
    """One ticked box, which is all that differs between the tree that was tested and the candidate."""

    tested: str
    delivered: str
    path: str
    line: int


@dataclass(frozen=True, slots=True)
class EvidenceStatus:
    """Where a verification's evidence is kept."""

    run: str | None = None
    reference: str | None = None
    reusable: bool = False
    transition: Transition | None = None
    warnings: tuple[str, ...] = ()

    def notes(self) -> tuple[str, ...]:
        if (moved := self.transition) is None:
            return self.warnings
        return (
            f"The commands ran on tree {moved.tested[:10]}, and not on this one. The only difference is the "
            f"box ticked at {moved.path}:{moved.line}.",
            *self.warnings,
        )


@dataclass(frozen=True, slots=True)
class Report:
    """Every output is a rendering of this."""

    change: Change
    plan: Plan
    gates: tuple[GateResult, ...]
    partial: bool
    """Only some of the checks were asked for, so this is never the verdict on the whole change."""
    notes: tuple[str, ...]
    """Facts about the run that belong to no gate."""
    total_duration_ms: int
    evidence_status: EvidenceStatus = field(default_factory=EvidenceStatus)
    options: tuple[str, ...] = ()
    """The flags, besides base and head, with which `verifybot check` asks for the same."""
    routine_notes: tuple[str, ...] = ()
    """Those of `notes` that need nobody's attention."""

    @property
    def verdict(self) -> Verdict:
        return verdict_of(self.gates)

    @property
    def waiting(self) -> tuple[Finding, ...]:
        """The findings that wait for a person. To approve is to waive each by its fingerprint."""
        return tuple(f for gate in self.gates if gate.blocking for f in gate.findings if f.waits)

    @property
    def needs_approval(self) -> bool:
        """Whether an approval is all that is missing. The verdict is then `incomplete`."""
        holding = [f for gate in self.gates if gate.blocking for f in gate.findings if f.holds]
        return bool(holding) and all(finding.waits for finding in holding)

    @property
    def checks(self) -> tuple[Evidence, ...]:
        """Every command of the run, once each."""
        once: dict[Evidence, Evidence] = {}
        for evidence in (evidence for gate in self.gates for evidence in gate.evidence):
            once.setdefault(replace(evidence, status=""), evidence)  # gates that share a run may differ on it
        return tuple(once.values())


def map_text(report: Report, change: Callable[[str], str]) -> Report:
    """Applies `change` to all of a report's text that can be shown."""
    shown = ("gates", "plan", "notes", "routine_notes")
    once = cache(change)  # findings repeat their rule, fix and path
    return replace(report, **{name: map_strings(getattr(report, name), once) for name in shown})


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of nested data with `change` applied to each string. Fingerprints stay what they were."""
    if type(value) is str:
        return change(value)
    if isinstance(value, Finding):
        value = replace(value, sealed=value.fingerprint, key="", symptom="")
    if isinstance(value, Mapping):
        return {key: map_strings(item, change) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return tuple(map_strings(item, change) for item in value)
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{f.name: map_strings(getattr(value, f.name), change) for f in fields(value)})
    return value
