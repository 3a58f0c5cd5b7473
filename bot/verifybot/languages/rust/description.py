"""What verifybot knows of Rust."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from verifybot.languages.language import TRUTHY, Language, twice

if TYPE_CHECKING:
    from verifybot.languages.output.types import ConsoleFormat
    from verifybot.languages.syntax import Definition
    from verifybot.languages.toolchains.ecosystem import Ecosystem
    from verifybot.languages.toolchains.sources import DependencyFile
    from verifybot.languages.toolchains.tool import Tool
    from verifybot.languages.toolchains.vocabulary import Vocabulary


class RustLanguage(Language):
    name = "rust"
    title = "Rust"
    endings = (".rs",)

    grammars = dict.fromkeys(("rs",), "rust")
    signatures = ("%s", "%s {}", "%s;", "fn %s {}", "fn _%s {}")
    debugging = "dbg!"
    printing = "e?println!"
    suppression = r"#!?\[allow\("

    folder_modules = ("mod",)
    hides_unexported = False
    nameless_import = r"\b(?:super|crate)::"
    reached_from_below = True
    uses_packages_unimported = True
    has_traits = True
    import_manifests = r"Cargo\.toml"

    written_test = r"#\[(?:\w+::)?test\b[^{]{0,300}?fn (\w+)"
    import_keywords = "use as self super crate"
    absent_name = r"cannot find \w+ `|unresolved import|no (?:method|field) (?:named )?`"
    inline_tests = r"(?s)#\[(?:cfg\([^\]]*\btest\b|(?:\w+::)?test\b).*"
    doctest = r"```(?s:.*?)```"
    documented = (
        r"(?m)^[ \t]*+(?P<doc>(?://!.*+(?:\n[ \t]*+//!.*+)*+|///.*+(?:\n[ \t]*+///.*+)*+"
        r"|(?=(?:pub\b.*?)?\b(?:fn|struct|enum|trait|mod|type) )))"
        r"(?:(?!\n[ \t]*+//!)\s*+(?:#\[[^\]]{0,1000}+\]\s*+)*+"
        r"[\w(): ]*?\b(?:fn|struct|enum|trait|mod|type|macro_rules!) (?P<name>\w+))?"
    )
    runs_doctests = True
    doctest_runners = ("include_str!",)
    assertion = r"panic|unwrap|\?;"
    tautology = rf"assert!\({TRUTHY}\)|assert_eq!\({twice('rs_equal', ', ?')}\)"
    skip_marker = r"#\[ignore"

    test_commands = "cargo test"
    dependency_manifests = ("Cargo.toml",)
    programs = ("cargo",)
    download_caches = (".cargo/registry",)
    program_names = dict.fromkeys(("rust",), "cargo")
    old_toolchain = (
        r"toolchain '[^'\n]+' is not installed|linker `[^`\n]+` not found"
        r"|rustc [\d.]+\S* is not supported by the following package|requires rustc [\d.]+ or newer"
        r"|feature `edition\d+` is required|this version of Cargo is older than the `\d+` edition"
        r"|lock file version `?\d+`? (?:requires|was found)"
    )
    failed_fetch = "you're using offline mode|but --offline was specified|spurious network error"
    registries = ("https://index.crates.io/", "https://static.crates.io/")

    def ecosystem(self) -> Ecosystem:
        from verifybot.languages.rust.project import Rust

        return Rust(self.endings)

    def dependency_files(self) -> Sequence[DependencyFile]:
        from verifybot.languages.rust.dependencies import FILES

        return FILES

    def tools(self) -> Sequence[Tool]:
        from verifybot.languages.rust.tools import TABLE

        return TABLE

    def vocabulary(self) -> Vocabulary:
        from verifybot.languages.rust.vocabulary import VOCABULARY

        return VOCABULARY

    def console_formats(self) -> Sequence[ConsoleFormat]:
        from verifybot.languages.rust import cargo_output

        return ((cargo_output.read, ("running ", "could not compile")),)

    def is_test(self, function: Definition) -> bool:
        from verifybot.languages.syntax.stubs import is_for_tests

        return is_for_tests((), function)
