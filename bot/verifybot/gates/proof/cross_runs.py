"""Chooses and starts the cross-runs: new tests on the old code, and old tests on the new code."""

from collections.abc import Sequence

from verifybot.core.findings import stated, unverified
from verifybot.core.plan import Level
from verifybot.core.text.strings import shorten, some
from verifybot.gates.commands import Judged
from verifybot.gates.context import Context
from verifybot.gates.proof.definitions import Edited
from verifybot.gates.proof.earlier import remember_failures, try_earlier_tests
from verifybot.gates.proof.inventory import take_inventory
from verifybot.gates.proof.missing import base_if_some_stopped
from verifybot.gates.proof.new_tests import try_new_tests
from verifybot.gates.proof.observations import Observations
from verifybot.gates.proof.old_tests import try_old_tests
from verifybot.gates.proof.red_tests import try_red_tests
from verifybot.gates.proof.sides import Sides, is_docs
from verifybot.gates.proof.statements import statements
from verifybot.gates.proof.trials import Trials
from verifybot.gates.proof.untried import hold_edited
from verifybot.gates.test.suites import Results
from verifybot.languages.output.types import CaseStatus
from verifybot.rules.commands import workflows


def look_for_bent_tests(sides: Sides, edited: Edited, found: Observations) -> None:
    """The runs that may hold a merge."""
    context = sides.context
    planned = context.plan.checks_for("test")
    checks = [check for check in planned if not (check.once or check.advisory or check.needs)]
    if context.request.hold_code:
        found.findings += [stated("proof/held", context.request.hold_code)] if sides.touches_tests else []
        return
    if not (sides.touches_tests or "test" in context.earlier or _claims_a_fix(sides)):
        return  # nothing is worth running the tests for
    found.suites = suites = [Trials(context, check, found) for check in checks]
    found.has_other_suites = len(checks) < len(planned) or any(
        e.gate == "test" for e in context.plan.left_out
    )
    for trials in suites:
        (_cross if sides.touches_tests else _look_for_stopped)(sides, edited, trials, found)
        remember_failures(sides, trials)
    if sides.touches_tests:
        suites = [*suites, *_try_without_ci(sides, edited, suites, found)]
        _note_the_rest(sides, edited, suites, found)
        _note_left_to_ci(sides, edited, suites, found)


def look_for_proof(sides: Sides, edited: Edited, found: Observations) -> None:
    """The runs that only advise, unless the gate blocks."""
    for trials in found.crossed:
        try_new_tests(sides, edited, trials, found)
    for trials in found.suites:
        try_earlier_tests(sides, edited, trials, found)
        if not (found.proving or found.needing or found.held) and _claims_a_fix(sides):
            try_red_tests(trials, found)


def _claims_a_fix(sides: Sides) -> bool:
    said = statements(sides.context.change.description)
    return any(each.kind == "fix" for each in said) and sides.changes_code


def _cross(sides: Sides, edited: Edited, trials: Trials, found: Observations) -> None:
    head = trials.head
    if not head.is_whole and all(case.load_error for case in head.cases.values()):
        message = (
            f"Nothing was cross-run: {head.run.title} did not get through its tests on the change itself."
        )
        found.findings.append(unverified("proof/no-result", message, "Make the tests run."))
        return
    found.crossed.append(trials)
    try_old_tests(sides, edited, trials, found)


def _try_without_ci(
    sides: Sides, edited: Edited, suites: Sequence[Trials], found: Observations
) -> list[Trials]:
    """Only in a sandbox: elsewhere, tests that look for CI's database could find one of the host's."""
    context, tried = sides.context, list[Trials]()
    for check in context.plan.trials if context.host.executor.isolated else ():
        ran = {case.path for each in (*suites, *tried) for case in each.head.having(CaseStatus.PASSED)}
        if sides.tests and not sides.support and ran.issuperset(sides.tests):
            break
        trials = Trials(context, check, found)
        head = trials.head
        if head.run.exit_code == 0 or (head.suite and head.suite.count(CaseStatus.PASSED)):
            _cross(sides, edited, trials, found)
            tried.append(trials)
        else:
            problem = head.run.captured.problem
            cause = problem.message if problem else next((c.message for c in head.failed), "No test passed.")
            found.not_run.append(f"{check.title} does not work outside CI: {shorten(cause, 200)}")
    return tried


def _note_left_to_ci(sides: Sides, edited: Edited, suites: Sequence[Trials], found: Observations) -> None:
    """CI runs only the new form of a test, so its green says nothing of the old one."""
    if not _is_tested_in_ci(sides.context):
        return
    left = [test for test in edited.rewritten if test not in found.tried_old]
    hold_edited(edited, left, "only CI can run it, so the edit is not checked", found)
    is_whole = bool(suites) and not any(each.lacks_ci and each.head.run.exit_code for each in suites)
    shared = [path for path in sides.support if path in sides.base]
    unread = [
        path for path in sides.tests if path in sides.base and all(t.path != path for t in edited.old.all)
    ]
    others = [] if is_whole else [*shared, *unread]
    if others:
        found.not_run.append(f"The edit to {some(others)} is not checked: only CI can run all tests.")
    found.unchecked = bool(left or others)


def _is_tested_in_ci(context: Context) -> bool:
    if ci := context.ci.get("test"):
        return bool(ci.jobs or ci.unverified)
    section = context.config.gates.test
    if section.run or context.plan.level is Level.MINIMAL:
        return False
    paths = list(context.change.paths())
    apart = (each for job, each in workflows(context.rules).left_out if not job.filtered_out(paths))
    is_named = bool(section.from_checks) and not context.plan.checks_for("test")
    return is_named or any(each.gate == "test" and each.needs for each in apart)


def _note_the_rest(sides: Sides, edited: Edited, suites: Sequence[Trials], found: Observations) -> None:
    """Tests that decide the verdict, and that no cross-run can run."""
    context, tried = sides.context, [trials.check for trials in suites]
    planned = context.plan.checks_for("test")
    others = [check for check in planned if check not in tried]
    found.not_run += [f"{check.title} is not run on other trees." for check in others]
    if not planned and not suites:
        found.not_run.append("No cross-run: no test command runs in this verification.")
    for check in (each for each in others if not each.advisory and "test" in context.earlier):
        ran = {edited.new.of(case) for case in Trials(context, check, Judged()).head.cases.values()}
        ran -= {edited.new.of(case) for trials in suites for case in trials.head.cases.values()}
        own = [old for old in edited.rewritten if (new := edited.successor(old)) and new in ran]
        hold_edited(edited, own, f"{check.title} is not run on other trees", found)


def _look_for_stopped(sides: Sides, edited: Edited, trials: Trials, found: Observations) -> None:
    """Code or data alone can switch a test off. Seeing that is free where the base's result is stored."""
    context = sides.context
    stored = context.runs.stored(trials.check, sides.base) if context.request.reuse else None
    before = Results(stored) if stored and stored.exit_code == 0 else None
    if not before and not all(map(is_docs, context.change.paths())):
        before = base_if_some_stopped(sides, trials)
    if before:
        take_inventory(sides, edited, before, trials.head, found)
