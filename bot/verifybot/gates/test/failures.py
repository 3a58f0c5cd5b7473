"""Tells failed tests apart: broken by the change, flaky, or already failing on the base."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from verifybot.core.findings import Finding, Reason, Severity
from verifybot.core.text.strings import excerpt
from verifybot.gates import symptoms
from verifybot.gates.commands import Judged
from verifybot.gates.context import Context
from verifybot.gates.excuses import Excuse, base_named, may_be_our_setup, unlike_ci
from verifybot.gates.installed import absent_packages, not_installed
from verifybot.gates.test.flaky import rerun
from verifybot.gates.test.inherited import fail_on_base
from verifybot.gates.test.source import was_edited, written_name
from verifybot.gates.test.suites import Results
from verifybot.languages.output.types import Case, CaseStatus, Suite
from verifybot.runs.run import Run


@dataclass
class Tested(Judged):
    suite: Suite | None = None
    """The command's results, with flaky tests marked."""
    second_run: Results | None = None
    """The run that showed them to be flaky."""


def judge_failures(context: Context, run: Run, suite: Suite, tested: Tested) -> None:
    """Adds a finding for each failed or flaky test, and an excuse for each that does not block."""
    failed = [case for case in suite.cases if case.status is CaseStatus.FAILED]
    absent = absent_packages(context, run, [f"{case.message}\n{case.detail}" for case in failed])
    if absent and all(absent):
        tested.findings.append(not_installed(run, min(absent), "load its tests"))
        return
    reruns = rerun(context, run, suite, tested)
    broken = [case for case in failed if case.id not in reruns.flaky]
    red = fail_on_base(context, run, broken, tested)
    inherited = {id for id, is_alike in red.items() if is_alike}
    if run.is_unsupported:  # its problem is reported, and is the likelier cause of these
        broken = [case for case in broken if not (case.load_error or case.id in inherited)]
    doubted = red.keys() if may_be_our_setup(context, run) else ()
    kinds = {kind: case for case in broken if case.id in doubted for kind in _kinds(case)}
    for case in broken:
        if case.id in inherited:
            _inherited(context, run, case, tested)
        elif case.id in doubted:
            what = f"{_what(case)}, and fails here on {context.change.base_name} too, in another way"
            tested.findings.append(_doubted(context, run, case, what))
        elif like := next((kinds[kind] for kind in _kinds(case) if kind in kinds), None):
            what = f"{_what(case)}, much as `{like.id}` does on {context.change.base_name} too"
            tested.findings.append(_doubted(context, run, case, what))
        else:
            tested.findings.append(_failed(run, case, case.id in reruns.passed_alone))
    for case in suite.cases:
        if case.id in reruns.flaky or case.status is CaseStatus.FLAKY:
            _flaky(context, run, case, tested)
    cases = (replace(c, status=CaseStatus.FLAKY) if c.id in reruns.flaky else c for c in suite.cases)
    tested.suite, tested.second_run = replace(suite, cases=tuple(cases)), reruns.whole


def _kinds(case: Case) -> Iterator[tuple[object, ...]]:
    """Shared by tests that one error stops, and no assertion. For rows of one test, its type is enough."""
    if error := re.match(r"(?!Assert)[\w.]+(?:Error|Exception)\b", case.message):
        yield case.path, written_name(case), error[0]
    if len(case.message.split()) > 4 and not re.search(r"(?i)assert|expect|should|equal|match", case.message):
        yield case.path, case.message


def _doubted(context: Context, run: Run, case: Case, what: str) -> Finding:
    found = _finding("test/inherited", run, case, what, unlike_ci(context, run), blocks=False)
    return replace(found, unverified=True)


def _failed(run: Run, case: Case, passed_alone: bool) -> Finding:
    fix = "Fix the code so that the test passes. Change the test only if its expectation is wrong."
    if case.load_error:
        fix = "Fix that error."
    elif passed_alone:
        fix = "It passes when it is run again by itself: look for state that tests or calls now share."
    return _finding("test/failed", run, case, _what(case), fix, blocks=True)


def _inherited(context: Context, run: Run, case: Case, tested: Tested) -> None:
    blocks = context.config.gates.test.inherited == "block"
    fix = f"Fix it here or on {context.change.base_name}." + (
        " `gates.test.inherited: warn` excuses such failures." if blocks else ""
    )
    what = f"{_what(case)}, and was already failing in the same way on {context.change.base_name}"
    if blocks and may_be_our_setup(context, run):
        tested.findings.append(_doubted(context, run, case, what))
        return
    tested.findings.append(_finding("test/inherited", run, case, what, fix, blocks=blocks))
    if not blocks:
        evidence = f"{run.title} fails it in the same way on {base_named(context)}."
        tested.excuses.append(Excuse(case.id, "inherited", evidence))


def _flaky(context: Context, run: Run, case: Case, tested: Tested) -> None:
    """The runner's own retry is the repository's choice, and explains no exit code."""
    retried = case.status is CaseStatus.FLAKY
    edited = not retried and was_edited(context, case)
    blocks = edited or context.config.gates.test.flaky == "block"
    how = "the runner tried it again" if retried else "the whole command ran again"
    what = f"is flaky: it failed, then passed when {how}" + edited * ", and this change added or edited it"
    fix = "Make it independent of timing, of chance and of what is outside the repository."
    tested.findings.append(_finding("test/flaky", run, case, what, fix, blocks=blocks))
    if not (blocks or retried):
        evidence = f"{run.title} failed it once, and passed it in a second whole run."
        tested.excuses.append(Excuse(case.id, "flaky", evidence))


def _what(case: Case) -> str:
    return "could not be loaded" if case.load_error else "failed"


def reason_of(rule: str, case: Case) -> Reason:
    name = case.id.removeprefix(f"{case.path}::").removeprefix(f"{case.path} > ")
    if rule == "test/flaky":
        return Reason(f"`{name}` is flaky", "{} tests are flaky")
    also = ", as on the base" if rule == "test/inherited" else ""
    if case.load_error:
        return Reason(f"`{name}` does not load{also}", f"{{}} test files do not load{also}")
    return Reason(f"`{name}` fails{also}", f"{{}} tests fail{also}")


def _finding(rule: str, run: Run, case: Case, what: str, fix: str, *, blocks: bool) -> Finding:
    return Finding(
        rule,
        Severity.BLOCKING if blocks else Severity.IMPORTANT,
        f"`{case.id}` {what}" + (f": {case.message}" if case.message else "."),
        fix,
        case.path,
        case.line,
        case.id,
        excerpt(case.detail, 60),
        symptom=symptoms.of_test(run, case),
        reason=reason_of(rule, case) if blocks else None,
    )
