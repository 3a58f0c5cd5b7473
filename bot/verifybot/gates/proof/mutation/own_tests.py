"""Tells which of a run's tests a change wrote, and how a runner selects them."""

import re
from collections.abc import Iterable, Iterator

from verifybot.gates.proof.definitions import Edited, Tests, Written, titles_of
from verifybot.gates.proof.mutation.runner import TestSet
from verifybot.gates.proof.mutation.selection import mutator_of
from verifybot.gates.proof.observations import Observations
from verifybot.gates.proof.sides import Sides
from verifybot.gates.proof.trials import Trials
from verifybot.gates.test.suites import Results
from verifybot.languages.output.types import Case, CaseStatus
from verifybot.languages.table import language_of


def own_tests(sides: Sides, edited: Edited, trials: Trials, found: Observations) -> TestSet:
    """Those that were added or edited, and the new rows of a table that stands outside its test."""
    written = selectors(trials.head, edited.new, filter(edited.is_new_or_changed, edited.new.all))
    old = old_results(sides, trials, found)
    files = {case.path for case in old.cases.values()} & set(sides.tests) if old else set()
    passed = trials.head.having(CaseStatus.PASSED)
    rows = (case.selector for case in passed if old and case.path in files and case.id not in old.cases)
    others = (each for path in edited.new.paths for each in _titled_in_new_lines(sides, edited, path, passed))
    return tuple(dict.fromkeys(filter(None, (*(written or ()), *rows, *others)))) or None


def _titled_in_new_lines(
    sides: Sides, edited: Edited, path: str, passed: Iterable[Case]
) -> Iterator[tuple[str, ...]]:
    """Tests that a function of the project's own declares, such as `itOnLinux`."""
    if language_of(path).title_placeholder:
        lines = sides.head.text(path).split("\n")
        added = "\n".join(lines[n - 1] for hunk in sides.context.hunks(path) for n in hunk.new)
        quoted = {title for _, title in re.findall(r"""\w\((["'`])(.+?)\1, *(?:async|function|\()""", added)}
        for titles in (titles_of(case) for case in passed if case.path in (None, path)):
            if titles[-1] in quoted and not edited.new.named(titles[-1]):
                yield (path, *titles)


def old_results(sides: Sides, trials: Trials, found: Observations) -> Results | None:
    """Of the base's tests on the new code, if they were run."""
    tree, name = sides.old_tests_on_new_code, trials.check.name
    return next(
        (Results(run) for run in found.runs if (run.tree.id, run.check.name) == (tree.id, name)), None
    )


def proved_by_assertion(found: Observations) -> bool:
    """A test that merely crashes on the old code need not check anything on the new."""
    return any(not re.search(mutator_of(case.path or "").CRASH, case.message) for case in found.proving)


def selectors(results: Results, tests: Tests, wanted: Iterable[Written]) -> TestSet:
    """For those that passed. Where a runner lists none that do, the written titles serve."""
    wanted, passed = list(wanted), results.having(CaseStatus.PASSED)
    if not (passed or results.failed):
        plain = (test for test in wanted if test.titles == (*test.owners, test.name))
        return tuple((test.path, *test.titles) for test in plain) or None
    chosen = set(wanted)
    found = (
        (test.path, *titles_of(case)) if test.titles else case.selector
        for case in passed
        if (test := tests.of(case)) and test in chosen
    )
    return tuple(dict.fromkeys(filter(None, found))) or None
