"""Workflows as data: expressions, triggers, matrices and jobs."""

import json
import random

import pytest

from tests.rules.workflows.support import CI, job, tree_of, workflow
from verifybot.rules.workflows.contexts import pull_request
from verifybot.rules.workflows.expressions import may_hold, text_of
from verifybot.rules.workflows.jobs import Artifact
from verifybot.rules.workflows.plan import workflow_plan
from verifybot.rules.workflows.reader import read_workflows
from verifybot.rules.workflows.triggers import trigger_of

CONTEXTS = {**pull_request("pull_request"), "matrix": {"python": "3.10", "os": "Ubuntu-24.04", "n": 1}}


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("matrix.python == '3.10' && startsWith(matrix.os, 'ubuntu')", True),
        ("${{ matrix.python == '3.1' }}", False),
        ("matrix.n == '1' && !matrix.absent", True),
        ("github.event_name == 'push' || github.ref == 'refs/heads/main'", False),
        ("contains(github.event.pull_request.labels.*.name, 'slow')", False),
        ("contains(fromJSON('[\"3.9\", \"3.10\"]'), matrix['python'])", True),
        ("steps.cache.outputs.cache-hit != 'true'", True),
        ("needs.changes.outputs.api == 'true' && failure()", False),
        ("not an ( expression", True),
    ],
)
def test_conditions(condition, holds):
    assert may_hold(condition, CONTEXTS) is holds


def test_values_are_filled_in():
    written = "-e ${{ matrix.tox || format('py{0}', matrix.python) }} ${{ matrix.n > 0 && '}}' || 'b' }}"
    assert text_of(written, CONTEXTS) == "-e py3.10 }}"


@pytest.mark.parametrize(
    ("on", "changed", "starts"),
    [
        (["push"], "a.py", True),
        ({"push": {"branches": ["main"]}}, "a.py", False),
        ({"push": {"tags": ["v*"]}}, "a.py", False),
        ({"pull_request": {"types": ["closed"]}}, "a.py", False),
        ({"pull_request": {"branches": ["release/**"]}}, "a.py", False),
        ("pull_request_target", "a.py", False),
        ({"pull_request": {"paths": ["**.py"]}}, "src/a.py", True),
        ({"pull_request": {"paths": ["*.py"]}}, "src/a.py", False),
        ({"pull_request": {"paths": ["**/a.jsx?"]}}, "a.js", True),
        ({"pull_request": {"paths": ["src/**", "!src/docs/**"]}}, "src/docs/a.md", False),
        ({"pull_request": {"paths-ignore": ["docs/**", "[A-Z]+.md"]}}, "README.md", False),
        ({"pull_request": {"paths-ignore": ["docs/**"]}}, "src/docs/a.py", True),
        ({"pull_request": {"paths": ["*a" * 40 + "b"]}}, "a" * 200, False),
    ],
)
def test_triggers(on, changed, starts):
    trigger = trigger_of(on, "origin/main")
    assert bool(trigger and trigger.admits([changed])) is starts


def test_a_job_has_its_check_names_services_and_artifacts(project):
    matrix = {
        "os": ["ubuntu-latest", "windows-latest"],
        "db": ["pg", "my"],
        "exclude": [{"os": "windows-latest", "db": "my"}],
        "include": [{"db": "pg", "port": 1}, {"os": "macos-14", "db": "none"}],
    }
    upload = {"uses": "actions/upload-artifact@v4", "with": {"name": "r-${{ matrix.port }}", "path": "a.xml"}}
    tests = job("pytest", upload, strategy={"matrix": matrix}, services={"db": {}})
    jobs = {
        "tests": tests | {"runs-on": "${{ matrix.os }}"},
        "local": {"uses": "./.github/workflows/called.yml", "with": {"tool": "ruff"}},
        "outside": {"uses": "other/shared/.github/workflows/ci.yml@v1"},
        "release": job("pytest", **{"if": "github.event_name == 'push'"}),
        "after": job("pytest", needs="release"),
    }
    called = workflow(
        on="workflow_call", path=".github/workflows/called.yml", lint=job(name="${{ inputs.tool }}")
    )
    tests, local, outside = read_workflows(tree_of(project, workflow(**jobs) | called)).jobs
    entries = ("ubuntu-latest, pg", "ubuntu-latest, my", "windows-latest, pg", "macos-14, none")
    assert tests.check_names == tuple(f"tests ({entry})" for entry in entries)
    assert (tests.path, tests.line, tests.obstacle) == (CI, 4, "it needs the service db")
    assert [leg.uploads[0] for leg in tests.legs[:2]] == [
        Artifact("r-1", ("a.xml",)),
        Artifact("r-", ("a.xml",)),
    ]
    assert (local.check_names, local.workflow, local.obstacle) == (("local / ruff",), CI, "")
    assert "outside the repository" in outside.obstacle


def test_a_workflow_that_cannot_be_read_is_named(project):
    many = {"matrix": {name: list(range(16)) for name in "ab"}}
    assert f"{CI}:2" in read_workflows(tree_of(project, {CI: "on: push\n\tjobs:\n"})).faults[0]
    huge = workflow(big=job(*["pytest"] * 200, strategy=many))
    assert "past the limits" in read_workflows(tree_of(project, huge)).faults[0]


WORDS = [
    *(
        "pytest",
        "tox",
        "tox -e a",
        "nox",
        "hatch run a",
        "hatch test",
        "pre-commit run",
        "uv run",
        "uvx",
        "yarn",
    ),
    *(
        "pip install",
        "pip install ''",
        "-e",
        "--group",
        "cd",
        "export",
        "A=b",
        "&&",
        "||",
        "|",
        "'",
        "\n",
        "if",
    ),
    *("${{ matrix.a }}", "${{", "${{ a[ }}", "$A", "./", "./.github/workflows/ci.yml", "pnpm -r test", "--"),
]
KEYS = [
    *("run", "uses", "with", "env", "if", "steps", "needs", "strategy", "matrix", "include", "runs-on", "id"),
    *(
        "repos",
        "hooks",
        "args",
        "files",
        "repo",
        "stages",
        "envs",
        "scripts",
        "env_run_base",
        "commands",
        "ci",
    ),
]


def anything(rng, depth=3):
    kind = rng.randrange(5 if depth else 3)
    if kind == 3:
        return [anything(rng, depth - 1) for _ in range(rng.randrange(3))]
    if kind == 4:
        return {key: anything(rng, depth - 1) for key in rng.sample(KEYS, 6)}
    return rng.choice([None, True, 3]) if kind == 0 else " ".join(rng.choices(WORDS, k=rng.randint(1, 4)))


def test_no_shape_of_workflow_crashes_the_reader(project):
    rng = random.Random(1)

    def noisy(**sound):
        return {key: anything(rng) for key in rng.sample(KEYS, 2)} | sound

    jobs = {
        f"j{number}": noisy(
            steps=[noisy(run=" ".join(rng.choices(WORDS, k=rng.randint(1, 4)))) for _ in range(6)]
        )
        for number in range(200)
    }
    hooks = [noisy(id=name) for name in ("ruff", "black", "other") * 20]
    files = {
        ".pre-commit-config.yaml": json.dumps(
            {"repos": [{"repo": "local", "hooks": hooks}, {"hooks": hooks}]}
        ),
        "tox.ini": "[tox]\nenvlist = {a,b\n[testenv]\ncommands = {[testenv]commands} '\ndeps = -\n",
        "noxfile.py": "import nox\n@nox.session\ndef a(session):\n    session.notify()\n    a(session)\n",
    }
    plan = workflow_plan(tree_of(project, workflow(**jobs) | files))
    assert plan.checks and plan.left_out and not plan.faults
