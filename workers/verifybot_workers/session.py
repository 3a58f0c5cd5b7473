"""Everything that the engine needs for one subject: the mirror, the request and the host."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from verifybot.core.errors import CannotVerify
from verifybot.core.git.repo import Repo
from verifybot.core.git.tree import Tree
from verifybot.engine import config_for
from verifybot.github.api.parents import GitHubParents
from verifybot.github.requests import request_for
from verifybot.host import Host
from verifybot.reviewer.backends import reviewer_from
from verifybot.rules.config.schema import Config
from verifybot.rules.request import Request
from verifybot.runs import sandbox
from verifybot.runs.command import Command
from verifybot.runs.executor import Executor
from verifybot.runs.process import Completed
from verifybot.runs.workspace import Workspace
from verifybot_workers.context import Job
from verifybot_workers.disk import work_folder
from verifybot_workers.existing_ci import ExistingCi
from verifybot_workers.mirror import fetched
from verifybot_workers.parents import parents_for
from verifybot_workers.rulings import Content, InForce, content_of
from verifybot_workers.subjects import Subject, Subjects, SubjectTarget
from verifybot_workers.submodules import Fetcher

DRAFT = (
    "This pull request is a draft, so its code was not run. Mark it ready for review, or comment `/verify`."
)
NEWCOMER = "A first-time contributor's code is held back. A maintainer reads it, then comments `/verify`."


@dataclass(frozen=True)
class JobSession:
    job: Job
    subject: Subject
    repo: Repo
    request: Request
    host: Host
    parents: GitHubParents
    head: str
    content: Content
    rulings: InForce
    """For a merge queue's entry, its pull request's."""
    ci: ExistingCi

    def configured(self) -> tuple[Request, Config]:
        """The request with the App's own keys of the config applied. Raises `ConfigError`."""
        config = config_for(self.repo, self.request, self.host)
        # Any other parent is the change's own choice.
        self.parents.on_behalf_of = self.request.refs.author or ""
        hold = self._hold(config) or self.request.hold_code
        waivers = self.rulings.waivers(config.authors_may_waive)
        return replace(self.request, hold_code=hold, waivers=tuple(waivers)), config

    def _hold(self, config: Config) -> str:
        subject, head, author = self.subject, self.head, self.request.refs.author
        untrusted = (
            config.first_time_contributors == "hold" and subject.by_newcomer and subject.released != head
        )
        # Private members of an organisation look like strangers until their access is looked up.
        if untrusted and not (author and self.job.github.can_write(author)):
            return NEWCOMER
        return DRAFT if config.drafts == "skip" and subject.draft and subject.asked_for != head else ""


class _Refusing(Executor):
    """Stands in for a sandbox that does not work, so that the gates that run no code still report."""

    def __init__(self, problem: str) -> None:
        super().__init__({})
        self.problem = problem

    def run(self, command: Command, workspace: Workspace, cancel: threading.Event) -> Completed:
        raise CannotVerify(self.problem)


@contextmanager
def open_session(job: Job, subject: Subject) -> Iterator[JobSession]:
    target, settings = subject.target, job.settings
    assert target
    with fetched(job, target) as (repo, base), work_folder(settings.data_dir) as folder:
        merge_base = repo.merge_base(base, target.head) or base
        content = content_of(repo, target.base_name, merge_base, target.head)
        if subject.group:
            rulings = Subjects(job.store).rulings_for_entry(subject, target)
        else:
            rulings = InForce.among(subject.rulings, content)
        request = _request(subject, target, base, rulings)
        host = host_for(job, folder, subject.key, target.base_name)
        ci = ExistingCi(job, subject, rulings.content.patch or content.patch, rulings.rulings)
        parents, submodules = parents_for(job), Fetcher(job, target, Tree(repo, base), folder)
        host = replace(host, read_ci=ci, parents=parents, submodules=submodules)
        if isinstance(host.executor, _Refusing):
            request = replace(request, hold_code=host.executor.problem)
        yield JobSession(job, subject, repo, request, host, parents, target.head, content, rulings, ci)


def host_for(job: Job, folder: Path, scope: str, base_branch: str) -> Host:
    return Host(
        job.store,
        _executor(job, scope, base_branch),
        work_dir=folder,
        remove=lambda _: None,  # it goes with `folder`, once the result is published
        secrets=job.secrets,
        cancel=job.cancel,
        reviewer=reviewer_from(os.environ, data_dir=job.settings.data_dir),
    )


def _request(subject: Subject, target: SubjectTarget, base: str, rulings: InForce) -> Request:
    in_full = "`/verify full` asked for it" if subject.in_full == target.head else ""
    number = subject.pull_number
    request = request_for(target, base, number, queued=subject.group is not None)
    return replace(
        request,
        thread=request.thread or subject.key,
        candidate_because=request.candidate_because or in_full,
        reuse=not subject.without_reuse,
        accepted_by=rulings.accepted_by,
        authorized=rulings.authorized,
        accept_hint="`/verify accept-rules`",
        authorize_hint="`/verify authorize ID`",
    )


def _executor(job: Job, scope: str, base_branch: str) -> Executor:
    try:
        return sandbox.make_executor(
            os.environ,
            job.settings.data_dir,
            repository=job.task.repository,
            scope=scope,
            base_branch=base_branch,
        )
    except CannotVerify as error:
        return _Refusing(str(error))
