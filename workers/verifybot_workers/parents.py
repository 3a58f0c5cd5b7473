"""Reads inherited configs for the App, and verifies again what was judged by one that has changed."""

from contextlib import suppress
from dataclasses import replace

from verifybot.core.errors import ConfigError
from verifybot.core.findings import digest
from verifybot.core.store.base import DAY
from verifybot.github.api.errors import Refused
from verifybot.github.api.parents import GitHubParents
from verifybot.github.api.repository import RepositoryClient
from verifybot.github.app.queue import Task
from verifybot.github.app.registry import installed
from verifybot.rules.parents import Answer, Parents
from verifybot.rules.request import ConfigFile
from verifybot_workers.context import READS_CONTENTS, Job, Services
from verifybot_workers.reconcile import reconciled
from verifybot_workers.subjects import Subject, Subjects

_USES = ("parents", "uses")
"""For each subject whose run asked for a parent: that run, and a digest of each answer."""


def parents_for(job: Job) -> GitHubParents:
    app, installation = job.services.app, job.task.installation

    def connect(name: str) -> RepositoryClient:
        """With a token that only reads, and only that repository."""
        scope: int | str = name
        try:
            app.token(installation, name, READS_CONTENTS, fresh=job.claim.tries > 1)
        except Refused as error:
            if error.status != 422:
                raise
            scope = (
                job.task.repository_id
            )  # the App is not installed there, but any token reads what is public
        client = app.installation(installation, scope, READS_CONTENTS)
        doubts = scope == name and job.github.doubts_404
        return RepositoryClient(client, f"{job.github.owner}/{name}", app.id, doubts_404=doubts)

    return GitHubParents(job.github, connect)


def note_use(job: Job, subject: Subject, parents: Parents) -> None:
    if parents.answers:
        use = {"run": subject.run, "read": {name: _digest(each) for name, each in parents.answers.items()}}
        with job.lock():
            if (now := Subjects(job.store).get(subject.key)) and now.run == subject.run:
                job.store.put(*_USES, {**(job.store.get(*_USES) or {}), subject.key: use}, keep_for=180 * DAY)


def offer_recheck(services: Services, task: Task) -> None:
    """For the repository that `task` is about. It costs nothing unless a verdict there rests on a parent."""
    if services.store(task.repository_id).get(*_USES):
        services.queue.submit(replace(task, kind="parents", key="all", lane="quick", args={}))


def config_pushed(job: Job) -> None:
    """Any repository of the installation may build on the one that was pushed to."""
    for repository_id, entry in installed(job.services.redis).items():
        if entry.installation == job.task.installation:
            offer_recheck(job.services, replace(job.task, repository_id=repository_id, repository=entry.name))


def recheck(job: Job) -> None:
    subjects, parents = Subjects(job.store), parents_for(job)
    with job.lock():
        known = [(subjects.get(key), use) for key, use in (job.store.get(*_USES) or {}).items()]
        uses = [(each, use) for each, use in known if each and each.target and each.run == use["run"]]
        job.store.put(*_USES, {each.key: use for each, use in uses}, keep_for=180 * DAY)
    for about, use in uses:
        for name in use["read"]:
            with suppress(ConfigError):
                parents.config_of(name, named=True)
        if any(_digest(parents.answers.get(name)) != then for name, then in use["read"].items()):
            with reconciled(job, about) as subject:
                if subject.run == use["run"]:
                    subject.restart(job.task.delivery)


def _digest(answer: Answer) -> str:
    return digest(answer.content.hex() if isinstance(answer, ConfigFile) else f"no file: {answer}")[:16]
