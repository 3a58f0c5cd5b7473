"""What git knows of a manifest's past."""

from datetime import UTC, datetime
from typing import NamedTuple

from verifybot.git.changes import changed_files
from verifybot.git.repo import Repo
from verifybot.model.change import Change

_ONLY_IDS = ("rev-list", "--max-count=1")


class Deletion(NamedTuple):
    commit: str
    last_seen: str
    """The parent that still has the file."""


def branch_touched_contracts(repo: Repo, change: Change) -> bool:
    """A quick look at whether any of the branch's commits touches a file that may be a contract."""
    span = (change.candidate, f"^{change.base}", "--", ":(glob,icase)**/*-contract*.y*ml")
    return bool(repo.text("--no-literal-pathspecs", *_ONLY_IDS, "--full-history", *span))


def deletion(repo: Repo, commit: str, path: str) -> Deletion | None:
    """Where a file that `commit` lacks was deleted; None if it never existed."""
    found = repo.text(*_ONLY_IDS, "--parents", commit, "--", path).split()
    return Deletion(found[0], repo.resolve(f"{found[0]}^") or found[0]) if found else None


def last_changed(repo: Repo, commit: str, path: str) -> datetime | None:
    found = repo.text(*_ONLY_IDS, "--timestamp", commit, "--", path).split()
    return datetime.fromtimestamp(int(found[0]), UTC) if found else None


def changed_since(repo: Repo, commit: str, path: str) -> set[str]:
    """The paths that `commit` has changed or gained since just before `path` first appeared."""
    first = repo.text("rev-list", commit, "--", path).rpartition("\n")[2]
    before = repo.resolve(f"{first}^") or repo.text("hash-object", "-t", "tree", "--stdin")
    return {file.path for file in changed_files(repo, before, commit) if file.blob}
