"""Runs linters, type checkers and scanners, and reports what they find that is new."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from verifybot.core.findings import Finding, Reason, Severity, unverified
from verifybot.core.plan import Check
from verifybot.core.report import Outcome
from verifybot.core.text.paths import folder_of
from verifybot.core.text.strings import plural, shorten, some
from verifybot.gates.commands import Judged, cannot_start, run_checks
from verifybot.gates.context import Context
from verifybot.gates.debt import Debt, Placed, match
from verifybot.gates.excuses import Excuse, base_named, command_failed, counts, unaccounted
from verifybot.gates.installed import absent_packages, not_installed
from verifybot.gates.symptoms import steady
from verifybot.languages.output import diagnostics
from verifybot.languages.output.types import Diagnostic, UnreadableReport
from verifybot.languages.toolchains.early_stops import Failure, is_parse_error
from verifybot.runs.run import Run

_WARNINGS_FAIL = re.compile(
    r"--max-warnings|-D ?warnings|--deny[ =]warnings|--error-on-warnings|--warnings\b"
)


def run_scanners(context: Context, gate: str) -> Outcome:
    none = "No linter or type checker is declared"
    outcome = run_checks(context, gate, lambda check: _judge(context, check), _summarise, none=none)
    clean = outcome.evidence and not any(finding.holds for finding in outcome.findings)
    return replace(outcome, shown=[outcome.summary.partition("; ")[0]] if clean else [])


def _judge(context: Context, check: Check, *, split: bool = True) -> Judged:
    judged = Judged()
    run = judged.note(context.runs.run(check))
    judged.findings += filter(None, [run.captured.problem])
    if run.exit_code is None or run.is_unsupported:
        return judged
    try:
        found = _read(run)
    except UnreadableReport as error:
        fix = "Have it write SARIF, Checkstyle XML or `path:line:col: message` lines."
        message = f"The report of {run.title} could not be read: {error}"
        judged.findings.append(
            unverified(f"{check.gate}/unreadable-report", message, fix, detail=run.excerpt)
        )
        return judged
    base = _sort_out(context, run, found, judged) if found else None
    new = [each.message for each in judged.findings if each.blocks]
    if absent := next(filter(None, absent_packages(context, run, new)), None):
        # The other errors may follow from it.
        return replace(judged, findings=[not_installed(run, absent, "do its work")])
    if split and base and base.exit_code and (parts := _step_by_step(context, run, judged)):
        return parts
    judged.findings += unaccounted(
        context,
        run,
        judged.findings,
        judged.excuses,
        unexplained=lambda: _unexplained(context, run),
        hidden=lambda: _hidden(context, run, base, found),
    )
    return judged


def _step_by_step(context: Context, run: Run, whole: Judged) -> Judged | None:
    """Old debt in one step stops the script, and would hide new errors in the steps after it."""
    steps = run.behind.work
    if not run.exit_code or len(steps) < 2 or not all(step.standalone for step in steps):
        return None
    if any(counts(context, finding) for finding in whole.findings):
        return None
    checks = (replace(run.check, command=" ".join(s.call.words), cwd=s.cwd, reports=()) for s in steps)
    parts = [_judge(context, check, split=False) for check in checks]
    if not any(part.runs[0].exit_code for part in parts):
        return None
    return Judged(
        [finding for part in parts for finding in part.findings],
        [evidence for part in (whole, *parts) for evidence in part.evidence],
        [each for part in (whole, *parts) for each in part.runs],
        [excuse for part in parts for excuse in part.excuses],
    )


def _read(run: Run) -> list[Diagnostic]:
    """Raises `UnreadableReport`."""
    found: list[Diagnostic] = []
    declared = run.declared_reports()
    for path, data in sorted(declared.items()):
        found += diagnostics.read_report(data, run.locator.near(folder_of(path)))
    if not declared:
        found = [each for data in run.captured.results for each in diagnostics.read_report(data, run.locator)]
        if not found or len(run.behind.work) > 1:
            found += diagnostics.read_output(run.output, run.locator)
    return found


def _failures(run: Run, found: list[Diagnostic]) -> list[Diagnostic]:
    """Those that may have made the command fail. A warning is among them unless that can be ruled out."""
    errors = [each for each in found if each.is_error]
    if run.check.gate == "security":
        return found
    if not run.exit_code:
        return errors if run.declared_reports() else []
    calls = " ".join(word for step in run.behind.steps for word in step.call.argv)
    if not errors or _WARNINGS_FAIL.search(calls):
        return found
    return [each for each in found if each.is_error or each.tool not in diagnostics.TOLERATE_WARNINGS]


def _sort_out(context: Context, run: Run, found: list[Diagnostic], judged: Judged) -> Run | None:
    """Adds a finding for what is new and an excuse for what is old. Returns the base's run, if any."""
    debt = Debt(context.baseline, run.tree, context.change.renames())
    failures = set(_failures(run, found))
    placed = debt.now(found)
    errors = [each for each in placed if each.diagnostic in failures]
    advice = [each for each in placed if each.diagnostic not in failures and each.hunk is not None]
    judged.findings += (_finding(run, each, Severity.SUGGESTION) for each in advice)
    if not errors:
        return None
    base = judged.note(context.runs.run(run.check, context.baseline, "base"))
    before = _found_before(base)
    old = match(errors, debt.before(before or []))
    new = [each for each in errors if each not in old and (before is not None or each.hunk is not None)]
    new.sort(key=lambda each: (each.path, each.diagnostic.line or 0))
    judged.findings += (_finding(run, each, Severity.BLOCKING) for each in new)
    if before is None and (unknown := [each.diagnostic for each in errors if each.hunk is None]):
        judged.findings.append(_no_baseline(run, base, unknown))
    if base.exit_code or not run.exit_code:  # what the command put up with on the base explains no failure
        judged.excuses += (_excuse(context, run, now, then) for now, then in old.items())
    return base


def _found_before(base: Run) -> list[Diagnostic] | None:
    """None if the base failed for another reason than what it reports."""
    if base.exit_code is None or base.is_unsupported:
        return None
    try:
        found = _read(base)
    except UnreadableReport:
        return None
    return found if found or base.exit_code == 0 else None


def _excuse(context: Context, run: Run, now: Placed, then: Placed) -> Excuse:
    here, there = (":".join(str(p) for p in (e.diagnostic.path, e.diagnostic.line) if p) for e in (now, then))
    evidence = f"{run.title} reports it on {base_named(context)}" + (f", at {there}." if there else ".")
    said = "" if run.check.gate == "security" else now.diagnostic.message  # a scanner may quote the secret
    return Excuse(" ".join(filter(None, [here, now.diagnostic.code, said])), "old debt", evidence)


def _no_baseline(run: Run, base: Run, unknown: list[Diagnostic]) -> Finding:
    return unverified(
        f"{run.check.gate}/no-baseline",
        f"{run.title} gave no result on the base, so it is not known whether "
        f"{plural(len(unknown), 'error')} on unchanged lines are new. The first: {unknown[0].message}",
        "Fix them, or make the command work on the base.",
        path=unknown[0].path,
        line=unknown[0].line,
        detail=base.captured.problem.detail if base.captured.problem else base.excerpt,
    )


def _unexplained(context: Context, run: Run) -> Finding:
    if missing := cannot_start(context, run):
        return missing
    steps = run.behind.work
    known = bool(steps) and all(step.tool for step in steps)
    if not _tool_broke(run) and (_read(run) or (not known and run.exit_code == 1)):
        return command_failed(run)
    return _tool_error(run)


def _tool_broke(run: Run) -> bool:
    return len(run.behind.work) == 1 and any(run.exit_code in tool.broken for tool in run.behind.tools)


def _tool_error(run: Run) -> Finding:
    lines = [line for line in run.output.splitlines() if line.strip() and line[:2] not in ("> ", "$ ")]
    errors = (line for line in lines if re.match(r"(?i)\s*\w*error\b", line))
    said = shorten(next(errors, lines[0] if lines else "it printed nothing").strip(), 200)
    return unverified(
        f"{run.check.gate}/tool-error",
        f"{run.title} exited with {run.exit_code} without finishing its check: {said}",
        "Correct the tool's options or settings; its message is in the output.",
        detail=run.excerpt,
    )


def _hidden(context: Context, run: Run, base: Run | None, found: list[Diagnostic]) -> Finding | None:
    """Why errors that are old or waived may not be all that made the command fail."""
    gate = run.check.gate
    if stopped := cannot_start(context, run) or (_tool_broke(run) and _tool_error(run)):
        return stopped
    faulty = {each.path for each in found if each.is_error and each.path}
    failure = Failure(run.output, faulty, {file.path for file in context.change.files})
    unparsed = [d for d in found if d.path in failure.changed and is_parse_error(d.code, d.message)]
    if unparsed or any(tool.stopped_early and tool.stopped_early(failure) for tool in run.behind.tools):
        first = next((each for each in unparsed or found if each.is_error), found[0])
        message = f"{run.title} stopped at an old error, which may hide new ones: {first.message}"
        fix = "Fix it, or leave that code out of the tool's reach."
        return unverified(
            f"{gate}/hidden-errors", message, fix, path=first.path, line=first.line, detail=run.excerpt
        )
    if doubt := _doubt(run, base, found):
        message = f"{run.title} exited with {run.exit_code}. Its errors are old or waived, but {doubt}"
        fix = f"Fix those errors, or list each tool by itself under `gates.{gate}.run`, with a `report`."
        return unverified(f"{gate}/hidden-errors", message, fix, detail=run.excerpt)
    return None


def _doubt(run: Run, base: Run | None, found: list[Diagnostic]) -> str:
    if len(run.behind.work) > 1:
        return "they may have kept its later steps from running."
    claimed = diagnostics.claimed_errors(run.output) or 0
    if run.captured.completed.truncated or claimed > sum(each.is_error for each in found):
        return "it reports more than those."
    if base and base.exit_code and (run.exit_code or 0) > base.exit_code:
        return f"on the base it exits with {base.exit_code}."
    counted = bool(claimed or run.captured.results) and bool(run.behind.tools)
    if counted or run.declared_reports():
        return ""
    fresh = _unread(run) - (_unread(base) if base else Counter())
    return f"this could not be read: {shorten(next(iter(fresh)), 200)}" if fresh else ""


def _unread(run: Run) -> Counter[str]:
    """The lines that no reader understood. Numbers are left out, unless the line may name a place."""
    lines = diagnostics.unread_lines(run.output, run.locator)
    return Counter(
        line
        if re.search(r"\w\.\w+\W{1,3}(?:line )?\d", line)
        else re.sub(r"\d+( \w+?)?s?\b", "N", steady(line))
        for line in lines
    )


def _finding(run: Run, placed: Placed, severity: Severity) -> Finding:
    diagnostic = placed.diagnostic
    tools = run.behind.tools
    tool = diagnostic.tool or (tools[0].name if len(tools) == 1 else run.check.gate)
    said = re.sub(r"(?i)(lines? |:)\d+", r"\1N", diagnostic.message)
    errors = Reason(f"1 new error from {tool}", f"{{}} new errors from {tool}")
    return Finding(
        f"{tool}/{diagnostic.code or ('error' if diagnostic.is_error else 'warning')}",
        severity,
        diagnostic.message,
        f"Correct it, and check with {run.title}.",
        diagnostic.path,
        diagnostic.line,
        key="\0".join([diagnostic.code, said, placed.source]),
        reason=errors if severity is Severity.BLOCKING else None,
    )


def _summarise(scanned: Sequence[Judged]) -> str:
    findings = [finding for each in scanned for finding in each.findings]
    new = sum(finding.severity is Severity.BLOCKING for finding in findings)
    old = sum(len(each.excuses) for each in scanned)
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


def _names(scanned: Sequence[Judged]) -> str:
    checks = (each.runs[0].check for each in scanned)
    return some((f"`{check.command}`" if check.configured else check.name for check in checks), 4)
