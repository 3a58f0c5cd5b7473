"""Which commands a workflow's steps come to, and what a fresh checkout gets for them."""

import json
import re
import sys

import pytest

from tests.rules.workflows.support import CI, job, tree_of, workflow
from tests.support.samples import PYTEST, package
from verifybot.rules.commands import settled, spelled_out
from verifybot.rules.config.schema import Config
from verifybot.rules.load import Rules
from verifybot.runs.executor import Executor
from verifybot.runs.installs import find_installs

OURS = "{}.{}".format(*sys.version_info)
SETUP_PYTHON = {"uses": "actions/setup-python@v5", "with": {"python-version": "${{ matrix.python }}"}}
PROJECT = {"pyproject.toml": "[project]\nname = 'calc'\n[dependency-groups]\ndev = ['pytest']\n[tool.mypy]\n"}
MEMBERS = {
    **package(workspaces=["packages/*"], scripts={"test": "npm test --workspaces"}),
    **{
        f"packages/{n}/package.json": json.dumps({"name": n, "scripts": {"test": "node --test"}})
        for n in "ab"
    },
}
HOOKS = """
    exclude: ^legacy/
    repos:
      - repo: https://github.com/astral-sh/ruff-pre-commit
        rev: v0.6.9
        hooks: [{id: ruff, args: [--fix]}, {id: ruff-format, stages: [manual]}]
      - repo: local
        hooks: [{id: types, entry: mypy calc.py, language: system, pass_filenames: false}, {id: other}]
    """
CASES = {
    "the entry that fits, and what only another runs": (
        workflow(
            ci=job(
                SETUP_PYTHON,
                "pip install . pytest==${{ matrix.python }}",
                "pytest -v",
                {"run": "flake8", "if": "matrix.python == '3.2'"},
                strategy={"matrix": {"python": ["pypy3.9", "3.2", OURS, "3.99"]}},
            )
        ),
        ["pytest -v", "flake8"],
        f"pip install pytest=={OURS}",
    ),
    "the newest of a dependency's versions": (
        workflow(
            ci=job(
                "pip install pytest==${{ matrix.pytest }}",
                "pytest",
                strategy={"matrix": {"pytest": ["7.4.0", "10.1", "9.0", "main"]}},
            )
        ),
        ["pytest"],
        "pip install pytest==10.1",
    ),
    "no cache has anything": (
        workflow("pip install .", "pytest ${{ steps.any.outputs.cache-hit == 'true' && '--lf' || '-v' }}"),
        ["pytest -v"],
        "pip install",
    ),
    "tests that only an outside workflow runs get tox's variables, and their own package": (
        {
            **workflow(ci={"uses": "other/shared/.github/workflows/tox.yml@v1"}),
            "tox.ini": "[testenv]\nsetenv =\n  AUTHOR = me\n  DATA = {envtmpdir}\n  URL = {env:URL:none}\n",
            "pyproject.toml": "[project]\nname = 'calc'\n[tool.uv]\npackage = true\n[tool.pytest]\n",
        },
        ["AUTHOR=me python3 -m pytest"],
        "-e .",
    ),
    "a script with a folder, a branch and commands that may fail": (
        workflow(
            "if [ -f absent.txt ]; then pip install -r absent.txt; fi\nsudo pip install --user pytest\n"
            "flake8 || true\nflake8 --exit-zero\nexport AT=tests\ncd $AT && pytest | tee log\ntwine upload"
        ),
        ["cd tests && AT=tests pytest"],
        "pip install pytest",
    ),
    "a folder of a project that no step installs": (
        workflow("cd tests && pytest"),
        ["cd tests && pytest"],
        "pip install pytest",
    ),
    "uv": (
        workflow("uv sync --locked --python 3.9", "uv run --group dev pytest", "uvx ruff@0.9.0 check"),
        ["pytest", "ruff check"],
        "uv sync --inexact --frozen --group=dev ; pip install ruff==0.9.0",
    ),
    "a target that installs": (
        workflow("make test") | {"Makefile": b"test: deps\n\tpytest\ndeps:\n\tpip install -r dev.txt\n"},
        ["pytest"],
        "pip install -r dev.txt",
    ),
    "tox's factors": (
        workflow("pipx run tox")
        | {
            "tox.ini": f"[tox]\nenvlist = py{{27,{OURS}}}-new, docs\n[base]\ndeps = six\n"
            "[testenv]\nextras = t\ndeps =\n {[base]deps}\n new: attrs\n py27: mock\nsetenv = A = {env:B:c}\n"
            "commands = pytest --basetemp={envtmpdir} \\\n {posargs:tests}\n"
            "[testenv:docs]\ncommands = pytest docs"
        },
        ["A=c pytest tests"],
        "pip install six attrs -e '.[t]'",
    ),
    "tox's installed package is the source folder": (
        workflow("tox -e py")
        | {"tox.ini": "[testenv]\ncommands = pytest --cov {envsitepackagesdir}/a", "src/a/__init__.py": ""},
        ["pytest --cov ./src/a"],
        "pip install",
    ),
    "tox in TOML": (
        workflow("tox run -e unit")
        | {"tox.toml": "[env.unit]\ndependency_groups = ['dev']\ncommands = [['pytest', '-k', 'a b']]"},
        ["pytest -k 'a b'"],
        "pip install pytest -e .",
    ),
    "nox": (
        workflow("nox -s lint tests-3.9 -- -x")
        | {
            "noxfile.py": """
                import nox
                PLACES = ["calc.py", "tests"]
                def prepare(session, *more):
                    session.install(".", *more)
                @nox.session(python=["3.9"])
                def tests(session):
                    prepare(session, "pytest")
                    session.run("pytest", *(session.posargs or ["-q"]))
                @nox.session
                def lint(session):
                    session.run("flake8", *PLACES)
                """
        },
        ["pytest -x", "flake8 calc.py tests"],
        "pip install -e . pytest",
    ),
    "hatch": (
        workflow("hatch run ci:all")
        | {
            "hatch.toml": "[envs.default]\ndependencies = ['pytest']\nscripts.unit = 'pytest {args:tests}'\n"
            "[envs.ci]\nscripts.all = ['unit', 'mypy .', '- flake8']"
        },
        ["pytest tests", "mypy ."],
        "pip install pytest -e .",
    ),
    "pre-commit": (
        workflow({"uses": "pre-commit/action@v3"}, "pytest")
        | {".pre-commit-config.yaml": HOOKS, "legacy/a.py": ""},
        ["pytest", "ruff check --force-exclude --extend-exclude=legacy .", "mypy calc.py"],
        "pip install ruff==0.6.9",
    ),
    "a composite action": (
        workflow({"uses": "./ci", "with": {"where": "tests"}}, {"uses": "astral-sh/ruff-action@v3"})
        | {"ci/action.yml": json.dumps({"runs": {"steps": [{"run": "pytest ${{ inputs.where }}"}]}})},
        ["pytest tests", "ruff check ."],
        "pip install ruff",
    ),
    "a version that is set up after the tests": (
        workflow(
            ci=job(
                SETUP_PYTHON,
                "tox",
                {**SETUP_PYTHON, "with": {"python-version": "3.2"}},
                strategy={"matrix": {"python": [OURS]}},
            )
        )
        | {"tox.ini": f"[tox]\nenvlist = py{{3.2,{OURS}}}\n[testenv]\ncommands = pytest {{envname}}"},
        [f"pytest py{OURS}"],
        "pip install -e .",
    ),
    "benchmarks, fuzzing, and checks of what an earlier job made": (
        workflow(
            "pip install pytest && pytest",
            "pytest tests --codspeed",
            "go test -fuzz=FuzzParse -fuzztime=15s .",
            packed=job({"uses": "actions/download-artifact@v4"}, "npx publint ./a.tgz", "mypy calc.py"),
        ),
        ["pytest", "mypy calc.py"],
        "pip install pytest",
    ),
    "tests in a browser, and after a sign-in": (
        workflow(
            "pip install pytest && pytest -m quick",
            pages=job("playwright install chromium", "pytest -m pages"),
            fox=job("pytest --browser firefox"),
            cloud=job({"uses": "aws-actions/configure-aws-credentials@v4"}, "pytest -m cloud"),
        ),
        ["pytest -m quick"],
        "pip install pytest",
    ),
    "the only tests, after a browser's install": (
        workflow("playwright install", "pytest"),
        ["pytest"],
        "pytest",
    ),
    "detection, where tests are not run": (workflow("flake8"), ["python3 -m pytest", "flake8"], "flake8"),
    "detection, beside an outside workflow": (
        workflow(ci={"uses": "other/shared/.github/workflows/ci.yml@v1"}),
        ["python3 -m pytest", r"mypy . --exclude"],
        "mypy",
    ),
    "the members of a workspace": (
        workflow("npm install -g npm@latest && npm ci --legacy-peer-deps", "npm test") | MEMBERS,
        ["cd packages/a && npm run test", "cd packages/b && npm run test"],
        "npm ci --legacy-peer-deps",
    ),
}


@pytest.mark.parametrize(("files", "commands", "install"), CASES.values(), ids=CASES)
def test_commands_and_installs(project, files, commands, install):
    tree = tree_of(project, PYTEST | PROJECT | files)
    checks = [
        check for gate in ("test", "lint_type") for check in settled(Rules(Config(), None, tree), gate).checks
    ]
    assert [spelled_out(check).partition(" '(")[0] for check in checks] == commands
    setup = " ; ".join(
        command for each in find_installs(tree, checks, None, Executor()) for command in each.commands
    )
    assert install in setup and not re.search(r"sudo|--user| -g |absent", setup)


def test_hooks_that_pre_commit_ci_updates_are_taken_to_run_there(project):
    def linters():
        tree = tree_of(project, {"README.md": project.git("rev-parse", "HEAD")})
        return [
            check.command.split()[0] for check in settled(Rules(Config(), None, tree), "lint_type").checks
        ]

    project.commit(PYTEST | workflow("pytest") | {".pre-commit-config.yaml": HOOKS})
    assert linters() == []
    project.write({".pre-commit-config.yaml": HOOKS.replace("0.6.9", "0.7.0")})
    project.git("commit", "-am", "Update", "--author", "pre-commit-ci[bot] <bot@example.com>")
    assert linters() == ["ruff", "mypy"]


@pytest.mark.parametrize(
    "old, new",
    [
        ("^legacy/", "'([[a]--b)'"),
        ("^legacy/", "a{99999999999}"),
        ("[--fix]", "3"),
        ("repos:", "repos: 3\n    x:"),
    ],
)
def test_an_odd_hook_is_read_without_a_word_from_python(project, old, new):
    hooks = {".pre-commit-config.yaml": HOOKS.replace(old, new)}
    project.commit(PYTEST | workflow("pre-commit run -a", "pytest") | hooks)
    result = project.run("doctor")
    assert "ci.yml" in result.stdout and not result.stderr


def test_doctor_shows_lines_and_what_is_left_out(project):
    steps = """
        on: pull_request
        jobs:
          ci:
            runs-on: ubuntu-latest
            steps:
              - run: |
                  pip install pytest
                  pytest
              - run: npm publish
          shared:
            uses: other/shared/.github/workflows/ci.yml@v1
        """
    project.branch(PYTEST | {CI: steps})
    shown = " ".join(project.run("doctor").stdout.split())
    assert f"pytest from {CI}:8" in shown
    assert f"not run: `npm publish` ({CI}:9): it publishes" in shown
    assert f"not run: the job `shared` ({CI}:10): it calls other/shared" in shown


def test_a_members_detected_tests_share_the_install_that_the_workflow_states(project):
    browser = json.dumps({"name": "b", "scripts": {"test": "wdio run"}})
    files = MEMBERS | {"packages/b/package.json": browser, "package-lock.json": "{}"}
    tree = tree_of(project, files | workflow("npm install", "npm test"))
    checks = settled(Rules(Config(), None, tree), "test").checks
    assert {check.origin is None for check in checks} == {True, False}
    (install,) = find_installs(tree, checks, None, Executor())
    assert [command.split()[1] for command in install.commands] == ["install"]
