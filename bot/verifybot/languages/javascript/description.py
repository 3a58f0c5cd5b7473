"""What verifybot knows of JavaScript and TypeScript."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from verifybot.languages.language import TRUTHY, GlobalNames, Language, twice

if TYPE_CHECKING:
    from verifybot.languages.output.types import ConsoleFormat, ReportFormat
    from verifybot.languages.syntax.mutants import Mutator
    from verifybot.languages.toolchains.ecosystem import Ecosystem
    from verifybot.languages.toolchains.environment import Environment
    from verifybot.languages.toolchains.sources import DependencyFile
    from verifybot.languages.toolchains.tool import Tool
    from verifybot.languages.toolchains.vocabulary import Vocabulary


class JavaScriptLanguage(Language):
    name = "javascript"
    title = "JavaScript"
    endings = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte")

    grammars = dict.fromkeys(("ts", "mts", "cts"), "typescript") | dict.fromkeys(
        ("tsx", "js", "jsx", "mjs", "cjs"), "tsx"
    )
    signatures = ("%s", "%s {}", "function %s {}", "class _ { %s {} }", "type _ = %s", "function _%s {}")
    constructors = ("constructor",)
    declaration_endings = (".d.ts",)
    debugging = r"console\.(?:log|debug|dir)|(?:it|test|describe)\.only"
    logging = r"console\.log"
    suppression = r"(?://|/\*) ?(?:eslint-disable|@ts-(?:ignore|nocheck|expect-error)|biome-ignore)"

    folder_modules = ("index",)
    nameless_import = r"""["']\.\.?(?:/\.\.)*/?["']"""
    assets = (".css", ".json", ".vue", ".svg")
    alias_manifests = r"[jt]sconfig[^/]*\.json"
    import_manifests = rf"package\.json|{alias_manifests}"
    export_syntax = r"\bexports\s*[.=\[,)]|\bmodule\s*[.\[]|\bexport\s*=|\bdeclare "

    written_test = (
        r"""(?m)(?:^|[;{])[ \t]*(?:\w+\.)?[fx]?(?:it|test|specify)"""
        r"""(?![\w.]*\.(?:each|for)\([^()\n]*\)\(\s*['"`][^'"`\n]*[%$])"""  # each row has its own title
        r"""(?:\.\w+(?:\([^()\n]*\))?)*?"""
        r"""\(\s*(?:'([^'\\\n]+)'|"([^"\\\n]+)"|`([^`$\\\n]+)`)\s*[,)]"""
    )
    title_placeholder = r"%[a-zA-Z#$]|\$\{[^}]*\}|\$\w[\w.]*|\\."
    test_set_up = r"(?:^|/)(?:(?:jest|vitest|tests?)[.-]setup|setup-?[tT]ests)\.[cm]?[jt]sx?$"
    assertion = r"reject|\b(?:done|todo)\b|\b(?:get|find)(?:All)?By"
    tautology = (
        rf"assert(?:\.ok)?\({TRUTHY}\)|assert\.\w*(?<![nN]ot)[eE]qual\({twice('js_equal', ', ?')}\)"
        + rf"|expect\({TRUTHY}\)\.toBe(?:Truthy|Defined)\(\)|expect\("
        + twice("js_expect", r"\)\.to(?:Be|Equal|StrictEqual)\(")
        + r"\)"
    )
    unreachable = r"\btry ?\{(?:[^{}]|\{[^{}]*+\})*+\}\s*catch ?(?:\(\w*\))? ?\{\s*\}"
    expectation = r".*\.to(?:Be|Equal|StrictEqual)\(|.*\.(?:strict|deep|deepStrict)?[eE]qual\(.*\),\s"
    skip_marker = "runIf"
    focus = r"""\.only\b|\bonly["']?\s*[:\]]|\bf(?:it|describe)\("""
    unexpected_pass = "Expect test to fail|Failing test passed"
    finds_runner = (
        r"\benv\W{1,3}(?:JEST_WORKER_ID|VITEST\w*|NODE_TEST_CONTEXT)|__vitest_\w+"
        r"|typeof (?:global\w*\.)?(?:jest|vi|describe|it|expect) [!=]=|process\.argv.*\b(?:jest|vitest|mocha)"
        r"""|NODE_ENV ===? ["']test["']\)? *(?:\? [^"']|\{?\s*return [^;\s])"""
        r"""|\.stack\b.*["'/.]+(?:test|spec)\b"""
    )
    equals_anything = (
        r"\b(?:equals|isEqual|asymmetricMatch)(?: ?[:=] ?(?:function ?)?)?\([^()]*\)(?:: boolean)?"
        r" *(?:=> *true\b(?! &&)|(?:=> *)?\{\s*return true;?\s*\})"
    )
    import_keywords = "import from as type const let var require"
    absent_name = (
        r"is not defined|is not a (?:function|constructor)|Cannot find (?:module|package)"
        r"|does not provide an export|Failed to (?:load|resolve)"
    )
    absent_file = "ENOENT|Cannot find (?:module|package)"

    test_commands = (
        r"jest|vitest|mocha|(?:playwright|deno) test|node --test|(?:npm|pnpm|yarn|bun)(?: run)? test\S*"
    )
    check_settings = r"package\.json|\.(?:nyc|c8)rc[.\w]*|(?:jest|vitest|vite)\.config\.\w+"
    settings_script = r"\.[cm]?[jt]s$"
    dependency_manifests = ("package.json",)
    programs = ("node", "npm", "npx", "corepack", "pnpm", "yarn", "bun", "bunx", "deno")
    download_caches = (
        ".npm/_cacache",
        ".local/share/pnpm/store",
        ".yarn/berry/cache",
        ".bun/install/cache",
        ".cache/yarn",
        ".cache/node/corepack",
    )
    program_names = dict.fromkeys(("nodejs", "node.js"), "node")
    registries = ("https://registry.npmjs.org/", "https://registry.yarnpkg.com/", "https://repo.yarnpkg.com/")

    def ecosystem(self) -> Ecosystem:
        from verifybot.languages.javascript.project import Node

        return Node(self.endings)

    def dependency_files(self) -> Sequence[DependencyFile]:
        from verifybot.languages.javascript.dependencies import FILES

        return FILES

    def environment(self) -> Environment:
        from verifybot.languages.javascript.environment import NodeEnvironment

        return NodeEnvironment()

    def tools(self) -> Sequence[Tool]:
        from verifybot.languages.javascript.tools import TABLE

        return TABLE

    def vocabulary(self) -> Vocabulary:
        from verifybot.languages.javascript.vocabulary import VOCABULARY

        return VOCABULARY

    def console_formats(self) -> Sequence[ConsoleFormat]:
        from verifybot.languages.javascript import (
            ava_output,
            bun_output,
            jest_output,
            mocha_output,
            node_output,
            vitest_output,
        )

        return (
            (jest_output.read, ("Test Suites: ", "No tests found", "PASS ", "FAIL ")),
            (vitest_output.read, (" RUN ", " Test Files ", "No test files found, ")),
            (node_output.read, ("ℹ tests ",)),
            (bun_output.read, ("bun test v",)),
            (mocha_output.read, (" passing (", "No test files found", "Exception during run")),
            (ava_output.read, ("  ─\n", "Couldn’t find any files to test")),
        )

    def report_formats(self) -> Sequence[ReportFormat]:
        from verifybot.languages.javascript import jest_output

        return (("Jest or Vitest JSON", "{", jest_output.read_json),)

    def mutator(self) -> Mutator:
        from verifybot.languages.javascript.mutation import JavaScriptMutator

        return JavaScriptMutator()

    def global_names(self) -> GlobalNames:
        from verifybot.languages.javascript.global_names import ScriptGlobals

        return ScriptGlobals()
