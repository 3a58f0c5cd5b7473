"""Runs each gate once, in the order that the table of gates declares, and removes repeated findings."""

import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cache
from importlib import import_module

from verifybot.core.clock import ms_since
from verifybot.core.errors import VerifybotError
from verifybot.core.findings import Finding, Severity, unverified
from verifybot.core.plan import Level
from verifybot.core.report import GateResult, Outcome, judge
from verifybot.gates.context import Context
from verifybot.rules.config.gates import GATES, Gate
from verifybot.runs.host import Progress

_SAME_EDIT = ("policy/judge-edited", "policy/rules-changed", "policy/rules-accepted", "review/risk-ci")


def result_of(context: Context, name: str) -> GateResult | None:
    """Waits for the gate to finish, but not for its `advice`. None if it is no part of this verification."""
    if name not in context.gates:
        return None
    return context.results.get(name, lambda: _result(context.as_written, GATES[name]))


def load_gates(names: Iterable[str]) -> None:
    """Imports them ahead of time, while git is reading the change."""
    for name in GATES.keys() & names:
        with suppress(Exception):  # the gate's own run meets the fault again, and reports it
            import_module(f"verifybot.gates.{name}")


def _result(context: Context, gate: Gate) -> GateResult:
    if gate.after and gate.runs_code:
        with suppress(Exception):  # the gate's own run meets the fault again, and reports it
            import_module(f"verifybot.gates.{gate.name}").meanwhile(context.as_merged)
    context = replace(context, earlier={each.name: each for each in _results(context, gate.after)})
    started = time.monotonic()
    context.host.progress(Progress(gate.name, "started"))
    first = _outcome(context.as_merged if gate.runs_code else context, gate)

    def finish(outcome: Outcome) -> GateResult:
        result = _judged(context, gate, outcome)
        context.host.progress(Progress(gate.name, "finished", result.status))
        return replace(result, duration_ms=ms_since(started))

    if first.advice:
        context.advice[gate.name] = lambda: finish(_with_advice(context, gate, first))
        return replace(_judged(context, gate, first), duration_ms=ms_since(started))
    return finish(first)


def _with_advice(context: Context, gate: Gate, first: Outcome) -> Outcome:
    """What a deciding gate's first part found stays as it is, and nothing that comes later holds."""
    assert first.advice
    try:
        later = first.advice()
    except Exception as error:
        later = replace(first, findings=[*first.findings, _trouble(gate, error)[1]])
    if not context.config.gates.decides(gate.name):
        return later
    new = [finding for finding in later.findings if finding not in first.findings]
    advised = (
        replace(each, severity=Severity.IMPORTANT if each.blocks else each.severity, approvable=False)
        for each in new
        if not each.unverified
    )
    not_run = [*later.not_run, *(each.message for each in new if each.unverified)]
    return replace(later, findings=[*first.findings, *advised], not_run=not_run)


def _judged(context: Context, gate: Gate, outcome: Outcome) -> GateResult:
    outcome = _without_repeats(context, gate, _quieted(context, gate, outcome))
    result = judge(
        gate.name,
        outcome,
        blocking=context.config.gates.decides(gate.name),
        waivers=context.waivers,
        content=cache(context.as_merged.edits_digest) if _asks(context, gate) else None,
        approved_by=context.request.approved_by,
    )
    if gate.runs_code and context.change.merge:
        # The fingerprints stay those of the merge, which the gate went by and a merge queue will see.
        sealed = (replace(finding, sealed=finding.fingerprint) for finding in result.findings)
        result = replace(result, findings=tuple(map(context.on_head, sealed)))
    return result


def _asks(context: Context, gate: Gate) -> bool:
    return context.config.gates.mode(gate.name) == "approval"


def _results(context: Context, names: Iterable[str]) -> list[GateResult]:
    return [result for name in names if (result := result_of(context, name))]


def _quieted(context: Context, gate: Gate, outcome: Outcome) -> Outcome:
    """`ignore_rules` takes advice away. It changes no verdict, and makes nothing unverified look passed."""
    kept = []
    for finding in outcome.findings:
        if not any(fnmatchcase(finding.rule, pattern) for pattern in context.config.ignore_rules):
            kept.append(finding)
        elif _must_stay(context, gate, finding):
            kept.append(replace(finding, fix=f"{finding.fix} `ignore_rules` only quiets advice."))
    return replace(outcome, findings=kept)


def _must_stay(context: Context, gate: Gate, finding: Finding) -> bool:
    return finding.unverified or (finding.holds and context.config.gates.decides(gate.name))


def _without_repeats(context: Context, gate: Gate, outcome: Outcome) -> Outcome:
    """What could hold this gate stays, since the other gate may only advise."""
    shown = {_subject(finding) for result in _results(context, gate.defers_to) for finding in result.findings}
    findings = [f for f in outcome.findings if _must_stay(context, gate, f) or _subject(f) not in shown]
    summary = "; ".join(filter(None, [outcome.count and outcome.count(findings), outcome.summary]))
    return replace(outcome, findings=findings, summary=summary)


def _subject(finding: Finding) -> tuple[str, str | None, int | None]:
    """The same for two gates' findings about one thing."""
    if finding.rule in _SAME_EDIT:
        return "edited", finding.path, None
    return finding.rule.partition("/")[2], finding.path, finding.line


def _outcome(context: Context, gate: Gate) -> Outcome:
    has_work = context.change.commits if gate.reads_history else context.change.files
    has_ci = gate.name in context.ci
    if not has_work and not has_ci and not (gate.runs_code and context.plan.level is Level.CANDIDATE):
        return Outcome("Nothing to verify", skipped=True)
    try:
        outcome: Outcome = import_module(f"verifybot.gates.{gate.name}").run(context)
        if has_ci:
            from verifybot.gates.existing_ci import with_ci  # slow to import, and only the App needs it

            outcome = with_ci(context, gate.name, outcome)
    except Exception as error:
        summary, finding = _trouble(gate, error)
        return Outcome(summary, [replace(finding, approvable=_asks(context, gate))])
    return outcome


def _trouble(gate: Gate, error: Exception) -> tuple[str, Finding]:
    """A summary and a finding."""
    if isinstance(error, VerifybotError):
        return "Could not be verified", unverified(f"{gate.name}/error", str(error), "Verify again.")
    import traceback

    message = f"The gate crashed: {type(error).__name__}: {error}"
    fix = "This is a fault in verifybot. Report it with the traceback in the JSON output."
    return "Crashed", unverified(f"{gate.name}/crash", message, fix, detail=traceback.format_exc())
