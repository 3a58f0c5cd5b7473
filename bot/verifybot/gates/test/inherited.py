"""Finds out which failed tests fail on the base too."""

from collections.abc import Sequence
from dataclasses import replace

from verifybot.core.git.tree import Tree
from verifybot.gates import symptoms
from verifybot.gates.commands import Judged
from verifybot.gates.context import Context
from verifybot.gates.test.source import written_name
from verifybot.gates.test.suites import Results, only_these, run_elsewhere
from verifybot.languages.output.types import Case
from verifybot.languages.table import language_of
from verifybot.runs.run import Run


def fail_on_base(context: Context, run: Run, failed: Sequence[Case], judged: Judged) -> dict[str, bool]:
    """By id, whether in the same way. Where that may excuse them, the base runs the whole command."""
    base = context.baseline
    old = [case for case in failed if case.path is None or _may_exist(case, base)]
    if not old or run.check.once:
        return {}
    only_labels = context.config.gates.test.inherited == "block"
    narrowed = only_these(run, list(map(_all_parameters, old))) if only_labels else None
    check = narrowed or replace(run.check, measures=False)
    before = Results(run_elsewhere(context, check, judged, base, "base"))
    red = {case.id: case for case in before.failed}
    return {
        case.id: symptoms.of_test(run, case) == symptoms.of_test(before.run, earlier)
        for case in old
        if (earlier := red.get(case.id)) and earlier.load_error == case.load_error
    }


def _all_parameters(case: Case) -> Case:
    """The base may have a test without having this set of its parameters."""
    if len(case.selector) != 1 or "::" not in case.selector[0]:
        return case
    return replace(case, selector=(case.selector[0].partition("[")[0],))


def _may_exist(case: Case, tree: Tree) -> bool:
    """A runner may refuse the whole call over one test that it cannot find."""
    assert case.path
    if case.path not in tree:
        return False
    # Where the runner minds, a test's name is sure to be in its file.
    minds = language_of(case.path).refuses_unknown_tests
    return case.load_error or not minds or written_name(case) in tree.text(case.path)
