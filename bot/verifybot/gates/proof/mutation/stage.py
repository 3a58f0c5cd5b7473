"""Tries faults against the tests that reach them, and keeps only the results that a control bears out."""

from collections.abc import Sequence

from verifybot.gates.proof.mutation.results import OWN, UNREACHED, Tally
from verifybot.gates.proof.mutation.runner import Ending, Execution, MutantRunner, TestSet
from verifybot.gates.proof.mutation.selection import Mutation


class Stage:
    """One set of tests."""

    def __init__(self, runner: MutantRunner, tests: TestSet, scope: str, tally: Tally) -> None:
        self._runner, self._tests, self._scope, self._tally = runner, tests, scope, tally
        self._traced, self._hits = runner.trace(tests)
        self._unconfirmed: list[tuple[Mutation, Execution]] = []
        self.first: set[tuple[str, ...]] = set()
        """The tests that are likeliest to notice a fault."""
        self.works = self._traced.ending is Ending.PASSED
        if self.works:
            self._note_what_ran()
        elif tests is None and runner.left > 0:
            tally.trouble = "the tests do not pass in a copy of the change with probes in its code"

    def reaches(self, fault: Mutation) -> bool:
        return (probe := self._runner.probes.of(fault)) is None or probe in self._hits

    def tests_reaching(self, fault: Mutation) -> int:
        return len(self._names(fault)) if self.reaches(fault) else 0

    def try_all(self, faults: Sequence[Mutation]) -> None:
        for fault in faults:
            if not self.reaches(fault) and self._tally.endings.get(fault.id) in (None, UNREACHED):
                self._record(fault, UNREACHED)
        for fault in filter(self.reaches, faults):
            if self._tally.endings.get(fault.id) == UNREACHED:
                del self._tally.endings[fault.id], self._tally.scopes[fault.id]
        for fault in filter(self.reaches, faults):
            if self._runner.left < 2 * sum(self._controls().values()) + 0.5:
                self._confirm()
            if self._runner.left <= 0:
                break
            self._try(fault, self._selection(fault))
        while self._unconfirmed:
            self._confirm()

    def try_until_asserted(self, faults: Sequence[Mutation]) -> None:
        """Those that would need a process of their own count as out of reach."""
        for fault in faults:
            if not self.reaches(fault) or "" in self._names(fault):
                self._record(fault, UNREACHED)
        for fault in [each for each in faults if each.id not in self._tally.endings]:
            if self._runner.left <= 0 or self._tally.having(faults, Ending.FAILED):
                break
            self._try(fault, self._selection(fault))
            if any(attempt.ending is Ending.FAILED for _, attempt in self._unconfirmed):
                self._confirm()
        self.try_all(())

    def _note_what_ran(self) -> None:
        probes = self._runner.probes
        ran = {path for path, number in probes.on_load.items() if number in self._hits}
        for path, source in probes.sources.items():
            ran |= {
                f"{path}:{m.routine.line}" for m in source.mutants if probes.at[path][m.span] in self._hits
            }
        self._tally.ran = sorted(ran.union(self._tally.ran))

    def _names(self, fault: Mutation) -> set[str]:
        probe = self._runner.probes.of(fault)
        return {""} if probe is None else self._hits[probe]

    def _selection(self, fault: Mutation) -> TestSet:
        selectors = [self._runner.selector(name) for name in sorted(self._names(fault))]
        if not all(selectors):
            return self._tests
        found = tuple(dict.fromkeys(filter(None, selectors)))
        if self._tests is None:
            return tuple(sorted(found, key=lambda test: test not in self.first))
        return tuple(test for test in self._tests if test in found or test[:1] in found) or self._tests

    def _try(self, fault: Mutation, tests: TestSet) -> None:
        # What ran outside any test, as on loading, a worker may have done before it got the fault.
        alone, limit = "" in self._names(fault), 1 + 2 * self._traced.seconds
        attempt = self._runner.attempt(fault, tests, limit, alone=alone)
        if attempt.ending is Ending.HUNG:
            control = self._runner.run(tests, self._runner.left, alone=attempt.alone)
            if control.ending is not Ending.PASSED:
                return
            if 3 * control.seconds > limit:
                attempt = self._runner.attempt(fault, tests, 1 + 3 * control.seconds, alone=alone)
        if attempt.ending in (Ending.FAILED, Ending.CRASHED):
            self._unconfirmed.append((fault, attempt))
        elif attempt.ending is not Ending.UNABLE:
            self._record(fault, attempt.ending)

    def _controls(self) -> dict[tuple[TestSet, bool], float]:
        return {(attempt.tests, attempt.alone): attempt.seconds for _, attempt in self._unconfirmed}

    def _confirm(self) -> None:
        """The same tests must pass without the fault. Run afterwards, they also see what it left behind."""
        controls = {
            (tests, alone): self._runner.run(tests, self._runner.left, alone=alone)
            for tests, alone in self._controls()
        }
        stale = any(each.stale for each in controls.values())
        waiting, self._unconfirmed = self._unconfirmed, []
        for fault, attempt in waiting:
            if stale:
                self._try(fault, self._selection(fault))
            elif controls[attempt.tests, attempt.alone].ending is Ending.PASSED:
                self._record(fault, attempt.ending)
            elif self._tests is None and attempt.tests is not None:
                self._try(fault, None)  # these tests need others to have run

    def _record(self, fault: Mutation, ending: str) -> None:
        self._tally.endings[fault.id], self._tally.scopes[fault.id] = ending, self._scope
        if self._scope == OWN:
            self._tally.by_own[fault.id] = ending
