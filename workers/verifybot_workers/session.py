"""Everything that the engine needs for one subject: the mirror, the request and the host."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from verifybot import sandbox
from verifybot.execution.executor import Command, Executor
from verifybot.execution.process import Completed
from verifybot.execution.workspace import Workspace
from verifybot.git.changes import Refs, changed_files
from verifybot.git.repo import Repo
from verifybot.git.tree import Tree
from verifybot.model.errors import CannotVerify
from verifybot.model.findings import Waiver, digest
from verifybot.policy.config.schema import Config
from verifybot.policy.request import Request
from verifybot.policy.rules import Rules, load_rules
from verifybot.reviewer.backends import reviewer_from
from verifybot.runs.host import Host
from verifybot_workers.context import Job
from verifybot_workers.disk import work_folder
from verifybot_workers.existing_ci import Reading, awaited_by, read_checks
from verifybot_workers.mirror import fetched
from verifybot_workers.subjects import Subject, Subjects, Target

DRAFT = (
    "This pull request is a draft, so its code was not run. Mark it ready for review, or comment `/verify`."
)
NEWCOMER = "A first-time contributor's code is held back. A maintainer reads it, then comments `/verify`."


@dataclass(frozen=True)
class Session:
    job: Job
    subject: Subject
    repo: Repo
    request: Request
    host: Host
    base: str
    merge_base: str
    head: str
    content: str
    """A digest of the files that the change touches, as it leaves them."""

    def configured(self) -> tuple[Request, Rules, Reading]:
        """The request with the App's own keys of the config applied. Raises `ConfigError`."""
        tip, merge_base, head = (
            Tree(self.repo, commit) for commit in (self.base, self.merge_base, self.head)
        )
        rules = load_rules(self.request, tip=tip, merge_base=merge_base, head=head)
        reading = read_checks(self.job, self.subject, awaited_by(rules.config))
        hold = self._hold(rules.config) or self.request.hold_code
        return replace(self.request, given=reading.outcomes, hold_code=hold), rules, reading

    def _hold(self, config: Config) -> str:
        subject, head, author = self.subject, self.head, self.request.refs.author
        unvouched = (
            config.first_time_contributors == "hold" and subject.by_newcomer and subject.released != head
        )
        # Private members of an organisation look like strangers until their access is looked up.
        if unvouched and not (author and self.job.github.permission(author) in ("admin", "write")):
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
def open_session(job: Job, subject: Subject) -> Iterator[Session]:
    target, settings = subject.target, job.settings
    assert target
    with fetched(job, target) as (repo, base), work_folder(settings.data_dir) as folder:
        merge_base = repo.merge_base(base, target.head) or base
        files = changed_files(repo, merge_base, target.head)
        content = digest(target.base_name, *(f"{f.old_path}\0{f.path}\0{f.mode}\0{f.blob}" for f in files))
        request = _granted(job, subject, content, _request(subject, target, base))
        host = host_for(job, folder, subject.key, target.base_name)
        if isinstance(host.executor, _Refusing):
            request = replace(request, hold_code=host.executor.problem)
        yield Session(job, subject, repo, request, host, base, merge_base, target.head, content)


def host_for(job: Job, folder: Path, scope: str, base_branch: str) -> Host:
    return Host(
        job.store,
        _executor(job, scope, base_branch),
        work_dir=folder,
        remove=lambda _: None,  # it goes with `folder`, once the result is published
        secrets=(*job.settings.secrets, *job.services.app.secrets()),
        cancel=job.cancel,
        reviewer=reviewer_from(os.environ, data_dir=job.settings.data_dir),
    )


def _request(subject: Subject, target: Target, base: str) -> Request:
    in_full = "`/verify full` asked for it" if subject.in_full == target.head else ""
    refs = Refs(base, target.head, base_name=target.base_name, branch=target.branch, author=target.author)
    number = subject.group.pull_number if subject.group else subject.number
    return Request(
        thread=Subject.for_pull(number).key if number else subject.key,
        counts_round=not subject.group,
        refs=replace(refs, description=target.description or None),
        candidate_because="it is in a merge queue" if subject.group else in_full,
        reuse=subject.run_without_reuse != subject.run,
        accept_hint="`/verify accept-rules`",
        authorize_hint="`/verify authorize ID`",
    )


def _granted(job: Job, subject: Subject, content: str, request: Request) -> Request:
    """Adds what maintainers have allowed. A merge queue's entry inherits it from its pull request."""
    if subject.group and subject.group.pull_number:
        subjects = Subjects(job.store)
        subject = subjects.get(Subject.for_pull(subject.group.pull_number).key) or subject
        result = subjects.result(subject)
        content = result.content if result else ""
    rulings = {key: ruling for key, ruling in subject.rulings.items() if ruling.content in (None, content)}
    accepted = subject.acceptance
    return replace(
        request,
        waivers=tuple(
            Waiver(key, ruling.reason, ruling.by) for key, ruling in rulings.items() if ruling.reason
        ),
        accepted_by=accepted.by if accepted and accepted.content == content else None,
        authorized={name: each.by for name, each in subject.authorized.items() if each.content == content},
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
