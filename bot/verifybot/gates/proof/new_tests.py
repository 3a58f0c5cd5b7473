"""The change's tests on the base's code: which of them prove it?"""

import re

from verifybot.gates.proof.definitions import Edited
from verifybot.gates.proof.observations import Observations
from verifybot.gates.proof.scope import of_new_tests
from verifybot.gates.proof.sides import Sides
from verifybot.gates.proof.trials import Trials, unusable
from verifybot.gates.test.suites import Results
from verifybot.languages.output.types import Case, CaseStatus
from verifybot.languages.table import any_pattern

_ABSENT = re.compile(any_pattern(lambda each: each.absent_name))
_SURROUNDINGS = re.compile(f"(?i)no such file|{any_pattern(lambda each: each.absent_file)}")
_WHAT = "The change's tests on the base's code"


def try_new_tests(sides: Sides, edited: Edited, trials: Trials, found: Observations) -> None:
    if trials.own(sides.inline):
        found.not_run.append("Tests inside source files are not tried on the base's code.")
        return
    if trials.head.suite is None:
        found.not_run.append(
            f"{trials.head.run.title} does not name its tests, so none can prove the change."
        )
        return
    scope = trials.own(of_new_tests(sides))
    if scope == [] or sides.new_tests_on_old_code is sides.head or not trials.head.having(CaseStatus.PASSED):
        return
    if _all_skip(edited, trials.head):
        found.not_run.append("The change's tests were skipped, so they prove nothing.")
        return
    if any((test := edited.new.of(case)) and edited.is_new_or_changed(test) for case in trials.head.failed):
        found.not_run.append("One of the change's own tests fails, so they were not tried on the old code.")
        return
    results = trials.on(sides.new_tests_on_old_code, scope, "new-tests")
    if results.suite is None or (results.suite.cut_short and not results.cases):
        found.findings.append(unusable(results, _WHAT))
        return
    failed = [case for case in results.failed if works_on(case, trials.head)]
    gained = sides.words[1] - sides.words[0]
    needing = [case for case in failed if _lacks(case, gained)]
    others = [case for case in failed if not _lacks(case, gained)]
    if sides.context.change.in_place and any(_may_be_the_checkout(case, edited) for case in others):
        control = trials.control(scope)
        if not all(works_on(case, control) for case in others):
            found.findings.append(unusable(control, _WHAT))
            return
    trials.keep(results)
    found.tried_new = True
    found.needing += [*needing, *(case for case in others if case.load_error)]
    found.proving += [case for case in others if not case.load_error]
    heirs = {edited.successor(old) for old in set(map(edited.old.of, found.changed)) if old} - {None}
    found.rewritten |= {case for case in found.proving if edited.new.of(case) in heirs}


def _all_skip(edited: Edited, head: Results) -> bool:
    own = {test for test in edited.new.all if edited.is_new_or_changed(test)}
    if (
        not own
        or head.suite is None
        or head.suite.unlisted_passed
        or not head.suite.count(CaseStatus.SKIPPED)
    ):
        return False
    return own.isdisjoint(edited.new.of(c) for c in head.cases.values() if c.status is not CaseStatus.SKIPPED)


def misses_a_name(failure: Case | str) -> bool:
    """Whether a test, or a line of its output, stops for want of a name, before anything is asserted."""
    if isinstance(failure, str):
        return _ABSENT.search(failure) is not None
    return failure.load_error or misses_a_name(failure.message)


def _lacks(case: Case, names: set[str]) -> bool:
    return misses_a_name(case) and not names.isdisjoint(re.findall(r"[\w$]+", case.message))


def works_on(case: Case, head: Results) -> bool:
    if case.load_error:
        return head.suite is not None and head.status(case) is not CaseStatus.FAILED
    return head.status(case) is CaseStatus.PASSED


def _may_be_the_checkout(case: Case, edited: Edited) -> bool:
    """A test that the change left alone should pass there, and none should miss a file."""
    test = edited.new.of(case)
    return not test or not edited.is_new_or_changed(test) or _SURROUNDINGS.search(case.message) is not None
