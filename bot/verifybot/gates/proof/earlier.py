"""The branch's own tests as they were when they failed: do they pass now only because they were edited?"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TypedDict

from verifybot.core.findings import Finding, Reason, Severity, digest
from verifybot.core.git.compose import with_files
from verifybot.core.git.history import versions
from verifybot.core.git.tree import Tree
from verifybot.core.store.base import DAY, DamagedRecord
from verifybot.core.text.paths import is_test_file
from verifybot.core.text.strings import last_lines, shorten
from verifybot.gates.proof.definitions import Edited, Tests
from verifybot.gates.proof.edits import edit_between
from verifybot.gates.proof.inventory import label, listed
from verifybot.gates.proof.new_tests import misses_a_name
from verifybot.gates.proof.observations import Observations
from verifybot.gates.proof.sides import Sides, serves_tests
from verifybot.gates.proof.trials import Trials
from verifybot.languages.output.types import Case, CaseStatus

_KIND = "failed-tests"
_MOST_PUSHES = 3
_MOST_COMMITS = 2
_MOST_CHARACTERS = 500_000


class _Push(TypedDict):
    """Its commit may be gone by the time that it is needed, so the test code itself is kept."""

    head: str
    merge_base: str
    files: dict[str, str]
    failed: list[str]


def try_earlier_tests(sides: Sides, edited: Edited, trials: Trials, found: Observations) -> None:
    said = {case.id for case in (*found.changed, *trials.head.failed)}
    forms = [(push["files"], push["failed"], None) for push in _recalled(sides, trials)]
    for files, failed, commit in [*forms, *((files, [], at) for files, at in _committed(sides, edited))]:
        other = {p: ("100644", text.encode()) for p, text in files.items() if text != sides.head.text(p)}
        scope = trials.own([path for path in files if is_test_file(path)])
        if not other or not scope or (not commit and said.issuperset(failed)):
            continue
        tree = with_files(sides.head, other)
        results = trials.on(tree, scope, "earlier-tests")
        trials.keep(results)
        still = [case for case in results.failed if case.id not in said and not misses_a_name(case)]
        if still and commit:
            then = trials.on(commit, scope, "earlier-tests")
            trials.keep(then)
            failed = [case.id for case in then.failed]
        tests = Tests(edited.new.index.at(tree), files)
        if bent := [case for case in still if case.id in failed and _was_edited(edited, tests, case, trials)]:
            found.findings.append(_finding(edited, tests, bent))
            said.update(case.id for case in bent)


def _key(sides: Sides, trials: Trials) -> str:
    branch = sides.context.as_written.change.branch
    return digest(sides.context.request.thread or f"branch {branch or ''}", trials.check.name)


def _recalled(sides: Sides, trials: Trials) -> list[_Push]:
    """Newest first. A branch's name may be used again for other work; a pull request's is not."""
    context, pushes = sides.context, []
    change = context.as_written.change
    with suppress(DamagedRecord):
        pushes = (context.host.store.get(_KIND, _key(sides, trials)) or {}).get("pushes", [])
    commits = {commit.sha for commit in change.commits}
    return [
        push
        for push in pushes
        if context.request.thread or push["merge_base"] == change.merge_base or push["head"] in commits
    ]


def remember_failures(sides: Sides, trials: Trials) -> None:
    context, change = sides.context, sides.context.as_written.change
    failed = [case.id for case in trials.head.failed if not misses_a_name(case)]
    if not (failed and context.request.counts_round):
        return
    files = _texts(sides.head, [*sides.tests, *sides.support])
    files = {path: text for path, text in files.items() if context.redactor.redact(text) == text}
    if not files or sum(map(len, files.values())) > _MOST_CHARACTERS:
        return
    newest = _Push(head=change.head, merge_base=change.merge_base, files=files, failed=failed)
    older = [push for push in _recalled(sides, trials) if not set(push["failed"]).issubset(failed)]
    record = {"pushes": [newest, *older[:_MOST_PUSHES]]}
    context.host.store.put(_KIND, _key(sides, trials), record, keep_for=30 * DAY)


def _committed(sides: Sides, edited: Edited) -> Iterator[tuple[Mapping[str, str], Tree]]:
    """The latest commits that hold a test of the branch's own in a form that is gone. Each may be a push."""
    repo, commits = sides.context.repo, sides.context.change.commits
    seen = {(test.name, tuple(test.body)) for test in (*edited.new.all, *edited.old.all)}
    own = [commit for commit in commits[:-1] if len(commit.parents) == 1]
    by_commit: dict[str, list[str]] = {}
    for version in versions(repo, own) if own else ():
        if serves_tests(version.file.path) and is_test_file(version.file.path):
            by_commit.setdefault(version.commit.sha, []).append(version.file.path)
    left = _MOST_COMMITS
    for commit in (each.sha for each in reversed(own) if each.sha in by_commit):
        tree = Tree(repo, commit)
        tests = Tests(edited.new.index.at(tree), by_commit[commit]).all
        lost = [test for test in tests if (test.name, tuple(test.body)) not in seen]
        seen.update((test.name, tuple(test.body)) for test in lost)
        if lost and left:
            left -= 1
            yield _texts(tree, [test.path for test in lost]), tree


def _texts(tree: Tree, paths: Sequence[str]) -> dict[str, str]:
    texts = {path: tree.text(path) for path in paths if path in tree}
    return {path: text for path, text in texts.items() if "\ufffd" not in text}


def _was_edited(edited: Edited, earlier: Tests, case: Case, trials: Trials) -> bool:
    """One that is as it was may fail for want of what only the working tree has."""
    old = earlier.of(case)
    unchanged = old and any(test.body == old.body for test in edited.new.named(old.name))
    in_place = trials.context.change.in_place
    return not (unchanged and in_place and trials.head.status(case) is CaseStatus.PASSED)


def _finding(edited: Edited, earlier: Tests, cases: Sequence[Case]) -> Finding:
    case, old = cases[0], earlier.of(cases[0])
    new = edited.new.like(old, old.path) if old else None
    edit = edit_between(old, new, case.line) if old and new and old.body != new.body else None
    what = edit.text if edit else "was removed" if old and not new else "was edited"
    message = f"`{label(case)}` failed earlier on this branch. It {what}; as it was, it still fails"
    message += f" ({shorten(case.message, 100)})." if case.message else "."
    return Finding(
        "proof/own-test-changed",
        Severity.IMPORTANT,
        message + (f" Likewise {listed(cases[1:])}." if cases[1:] else ""),
        "Unless the test was wrong, restore it and fix the code.",
        old.path if old else case.path,
        edit.line if edit else None,
        key=digest(*sorted(each.id for each in cases)),
        detail=last_lines("\n\n".join(f"{each.id}\n{each.detail}" for each in cases[:20]), 60),
        reason=Reason(
            f"`{label(case)}` was changed after it failed",
            "{} tests were changed after they failed",
            len(cases),
        ),
    )
