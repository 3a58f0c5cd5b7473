"""Brings a subject, its queued work and GitHub into agreement, from whatever state they are in.

Every job goes through `reconciled`, so events may be late, repeated, reordered or cut off half way.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from verifybot.github.models import MergeGroup, Pull
from verifybot_workers.context import Job
from verifybot_workers.existing_ci import read_checks
from verifybot_workers.installations import register
from verifybot_workers.publish import publish_comment, publish_commit
from verifybot_workers.store import LockLost
from verifybot_workers.subjects import Result, Subject, Subjects, Target


@contextmanager
def reconciled(job: Job, about: Subject) -> Iterator[Subject]:
    """Yields the subject as GitHub has it now. The block may change it; the consequences follow after."""
    subjects = Subjects(job.store)
    with _locked(job, about):
        subject = subjects.get(about.key) or about.model_copy(deep=True)
        _refresh(job, subject, subjects.result(subject))
        yield subject
        subjects.save(subject)
        result = subjects.result(subject)
        _schedule(job, subject, result)
        _publish(job, subject, result)
        if not subject.target:
            subjects.drop_result(subject)
        subjects.save(subject)
        if not subject.target or (result and result.check.finished):
            job.queue.withdraw("quick", job.follow_up("watch", subject.key).id)


def reconcile(job: Job, about: Subject) -> None:
    with reconciled(job, about):
        pass


@contextmanager
def _locked(job: Job, about: Subject) -> Iterator[None]:
    try:
        with job.lock():
            yield
    except LockLost:
        # A write may have landed after a newer one, and the task may have gone to another worker too.
        job.queue.submit(job.follow_up("watch", about.key))
        raise


def _refresh(job: Job, subject: Subject, result: Result | None) -> None:
    before = subject.target
    subject.without_reuse &= result is None
    if subject.group:
        subject.target = _group_target(job, subject.group)
    else:
        assert subject.number is not None
        pull = job.github.pull(subject.number)
        subject.target = _pull_target(pull) if pull.state == "open" else None
        subject.draft, subject.by_newcomer = pull.draft, pull.by_newcomer
        if not before or before.head != pull.head.sha:
            subject.head_since = pull.updated_at
    target = subject.target
    if before and (not target or target.head != before.head):
        subject.left_heads.append(before.head)
    if target != before or (result and result.held_as_draft and not subject.draft):
        subject.restart(job.task.delivery)
    elif result and read_checks(job, subject, result.awaited).state != result.awaited_state:
        subject.restart(job.task.delivery, new_request=False)


def _pull_target(pull: Pull) -> Target:
    return Target(
        head=pull.head.sha,
        head_ref=f"refs/pull/{pull.number}/head",  # also for a fork, even a deleted one
        base_name=pull.base.ref,
        description=pull.description,
        branch=pull.head.ref,
        author=pull.user.login if pull.user else None,
        clone_url=pull.base.repo.clone_url,
        html_url=pull.base.repo.html_url,
    )


def _group_target(job: Job, group: MergeGroup) -> Target | None:
    if job.github.ref(group.head_ref) != group.head_sha:
        return None
    place = {
        "head": group.head_sha,
        "head_ref": group.head_ref,
        "base": group.base_sha,
        "base_name": group.base_ref.removeprefix("refs/heads/"),
    }
    if group.pull_number:  # path rules go by the pull request's author and branch
        return _pull_target(job.github.pull(group.pull_number)).model_copy(update=place)
    repository = job.github.repository()
    return Target(**place, clone_url=repository.clone_url, html_url=repository.html_url)


def _schedule(job: Job, subject: Subject, result: Result | None) -> None:
    run = replace(
        job.follow_up("verify", subject.key, "slow", {"run": subject.run}), delivery=subject.delivery
    )
    if not subject.target:
        job.queue.withdraw("slow", run.id)
    elif not result:
        register(job.services, job.task)
        watch = replace(job.follow_up("watch", subject.key), delivery=subject.delivery)
        job.queue.submit(watch, delay=job.settings.sweep_interval)
        job.queue.submit(run)
    elif result.due_at:
        due = job.follow_up("due", subject.key, args={"run": subject.run})
        job.queue.submit(due, delay=max(0, result.due_at - time.time()) + 1)


def _publish(job: Job, subject: Subject, result: Result | None) -> None:
    if subject.target:
        publish_commit(job, subject.target.head)
    while subject.left_heads:
        publish_commit(
            job, subject.left_heads.pop(), "Replaced by a newer commit" if subject.target else "Closed"
        )
    if result and subject.number and subject.commented != result.run:
        publish_comment(job, subject.number, result)
        subject.commented = result.run
