"""Tests that the files spell out and that the candidate's run lacks. Only the base's run can explain them."""

from collections.abc import Iterable

from verifybot.core.git.tree import Tree
from verifybot.core.text.paths import is_below, is_sample_data, is_test_file
from verifybot.gates.proof.sides import Sides
from verifybot.gates.proof.trials import Trials
from verifybot.gates.test.roster import Roster, written_tests
from verifybot.gates.test.source import written_name
from verifybot.gates.test.suites import Results
from verifybot.languages.output.types import CaseStatus


def runs_in(head: Results, tree: Tree, paths: Iterable[str]) -> bool:
    """Whether each of these files is seen to have a test in the run."""
    roster = Roster(head.cases.values())
    return all(roster.of(path, written_tests(tree, path)) for path in paths)


def base_if_some_stopped(sides: Sides, trials: Trials, crossed: Results | None = None) -> Results | None:
    """The base's results, if tests that it ran may have stopped. Files that run in part are tried alone.

    What ran in `crossed`, the base's tests on the new code, leaves no question.
    """
    head = trials.head
    if head.suite is None or not head.is_whole:
        return None
    if sides.gains_focus or (sides.settings and not crossed):
        return trials.on_base()
    old = [path for path in sides.base.entries if is_test_file(path) and not is_sample_data(path)]
    paths = (
        trials.own([path for path in old if path in sides.head and is_below(path, trials.check.cwd)]) or []
    )
    sides.head.preload(paths)
    names = {path: written_tests(sides.head, path) for path in paths}
    if head.suite.unlisted_passed:
        return (
            trials.on_base() if head.suite.count(CaseStatus.PASSED) < sum(map(len, names.values())) else None
        )
    cases = [*head.cases.values(), *(crossed.cases.values() if crossed else ())]
    ran = {case.id: case for case in cases if case.status is not CaseStatus.SKIPPED}
    skipped, roster = [case for case in cases if case.id not in ran], Roster(ran.values())
    files = {p for p in paths if set(names[p]).difference(map(written_name, roster.of(p, names[p])))}
    files |= {case.path for case in skipped if case.path in names}
    unnamed = head.suite.unlisted_skipped or any(case.path is None for case in skipped)
    # Naming a file that the command leaves out would run tests which nobody asked for.
    if unnamed or not files <= {case.path for case in head.cases.values()}:
        return trials.on_base()
    return trials.on_base(sorted(files)) if files else None
