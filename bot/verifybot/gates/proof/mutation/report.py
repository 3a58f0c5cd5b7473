"""Turns what became of the faults into a few findings."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from verifybot.core.findings import Finding, Reason, Severity
from verifybot.core.text.strings import plural, shorten, some
from verifybot.gates.proof.mutation.results import ALL, NEAR, NOTICED, OWN, UNREACHED, Tally
from verifybot.gates.proof.mutation.runner import Ending
from verifybot.gates.proof.mutation.selection import Mutation
from verifybot.gates.proof.mutation.weakened import Earlier
from verifybot.gates.proof.sides import Sides
from verifybot.languages.syntax.mutants import Routine

MOST_SHOWN = 3
_ENOUGH = 3
"""So many unnoticed faults make a warning, even if the budget left others untried."""
_FIX = "Add a test that fails with this fault, by asserting on what the code returns or does."


class Survivors:
    """Of the faults in the changed lines."""

    def __init__(self, sides: Sides, faults: Sequence[Mutation], tally: Tally) -> None:
        self._sides, self._faults, self._tally = sides, faults, tally
        self.noticed = tally.having(faults, *NOTICED)
        unreached = [fault for fault in tally.having(faults, UNREACHED) if tally.scopes[fault.id] == ALL]
        known = {*self.noticed, *unreached, *tally.having(faults, Ending.INVALID)}
        passed = tally.having(faults, Ending.PASSED)
        by_function = {fault.function: fault for fault in passed}
        self._weak = {function for function, fault in by_function.items() if self._is_weak(fault, known)}
        self.missed = [f for f in passed if tally.scopes[f.id] != OWN or f.function in self._weak]
        """One that only the change's own tests were given may well be noticed by an older test."""
        known.update(self.missed)
        self.untried = [fault for fault in faults if not fault.spare and fault not in known]

    def findings(self, others: Sequence[Mutation], *, proved: bool) -> list[Finding]:
        """Warnings come first, then one survivor a function before any gets a second.

        `others` are the faults outside the changed lines, which only the change's own tests are given.
        """
        functions = {fault.function: fault for fault in reversed(self.missed)}
        firsts = [fault for fault in self.missed if functions[fault.function] is fault]
        weak = [fault for fault in firsts if fault.function in self._weak]
        found = [self._weak_function(fault) for fault in weak]
        if len(weak) > MOST_SHOWN:
            rest = f" The same goes for {some(_name(fault) for fault in weak[MOST_SHOWN:])}."
            found[0] = replace(found[0], message=found[0].message + rest)
        if not (weak or proved) and (fault := self._missed_by_own(others)):
            weak.append(fault)
            found.append(_weak_tests(fault))
        lines, warned = {fault.line for fault in weak}, {fault.function for fault in weak}
        for fault in (*firsts, *self.missed):
            if fault.line not in lines and fault.function not in warned:
                lines.add(fault.line)
                message = f"{self._which(fault).capitalize()} still pass {_with(fault)}."
                found.append(_finding("proof/unnoticed-fault", Severity.SUGGESTION, message, fault))
        return found

    def never_run(self, skipped: bool) -> Iterator[Finding]:
        """If no changed file loads, the tests may well run a copy of the code that we cannot see."""
        tally, sides = self._tally, self._sides
        idle = {
            fault.function: fault
            for fault in sorted(tally.having(self._faults, UNREACHED), key=lambda each: each.line)
            if tally.scopes[fault.id] == ALL and f"{fault.path}:{_routine(fault).line}" not in tally.ran
            if tally.ran or any(_mocks(sides.head.text(path), fault.path) for path in sides.tests)
        }
        if idle and not skipped:
            first, names = next(iter(idle.values())), [_name(fault) for fault in idle.values()]
            yield Finding(
                "proof/function-not-run",
                Severity.IMPORTANT,
                f"No test runs {some(names)}, which the change adds or edits.",
                "Add a test that calls the real code, and not a mock of it, and asserts on the result.",
                first.path,
                _routine(first).line,
                reason=Reason(f"no test runs {names[0]}", "no test runs {} changed functions", len(names)),
            )

    def _is_new(self, fault: Mutation) -> bool:
        routine = _routine(fault)
        return (
            self._sides.context.is_added(fault.path, routine.line)
            and routine.name not in self._sides.words[0]
        )

    def _is_weak(self, fault: Mutation, known: set[Mutation]) -> bool:
        """No assertion notices a fault in its function, and that is more than one line's bad luck.

        Older tests that there was no time for are unlikely to check a new function.
        """
        own = [each for each in self._faults if each.function == fault.function]
        missed = self._tally.having(own, Ending.PASSED)
        rest = (each for each in own if each not in known and each not in missed)
        is_open = any(not each.spare or each.id not in self._tally.endings for each in rest)
        if self._tally.having(own, Ending.FAILED) or (len(missed) < _ENOUGH and is_open):
            return False
        crashes = len(self._tally.having(own, *NOTICED))
        if self._is_new(fault):
            return len(missed) >= crashes
        return sum(self._tally.scopes[each.id] == ALL for each in missed) > 1 and not crashes

    def _missed_by_own(self, others: Sequence[Mutation]) -> Mutation | None:
        endings = self._tally.by_own
        missed, beside = (
            [fault for fault in faults if endings.get(fault.id) == Ending.PASSED]
            for faults in (self._faults, others)
        )
        if Ending.FAILED in endings.values():
            return None
        if missed and (len(missed) >= _ENOUGH or all(fault.id in endings for fault in self._faults)):
            return missed[0]
        return beside[0] if len(beside) >= _ENOUGH and all(fault.id in endings for fault in others) else None

    def _which(self, fault: Mutation) -> str:
        return "all tests" if self._tally.scopes[fault.id] == ALL else "the tests that there was time for"

    def _weak_function(self, fault: Mutation) -> Finding:
        crashes = any(each.function == fault.function for each in self.noticed)
        said = (
            f"no test notices a fault in {'the changed lines of ' * (not self._is_new(fault))}{_name(fault)}"
        )
        message = (
            f"N{said[1:]}{', short of a crash' * crashes}: {self._which(fault)} still pass {_with(fault)}."
        )
        reason = Reason(said, "no test notices a fault in {} changed functions")
        return _finding("proof/function-unchecked", Severity.IMPORTANT, message, fault, reason)


def _weak_tests(fault: Mutation) -> Finding:
    said = "no assertion in the change's own tests notices a fault in the changed code"
    message = f"N{said[1:]}: they still pass {_with(fault)}."
    return _finding("proof/weak-tests", Severity.IMPORTANT, message, fault, Reason(said))


def weakened(earlier: Earlier, tally: Tally) -> Iterator[Finding]:
    """It is only a warning once all the new tests have had their chance."""
    missed = [f for f in tally.having(earlier.faults, Ending.PASSED, UNREACHED) if tally.scopes[f.id] == ALL]
    near = [fault for fault in tally.having(earlier.faults, Ending.PASSED) if tally.scopes[fault.id] == NEAR]
    for fault in (missed or near)[:1]:
        what = some(f"`{_plain(test.name)}`" for test in earlier.tests) or some(earlier.files)
        which = "all tests" if missed else "the tests that there was time for"
        message = (
            f"The edit to {what} weakens the tests: the old ones fail {_with(fault)}, and now {which} pass."
        )
        severity = Severity.IMPORTANT if missed else Severity.SUGGESTION
        reason = Reason(f"the tests no longer notice a fault in {_name(fault)}")
        finding = _finding("proof/tests-weakened", severity, message, fault, reason)
        yield replace(finding, fix="Restore the check that caught this fault, or add a test that does.")


def unnoticed_hunk(fault: Mutation) -> Finding:
    lines = fault.lines
    what = (
        f"these {plural(len(lines), 'line')}" if lines[1:] else "this line" if lines else "the deletion here"
    )
    return Finding(
        "proof/unnoticed-hunk",
        Severity.SUGGESTION,
        f"Every test still passes with the change to {what} undone.",
        "Add a test that fails without it, unless it changes no behaviour.",
        fault.path,
        lines.start if lines else max(1, lines.start - 1),
        key=fault.before,
    )


def _finding(
    rule: str, severity: Severity, message: str, fault: Mutation, reason: Reason | None = None
) -> Finding:
    key, detail = f"{_name(fault)} {fault.before} {fault.after}", f"- {fault.before}\n+ {fault.after}"
    return Finding(rule, severity, message, _FIX, fault.path, fault.lines.start, key, detail, reason=reason)


def _with(fault: Mutation) -> str:
    """A long line is cut to the words around the edit, whole, so that redaction still knows a secret."""
    before, after = fault.before.split(" "), fault.after.split(" ")
    same = next((at for at, pair in enumerate(zip(before, after, strict=False)) if pair[0] != pair[1]), 0)
    skipped = max(0, same - 3) if len(fault.before) > 70 else 0
    shown = (
        "… " * bool(skipped) + " ".join(w[skipped:][:14]) + " …" * bool(w[skipped + 14 :])
        for w in (before, after)
    )
    return "with `{}` changed to `{}`".format(*(text.replace("`", "'") for text in shown))


def _routine(fault: Mutation) -> Routine:
    assert fault.mutant
    return fault.mutant.routine


def _name(fault: Mutation) -> str:
    routine = _routine(fault)
    return f"`{_plain(routine.name)}`" if routine.name else f"a function in {fault.path}"


def _plain(name: str) -> str:
    return shorten(name.replace("`", "'"), 100)


def _mocks(test: str, path: str) -> bool:
    stem = re.escape(os.path.basename(path).partition(".")[0])
    return re.search(rf"(?i)(?:mock|patch|modules).*\b{stem}\b", test) is not None
