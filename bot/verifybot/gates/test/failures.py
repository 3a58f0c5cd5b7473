"""Tells failed tests apart: broken by the change, flaky, or already failing at the merge base."""

from dataclasses import replace

from verifybot.gates.commands import Judged
from verifybot.gates.context import Context
from verifybot.gates.installed import absent_packages, not_installed
from verifybot.gates.test.reruns import fail_on_base, pass_when_rerun, ran_to_the_end
from verifybot.gates.test.source import was_edited
from verifybot.model.findings import Finding, Severity, unverified
from verifybot.model.text import last_lines
from verifybot.results.types import Case, CaseStatus, Suite
from verifybot.runs.run import Run


def judge_failures(context: Context, run: Run, suite: Suite, judged: Judged) -> Suite:
    """Adds a finding to `judged` for each failed or flaky test. Returns the suite with flaky ones marked."""
    failed = [case for case in suite.cases if case.status is CaseStatus.FAILED]
    absent = absent_packages(context, run, [f"{case.message}\n{case.detail}" for case in failed])
    if absent and all(absent):
        judged.findings.append(not_installed(run, min(absent), "load its tests"))
        return suite
    recovered = pass_when_rerun(context, run, failed, judged)
    cases = tuple(replace(c, status=CaseStatus.FLAKY) if c.id in recovered else c for c in suite.cases)
    broken = [case for case in cases if case.status is CaseStatus.FAILED]
    inherited = fail_on_base(context, run, broken, judged)
    if run.is_unsupported:  # its problem is reported, and is the likelier cause of these
        broken = [case for case in broken if not (case.load_error or case.id in inherited)]
    findings = [_failure(context, case, case.id in inherited) for case in broken]
    findings += [_flaky(context, case) for case in cases if case.status is CaseStatus.FLAKY]
    blocks = any(finding.blocks and finding.fingerprint not in context.waivers for finding in findings)
    if failed and not (blocks or run.is_unsupported or ran_to_the_end(run, suite)):
        message = f"{run.title} failed on a test that does not block, and that may hide other failures."
        fix = "Fix that test, or let the command go on after a failure."
        findings.append(unverified("test/cut-short", message, fix))
    judged.findings += findings
    return replace(suite, cases=cases)


def _failure(context: Context, case: Case, inherited: bool) -> Finding:
    what = "could not be loaded" if case.load_error else "failed"
    if not inherited:
        fix = "Fix the code so that the test passes. Change the test only if its expectation is wrong."
        return _finding(
            "test/failed", Severity.BLOCKING, case, what, "Fix that error." if case.load_error else fix
        )
    blocks = context.config.gates.test.inherited == "block"
    fix = f"Fix it here or on {context.change.base_name}." + (
        " `gates.test.inherited: warn` excuses such failures." if blocks else ""
    )
    severity = Severity.BLOCKING if blocks else Severity.IMPORTANT
    return _finding(
        "test/inherited", severity, case, f"{what}, and was already failing at the merge base", fix
    )


def _flaky(context: Context, case: Case) -> Finding:
    edited = was_edited(context, case)
    blocks = edited or context.config.gates.test.flaky == "block"
    what = "is flaky: it failed, then passed when it was run again" + (
        ", and this change added or edited it" if edited else ""
    )
    fix = "Make it independent of timing, of test order and of what other tests leave behind."
    return _finding("test/flaky", Severity.BLOCKING if blocks else Severity.IMPORTANT, case, what, fix)


def _finding(rule: str, severity: Severity, case: Case, what: str, fix: str) -> Finding:
    message = f"`{case.id}` {what}" + (f": {case.message}" if case.message else ".")
    return Finding(rule, severity, message, fix, case.path, case.line, case.id, last_lines(case.detail, 60))
