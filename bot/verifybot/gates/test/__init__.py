"""The `test` gate: do the tests pass?"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from verifybot.core.findings import Finding, unverified
from verifybot.core.plan import Check
from verifybot.core.report import Outcome
from verifybot.core.text.strings import plural
from verifybot.gates.context import Context
from verifybot.gates.test.capabilities import Capabilities
from verifybot.gates.test.exits import judge_exit
from verifybot.gates.test.failures import Tested, judge_failures
from verifybot.gates.test.skipped import with_skips
from verifybot.gates.test.suites import run_tests, suite_of
from verifybot.languages.output.types import CaseStatus, UnreadableReport
from verifybot.runs.run import Run


def run(context: Context) -> Outcome:
    required: list[Tested] = []

    def judge(context: Context, check: Check) -> Tested:
        tested = judge_check(context, check)
        required.extend([] if check.advisory else [tested])
        return tested

    outcome = Capabilities(context, judge, Tested).run(_summarise, none="The repository has no tests")
    return replace(with_skips(context, outcome), shown=_shown(required))


def judge_check(
    context: Context, check: Check, restate: Callable[[Finding], Finding] = lambda f: f
) -> Tested:
    """`restate` turns a finding into the caller's own, which is the one that a waiver names."""
    tested = Tested()
    run = run_tests(context, check, tested)
    readable = _judge_results(context, run, tested)
    tested.findings = list(map(restate, tested.findings))
    if readable and run.exit_code is not None:
        tested.findings += map(restate, judge_exit(context, run, tested))
    return tested


def _judge_results(context: Context, run: Run, tested: Tested) -> bool:
    """Whether the run has results that could be read, or none at all."""
    tested.findings += filter(None, [run.captured.problem])
    if run.exit_code is None and run.captured.problem:
        return False
    try:
        tested.suite = suite_of(run)
    except UnreadableReport as error:
        message = f"The report of {run.title} could not be read: {error}"
        tested.findings.append(
            unverified("test/unreadable-report", message, "Have it write JUnit XML or TAP.")
        )
        return False
    if tested.suite is not None:
        judge_failures(context, run, tested.suite, tested)
    return True


def _counts(tested: Sequence[Tested]) -> dict[CaseStatus, int]:
    order = (CaseStatus.FAILED, CaseStatus.FLAKY, CaseStatus.PASSED, CaseStatus.SKIPPED)
    return {status: sum(each.suite.count(status) for each in tested if each.suite) for status in order}


def _shown(tested: Sequence[Tested]) -> list[str]:
    if not tested or any(finding.holds for each in tested for finding in each.findings):
        return []
    counts = _counts(tested)
    flaky = counts.pop(CaseStatus.FLAKY)
    passed = counts.pop(CaseStatus.PASSED) + flaky
    rest = ", ".join(f"{n:,} {how}" for how, n in [("on a second try", flaky), *counts.items()] if n)
    if not any(each.suite for each in tested):
        return [] if any(each.findings for each in tested) else ["the test command passes"]
    return [plural(passed, "test passes", "tests pass") + (f" ({rest})" if rest else "")]


def _summarise(tested: Sequence[Tested]) -> str:
    parts = [f"{count:,} {status}" for status, count in _counts(tested).items() if count]
    unknown = [each for each in tested if each.suite is None and not any(f.unverified for f in each.findings)]
    if unknown:
        ended = Counter(sorted("failed" if each.findings else "passed" for each in unknown))
        parts += [*(f"{plural(n, 'command')} {how}" for how, n in ended.items()), "test count unknown"]
    return ", ".join(parts) or "No test ran"
