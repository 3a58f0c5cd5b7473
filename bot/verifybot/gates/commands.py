"""What all gates that run commands share."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from verifybot.core.findings import Evidence, Finding, Severity, stated, unverified
from verifybot.core.plan import Check
from verifybot.core.report import Outcome
from verifybot.core.text.strings import plural, some
from verifybot.gates.context import Context
from verifybot.gates.excuses import Excuse, listed
from verifybot.languages.toolchains.ecosystems import ECOSYSTEMS
from verifybot.runs.run import Run
from verifybot.runs.service import side_by_side


@dataclass
class Judged:
    """What one check showed."""

    findings: list[Finding] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    excuses: list[Excuse] = field(default_factory=list)

    def note(self, run: Run) -> Run:
        self.runs.append(run)
        self.evidence += run.evidence
        return run

    def shown_evidence(self) -> list[Evidence]:
        """A command that verified nothing has neither passed nor failed, whatever its exit code."""
        if any(finding.blocks for finding in self.findings) or not any(f.unverified for f in self.findings):
            return self.evidence
        return [replace(each, status="error") if each.role == "head" else each for each in self.evidence]


J = TypeVar("J", bound=Judged)


def run_checks(
    context: Context,
    gate: str,
    judge: Callable[[Check], J],
    summarise: Callable[[Sequence[J]], str],
    *,
    none: str,
) -> Outcome:
    """Judges a gate's checks side by side. `none` is the summary when the repository has no such check."""
    plan = context.plan
    checks = plan.checks_for(gate)
    blocked = [
        unverified(f"{gate}/not-run", each.reason, each.fix) for each in plan.blocked if each.gate == gate
    ]
    skipped = [each for each in plan.skipped if each.gate == gate]
    not_run = [f"{each.name}: {each.reason}" for each in skipped]
    left_out = [f"{each.name}: {each.reason}" for each in plan.left_out if each.gate == gate]
    not_run += left_out
    if checks and context.request.hold_code:
        held = stated(f"{gate}/held", context.request.hold_code)
        return Outcome(f"{plural(len(checks), 'command')} held back", [held], not_run=not_run)
    if not checks:
        summary = blocked[0].message if blocked else f"Not needed: {skipped[0].reason}" if skipped else none
        summary = "No command was run" if left_out and summary == none else summary
        return Outcome(summary, blocked, skipped=True, not_run=not_run if len(not_run) > 1 else left_out)
    judged = side_by_side(judge, checks)
    if context.change.in_place and gate != "security":
        from verifybot.gates.pinned import hold_to_pins  # slow to import

        hold_to_pins(context, judged)
    missing = _missing_reports(gate, judged)
    for each in judged:
        sound = not missing and not any(
            f.unverified or f.severity is Severity.BLOCKING for f in each.findings
        )
        # A failed run may stand for old debt, but never for a failed test.
        context.runs.mark_reusable(
            each.runs, sound=sound and (gate == "lint_type" or not any(r.exit_code for r in each.runs))
        )
    findings = [*blocked, *(f for each in judged for f in each.findings), *missing]
    findings += _build_errors(context, (run for each in judged for run in each.runs[:1]))
    return Outcome(
        summarise(judged),
        [*dict.fromkeys(f for f in findings if f.unverified), *(f for f in findings if not f.unverified)],
        list(dict.fromkeys(evidence for each in judged for evidence in each.shown_evidence())),
        not_run=not_run,
        sections=listed(excuse for each in judged for excuse in each.excuses),
    )


def _build_errors(context: Context, runs: Iterable[Run]) -> list[Finding]:
    """An install may compile the project. An error in a line that the change wrote is then no mishap."""
    failed = (run for run in runs if run.captured.problem and run.captured.problem.rule == "setup/failed")
    if (run := next(failed, None)) is None or run.captured.problem is None:
        return []
    from verifybot.languages.output.diagnostics import read_output

    said = "The install builds the project, and that fails: "
    return [
        Finding(
            "setup/build-failed", Severity.BLOCKING, said + error.message, "Fix it.", error.path, error.line
        )
        for error in read_output(run.captured.problem.detail, run.locator)
        if error.is_error and error.path and error.line and context.is_added(error.path, error.line)
    ][:1]


def _missing_reports(gate: str, judged: Sequence[Judged]) -> list[Finding]:
    """Commands that share a list of reports need not each write one, but one of them must."""
    groups: dict[tuple[str, tuple[str, ...]], list[Run]] = {}
    for run in (each.runs[0] for each in judged if each.runs and each.runs[0].check.reports):
        groups.setdefault((run.check.cwd, run.check.reports), []).append(run)
    findings = []
    for (_, patterns), runs in groups.items():
        if all(run.exit_code == 0 and not run.captured.problem for run in runs):
            absent = [p for p in patterns if not any(run.wrote(p) for run in runs)]
            if absent:
                message = f"{runs[-1].title} exited with 0, but this run did not write {some(absent)}."
                fix = f"Make the command write that report, or correct `gates.{gate}.report`."
                findings.append(unverified(f"{gate}/no-report", message, fix, detail=runs[-1].excerpt))
    return findings


def cannot_start(context: Context, run: Run) -> Finding | None:
    """The finding for a command that failed because something that it calls is not there."""
    name = run.missing_program()
    if name is None:
        return None
    change = context.change
    fix = (
        "Install it or activate its environment, or add `--head HEAD` to have a fresh checkout installed."
        if change.in_place
        else ("Declare it as a dependency, or install it with `setup` in the config.")
    )
    if change.behind and _only_on_tip(context, name):
        fix = (
            f"{change.base_name} has it and this branch does not. Update the branch from {change.base_name}."
        )
    message = f"{run.title} could not run: `{name}` was not found."
    if run.exit_code == 126 and (denied := re.search(r"([^\s:]+): Permission denied", run.tail)):
        message = f"{run.title} could not run: `{denied[1]}` is not executable."
        fix = f"Run `chmod +x {denied[1]}`, and commit that."
    return unverified(f"{run.check.gate}/missing-tool", message, fix, detail=run.excerpt)


def _only_on_tip(context: Context, name: str) -> bool:
    path = name.removeprefix("./")
    if path in context.tip:
        return path not in context.head
    if any(p.endswith(f"/{path}") for p in context.tip.entries.keys() - context.head.entries.keys()):
        return True
    names = ("Makefile", *(name for kind in ECOSYSTEMS.values() for name in kind.manifests))
    manifests = [p for p in names if p in context.tip]
    return any(name in context.tip.text(p) and name not in context.head.text(p) for p in manifests)
