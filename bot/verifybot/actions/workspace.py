"""Lets commands run in the workspace, with what earlier steps installed, if it holds exactly the head."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from verifybot.actions import runner
from verifybot.actions.state import work_folder
from verifybot.git.changes import changed_files
from verifybot.git.lending import head_at, without_untracked
from verifybot.git.repo import Repo
from verifybot.git.snapshot import snapshot, with_scratch_objects
from verifybot.model.text import some


@contextmanager
def holding(repo: Repo, head: str, *, fresh: bool) -> Iterator[tuple[Repo, str | None]]:
    """The repository to work in, and the commit to check out afresh; None if the workspace serves."""
    if not fresh:
        here = without_untracked(repo, work_folder() / "untracked")  # earlier steps added them
        if not (why := _why_not_here(here, head, work_folder())):
            with head_at(repo, head):
                yield here, None
            return
        runner.annotate("notice", f"Commands run in a fresh checkout, with a fresh install. {why}")
    yield repo, head


def _why_not_here(repo: Repo, head: str, folder: Path) -> str:
    """How the workspace's files differ from the head's, and the way out. Empty if they are the same."""
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        view = with_scratch_objects(repo, Path(scratch))
        differing = changed_files(view, head, snapshot(view, Path(scratch, "index")).tree)
    if not differing:
        return ""
    if repo.resolve("HEAD") == head:
        return f"An earlier step changed {some(file.path for file in differing)}. Keep it from doing so."
    return (
        "The workspace holds another commit than the head, such as GitHub's test merge. "
        "Give actions/checkout `ref: ${{ github.event.pull_request.head.sha }}`."
    )
