"""In each runner, one change fixes `double` with a new test, and breaks `add` with an edited one."""

import pytest

from tests.gates.proof.support import messages, prove, proving, roles
from tests.support.samples import gates, package, with_node_tools

JS = "exports.add = (a, b) => a + b;\nexports.double = (a) => a ** 2;\n"
EXPECT = 'test("{}", () => {{\n  expect(calc.{}).toBe({});\n}});\n'
RUNNERS = {
    "unittest": (
        {"calc.py": "def add(a, b):\n    return a + b\n\n\ndef double(a):\n    return a ** 2\n"}
        | gates(test={"run": "python3 -m unittest discover -s tests"}),
        "tests/test_calc.py",
        "import unittest\nimport calc\n\n\nclass Calc(unittest.TestCase):\n",
        "    def test_{}(self):\n        self.assertEqual(calc.{}, {})\n",
    ),
    "jest": (
        {"calc.js": JS, **package(scripts={"test": "jest"})},
        "calc.test.js",
        'const calc = require("./calc");\n',
        EXPECT,
    ),
    "vitest": (
        {"calc.js": JS.replace("exports.", "export const ")} | package(scripts={"test": "vitest run"}),
        "calc.test.js",
        'import { expect, test } from "vitest";\nimport * as calc from "./calc";\n',
        EXPECT,
    ),
    "node": (
        {"calc.js": JS, **package(scripts={"test": "node --test"})},
        "calc.test.js",
        'const { test } = require("node:test");\nconst assert = require("assert");\n'
        'const calc = require("./calc");\n',
        'test("{}", () => {{\n  assert.equal(calc.{}, {});\n}});\n',
    ),
    "go": (
        {
            "calc.go": "package calc\n\nfunc add(a, b int) int { return a + b }\n"
            "func double(a int) int { return a * a }\n",
            "go.mod": "module example.com/calc\n\ngo 1.19\n",
        },
        "calc_test.go",
        'package calc\n\nimport "testing"\n\n',
        'func Test_{}(t *testing.T) {{\n\tif {} != {} {{\n\t\tt.Error("wrong")\n\t}}\n}}\n',
    ),
}


@pytest.mark.parametrize("runner", RUNNERS)
def test_each_runner_shows_proof_changed_behaviour_and_a_lost_test(project, runner):
    files, path, top, case = RUNNERS[runner]
    source, code = next(iter(files.items()))
    if runner in ("jest", "vitest"):
        with_node_tools(project)
    old = top + case.format("sum", "add(1, 2)", 3) + case.format("gone", "double(2) * 10 / 5 - 1", 7)
    new = top + case.format("sum", "add(1, 2)", 4) + case.format("three", "double(3)", 6)
    project.branch({**files, path: old})
    changed = code.replace("a + b", "a + b + 1").replace("a ** 2", "a * 2").replace("a * a", "a * 2")
    project.commit({source: changed, path: new}, "Fix doubling")
    result = prove(project)
    assert result.gate("test")["status"] == "pass"
    assert [(id[-5:], kind) for id, kind in proving(result) if "sum" not in id] == [("three", "assertion")]
    edited, lost = messages(result)
    assert "sum` expected `3` and now expects `4`; the old test fails on the new code" in edited
    assert lost.endswith("gone` is deleted. It still passes on the new code.")
    assert [place for _, place, _ in result.found("proof")] == [path, path]


def test_a_new_snapshot_is_named(project):
    snapshot = "// Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing\n\nexports[`sum 1`] = `{}`;\n"
    test = 'test("sum", () => expect(require("./calc").add(1, 2)).toMatchSnapshot());\n'
    path = "__snapshots__/calc.test.js.snap"
    with_node_tools(project).branch({**RUNNERS["jest"][0], "calc.test.js": test, path: snapshot.format(3)})
    project.commit({"calc.js": JS.replace("a + b", "a - b"), path: snapshot.format(-1)})
    result = prove(project)
    assert result.found("proof") == [("proof/behaviour-changed", path, None)]
    assert messages(result)[0].startswith("`sum` has a new snapshot;")


def test_rows_whose_titles_are_spelt_anew_are_not_lost(project):
    files, path, top, _ = RUNNERS["vitest"]
    table = "for (const n of [{}]) test(`{} ${{n}}`, () => expect(calc.add(n, 0)).toBe(n));\n"
    with_node_tools(project).branch({**files, path: top + table.format("1, 2, 3", "row")})
    project.commit({path: top + table.format("1, 2", "adds")})
    assert messages(prove(project)) == ["`row 3` is no longer run. It still passes on the new code."]


def test_tests_inside_a_source_file_run_as_the_base_has_them(project):
    code = "pub fn one() -> i32 { 1 }\n\n#[cfg(test)]\nmod tests {\n"
    code += (
        "#[test]\nfn is_one() { assert_eq!(super::one(), 1); }\n#[test]\nfn two() { assert!(2 < 3); }\n}\n"
    )
    manifest = '[package]\nname = "calc"\nversion = "0.1.0"\n\n[lib]\ndoctest = false\n'
    project.branch({"Cargo.toml": manifest, "src/lib.rs": code})
    project.commit({"src/lib.rs": code.replace("1", "5").replace("fn two", "#[ignore]\nfn two")})
    bent, skipped = messages(prove(project))
    assert "is_one` had `" in bent and "the old test fails on the new code" in bent
    assert "two` is now skipped. It still passes" in skipped


def test_a_title_that_a_table_fills_in_is_not_taken_for_a_test_that_stopped(project):
    table = 'const calc = require("./calc");\ntest.each([1, 2])("adds %i", (n) => { calc.add(n, n) });\n'
    project.branch(RUNNERS["jest"][0] | {"calc.test.js": table})
    with_node_tools(project)
    project.commit({"calc.js": JS.replace("a + b", "b + a")})
    assert roles(prove(project)) == ["head"]


def test_filling_an_empty_test_file_bends_nothing(project):
    files, path, top, test = RUNNERS["jest"]
    with_node_tools(project).branch({**files, path: "// Later.\n"})
    project.commit({path: top + "const two = 2;\n" + test.format("adds", "add(1, 1)", "two")})
    assert prove(project).status == "passed"


def test_tests_that_become_rows_with_a_title_to_fill_in_are_not_lost(project):
    files, path, top, test = RUNNERS["vitest"]
    table = 'test.each([\n  [1, 2, 3],\n  [40, 0, 40],\n])("adds %i and %i", (a, b, sum) => {\n'
    table += "  expect(calc.add(a, b)).toBe(sum);\n});\n"
    plain = test.format("small", "add(1, 2)", 3) + test.format("large", "add(40, 0)", 40)
    with_node_tools(project).branch({**files, path: top + plain}).commit({path: top + table})
    assert messages(prove(project)) == []
