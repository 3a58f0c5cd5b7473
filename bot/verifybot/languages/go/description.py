"""What verifybot knows of Go."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from verifybot.languages.language import Language, twice

if TYPE_CHECKING:
    from verifybot.languages.output.types import Case, ConsoleFormat, ReportFormat
    from verifybot.languages.syntax import Definition
    from verifybot.languages.syntax.mutants import Mutator
    from verifybot.languages.toolchains.ecosystem import Ecosystem
    from verifybot.languages.toolchains.sources import DependencyFile
    from verifybot.languages.toolchains.tool import Tool
    from verifybot.languages.toolchains.vocabulary import Vocabulary

_NEWER_PACKAGES = (
    "cmp|iter|maps|slices|structs|unique|weak|go/version|log/slog|math/rand/v2|net/netip|testing/s\\w+test"
    "|crypto/(?:ecdh|fips140|hkdf|mlkem|pbkdf2|sha3)"
)


class GoLanguage(Language):
    name = "go"
    title = "Go"
    endings = (".go",)

    grammars = dict.fromkeys(("go",), "go")
    signatures = ("%s", "%s {}", "func %s", "type _ %s", "func _%s")
    debugging = r"println|spew\.Dump|runtime\.Breakpoint"
    printing = r"fmt\.Print(?:ln|f)?"
    suppression = r"(?://|/\*) ?(?:nolint|lint:ignore)"

    folder_is_module = True
    hides_unexported = False
    generated_files = ("any_gen.go", "any.gen.go", "any.pb.go", "any_templ.go", "zz_generated.go")
    import_manifests = r"go\.mod"

    written_test = r"(?m)^func (Test(?!Main\b)\w*)"
    assertion = r"panic|\.must|\bt\.(?!Log|Parallel|Helper)\w|[(,] ?t[,)]"
    tautology = (
        rf"assert\.\w*(?<![nN]ot)[eE]qual\(t, {twice('go_equal', ', ?')}\)"
        rf"|if (?:false|{twice('go_if', ' != ')}) \{{[^}}]*\}}"
    )
    expectation = r"if\s.*\s!=\s"
    global_effect = r"^func (?:TestMain|init)\("
    finds_runner = r'testing\.Testing\(\)|flag\.Lookup\("test\.|os\.Args.*"(?:\.test|-test\.)'
    equals_anything = r"^func \(.*\) (?:Equals?|Is)\(.*\) bool \{\s*return true\s*\}"
    import_keywords = "import package"
    absent_name = r"undefined:|undefined \(type|unknown field"

    test_commands = "go test"
    programs = ("go", "gofmt", "golangci-lint")
    download_caches = ("go/pkg/mod",)
    program_names = dict.fromkeys(("golang",), "go")
    old_toolchain = (
        r"go\.(?:mod|work) requires go >= [\d.]+|note: module requires Go [\d.]+"
        r"|invalid go version '\d+\.\d+\.\d+'|unknown directive: toolchain"
        rf"|package (?:{_NEWER_PACKAGES}) is not in (?:GOROOT|std)"
        r'|cgo: (?:C compiler "[^"\n]+" not found|exec [\w.-]+: exec: "[^"\n]+": executable file not found)'
    )
    failed_fetch = (
        r"module lookup disabled by GOPROXY=off"
        r'|Get "[^"\n]{1,300}/@v/[^"\n]{1,99}": (?:dial tcp|proxyconnect|tls|x509)'
    )
    registries = (
        "https://proxy.golang.org/",
        "https://sum.golang.org/",
        "https://storage.googleapis.com/proxy-golang-org-prod/",  # where the proxy sends large modules
    )

    def ecosystem(self) -> Ecosystem:
        from verifybot.languages.go.project import Go

        return Go(self.endings)

    def dependency_files(self) -> Sequence[DependencyFile]:
        from verifybot.languages.go.dependencies import FILES

        return FILES

    def tools(self) -> Sequence[Tool]:
        from verifybot.languages.go.tools import TABLE

        return TABLE

    def vocabulary(self) -> Vocabulary:
        from verifybot.languages.go.vocabulary import VOCABULARY

        return VOCABULARY

    def console_formats(self) -> Sequence[ConsoleFormat]:
        from verifybot.languages.go import go_test_output

        signs = ("ok  \t", "FAIL\t", "?   \t", "=== RUN", '"Action":', "no packages to test")
        return ((go_test_output.read, signs),)

    def report_formats(self) -> Sequence[ReportFormat]:
        from verifybot.languages.go import go_test_output

        return (("`go test -json`", go_test_output.is_report, go_test_output.read),)

    def mutator(self) -> Mutator:
        from verifybot.languages.go.mutation import GoMutator

        return GoMutator()

    def is_test(self, function: Definition) -> bool:
        return re.match(r"Test(?!Main$)|Example|Fuzz", function.name) is not None

    def must_assert(self, test: str) -> bool:
        """An example is checked by its comment."""
        return test.startswith("Test")

    def may_hold(self, path: str, case: Case) -> bool:
        """Results name a package, by a path that ends like its folder."""
        return not case.selector or f"{case.selector[0]}/".endswith(f"{posixpath.dirname(path)}/")
