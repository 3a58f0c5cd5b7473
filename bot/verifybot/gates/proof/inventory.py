"""The tests that ran before and after: which ones stopped running?"""

from collections.abc import Iterable

from verifybot.core.findings import Finding, Reason, digest
from verifybot.core.text.strings import plural, shorten, some
from verifybot.gates.proof.definitions import Edited
from verifybot.gates.proof.merged import not_merged
from verifybot.gates.proof.observations import Observations, weight
from verifybot.gates.proof.sides import Sides
from verifybot.gates.proof.trials import unusable
from verifybot.gates.test.roster import written_tests
from verifybot.gates.test.source import written_name
from verifybot.gates.test.suites import Results
from verifybot.languages.output.types import Case, CaseStatus

_RAN = (CaseStatus.PASSED, CaseStatus.FLAKY, CaseStatus.FAILED)


def label(case: Case) -> str:
    """Its id without the file or package, which the finding's place shows."""
    if case.load_error:
        return case.id
    name = case.id.removeprefix(f"{case.path}::").removeprefix(f"{case.path} > ")
    if case.selector[1:] and case.selector[0] != case.path:
        name = case.id.removeprefix(f"{case.selector[0]}.")
    elif case.selector == (name,) and "::" not in name:
        name = name.rpartition(".")[2]
    return shorten(name.replace("`", "'"), 100)


def listed(cases: Iterable[Case]) -> str:
    return some(f"`{label(case)}`" for case in cases)


def tests_dropped(sides: Sides, edited: Edited, crossed: Results, head: Results, found: Observations) -> None:
    """Reports old tests that pass on the new code, and whose checks the change no longer makes."""
    if not head.is_whole:
        return
    gone = [case for case in crossed.having(CaseStatus.PASSED) if head.status(case) not in _RAN]
    lost = not_merged(sides, edited, _without_successor(sides, edited, gone, crossed, head), crossed, head)
    for how, path, cases in _grouped(sides, edited, lost, head):
        still = "It still passes" if len(cases) == 1 else "They still pass"
        message = f"{listed(cases)} {'is' if len(cases) == 1 else 'are'} {how}. {still} on the new code."
        found.findings.append(_finding(sides, edited, message, path, cases))
    found.lost += lost
    if head.suite and head.suite.unlisted_passed:
        _compare_counts(sides, crossed, head, -len(lost), found)


def take_inventory(
    sides: Sides,
    edited: Edited,
    before: Results,
    head: Results,
    found: Observations,
    crossed: Results | None = None,
) -> None:
    """Reports the base's tests that do not run on the new code at all, so that nothing says if they pass."""
    if not head.is_whole:
        return  # the test gate says why
    if before.suite is None or not before.cases:
        if head.suite is not None and before.run.behind.runners and not before.is_whole:
            found.findings.append(unusable(before, "The base's own tests"))
        if before.suite is None:
            return
    ran = [case for case in before.cases.values() if case.status in _RAN and not case.load_error]
    gone = [case for case in ran if head.status(case) not in _RAN]
    gone = [c for c in gone if not crossed or (crossed.tells_of(c) and crossed.status(c) not in _RAN)]
    lost = _without_successor(sides, edited, gone, before, head)
    for how, path, cases in _grouped(sides, edited, lost, head):
        did = "passed" if all(case.status is CaseStatus.PASSED for case in cases) else "ran"
        message = f"{listed(cases)} {did} on the base and {'is' if len(cases) == 1 else 'are'} {how}."
        finding = _finding(sides, edited, message, path, cases)
        if any(_is_switched_off(sides, case, head) for case in cases):
            found.hold(finding, [case.path for case in cases if case.path])
        else:
            found.findings.append(finding)
    found.lost += lost
    # Counts tell what names cannot: under a quiet runner, or when the test with the focus has an old name.
    focused = sides.gains_focus and not (found.lost or found.changed)
    if head.suite and (head.suite.unlisted_passed or focused) and before.is_whole:
        had_tests = ran or before.suite.unlisted_passed
        added = max(0, len(edited.new.all) - len(edited.old.all)) if focused and had_tests else 0
        _compare_counts(sides, before, head, added - len(found.lost), found)


def _is_switched_off(sides: Sides, case: Case, head: Results) -> bool:
    """Not so a row or an example that is made from the code, and goes with it."""
    if head.status(case) is CaseStatus.SKIPPED:
        return True
    name = written_name(case)
    if any(each.path == case.path and written_name(each) == name for each in head.cases.values()):
        return False
    paths = [case.path] if case.path else sides.base.holding([name.encode()])
    return any(name in written_tests(sides.base, path) for path in paths)


def _compare_counts(sides: Sides, before: Results, head: Results, added: int, found: Observations) -> None:
    if before.suite is None or head.suite is None or head.run.exit_code:
        return
    old, new = (suite.count(CaseStatus.PASSED) for suite in (before.suite, head.suite))
    if new < old + added:
        message = f"{head.run.title} ran {plural(old, 'test')} before the change, and runs {new:,} now"
        message += f", although the change adds {added:,}." if added > 0 else "."
        fix = "Let the runner name each test, to see which ones stopped."
        finding = Finding("proof/tests-lost", weight(sides.context), message, fix)
        if sides.gains_focus:
            found.hold(finding, [*sides.tests, *sides.support])
        else:
            found.findings.append(finding)


def _grouped(
    sides: Sides, edited: Edited, lost: list[Case], head: Results
) -> list[tuple[str, str | None, list[Case]]]:
    groups: dict[tuple[str, str | None], list[Case]] = {}
    for case in lost:
        groups.setdefault(_how(sides, edited, case, head), []).append(case)
    return [(how, path, cases) for (how, path), cases in groups.items()]


def _without_successor(
    sides: Sides, edited: Edited, gone: list[Case], before: Results, head: Results
) -> list[Case]:
    """Each test that newly runs stands in for at most one that went."""
    new = [case for case in head.cases.values() if case.status in _RAN and case.id not in before.cases]
    near = {None, *sides.tests, *(case.path for case in before.cases.values())}  # `before` may be a part
    heirs: dict[object, list[str]] = {}
    for case in (each for each in new if each.path in near):
        for mark in [written] if (written := edited.new.of(case)) else _marks(case):
            heirs.setdefault(mark, []).append(case.id)
    taken: set[str] = set()
    lost = []
    for case in gone:
        marks = [edited.successor(old)] if (old := edited.old.of(case)) else _marks(case)
        heir = next((id for mark in marks for id in heirs.get(mark, ()) if id not in taken), None)
        if heir and case.id not in head.cases:
            taken.add(heir)
        else:
            lost.append(case)
    return lost


def _marks(case: Case) -> list[object]:
    """What a test keeps whose name is made at run time: its name, or its file and group."""
    group = [case.selector[:-1]] if case.selector[1:] and case.selector[0] == case.path else []
    return [written_name(case), *group]


def _how(sides: Sides, edited: Edited, case: Case, head: Results) -> tuple[str, str | None]:
    old = edited.old.of(case)
    path = old.path if old else case.path
    if head.status(case) is CaseStatus.SKIPPED:
        return "now skipped", path
    if old and not edited.successor(old) and old.text not in sides.head.text(old.path):
        return "deleted", path
    if not old and (settings := [*sides.settings, *sides.support]):
        return "no longer run", settings[0]
    return "no longer run", path


def _finding(sides: Sides, edited: Edited, message: str, path: str | None, cases: list[Case]) -> Finding:
    old = edited.old.of(cases[0])
    new = edited.successor(old) if old else None
    return Finding(
        "proof/tests-lost",
        weight(sides.context),
        message,
        "Let them run again, unless they are meant to go."
        if cases[1:]
        else "Let it run again, unless it is meant to go.",
        new.path if new else path,
        new.line if new else None,
        key=digest(*sorted(case.id for case in cases)),
        detail="\n".join(case.id for case in cases[:200]),
        reason=Reason(f"`{label(cases[0])}` no longer runs", "{} tests no longer run", len(cases)),
    )
