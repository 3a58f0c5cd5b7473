"""The fields that describe a language. Each language fills them in, in the `description.py` of its folder.

Every start loads all descriptions, so they hold text, and their methods import what they need when called.
Patterns are regexes, and an empty one stands for "no such thing in this language".
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from verifybot.languages.output.types import Case, ConsoleFormat, ReportFormat
    from verifybot.languages.syntax import Definition, Index
    from verifybot.languages.syntax.mutants import Mutator
    from verifybot.languages.toolchains.ecosystem import Ecosystem
    from verifybot.languages.toolchains.environment import Environment
    from verifybot.languages.toolchains.sources import DependencyFile
    from verifybot.languages.toolchains.tool import Tool
    from verifybot.languages.toolchains.vocabulary import Vocabulary

TRUTHY = r"""(?:True|true|[1-9]\d*|"[^"]+"|'[^']+'|not False|!false)"""
"""A pattern of constants that are true."""


def twice(group: str, between: str) -> str:
    """A pattern of one name or constant on both sides of `between`. `group` must be unique to its use."""
    return rf"""(?P<{group}>[\w.]+|"[^"]*"|'[^']*'){between}(?P={group})"""


class Language:
    """As it stands, it describes the files that are in no known language."""

    name = ""
    """Its folder in `languages/`."""
    title = ""
    endings: tuple[str, ...] = ()
    """Of its source files, with the dot."""

    # Syntax
    grammars: Mapping[str, str] = {}
    """ast-grep's grammar by file ending. With one, the folder has a `parser.py`."""
    signatures: tuple[str, ...] = ()
    """Ways to complete a lone signature into a file. With one, the folder has a `resolver.py`."""
    constructors: tuple[str, ...] = ()
    declaration_endings: tuple[str, ...] = ()
    """Of files that hold only types, where a function has no body."""
    exports_variables = True
    """Whether a public variable is so by choice, and not for want of a way to hide it."""
    hooks = ""
    """Names that a framework calls, so that no code needs to."""
    debugging = ""
    """Calls that only serve debugging."""
    logging = ""
    """Those of `debugging` that a script may mean."""
    printing = ""
    suppression = ""
    """The start of a marker that silences a linter or a type checker."""

    # Modules
    folder_is_module = False
    """Whether a folder's files are one module, which imports and test results name by the folder."""
    folder_modules: tuple[str, ...] = ()
    """The names, without an ending, of files that stand for their folder."""
    empty_files: tuple[str, ...] = ()
    """File names that do their job while empty."""
    hides_unexported = True
    """Whether no other file can use a name that is not exported."""
    nameless_import = ""
    """An import that reaches a module above without its name."""
    reached_from_below = False
    """Whether every module can be reached so, and not only one that stands for its folder."""
    local_imports_are_optional = False
    """Whether an import inside a function is how code uses a package that may be absent."""
    uses_packages_unimported = False
    """Whether code can name an outside package without importing it."""
    has_traits = False
    """Whether a new required member of an interface breaks those that implement it."""
    assets: tuple[str, ...] = ()
    """The endings of other files that its code imports."""
    generated_files: tuple[str, ...] = ()
    """Samples of the file names with which a build adds names to a module."""
    import_manifests = ""
    """The file names that decide what an import finds."""
    alias_manifests = ""
    """Those of them that give paths other names."""
    export_syntax = ""
    """Where a file may be a script that exports nothing: the ways to export that an outline misses."""

    # Tests
    written_test = ""
    """A test in a file's text. The last group that matches is its name."""
    title_placeholder = ""
    """Where calls declare the tests: what a runner fills in, in a title."""
    inline_tests = ""
    """The part of a source file that holds its own tests. These cannot be run apart from its code."""
    doctest = ""
    """An example in documentation that can be run as a test, with what it expects."""
    documented = ""
    """A definition or a module: its `name`, and its `doc`, which is empty at the place for one."""
    runs_doctests = False
    """Whether its runner runs the examples in source files unasked."""
    doctest_runners: tuple[str, ...] = ()
    """Words of which some file has one, if other examples are run."""
    test_set_up = ""
    """Paths of files that serve tests wherever they lie."""
    assertion = ""
    """What can fail a test, besides words such as `assert` and `expect`."""
    tautology = ""
    unreachable = ""
    """Code whose failure is swallowed."""
    expectation = ""
    """A line of a test, up to the value that it expects."""
    unexpected_pass = ""
    """What a runner says of a test that is marked as a known failure, and passed."""
    import_keywords = ""
    """The words of an import, or a package clause, that are no names. Spaces part them."""
    skip_marker = ""
    """What skips a test, besides the word `skip`."""
    focus = ""
    """What marks tests as the only ones to run."""
    global_effect = ""
    """What lets one test file alter what the others see."""
    absent_name = ""
    """In a test's failure: a name that it uses does not exist."""
    absent_file = ""
    """In a test's failure: a file or a module does not exist."""
    finds_runner = ""
    """Product code that asks whether a test runner is running it."""
    equals_anything = ""
    """The definition of an equality that always holds."""
    refuses_unknown_tests = False
    """Whether its runners refuse a whole call over one name that the file does not have."""

    # Tools
    test_commands = ""
    """Command lines that run tests, including those of runners that have no `Tool`."""
    check_settings = ""
    """The file names that may hold a test command or a coverage threshold."""
    settings_script = ""
    """The endings of files in which tools take their settings as code."""
    docs_settings = ""
    """The end of the path of a source file that only sets up the documentation's build."""
    dependency_manifests: tuple[str, ...] = ()
    """The file names that hold both tools' settings and dependencies."""
    programs: tuple[str, ...] = ()
    """Those that the sandbox shows, if the worker has them."""
    download_caches: tuple[str, ...] = ()
    """The folders in HOME where its tools keep what they download, and nothing that a build uses."""
    program_names: Mapping[str, str] = {}
    """By a name that people use for one of its tools, the program."""
    old_toolchain = ""
    """What a tool says when it is too old for the project, or lacks a part."""
    failed_fetch = ""
    """What a tool that fetches dependencies as it builds says when it cannot."""
    registries: tuple[str, ...] = ()
    """The public addresses that an install in the sandbox may reach."""

    def ecosystem(self) -> Ecosystem | None:
        """How its projects are found, installed and checked."""
        return None

    def environment(self) -> Environment | None:
        """How to hold the packages that a user has installed to the project's pins."""
        return None

    def tools(self) -> Sequence[Tool]:
        """Its test runners and linters, in order of preference."""
        return ()

    def dependency_files(self) -> Sequence[DependencyFile]:
        """Its manifests and lock files."""
        return ()

    def vocabulary(self) -> Vocabulary | None:
        """What its programs and actions do in a workflow."""
        return None

    def console_formats(self) -> Sequence[ConsoleFormat]:
        return ()

    def without_captured_output(self, text: str) -> str:
        """Console output, less what its runners echo from within tests, which may look like results."""
        return text

    def report_formats(self) -> Sequence[ReportFormat]:
        return ()

    def mutator(self) -> Mutator | None:
        """The faults that can be put into its code, and how to try them."""
        return None

    def is_test(self, function: Definition) -> bool:
        return False

    def must_assert(self, test: str) -> bool:
        """Whether a test of this name can only fail by what its body does."""
        return True

    def may_hold(self, path: str, case: Case) -> bool:
        """Whether a result that names no file may come from this one."""
        return True

    def effective_definitions(self, index: Index, path: str, named: list[Definition]) -> list[Definition]:
        """Of a file's definitions of one name, those that an importer gets."""
        return named

    def syntax_fault(self, index: Index, path: str) -> str:
        """An error that the outline's parser forgives."""
        return ""

    def global_names(self) -> GlobalNames | None:
        return None


class GlobalNames:
    """How a file may use a bare name that it neither defines nor imports."""

    def expects(self, text: str, name: str) -> bool:
        """Whether a file says that the name comes from outside."""
        raise NotImplementedError

    def provides(self, index: Index, path: str, name: str) -> bool:
        """Whether a file gives the name to all others."""
        raise NotImplementedError
