"""Runs linters, type checkers and scanners, and reports what they find that is new."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from verifybot.gates.baseline import Placed, new_ones, place
from verifybot.gates.commands import Judged, cannot_start, run_checks
from verifybot.gates.context import Context
from verifybot.gates.installed import absent_packages, not_installed
from verifybot.model.findings import Finding, Severity, unverified
from verifybot.model.paths import folder_of
from verifybot.model.plan import Check
from verifybot.model.report import Outcome
from verifybot.model.text import plural, some
from verifybot.results import diagnostics
from verifybot.results.types import Diagnostic, UnreadableReport
from verifybot.runs.run import Run
from verifybot.toolchains.halts import Failure, is_parse_error

_WARNINGS_FAIL = re.compile(
    r"--max-warnings|-D ?warnings|--deny[ =]warnings|--error-on-warnings|--warnings\b"
)


@dataclass
class Scanned(Judged):
    old: int = 0
    """How many errors the merge base has too."""


def run_scanners(context: Context, gate: str) -> Outcome:
    none = "No linter or type checker is declared"
    return run_checks(context, gate, lambda check: _judge(context, check, Scanned()), _summarise, none=none)


def _judge(context: Context, check: Check, scanned: Scanned, *, split: bool = True) -> Scanned:
    run = scanned.note(context.runs.run(check))
    scanned.findings += filter(None, [run.captured.problem])
    if run.exit_code is None or run.is_unsupported:
        return scanned
    try:
        found = _read(run)
    except UnreadableReport as error:
        fix = "Have it write SARIF, Checkstyle XML or `path:line:col: message` lines."
        message = f"The report of {run.title} could not be read: {error}"
        scanned.findings.append(unverified(f"{check.gate}/unreadable-report", message, fix, detail=run.tail))
        return scanned
    errors = [each for each in found if each.is_error]
    new = _new_errors(context, run, errors, scanned) if errors else []
    if absent := list(filter(None, absent_packages(context, run, [each.message for each in new]))):
        scanned.findings.append(
            not_installed(run, absent[0], "do its work")
        )  # other errors may follow from it
        return scanned
    if run.exit_code and not any(each.blocks and each.fingerprint not in context.waivers for each in new):
        steps = run.behind.work
        if split and found and len(steps) > 1 and all(step.standalone for step in steps):
            # Old debt in one step stops the script, and would hide new errors in the steps after it.
            scanned.old = 0
            for step in steps:
                alone = replace(check, command=" ".join(step.call.words), cwd=step.cwd, reports=())
                _judge(context, alone, scanned, split=False)
            return scanned
        new += filter(None, [_unaccounted(context, run, found)])
    warnings = [
        each
        for each in found
        if not each.is_error and each.path and context.is_added(each.path, each.line or 0)
    ]
    scanned.findings += [
        *new,
        *(_finding(run, each, Severity.SUGGESTION) for each in place(warnings, run.tree, {})),
    ]
    return scanned


def _read(run: Run) -> list[Diagnostic]:
    """Raises `UnreadableReport`. Without a declared report, the exit code says whether there are errors."""
    found: list[Diagnostic] = []
    declared = run.declared_reports()
    for path, data in sorted(declared.items()):
        found += diagnostics.read_report(data, run.locator.near(folder_of(path)))
    if not declared:
        found = [each for data in run.captured.results for each in diagnostics.read_report(data, run.locator)]
        if not found or len(run.behind.work) > 1:
            found += diagnostics.read_output(run.output, run.locator)
    calls = " ".join(word for step in run.behind.steps for word in step.call.argv)
    if run.check.gate == "security" or (run.exit_code and _WARNINGS_FAIL.search(calls)):
        return [replace(each, is_error=True) for each in found]
    return found if declared or run.exit_code else [replace(each, is_error=False) for each in found]


def _new_errors(context: Context, run: Run, errors: list[Diagnostic], scanned: Scanned) -> list[Finding]:
    def is_added(each: Placed) -> bool:
        return context.is_added(each.path or "", each.diagnostic.line or 0)

    now, renames = place(errors, run.tree, {}), context.change.renames()
    base = scanned.note(context.runs.run(run.check, context.merge_base, "base"))
    before = _errors_before(base)
    if before is not None:
        new = new_ones(now, place(before, base.tree, renames), renames.values(), is_added)
        scanned.old += len(now) - len(new)
        return [_finding(run, each, Severity.BLOCKING) for each in new]
    findings = [_finding(run, each, Severity.BLOCKING) for each in now if is_added(each)]
    if unknown := [each.diagnostic for each in now if not is_added(each)]:
        message = (
            f"{run.title} gave no result on the merge base, so it is not known whether "
            f"{plural(len(unknown), 'error')} on unchanged lines are new. The first: {unknown[0].message}"
        )
        detail = base.captured.problem.detail if base.captured.problem else base.tail
        rule, fix = f"{run.check.gate}/no-baseline", "Fix them, or make the command work on the merge base."
        findings.append(
            unverified(rule, message, fix, path=unknown[0].path, line=unknown[0].line, detail=detail)
        )
    return findings


def _errors_before(base: Run) -> list[Diagnostic] | None:
    if base.exit_code is None or base.is_unsupported:
        return None
    try:
        found = _read(base)
    except UnreadableReport:
        return None
    return [each for each in found if each.is_error] if found or base.exit_code == 0 else None


def _unaccounted(context: Context, run: Run, found: list[Diagnostic]) -> Finding | None:
    """For a command that failed with no new error: a finding, unless old errors fully explain that."""
    gate, steps = run.check.gate, run.behind.work
    ended = f"{run.title} exited with {run.exit_code}"
    if missing := cannot_start(context, run):
        return missing
    broken = any(run.exit_code in tool.broken for tool in run.behind.tools) and len(steps) == 1
    known = bool(steps) and all(step.tool for step in steps)
    if not found and not known and run.exit_code == 1:
        fix = f"Run {run.title}, and fix what it reports."
        return Finding(
            f"{gate}/command-failed", Severity.BLOCKING, f"{ended}.", fix, key=run.check.name, detail=run.tail
        )
    if not found or broken:
        said = some([line for line in run.tail.splitlines() if line.strip()][:1]) or "it printed nothing"
        fix = "Correct the tool's options or settings; its message is in the output."
        return unverified(
            f"{gate}/tool-error", f"{ended} without finishing its check: {said}", fix, detail=run.tail
        )
    unread = (diagnostics.claimed_errors(run.output) or 0) > sum(each.is_error for each in found)
    faulty = {each.path for each in found if each.is_error and each.path}
    failure = Failure(run.output, faulty, {file.path for file in context.change.files})
    unparsed = [d for d in found if d.path in failure.changed and is_parse_error(d.code, d.message)]
    if unparsed or any(tool.halted and tool.halted(failure) for tool in run.behind.tools):
        first = next((each for each in unparsed or found if each.is_error), found[0])
        message = f"{run.title} stopped at an old error, which may hide new ones: {first.message}"
        fix = "Fix it, or leave that code out of the tool's reach."
        return unverified(
            f"{gate}/hidden-errors", message, fix, path=first.path, line=first.line, detail=run.tail
        )
    if unread or len(steps) > 1 or run.captured.completed.truncated:
        message = f"{ended}. The errors that could be read are old, but they may hide new ones."
        fix = f"Fix the old errors, or list each tool by itself under `gates.{gate}.run`."
        return unverified(f"{gate}/hidden-errors", message, fix, detail=run.tail)
    return None


def _finding(run: Run, placed: Placed, severity: Severity) -> Finding:
    diagnostic = placed.diagnostic
    tools = run.behind.tools
    tool = diagnostic.tool or (tools[0].name if len(tools) == 1 else run.check.gate)
    return Finding(
        f"{tool}/{diagnostic.code or ('error' if diagnostic.is_error else 'warning')}",
        severity,
        diagnostic.message,
        f"Correct it, and check with {run.title}.",
        diagnostic.path,
        diagnostic.line,
        key="\0".join([*placed.identity, placed.source]),
    )


def _summarise(scanned: Sequence[Scanned]) -> str:
    findings = [finding for each in scanned for finding in each.findings]
    new = sum(finding.severity is Severity.BLOCKING for finding in findings)
    old = sum(each.old for each in scanned)
    unfinished = [each for each in scanned if any(finding.unverified for finding in each.findings)]
    finished = [each for each in scanned if each not in unfinished]
    parts = (
        [f"{plural(new, 'new error') if new else 'No new errors'} from {_names(finished or scanned)}"]
        if new or finished
        else []
    )
    parts += [f"{plural(old, 'old error')} left alone"] if old else []
    parts += [f"no result from {_names(unfinished)}"] if unfinished else []
    text = "; ".join(parts)
    return text[0].upper() + text[1:]


def _names(scanned: Sequence[Scanned]) -> str:
    checks = (each.runs[0].check for each in scanned)
    return some((f"`{check.command}`" if check.configured else check.name for check in checks), 4)
