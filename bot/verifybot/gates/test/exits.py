"""Holds a test command's exit code against its results: each must bear the other out."""

from verifybot.gates.commands import cannot_start
from verifybot.gates.context import Context
from verifybot.model.findings import Finding, Severity, unverified
from verifybot.model.text import plural
from verifybot.results import diagnostics
from verifybot.results.types import CaseStatus, Suite
from verifybot.runs.run import Run

_KILLED = 137


def judge_exit(context: Context, run: Run, suite: Suite | None, *, explained: bool) -> list[Finding]:
    """`explained` says that failed or flaky tests have been reported by name."""
    if suite and suite.unlisted_failed:
        return [_failed(run, f"{run.title} reports {plural(suite.unlisted_failed, 'failed test')}.")]
    if explained and (run.exit_code or run.captured.problem):
        return []
    ran = (
        sum(suite.count(status) for status in CaseStatus if status is not CaseStatus.SKIPPED) if suite else 0
    )
    if run.exit_code:
        return [_unexplained_failure(context, run, suite, ran)]
    if suite and not ran:
        return [_no_tests(run, suite)]
    if suite and suite.cut_short:
        message = f"{run.title} exited with 0 before its tests were done: {suite.cut_short}."
        return [unverified("test/cut-short", message, "Find what ends the run early.", detail=run.tail)]
    if suite is None and run.behind.runners and not run.check.reports:
        message = f"{run.title} exited with 0, but its test runner reported no results."
        fix = "Let the runner's output through, or name its report under `gates.test.report`."
        return [unverified("test/no-results", message, fix, detail=run.tail)]
    return []


def _unexplained_failure(context: Context, run: Run, suite: Suite | None, ran: int) -> Finding:
    if missing := cannot_start(context, run):
        return missing
    ended = f"{run.title} exited with {run.exit_code}"
    if run.exit_code == _KILLED:
        return unverified("test/killed", f"{ended}: it was killed.", "Give it more memory.", detail=run.tail)
    if any(run.exit_code in step.tool.broken for step in run.behind.runners[-1:] if step.tool):
        fix = "Correct the runner's options or settings; its message is in the output."
        return unverified(
            "test/runner-error", f"{ended}: the runner could not do its work.", fix, detail=run.tail
        )
    if suite and not ran and not suite.cut_short:
        return _no_tests(run, suite)
    return _failed(run, f"{ended}, although no test failed." if ran else f"{ended}.")


def _no_tests(run: Run, suite: Suite) -> Finding:
    skipped = suite.count(CaseStatus.SKIPPED)
    message = f"{run.title} ran no test" + (f": all {skipped:,} were skipped." if skipped else ".")
    fix = "Check the test files' names, and the runner's paths and filters."
    return unverified("test/no-tests", message, fix, detail=run.tail)


def _failed(run: Run, message: str) -> Finding:
    """A build or a linter inside the test command may at least say where."""
    first = next((d for d in diagnostics.read_output(run.output, run.locator) if d.is_error and d.path), None)
    return Finding(
        "test/command-failed",
        Severity.BLOCKING,
        f"{message} First error: {first.message}" if first else message,
        f"Run {run.title}, and fix what it reports.",
        first.path if first else None,
        first.line if first else None,
        key=run.check.name,
        detail=run.tail,
    )
