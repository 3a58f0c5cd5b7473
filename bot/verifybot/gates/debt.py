"""Tells new lint errors from those that the base has too, by where they live and not by their wording.

An old error is followed through the diff: on its unchanged line, within its enclosing definition, or with
code that moved. Every step is a look-up by key, so the time is linear in the number of errors.
"""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from verifybot.core.git.patch import by_path, follow_line, hunks
from verifybot.core.git.tree import Tree
from verifybot.languages.output.types import Diagnostic
from verifybot.languages.syntax import Definition, Index, is_code

_MOST_COMPARED = 20
_SHARED_WORDS = 0.6
"""An edited line is still the same line if the shorter form shares this much with the other."""


@dataclass(frozen=True, eq=False)
class Placed:
    diagnostic: Diagnostic
    path: str
    """Its file's name after the change."""
    line: int
    """Its line after the change; 0 if the change wrote or removed that line, or it has none."""
    hunk: int | None
    """Which of the file's edits it is in."""
    text: str
    neighbours: tuple[str, str]
    home: str | None
    """The enclosing definition; empty for the top level of a file, and None in a file with no outline."""
    moved: bool
    """The other side's file has no such definition."""

    @cached_property
    def rule(self) -> Hashable:
        """A tool that names no rule is known only by what it says."""
        return self.diagnostic.code or self.said, self.diagnostic.is_error

    @cached_property
    def said(self) -> frozenset[str]:
        return _words(re.sub(r"\b\d+\b", "", self.diagnostic.message))

    @cached_property
    def words(self) -> frozenset[str]:
        return _words(self.text)

    @cached_property
    def source(self) -> str:
        return _squeezed(self.text)


class Debt:
    """Compares the errors of two trees."""

    def __init__(self, base: Tree, head: Tree, renames: Mapping[str, str]) -> None:
        self._head = Index(head)
        self._base = self._head.at(base)
        self._renames, self._old_names = renames, {new: old for old, new in renames.items()}
        self._hunks = by_path(hunks(head.repo, base.commit, head.commit))

    def now(self, diagnostics: Sequence[Diagnostic]) -> list[Placed]:
        return self._place(diagnostics, old=False)

    def before(self, diagnostics: Sequence[Diagnostic]) -> list[Placed]:
        return self._place(diagnostics, old=True)

    def _place(self, diagnostics: Sequence[Diagnostic], *, old: bool) -> list[Placed]:
        files: defaultdict[str, list[Diagnostic]] = defaultdict(list)
        for each in diagnostics:
            files[each.path or ""].append(each)
        (self._base if old else self._head).tree.preload(filter(None, files))
        return [placed for path, found in files.items() for placed in self._in_file(path, found, old)]

    def _in_file(self, path: str, found: list[Diagnostic], old: bool) -> Iterable[Placed]:
        own, other = (self._base, self._head) if old else (self._head, self._base)
        other_path = (self._renames if old else self._old_names).get(path, path)
        new_path = other_path if old else path
        edits = self._hunks.get(new_path, [])
        lines = own.tree.text(path).split("\n") if path else []
        homes = _homes(_definitions(own, path), len(lines)) if edits else None
        remaining = {name for name, _ in _definitions(other, other_path) or ()} if homes else set()
        for each in found:
            at = each.line if each.line and each.line <= len(lines) else 0
            across, hunk = follow_line(edits, at, old=old) if at else (each.line, None)
            line = at if at and not old and hunk is None else across or 0
            home = homes[at] if homes else None
            text = lines[at - 1][:500] if at else ""
            moved = bool(home) and home not in remaining
            yield Placed(each, new_path, line, hunk, text, _neighbours(lines, at), home, moved)


def match(now: Iterable[Placed], before: Iterable[Placed]) -> dict[Placed, Placed]:
    """For each error that is old, its counterpart on the base. Each of those accounts for one."""
    pairs: dict[Placed, Placed] = {}
    left, old = list(now), list(before)
    for key, fits in _STEPS:
        waiting: defaultdict[Hashable, deque[Placed]] = defaultdict(deque)
        for each in old:
            waiting[key(each), each.rule].append(each)
        for each in left:
            group = waiting[key(each), each.rule] if key(each) else deque()
            if found := next((one for one in islice(group, _MOST_COMPARED) if fits(each, one)), None):
                group.remove(found)
                pairs[each] = found
        left, old = [each for each in left if each not in pairs], [e for g in waiting.values() for e in g]
    return pairs


def _always(now: Placed, before: Placed) -> bool:
    return True


def _is_edit(now: Placed, before: Placed) -> bool:
    """The same line, edited, whose error is not about something that the edit brought."""
    shared = len(now.words & before.words) >= _SHARED_WORDS * min(len(now.words), len(before.words))
    renamed = now.moved and now.home and now.home.rpartition(".")[2]
    return shared and not ((now.said - before.said) & (now.words - before.words)) - {renamed}


def _untouched(each: Placed) -> bool:
    return each.hunk is None


_STEPS: tuple[tuple[Callable[[Placed], Hashable], Callable[[Placed, Placed], bool]], ...] = (
    # On a line that the change left alone. Without a line, the wording is all that there is.
    (lambda e: _untouched(e) and (e.path, e.line, e.diagnostic.column, e.said), _always),
    (lambda e: _untouched(e) and e.line and (e.path, e.line, e.diagnostic.column), _always),
    # On the same code within its definition, or in a definition that was renamed or went to another file.
    (lambda e: e.source and e.home is not None and (e.moved or (e.path, e.home), e.source, e.said), _always),
    (lambda e: e.source and e.home is not None and (e.moved or (e.path, e.home), e.source), _always),
    # In lines outside any definition that moved together.
    (lambda e: not e.home and e.source and e.neighbours[0] and (e.neighbours[0], e.source), _always),
    (lambda e: not e.home and e.source and e.neighbours[1] and (e.neighbours[1], e.source), _always),
    # On a line that was edited where it stands.
    (lambda e: not _untouched(e) and (e.path, e.hunk, e.moved or e.home, e.said), _is_edit),
    (lambda e: not _untouched(e) and (e.path, e.hunk, e.moved or e.home), _is_edit),
)
"""The key by which errors of one rule are paired, surest first, and a test of each pair. No key, no pair."""


def _definitions(index: Index, path: str) -> list[tuple[str, Definition]] | None:
    """A file's functions and types by their full names, outer ones first; None if it has no outline."""
    outline = index.outline(path) if is_code(path) else None
    if outline is None:
        return None
    return [
        (".".join(filter(None, [*(outer.name for outer in around), each.owner, each.name])), each)
        for around, each in outline.walk()
        if each.kind not in ("variable", "group") or each.parameters is not None
    ]


def _homes(definitions: list[tuple[str, Definition]] | None, length: int) -> list[str] | None:
    """By line, the name of the innermost definition."""
    if definitions is None:
        return None
    homes = [""] * (length + 1)
    for name, definition in definitions:
        for line in range(definition.line, min(definition.end_line, length) + 1):
            homes[line] = name
    return homes


def _neighbours(lines: Sequence[str], at: int) -> tuple[str, str]:
    """The nearest lines above and below that are not blank."""
    above, below = reversed(lines[max(0, at - 4) : max(0, at - 1)]), lines[at : at + 3]
    first, second = (_squeezed(next((t for t in side if t.strip()), "")[:500]) for side in (above, below))
    return first, second


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text))
