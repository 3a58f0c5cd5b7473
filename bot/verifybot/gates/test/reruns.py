"""Runs failed tests, and only those, once more: on the head, and on the merge base."""

import re
from collections.abc import Sequence
from dataclasses import replace

from verifybot.gates.commands import Judged
from verifybot.gates.context import Context
from verifybot.gates.test.source import written_name
from verifybot.gates.test.suites import Results
from verifybot.git.tree import Tree
from verifybot.model.plan import Check
from verifybot.results.tests import read_output
from verifybot.results.types import Case, CaseStatus, Suite
from verifybot.runs.run import Run
from verifybot.toolchains.narrowing import narrowed
from verifybot.toolchains.resolve import Step

MOST_RERUNS = 200
"""With more failures than this, flakiness is not the question, and the command line would be too long."""

_THRESHOLD = re.compile(r"FAIL Required test coverage|threshold for \w+ .* not met|does not meet .*threshold")


def pass_when_rerun(context: Context, run: Run, failed: Sequence[Case], judged: Judged) -> set[str]:
    """The ids of those that pass a second time. A file that does not load is not tried again."""
    cases = [case for case in failed if not case.load_error]
    only = only_these(run, cases)
    if only is None or run.check.once:
        return set()
    again = Results(judged.note(context.runs.run(only, role="rerun"))).cases
    if {id for id, case in again.items() if case.status is CaseStatus.FAILED} - {case.id for case in cases}:
        return set()  # tests that share a title are told apart by order, which a narrowed run changes
    return {case.id for case in cases if case.id in again and again[case.id].status is CaseStatus.PASSED}


def fail_on_base(context: Context, run: Run, failed: Sequence[Case], judged: Judged) -> set[str]:
    """The ids of those that were seen to fail at the merge base. With no result there, none."""
    base = context.merge_base
    # A runner may refuse the whole call over one test that it cannot find.
    old = [case for case in failed if case.path is None or _may_exist(case, base)]
    if not old or run.check.once:
        return set()
    check = only_these(run, list(map(_all_parameters, old))) or replace(run.check, measures=False)
    before = Results(judged.note(context.runs.run(check, base, "base"))).cases
    return {case.id for case in old if case.id in before and _fails_alike(case, before[case.id])}


def ran_to_the_end(run: Run, suite: Suite) -> bool:
    """Whether a command with failed tests ran all that it was meant to, and failed for no other reason."""
    runners = run.behind.runners
    work = [step for step in run.behind.work if not step.tool or step.tool.name != "tox"]
    is_last = runners == work[-1:] if runners else len(work) <= 1
    nothing_loaded = any(case.load_error for case in suite.cases) and not suite.count(CaseStatus.PASSED)
    stopped = suite.cut_short or nothing_loaded or any(map(_stops_early, runners))
    return is_last and not stopped and not _console_shows_more(run, suite)


def _console_shows_more(run: Run, suite: Suite) -> bool:
    """Reports leave out an early stop, errors outside any test, and a missed coverage threshold."""
    shown = read_output(run.output, run.locator)
    if shown and (shown.cut_short or shown.count(CaseStatus.FAILED) > suite.count(CaseStatus.FAILED)):
        return True
    return not run.captured.started_meter and _THRESHOLD.search(run.output) is not None


def _stops_early(step: Step) -> bool:
    return step.tool is not None and re.search(step.tool.stops_early, " ".join(step.call.argv)) is not None


def only_these(run: Run, cases: Sequence[Case]) -> Check | None:
    """A check that calls the run's own runner on just `cases`; None if none can."""
    if len(run.behind.runners) != 1 or not 0 < len(cases) <= MOST_RERUNS:
        return None
    step = run.behind.runners[0]
    command = narrowed(step, [case.selector for case in cases], run.tree)
    return replace(run.check.calling(command, step.cwd), after=()) if command else None


def _all_parameters(case: Case) -> Case:
    """The merge base may have a pytest test without having this set of its parameters."""
    if len(case.selector) != 1 or "::" not in case.selector[0]:
        return case
    return replace(case, selector=(case.selector[0].partition("[")[0],))


def _may_exist(case: Case, tree: Tree) -> bool:
    assert case.path
    if case.path not in tree:
        return False
    # Only Python's runners refuse a name that they cannot find, and only there is it sure to be in the file.
    return case.load_error or not case.path.endswith(".py") or written_name(case) in tree.text(case.path)


def _fails_alike(now: Case, before: Case) -> bool:
    if before.status is not CaseStatus.FAILED or before.load_error != now.load_error:
        return False
    return not now.load_error or before.message == now.message
