"""What several runs show together: what each one changed, and a repository's figures."""

import re
import statistics
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from verifybot.github.app.history import MAINTENANCE, NotedFinding, RunFindings, RunSummary
from verifybot.render.quieting import quieting
from verifybot.render.words import ACCEPTED

_VERDICTS = ("passed", "failed", "incomplete", "approval")
_JUDGED = ("pass", "warn", "block")
_MOST_LISTED = 10
_UNCHECKED = "Not checked again"


class RunChanges(NamedTuple):
    run: RunSummary
    changes: dict[str, list[NotedFinding]]
    """By what became of them since the verdict before."""


def changes_by_run(runs: Sequence[RunSummary], findings: Sequence[RunFindings | None]) -> list[RunChanges]:
    """One subject's runs, newest first."""
    listed: list[RunChanges] = []
    before: tuple[RunSummary, RunFindings] | None = None
    for run, found in reversed(list(zip(runs, findings, strict=True))):
        changes = _changes(*before, run, found) if before and found else {}
        listed.insert(0, RunChanges(run, changes))
        if run.state in _VERDICTS:
            # What was not checked again stays open until a run can tell.
            still_open = [each for each in changes.get(_UNCHECKED, ()) if each.label != "unverified"]
            before = (run, RunFindings(findings=[*found.findings, *still_open])) if found else None
    return listed


def _changes(
    earlier: RunSummary, before: RunFindings, run: RunSummary, now: RunFindings
) -> dict[str, list[NotedFinding]]:
    """Only a push fixes or breaks, and only where the gate could judge on both sides of it."""
    held, holds = ([each for each in side.findings if each.label not in ACCEPTED] for side in (before, now))
    waived = _names([each for each in now.findings if each.label in ACCEPTED])
    old, new, pushed = _names(held), _names(holds), earlier.head != run.head
    changes = defaultdict(list)
    for each in (each for each in holds if not _names([each]) & old):
        broke = pushed and each.label == "blocking" and _saw_all(earlier, held, each)
        changes["Broke" if broke else "New"].append(each)
    for each in (each for each in held if not _names([each]) & new):
        if _names([each]) & waived:
            changes["Accepted"].append(each)
        elif not _saw_all(run, holds, each):
            changes[_UNCHECKED].append(each)
        else:
            changes["Fixed" if pushed else "Gone"].append(each)
    return dict(changes)


def _saw_all(run: RunSummary, holds: Sequence[NotedFinding], absent: NotedFinding) -> bool:
    """Whether a run would have reported `absent`. A build that breaks hides every failing test."""
    hiding = (
        each.label == "unverified"
        or each.rule.endswith("/command-failed")
        or "could not be loaded" in each.message
        for each in holds
        if each.gate == absent.gate
    )
    return run.gates.get(absent.gate) in _JUDGED and not any(hiding)


def _names(findings: Sequence[NotedFinding]) -> set[object]:
    """A test that fails in another way has another fingerprint, and is neither fixed nor newly broken."""
    return {name for each in findings for name in (each.fingerprint, (each.rule, each.path, _test_of(each)))}


def _test_of(finding: NotedFinding) -> str:
    """What a finding is about: the test or command that it opens with, else all that it says."""
    named = re.match(r"`([^`]+)`", finding.message) if finding.gate == "test" else None
    return named[1] if named else finding.message


def time_to_verdict(runs: Sequence[RunSummary]) -> dict[str, int] | None:
    """In milliseconds, from when a run was asked for."""
    ended = [run for run in runs if run.state in _VERDICTS and run.subject != MAINTENANCE]
    times = [round(1000 * ((run.ended_at or run.asked_at) - run.asked_at)) for run in ended]
    if not times:
        return None
    return {"count": len(times), "median": round(statistics.median(times)), "slowest": max(times)}


def flaky_tests(runs: Sequence[RunSummary]) -> list[tuple[str, list[RunSummary]]]:
    """Each with the runs that saw it. The most frequent come first."""
    seen = defaultdict(list)
    for run in runs:
        for test in dict.fromkeys(map(_test_of, run.flaky)):
            seen[test].append(run)
    return sorted(seen.items(), key=lambda pair: -len(pair[1]))[:_MOST_LISTED]


def overruled(runs: Sequence[RunSummary]) -> list[dict[str, Any]]:
    """The rules that people waived or approved on the most pull requests."""
    seen: defaultdict[tuple[str, str], list[tuple[RunSummary, NotedFinding]]] = defaultdict(list)
    for run in runs:
        for each in run.ruled:
            seen[each.gate, each.rule].append((run, each))
    rules: list[dict[str, Any]] = [
        {
            "rule": rule,
            "runs": list({run.number: run for run, _ in reversed(found)}.values()),
            "config": quieting(gate, rule, True, [f.model_dump() | {"unverified": False} for _, f in found]),
        }
        for (gate, rule), found in seen.items()
    ]
    return sorted(rules, key=lambda each: -len(each["runs"]))[:_MOST_LISTED]
