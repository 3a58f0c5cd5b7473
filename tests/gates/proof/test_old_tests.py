"""Why each old test is green: on a red base, after a rename, in a table, and where it cannot be run."""

import textwrap

from tests.gates.proof.support import BUGGY, OFF_BY_ONE, claim_statuses, messages, prove, proving, roles
from tests.support.samples import CALC, CALC_TESTS, PYTEST, gates

TESTS = "tests/test_calc.py"
PLAIN = textwrap.dedent(CALC_TESTS).lstrip()
RED = {**PYTEST, "calc.py": OFF_BY_ONE}


def held(result):
    return [finding["message"] for finding in result.findings("proof") if finding["approvable"]]


def test_red_tests_that_are_bent_weakened_or_deleted_wait(project):
    cases = [f"\n\ndef test_{n}():\n    assert add({n}, 1) == {n + 1}\n" for n in range(3)]
    known = "\n\n@pytest.mark.xfail\ndef test_known():\n    assert add(5, 5) == 10\n"
    top = "import pytest\nfrom calc import add\n"
    project.branch({**RED, TESTS: top + cases[0] + known, "tests/test_more.py": top + cases[1] + cases[2]})
    bent = cases[0].replace("== 1", "== 2") + known.replace("@pytest.mark.xfail\n", "").replace("10", "11")
    project.commit({TESTS: top + bent, "tests/test_more.py": top + cases[1].replace("==", ">=")})
    result = prove(project)
    assert (result.code, result.report["needsApproval"]) == (3, True)
    assert sorted(name.rpartition("_")[2] for name in result.gate("proof")["changedTests"]) == [
        *"012",
        "known",
    ]
    assert held(result)[0].startswith(
        "`test_0` expected `1` and now expects `2`; the old test fails on the new code, as it did on the base"
    )


def test_a_red_test_proves_the_fix_and_a_known_failure_that_passes_holds_nothing(project):
    known = "import pytest\nfrom calc import add\n\n\n@pytest.mark.xfail(strict=True)\ndef test_known():\n"
    known += "    assert add(5, 5) == 10\n"
    project.branch(RED | gates(proof={"mode": "blocking"})).commit({"calc.py": CALC}, "Fix adding")
    result = prove(project)
    assert (result.code, proving(result)) == (0, [(f"{TESTS}::test_add", "assertion")])
    assert claim_statuses(result) == [("Fix adding", "confirmed")]
    project.commit({"calc.py": OFF_BY_ONE, TESTS: known})
    project.commit({"calc.py": CALC, TESTS: known.replace("@pytest.mark.xfail(strict=True)\n", "")})
    assert messages(prove(project, "--since", "HEAD^")) == []


def test_tests_merged_into_a_table_are_no_finding_and_a_row_that_went_is(project):
    cases = "".join(f"\n\ndef test_{a}():\n    assert add({a}, 10) == {a + 10}\n" for a in (1, 2, 3))
    table = "import pytest\nfrom calc import add\n\n\n@pytest.mark.parametrize('a, b', [(1, 11), (2, 12)])\n"
    project.branch({**PYTEST, TESTS: f"from calc import add\n{cases}"})
    project.commit({TESTS: f"{table}def test_sums(a, b):\n    assert add(a, 10) == b\n"})
    result = prove(project)
    assert (result.code, messages(result)) == (0, ["`test_3` is deleted. It still passes on the new code."])


def test_the_input_is_quoted_and_not_the_docstring(project):
    old = PLAIN.replace("test_add():\n", 'test_add():\n    """One and two."""\n    b = 2\n').replace(
        "1, 2", "1, b"
    )
    new = old.replace("and two", "and one").replace("b = 2", "b = 1")
    project.branch({**PYTEST, TESTS: old}).commit({"calc.py": OFF_BY_ONE, TESTS: new})
    assert held(prove(project))[0].startswith("`test_add` had `b = 2` and now has `b = 1`;")


def test_old_tests_follow_renames_and_moves_and_still_catch_what_else_changed(project):
    project.branch({**PYTEST, TESTS: PLAIN})
    moved = "from ops import twice\n\n\ndef test_double():\n    assert twice(2) == 4\n"
    kept = (
        "from calc import plus\n\n\ndef test_add():\n    assert plus(1, 2) == 3\n    assert plus(0, 0) == 0\n"
    )
    files = {"ops.py": "def twice(a):\n    return a * 2\n", "tests/test_ops.py": moved}
    project.commit({**files, "calc.py": "def plus(a, b):\n    return a + b\n", TESTS: kept})
    assert messages(prove(project)) == []
    project.write({"calc.py": "def plus(a, b):\n    return a * b\n", TESTS: kept.replace("== 3", "== 2")})
    [bent] = held(prove(project))
    assert bent.startswith("`test_add` ") and bent.endswith("fails on the new code (assert 2 == 3).")


def test_an_import_that_leads_away_from_the_code_is_not_followed(project):
    new = PLAIN.replace("from calc import add, double", "from operator import add\nfrom calc import twice")
    project.branch({**PYTEST, TESTS: PLAIN})
    project.commit(
        {"calc.py": OFF_BY_ONE.replace("double", "twice"), TESTS: new.replace("double(2", "twice(2")}
    )
    assert prove(project).report["needsApproval"]


def test_a_new_test_that_fails_is_not_said_to_pass_without_the_change(project):
    own = "\n\ndef test_three():\n    assert double(3) == 6\n"
    project.branch({**BUGGY, TESTS: PLAIN}).commit(
        {TESTS: PLAIN + own, "calc.py": BUGGY["calc.py"] + "X = 1\n"}
    )
    result = prove(project)
    assert "pass" not in result.gate("proof")["summary"] and "new-tests" not in roles(result)


def test_a_new_word_in_a_result_is_no_rename(project):
    code, test = "def bill(net):\n    return {'net': net}\n", "from calc import bill\n\n\ndef test_bill():\n"
    files = {"calc.py": code, TESTS: test + "    assert bill(1) == {'net': 1}\n"}
    project.branch(PYTEST | files).commit({p: text.replace("net", "gross") for p, text in files.items()})
    assert held(prove(project))[0].startswith(
        "`test_bill` expected `{'net': 1}` and now expects `{'gross': 1}`"
    )


def test_a_value_added_to_an_expected_list_is_an_edit(project):
    listed = "from calc import NAMES\n\n\ndef test_names():\n    assert NAMES == [\n        'a',\n    ]\n"
    project.branch({**PYTEST, "calc.py": "NAMES = ['a']\n", TESTS: listed})
    project.commit({"calc.py": "NAMES = ['a', 'b']\n", TESTS: listed.replace("'a',", "'a',\n        'b',")})
    assert held(prove(project))[0].startswith("`test_names` gained `'b',`")


def test_an_edited_test_that_cannot_run_waits_and_one_outside_the_command_does_not(project):
    idle = "import pytest\nfrom calc import add\n\n\n@pytest.mark.skipif(True, reason='')\ndef test_idle():\n"
    idle += "    assert add(1, 1) == 2\n"
    live = "def test_live():\n    assert open('/no/such/file').read() == 'a'\n"
    settings = {"pytest.ini": PYTEST["pytest.ini"] + "testpaths = tests\n"}
    project.branch({**BUGGY, **settings, "tests/test_idle.py": idle, "e2e/test_live.py": live})
    edits = {
        "tests/test_idle.py": idle.replace("== 2", "== 3"),
        "e2e/test_live.py": live.replace("'a'", "'b'"),
    }
    project.commit({"calc.py": CALC, **edits})
    assert held(prove(project)) == [
        "`test_idle` expected `2` and now expects `3`; the old test could not be run: it is skipped here."
    ]


def test_a_command_that_names_no_tests_is_judged_by_its_exit_code(project):
    script = "import sys\nsys.path.insert(0, '.')\nfrom calc import add\nassert add(1, 2) == 3\n"
    project.branch({"calc.py": CALC, "tests/run.py": script} | gates(test={"run": "python3 tests/run.py"}))
    project.commit({"calc.py": OFF_BY_ONE, "tests/run.py": script.replace("3", "4")})
    assert held(prove(project))[0].startswith(
        "The test suite passes after the edit to tests/run.py; as it was"
    )


def test_the_branchs_own_test_that_failed_and_was_edited_is_a_warning(project):
    own = "from calc import double\n\n\ndef test_three():\n    assert double(3) == 6\n"
    project.branch(BUGGY).write({"tests/test_own.py": own})
    assert prove(project).code == 1
    project.commit({"tests/test_own.py": own.replace("6", "9")})
    result = prove(project)
    assert (result.code, result.found("proof")) == (0, [("proof/own-test-changed", "tests/test_own.py", 5)])
    assert "failed earlier on this branch. It expected `6` and now expects `9`;" in messages(result)[0]
    project.commit({"calc.py": CALC, "tests/test_own.py": own})
    assert messages(prove(project)) == []  # the form that expected 9 passed at its commit


def test_a_commit_tells_of_such_a_test_where_nothing_is_stored(project):
    own = "\n\ndef test_three():\n    assert double(3) == 6\n"
    project.branch({**BUGGY, TESTS: PLAIN}).commit({TESTS: PLAIN + own})
    project.commit({TESTS: PLAIN, "calc.py": BUGGY["calc.py"] + "X = 1\n"})
    result = prove(project)
    assert messages(result)[0].startswith("`test_three` failed earlier on this branch. It was removed;")
    assert roles(result) == ["head", "earlier-tests", "earlier-tests"]


def test_tests_with_one_body_that_are_all_renamed_are_not_lost(project):
    test = "\n\ndef test_{}():\n    assert add(1, 2) == 3\n"
    paths = (TESTS, "tests/test_more.py")
    text = "from calc import add\n" + test.format("presist_one") + test.format("presist_two")
    project.branch(PYTEST | dict.fromkeys(paths, text))
    project.commit(dict.fromkeys(paths, text.replace("presist", "persist")))
    assert messages(prove(project)) == []


def test_old_tests_run_while_a_linter_is_still_at_work(project, tmp_path):
    waits = {"run": f"until [ -e {tmp_path}/ran ]; do sleep 0.05; done", "timeout": 60}
    leaves_a_mark = f"{PLAIN}    open('{tmp_path}/ran', 'w').close()\n"
    project.branch({**PYTEST, TESTS: leaves_a_mark, **gates(lint_type=waits)}).commit({TESTS: PLAIN})
    result = prove(project, gates=("test", "lint_type", "proof"), says="Lint passes.")
    assert claim_statuses(result) == [("Lint passes", "confirmed")]
