"""`from_checks`: a gate's outcome, taken from the check runs that another App posted on the same commit."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from verifybot.github.models import CheckRun
from verifybot.model.findings import Finding, Severity, digest, unverified
from verifybot.model.report import Outcome
from verifybot.model.text import duration, some
from verifybot.policy.config.commands import DelegableSection
from verifybot.policy.config.gates import GATES
from verifybot.policy.config.schema import Config
from verifybot_workers.context import Job
from verifybot_workers.subjects import Awaited, Subject

State = Literal["failed", "waiting", "late", "missing", "no result", "passed"]


@dataclass
class Reading:
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    waiting_for: list[str] = field(default_factory=list)
    state: str = ""
    """Changes when a new run would reach another result. Checks that pass one by one do not change it."""


def awaited_by(config: Config) -> list[Awaited]:
    sections = {name: config.gates.section(name) for name in GATES if config.gates.mode(name) != "off"}
    return [
        Awaited(gate=name, names=list(section.from_checks), app=section.from_app, timeout=section.timeout)
        for name, section in sections.items()
        if isinstance(section, DelegableSection) and section.from_checks
    ]


def read_checks(job: Job, subject: Subject, awaited: Sequence[Awaited]) -> Reading:
    reading = Reading()
    if not awaited or not subject.target:
        return reading
    runs = job.github.check_runs(subject.target.head)
    waited = time.time() - subject.run_since
    marks = set()
    for gate in awaited:
        theirs = [run for run in runs if run.app and run.app.slug.lower() == gate.app.lower()]
        # A job that needs another gets its check run only when that one has ended.
        may_come = waited < job.settings.checks_grace or any(not run.finished for run in theirs)
        findings = []
        for name in gate.names:
            state, run = _judge([run for run in theirs if run.name == name], may_come)
            since = max(subject.run_since, run.started_at.timestamp() if run and run.started_at else 0)
            if state == "waiting" and time.time() - since > gate.timeout:
                state = "late"
            if state == "waiting":
                reading.waiting_for.append(name)
            if state != "passed":
                findings.append(_finding(gate, name, state, run))
                marks.add(state if state == "waiting" else f"{gate.gate} {name} {state}")
        verb = "Taken from" if findings else "Passed in"
        reading.outcomes[gate.gate] = Outcome(
            f"{verb} {some(f'`{n}`' for n in gate.names)} of {gate.app}", findings
        )
    reading.state = digest(*sorted(marks))
    return reading


def _judge(runs: list[CheckRun], may_come: bool) -> tuple[State, CheckRun | None]:
    """The worst of each workflow's newest run, so that a second job of the same name cannot cover for one."""
    newest = list({run.check_suite and run.check_suite.id: run for run in runs}.values())
    standing = [run for run in newest if run.conclusion not in ("cancelled", "skipped") or run is runs[-1]]
    judged = {_state(run): run for run in standing}
    worst_first: tuple[State, ...] = ("failed", "waiting", "no result", "passed")
    for state in worst_first:
        if state in judged:
            return state, judged[state]
    return "waiting" if may_come else "missing", None


def _state(run: CheckRun) -> State:
    if not run.finished:
        return "waiting"
    return (
        "passed" if run.conclusion == "success" else "failed" if run.conclusion == "failure" else "no result"
    )


def _finding(gate: Awaited, name: str, state: State, run: CheckRun | None) -> Finding:
    check = f"The check `{name}` of {gate.app}"
    if run and state == "failed":
        fix = "Open that check, fix what it reports, and push. If it is flaky, run it again."
        key = f"{name} {run.head_sha}"  # all that we know of the failure is the commit
        return Finding(
            f"{gate.gate}/check-failed",
            Severity.BLOCKING,
            f"{check} failed.",
            fix,
            key=key,
            detail=run.html_url or "",
        )
    then = "The verdict follows when it ends."
    message, fix = {
        "waiting": (f"{check} has not finished.", then),
        "late": (f"{check} has not finished after {duration(round(gate.timeout * 1000))}.", then),
        "missing": (
            f"{check} was not run on this commit.",
            f"Start or approve its workflow, or correct the name in `gates.{gate.gate}.from_checks`.",
        ),
        "no result": (f"{check} ended as `{run and run.conclusion}`, which is no result.", "Run it again."),
    }[state]
    return unverified(f"{gate.gate}/check-{state.replace(' ', '-')}", message, fix)
