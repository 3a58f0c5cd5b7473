"""The base's tests and test settings on the new code: which of them are green only through an edit?"""

import re
from collections.abc import Sequence

from verifybot.core.findings import Finding, Reason, digest
from verifybot.core.text.paths import folder_of
from verifybot.core.text.strings import last_lines, shorten
from verifybot.gates.proof.definitions import Edited
from verifybot.gates.proof.edits import Cause, cause_of
from verifybot.gates.proof.inventory import label, listed, take_inventory, tests_dropped
from verifybot.gates.proof.missing import base_if_some_stopped, runs_in
from verifybot.gates.proof.observations import Observations, weight
from verifybot.gates.proof.renames import with_new_names
from verifybot.gates.proof.scope import Scope, of_old_tests
from verifybot.gates.proof.sides import Sides, serves_tests
from verifybot.gates.proof.trials import Trials, unusable
from verifybot.gates.proof.untried import hold_edited
from verifybot.gates.test.suites import Results
from verifybot.languages.output.types import EXPECTED_FAILURE, Case, CaseStatus
from verifybot.languages.syntax.tokens import uncommented
from verifybot.languages.table import any_pattern

_WHAT = "The base's tests on the new code"
_ALL_TESTS = "the test suite"
_UNEXPECTED_PASS = re.compile(rf"(?:\w+: )?{any_pattern(lambda each: each.unexpected_pass)}")
_MOST_REWRITES = 3
"""A test names only the first thing that it misses."""


def try_old_tests(sides: Sides, edited: Edited, trials: Trials, found: Observations) -> None:
    """The base itself is run only if there is a question: a failure, or a test that no longer runs."""
    scope, crossed = _scope(sides, edited, trials), None
    if scope != []:
        crossed = _CrossRun(sides, edited, trials, scope, found).judge()
        saw_all = scope is None and sides.old_tests_on_new_code is sides.base and not sides.gains_focus
        if crossed is None or saw_all:
            return
    if before := base_if_some_stopped(sides, trials, crossed):
        take_inventory(sides, edited, before, trials.head, found, crossed)


def _scope(sides: Sides, edited: Edited, trials: Trials) -> Scope:
    had_tests = sides.inline or sides.doctests or any(map(serves_tests, sides.base.entries))
    if not had_tests or sides.old_tests_on_new_code is sides.head:
        return []
    scope = trials.own(of_old_tests(sides, edited))
    # Naming a file that the command leaves out would run tests which nobody asked for.
    return None if scope and not runs_in(trials.head, sides.head, scope) else scope


class _CrossRun:
    def __init__(
        self, sides: Sides, edited: Edited, trials: Trials, scope: Scope, found: Observations
    ) -> None:
        self.sides, self.edited, self.trials, self.scope, self.found = sides, edited, trials, scope, found
        self.head = trials.head

    def judge(self) -> Results | None:
        """Reports what the run shows, and returns it. None if it gave no result."""
        results = self._run()
        if results.run.captured.problem:
            paths = self.trials.own([*self.sides.tests, *self.sides.support]) or self.sides.settings
            self.found.hold(unusable(results, _WHAT), paths)
            return None
        if broken := self._steady(results, self._broken(results)):
            self._report(broken)
        elif not self._broken(results):
            self.trials.keep(results)
        self._hold_unrun(results)
        self._note_tried(results)
        tests_dropped(self.sides, self.edited, results, self.head, self.found)
        return results

    def _run(self) -> Results:
        tree, trials = self.sides.old_tests_on_new_code, self.trials
        is_base = tree is self.sides.base
        results = trials.on_base(self.scope) if is_base else trials.on(tree, self.scope, "old-tests")
        failures: list[Case] = []
        for _ in range(_MOST_REWRITES):
            if not (broken := self._broken(results)):
                break
            failures += broken
            tree = with_new_names(self.sides, self.edited, failures)
            if tree.id == results.run.tree.id:
                break
            self.trials.keep(results)
            results = (
                self.head if tree.id == self.sides.head.id else self.trials.on(tree, self.scope, "old-tests")
            )
        return results

    def _broken(self, results: Results) -> list[Case]:
        """Those that fail there, and not on the head."""
        failing = {case.id for case in _failures(self.head)}
        hidden = filter(self._passes_now, _known_failures(results))
        return [
            case
            for case in (*_failures(results), *hidden)
            if case.id not in failing and self.head.tells_of(case)
            if not _UNEXPECTED_PASS.match(case.message or case.detail)
        ]

    def _passes_now(self, case: Case) -> bool:
        return case.id in self.head.cases and self.head.status(case) is CaseStatus.PASSED

    def _steady(self, first: Results, broken: list[Case]) -> list[Case]:
        """Those that fail a second time."""
        if not broken:
            return []
        again = {case.id for case in self._broken(self.trials.again(first))}
        if flaky := [case for case in broken if case.id not in again]:
            self.found.not_run.append(
                f"As the base has it, {listed(flaky)} failed once on the new code, and not when run again."
            )
        else:
            self.trials.keep(first)
        return [case for case in broken if case.id in again]

    def _report(self, broken: list[Case]) -> None:
        sides, edited, found = self.sides, self.edited, self.found
        before = self.trials.on_base(self.scope)
        red = {case.id for case in (*_failures(before), *_known_failures(before))}
        broken = [case for case in broken if not (case.id in red and self._had_no_tests(case))]
        if self.trials.lacks_ci:
            broken = [case for case in broken if self._can_run(case, before)]
        if any(case.id in red or not before.tells_of(case) for case in broken):
            broken = self._not_for_the_checkout(broken)
        groups: dict[tuple[str, str | None, bool], list[tuple[Case, Cause]]] = {}
        for case in broken:
            cause = cause_of(sides, edited, case, self.head.status(case))
            groups.setdefault((cause.kind, cause.path, case.id in red), []).append((case, cause))
        found.changed += broken
        for (_, _, was_red), group in groups.items():
            paths = [path for case, _ in group for path in self._files_of(case)]
            found.hold(_changed(sides, group, was_red), paths)

    def _had_no_tests(self, case: Case) -> bool:
        """Some runners fail a file or a suite with nothing in it. Filling that hides nothing."""
        sides = self.sides
        if case.id != _ALL_TESTS and not (case.load_error and case.path in sides.base.entries):
            return False
        paths = [case.path] if case.path else [*sides.tests, *sides.support]
        return not any(uncommented(path, sides.base.text(path)).strip() for path in paths)

    def _can_run(self, case: Case, before: Results) -> bool:
        """Whether the test has passed here in some form, which shows that it needs nothing of CI."""
        if case.load_error:
            return before.suite is not None and before.status(case) is not CaseStatus.FAILED
        return CaseStatus.PASSED in (before.status(case), self.head.status(case))

    def _note_tried(self, results: Results) -> None:
        edited, changed, suite = self.edited, self.found.changed, results.suite
        self.found.tried_old.update(map(edited.old.of, [*results.having(CaseStatus.PASSED), *changed]))
        whole = {path for case in changed if case.load_error for path in self._files_of(case)}
        names_none = suite is None or (suite.unlisted_passed and not suite.count(CaseStatus.SKIPPED))
        if names_none and results.run.exit_code == 0:
            whole.update(self.trials.own(edited.old.paths) or ())
        self.found.tried_old.update(test for test in edited.rewritten if test.path in whole)

    def _not_for_the_checkout(self, broken: list[Case]) -> list[Case]:
        """Without those that fail in their new form too, once they run apart and in a fresh checkout."""
        if not (self.sides.context.change.in_place or self.scope):
            return broken
        control = self.trials.control(self.scope)
        failures = _failures(control)
        ids, tests = {case.id for case in failures}, set(map(self.edited.new.of, failures)) - {None}
        olds = {case: self.edited.old.of(case) for case in broken}
        unfit = [c for c, old in olds.items() if c.id in ids or (old and self.edited.successor(old) in tests)]
        if unfit:
            why = f"in a fresh checkout, the new form fails too ({shorten(unfit[0].message, 100)})"
            unloaded = {path for case in unfit if case.load_error for path in self._files_of(case)}
            named = {olds[case] for case in unfit}
            edits = [test for test in self.edited.rewritten if test in named or test.path in unloaded]
            hold_edited(self.edited, edits, why, self.found)
            self.found.not_run += [] if edits else [f"{listed(unfit)} could not be tried: {why}."]
        return [case for case in broken if case not in unfit]

    def _hold_unrun(self, results: Results) -> None:
        """Edited tests that a crash kept from running, or that are skipped in both forms."""
        edited = self.edited
        own = set(self.trials.own([test.path for test in edited.rewritten]) or ())
        ran = {edited.old.of(c) for c in results.cases.values() if c.status is not CaseStatus.SKIPPED}
        left = [test for test in edited.rewritten if test.path in own and test not in ran]
        if results.suite and results.suite.cut_short and not self._broken(results):
            hold_edited(edited, left, results.suite.cut_short, self.found)
        elif self.sides.changes_code:
            idle = {edited.old.of(c) for c in _skipped(results) if self.head.status(c) is CaseStatus.SKIPPED}
            hold_edited(edited, [test for test in left if test in idle], "it is skipped here", self.found)

    def _files_of(self, case: Case) -> list[str]:
        """What fails to load may be a whole package, or the whole command."""
        if old := None if case.load_error else self.edited.old.of(case):
            return [old.path]
        if case.path is None:
            return self.sides.tests
        whole = case.load_error and case.id != case.path
        return [case.path, *(p for p in self.sides.tests if whole and folder_of(p) == folder_of(case.path))]


def _failures(results: Results) -> list[Case]:
    """A command that fails and names no test stands for all of its tests."""
    run = results.run
    if results.suite is not None or not run.exit_code or run.captured.problem:
        return results.failed
    said = last_lines(run.tail, 1).strip()
    return [Case(_ALL_TESTS, CaseStatus.FAILED, message=said, detail=run.tail, load_error=True)]


def _known_failures(results: Results) -> list[Case]:
    return [case for case in results.having(CaseStatus.SKIPPED) if case.message == EXPECTED_FAILURE]


def _skipped(results: Results) -> list[Case]:
    return [case for case in results.having(CaseStatus.SKIPPED) if case.message != EXPECTED_FAILURE]


def _changed(sides: Sides, group: Sequence[tuple[Case, Cause]], was_red: bool) -> Finding:
    (case, cause), rest = group[0], [case for case, _ in group[1:]]
    failure = "does not load" if case.load_error else "fails"
    message = f"`{label(case)}` {cause.text}; the old test {failure} on the new code"
    if case.id == _ALL_TESTS:
        message = f"The test suite {cause.text}; as it was, it fails on the new code"
    message += ", as it did on the base" if was_red else ""
    message += f" ({shorten(case.message, 100)})." if case.message else "."
    if rest:
        message += f" Likewise {listed(rest)}."
    wrong = "the tests were wrong, restore them" if rest else "the test was wrong, restore it"
    return Finding(
        "proof/behaviour-changed",
        weight(sides.context),
        message,
        f"Unless {wrong} and fix the code."
        if was_red
        else f"Unless the new behaviour is meant, restore the test{'s' * bool(rest)} and fix the code.",
        cause.path,
        cause.line,
        key=digest(*sorted(f"{case.id} {cause.text}" for case, cause in group)),
        detail=last_lines("\n\n".join(f"{c.id} {why.text}\n{c.detail}" for c, why in group[:20]), 60),
        reason=Reason(
            "a failing test was changed, and the code still fails it",
            "{} failing tests were changed, and the code still fails them",
            len(group),
        )
        if was_red
        else Reason("1 old test fails on the new code", "{} old tests fail on the new code", len(group)),
    )
