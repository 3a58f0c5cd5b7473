"""Streams the lines that commits add, with their true line numbers, from one git process."""

import codecs
import os
import re
from collections.abc import Generator, Iterable, Iterator
from typing import IO, NamedTuple

from verifybot.git.changes import DIFF_OPTIONS
from verifybot.git.repo import GitError, Repo
from verifybot.model.change import SUBMODULE_MODE

_BLOCK = 1 << 20
_PATCH = ("--patch", "--unified=0", "--text", "--full-index", "--no-color", "--no-prefix")
_HUNK = re.compile(rb"@@ -\d+(?:,\d+)? \+(\d+)(?:,(\d+))? @@")
_END_OF_BODY = re.compile(rb"\n[^-+\\]")
_NEW_MODE = re.compile(rb"(?:new file mode|new mode|index \S+) (\d{6})")


class Added(NamedTuple):
    """Consecutive added lines of one file. A long run arrives in pieces that end at line ends."""

    commit: str
    path: str
    blob: str
    """The whole file as that commit has it."""
    line: int
    """The number of the first line. Only a line feed ends a line."""
    text: bytes
    """The lines, each ending in a line feed, with any carriage returns kept."""


def stream_added(repo: Repo, pairs: Iterable[tuple[str, str]], paths: Iterable[str] = ()) -> Iterator[Added]:
    """What each `(commit, parent)` adds to its parent. Raises `GitError` if the output is not whole."""
    asked = "".join(f"{commit} {parent}\n" for commit, parent in pairs).encode()
    options = ("--stdin", "--always", *DIFF_OPTIONS, *_PATCH)
    with repo.stream("diff-tree", *options, "--", *paths, stdin=asked) as out:
        seen = yield from _PatchReader(out).read()
    if seen != asked.count(b"\n"):
        raise GitError("git's patch ended before the last commit, so the change was not read whole.")


def added_lines(repo: Repo, old: str, new: str, paths: Iterable[str] = ()) -> dict[str, list[range]]:
    """For each file, the lines of commit `new` that commit `old` lacks.

    `paths` narrows the diff. A rename is seen only if both of its names are among them.
    """
    lines: dict[str, list[range]] = {}
    for added in stream_added(repo, [(new, old)], paths):
        lines.setdefault(added.path, []).append(range(added.line, added.line + added.text.count(b"\n")))
    return lines


class _PatchReader:
    """Reads headers line by line and hunk bodies block by block, which keeps Python off the hot path."""

    def __init__(self, source: IO[bytes]) -> None:
        self._source = source
        self._buffer = b""
        self._at = 0

    def read(self) -> Generator[Added, None, int]:
        """Yields what is added, and returns how many commits the patch covered."""
        commit = path = blob = ""
        submodule = False
        commits = 0
        while self._fill():
            end = self._buffer.index(b"\n", self._at)
            header, self._at = self._buffer[self._at : end], end + 1
            if hunk := _HUNK.match(header):
                line, count = int(hunk[1]), int(hunk[2] or 1)
                for text in self._body():
                    if not submodule:
                        yield Added(commit, path, blob, line, text)
                    line += text.count(b"\n")
                if line != int(hunk[1]) + count:
                    raise GitError(f"git's patch for {path} was cut short, so it was not read whole.")
            elif header.startswith(b"+++ "):
                path = _unquote(header[4:].removesuffix(b"\t"))
            elif header.startswith(b"diff --git "):
                submodule = False
            elif header.isalnum():
                commit, commits = header.decode(), commits + 1
            else:
                if header.startswith(b"index "):
                    blob = header.split(b" ")[1].rpartition(b".")[2].decode()
                if mode := _NEW_MODE.match(header):
                    submodule = mode[1].decode() == SUBMODULE_MODE
        return commits

    def _fill(self) -> bool:
        """Makes sure that the buffer holds at least one more line, and only whole lines."""
        if self._at == len(self._buffer):
            self._buffer, self._at = self._source.read(_BLOCK) + self._source.readline(), 0
            if self._buffer and not self._buffer.endswith(b"\n"):
                raise GitError("git's patch was cut short, so the change was not read whole.")
        return bool(self._buffer)

    def _body(self) -> Iterator[bytes]:
        """The added lines of one hunk. Without context lines, all removals come before all additions."""
        while self._fill() and self._buffer[self._at] in b"-+\\":
            stop = _END_OF_BODY.search(self._buffer, self._at)
            end = stop.start() + 1 if stop else len(self._buffer)
            start, self._at = self._at, end
            if self._buffer[start] != ord("+"):
                start = self._buffer.find(b"\n+", start, end) + 1 or end
            note = self._buffer.find(b"\n\\", start, end)  # "\ No newline at end of file"
            if start < end:
                yield self._buffer[start + 1 : note + 1 if note >= 0 else end].replace(b"\n+", b"\n")


def _unquote(name: bytes) -> str:
    if name.startswith(b'"'):
        name = codecs.escape_decode(name[1:-1])[0]
    return os.fsdecode(name)
