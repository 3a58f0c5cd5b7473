"""Fetches submodules from this GitHub, if what they hold may be shown in the repository's reports."""

import logging
import posixpath
import re
from pathlib import Path
from urllib.parse import urlsplit

from verifybot.core.git.remote import fetch_commit
from verifybot.core.git.repo import GitError, Repo
from verifybot.core.git.submodules import Submodule, submodules
from verifybot.core.git.tree import Tree
from verifybot.core.once import Once
from verifybot.github.api.errors import Refused
from verifybot.github.api.payloads import Repository
from verifybot.github.api.repository import RepositoryClient
from verifybot_workers.context import READS_CONTENTS, Job
from verifybot_workers.mirror import logged_in
from verifybot_workers.subjects import SubjectTarget

log = logging.getLogger(__name__)


class Fetcher:
    """A `git.submodules.Source` for one job. Only the pinned commit is fetched, and it goes with `folder`."""

    def __init__(self, job: Job, target: SubjectTarget, tip: Tree, folder: Path) -> None:
        self._job, self._target, self._tip, self._folder = job, target, tip, folder
        self._server = target.clone_url.rsplit("/", 2)[0]
        self._names = {tip.repo.git_dir: job.task.repository}
        self._installed: Once[list[Repository]] = Once()
        self._fetched: Once[Repo | None] = Once()

    def __call__(self, parent: Repo, submodule: Submodule) -> Repo | None:
        name = repository_name(submodule.url, self._server, self._names[parent.git_dir])
        if name is None or self._job.cancel.is_set():
            return None
        return self._fetched.get((name, submodule.commit), lambda: self._fetch(name, submodule.commit))

    def _fetch(self, name: str, commit: str) -> Repo | None:
        repo, url = Repo.bare(self._folder / "submodules" / name / commit), f"{self._server}/{name}.git"
        repo.git_dir.mkdir(parents=True, exist_ok=True)
        self._names[repo.git_dir] = name
        try:
            try:
                fetch_commit(logged_in(self._job, repo, url, ""), url, commit)  # all may read what this gets
            except GitError:
                if not (token := self._token(name)):
                    raise
                fetch_commit(logged_in(self._job, repo, url, token), url, commit)
        except (GitError, Refused) as error:
            log.info("%s: submodule %s was not fetched: %s", self._job.task.repository, name, error)
            return None
        return repo

    def _token(self, name: str) -> str:
        """One that reads this repository alone; empty if its content must not reach the report.

        Commands can print whatever they are given, and a pull request chooses its own submodules.
        """
        job, author = self._job, self._target.author
        app, installation = job.services.app, job.task.installation
        ids = {
            each.full_name.lower(): each.id
            for each in self._installed.get((), lambda: app.repositories(installation))
        }
        declared = {
            repository_name(each.url, self._server, job.task.repository) for each in submodules(self._tip)
        }
        if name not in ids:
            return ""
        theirs = RepositoryClient(app.installation(installation, ids[name], READS_CONTENTS), name, app.id)
        other = theirs.repository()
        no_wider = other.may_show_in(job.github.repository())
        if other.visibility == "public" or (
            no_wider and name in declared and author and theirs.permission(author) != "none"
        ):
            return app.token(installation, ids[name], {"contents": "read"})
        return ""


def repository_name(url: str, server: str, parent: str) -> str | None:
    """`owner/name`, in lower case, for a submodule's URL on `server`; None for any other place."""
    if url.startswith(("./", "../")):
        path = posixpath.normpath(f"{parent}/{url}")
    else:
        match = re.fullmatch(r"(?:(?:https?|ssh|git)://)?(?:[^@/]+@)?([^:/]+)(?::\d+/|[:/])(.+)", url)
        if not match or match[1].lower() != urlsplit(server).hostname:
            return None
        path = match[2]
    name = path.strip("/").lower().removesuffix(".git")
    return name if re.fullmatch(r"[\w-]+/(?!\.+$)[\w.-]+", name, re.ASCII) else None
