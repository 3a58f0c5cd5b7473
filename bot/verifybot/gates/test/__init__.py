"""The `test` gate: do the tests pass?"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from verifybot.gates.commands import Judged
from verifybot.gates.context import Context
from verifybot.gates.test.capabilities import Capabilities
from verifybot.gates.test.exits import judge_exit
from verifybot.gates.test.failures import judge_failures
from verifybot.gates.test.suites import run_tests, suite_of
from verifybot.model.findings import unverified
from verifybot.model.plan import Check
from verifybot.model.report import Outcome
from verifybot.model.text import plural
from verifybot.results.types import CaseStatus, Suite, UnreadableReport


@dataclass
class Tested(Judged):
    suite: Suite | None = None


def run(context: Context) -> Outcome:
    return Capabilities(context, judge_check, Tested).run(_summarise, none="The repository has no tests")


def judge_check(context: Context, check: Check) -> Tested:
    tested = Tested()
    run = run_tests(context, check, tested)
    if run.exit_code is None and run.captured.problem:
        tested.findings.append(run.captured.problem)
        return tested
    try:
        tested.suite = suite_of(run)
    except UnreadableReport as error:
        message = f"The report of {run.title} could not be read: {error}"
        tested.findings.append(
            unverified("test/unreadable-report", message, "Have it write JUnit XML or TAP.")
        )
        return tested
    tested.findings += filter(None, [run.captured.problem])
    if tested.suite is not None:
        tested.suite = judge_failures(context, run, tested.suite, tested)
    if run.exit_code is not None:
        tested.findings += judge_exit(context, run, tested.suite, explained=bool(tested.findings))
    return tested


def _summarise(tested: Sequence[Tested]) -> str:
    suites = [each.suite for each in tested if each.suite]
    order = (CaseStatus.FAILED, CaseStatus.FLAKY, CaseStatus.PASSED, CaseStatus.SKIPPED)
    counts = [(sum(suite.count(status) for suite in suites), status) for status in order]
    parts = [f"{count:,} {status}" for count, status in counts if count]
    unknown = [each for each in tested if each.suite is None and not any(f.unverified for f in each.findings)]
    if unknown:
        ended = Counter(sorted("failed" if each.findings else "passed" for each in unknown))
        parts += [*(f"{plural(n, 'command')} {how}" for how, n in ended.items()), "test count unknown"]
    return ", ".join(parts) or "No test ran"
