"""Runs failed tests, and only those, once more: on the head, and on the merge base."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace

from verifybot.gates.commands import Judged
from verifybot.gates.context import Context
from verifybot.gates.test.source import written_name
from verifybot.gates.test.suites import suite_of
from verifybot.git.tree import Tree
from verifybot.model.plan import Check
from verifybot.results.types import Case, CaseStatus, Suite, UnreadableReport
from verifybot.runs.run import Run
from verifybot.toolchains.folder import Folder
from verifybot.toolchains.resolve import Step

MOST_RERUNS = 200
"""With more failures than this, flakiness is not the question, and the command line would be too long."""

_TAKE_A_PATH = re.compile(
    r"-[cprsC]|--(config|root|cov|ignore|require|import|setup|dir|project|preload)[\w.-]*"
)


def pass_when_rerun(context: Context, run: Run, failed: Sequence[Case], judged: Judged) -> set[str]:
    """The ids of those that pass a second time. A file that does not load is not tried again."""
    cases = [case for case in failed if not case.load_error]
    only = only_these(run, cases)
    if only is None or run.check.once:
        return set()
    again = _results(judged.note(context.runs.run(only, role="rerun")))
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
    general = [
        replace(case, selector=(case.selector[0].partition("[")[0],))
        if len(case.selector) == 1 and "::" in case.selector[0]
        else case
        for case in old
    ]
    check = only_these(run, general) or replace(run.check, measures=False)
    before = _results(judged.note(context.runs.run(check, base, "base")))
    return {case.id for case in old if case.id in before and _fails_alike(case, before[case.id])}


def ran_to_the_end(run: Run, suite: Suite) -> bool:
    """Whether a command with failed tests still ran all that it was meant to."""
    runners, work = (
        run.behind.runners,
        [step for step in run.behind.work if not step.tool or step.tool.name != "tox"],
    )
    if suite.cut_short or (runners and runners != work[-1:]) or (not runners and len(work) > 1):
        return False
    if any(case.load_error for case in suite.cases) and not suite.count(CaseStatus.PASSED):
        return False
    for step in runners:
        assert step.tool
        if step.tool.stops_early and re.search(step.tool.stops_early, " ".join(step.call.argv)):
            return False
    return re.search(r"!+ stopping after \d+ failures", run.output) is None


def only_these(run: Run, cases: Sequence[Case]) -> Check | None:
    """A check that calls the run's own runner, with its own options, on just `cases`; None if none can."""
    step = run.behind.runners[0] if len(run.behind.runners) == 1 else None
    if not cases or len(cases) > MOST_RERUNS or not all(case.selector for case in cases):
        return None
    if step is None or not step.standalone or step.tool is None or step.tool.select is None:
        return None
    selected = step.tool.select(list(dict.fromkeys(case.selector for case in cases)), step.cwd)
    command = f"{' '.join(_without_targets(step, Folder(run.tree, step.cwd)))} {shlex.join(selected)}"
    if step.tool.name == "unittest" and (
        start := re.search(r"(?:-s|--start-directory|discover)[ =]([^-\s]\S*)", " ".join(step.call.words))
    ):
        command = f'PYTHONPATH={start[1]}"${{PYTHONPATH:+:$PYTHONPATH}}" {command}'
    reports = run.check.reports if step.cwd == run.check.cwd else ()
    return replace(run.check, command=command, cwd=step.cwd, reports=reports, measures=False, after=())


def _without_targets(step: Step, folder: Folder) -> list[str]:
    """The call's words, less those that say which tests to run."""
    words = list(step.call.words)
    first = len(words) - len(step.call.argv) + 1
    if "discover" in words:
        return [*words[: words.index("discover")], "-v"]
    kept = words[:first]
    for before, word, plain in zip(words[first - 1 :], words[first:], step.call.argv[1:], strict=False):
        target = folder.at(re.split(r"::|/?\.\.\.|/?[^/]*\*", plain)[0] or ".")
        is_path = (
            not plain.startswith("-") and target is not None and (target.path in folder.tree or target.files)
        )
        is_verb = (
            before == words[first - 1] and step.tool is not None and plain in step.tool.command.split()[:2]
        )
        if (
            not is_path
            or is_verb
            or _TAKE_A_PATH.fullmatch(before)
            or (step.tool and step.tool.ecosystem in ("jvm", "rust"))
        ):
            kept.append(word)
    return kept


def _results(run: Run) -> dict[str, Case]:
    try:
        suite = None if run.captured.problem else suite_of(run)
    except UnreadableReport:
        return {}
    return {case.id: case for case in suite.cases} if suite else {}


def _may_exist(case: Case, tree: Tree) -> bool:
    assert case.path
    generated = not case.path.endswith(".py") and case.path in tree  # titles may be built at run time
    return generated or (
        case.path in tree and (case.load_error or written_name(case) in tree.text(case.path))
    )


def _fails_alike(now: Case, before: Case) -> bool:
    if before.status is not CaseStatus.FAILED or before.load_error != now.load_error:
        return False
    return not now.load_error or before.message == now.message
