"""The quick jobs that handle webhook events, and the one that runs when an expected event never comes."""

import logging
import time

from verifybot.core.findings import digest
from verifybot.core.report import Verdict
from verifybot.core.store.base import DAY
from verifybot.core.text.strings import matches_name
from verifybot.github.api.errors import Refused
from verifybot.github.api.payloads import CheckRun, MergeGroup, PullState
from verifybot_workers.context import Job, Later
from verifybot_workers.existing_ci import note_announced
from verifybot_workers.installations import is_adopted, register
from verifybot_workers.maintain.schedule import CHECK, ask_again
from verifybot_workers.reconcile import reconcile, reconciled
from verifybot_workers.subjects import Result, Subject, Subjects

log = logging.getLogger(__name__)

_SWEEPS_PER_POLL = 5


def pull(job: Job) -> None:
    news = PullState.model_validate(job.task.args) if job.task.args else None
    reconcile(job, Subject.for_pull(int(job.task.key.partition("-")[0])), news)


def group(job: Job) -> None:
    subjects, entry = Subjects(job.store), Subject.for_group(MergeGroup.model_validate(job.task.args))
    if job.task.args.get("left"):
        with job.lock():
            subjects.save((subjects.get(entry.key) or entry).model_copy(update={"left_queue": True}))
    with reconciled(job, entry) as entry:
        entry.left_queue &= bool(job.task.args.get("left")) or not entry.target  # it may be queued again


def checks(job: Job) -> None:
    """Another App's check run started or ended. Most repositories do not care, and cost no call to GitHub."""
    subjects, commit = Subjects(job.store), job.task.key.partition("-")[0]
    run = CheckRun.model_validate(job.task.args) if job.task.args else None
    with job.lock():
        if run:
            note_announced(job, run)
        found = subjects.at(commit)
        caring = [s for s in found if (result := subjects.result(s)) and _may_change(result, run)]
    if not found and not is_adopted(job):
        register(job.services, job.task)
        caring = _pulls_at(job, commit) if job.github.own_check_runs(commit) else []
    for subject in caring:
        reconcile(job, subject)


def _may_change(result: Result, run: CheckRun | None) -> bool:
    if run is None or result.verdict is Verdict.INCOMPLETE:  # any run tells whether a named one may yet come
        return bool(result.awaited)
    return any(each.skipped_as or matches_name(each.name, run.name) for each in result.awaited)


def _pulls_at(job: Job, commit: str) -> list[Subject]:
    return [Subject.for_pull(pull.number) for pull in job.github.open_pulls() if pull.head.sha == commit]


def repair(job: Job) -> None:
    """A worker whose lock had lapsed may have written over something newer."""
    if known := Subjects(job.store).get(job.task.key):
        with reconciled(job, known) as subject:
            subject.commented = ""


def rerun(job: Job) -> None:
    """A Re-run button. Its event names no pull request for a fork, so they are found by commit."""
    commit, request = job.task.key, digest(job.task.delivery)
    if job.task.delivery and job.store.get("request", request) is not None:
        return
    if not job.github.can_write(job.task.args["by"]):
        return
    pressed = job.task.args.get("check")  # none for a whole suite
    if pressed == CHECK or (
        not pressed and any(run.name == CHECK for run in job.github.own_check_runs(commit))
    ):
        ask_again(job, request)
    for about in () if pressed == CHECK else Subjects(job.store).at(commit) or _pulls_at(job, commit):
        with reconciled(job, about) as subject:
            if subject.target and subject.target.head == commit:
                subject.asked_for = subject.released = commit
                subject.restart(job.task.delivery)
    job.store.put("request", request, {}, keep_for=7 * DAY)


def due(job: Job) -> None:
    """A deadline that the report named has passed."""
    known, run = Subjects(job.store).get(job.task.key), job.task.args["run"]
    if known and known.run == run:
        with reconciled(job, known) as subject:
            if subject.run == run:
                subject.restart(job.task.delivery)


def watch(job: Job) -> None:
    """Comes back to a subject until its check has ended; `reconciled` then withdraws the task."""
    subjects, interval = Subjects(job.store), job.settings.sweep_interval
    subject = subjects.get(job.task.key)
    if subject is None:
        return
    if job.queue.holds(job.follow_up("verify", subject.key).id):
        raise Later(interval)
    waited, result = time.time() - subject.run_since, subjects.result(subject)
    if result and not result.check.finished:
        # Other Apps' checks announce themselves, so GitHub is asked only at a deadline, and now and then.
        deadlines = [job.settings.checks_grace, *(gate.timeout for gate in result.awaited)]
        if waited // interval % _SWEEPS_PER_POLL and not any(
            0 <= waited - at < 2 * interval for at in deadlines
        ):
            raise Later(interval)
    try:
        reconcile(job, subject)
    except Refused as error:
        if time.time() - max(subject.run_since, subject.news_at) > 3 * DAY:
            raise
        log.warning("the check of %s %s cannot be ended yet: %s", job.task.repository, subject.key, error)
    raise Later(interval)
