"""The workflows' commands decide the verdict, and nothing else does."""

import shutil

import pytest

from tests.rules.workflows.support import CI, job, workflow
from tests.support.repos import CONFIG
from tests.support.samples import CALC, PYTEST, gates, package, with_node_tools

GATES = ["test", "lint_type", "policy"]
UNDEFINED = {"calc.py": CALC + "\n\ndef late():\n    return missing\n"}
TOX = """
    [testenv]
    commands = pytest {posargs}
    [testenv:style]
    skip_install = true
    commands = ruff check --select F .
    """
LINTED = PYTEST | workflow("pip install tox", "tox -e style", "tox -e py") | {"tox.ini": TOX}
LINTED |= {"conftest.py": "import os\n\ncollect_ignore_glob = ['*'] if os.getenv('QUICK') else []\n"}


def test_a_tool_that_ci_does_not_run_does_not_block(project):
    settings = {"mypy.ini": "[mypy]\nstrict = true\n", "ruff.toml": "line-length = 20\nlint.select = ['E']\n"}
    lint = {
        "Makefile": b"lint:\n\truff check . --config=ci/ruff.toml\n",
        "ci/ruff.toml": "line-length = 120\n",
    }
    project.branch(PYTEST | settings | lint | workflow("make lint", "pytest"))
    project.commit({"calc.py": CALC + "\n\ndef untyped(one, another):\n    return one\n"})
    result = project.check(gates=GATES)
    assert result.status == "passed"
    assert [each["command"] for each in result.report["checks"]] == ["pytest", "make lint"]


def test_a_target_that_formats_as_well_lints_in_a_checkout_of_its_own(project):
    lint = {"Makefile": b"lint:\n\truff check --select F .\n\truff format .\n"}
    untidy = {"calc.py": CALC + "x=1\n"}
    project.branch(PYTEST | lint | workflow("make lint", "pytest")).commit(untidy)
    assert project.check(gates=GATES).status == "passed"
    assert (project.path / "calc.py").read_text().endswith("x=1\n")
    project.commit(UNDEFINED)
    assert [found[0] for found in project.check(gates=GATES).found("lint_type")] == ["ruff/F821"]


def test_a_linter_behind_tox_blocks(project):
    project.branch(LINTED).commit(UNDEFINED)
    result = project.check(gates=GATES)
    assert (result.status, result.gate("test")["summary"]) == ("failed", "2 passed")
    assert [found[:2] for found in result.found("lint_type")] == [("ruff/F821", "calc.py")]


def test_steps_get_their_folder_variables_and_builds_and_nothing_else_runs(project, tmp_path):
    test = "require('node:test')('a', () => require('assert').equal(require('./dist/out'), process.env.WANT))"
    scripts = {"build": "mkdir -p dist && cp source.js dist/out.js", "test": "node --test a.test.js"}
    scripts["release"] = f"touch {tmp_path}/released && npm test"
    files = {"web/source.js": "module.exports = 'one'\n", "web/a.test.js": test, ".gitignore": "dist\n"}
    steps = (
        f"npm ci && touch {tmp_path}/installed",
        "npm run build",
        {"run": "npm test", "env": {"WANT": "${{ matrix.want }}"}},
        "npm run release",
        {"run": f"node --test a.test.js > {tmp_path}/secret", "env": {"KEY": "${{ secrets.KEY }}"}},
    )
    ci = job(*steps, defaults={"run": {"working-directory": "web"}}, strategy={"matrix": {"want": ["one"]}})
    project.branch(files | {"web/package.json": package(scripts=scripts)["package.json"]} | workflow(ci=ci))
    project.commit({"web/source.js": "module.exports = 'one' // the same\n"})
    result = project.check(gates=GATES)
    assert (result.status, result.gate("test")["summary"]) == ("passed", "1 passed")
    assert "it needs the secret KEY" in result.gate("test")["notRun"][0]
    assert not (project.path / "web/node_modules").exists()
    project.commit({"web/source.js": "module.exports = 'two'\n"})
    assert [rule for rule, *_ in project.check(gates=GATES).found("test")] == ["test/failed"]
    assert not {"released", "installed", "secret"} & {path.name for path in tmp_path.iterdir()}


def test_a_job_with_a_service_is_named_and_never_counts(project):
    on = {"pull_request": {"paths-ignore": ["**.md"]}}
    project.branch(PYTEST | workflow(on=on, db=job("pytest", services={"postgres": {"image": "postgres"}})))
    project.commit({"README.md": "Words.\n"})
    assert "path filter" in project.check(gates=["test"]).gate("test")["summary"]
    project.commit({"calc.py": CALC + "\n"})
    result = project.check(gates=["test"])
    assert (result.status, result.report["checks"]) == ("incomplete", [])
    assert "it needs the service postgres" in result.findings("test")[0]["message"]


def test_a_failure_that_the_base_shares_for_want_of_a_step_is_unverified(project):
    wanting = {
        "tests/test_tool.py": "import shutil\ndef test_tool():\n    assert shutil.which('no-such-tool')\n"
    }
    project.branch(PYTEST | wanting | workflow("sudo apt-get install no-such-tool", "pytest"))
    project.commit({"calc.py": CALC + "\n"})
    result = project.check(gates=["test"])
    assert result.status == "incomplete" and "sudo apt-get install" in result.findings("test")[0]["fix"]
    project.commit({"calc.py": CALC.replace("+", "-")})
    assert project.check(gates=["test"]).status == "failed"


def test_a_new_row_of_such_a_test_is_unverified_too(project):
    rows = "import pytest\n@pytest.mark.parametrize('n', {})\ndef test_data(n):\n    assert n and open(n)\n"
    steps = workflow("sudo fetch-data", "pytest")
    project.branch(PYTEST | {"tests/test_data.py": rows.format(["a.json"])} | steps)
    project.commit({"tests/test_data.py": rows.format(["a.json", "b.json"])})
    assert project.check(gates=["test"]).status == "incomplete"
    project.commit({"tests/test_data.py": rows.format(["a.json", ""])})
    assert project.check(gates=["test"]).status == "failed"


def test_a_new_test_that_stops_for_the_very_same_error_is_unverified_too(project):
    test = "def test_{}():\n    open('{}.json')\n"
    old = test.format("old", "data")
    project.branch(PYTEST | {"tests/test_data.py": old} | workflow("sudo fetch-data", "pytest"))
    for name, status in (("data", "incomplete"), ("other", "failed")):
        project.commit({"tests/test_data.py": old + test.format("new", name)})
        assert project.check(gates=["test"]).status == status


def test_so_is_a_test_that_fails_here_on_the_base_in_another_way(project):
    test = {"tests/test_data.py": "import os\ndef test_data():\n    open(os.urandom(4).hex())\n"}
    project.branch(PYTEST | test | workflow("sudo fetch-data", "pytest")).commit({"a.py": "a = 1\n"})
    result = project.check(gates=["test"])
    assert result.status == "incomplete" and "in another way" in result.findings("test")[0]["message"]


def test_a_detected_command_that_stands_in_for_a_step_does_not_block_for_what_the_base_shares(project):
    red = {"a.test.js": "require('node:test')('a', () => require('assert').ok(process.env.OF_CI))"}
    project.branch(red | {"package.json": "{}"} | workflow("node --test ${{ needs.plan.outputs.files }}"))
    project.commit({"a.js": "1\n"})
    assert project.check("--head", "HEAD", gates=["test"]).status == "incomplete"


def test_a_linter_that_crashes_is_quoted_by_its_error(project):
    files = package(scripts={"lint": "eslint ."}) | {"eslint.config.js": "throw new TypeError('no plug-in')"}
    with_node_tools(project).branch(files | workflow("npm run lint")).commit({"a.js": "1\n"})
    assert project.check(gates=["lint_type"]).findings("lint_type")[0]["message"].endswith("no plug-in")


@pytest.mark.parametrize(("line", "status"), [(2, "failed"), (1, "incomplete")])
def test_an_install_that_cannot_compile_a_new_line_fails(project, line, status):
    build = f"echo 'a.ts({line},1): error TS2304: Cannot find name'; exit 2"
    files = package(scripts={"prepare": build, "test": "node --test"}) | {"a.ts": "old\n", "a.test.js": ""}
    project.branch(files | workflow("npm install", "npm test")).commit({"a.ts": "old\nnew\n"})
    assert project.check("--head", "HEAD", gates=["test"]).status == status


def test_init_writes_the_workflows_commands(project):
    project.write(LINTED).run("init")
    assert f'- "ruff check --select F ."  # from {CI}:' in (project.path / CONFIG).read_text()
    project.branch().commit(UNDEFINED)
    result = project.check(gates=GATES)
    assert (result.status, result.gate("test")["summary"]) == ("failed", "2 passed")


def edit(path, old, new):
    assert old in LINTED[path]
    return {path: LINTED[path].replace(old, new)}


TESTS = '"run": "tox -e py"'
RULE_CHANGES = {
    "a step is narrowed": edit(CI, "tox -e py", "tox -e py -- -k add"),
    "a step may fail": edit(CI, "tox -e style", "tox -e style || true"),
    "a variable deselects": edit(CI, TESTS, f'{TESTS}, "env": {{"PYTEST_ADDOPTS": "-k add"}}'),
    "a variable that the project reads": edit(CI, TESTS, f'{TESTS}, "env": {{"QUICK": "1"}}'),
    "an environment checks less": edit("tox.ini", "--select F ", "--select F401 "),
    "a path filter": edit(CI, '"pull_request"', '{"pull_request": {"paths": ["docs/**"]}}'),
    "the workflow is deleted": {CI: None},
}
HARMLESS = {
    "a bump and an unrelated workflow": {
        CI: LINTED[CI].replace("@v4", "@v5"),
        **workflow("gh pr edit --add-label new", path=".github/workflows/label.yml"),
    },
    "an environment that no check runs": {"tox.ini": TOX + "[testenv:other]\n    commands = pytest -k add\n"},
    "a flag for output": edit("tox.ini", "pytest {", "pytest -v {"),
}


@pytest.mark.parametrize("change", RULE_CHANGES.values(), ids=RULE_CHANGES)
def test_an_edit_to_what_ci_runs_is_a_change_of_rules(project, change):
    project.branch(LINTED).commit(change)
    found = project.check(gates=["policy"]).found("policy")
    assert {(rule, path) for rule, path, _ in found} == {("policy/rules-changed", path) for path in change}


@pytest.mark.parametrize("change", HARMLESS.values(), ids=HARMLESS)
def test_other_edits_are_no_change_of_rules(project, change):
    project.branch(LINTED).commit(change)
    assert project.check(gates=["policy"]).found("policy") == []


def test_a_variable_for_another_tool_holds_nothing(project):
    project.branch(LINTED).commit(edit(CI, TESTS, f'{TESTS}, "env": {{"CIBW_SKIP": "pp*"}}'))
    assert project.check(gates=["policy"]).status == "passed"


def test_a_checkout_gets_the_workflows_node_from_a_version_manager(project, tmp_path):
    for version in ("97.9.0", "97.10.0", "98.0.0"):
        (node := tmp_path / f"nvm/versions/node/v{version}/bin/node").parent.mkdir(parents=True)
        node.write_text(f'#!/bin/sh\nSTARTED_AS={version} exec {shutil.which("node")} "$@"\n')
        node.chmod(0o755)
    test = "require('node:test')('a', () => require('assert').equal(process.env.STARTED_AS, '97.10.0'))"
    setup = {"uses": "actions/setup-node@v4", "with": {"node-version": "97.x"}}
    project.branch({"package.json": "{}", "a.test.js": test} | workflow(setup, "node --test"))
    project.commit({"a.js": "1\n"})
    result = project.check("--head", "HEAD", gates=["test"])
    assert result.status == "incomplete"
    assert "CI also has Node 97" in result.gate("test")["findings"][0]["fix"]
    result = project.check("--head", "HEAD", gates=["test"], env={"NVM_DIR": str(tmp_path / "nvm")})
    assert result.status == "passed"


@pytest.mark.parametrize("url", ["https://me:word@example.com/own/shop.git", "git@example.com:own/shop.git"])
def test_a_checkout_knows_its_origin_without_the_login_and_cannot_push(project, url):
    asks = "test $(git remote get-url origin) = https://example.com/own/shop.git && ! grep word .git/config"
    files = {"check.sh": f"{asks} && test $(git remote get-url --push origin) = /dev/null\n"}
    project.branch(files | gates(test={"run": "sh check.sh"})).commit({"a.py": "a = 1\n"})
    project.git("remote", "add", "origin", url)
    assert project.check("--base", "main", "--head", "HEAD", gates=["test"]).status == "passed"
