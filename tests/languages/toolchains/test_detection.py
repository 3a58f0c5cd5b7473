import json

import pytest

from tests.support.samples import package

TEST = {"tests/test_a.py": "def test_a(): pass\n"}
JAVA = {"src/test/java/ATest.java": "class ATest {}"}
CRATE = '[package]\nname = "{}"\nversion = "0.1.0"\n'
RUST_TEST = "#[test]\nfn a() {}\n"


def doctor(project, *args):
    return json.loads(project.run("doctor", "--format", "json", *args).stdout)


DECLARED = {
    "nothing declared": ({"a.py": "", "a.js": "", **package()}, []),
    "npm's placeholder": (package(scripts={"test": 'echo "Error: no test specified" && exit 1'}), []),
    "mypy as the Makefile calls it": (
        {"mypy.ini": "", "src/a.py": "", "jobs/b.py": "", "Makefile": "types:\n\tmypy --strict src jobs\n"},
        ["mypy src jobs"],
    ),
    "a tsconfig that includes nothing": (
        {
            **package(),
            "a.ts": "1",
            "tsconfig.json": '{"include": [], "references": [{"path": "./app.json"}]}',
        },
        ["tsc --noEmit -p ./app.json"],
    ),
    "pytest by dependency": ({**TEST, "requirements-dev.txt": "PyTest>=8  # tests\n"}, ["python3 -m pytest"]),
    "pytest by import": ({"test_a.py": "import pytest\n"}, ["python3 -m pytest"]),
    "a manifest with a BOM and CRLF": (
        {**TEST, "pyproject.toml": b"\xef\xbb\xbf[tool.pytest.ini_options]\r\n[tool.ruff]\r\n"},
        ["python3 -m pytest", "ruff check ."],
    ),
    "unittest outside a package": (
        {"tests/test_a.py": "import unittest\n", "tests/deep/test_b.py": "import unittest\n"},
        ["python3 -m unittest discover -s tests/deep", "python3 -m unittest discover -s tests"],
    ),
    "tox": ({**TEST, "tox.ini": "[testenv]\ndeps = pytest\ncommands = pytest {posargs}\n"}, ["tox -e py"]),
    "poetry": (
        {
            **TEST,
            "poetry.lock": "",
            "src/a.py": "",
            "pyproject.toml": '[tool.poetry.group.dev.dependencies]\npytest = "*"\nmypy = "*"\n',
        },
        ["poetry run python3 -m pytest", "poetry run mypy src"],
    ),
    "settings that only an editor reads": ({"a.py": "", "pyproject.toml": "[tool.pyright]\n"}, []),
    "pnpm scripts": (
        {
            **package(scripts={"test": "vitest", "lint": "eslint .", "typecheck": "tsc"}),
            "pnpm-lock.yaml": "",
            "tsconfig.json": "{}",
            "a.ts": "1",
        },
        ["pnpm test", "pnpm run lint", "pnpm run typecheck"],
    ),
    "a workspace that its root tests and checks": (
        {
            **package(
                workspaces=["*"],
                scripts={"test": "vitest", "typecheck": "tsc -b"},
                devDependencies={"vitest": "*"},
            ),
            "a/package.json": "{}",
            "a/tsconfig.json": "{}",
            "a/vitest.config.ts": "1",
            "a/a.test.ts": "1",
        },
        ["npm test", "npm run typecheck"],
    ),
    "yarn 4": ({**package(packageManager="yarn@4.1.0", jest={}), "a.test.js": ""}, ["yarn jest"]),
    "clippy": (
        {"Cargo.toml": CRATE.format("a") + "[lints.clippy]\n", "src/lib.rs": ""},
        ["cargo clippy --all-targets"],
    ),
    "maven modules": ({"pom.xml": "<project/>", "core/pom.xml": "<project/>", **JAVA}, ["mvn -B test"]),
    "gradle": ({"build.gradle.kts": "", "gradlew": "", **JAVA}, ["./gradlew cleanTest test --continue"]),
    "make": ({"Makefile": ".PHONY: check\ncheck lint:\n\t./run\n"}, ["make check", "make lint"]),
    "a project kept as test data": ({"tests/fixtures/app/package.json": '{"scripts": {"test": "jest"}}'}, []),
    "a module named setup.py": (
        {"app/__init__.py": "", "app/setup.py": "", "app/test_a.py": "import pytest\n"},
        ["python3 -m pytest"],
    ),
    "a manifest that does not parse": ({"package.json": "{", "pyproject.toml": "[", "a.py": ""}, []),
}


@pytest.mark.parametrize(("files", "commands"), DECLARED.values(), ids=DECLARED)
def test_only_declared_tools_are_planned(project, files, commands):
    project.commit(files)
    assert [(check["command"], check["cwd"]) for check in doctor(project)["checks"]] == [
        (c, ".") for c in commands
    ]


@pytest.mark.parametrize(
    ("files", "install"),
    [
        (
            {
                "pyproject.toml": "[build-system]\n[project.optional-dependencies]\n"
                'test = ["pytest"]\ndocs = ["sphinx"]\n'
            },
            "pip install -e '.[test]'",
        ),
        (
            {"requirements.txt": "six", "requirements-dev.txt": "pytest"},
            "pip install -r requirements.txt -r requirements-dev.txt",
        ),
        ({"tox.ini": "[testenv]\ndeps =\n  pytest  # the latest\n"}, "pip install pytest"),
        (
            {
                "pyproject.toml": '[build-system]\n[project.optional-dependencies]\nfast = ["six"]\n',
                "tox.ini": "[testenv]\nextras = fast\n",
            },
            "pip install -e '.[fast]'",
        ),
        (
            {"uv.lock": "", "pyproject.toml": '[dependency-groups]\nqa = ["pytest"]\n'},
            "uv sync --frozen --group=qa",
        ),
        (
            {**package(scripts={"test": "jest"}, devDependencies={"jest": "*"}), "package-lock.json": "{}"},
            "npm ci --no-audit --no-fund",
        ),
    ],
)
def test_the_install_follows_the_lock_file(project, files, install):
    project.commit({**TEST, **files})
    assert install in doctor(project)["setup"]


def node(name, *needs):
    return json.dumps({"name": name, "scripts": {"test": "jest"}, "dependencies": dict.fromkeys(needs, "*")})


MONOREPO = {
    **package(workspaces=["web/*"], scripts={"test": "npm test --workspaces"}),
    "web/core/package.json": node("core"),
    "web/ui/package.json": node("ui", "core"),
    "web/shop/package.json": node("shop", "ui"),
    "web/blog/package.json": node("blog"),
    "py/lib/pyproject.toml": '[project]\nname = "My_Lib"\n[tool.pytest]\n',
    "py/lib/test_a.py": "",
    "py/api/pyproject.toml": '[project]\nname = "api"\ndependencies = ["my-lib>=1", "pytest"]\n',
    "py/api/test_a.py": "",
    "rs/Cargo.toml": '[workspace]\nmembers = ["*"]\n',
    "rs/a/Cargo.toml": CRATE.format("a"),
    "rs/a/src/lib.rs": RUST_TEST,
    "rs/b/Cargo.toml": CRATE.format("b") + '[dependencies]\na = {path = "../a"}\n',
    "rs/b/src/lib.rs": RUST_TEST,
    "go/a/go.mod": "module x/a\n",
    "go/a/a_test.go": "",
    "go/b/go.mod": "module x/b\nrequire x/a v0.0.0\n",
    "go/b/b_test.go": "",
}
EVERYTHING = {
    "web/core",
    "web/ui",
    "web/shop",
    "web/blog",
    "py/lib",
    "py/api",
    "rs/a",
    "rs/b",
    "go/a",
    "go/b",
}


@pytest.mark.parametrize(
    ("path", "folders"),
    [
        ("web/core/a.js", {"web/core", "web/ui", "web/shop"}),
        ("web/shop/a.js", {"web/shop"}),
        ("py/lib/a.py", {"py/lib", "py/api"}),
        ("rs/a/src/b.rs", {"rs/a", "rs/b"}),
        ("rs/Cargo.lock", {"rs/a", "rs/b"}),
        ("go/a/a.go", {"go/a", "go/b"}),
        ("shared/data.csv", EVERYTHING),
        ("README.md", set()),
    ],
)
def test_a_change_runs_the_projects_that_it_touches_and_their_dependants(project, path, folders):
    project.branch(MONOREPO).commit({path: "x"})
    checks = [check for check in doctor(project)["checks"] if check["gate"] == "test"]
    assert {check["cwd"] for check in checks} == EVERYTHING
    assert {check["cwd"] for check in checks if not check["skipped"]} == folders


APP = {"app/pytest.ini": "", "app/test_a.py": "def test_a(): pass\n"}
SHARED = '[workspace]\nmembers = ["*"]\ndependencies.short = {package = "long", path = "lib"}\n'
REACHING = {
    "by path": {**APP, "app/requirements.txt": "-e ../lib[fast]", "lib/setup.cfg": "[metadata]\nname = long"},
    "by setup.py's name": {**APP, "app/requirements.txt": "long", "lib/setup.py": 'setup(name="long")'},
    "by a workspace's alias": {
        "Cargo.toml": SHARED,
        "lib/Cargo.toml": CRATE.format("long"),
        "app/Cargo.toml": CRATE.format("app") + "[dependencies]\nshort.workspace = true\n",
        "app/src/lib.rs": RUST_TEST,
    },
    "as shared code with a name like prose": APP,
}


@pytest.mark.parametrize("files", REACHING.values(), ids=REACHING)
def test_a_library_reaches_its_user(project, files):
    project.branch(files).commit({"lib/authors.py": "x = 1\n"})
    tests = [check for check in doctor(project)["checks"] if check["gate"] == "test"]
    assert [check["cwd"] for check in tests if not check["skipped"]] == ["app"]


def test_a_new_project_with_tests_is_not_passed_over(project):
    project.branch(MONOREPO).commit({"new/pytest.ini": "", "new/test_a.py": "def test_a(): pass\n"})
    plan = doctor(project)
    assert plan["blocked"] == [] and "new" in {c["cwd"] for c in plan["checks"] if not c["skipped"]}
    project.commit({"idle/package.json": '{"scripts": {"test": "sh other.sh"}}', "idle/a.test.js": ""})
    assert "idle/a.test.js" in doctor(project)["blocked"][0]["reason"]
    assert doctor(project, "--accept-rules")["blocked"] == []


def test_tests_in_an_unknown_language_count_when_that_language_changes(project):
    project.branch({**package(scripts={"test": "jest"}), "tests/CartTest.php": ""}).commit({"a.js": "1"})
    assert doctor(project)["blocked"] == []
    project.commit({"Cart.php": "1"})
    assert "tests/CartTest.php" in doctor(project)["blocked"][0]["reason"]
