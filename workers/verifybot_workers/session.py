"""Everything that the engine needs for one subject: the mirror, the request and the host."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from verifybot import engine, sandbox
from verifybot.execution.executor import Command, Executor
from verifybot.execution.process import Completed
from verifybot.execution.workspace import Workspace
from verifybot.git.changes import Refs, changed_files
from verifybot.git.repo import Repo
from verifybot.model.errors import CannotVerify
from verifybot.model.findings import Waiver, digest
from verifybot.model.plan import Level
from verifybot.policy.config.schema import Config
from verifybot.policy.request import Request
from verifybot.runs.host import Host
from verifybot_workers.context import Job
from verifybot_workers.disk import work_folder
from verifybot_workers.existing_ci import Reading, awaited_by, read_checks
from verifybot_workers.mirror import fetched
from verifybot_workers.subjects import Subject, Subjects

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
    content: str
    """A digest of the files that the change touches, as it leaves them."""

    def configured(self) -> tuple[Request, Config, Reading]:
        """The request with the App's own keys of the config applied. Raises `ConfigError`."""
        with engine.prepare(self.repo, self.request, self.host) as context:
            config = context.config
        reading = read_checks(self.job, self.subject, awaited_by(config))
        hold = self._hold(config) or self.request.hold_code
        return replace(self.request, given=reading.outcomes, hold_code=hold), config, reading

    def _hold(self, config: Config) -> str:
        subject, head, author = self.subject, self.request.refs.head, self.request.refs.author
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
        content = _content(repo, base, target.head, target.base_name)
        waivers, accepted_by = _grants(job, subject, content)
        executor = _executor(job, subject.key, target.base_name)
        request = Request(
            refs=Refs(
                base,
                target.head,
                None,
                target.description or None,
                target.base_name,
                target.branch,
                target.author,
            ),
            level=Level.CANDIDATE if subject.group else Level.AFFECTED,
            accepted_by=accepted_by,
            accept_hint="`/verify accept-rules`",
            waivers=waivers,
            hold_code=executor.problem if isinstance(executor, _Refusing) else "",
        )
        secrets = (*settings.secrets, *job.services.app.secrets(), *executor.secrets)
        host = Host(job.store, executor, work_dir=folder, secrets=secrets, cancel=job.cancel)
        yield Session(job, subject, repo, request, host, content)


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


def _content(repo: Repo, base: str, head: str, base_name: str) -> str:
    merge_base = repo.attempt("merge-base", base, head).stdout.decode().strip()
    files = changed_files(repo, merge_base or base, head)
    return digest(base_name, *(part for f in files for part in (f.old_path, f.path, f.mode, f.blob or "")))


def _grants(job: Job, subject: Subject, content: str) -> tuple[tuple[Waiver, ...], str | None]:
    """What maintainers have allowed. A merge queue's entry inherits it from its pull request."""
    if subject.group and subject.group.pull_number:
        subjects = Subjects(job.store)
        subject = subjects.get(Subject.for_pull(subject.group.pull_number).key) or subject
        result = subjects.result(subject)
        content = result.content if result else ""
    waivers = tuple(
        Waiver(key, ruling.reason, ruling.by)
        for key, ruling in subject.rulings.items()
        if ruling.reason and ruling.content in (None, content)
    )
    accepted = subject.acceptance
    return waivers, accepted.by if accepted and accepted.content == content else None
