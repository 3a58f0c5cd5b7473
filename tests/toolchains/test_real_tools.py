"""Each toolchain, really run: good work passes, and broken work is blocked at its file and line."""

import os
import shutil
import subprocess

import pytest

from tests.support.samples import CALC, NODE_MODULES, contents, gates, package, with_node_tools

NODE_PATH = {"PATH": f"{NODE_MODULES / '.bin'}{os.pathsep}{os.environ['PATH']}"}
UNITTEST = """
    import unittest
    from calc import add

    class Add(unittest.TestCase):
        def test_add(self):
            self.assertEqual(add(1, 2), 3)

        def test_zero(self):
            self.assertEqual(add(1, 0), 1)
"""
JS = "exports.add = (a, b) => a + b;\n"
TS = "export function add(a: number, b: number): number {\n  return a + b;\n}\n"
GO = "package calc\n\nfunc Add(a, b int) int { return a + b }\n"
GO_TEST = """
    package calc

    import "testing"

    func TestAdd(t *testing.T) {
    \tif Add(1, 2) != 3 {
    \t\tt.Fatal("wrong")
    \t}
    }

    func TestZero(t *testing.T) {}
"""
RUST = """
    pub fn add(a: i32, b: i32) -> i32 { a + b }

    #[test]
    fn adds() {
        assert_eq!(add(1, 2), 3);
    }

    #[test]
    fn zero() {}
"""


def js_test(prelude, expect="expect(add(1, {})).toBe({})"):
    first, second = expect.format(2, 3), expect.format(0, 1)
    adds, zero = f"  it('adds', () => {{\n    {first};\n  }});\n", f"  it('zero', () => {{ {second}; }});\n"
    return f"{prelude}\ndescribe('add (a+b)', () => {{\n{adds}{zero}}});\n"


ASSERT = "require('node:assert').equal(add(1, {}), {})"
REQUIRE = "const {add} = require('../calc');"
RUNNERS = {
    "unittest": ({"calc.py": CALC, "tests/test_calc.py": UNITTEST}, "calc.py", ("tests/test_calc.py", 6)),
    "make": (
        {
            "calc.py": CALC,
            "check/suite.py": UNITTEST,
            "Makefile": "test:\n\tpython3 -m unittest check.suite\n",
        },
        "calc.py",
        ("check/suite.py", 6),
    ),
    "jest": (
        {**package(scripts={"test": "jest"}), "calc.js": JS, "t/calc.test.js": js_test(REQUIRE)},
        "calc.js",
        ("t/calc.test.js", 4),
    ),
    "vitest": (
        {
            **package(devDependencies={"vitest": "*"}),
            "calc.ts": TS,
            "calc.test.ts": js_test(
                "import {describe, it, expect} from 'vitest'; import {add} from './calc';"
            ),
        },
        "calc.ts",
        ("calc.test.ts", 4),
    ),
    "node": (
        {
            **package(),
            "calc.js": JS,
            "test/calc.js": js_test(f"{REQUIRE} const {{describe, it}} = require('node:test');", ASSERT),
        },
        "calc.js",
        ("test/calc.js", 4),
    ),
    "yarn and mocha": (
        {
            **package(scripts={"test": "mocha"}),
            "yarn.lock": "",
            "calc.js": JS,
            "test/calc.js": js_test(REQUIRE, ASSERT),
        },
        "calc.js",
        ("test/calc.js", 4),
    ),
    "bun": (
        {
            **package(scripts={"test": "bun test"}),
            "bun.lock": "",
            "calc.ts": TS,
            "calc.test.ts": js_test(
                "import {describe, it, expect} from 'bun:test'; import {add} from './calc';"
            ),
        },
        "calc.ts",
        ("calc.test.ts", 4),
    ),
    "go": (
        {"go.mod": "module example.com/m\n\ngo 1.19\n", "calc/calc.go": GO, "calc/calc_test.go": GO_TEST},
        "calc/calc.go",
        ("calc/calc_test.go", 7),
    ),
    "cargo": (
        {"Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n', "src/lib.rs": RUST},
        "src/lib.rs",
        ("src/lib.rs", 5),
    ),
}


@pytest.mark.parametrize(("files", "source", "place"), RUNNERS.values(), ids=RUNNERS)
def test_a_runner(project, files, source, place):
    with_node_tools(project).branch(files).commit({"notes.txt": "x"})
    before = contents(project.path)
    good = project.check(gates=["test"])
    assert (good.status, good.gate("test")["summary"]) == ("passed", "2 passed"), good.stdout
    assert contents(project.path) == before

    project.commit({source: files[source].replace("a + b", "a - b")})
    bad = project.check(gates=["test"])
    assert bad.found("test") == [("test/failed", *place)], bad.stdout
    assert [(each["role"], each["status"]) for each in bad.report["checks"]] == [
        ("head", "failed"),
        ("rerun", "failed"),
        ("base", "passed"),
    ], bad.stdout

    project.git("branch", "-f", "main")
    project.commit({"notes.txt": "y"})
    assert project.check(gates=["test"]).found("test") == [("test/inherited", *place)]


@pytest.mark.parametrize("command", ["jest --passWithNoTests", "vitest run --passWithNoTests", "node --test"])
def test_a_known_runner_behind_a_script_that_runs_no_test_is_incomplete(project, command):
    with_node_tools(project).branch(package(scripts={"test": command})).commit({"a.js": "1"})
    assert project.check(gates=["test"]).found("test") == [("test/no-tests", None, None)]


TSCONFIG = '{\n  // strict\n  "compilerOptions": {"strict": true, "types": []},\n}'
ESLINT = 'module.exports = [{rules: {"no-undef": "error", "no-empty": "warn"}}];\n'
LINTERS = {
    "tsc": (
        {**package(), "tsconfig.json": TSCONFIG, "a.ts": "export const a: number = '';\n"},
        "b.ts",
        "\nexport const b: string = 1;\n",
    ),
    "tsc references": (
        {
            **package(),
            "tsconfig.json": '{"files": [], "references": [{"path": "./app.json"}]}',
            "app.json": TSCONFIG,
            "a.ts": "export const a: number = '';\n",
        },
        "b.ts",
        "\nexport const b: string = 1;\n",
    ),
    "eslint": (
        {**package(scripts={"lint": "eslint --fix ."}), "eslint.config.cjs": ESLINT, "a.js": "old();\n"},
        "b.js",
        "\nfresh();\n",
    ),
    "biome": (
        {**package(), "biome.json": '{"formatter": {"enabled": false}}', "a.js": "debugger;\n"},
        "b.js",
        "\nif (NaN === 1) alert(1);\n",
    ),
    "pyright": ({"pyrightconfig.json": "{}", "a.py": "a: int = ''\n"}, "b.py", "\nb: str = 1\n"),
    "go vet": (
        {"go.mod": "module m\n\ngo 1.19\n", "a.go": "package m\n\nfunc A(a int) { a = a }\n"},
        "b.go",
        'package m; import "fmt"\nfunc B() { fmt.Printf("%d", "") }\n',
    ),
    "cargo check": (
        {"Cargo.toml": RUNNERS["cargo"][0]["Cargo.toml"], "src/lib.rs": "fn unused() {}\n"},
        "src/lib.rs",
        '\npub fn b() -> i32 { "" }\n',
    ),
}


@pytest.mark.parametrize(("files", "path", "faulty"), LINTERS.values(), ids=LINTERS)
def test_a_linter_passes_old_debt_and_blocks_a_new_error(project, files, path, faulty):
    with_node_tools(project).branch(files).commit({"notes.txt": "x"})
    good = project.check(gates=["lint_type"], env=NODE_PATH)
    assert good.gate("lint_type")["status"] == "pass", good.stdout
    project.commit({path: faulty.encode()})
    bad = project.check(gates=["lint_type"], env=NODE_PATH)
    assert (bad.status, [found[1:] for found in bad.found("lint_type")]) == ("failed", [(path, 2)]), (
        bad.stdout
    )
    assert project.git("status", "--porcelain") == ""


FATAL_DEBT = {
    "tsc syntax": ("tsc", {"a.ts": "export const a = (;\n"}),
    "tsc types": ("tsc", {"tsconfig.json": TSCONFIG.replace("[]", '["absent"]')}),
    "tsc options": ("tsc", {"tsconfig.json": TSCONFIG.replace('"strict"', '"inlineSources"')}),
    "go import": ("go vet", {"old/a.go": 'package old\n\nimport _ "m/absent"\n'}),
    "go types": ("go vet", {"a.go": "package m\n\nvar A int = absent\n"}),
    "cargo": ("cargo check", {"src/lib.rs": "pub fn a() -> i32 { absent }\n"}),
}


@pytest.mark.parametrize(("linter", "debt"), FATAL_DEBT.values(), ids=FATAL_DEBT)
def test_an_old_error_that_stops_the_linter_is_no_pass(project, linter, debt):
    files, path, faulty = LINTERS[linter]
    change = {"src/main.rs": 'fn main() { let _: i32 = ""; }'} if path in debt else {path: faulty}
    with_node_tools(project).branch(files | debt).commit(change)
    result = project.check(gates=["lint_type"], env=NODE_PATH)
    assert result.code and result.gate("lint_type")["status"] in ("error", "block"), result.stdout


def test_an_old_denied_lint_passes_unless_the_change_builds_on_its_library(project):
    files, path, _ = LINTERS["cargo check"]
    debt = f"#![deny(unused)]\n{files[path]}"
    project.branch(files | {path: debt}).commit({path: f"{debt}pub fn b() {{}}\n"})
    assert project.check(gates=["lint_type"]).gate("lint_type")["status"] == "pass"
    project.commit({"src/main.rs": 'fn main() { let _: i32 = ""; }'})
    assert project.check(gates=["lint_type"]).found("lint_type") == [("lint_type/hidden-errors", path, 2)]


@pytest.mark.parametrize(
    ("runner", "manifest", "old", "new"),
    [
        ("go", "go.mod", "go 1.19", "go 1.999"),
        ("cargo", "Cargo.toml", "[package]", '[package]\nrust-version = "1.999"'),
    ],
)
def test_a_toolchain_that_is_too_old_is_not_the_changes_fault(project, runner, manifest, old, new):
    files, source, _ = RUNNERS[runner]
    newer = {manifest: files[manifest].replace(old, new), source: f"{files[source]}\nsyntax of the future\n"}
    result = project.branch(files | newer).write({"a.txt": "a"}).check(env={"GOTOOLCHAIN": "local"})
    assert result.status == "incomplete", result.stdout
    assert "Toolchain missing" in result.findings("test")[0]["fix"]
    assert result.gate("lint_type")["status"] == "error"


@pytest.mark.parametrize("runner", ["jest", "vitest", "go"])
def test_coverage_comes_from_the_same_run(project, runner):
    files, source, _ = RUNNERS[runner]
    untested = {
        "jest": "exports.half = (a) => {\n  return a / 2;\n};\n",
        "vitest": "export function half(a: number) {\n  return a / 2;\n}\n",
        "go": "func Half(a int) int {\n\treturn a / 2\n}\n",
    }
    with_node_tools(project).branch({**files, **gates(coverage={"mode": "signal"})})
    project.commit({source: files[source] + untested[runner]})
    result = project.check(gates=["test", "coverage"])
    assert [found[:2] for found in result.found("coverage")] == [
        ("coverage/drop", None),
        ("coverage/not-run", source),
    ]
    assert [each["role"] for each in result.report["checks"]] == ["head", "base"]


WORKSPACE = {
    "lib/package.json": '{"name": "lib", "version": "1.0.0"}',
    "lib/index.js": JS,
    "app/test/add.js": js_test(
        "const {add} = require('lib'); const {describe, it} = require('node:test');", ASSERT
    ),
    ".gitignore": "node_modules\n",
    **gates(test={"inherited": "warn"}),
}


@pytest.mark.parametrize("manager", ["npm", "pnpm", "yarn", "bun"])
def test_a_workspace_is_installed_and_each_tree_runs_its_own_code(project, manager):
    version = "workspace:*" if manager in ("pnpm", "bun") else "1.0.0"
    manifest = package(
        name="app", version="1.0.0", scripts={"test": "node --test"}, dependencies={"lib": version}
    )
    app = manifest["package.json"]
    root = {"pnpm-workspace.yaml": "packages: [lib, app]\n"} if manager == "pnpm" else {}
    project.write({**WORKSPACE, **package(workspaces=["lib", "app"]), **root, "app/package.json": app})
    program = shutil.which(manager, path=NODE_PATH["PATH"])
    subprocess.run([program, "install"], cwd=project.path, check=True, capture_output=True)
    project.branch().commit({"lib/index.js": JS.replace("a + b", "a - b")})
    for args in ([], ["--head", "HEAD"]):
        result = project.check(*args, gates=["test"], env=NODE_PATH)
        assert result.found("test") == [("test/failed", "app/test/add.js", 4)], result.stdout
        assert [each["status"] for each in result.report["checks"] if each["role"] == "base"] == ["passed"]


def test_an_excused_failure_hides_no_error_outside_the_tests(project):
    files, source, _ = RUNNERS["vitest"]
    broken = files[source].replace("a + b", "a - b")
    with_node_tools(project).branch({**files, source: broken, **gates(test={"inherited": "warn"})})
    project.commit({source: broken + "Promise.reject(new Error('stray'));\n"})
    assert project.check(gates=["test"]).status == "incomplete"
