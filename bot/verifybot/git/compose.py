"""Stand-in commits that nobody made: two trees mixed, or one with a hunk undone."""

import re
import tempfile
from collections.abc import Iterable, Mapping
from os import fsencode
from typing import NamedTuple

from verifybot.git.changes import DIFF_OPTIONS
from verifybot.git.repo import Repo
from verifybot.git.snapshot import commit_tree
from verifybot.git.tree import Entry, Tree

_HUNK = re.compile(rb"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.M)


class Hunk(NamedTuple):
    """Both sides count lines from 0."""

    old: range
    new: range


def mixed(tree: Tree, other: Tree, paths: Iterable[str]) -> Tree:
    """`tree`, with `paths` as `other` has or lacks them. Where that equals one of the two, it is that one."""
    made = _with_entries(tree, {path: other.entries.get(path) for path in paths})
    return next((known for known in (tree, other) if known.id == made.id), made)


def copy_of(tree: Tree) -> Tree:
    """The same content under another commit, which gets a checkout of its own."""
    return Tree(tree.repo, commit_tree(tree.repo, tree.id, tree.commit))


def hunks(repo: Repo, old_blob: str, blob: str) -> list[Hunk]:
    options = ("--unified=0", "--inter-hunk-context=0", "--no-color", "--text")
    patch = repo.run("diff", *DIFF_OPTIONS, *options, old_blob, blob)
    return [Hunk(_lines(*found[:2]), _lines(*found[2:])) for found in _HUNK.findall(patch)]


def undo(hunk: Hunk, old: bytes, new: bytes) -> bytes:
    before, after = (re.findall(rb"[^\n]*\n|[^\n]+", content) for content in (old, new))
    after[hunk.new.start : hunk.new.stop] = before[hunk.old.start : hunk.old.stop]
    return b"".join(after)


def with_content(tree: Tree, path: str, content: bytes) -> Tree:
    blob = tree.repo.text("hash-object", "-w", "--no-filters", "--stdin", stdin=content)
    return _with_entries(tree, {path: Entry(tree.entries[path].mode, blob)})


def _lines(start: bytes, count: bytes) -> range:
    """An empty side is numbered by the line before it."""
    size = int(count or 1)
    first = int(start) - bool(size)
    return range(first, first + size)


def _with_entries(tree: Tree, entries: Mapping[str, Entry | None]) -> Tree:
    gone = Entry("0", "0" * len(tree.commit))
    ordered = sorted(entries.items(), key=lambda item: item[1] is not None)  # a file may replace a folder
    records = b"".join(fsencode(f"{' '.join(entry or gone)}\t{path}\0") for path, entry in ordered)
    settings = ("-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false")
    with tempfile.TemporaryDirectory(prefix="verifybot-") as folder:
        repo = tree.repo.with_env(GIT_INDEX_FILE=f"{folder}/index")
        repo.run(*settings, "read-tree", tree.commit)
        repo.run(*settings, "update-index", "--replace", "-z", "--index-info", stdin=records)
        made = repo.text(*settings, "write-tree")
    return Tree(tree.repo, commit_tree(tree.repo, made, tree.commit))
