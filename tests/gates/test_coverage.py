import pytest

from tests.rules.workflows.support import workflow
from tests.support.samples import CALC, PYTEST, contents, gates

MEASURED = {**PYTEST, "requirements.txt": "pytest-cov\n"}
UNTESTED = CALC + "\n\ndef half(a):\n    b = a / 2\n    return b\n"
COPY = {"run": "cp given lcov.info", "report": "lcov.info"}


def lcov(path, *hits):
    return (
        f"SF:{path}\n" + "".join(f"DA:{line},{hit}\n" for line, hit in enumerate(hits, 1)) + "end_of_record\n"
    )


def test_it_shares_the_test_run_and_warns_on_a_drop(project):
    project.branch(MEASURED).commit({"calc.py": UNTESTED})
    before = contents(project.path)
    result = project.check(gates=["test", "coverage"])
    assert (result.status, result.gate("coverage")["status"]) == ("passed", "warn")
    assert result.found("coverage") == [("coverage/drop", None, None), ("coverage/not-run", "calc.py", 10)]
    base = project.git("rev-parse", "--short=10", "main")
    assert result.gate("coverage")["summary"] == (
        f"1 of 3 changed lines ran; total 71.4%, against 100.0% at the merge base {base}"
    )
    assert [check["role"] for check in result.report["checks"]] == ["head", "base"]
    assert contents(project.path) == before


@pytest.mark.parametrize("option", ["--cov-report=xml", "--cov-report xml:out/lines.xml"])
def test_a_command_that_sends_its_report_elsewhere_is_measured_too(project, option):
    project.branch(MEASURED | workflow(f"pytest --cov=calc {option}")).commit({"calc.py": UNTESTED})
    before = contents(project.path)
    result = project.check(gates=["test", "coverage"])
    assert result.gate("coverage")["summary"].startswith("1 of 3 changed lines ran")
    assert contents(project.path) == before


def test_it_compares_with_the_merge_base_and_not_the_tip(project):
    project.branch({**MEASURED, "calc.py": UNTESTED}).commit({"calc.py": "# Sums.\n" + UNTESTED})
    project.git("switch", "-q", "main")
    project.commit({"tests/test_half.py": "from calc import half\ndef test_half(): assert half(2) == 1\n"})
    project.git("switch", "-q", "feature")
    assert project.check(gates=["coverage"]).gate("coverage")["status"] == "pass"


def test_a_threshold_that_the_tests_never_applied_does_not_fail_them(project):
    project.branch({**MEASURED, ".coveragerc": "[report]\nfail_under = 100\n"}).commit({"calc.py": UNTESTED})
    assert project.check(gates=["test", "coverage"]).gate("test")["status"] == "pass"


def test_a_flag_that_only_tox_passes_does_not_keep_us_from_measuring(project):
    tox = {"tox.ini": "[pytest]\ntestpaths = tests\n[testenv]\ncommands = pytest --cov\n"}
    project.branch(MEASURED | tox).commit({"calc.py": UNTESTED})
    assert project.check(gates=["test", "coverage"]).gate("coverage")["summary"].startswith("1 of 3 changed")


def test_a_threshold_in_a_workflows_variable_stays_in_force(project):
    step = {"run": "pytest", "env": {"PYTEST_ADDOPTS": "--cov --cov-fail-under=100"}}
    project.branch(MEASURED | workflow(step)).commit({"calc.py": UNTESTED})
    assert project.check(gates=["test", "coverage"]).status == "failed"


def test_a_missing_plug_in_does_not_fail_the_tests(project):
    project.branch({**MEASURED, "pytest.ini": "[pytest]\naddopts = -p no:pytest_cov\n"}).commit(
        {"calc.py": UNTESTED}
    )
    result = project.check(gates=["test", "coverage"])
    assert (result.status, result.gate("coverage")["status"]) == ("passed", "error")


def test_a_configured_command_is_read_and_its_report_removed(project):
    section = {"run": "python -m pytest --cov --cov-report=xml", "report": "coverage.xml", "mode": "blocking"}
    project.branch({**PYTEST, **gates(coverage=section)}).commit({"calc.py": UNTESTED})
    assert project.check(gates=["test", "coverage"]).status == "failed"
    assert project.git("status", "--porcelain") == ""


def test_paths_that_match_no_file_are_an_error(project):
    project.branch({**gates(coverage=COPY), "given": lcov("/elsewhere/b.py", 1)}).commit({"a.py": "x = 1\n"})
    result = project.check(gates=["coverage"])
    assert result.gate("coverage")["status"] == "error" and "match no file" in result.stdout


def test_without_a_base_report_it_says_that_there_is_no_comparison(project):
    project.branch(gates(coverage=COPY)).commit(
        {"a.py": "x = 1\ny = 2\n", "b.py": "z\n", "given": lcov("a.py", 1, 0)}
    )
    gate = project.check(gates=["coverage"]).gate("coverage")
    assert gate["summary"].startswith("1 of 2 changed lines ran; total 50.0%, with no comparison")
    assert [file["path"] for file in gate["unread"]] == ["b.py"]


def test_each_package_report_resolves_to_its_own_file(project):
    section = {"run": "cp api/given api/lcov.info; cp web/given web/lcov.info", "report": "*/lcov.info"}
    project.branch(
        {**gates(coverage=section), "api/given": lcov("src/util.py", 1), "web/given": lcov("src/util.py", 0)}
    )
    project.commit({"api/src/util.py": "a = 1\n", "web/src/util.py": "b = 1\n"})
    assert project.check(gates=["coverage"]).found("coverage") == [("coverage/not-run", "web/src/util.py", 1)]


def test_a_report_that_a_glob_names_is_read_though_the_command_names_it_too(project):
    section = {"run": "python -m pytest --cov --cov-report=xml", "report": "cov*.xml", "mode": "blocking"}
    project.branch({**PYTEST, **gates(coverage=section)}).commit({"calc.py": UNTESTED})
    assert project.check(gates=["test", "coverage"]).status == "failed"
