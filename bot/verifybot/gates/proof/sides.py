"""Splits the changed files into test code and product code."""

import posixpath
import re
from fnmatch import fnmatchcase
from functools import cached_property

from verifybot.core.change import FileChange
from verifybot.core.git.compose import mixed, with_files
from verifybot.core.git.tree import Tree
from verifybot.core.text.paths import is_generated, is_source, is_test_code, is_test_file, is_vendored
from verifybot.gates.context import Context
from verifybot.gates.proof.doctests import DocEdit, edited_doctests, with_old_doctests
from verifybot.languages.syntax import Index
from verifybot.languages.syntax.stubs import is_for_tests
from verifybot.languages.syntax.tokens import same_program
from verifybot.languages.table import all_names, any_pattern, language_of
from verifybot.languages.toolchains.folder import Folder
from verifybot.languages.toolchains.resolve import resolve
from verifybot.languages.toolchains.settings import decisive
from verifybot.languages.toolchains.tool import SettingsSource
from verifybot.languages.toolchains.tools import TOOLS

_DOCS = r"""(?xi) \.(?:md|mdx|markdown|rst|adoc)$ | (?:^|/)docs?/
  | (?:^|/)(?:readme|licen[sc]e|changelog|changes|authors|notice|news|history)(?:\.txt)?$"""
_TEXT = r"(?i)\.(?:md|markdown|rst|txt|doctest)$"
_DOCS_CODE = rf"docs?/|.*(?:{any_pattern(lambda each: each.docs_settings)}|\.config\.\w+)$"
_PROSE_AMONG_TESTS = r"(?i)(?:^|/)(?:readme[^/]*|specs?/.*\.md)$"
_SET_UP = any_pattern(lambda each: each.test_set_up) + r"|\.snap$"
_HELPERS = r"""(?xi) (?:^|/) test[-_]?(?:utils?|helpers?|support|fixtures|data) (?:/|\.\w+$)
  | (?:^|/) __fixtures__/ | ^fixtures/ | \.(?:golden|ambr|snapshot)$"""
_MANIFESTS = all_names(lambda each: each.dependency_manifests)


def is_docs(path: str) -> bool:
    """Below the root, a folder called docs may well be a part of the application."""
    is_code = is_source(path) and not re.match(_DOCS_CODE, path)
    return re.search(_DOCS, path) is not None and not is_code


def serves_tests(path: str) -> bool:
    if is_vendored(path) or re.search(_PROSE_AMONG_TESTS, path):
        return False
    return is_test_code(path) or any(re.search(pattern, path) for pattern in (_SET_UP, _HELPERS))


def _lines_for_tests(index: Index, path: str) -> tuple[list[str], set[int]]:
    """A file's lines, and the numbers of those that only tests need, attributes included."""
    lines, outline, numbers = index.tree.text(path).split("\n"), index.outline(path), set[int]()
    for found in outline.definitions if outline else ():
        if is_for_tests((), found):
            start = found.line
            while start > 1 and lines[start - 2].lstrip().startswith("#["):
                start -= 1
            numbers.update(range(start, found.end_line + 1))
    return lines, numbers


class Sides:
    def __init__(self, context: Context) -> None:
        self.context, self.base, self.head = context, context.merge_base, context.head
        paths = [path for path in context.change.paths() if serves_tests(path)]
        self.tests = [path for path in paths if is_test_file(path) and "__snapshots__/" not in path]
        self.support = sorted(set(paths).difference(self.tests))
        """Helpers, fixtures and snapshots."""

    @cached_property
    def settings(self) -> list[str]:
        """The changed files that say which tests run, and how."""
        places = [place for tool in TOOLS.values() if tool.gate == "test" for place in tool.settings]
        others = {path for path in self.context.change.paths() if not serves_tests(path)}
        edited = {
            path
            for place in places
            for path in others
            if fnmatchcase(path.rpartition("/")[2], place.file) and self._differs(path, place)
        }
        for check in self.context.plan.checks_for("test"):
            old, new = (
                resolve(check.command, Folder(t, check.cwd)).definitions for t in (self.base, self.head)
            )
            edited |= {key[0] for key in old | new if old.get(key) != new.get(key)} & others
        return sorted(edited)

    def _differs(self, path: str, place: SettingsSource) -> bool:
        # A manifest that has no section for the tool holds the dependencies too.
        is_manifest = not place.section and place.file in _MANIFESTS
        place = place._replace(matters=".*") if place.declares and not is_manifest else place
        return decisive(path, self.base.text(path), place) != decisive(path, self.head.text(path), place)

    @cached_property
    def inline(self) -> list[str]:
        """Source files whose own tests changed."""
        files = [file for file in self.code if language_of(file.path).inline_tests]
        self._preload(files)
        return [
            file.path
            for file in files
            if re.findall(language_of(file.path).inline_tests, self.base.text(file.old_path))
            != re.findall(language_of(file.path).inline_tests, self.head.text(file.path))
        ]

    @cached_property
    def doctests(self) -> list[DocEdit]:
        files = [file for file in self.context.change.files if not any(map(serves_tests, file.paths))]
        sources = [file for file in files if is_source(file.path) and language_of(file.path).doctest]
        documents = [file for file in files if re.search(_TEXT, file.path)]
        self._preload([*sources, *documents])
        return edited_doctests(self.base, self.head, sources, documents)

    @property
    def touches_tests(self) -> bool:
        return bool(self.tests or self.support or self.settings or self.inline or self.doctests)

    @cached_property
    def gains_focus(self) -> bool:
        """Whether the change marks tests as the only ones to run."""
        return any(
            len(re.findall(focus, self.head.text(path))) > len(re.findall(focus, self.base.text(path)))
            for path in (*self.tests, *self.support)
            if (focus := language_of(path).focus)
        )

    @cached_property
    def code(self) -> list[FileChange]:
        """The changed source files of the product."""
        return [
            file
            for file in self.context.change.files
            if is_source(file.path) and not (serves_tests(file.path) or is_docs(file.path))
            if not is_generated(file.path) and file.path not in self.settings
        ]

    @cached_property
    def changes_code(self) -> bool:
        return not all(map(self.only_comments, self.code))

    def only_comments(self, file: FileChange) -> bool:
        old, new = self.base.text(file.old_path), self.head.text(file.path)
        return is_source(file.path) and file.path == file.old_path and same_program(file.path, old, new)

    @cached_property
    def words(self) -> tuple[set[str], set[str]]:
        """Those of the changed product files and their paths, before and after."""
        self._preload(self.code)
        old = " ".join(f"{f.old_path} {self.base.text(f.old_path)}" for f in self.code if f.old_blob)
        new = " ".join(f"{f.path} {self.head.text(f.path)}" for f in self.code if f.blob)
        before, after = (set(re.findall(r"[A-Za-z_$][\w$]*", text)) for text in (old, new))
        return before, after

    def _preload(self, files: list[FileChange]) -> None:
        if files:
            self.base.preload(file.old_path for file in files)
            self.head.preload(file.path for file in files)

    @cached_property
    def new_tests_on_old_code(self) -> Tree:
        return mixed(self.base, self.head, self._swapped)

    @cached_property
    def old_tests_on_new_code(self) -> Tree:
        tree = with_old_doctests(mixed(self.head, self.base, self._swapped), self.doctests, self.base)
        files = [file for file in self.code if file.path in self.inline and file.old_blob and file.blob]
        spliced = {file.path: (file.mode, self._with_old_tests(tree, file).encode()) for file in files}
        tree = with_files(tree, spliced) if spliced else tree
        return next((known for known in (self.base, self.head) if known.id == tree.id), tree)

    def _with_old_tests(self, tree: Tree, file: FileChange) -> str:
        """A source file that holds tests, with the base's in the place of its own."""
        index = Index(tree, self.context.host.store)
        new, own = _lines_for_tests(index, file.path)
        old, theirs = _lines_for_tests(index.at(self.base), file.old_path)
        kept = [line for number, line in enumerate(new, 1) if number not in own]
        return "\n".join([*kept, *(old[number - 1] for number in sorted(theirs)), ""])

    @cached_property
    def _swapped(self) -> list[str]:
        """A manifest stays with its code if it changes the dependencies too."""
        paths = [*self.tests, *self.support]
        paths += [
            old for old, new in self.context.change.renames().items() if new in paths and not is_source(new)
        ]
        if not self.settings:
            return paths
        installs = self.context.runs.sites.installs
        old, new = ({install.cwd: install.inputs for install in installs(t)} for t in (self.base, self.head))
        return paths + [p for p in self.settings if old == new or posixpath.basename(p) not in _MANIFESTS]
