"""Decides whether a command that exited non-zero may pass.

It may only if every failure in it is accounted for, and nothing else can lie behind its exit code:

    flaky       the whole command passed that test when it ran again, in the same order (`test/flaky.py`)
    inherited   the whole command fails that test in the same way on the base (`test/inherited.py`)
    old debt    the base has that error in the same place (`debt.py`)
    waived      a person accepted that very failure (`Finding.waiver_among`)
"""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from verifybot.core.findings import Finding, Severity
from verifybot.core.plan import Origin
from verifybot.core.sections import Section, Table
from verifybot.core.text.strings import plural, shorten, some
from verifybot.gates import symptoms
from verifybot.gates.context import Context
from verifybot.languages.output import diagnostics
from verifybot.languages.toolchains.vocabularies import VOCABULARIES
from verifybot.languages.toolchains.vocabulary import other_version
from verifybot.runs.run import Run

_MOST_SHOWN = 20


class Excuse(NamedTuple):
    failure: str
    kind: Literal["flaky", "inherited", "old debt"]
    evidence: str
    """What a run showed."""


def counts(context: Context, finding: Finding) -> bool:
    """Whether it keeps its gate from passing."""
    waived = finding.waivable and finding.waiver_among(context.waivers)
    return (finding.blocks or finding.unverified) and not waived


def unaccounted(
    context: Context,
    run: Run,
    findings: Sequence[Finding],
    excuses: Sequence[Excuse],
    *,
    unexplained: Callable[[], Finding],
    hidden: Callable[[], Finding | None],
) -> list[Finding]:
    """What must be added to a run's `findings` so that it passes only by this module's rule.

    `unexplained` words an exit code that no failure explains. `hidden` says why there may be more failures
    than those that were read, if there may.
    """
    if not run.exit_code or any(counts(context, finding) for finding in findings):
        return []
    if not excuses and not any(finding.blocks for finding in findings):
        return [_unless_ours(context, run, unexplained())]
    return list(filter(None, [hidden()]))


def may_be_our_setup(context: Context, run: Run) -> bool:
    """Whether a failure that the base shares may come from how we follow a workflow, or stand in for one."""
    check, is_our_install = run.check, not context.change.in_place
    if check.configured:
        return False
    if check.origin is None:
        return is_our_install and any(each.gate == check.gate for each in context.plan.left_out)
    return is_our_install or bool(check.origin.lacks or check.origin.versions)


def unlike_ci(context: Context, run: Run) -> str:
    """The fix for such a failure."""
    origin = run.check.origin or Origin(0, ())
    stated = dict(origin.versions)
    lacks = [
        f"{language.runtime} {number}"
        for language in VOCABULARIES
        if (number := stated.get(language.ecosystem))
        if context.change.in_place or not other_version(language, number)
    ]
    lacks += origin.lacks
    cause = f"CI also has {some(lacks)}" if lacks else "CI may have other tools, variables or packages"
    if os.geteuid() == 0 and not context.host.executor.isolated:
        cause += ", and does not run as root"
    return (
        f"If it fails in CI too, fix it. If not: {cause}. Provide that, or set `gates.{run.check.gate}.run`."
    )


def _unless_ours(context: Context, run: Run, finding: Finding) -> Finding:
    if not finding.blocks or not may_be_our_setup(context, run):
        return finding
    if not context.runs.run(run.check, context.baseline, "base").exit_code:
        return finding
    message = f"{finding.message} It fails here on {base_named(context)} as well."
    return replace(
        finding,
        severity=Severity.IMPORTANT,
        unverified=True,
        message=message,
        fix=unlike_ci(context, run),
        reason=None,
    )


def command_failed(run: Run, message: str = "") -> Finding:
    """The failure of a command as a whole. A build or a linter inside it may at least say where."""
    message = message or f"{run.title} exited with {run.exit_code}."
    is_test = run.check.gate in ("test", "contract")
    errors = diagnostics.read_output(run.output, run.locator) if is_test else []
    first = next((each for each in errors if each.is_error and each.path), None)
    return Finding(
        f"{'test' if is_test else run.check.gate}/command-failed",
        Severity.BLOCKING,
        f"{message} First error: {first.message}" if first else message,
        f"Run {run.title}, and fix what it reports.",
        first.path if first else None,
        first.line if first else None,
        key=run.check.name,
        detail=run.excerpt,
        symptom=symptoms.of_command(run),
    )


def base_named(context: Context) -> str:
    return f"{context.change.base_name} at {context.baseline.commit[:10]}"


def listed(excuses: Iterable[Excuse]) -> list[Section]:
    rows = [(shorten(each.failure, 200), each.kind, each.evidence) for each in excuses]
    more = [f"And {len(rows) - _MOST_SHOWN:,} more."] if len(rows) > _MOST_SHOWN else []
    table = Table(("Failure", "Why it does not count", "Evidence"), tuple(rows[:_MOST_SHOWN]))
    return (
        [Section(f"{plural(len(rows), 'failure')} not caused by this change", (table, *more))] if rows else []
    )
