"""The changes that a branch has taken in, however each was merged."""

from typing import NamedTuple

from verifybot.git.repo import Repo


class Merged(NamedTuple):
    commit: str
    before: str
    """The branch's tip before it."""
    date: str
    subject: str


def merged_changes(repo: Repo, tip: str, count: int) -> list[Merged]:
    """Oldest first. A merge commit is one change. A commit with no known parent is none."""
    layout = ("--no-commit-header", "--encoding=UTF-8", "--format=%H%x00%P%x00%cs%x00%s")
    listing = repo.run("rev-list", "--first-parent", f"--max-count={count}", *layout, tip, "--")
    rows = (line.split("\0") for line in listing.decode(errors="replace").split("\n") if line)
    return [
        Merged(sha, parents.split()[0], date, subject) for sha, parents, date, subject in rows if parents
    ][::-1]
