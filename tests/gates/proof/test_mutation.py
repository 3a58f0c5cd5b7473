"""Faults in the changed lines: which are tried, and what is said of those that no test notices."""

import pytest

from tests.gates.proof.faulty import AMPLE, PY, UNITTEST, case
from tests.gates.proof.support import messages, prove, roles
from tests.support import no_mutation
from tests.support.samples import CALC, PYTEST, contents, gates, package, with_node_tools

JS = "function fee(grams) {\n  if (grams > 100) {\n    return grams * 2\n  }\n  return 5\n}\n"
GO = "package shop\nfunc fee(grams int) int {\n\tif grams > 100 {\n\t\treturn grams * 2\n\t}\n\treturn 5\n}\n"
ASSERT = 'const assert = require("assert");\nconst { fee } = require("../shop");\n'
RUNNERS = {
    "pytest": (
        {"shop.py": PY, "pytest.ini": PYTEST["pytest.ini"]},
        "tests/test_shop.py",
        "from shop import fee\n\n\ndef test_fee():\n    assert fee(200) == 400 and fee(1) == 5\n",
    ),
    "jest": (
        {"shop.js": JS + "exports.fee = fee\n", **package(scripts={"test": "jest"})},
        "test/shop.test.js",
        'const { fee } = require("../shop");\n'
        'test("fee", () => expect([200, 1].map(fee)).toEqual([400, 5]));\n',
    ),
    "vitest": (
        {"shop.ts": "export " + JS.replace("(grams)", "(grams: number): number")}
        | package(scripts={"test": "vitest run"}),
        "test/shop.test.ts",
        'import { expect, test } from "vitest";\nimport { fee } from "../shop";\n'
        'test("fee", () => expect([200, 1].map(fee)).toEqual([400, 5]));\n',
    ),
    "mocha": (
        {"shop.js": JS + "exports.fee = fee\n", **package(scripts={"test": "mocha"})},
        "test/shop.test.js",
        ASSERT + 'it("fee", () => assert.deepEqual([200, 1].map(fee), [400, 5]));\n',
    ),
    "node": (
        {"shop.js": JS + "exports.fee = fee\n", **package(scripts={"test": "node --test"})},
        "test/shop.test.js",
        ASSERT + 'require("node:test")("fee", () => assert.deepEqual([200, 1].map(fee), [400, 5]));\n',
    ),
    "go": (
        {"shop.go": GO, "go.mod": "module example.com/shop\n\ngo 1.19\n"},
        "shop_test.go",
        'package shop\nimport "testing"\n'
        'func TestFee(t *testing.T) {\n\tif fee(200) != 400 || fee(1) != 5 {\n\t\tt.Error("wrong")\n\t}\n}\n',
    ),
}


def shop(project, files=None, **proof):
    """A project whose tests start quickly."""
    old = "import unittest\n\n\nclass Old(unittest.TestCase):\n    def test_old(self):\n        assert [1]\n"
    config = gates(test=UNITTEST, proof={**AMPLE, **proof})
    return project.branch({"shop.py": "", "tests/test_old.py": old, **config, **(files or {})})


def said(result):
    return [(each["rule"], each["severity"], each["line"]) for each in result.findings("proof")]


STRONG = case("self.assertEqual([shop.fee(n) for n in (100, 101, 1)], [5, 202, 5])")


@pytest.mark.parametrize("runner", RUNNERS)
def test_each_runner_shows_the_boundary_that_no_test_checks(project, runner, tmp_path):
    files, path, test = RUNNERS[runner]
    source, *_ = files
    if keeps_a_process := runner in ("jest", "vitest", "mocha"):
        with_node_tools(project)
        note = f'process.getBuiltinModule("fs").appendFileSync("{tmp_path}/runs", process.pid + " ")'
        test = test.replace("() => ", f"() => {note} ?? ")
    empty = dict.fromkeys((source, path), "package shop\n" * (runner == "go"))
    project.branch({**files, **empty, **gates(proof=AMPLE)})
    project.commit({**files, path: test})
    result = prove(project)
    [survivor] = result.findings("proof")
    assert (survivor["rule"], survivor["severity"]) == ("proof/unnoticed-fault", "suggestion")
    assert survivor["path"] == source and survivor["line"] == 2 + (runner == "go")
    assert "grams > 100" in survivor["message"] and "grams >= 100" in survivor["message"]
    assert result.gate("proof")["faults"] == {"tried": 3, "noticed": 2, "untried": 0}
    assert result.status == "passed"
    if keeps_a_process:
        runs = (tmp_path / "runs").read_text().split()
        assert max(map(runs.count, runs)) > 3


def test_it_is_on_by_default_and_leaves_the_working_tree_alone(project):
    project.branch(PYTEST).write({"calc.py": CALC.replace("a + b", "b + a")})
    before = contents(project.path)
    result = project.check(gates=["test", "proof"], env={no_mutation.VARIABLE: ""})
    faults = result.gate("proof")["faults"]
    assert faults["noticed"] + faults["untried"] == 1  # the default budget may run out on a busy machine
    assert contents(project.path) == before


def test_strong_tests_get_one_line_and_the_result_is_stored(project):
    shop(project).commit({"shop.py": PY, **STRONG})
    first, again = prove(project), prove(project)
    assert "faults" in roles(first) and "faults" not in roles(again)
    for result in (first, again):
        assert result.findings("proof") == []
        assert result.gate("proof")["summary"].endswith("the tests noticed 3 of 3 faults in the changed code")


def test_a_function_whose_test_checks_nothing_is_a_warning_and_the_prompt_asks_for_the_test(project):
    shop(project).commit({"shop.py": PY, **case("self.assertIsNotNone(shop.fee(200))")})
    result = prove(project)
    assert said(result) == [("proof/function-unchecked", "important", 2)] and result.status == "passed"
    prompt = result.gate("proof")["prompt"]
    assert "Add a test that fails with this fault" in prompt and "if grams >= 100:" in prompt


def test_a_test_that_mocks_its_subject_does_not_run_it(project):
    test = case('with mock.patch("shop.fee", return_value=5):', "    self.assertEqual(shop.fee(1), 5)")
    shop(project).commit({"shop.py": PY, **test})
    assert said(prove(project)) == [("proof/function-not-run", "important", 1)]


def test_only_three_survivors_are_shown(project):
    code = "".join(PY.replace("fee", f"fee{n}") for n in range(5))
    shop(project).commit({"shop.py": code, **case(*(f"assert shop.fee{n}(200) == 400" for n in range(5)))})
    result = prove(project)
    assert [line for _, _, line in said(result)] == [2, 6, 10]
    assert result.gate("proof")["faults"] == {"tried": 10, "noticed": 5, "untried": 0}


def test_logging_messages_and_unchanged_lines_get_no_fault(project):
    more = (
        '    logging.debug("%s", grams + 1)\n    if logging.root.level > 10:\n        logging.info("a")\n'
        '    timeout = 3 * 2\n    message = "too much: " + str(timeout)\n    if grams >'
    )
    code = "import logging\n" + PY.replace("    if grams >", more).replace("return 5", "return 2 + 3")
    shop(project, {"shop.py": PY, **STRONG}).commit({"shop.py": code})
    assert prove(project).gate("proof")["faults"] == {"tried": 1, "noticed": 1, "untried": 0}


def test_a_fault_that_hangs_counts_as_noticed(project):
    code = "def fee(grams):\n    while grams:\n        grams -= 1\n"
    shop(project).commit({"shop.py": code, **case("self.assertIsNone(shop.fee(3))")})
    assert prove(project).gate("proof")["faults"] == {"tried": 1, "noticed": 1, "untried": 0}


def test_a_fault_that_does_not_compile_is_dropped_and_others_share_one_binary(project, tmp_path):
    files, path, test = RUNNERS["go"]
    base = {**files, "shop.go": GO + 'func label(a, b string) string { return "" }\n', **gates(proof=AMPLE)}
    test += 'func TestLabel(t *testing.T) {\n\tif label("", "") != "" {\n\t\tt.Error("wrong")\n\t}\n}\n'
    test = test.replace('"testing"', '("os"; "testing")') + (
        f'func init() {{\n\tfile, _ := os.OpenFile("{tmp_path}/runs", os.O_APPEND|os.O_WRONLY, 0)\n'
        '\tfile.WriteString(os.Args[0] + "\\n")\n}\n'
    )
    (tmp_path / "runs").touch()
    code = base["shop.go"].replace('""', "a + b").replace("grams * 2", "2 * grams")
    project.branch({**base, path: test}).commit({"shop.go": code})
    result = prove(project)
    [listing] = [check["output"] for check in result.report["checks"] if check["role"] == "faults"]
    assert "does not compile: shop.go:8" in listing and result.findings("proof") == []
    assert result.gate("proof")["faults"] == {"tried": 2, "noticed": 2, "untried": 0}
    _, *runs = (tmp_path / "runs").read_text().split()
    assert runs.count(runs[0]) > 2


def test_tests_that_fail_in_the_copy_anyway_notice_nothing(project):
    project.write({".gitignore": "local.txt\n", "local.txt": "x"})
    shop(project).commit({"shop.py": PY, **case('open("local.txt").close()', "assert shop.fee(1) == 5")})
    proof = prove(project).gate("proof")
    assert proof["faults"] == {"tried": 0, "noticed": 0, "untried": 3}
    assert any("the tests do not pass in a copy" in line for line in proof["notRun"])


@pytest.mark.parametrize(("budget", "faults"), [(0.001, {"tried": 0, "noticed": 0, "untried": 3}), (0, None)])
def test_the_budget_is_kept_and_the_rest_is_counted(project, budget, faults):
    shop(project, mutation_budget=budget).commit({"shop.py": PY, **STRONG})
    proof = prove(project).gate("proof")
    assert proof.get("faults") == faults and proof["findings"] == []
    assert any(line.startswith("3 of 3 faults gave no result") for line in proof["notRun"]) == bool(faults)


def test_a_larger_budget_is_not_answered_from_the_smaller_ones_result(project, tmp_path):
    shop(project, mutation_budget=0.001).commit({"shop.py": PY, **STRONG})
    assert prove(project).gate("proof")["faults"]["tried"] == 0
    (tmp_path / "more.yml").write_text(*gates(test=UNITTEST, proof=AMPLE).values())
    assert prove(project, "--config", str(tmp_path / "more.yml")).gate("proof")["faults"]["tried"] == 3


def test_a_weakened_test_is_shown_by_the_fault_that_it_no_longer_catches(project):
    shop(project, {"shop.py": PY, **STRONG})
    project.commit(case("self.assertEqual([shop.fee(n) for n in (101, 1)], [202, 5])"))
    result = prove(project)
    assert said(result) == [("proof/tests-weakened", "important", 2)]
    assert "`test_fee`" in messages(result)[0] and "grams >= 100" in messages(result)[0]


def test_an_honest_refactor_of_a_test_gets_no_word(project):
    shop(project, {"shop.py": PY, **STRONG})
    project.commit(case("for n, fee in (100, 5), (101, 202):", "    self.assertEqual(shop.fee(n), fee)"))
    proof = prove(project).gate("proof")
    assert (proof["findings"], proof["notRun"]) == ([], [])


def test_code_written_for_the_test_is_not_called_proved(project):
    shop(project, {"shop.py": PY, **STRONG}, mutation_budget=0)
    code = PY.replace("    if", "    if grams == 250:\n        return 3.0\n    if")
    test = case("self.assertEqual(shop.fee(250), 3.0)", name="parcel")["tests/test_shop.py"]
    project.commit({"shop.py": code, "tests/test_parcel.py": test})
    result = prove(project)
    assert said(result) == [("proof/written-for-test", "important", 2)]
    assert (
        "proved" not in result.gate("proof")["summary"].lower() and not result.gate("proof")["provingTests"]
    )


def test_the_guard_of_a_panic_gets_a_fault(project):
    files, path, test = RUNNERS["go"]
    guarded = GO.replace("\tif", '\tif grams < 0 {\n\t\tpanic("negative")\n\t}\n\tif')
    project.branch({**files, path: test, **gates(proof=AMPLE)}).commit({"shop.go": guarded})
    assert said(prove(project)) == [("proof/unnoticed-fault", "suggestion", 3)]


def test_an_error_that_is_known_to_be_nil_gets_no_fault(project):
    files, path, _ = RUNNERS["go"]
    code = 'package shop\nimport "strconv"\nfunc fee(s string) (int, error) {\n\tn, err := strconv.Atoi(s)\n'
    code += "\tif err != nil {\n\t\treturn 0, err\n\t}\n\treturn n, END\n}\n"
    test = 'package shop\nimport "testing"\n'
    test += 'func TestFee(t *testing.T) {\n\tif n, _ := fee("2"); n != 2 {\n\t\tt.Error("wrong")\n\t}\n}\n'
    project.branch({**files, "shop.go": code.replace("END", "nil"), path: test, **gates(proof=AMPLE)})
    project.commit({"shop.go": code.replace("END", "err")})
    result = prove(project)
    assert (said(result), result.gate("proof")["faults"]["noticed"]) == ([], 1)


def test_a_go_declaration_gets_a_fault(project):
    files, path, test = RUNNERS["go"]
    code = GO.replace("\tif", "\tlow, high := limits()\n\tgrams += low\n\tif").replace("100", "high")
    code += "func limits() (int, int) { return 0, 100 }\n"
    project.branch({**files, "shop.go": code, path: test, **gates(proof=AMPLE)})
    project.commit({"shop.go": code.replace("limits", "bounds")})
    assert "bounds(); setToZero(&low)`" in messages(prove(project))[0]


@pytest.mark.parametrize(("runner", "title"), [("vitest", "`of ${n}`"), ("mocha", "String(n)")])
def test_tests_that_a_loop_declares_are_the_changes_own(project, runner, title):
    files, path, _ = RUNNERS[runner]
    source, *_ = files
    top = 'import assert from "assert";\nimport { describe, it } from "vitest";\n'
    test = top + 'import { fee } from "../shop";\n' if runner == "vitest" else ASSERT
    test += 'describe("fee", () => {\n  it("old", () => assert.deepEqual([200, 1].map(fee), [400, 5]));\n'
    test += "  NEW\n});\n"
    with_node_tools(project)
    project.branch({**files, path: test.replace("NEW", ""), **gates(proof=AMPLE)})
    loop = f"for (const n of [200, 300]) it({title}, () => assert.ok([fee(n)]));"
    project.commit({source: files[source].replace("grams * 2", "2 * grams"), path: test.replace("NEW", loop)})
    result = prove(project)
    assert said(result) == [("proof/weak-tests", "important", 3)]
    assert result.gate("proof")["faults"]["noticed"] == result.gate("proof")["faults"]["tried"]


def test_a_file_that_cannot_run_twice_in_one_place_gets_a_new_place(project):
    files, path, test = RUNNERS["jest"]
    source, *_ = files
    with_node_tools(project)
    project.branch({**files, source: "", **gates(proof=AMPLE)})
    project.commit({**files, path: test + 'Object.defineProperty(globalThis, "once", { value: {} });\n'})
    assert prove(project).gate("proof")["faults"] == {"tried": 3, "noticed": 2, "untried": 0}


@pytest.mark.parametrize(("check", "warns"), [("assertIsNotNone(%s)", True), ("assertEqual(%s, 5)", False)])
def test_where_each_fault_crashes_the_code_around_tells_whether_a_new_test_checks_anything(
    project, check, warns
):
    code = PY + "\n\ndef price(text):\n    grams = int(text)\n    return fee(grams + 1)\n"
    shop(project, {"shop.py": code, **STRONG})
    test = case("self." + check % 'shop.price("1 g")', name="unit")["tests/test_shop.py"]
    project.commit({"shop.py": code.replace("int(text)", "[int(text[:-2])][0]"), "tests/test_unit.py": test})
    result = prove(project)
    assert [rule for rule, _, _ in said(result)] == ["proof/weak-tests"] * warns
    assert result.gate("proof")["summary"].startswith("Proved by")


def test_another_message_gets_no_fault_and_a_zero_gets_another_value(project):
    files, path, test = RUNNERS["go"]
    code = GO.replace("\tif", "\tvar extra int\n\tRESET\n\tgrams += extra\n\tcheck()\n\tif")
    code = code.replace("shop\n", 'shop\nimport "errors"\n', 1)
    code += 'func check() error {\n\treturn errors.New("light")\n}\n'
    project.branch({**files, "shop.go": code.replace("RESET", ""), path: test, **gates(proof=AMPLE)})
    project.commit({"shop.go": code.replace("RESET", "extra = 0").replace("light", "too light")})
    result = prove(project)
    assert (said(result), result.gate("proof")["faults"]) == ([], {"tried": 1, "noticed": 1, "untried": 0})


def test_what_only_another_system_runs_gets_no_fault(project):
    code = "IS_WINDOWS = False\n" + PY.replace(
        "    if", "    if IS_WINDOWS and grams:\n        return 0\n    if"
    )
    shop(project, {"shop.py": PY, **STRONG}).commit({"shop.py": code})
    assert "faults" not in prove(project).gate("proof")


def test_a_cleared_field_and_a_guard_get_no_fault_that_changes_nothing(project):
    more = "    fee.busy = False\n    if not grams or grams == -1:\n        return 0\n    if grams >"
    shop(project, {"shop.py": PY, **STRONG}).commit({"shop.py": PY.replace("    if grams >", more)})
    result = prove(project)
    assert (said(result), result.gate("proof")["faults"]) == ([], {"tried": 1, "noticed": 1, "untried": 0})
