"""Finds the test definitions in the changed files, before and after, and matches results to them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import SequenceMatcher
from fnmatch import fnmatchcase
from functools import cached_property
from glob import escape

from verifybot.gates.proof.sides import Sides
from verifybot.gates.test.source import first_line, written_name
from verifybot.languages.output.types import Case
from verifybot.languages.syntax import Definition, Index, Outline, is_code
from verifybot.languages.syntax.tokens import tokens, undocumented
from verifybot.languages.table import language_of

_ALIKE = 0.8
_MOST_COMPARED = 50


@dataclass(frozen=True)
class Written:
    path: str
    owners: tuple[str, ...]
    """The classes or groups around it."""
    name: str
    line: int
    text: str
    """With its decorators, and without comments or a docstring."""
    titles: tuple[str, ...] = ()
    """Where a call declares it: globs for the titles of its groups, and for its own."""

    @property
    def lines(self) -> range:
        return range(self.line, self.line + self.text.count("\n") + 1)

    @cached_property
    def body(self) -> list[str]:
        """Its tokens, whatever it is called."""
        return tokens(self.path, self.text.replace(self.name, "_", 1))


class Tests:
    """Those of one tree."""

    def __init__(self, index: Index, paths: Iterable[str]) -> None:
        self.index = index
        self.paths = [path for path in paths if path in index.tree and is_code(path)]
        if self.paths:
            index.preload(self.paths)
        self.all = [test for path in self.paths for test in self._read(path)]
        self._named: dict[str, list[Written]] = {}
        for test in self.all:
            self._named.setdefault(test.name, []).append(test)

    def named(self, name: str) -> list[Written]:
        return self._named.get(name, [])

    def of(self, case: Case) -> Written | None:
        """None if it is in no changed file. Of two with one name, the later one is what runs."""
        name = written_name(case)
        found = [test for test in self.named(name) if _may_hold(test.path, case)]
        if not found and case.path and case.line:  # a title that is made at run time
            found = [test for test in self.all if test.path == case.path and case.line in test.lines]
        elif not found:
            fitting = [test for test in self._made_at_run_time if _fits(test, case)]
            found = [test for test in fitting if _is_telling(test.titles[-1])] or fitting
        words = set(re.split(r"::| > ", case.id)) | set(case.id.split("."))
        return max(
            reversed(found), key=lambda t: sum(1 if o in words else -0.1 for o in t.owners), default=None
        )

    @cached_property
    def _made_at_run_time(self) -> list[Written]:
        return [test for test in self.all if test.titles and test.titles[-1] != escape(test.name)]

    def like(self, test: Written, path: str) -> Written | None:
        """The same test in this tree, where its file is `path`."""
        found = [each for each in self.named(test.name) if (each.path, each.owners) == (path, test.owners)]
        if len(found) < 2 or test.text in (each.text for each in found):
            return max(found, key=lambda each: each.text == test.text, default=None)
        # Titles that are made at run time may be written alike.
        return max(
            found[::-1][:_MOST_COMPARED], key=lambda each: _likeness(test.body, each.body), default=None
        )

    def _read(self, path: str) -> list[Written]:
        outline = self.index.outline(path) or Outline()
        lines = undocumented(path, self.index.tree.text(path)).split("\n")
        groups = [d for d in outline.definitions if d.kind == "group"]
        tests = []
        for around, found in outline.walk():
            if _is_test(path, found):
                outer = [*around, *(group for group in groups if group.line <= found.line <= group.end_line)]
                start = first_line(lines, found.line, len(found.decorators))
                text = "\n".join(lines[start - 1 : found.end_line])
                titles = tuple(_glob(path, each) for each in (*outer, found) if found.kind == "test")
                owners = tuple(each.name for each in outer)
                tests.append(Written(path, owners, found.name, start, text, titles))
        return tests


class Edited:
    """The tests of the changed files, on both sides."""

    def __init__(self, sides: Sides) -> None:
        index = Index(sides.head, sides.context.host.store)
        paths = [*sides.tests, *sides.inline]
        self.new, self.old = Tests(index, paths), Tests(index.at(sides.base), paths)
        self.renames = sides.context.change.renames()
        kept = {self.new.like(test, self.renames.get(test.path, test.path)) for test in self.old.all}
        self.added = [test for test in self.new.all if test not in kept]
        self._old_bodies = {(test.name, tuple(test.body)) for test in self.old.all}

    def is_new_or_changed(self, test: Written) -> bool:
        return (test.name, tuple(test.body)) not in self._old_bodies

    @cached_property
    def rewritten(self) -> list[Written]:
        """The old tests that were deleted, or whose body changed."""
        return [old for old in self.old.all if (new := self.successor(old)) is None or new.body != old.body]

    def successor(self, old: Written) -> Written | None:
        """What became of a test: it stayed, moved, or got another name."""
        if same := self.new.like(old, self.renames.get(old.path, old.path)):
            return same
        body = old.body
        namesakes = [test for test in self.added if test.name == old.name]
        beside = [test for test in self.added if test.path == self.renames.get(old.path, old.path)]
        for tests in (namesakes,) if namesakes else (beside, self.added):
            if twins := [test for test in tests if test.body == body][:_MOST_COMPARED]:
                return max(twins, key=lambda test: _likeness(_title(old), _title(test)))
        near = namesakes or beside
        scored = [(_likeness(body, test.body), test) for test in near[:_MOST_COMPARED]]
        score, best = max(scored, key=lambda pair: pair[0], default=(0, None))
        return best if namesakes or score >= _ALIKE else None


def titles_of(case: Case) -> tuple[str, ...]:
    return case.selector[1:] or tuple(case.id.split(" > "))


def _glob(path: str, declared: Definition) -> str:
    parts = re.split(language_of(path).title_placeholder, declared.name.strip("`"))
    return "*" if declared.opaque else "*".join(map(escape, parts))


def _is_telling(glob: str) -> bool:
    return bool(glob.replace("*", "").strip())


def _fits(test: Written, case: Case) -> bool:
    """A title that could be anything only fits inside the same groups."""
    if not _may_hold(test.path, case):
        return False
    if _is_telling(test.titles[-1]):
        return fnmatchcase(written_name(case), test.titles[-1])
    titles = titles_of(case)
    return len(titles) == len(test.titles) and all(map(fnmatchcase, titles, test.titles))


def _title(test: Written) -> list[str]:
    return re.split(r"[\W_]+", " ".join([test.path, *test.owners, test.name]))


def _likeness(one: list[str], other: list[str]) -> float:
    """Of names and values only: in punctuation, all short tests are alike."""
    first, second = ([token for token in body if re.search(r"\w", token)] for body in (one, other))
    return SequenceMatcher(None, first, second).ratio()


def _may_hold(path: str, case: Case) -> bool:
    if (language := language_of(path)).folder_is_module:
        return bool(case.selector) and language.may_hold(path, case)
    return case.path in (None, path)


def _is_test(path: str, found: Definition) -> bool:
    return language_of(path).is_test(found) if found.kind == "function" else found.kind == "test"
