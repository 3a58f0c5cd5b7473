import psutil
import pytest

from tests.support.samples import CALC, CALC_TESTS, PYTEST, contents, gates

EDIT = {"notes.txt": "x\n"}
BROKEN_ADD = CALC.replace("a + b", "a - b")
BROKEN_BOTH = BROKEN_ADD.replace("a * 2", "a * 3")
PASSING = '<testsuite tests="1"><testcase classname="c" name="t"/></testsuite>'


def check(project, *args):
    return project.check(*args, gates=["test"])


def rules(result):
    return [finding["rule"] for finding in result.findings("test")]


def test_no_tests_at_all_is_skip_and_the_headline_says_so(project):
    project.branch().commit({"app.py": "x = 1\n"})
    assert project.check().gate("test")["status"] == "skip"
    assert "no tests ran" in project.run("check").stdout.splitlines()[0]


@pytest.mark.parametrize("name", ["tests/test_a.py", "spec/a_spec.rb", "src/a.test.ts"])
def test_test_files_with_no_command_are_incomplete(project, name):
    project.branch({name: "\n"}).commit(EDIT)
    result = check(project)
    assert (result.code, rules(result)) == (3, ["test/not-run"])
    assert name in result.findings("test")[0]["message"]


def test_the_first_tests_go_green_once_accepted(project):
    project.branch({"calc.py": CALC}).commit(PYTEST)
    result = project.check()
    assert result.status == "incomplete" and "--accept-rules" in result.findings("test")[0]["fix"]
    assert project.check("--accept-rules").gate("test")["summary"] == "2 passed"


@pytest.mark.parametrize(
    ("command", "rule"),
    [
        ("no-such-runner", "test/missing-tool"),
        ("python3 -m no_such_runner", "test/missing-tool"),
        ("make test", "test/missing-tool"),
        ("pytest -k nothing", "test/no-tests"),
        ("pytest -k nothing || true", "test/no-tests"),
        ("./wrapper", "test/no-tests"),
        ("python3 -m unittest", "test/no-tests"),
        ("pytest --no-such-option", "test/runner-error"),
        ("pytest --collect-only", "test/no-tests"),
        ("kill -9 $$", "test/killed"),
    ],
)
def test_what_shows_nothing_is_never_green(project, command, rule):
    wrapper = '#!/usr/bin/env python3\nimport os\nos.system("pytest -k nothing")\n'
    project.write({"wrapper": wrapper})
    (project.path / "wrapper").chmod(0o755)
    project.branch({**PYTEST, **gates(test={"run": command})}).commit(EDIT)
    result = check(project)
    assert (result.code, result.gate("test")["status"], rules(result)) == (3, "error", [rule])
    assert (result.report["checks"][0]["status"], result.report["failedChecks"]) == ("error", [])


def test_skipping_every_test_is_no_pass(project):
    skipped = "import pytest\npytestmark = pytest.mark.skip\ndef test_a(): pass\n"
    project.branch(PYTEST).commit({"tests/test_calc.py": skipped})
    assert rules(check(project)) == ["test/skipped"]


def test_a_test_that_ends_the_runner_early_is_no_pass(project):
    project.branch(PYTEST).commit({"tests/test_a.py": "import os\ndef test_a(): os._exit(0)\n"})
    assert check(project).status == "incomplete"


@pytest.mark.parametrize("command", ["pytest || true", "pytest | cat", "pytest\necho done"])
def test_a_hidden_exit_code_hides_no_failure(project, command):
    project.branch({**PYTEST, **gates(test={"run": command})}).commit({"calc.py": BROKEN_ADD})
    assert check(project).found("test") == [("test/failed", "tests/test_calc.py", 5)]


@pytest.mark.parametrize(("code", "status"), [(0, "pass"), (1, "block"), (2, "block")])
def test_an_unknown_command_is_judged_by_its_exit_code(project, code, status):
    project.branch(gates(test={"run": f"exit {code}"})).commit(EDIT)
    gate = check(project).gate("test")
    assert gate["status"] == status and "test count unknown" in gate["summary"]


def test_a_timeout_ends_the_whole_process_tree(project, tmp_path):
    command = f"trap '' TERM; setsid env -i sleep 300 & echo $! > {tmp_path}/pid; wait"
    project.branch(gates(test={"run": command, "timeout": 1})).commit(EDIT)
    result = check(project)
    assert (result.code, rules(result), result.report["checks"][0]["exitCode"]) == (3, ["test/timeout"], None)
    pid = int((tmp_path / "pid").read_text())
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def test_a_flood_of_output_is_bounded(project):
    project.branch(gates(test={"run": "head -c 100000000 /dev/zero | tr '\\0' x; echo; echo end; exit 1"}))
    project.commit(EDIT)
    result = check(project)
    assert len(result.stdout) < 20_000 and result.report["checks"][0]["output"].endswith("end")


def test_only_a_report_written_by_this_run_counts(project):
    project.branch({**gates(test={"run": "true", "report": "junit.xml"}), "junit.xml": PASSING}).commit(EDIT)
    assert rules(check(project)) == ["test/no-report"]


def test_reports_are_read_and_then_put_back(project):
    section = {
        "run": "pytest --junitxml=out/junit.xml; cp out/junit.xml old.xml",
        "report": ["out/*.xml", "old.xml"],
    }
    project.branch({**PYTEST, **gates(test=section), "old.xml": "kept"}).commit(EDIT)
    before = contents(project.path)
    assert check(project).status == "passed"
    assert contents(project.path) == before


@pytest.mark.parametrize(
    ("report", "code", "verdict", "rule"),
    [
        (PASSING, 1, "failed", "test/command-failed"),
        (
            '<testsuite tests="0"><testcase name="t"><error message="x"/></testcase></testsuite>',
            0,
            "failed",
            None,
        ),
        ('<testsuite tests="5"/>', 0, "incomplete", "test/no-tests"),
        (PASSING[:30], 0, "incomplete", "test/unreadable-report"),
        ("1..3\nok 1 - a\n", 0, "incomplete", "test/cut-short"),
    ],
)
def test_cases_and_exit_code_must_agree(project, report, code, verdict, rule):
    section = {"run": f"cp given report.out; exit {code}", "report": "report.out"}
    project.branch({**gates(test=section), "given": PASSING}).commit({"given": report, **EDIT})
    result = check(project)
    assert (result.status, rules(result)) == (verdict, [rule or "test/failed"])


def test_a_report_that_is_a_link_out_of_the_checkout_is_not_read(project, tmp_path):
    command = f"cp given {tmp_path}/outside.xml; ln -s {tmp_path}/outside.xml junit.xml"
    project.branch({**gates(test={"run": command, "report": "junit.xml"}), "given": PASSING}).commit(EDIT)
    assert rules(check(project, "--head", "HEAD")) == ["test/no-report"]


def test_a_run_that_rewrites_tracked_files_is_no_evidence(project):
    project.branch(gates(test={"run": "echo y > notes.txt"})).commit(EDIT)
    assert check(project, "--head", "HEAD").found("test") == [("test/changed-files", "notes.txt", None)]


def test_a_file_that_cannot_be_imported_blocks(project):
    project.branch({**PYTEST, "tests/conftest.py": "import calc\n"}).commit({"calc.py": "def add(:\n"})
    result = check(project)
    assert result.status == "failed" and "SyntaxError" in result.findings("test")[0]["message"]


def test_a_declared_package_that_is_not_installed_is_no_fault_of_the_change(project):
    project.branch({**PYTEST, "requirements.txt": "not-installed\n", "calc.py": "import not_installed\n"})
    project.commit(EDIT)
    assert rules(check(project)) == ["test/missing-dependency"]


def test_an_inherited_failure_is_labelled_and_blocks(project):
    project.branch({**PYTEST, "calc.py": BROKEN_ADD}).commit({"calc.py": BROKEN_BOTH})
    result = check(project)
    assert [(f["rule"], f["line"], f["severity"]) for f in result.findings("test")] == [
        ("test/inherited", 5, "blocking"),
        ("test/failed", 9, "blocking"),
    ]


def test_the_config_can_excuse_inherited_failures_and_no_others(project):
    project.branch({**PYTEST, "calc.py": BROKEN_ADD, **gates(test={"inherited": "warn"})}).commit(EDIT)
    assert check(project).gate("test")["status"] == "warn"
    project.commit({"tests/test_new.py": "def test_new():\n    assert False\n"})
    assert rules(check(project)) == ["test/failed", "test/inherited"]


@pytest.mark.parametrize("command", ["pytest -x", "pytest && ./more-tests"])
def test_an_excused_failure_does_not_excuse_what_it_kept_from_running(project, command):
    project.branch({**PYTEST, "calc.py": BROKEN_ADD, **gates(test={"inherited": "warn", "run": command})})
    project.commit({"calc.py": BROKEN_BOTH} if "-x" in command else EDIT)
    assert check(project).status == "incomplete"


def test_the_base_run_does_not_execute_the_working_tree(project):
    layout = {"pytest.ini": "[pytest]\n", "lib/calc.py": CALC, "tests/test_calc.py": CALC_TESTS}
    project.branch({**layout, **gates(test={"inherited": "warn"})}).commit({"lib/calc.py": BROKEN_ADD})
    result = project.check(gates=["test"], env={"PYTHONPATH": str(project.path / "lib")})
    assert rules(result) == ["test/failed"]
    assert [each["exitCode"] for each in result.report["checks"] if each["role"] == "base"] == [0]


def flaky_tests(log):
    return f"""
        import pathlib

        def note(name):
            with open({str(log)!r}, "a") as file:
                print(name, file=file)
            return pathlib.Path({str(log)!r}).read_text().split().count(name)

        def test_steady():
            note("steady")

        def test_shaky():
            assert note("shaky") > 1, "the first failure"
    """


@pytest.mark.parametrize("command", ["python3 -m pytest", "pytest -q tests/"])
def test_a_test_that_the_whole_command_then_passes_is_flaky_and_warns(project, tmp_path, command):
    tests = flaky_tests(tmp_path / "log")
    project.branch({"tests/test_a.py": tests, **gates(test={"run": command})})
    project.commit({"tests/test_a.py": tests.replace('note("steady")', 'assert note("steady")')})
    result = check(project)
    assert (result.status, rules(result), result.gate("test")["summary"]) == (
        "passed",
        ["test/flaky"],
        "1 flaky, 1 passed",
    )
    assert result.gate("test")["shown"] == ["2 tests pass (1 on a second try)"]
    assert "test_shaky" in result.findings("test")[0]["message"] and "the first failure" in result.stdout
    assert (tmp_path / "log").read_text().split() == ["steady", "shaky", "shaky", "steady", "shaky"]


def test_a_flaky_test_that_the_change_edited_blocks(project, tmp_path):
    tests = flaky_tests(tmp_path / "log")
    project.branch({"pytest.ini": "", "tests/test_a.py": tests}).commit(
        {"tests/test_a.py": tests.replace("> 1", ">= 2")}
    )
    result = check(project)
    assert (result.status, rules(result)) == ("failed", ["test/flaky"])


def test_a_list_of_test_commands_runs_in_order(project, tmp_path):
    project.branch(gates(test={"run": [f"sleep 0.3; touch {tmp_path}/built", f"test -e {tmp_path}/built"]}))
    project.commit(EDIT)
    assert check(project).status == "passed"


def test_setup_runs_only_on_fresh_checkouts_and_its_failure_is_unverified(project):
    project.branch({".github/verifybot.yml": "setup: exit 7\ngates: {test: {run: 'true'}}\n"}).commit(EDIT)
    assert check(project).status == "passed"
    result = check(project, "--head", "HEAD")
    assert (result.code, rules(result)) == (3, ["setup/failed"])


def test_a_file_that_only_got_a_new_time_has_not_changed(project):
    again = "touch -d 2001-01-01 notes.txt; true {}"
    project.branch(gates(test={"run": again.format(1)}, lint_type={"run": again.format(2)})).commit(EDIT)
    assert project.check("--head", "HEAD").status == "passed"
