"""A branch's own line of history, one step at a time, and edits kept as stand-in commits."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from verifybot.git.changes import DIFF_OPTIONS
from verifybot.git.repo import Repo
from verifybot.git.snapshot import commit_tree

_LINE = ("--first-parent", "--diff-merges=first-parent", "--no-color", "--no-show-signature")


class Hunk(NamedTuple):
    path: str
    line: int
    """Of the first added line."""
    removed: list[str]
    added: list[str]


def line_of(repo: Repo, commit: str, most: int, *paths: str) -> list[str]:
    """`commit` and its first parents, newest first; with `paths`, those that changed one of them."""
    return repo.text("rev-list", "--first-parent", f"--max-count={most}", commit, "--", *paths).split()


def message_of(repo: Repo, commit: str) -> str:
    layout = ("--max-count=1", "--no-commit-header", "--encoding=UTF-8", "--format=%B")
    return repo.run("rev-list", *layout, commit, "--").decode(errors="replace").strip()


def steps_matching(repo: Repo, old: str, new: str, pattern: str) -> list[str]:
    """The steps after `old` that add or remove a line that matches an extended regex, newest first."""
    options = ("--format=%H", "--no-patch", "--no-renames", "--no-textconv", f"-G{pattern}")
    return repo.text("log", *_LINE, *options, f"{old}..{new}", "--").split()


def removals(repo: Repo, old: str, new: str) -> Iterator[tuple[str, str]]:
    """Each step after `old` that removes a path, with that path, newest first."""
    options = ("--format=%x01%H", "--name-only", "--no-renames", "--diff-filter=D", "-z")
    for record in repo.text("log", *_LINE, *options, f"{old}..{new}", "--").split("\x01")[1:]:
        commit, *paths = record.split("\0")
        yield from ((commit, path.lstrip("\n")) for path in paths if path.strip())


def hunks(repo: Repo, old: str, new: str) -> list[Hunk]:
    options = (*DIFF_OPTIONS, "--patch", "--unified=0", "--no-color", "--no-prefix")
    found: list[Hunk] = []
    path, in_body = "", False
    with repo.stream("diff-tree", *options, old, new) as out:
        for raw in out:
            line = raw[:2000].decode(errors="replace").rstrip("\r\n")
            if line.startswith("diff --git "):
                in_body = False
            elif header := re.match(r"@@ -\S+ \+(\d+)", line):
                in_body = True
                found.append(Hunk(path, int(header[1]), [], []))
            elif in_body and line.startswith(("-", "+")):
                (found[-1].removed if line[0] == "-" else found[-1].added).append(line[1:])
            elif line.startswith(("--- ", "+++ ")) and line[4:] != "/dev/null":
                path = line[4:].rstrip("\t").strip('"')
    return found


def with_files(repo: Repo, commit: str, files: Mapping[str, tuple[str, bytes]], index: Path) -> str:
    """A stand-in commit on top of `commit`. Each path gets a mode and content."""
    private = repo.with_env(GIT_INDEX_FILE=str(index))
    settings = ("-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false")
    private.run(*settings, "read-tree", commit)
    rows = []
    for path, (mode, content) in files.items():
        blob = repo.text("hash-object", "-w", "--stdin", "--no-filters", stdin=content)
        rows.append(f"{mode} {blob}\t{path}\0")
    private.run(*settings, "update-index", "-z", "--index-info", stdin=os.fsencode("".join(rows)))
    return commit_tree(repo, private.text(*settings, "write-tree"), commit)


def patch_between(repo: Repo, old: str, new: str) -> str:
    options = (*DIFF_OPTIONS, "--patch", "--no-color", "--src-prefix=a/", "--dst-prefix=b/")
    return os.fsdecode(repo.run("diff-tree", *options, old, new))


def apply_patch(repo: Repo, patch: str) -> None:
    """All of it or none. git refuses a path beyond a link, and a file that has changed meanwhile."""
    repo.run("apply", "--whitespace=nowarn", "-", stdin=os.fsencode(patch))
