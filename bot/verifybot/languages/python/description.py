"""What verifybot knows of Python."""

from __future__ import annotations

from collections.abc import Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING

from verifybot.languages.language import TRUTHY, Language, twice

if TYPE_CHECKING:
    from verifybot.languages.output.types import ConsoleFormat
    from verifybot.languages.syntax import Definition, Index
    from verifybot.languages.syntax.mutants import Mutator
    from verifybot.languages.toolchains.ecosystem import Ecosystem
    from verifybot.languages.toolchains.environment import Environment
    from verifybot.languages.toolchains.sources import DependencyFile
    from verifybot.languages.toolchains.tool import Tool
    from verifybot.languages.toolchains.vocabulary import Vocabulary


class PythonLanguage(Language):
    name = "python"
    title = "Python"
    endings = (".py", ".pyi")

    grammars = dict.fromkeys(("py", "pyi"), "python")
    signatures = ("%s", "%s: ...", "def %s: ...", "def _%s: ...")
    constructors = ("__init__",)
    declaration_endings = (".pyi",)
    exports_variables = False
    hooks = r"pytest_\w+|Command|Migration"
    debugging = r"breakpoint|(?:i?pdb|pudb)\.set_trace"
    printing = "print"
    suppression = r"# ?(?:(?:ruff: |flake8: )?noqa|(?:type|pyright|mypy): ?ignore|pylint: ?disable)"

    folder_modules = ("__init__",)
    empty_files = ("__init__.py", "py.typed")
    hides_unexported = False
    nameless_import = r"(?m:^)\s*from \.+ import"
    local_imports_are_optional = True
    import_manifests = r"pyproject\.toml|setup\.(?:py|cfg)|requirements[^/]*\.txt"

    written_test = r"(?m)^[ \t]*(?:async )?def (test\w*)"
    doctest = r"""(?m)^[ \t]*+>>> (?:(?!\"{3}|'{3}|```).|\n(?![ \t]*+$))*+"""
    documented = (
        r"(?m)(?:\A|^[ \t]*+(?:async )?(?:def|class) (?P<name>\w++)"
        r"(?:.*+\n(?![ \t]*+(?:async def|def|class) )){0,200}?[^#\n]*:[ \t]*+(?:#.*)?\n)(?:\s|#.*)*+"
        r"""(?P<doc>(?:[rRuU]?(?P<quotes>\"{3}|'{3})(?s:.*?)(?P=quotes))?)"""
    )
    doctest_runners = ("doctest", "sybil")
    assertion = "warns|deprecated_call"
    tautology = (
        rf"\bassert (?:{TRUTHY}|{twice('py_is', ' (?:==|is) ')}|.* or True)(?= *(?:,|$))"
        rf"|assertTrue\({TRUTHY}\)|assertFalse\(False\)|assert(?:Equal|Is)\({twice('py_equal', ', ?')}\)"
    )
    unreachable = (
        r"^(?P<py_try>[ \t]+)try:\n(?:(?P=py_try)[ \t].*\n|\n)++"
        r"(?P=py_try)except(?: (?:AssertionError|(?:Base)?Exception)(?: as \w+)?)?:\s+pass\b"
    )
    expectation = r"assert\s.*\s(?:==|is)\s(?!not\b)|.*assertEqual\(.*\),\s"
    unexpected_pass = r"\[XPASS\(strict\)\]|Unexpected success|It passed, but is marked"
    import_keywords = "import from as"
    global_effect = r"sys\.modules|\.start\(\)|(?<![.\w])setattr\(|\bbuiltins\b"
    absent_name = (
        "cannot import name|No module named|has no attribute|unexpected keyword argument|is not defined"
        "|does not have the attribute"
    )
    absent_file = "FileNotFound|No module named"
    finds_runner = (
        r"PYTEST_(?:CURRENT_TEST|VERSION|XDIST)|_called_from_test"
        r"""|["']_?(?:pytest|unittest)["'].*\bsys\.(?:modules|argv)|sys\.(?:modules|argv).*["']_?(?:pytest|unittest)"""
        r"""|(?:inspect\.\w*(?:stack|frame)|_getframe|extract_stack)(?:.*\n){0,3}.*["'](?:py)?test(?:_\w*)?["']"""
        r"""|["'](?:py)?test(?:_\w*)?["'].*(?:inspect\.\w*(?:stack|frame)|_getframe|extract_stack)"""
    )
    equals_anything = (
        r"def __eq__\(.*:\s+return (?:True|.* or True) *$|def __ne__\(.*:\s+return False *$"
        r"""|__eq__["']? ?[=:] ?lambda [^:]*: True|return (?:(?:unittest\.)?mock\.ANY\b)"""
    )
    refuses_unknown_tests = True

    test_commands = "pytest|unittest|tox"
    check_settings = r"pyproject\.toml|setup\.cfg|(?:tox|pytest)\.ini|\.coveragerc"
    docs_settings = r"/conf\.py"
    dependency_manifests = ("pyproject.toml", "setup.cfg")
    programs = ("python3", "python", "uv", "uvx", "poetry", "pdm", "pipenv", "hatch", "tox")
    download_caches = (
        ".cache/pip/http*",
        ".cache/uv/wheels-v*",
        ".cache/uv/archive-v*",
        ".cache/uv/simple-v*",
        ".cache/pypoetry/cache",
    )
    program_names = MappingProxyType({"python": "python3", "pip": "pip3"})
    old_toolchain = r"No interpreter found for Python [^ \n]+|requires a different Python: [^\n]+"
    registries = ("https://pypi.org/", "https://files.pythonhosted.org/")

    def ecosystem(self) -> Ecosystem:
        from verifybot.languages.python.project import Python

        return Python(self.endings)

    def dependency_files(self) -> Sequence[DependencyFile]:
        from verifybot.languages.python.dependencies import FILES

        return FILES

    def environment(self) -> Environment:
        from verifybot.languages.python.environment import PythonEnvironment

        return PythonEnvironment()

    def tools(self) -> Sequence[Tool]:
        from verifybot.languages.python.tools import TABLE

        return TABLE

    def vocabulary(self) -> Vocabulary:
        from verifybot.languages.python.vocabulary import VOCABULARY

        return VOCABULARY

    def console_formats(self) -> Sequence[ConsoleFormat]:
        from verifybot.languages.python import pytest_output, unittest_output

        return (
            (pytest_output.read, (" in ", "test session starts", "short test summary", "conftest")),
            (unittest_output.read, ("Ran ", " ... ")),
        )

    def without_captured_output(self, text: str) -> str:
        from verifybot.languages.python.pytest_output import without_captured_output

        return without_captured_output(text)

    def mutator(self) -> Mutator:
        from verifybot.languages.python.mutation import PythonMutator

        return PythonMutator()

    def is_test(self, function: Definition) -> bool:
        return function.name.startswith("test") and not any("fixture" in name for name in function.decorators)

    def effective_definitions(self, index: Index, path: str, named: list[Definition]) -> list[Definition]:
        from verifybot.languages.python.definitions import effective_definitions

        return effective_definitions(index, path, named)

    def syntax_fault(self, index: Index, path: str) -> str:
        from verifybot.languages.python.definitions import indentation_fault

        return indentation_fault(index, path)
