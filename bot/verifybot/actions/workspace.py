"""Lets commands run in the workspace, with what earlier steps installed, if it holds exactly the head."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from verifybot.actions import runner
from verifybot.actions.state import work_folder
from verifybot.git.changes import changed_files
from verifybot.git.repo import Repo
from verifybot.git.snapshot import snapshot_tree, with_scratch_objects
from verifybot.model.text import some


@contextmanager
def holding(repo: Repo, head: str, *, fresh: bool) -> Iterator[tuple[Repo, str | None]]:
    """The repository to work in, and the commit to check out afresh; None if the workspace serves."""
    if not fresh:
        here = _without_untracked(repo, work_folder())
        if not (why := _why_not_here(here, head, work_folder())):
            with _head_at(repo, head):
                yield here, None
            return
        runner.annotate("notice", f"Commands run in a fresh checkout, with a fresh install. {why}")
    yield repo, head


def _without_untracked(repo: Repo, folder: Path) -> Repo:
    """The repository, ignoring the files that earlier steps added: they are no part of the change."""
    listing = folder / "untracked"
    repo = repo.with_settings(("core.excludesFile", str(listing)))
    paths = repo.run("ls-files", "--others", "--exclude-standard", "--directory", "-z").split(b"\0")[:-1]
    patterns = (re.sub(rb"[\r\n]", b"?", re.sub(rb"[\\*?\[ ]", rb"\\\g<0>", path)) for path in paths)
    listing.write_bytes(b"".join(b"/%s\n" % pattern for pattern in patterns))
    return repo


def _why_not_here(repo: Repo, head: str, folder: Path) -> str:
    """How the workspace's files differ from the head's, and the way out. Empty if they are the same."""
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        view = with_scratch_objects(repo, Path(scratch))
        differing = changed_files(view, head, snapshot_tree(view, Path(scratch, "index")))
    if not differing:
        return ""
    if repo.resolve("HEAD") == head:
        return f"An earlier step changed {some(file.path for file in differing)}. Keep it from doing so."
    return (
        "The workspace holds another commit than the head, such as GitHub's test merge. "
        "Give actions/checkout `ref: ${{ github.event.pull_request.head.sha }}`."
    )


@contextmanager
def _head_at(repo: Repo, head: str) -> Iterator[None]:
    """Points HEAD at a commit with the same files, as the test merge of a branch that is up to date has."""
    before = repo.resolve("HEAD") or head
    if before == head:
        yield
        return
    branch = os.fsdecode(repo.attempt("symbolic-ref", "--quiet", "HEAD").stdout).strip()
    repo.run("update-ref", "--no-deref", "HEAD", head)
    try:
        yield
    finally:
        repo.run(*(("symbolic-ref", "HEAD", branch) if branch else ("update-ref", "HEAD", before)))
