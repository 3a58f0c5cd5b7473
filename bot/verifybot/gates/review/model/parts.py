"""Splits a change into requests, keeping each module's files together where they fit."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from verifybot.gates.review.branch import Branch
from verifybot.gates.review.model.question import Review, task_for
from verifybot.gates.review.model.surroundings import Surroundings
from verifybot.model.change import FileChange
from verifybot.model.findings import Unread
from verifybot.model.paths import is_source, is_test_code
from verifybot.reviewer.diff import Diff
from verifybot.reviewer.reading import Withheld
from verifybot.reviewer.session import Session
from verifybot.reviewer.task import Material, Task

_SHARE_OF_DIFF = 0.7
"""Of a request. The rest is for the conventions and the code around the change."""


class Piece(NamedTuple):
    path: str
    material: Material


@dataclass(frozen=True)
class Part:
    paths: tuple[str, ...]
    task: Task[Review]


class Splitter:
    def __init__(self, branch: Branch, session: Session, diff: Diff) -> None:
        self.left_out: list[Unread] = []
        """The files that are no matter for a model."""
        self.missed: dict[str, str] = {}
        """The files that it should have read and cannot, with the reason."""
        self._branch = branch
        self._diff = diff
        self._room = session.room(task_for(()))
        self._size = int(self._room * _SHARE_OF_DIFF)
        self._around = Surroundings(branch, session.reader)

    def parts(self) -> Iterator[Part]:
        """Source first, then tests, then the rest, so that the budget goes where faults cost most.

        Each is put together when it is asked for.
        """
        files = self.files()
        listing = "\n".join(f"{file.status.value} {file.path}" for file in files)
        for pieces in self._packed(files):
            paths = tuple(dict.fromkeys(piece.path for piece in pieces))
            material = [piece.material for piece in pieces]
            room = self._room - sum(one.tokens for one in material)
            others = [Material("All changed files", listing)] if len(paths) < len(files) else []
            yield Part(paths, task_for([*self._around.of(paths, others, room), *material]))

    def files(self) -> list[FileChange]:
        return sorted(
            (file for file in self._branch.written if not _is_account(file.path)),
            key=lambda file: (not is_source(file.path), is_test_code(file.path), posixpath.split(file.path)),
        )

    def _packed(self, files: Sequence[FileChange]) -> Iterator[list[Piece]]:
        part: list[Piece] = []
        for _, module in groupby(files, lambda file: posixpath.dirname(file.path)):
            pieces = list(self._pieces(list(module)))
            for unit in [pieces] if _tokens(pieces) <= self._size else [[piece] for piece in pieces]:
                if part and _tokens(part) + _tokens(unit) > self._size:
                    yield part
                    part = []
                part += unit
        if part:
            yield part

    def _pieces(self, files: Sequence[FileChange]) -> Iterator[Piece]:
        context = self._branch.context
        context.head.preload(file.path for file in files)
        context.merge_base.preload(file.old_path for file in files)
        for file in self._branch.each(files):
            try:
                yield from (Piece(file.path, one) for one in self._diff.show(file, self._size))
            except Withheld as reason:
                if file.is_file and is_source(file.path):
                    self.missed[file.path] = str(reason)
                else:
                    self.left_out.append(Unread(file.path, f"not sent to the model: {reason}"))


def _is_account(path: str) -> bool:
    """A task's contract and self-check are the author's account of the work, which would lead the review."""
    return ".task-manifest" in path.split("/") and not is_source(path)


def _tokens(pieces: Sequence[Piece]) -> int:
    return sum(piece.material.tokens for piece in pieces)
