"""Tells new diagnostics from old debt that was moved, renamed or touched."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from verifybot.git.tree import Tree
from verifybot.results.types import Diagnostic

_ALIKE = 0.7
_MOST_COMPARED = 200


class Placed(NamedTuple):
    diagnostic: Diagnostic
    path: str | None
    """Its file's name on the head."""
    source: str
    """The line that it points at, without white space."""

    @property
    def identity(self) -> tuple[str, str]:
        """Its rule and message, free of line numbers."""
        return self.diagnostic.code, re.sub(r"(?i)(lines? |:)\d+", r"\1N", self.diagnostic.message)


def place(diagnostics: Sequence[Diagnostic], tree: Tree, renames: Mapping[str, str]) -> list[Placed]:
    paths = {diagnostic.path for diagnostic in diagnostics if diagnostic.path and diagnostic.line}
    tree.preload(paths)
    lines = {path: tree.text(path).split("\n") for path in paths}

    def source(diagnostic: Diagnostic) -> str:
        found = lines.get(diagnostic.path or "", [])[(diagnostic.line or 0) - 1 : diagnostic.line or 0]
        return "".join("".join(found)[:500].split())

    return [Placed(each, renames.get(each.path or "", each.path), source(each)) for each in diagnostics]


def new_ones(
    now: Iterable[Placed],
    before: Iterable[Placed],
    renamed: Iterable[str],
    is_added: Callable[[Placed], bool],
) -> list[Placed]:
    """Each old diagnostic excuses at most one. Among equals, the one on an added line is the new one."""
    left, old = sorted(now, key=is_added), list(before)
    moved_files = set(renamed)
    left, old = _pair_off(left, old, lambda each: (each.path, each.identity, each.source))
    # Code that moved to another file.
    left, old = _pair_off(left, old, lambda each: (each.identity, each.source or each.path))
    # A renamed file's messages may name its module.
    left, old = _pair_off(
        left, old, lambda e: (e.path, e.identity[0], e.source) if e.path in moved_files else id(e)
    )
    left, old = _pair_off(
        left, old, lambda e: (e.path, e.identity[0], re.sub(r"\d+", "N", e.identity[1])), _edited
    )
    return sorted(left, key=lambda each: (each.path or "", each.diagnostic.line or 0))


def _edited(now: Placed, before: Placed) -> bool:
    return SequenceMatcher(None, now.source, before.source).ratio() >= _ALIKE


def _pair_off(
    now: list[Placed],
    before: list[Placed],
    key: Callable[[Placed], Hashable],
    fits: Callable[[Placed, Placed], bool] = lambda now, before: True,
) -> tuple[list[Placed], list[Placed]]:
    """What remains on each side."""
    waiting: defaultdict[Hashable, list[Placed]] = defaultdict(list)
    for each in before:
        waiting[key(each)].append(each)
    left = []
    for each in now:
        group = waiting.get(key(each), [])
        nearest = range(len(group) - 1, max(-1, len(group) - 1 - _MOST_COMPARED), -1)
        match = next((index for index in nearest if fits(each, group[index])), None)
        if match is None:
            left.append(each)
        else:
            del group[match]
    return left, [each for group in waiting.values() for each in group]
