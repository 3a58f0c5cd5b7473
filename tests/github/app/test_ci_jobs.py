"""Jobs that cannot run in the sandbox: their checks, reports and logs."""

import random
import subprocess
import textwrap
import zipfile
from contextlib import suppress
from fnmatch import fnmatchcase

import pytest
import yaml

from tests.docs.manual import EXAMPLES
from tests.fakegithub.actions import run_job, zipped
from tests.github.app.support import NOTES, ask, conclusions, first_id
from tests.support.repos import PATH
from tests.support.samples import CALC, PYTEST, gates
from verifybot.core.text.strings import matches_name
from verifybot.github.api.downloads import Unusable, unpack

CI = ".github/workflows/ci.yml"
CODE = """\
exports.total = (prices) => prices.reduce((a, b) => a + b, 0);
exports.stored = (rows) => rows.length;
"""
UNIT = """\
const test = require("node:test"), assert = require("node:assert"), shop = require("../shop.js");
test("total", () => {
  assert.equal(shop.total([1, 2]), 3);
});
"""
STORED = """\
const test = require("node:test"), assert = require("node:assert"), shop = require("../shop.js");
const rows = () => JSON.parse(process.env.ROWS_OF_THE_DATABASE);
test("counts rows", () => {
  assert.equal(shop.stored(rows()), 2);
});
test("counts no rows", () => {
  assert.equal(shop.stored(rows().slice(9)), 0);
});
"""
SHOP = {"shop.js": CODE, "test/total.test.js": UNIT, "test/stored.test.js": STORED}
BROKEN = {"calc.py": CALC.replace("a + b", "a - b")}
LEGS = ("test (16)", "test (17)")


def workflow(run="pytest", on="pull_request", others=None, **job):
    upload = {
        "uses": "actions/upload-artifact@v4",
        "with": {"name": "reports-${{ matrix.pg }}", "path": "out"},
    }
    test = {
        "runs-on": "ubuntu-latest",
        "strategy": {"matrix": {"pg": [16, 17]}},
        "services": {"postgres": {"image": "postgres:${{ matrix.pg }}"}},
        "steps": [{"uses": "actions/checkout@v4"}, {"run": run}, upload],
    }
    return {CI: yaml.safe_dump({"on": on, "jobs": {**(others or {}), "test": test | job}})}


def on_a_runner(folder, files, command):
    """The command's output and its reports, from a checkout that lies where a runner's does."""
    root = folder / "work/shop/shop"
    for name, text in {**files, "out/.keep": ""}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(textwrap.dedent(text).lstrip("\n"))
    env = {"PATH": PATH, "ROWS_OF_THE_DATABASE": "[1, 1]"}
    done = subprocess.run(command, shell=True, cwd=root, env=env, capture_output=True, text=True)
    moved = (str(folder), "/home/runner")
    reports = {file.name: file.read_text().replace(*moved) for file in (root / "out").iterdir()}
    return done.stdout.replace(*moved), reports


@pytest.fixture(scope="module")
def failing(tmp_path_factory):
    command = "python -m pytest --junitxml=out/junit.xml --cov=. --cov-report=xml:out/coverage.xml"
    return on_a_runner(tmp_path_factory.mktemp("runner"), PYTEST | BROKEN, command)


def opened(stack, base, change, *jobs, **fields):
    """CI has ended by the time that the App hears of the pull request, so that it is verified once."""
    repo = stack.github.repository(base)
    with stack.github.hooks.held():
        pull = repo.open_pull(change, **fields)
        for name, conclusion, *more in jobs:
            run_job(pull, name, conclusion, **(more[0] if more else {}))
    return pull.update("synchronize")


def row(pull, gate):
    return next(line for line in pull.comment.split("\n") if line.startswith(f"| `{gate}`"))


def test_a_matrix_with_a_database_gets_the_failing_test_coverage_and_the_bent_test(stack, tmp_path):
    code = CODE.replace("a + b", "Math.max(a, b)").replace("rows.length", "new Set(rows).size")
    code += "exports.unused = () => {\n  return 1;\n};\n"
    stored = STORED.partition('test("counts no rows"')[0]
    change = {
        "shop.js": code,
        "test/total.test.js": UNIT.replace("), 3)", "), 2)"),
        "test/stored.test.js": stored,
    }
    reporters = [("junit", "junit.xml"), ("lcov", "lcov.info")]
    flags = " ".join(f"--test-reporter={name} --test-reporter-destination=out/{to}" for name, to in reporters)
    _, reports = on_a_runner(tmp_path, change, f"node --test --experimental-test-coverage {flags}")
    jobs = [(f"test ({pg})", "failure", {"uploads": {f"reports-{pg}": zipped(reports)}}) for pg in (16, 17)]
    pull = stack.settle(opened(stack, SHOP | workflow("node --test"), change, *jobs))

    assert pull.check.conclusion == "failure" and "`counts rows` fails" in pull.check.title
    assert pull.check.places.count(("test/stored.test.js", 4, "failure")) == 1
    assert "In `test (16)`, `test (17)`, " in pull.comment
    assert f"[Open the job]({pull.check_runs('test (16)')[0].html_url})" in pull.comment
    assert "of 5 changed lines ran" in row(pull, "coverage") and "never ran" in pull.comment
    assert "expected `3` and now expects `2`; the old test fails on the new code" in pull.comment
    assert "`counts no rows` was deleted; the old test could not be run: only CI can run it" in pull.comment


def test_green_ci_does_not_vouch_for_a_test_that_only_it_can_run(stack):
    base = SHOP | gates(test={"from_checks": "test (*)"}) | workflow("node --test")
    change = {
        "shop.js": CODE.replace("rows.length", "1"),
        "test/stored.test.js": STORED.replace(", 2)", ", 1)"),
    }
    jobs = [(name, "success") for name in LEGS]
    pull = stack.settle(opened(stack, base, change, *jobs, body="The existing tests pass."))
    assert pull.check.title.startswith("Needs approval") and "so the edit is not checked" in pull.comment
    assert "✅" not in row(pull, "proof") + row(pull, "coverage") and "confirmed" not in pull.comment.lower()


def test_the_command_line_holds_an_edited_test_that_only_the_database_job_runs(project):
    unit = {"unit": {"runs-on": "ubuntu-latest", "steps": [{"run": "node --test test/total.test.js"}]}}
    project.branch(SHOP | workflow("node --test", others=unit))
    project.commit(
        {
            "test/stored.test.js": STORED.replace(", 2)", ", 1)"),
            "test/total.test.js": UNIT.replace("1, 2", "2, 1"),
        }
    )
    result = project.check(gates=["test", "proof"])
    assert result.found("proof") == [("proof/no-result", "test/stored.test.js", 4)]
    assert result.report["needsApproval"]


def test_every_entry_of_the_matrix_is_awaited_and_nothing_else_is_green_on_its_word(stack):
    base = PYTEST | gates(test={"from_checks": "test *"}) | workflow()
    pull = opened(
        stack, base, {"calc.py": CALC + "\nZERO = 0\n"}, (LEGS[0], "success"), body="The tests pass."
    )
    stack.wait_for(lambda: pull.check and (pull.check.title or "").startswith("Waiting"))
    run_job(pull, LEGS[1], "success")
    assert conclusions(stack.settle(pull)) == ["success"]
    assert "➖" in row(pull, "proof") and "➖" in row(pull, "coverage")
    assert "CI uploaded no coverage report" in row(pull, "coverage")


@pytest.mark.parametrize("other, conclusion", [("success", "success"), ("cancelled", "action_required")])
def test_a_job_of_the_same_name_in_another_workflow_does_not_answer_for_it(stack, other, conclusion):
    base = PYTEST | workflow() | {".github/workflows/other.yml": workflow("pytest tests")[CI]}
    pull = opened(stack, base, NOTES, *((name, other) for name in LEGS))
    stack.wait_for(lambda: pull.check and (pull.check.title or "").startswith("Waiting"))
    with stack.github.hooks.held():
        run_job(pull, LEGS[0], "success", suite=3)
    run_job(pull, LEGS[1], "success", suite=3)
    assert conclusions(stack.settle(pull)) == [conclusion]


def test_an_outside_workflow_answers_in_place_of_a_guess_once_all_of_it_has_ended(stack):
    outside = {"on": "pull_request", "jobs": {"test": {"uses": "acme/shared/.github/workflows/ci.yml@v1"}}}
    repo = stack.github.repository(PYTEST | BROKEN | {CI: yaml.safe_dump(outside)})
    repo.open_suites.add(2)
    with stack.github.hooks.held():
        check = run_job(pull := repo.open_pull(NOTES), "test / licences", "success")
        run_job(pull, "test / automerge", "skipped")
    pull.update("synchronize")
    stack.wait_for(lambda: pull.check and (pull.check.title or "").startswith("Waiting"))
    repo.open_suites.clear()
    repo.send(
        "check_suite", "completed", "ci", check_suite={"id": 2, "head_sha": pull.head, "app": check.app}
    )
    assert conclusions(stack.settle(pull)) == ["success"]


def test_the_unit_tests_do_not_answer_for_a_database_job_that_never_started(hasty):
    unit = {"unit": {"runs-on": "ubuntu-latest", "steps": [{"run": "node --test test/total.test.js"}]}}
    pull = hasty.settle(opened(hasty, SHOP | workflow("node --test", others=unit), NOTES))
    assert conclusions(pull) == ["action_required"] and "1 passed" in row(pull, "test")
    assert "`test (16)`, `test (17)` of github-actions were not run" in pull.comment


def test_the_manuals_recipe_names_the_failing_test_and_a_waiver_covers_it(stack, failing):
    [recipe] = [one.text for one in EXAMPLES if one[0] == "existing-ci" and "services:" in one.text]
    job = ("test", "failure", {"uploads": {"reports": failing[1]["junit.xml"].encode()}})
    pull = stack.settle(opened(stack, PYTEST | {CI: recipe}, BROKEN, job))
    assert (
        pull.check.places == [("tests/test_calc.py", 5, "failure")] and "`test_add` fails" in pull.check.title
    )
    pull.say(f"/verify waive {first_id(pull)} It is meant.")
    assert conclusions(stack.settle(pull)) == ["failure", "success"]
    assert "from CI: test" in ask(stack, pull, "/verify doctor")


def test_reports_that_are_old_or_too_large_give_way_to_the_failed_steps_log(stack, failing):
    steps = [
        ("warm up", "FAILED tests/test_calc.py::test_double - no", 0),
        ("pytest", failing[0], 1),
        ("end", "", 0),
    ]
    old = zipped({"junit.xml": failing[1]["junit.xml"].replace("test_add", "test_of_an_earlier_attempt")})
    uploads = {"reports-old": old, "reports-bomb": zipped({"a.xml": b" " * 20_000_001})}
    uploads |= {"reports-liar": b"x" * 20_000_001, "reports-bz": zipped({"a.xml": "a"}, zipfile.ZIP_BZIP2)}
    uploads |= {"reports-cov": zipped({"coverage.xml": failing[1]["coverage.xml"]})}
    uploads |= {"reports-cut": old[:40], "reports-xml": b"<testsuite><", "reports-gone": b""}
    repo = stack.github.repository(PYTEST | workflow() | gates(test={"artifacts": "reports-*"}))
    with stack.github.hooks.held():
        pull = repo.open_pull(BROKEN)
        run_job(pull, LEGS[0], "failure", steps=steps, uploads=uploads)
        run_job(pull, LEGS[1], "cancelled")
        repo.artifacts[0].created_at, repo.artifacts[2].size = "2020-01-01T00:00:00Z", 1
        repo.artifacts[-1].expired = True
    stack.settle(pull.update("synchronize"))
    assert pull.check.places == [("tests/test_calc.py", 5, "failure")]
    for said in (
        "unpack to more than 20 MB",
        "larger than 20 MB",
        "deflate",
        "damaged",
        "not valid XML",
        "expired",
    ):
        assert said in pull.comment
    assert "earlier_attempt" not in pull.comment and "cancelled" not in pull.comment
    assert "1 of 1 changed line ran" in row(pull, "coverage")
    assert "/storage/" not in stack.log


def test_a_failure_that_names_no_test_shows_its_step_and_a_linters_shows_its_line(stack):
    lint = {"lint": {"uses": "acme/shared/.github/workflows/lint.yml@v1"}}
    base = PYTEST | workflow(others=lint)
    migrate = {"steps": [("Migrate @everyone", "no such table: orders", 1)]}
    flake8 = {"steps": [("flake8", "calc.py:2:12: F821 undefined name 'c'", 1)]}
    jobs = [(LEGS[0], "failure", migrate), (LEGS[1], "success"), ("lint / flake8", "failure", flake8)]
    pull = stack.settle(opened(stack, base, BROKEN, *jobs))
    assert "The step that failed is `Migrate @everyone`" in pull.comment and "no such table" in pull.comment
    assert pull.check.places == [("calc.py", 2, "failure")] and "lint / flake8" not in row(pull, "test")


def test_an_app_that_may_not_read_actions_still_blocks_and_says_what_it_lacks(stack, monkeypatch):
    monkeypatch.delitem(stack.github.permissions, "actions")
    pull = stack.settle(opened(stack, PYTEST | workflow(), BROKEN, *((name, "failure") for name in LEGS)))
    assert conclusions(pull) == ["failure"] and "lacks the permission to read Actions" in pull.comment


FILTER = {"changes": {"runs-on": "ubuntu-latest", "steps": [{"uses": "dorny/paths-filter@v3"}]}}
IF = "needs.changes.outputs.code == 'true'"
SKIPPED = [("changes", "success"), ("test", "skipped")]
ONLY_CODE = workflow(on={"pull_request": {"paths": ["**.py"]}})
SKIPS = {
    "paths": (ONLY_CODE, [], "success"),
    "paths and from_checks": (ONLY_CODE | gates(test={"from_checks": "test (*)"}), [], "success"),
    "a filtering job": (workflow(others=FILTER, **{"if": IF}), SKIPPED, "success"),
    "that job failed": (
        workflow(others=FILTER, **{"if": IF}),
        [("changes", "failure"), SKIPPED[1]],
        "action_required",
    ),
    "another cause": (workflow(others=FILTER, **{"if": f"{IF} && vars.TESTS"}), SKIPPED, "action_required"),
}


@pytest.mark.parametrize("files, jobs, conclusion", SKIPS.values(), ids=SKIPS)
def test_only_a_skip_that_a_path_filter_explains_is_a_skip(hasty, files, jobs, conclusion):
    pull = hasty.settle(opened(hasty, PYTEST | files, NOTES, *jobs))
    assert conclusions(pull) == [conclusion]
    assert conclusion != "success" or ("➖" in row(pull, "test") and "path filter" in row(pull, "test"))


SCRIPTED = PYTEST | workflow("sh ci/test.sh") | {"ci/test.sh": "pytest\n"}
LINT = {"lint": {"runs-on": "ubuntu-latest", "steps": [{"run": "ruff check ."}]}}
EDITS = {
    "the job's script": ({"ci/test.sh": "\n"}, True),
    "the job": (workflow("true"), True),
    "the job, beside a new check": (workflow("true", others=LINT), True),
    "a namesake": ({".github/workflows/b.yml": workflow("true")[CI]}, True),
    "a version": ({CI: SCRIPTED[CI].replace("checkout@v4", "checkout@v5")}, False),
    "another workflow": (
        {".github/workflows/b.yml": yaml.safe_dump({"on": "pull_request", "jobs": FILTER})},
        False,
    ),
}


@pytest.mark.parametrize("config", [{}, gates(test={"from_checks": "test (*)"})], ids=["no config", "named"])
@pytest.mark.parametrize("edit, holds", EDITS.values(), ids=EDITS)
def test_an_edit_to_what_the_job_runs_is_a_change_of_rules(project, config, edit, holds):
    project.branch(SCRIPTED | config).commit(edit)
    result = project.check(gates=["policy"])
    assert [each["rule"] for each in result.findings("policy")][:1] == ["policy/rules-changed"] * holds


def test_a_damaged_archive_is_refused_or_stays_within_the_limit():
    chance, whole, refused = random.Random(1), zipped({"a.xml": "a" * 400, "b/é.xml": "b" * 400}), 3000
    for _ in range(3000):
        data = bytearray(whole)
        for _ in range(chance.randint(1, 3)):
            data[chance.randrange(len(data))] = chance.choice([0, 1, 255, chance.randrange(256)])
        with suppress(Unusable):
            assert sum(map(len, unpack(bytes(data), lambda name: True, 1000).values())) <= 1000
            refused -= 1
    assert 1000 < refused < 3000


def test_only_a_star_is_special_in_a_name():
    chance = random.Random(1)
    for _ in range(5000):
        pattern, name = (
            "".join(chance.choices(letters, k=chance.randrange(6))) for letters in ("ab[*", "ab[")
        )
        assert matches_name(pattern, name) == fnmatchcase(name, pattern.replace("[", "[[]")), (pattern, name)
