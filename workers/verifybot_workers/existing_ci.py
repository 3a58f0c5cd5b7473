"""Reads the check runs that the repository's own CI posted on the same commit."""

import re
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Literal, NamedTuple

from verifybot.core.ci import CiJob, CiResults
from verifybot.core.findings import Finding, Reason, Severity, digest, unverified
from verifybot.core.plan import CiCheck
from verifybot.core.text.strings import duration, matches_name, some
from verifybot.gates.symptoms import steady
from verifybot.github.api.payloads import CheckRun
from verifybot_workers.ci_files import CiDownloads
from verifybot_workers.context import Job
from verifybot_workers.subjects import Subject

State = Literal["failed", "waiting", "late", "missing", "no result", "skipped", "passed"]

_LONGEST_LAG = 900
_MOST_ANNOTATIONS = 300
_IDLE = ("skipped", "neutral")
_LINK = re.compile(r"https?://\S+")


class _Seen(NamedTuple):
    check: CiCheck
    name: str
    state: State
    run: CheckRun | None = None
    why: str = ""
    """Why it is skipped."""


class ExistingCi:
    """A `CiReader` for one verification. It keeps what the App needs to notice a later result."""

    def __init__(self, job: Job, subject: Subject, content: str, rulings: Collection[str]) -> None:
        """`content` is the change's digest, and `rulings` are the ids of those in force."""
        self._job, self._subject, self._content, self._rulings = job, subject, content, rulings
        self.awaited: list[CiCheck] = []
        self.waiting_for: list[str] = []
        self.state = ""

    def __call__(self, checks: Sequence[CiCheck]) -> dict[str, CiResults]:
        self.awaited = list(checks)
        seen = _look(self._job, self._subject, self.awaited)
        self.state = _digest(self.awaited, seen)
        self.waiting_for = [each.name for each in seen if each.state == "waiting"]
        results, downloads = {check.gate: CiResults() for check in checks}, CiDownloads(self._job)
        alike: dict[tuple[str, State, str | None], list[_Seen]] = {}
        for each in seen:
            check, run = each.check, each.run
            if run and each.state in ("passed", "failed"):
                failure = self._failure(check, run) if each.state == "failed" else None
                files = partial(downloads.reports, run, check.artifacts), partial(downloads.log, run)
                results[check.gate].jobs.append(CiJob(run.name, check, failure, *files))
            elif each.state == "skipped":
                results[check.gate].skipped.append(f"{each.why} (`{each.name}`)")
            else:
                alike.setdefault((check.gate, each.state, run.conclusion if run else None), []).append(each)
        for (gate, _, _), group in alike.items():
            results[gate].unverified.append(_unverified(group))
        return results

    def _failure(self, check: CiCheck, run: CheckRun) -> Finding:
        finding = Finding(
            f"{check.gate}/check-failed",
            Severity.BLOCKING,
            f"The check `{run.name}` of {check.app} failed.",
            "Fix what it reports, and push. If it is flaky, run it again.",
            key=run.name,
            symptom=_symptom(self._job, run, self._content),
            reason=Reason(f"`{run.name}` failed in CI", "{} checks failed in CI"),
            url=run.html_url or "",
        )
        # A waiver that was stored before fingerprints had symptoms names a failed check with its commit.
        head = (self._subject.target and self._subject.target.pull_head) or run.head_sha
        old = replace(finding, key=f"{run.name} {head}")
        return old if old.identity in self._rulings else finding


def note_announced(job: Job, run: CheckRun) -> None:
    """Keeps what an event says of a run, for as long as GitHub's list may lag. Call it under the lock."""
    runs = _latest([*_announced(job, run.head_sha), run])
    record = {"runs": [each.model_dump(mode="json", exclude_defaults=True) for each in runs]}
    job.store.put("announced", run.head_sha, record, keep_for=_LONGEST_LAG)


def _announced(job: Job, commit: str) -> list[CheckRun]:
    return [
        CheckRun.model_validate(run) for run in (job.store.get("announced", commit) or {}).get("runs", ())
    ]


def _latest(runs: list[CheckRun]) -> list[CheckRun]:
    """Each run in its most advanced state, oldest run first. Between equals, the later in `runs` stays."""

    def progress(run: CheckRun) -> tuple[int, bool, float, bool]:
        ended = run.completed_at.timestamp() if run.completed_at else 0
        return run.id, run.finished, ended, run.conclusion != "success"

    return list({run.id: run for run in sorted(runs, key=progress)}.values())


def state_of(job: Job, subject: Subject, awaited: Sequence[CiCheck]) -> str:
    """Changes when a new run would reach another result. Checks that pass one by one do not change it."""
    return _digest(awaited, _look(job, subject, awaited))


def _digest(awaited: Sequence[CiCheck], seen: Sequence[_Seen]) -> str:
    marks = {
        f"{each.check.gate} {each.name} {each.state} {each.state == 'failed' and each.run and each.run.id}"
        for each in seen
        if each.state not in ("passed", "waiting") and not (each.state == "skipped" and each.check.filtered)
    }
    marks |= {each.state for each in seen if each.state == "waiting"}
    return digest(*sorted(marks)) if awaited else ""


def _look(job: Job, subject: Subject, awaited: Sequence[CiCheck]) -> list[_Seen]:
    if not awaited or not subject.target:
        return []
    runs = _latest([*_announced(job, subject.target.head), *job.github.check_runs(subject.target.head)])
    seen: dict[tuple[str, str], _Seen] = {}
    for wanted in awaited:
        theirs = [run for run in runs if run.app and run.app.slug.lower() == wanted.app.lower()]
        # A job that needs another gets its check run only when that one has ended.
        is_early = time.time() - subject.run_since < job.settings.checks_grace
        found = list(_judge(wanted, theirs, is_early or any(not run.finished for run in theirs)))
        if wanted.open_ended and all(each.state in ("passed", "skipped") for each in found):
            suites = {_suite(each.run) for each in found if each.run}
            if any(job.github.call("GET", f"/check-suites/{id}")["status"] != "completed" for id in suites):
                found.append(_Seen(wanted, wanted.name, "waiting"))
        for each in found:
            started = each.run.started_at.timestamp() if each.run and each.run.started_at else 0
            is_late = (
                each.state == "waiting" and time.time() - max(subject.run_since, started) > wanted.timeout
            )
            seen.setdefault((wanted.gate, each.name), each._replace(state="late") if is_late else each)
    return list(seen.values())


def _judge(wanted: CiCheck, runs: list[CheckRun], may_come: bool) -> Iterator[_Seen]:
    left_out = wanted.filtered or _skipped_by_filter(wanted, runs)
    own = [run for run in runs if matches_name(wanted.name, run.name)]
    # A workflow that we could not read may well have jobs that it skips, such as a release.
    in_part = not wanted.configured and wanted.open_ended and any(r.conclusion not in _IDLE for r in own)
    for name in dict.fromkeys(run.name for run in own) or [wanted.name]:
        state, run = _worst([run for run in runs if run.name == name], wanted.copies)
        is_idle = state == "missing" or (state == "no result" and run and run.conclusion in _IDLE)
        if is_idle and left_out:
            yield _Seen(wanted, name, "skipped", why=left_out)
        elif state == "missing" and may_come:
            yield _Seen(wanted, name, "waiting")
        elif is_idle and (in_part or not wanted.required):
            yield _Seen(wanted, name, "skipped", why="CI did not run it")
        else:
            yield _Seen(wanted, name, state, run)


def _skipped_by_filter(wanted: CiCheck, runs: list[CheckRun]) -> str:
    """A job is skipped as well when one that it needs has failed."""
    newest = {(_suite(run), run.name): run for run in runs}.values()
    own = [run for run in newest if wanted.skipped_as and matches_name(wanted.skipped_as, run.name)]
    if not own or any(run.conclusion != "skipped" for run in own):
        return ""
    beside = (run for run in newest if _suite(run) in map(_suite, own))
    is_sound = all(run.conclusion in (None, "success", *_IDLE) for run in beside)
    return "the workflow's path filter leaves this change out" if is_sound else ""


def _worst(runs: list[CheckRun], copies: int) -> tuple[State, CheckRun | None]:
    """Of each workflow's newest run, so that a second job of the same name cannot cover for one."""
    newest = list({_suite(run): run for run in runs}.values())
    # A cancelled run was replaced by a later one, unless that leaves a workflow without any.
    is_replaced = sum(run.conclusion != "cancelled" for run in newest) >= copies
    ignored = ("skipped", "cancelled") if is_replaced else ("skipped",)
    counted = [run for run in newest if run.conclusion not in ignored or run is runs[-1]]
    judged: dict[State, CheckRun | None] = {_state(run): run for run in counted}
    if len(newest) < copies:
        judged["missing"] = None
    worst_first: tuple[State, ...] = ("failed", "waiting", "missing", "no result", "passed")
    return next((state, judged[state]) for state in worst_first if state in judged)


def _suite(run: CheckRun) -> int | None:
    return run.check_suite.id if run.check_suite else None


def _state(run: CheckRun) -> State:
    if not run.finished:
        return "waiting"
    return (
        "passed" if run.conclusion == "success" else "failed" if run.conclusion == "failure" else "no result"
    )


def _symptom(job: Job, run: CheckRun, content: str) -> str:
    """A run may say no more than that it failed, so the change's content is part of how it did."""
    listed = job.github.items(f"/check-runs/{run.id}/annotations") if run.output.annotations_count else ()
    notes = [
        f"{each['path']} {each['message']}"
        for each in islice(listed, _MOST_ANNOTATIONS)
        if each["annotation_level"] == "failure"
    ]
    said = (run.output.title or "", run.output.summary or "", *sorted(notes))
    return digest(content, *(steady(_LINK.sub("", text)) for text in said))


def _unverified(group: Sequence[_Seen]) -> Finding:
    """For checks that are in the same state."""
    wanted, _, state, run, _ = group[0]
    s, has, was = ("s", "have", "were") if group[1:] else ("", "has", "was")
    checks = f"The check{s} {some(f'`{each.name}`' for each in group)} of {wanted.app}"
    then, key = "The verdict follows when CI ends.", f"`gates.{wanted.gate}.from_checks`"
    other = f"correct the name in {key}" if wanted.configured else f"name the right checks in {key}"
    message, fix = {
        "waiting": (f"{checks} {has} not finished.", then),
        "late": (f"{checks} {has} not finished after {duration(round(wanted.timeout * 1000))}.", then),
        "missing": (f"{checks} {was} not run on this commit.", f"Start or approve the workflow, or {other}."),
        "no result": (f"{checks} ended as `{run and run.conclusion}`, which is no result.", "Run CI again."),
    }[state]
    finding = unverified(f"{wanted.gate}/check-{state.replace(' ', '-')}", message, fix)
    return replace(finding, url=(run and run.html_url) or "")
