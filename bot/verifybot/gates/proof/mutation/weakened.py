"""Looks for a fault that the base's tests catch, and that the change's tests miss."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

from verifybot.core.text.paths import folder_of
from verifybot.gates.proof.definitions import Edited, Written
from verifybot.gates.proof.mutation.own_tests import old_results, selectors
from verifybot.gates.proof.mutation.results import ALL, NOTICED, UNREACHED, Tally
from verifybot.gates.proof.mutation.runner import Ending, TestSet
from verifybot.gates.proof.mutation.search import Search
from verifybot.gates.proof.mutation.selection import Mutation, SourceFile, in_turn, mutation_of, read_source
from verifybot.gates.proof.mutation.stage import Stage
from verifybot.gates.proof.observations import Observations
from verifybot.gates.proof.scope import of_old_tests
from verifybot.gates.proof.sides import Sides, serves_tests
from verifybot.gates.proof.trials import Trials
from verifybot.languages.syntax import Index, Module, Symbol, is_code
from verifybot.languages.table import language_of

_MOST_FILES = 12
_AT_ONCE = 4


class Earlier(NamedTuple):
    """The base's tests that the change edits or deletes, and that pass on the new code."""

    trials: Trials
    tests: list[Written]
    """Empty if the edit is outside any test, as in a table or a helper."""
    files: list[str]
    selection: TestSet
    sources: list[SourceFile]
    faults: list[Mutation]


def earlier_tests(sides: Sides, edited: Edited, trials: Trials, found: Observations) -> Earlier | None:
    tree = sides.old_tests_on_new_code
    results, tests = old_results(sides, trials, found), edited.rewritten
    if not results or of_old_tests(sides, edited) == [] or tree is sides.head:
        return None
    selection = selectors(results, edited.old, tests)
    lost = tuple(case.selector for case in found.lost if case.selector and case.id in results.cases)
    selection = tuple(dict.fromkeys((*(selection or ()), *lost))) or None
    if selection is None and results.run.exit_code != 0:
        return None
    edits = [test.path for test in tests] or [
        p for p in (*sides.tests, *sides.support) if _lost_lines(sides, p)
    ]
    files = trials.own(list(dict.fromkeys(edits))) or []
    index = edited.new.index.at(tree)
    sources = [source for path in _reached(index, files) if (source := read_source(sides.head, path))]
    named = set(re.findall(r"[\w$]+", " ".join([t.text for t in tests] or map(sides.base.text, files))))
    faults = in_turn(mutation_of(source, mutant) for source in sources for mutant in source.mutants)
    faults.sort(key=lambda fault: fault.mutant is None or fault.mutant.routine.name not in named)
    return Earlier(trials, tests, files, selection, sources, faults) if faults else None


def _lost_lines(sides: Sides, path: str) -> bool:
    files = (file for file in sides.context.change.files if file.old_path == path and file.old_blob)
    return any(not sides.only_comments(f) and any(h.old for h in sides.context.hunks(f.path)) for f in files)


def _reached(index: Index, tests: Sequence[str]) -> list[str]:
    """The product's files that these use, the nearest first."""
    seen = list(tests)
    for path in seen:  # which grows
        if sum(not serves_tests(each) for each in seen) >= _MOST_FILES:
            break
        seen += (each for each in dict.fromkeys(_used_by(index, path)) if each not in seen)
    return [path for path in seen if not serves_tests(path)][:_MOST_FILES]


def _used_by(index: Index, path: str) -> Iterator[str]:
    outline = index.outline(path) if is_code(path) else None
    if outline is None:
        return
    targets = [index.referenced(path, each) for each in outline.references] if serves_tests(path) else []
    targets += [index.imported(path, each) for each in outline.imports]
    yield from (
        each.path for each in targets if isinstance(each, Symbol | Module) and each.path in index.tree
    )
    if language_of(path).folder_is_module:
        beside = (each for each in index.tree.entries if folder_of(each) == folder_of(path))
        yield from (each for each in beside if is_code(each) and not serves_tests(each))


def compare(search: Search, earlier: Earlier, deadline: float, tally: Tally) -> None:
    """Leaves in `tally` how the new tests fare with the faults that only the old ones seem to catch."""
    sides = search.sides
    overlay = {path: sides.old_tests_on_new_code.read(path) for path in (*sides.tests, *sides.support)}
    files = earlier.files if set(earlier.files) <= set(sides.tests) else []
    old, new = Tally(), Tally()
    with search.runner(deadline, files, overlay) as runner:
        if not runner.can_run or not (before := Stage(runner, earlier.selection, ALL, old)).works:
            return
        reached = list(filter(before.reaches, earlier.faults))

        def lost() -> list[Mutation]:
            return old.having(new.having(reached, Ending.PASSED, UNREACHED), *NOTICED)

        with closing(search.stages(deadline, new, own=False)) as stages:
            for after, scope in stages if reached else ():
                # What few tests reach is most easily lost.
                after.first, suspects = set(search.own or ()), lost()
                rest = (f for f in new.open(reached) if f.id not in old.endings)
                waiting = [*suspects, *sorted(rest, key=after.tests_reaching)]
                for at in range(0, len(waiting), _AT_ONCE):
                    after.try_all(some := waiting[at : at + _AT_ONCE])
                    missed = new.having(some, Ending.PASSED, UNREACHED)
                    before.try_all([fault for fault in missed if fault.id not in old.endings])
                    found = sum(new.scopes[fault.id] == scope for fault in lost())
                    if runner.left <= 0 or found >= (1 if scope == ALL else _AT_ONCE):
                        break
                if all(old.endings.get(fault.id) == Ending.PASSED for fault in new.open(reached)):
                    break
    tally.add(new, lost())
    left = sum(fault.id not in old.endings for fault in new.open(reached))
    tally.compared = [len(reached) - left, len(reached)]
