"""A change as material: each file's edits, numbered and redacted, with the lines around them."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from verifybot.git.changes import DIFF_OPTIONS
from verifybot.git.tree import Tree
from verifybot.model.change import FileChange
from verifybot.reviewer.reading import Reader, Withheld, numbered
from verifybot.reviewer.task import Material, tokens_in

LEGEND = 'In a changed file, "+" marks an added line, and "-" a removed one with the number that it had.'
"""For the instructions of a task that shows a diff."""

_AROUND = 30
_WHOLE_FILE = 200
_HEADER = re.compile(rb"index (\w+)\.\.(\w+)|@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")


class Hunk(NamedTuple):
    removed: range
    added: range
    """Line numbers. An empty range starts at the line that follows."""


class Diff:
    def __init__(self, reader: Reader, base: Tree, head: Tree) -> None:
        self._reader = reader
        self._base = base
        self._head = head

    def show(self, file: FileChange, tokens: int) -> list[Material]:
        """The file's change, in as many pieces of at most `tokens` as it needs. Raises `Withheld`."""
        old = self._old_lines(file)
        new = self._reader.lines(self._head, file.path) if file.blob else []
        notes = [f"renamed from {file.old_path}" if file.path != file.old_path else file.status.value]
        if file.blob and file.old_blob and file.mode != file.old_mode:
            notes.append(f"mode {file.old_mode} is now {file.mode}")
        label = f"{file.path} ({', '.join(notes)})"
        hunks = self.hunks(file) if old and new else [Hunk(range(1, len(old) + 1), range(1, len(new) + 1))]
        pieces = list(_pieces(_rows(old, new, hunks), tokens - Material(label, "").tokens - 10))
        if len(pieces) == 1:
            return [Material(label, pieces[0])]
        return [Material(f"{label}, piece {n} of {len(pieces)}", text) for n, text in enumerate(pieces, 1)]

    def _old_lines(self, file: FileChange) -> list[str]:
        try:
            return self._reader.lines(self._base, file.old_path) if file.old_blob else []
        except Withheld:
            if file.blob in (None, file.old_blob):
                raise
            return []  # what has become source is read whole

    def hunks(self, file: FileChange) -> list[Hunk]:
        """Of a file that exists on both sides."""
        return self._hunks.get((file.old_blob or "", file.blob or ""), [])

    @cached_property
    def _hunks(self) -> dict[tuple[str, str], list[Hunk]]:
        found: dict[tuple[str, str], list[Hunk]] = {}
        hunks: list[Hunk] = []
        patch = ("--patch", "--unified=0", "--text", "--full-index", "--no-color", "--diff-filter=MR")
        commits = self._base.commit, self._head.commit
        with self._head.repo.stream("diff-tree", *DIFF_OPTIONS, *patch, *commits) as out:
            for header in filter(None, map(_HEADER.match, out)):
                if header[1]:
                    hunks = found[header[1].decode(), header[2].decode()] = []
                else:
                    hunks.append(Hunk(_span(header[3], header[4]), _span(header[5], header[6])))
        return found


def _span(start: bytes, count: bytes | None) -> range:
    size = int(count or 1)
    first = int(start) + (size == 0)
    return range(first, first + size)


def _rows(old: list[str], new: list[str], hunks: list[Hunk]) -> Iterator[str]:
    def rows(lines: list[str], span: range, sign: str = " ") -> Iterator[str]:
        return (numbered(number, lines[number - 1], sign) for number in span if number <= len(lines))

    around = _WHOLE_FILE if len(new) <= _WHOLE_FILE else _AROUND
    at = 1
    for hunk in [*hunks, None] if hunks else []:
        same = range(at, hunk.added.start if hunk else len(new) + 1)
        before = same[:0] if hunk is hunks[0] else same[:around]
        after = same[len(before) :][-around:] if hunk else same[:0]
        yield from rows(new, before)
        yield from ["..."] * (len(before) + len(after) < len(same))
        yield from rows(new, after)
        if hunk:
            yield from rows(old, hunk.removed, "-")
            yield from rows(new, hunk.added, "+")
            at = hunk.added.stop


def _pieces(rows: Iterator[str], tokens: int) -> Iterator[str]:
    piece: list[str] = []
    size = 0
    # A very long line goes on in the next piece, so that no text can hide in one.
    step = max(tokens // 2, 1)
    for part in (row[start : start + step] for row in rows for start in range(0, len(row), step)):
        cost = tokens_in(f"{part}\n")
        if piece and size + cost > tokens:
            yield "\n".join(piece)
            piece, size = [], 0
        piece.append(part)
        size += cost
    yield "\n".join(piece)
