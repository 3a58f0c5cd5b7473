"""Python's test runners and linters."""

import re
from collections.abc import Collection

from verifybot.languages.toolchains.selection import by_id, relative_path
from verifybot.languages.toolchains.tool import Extra, Meter, SettingsSource, Tool, not_nested, settings_files

_PYTEST_KEYS = r"(.*\.)?(addopts|testpaths|python_\w+|norecursedirs|filterwarnings|\w*strict\w*|usefixtures)"
_RUFF_KEYS = (
    r"(.*\.)?((extend-)?(select|ignore|exclude|include|per-file-ignores.*)|extend|max-\w+|line-length)"
)
_COVERAGE_KEYS = r"(.*\.)?(omit|include|source\w*|exclude_\w+|partial_\w+|fail_under|branch)"


def _in_toml(tool: str, matters: str = ".*") -> SettingsSource:
    return SettingsSource("pyproject.toml", ("tool", tool), matters)


def _has_threshold(text: str) -> bool:
    return "--cov" in text and re.search("fail.under", text) is not None


def _module(path: str, cwd: str, ids: Collection[str]) -> tuple[str, ...]:
    """Its name depends on where discovery starts, which the ids show."""
    parts = path.removesuffix(".py").split("/")
    names = (".".join(parts[start:]) for start in range(len(parts)))
    return tuple(name for name in names if any(id.startswith(f"{name}.") for id in ids))[:1]


_COVERAGE_SETTINGS = (
    SettingsSource(".coveragerc", matters=_COVERAGE_KEYS),
    _in_toml("coverage", _COVERAGE_KEYS),
    *(
        SettingsSource(name, (f"coverage:{part}",), _COVERAGE_KEYS)
        for name in ("setup.cfg", "tox.ini")
        for part in ("run", "report")
    ),
)

TABLE = (
    Tool(
        "pytest",
        "python",
        "test",
        "python3 -m pytest",
        calls=("pytest", "py.test"),
        package="pytest",
        settings=(
            *not_nested(
                *settings_files(
                    "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", matters=_PYTEST_KEYS
                ),
                _in_toml("pytest", _PYTEST_KEYS),
                SettingsSource("setup.cfg", ("tool:pytest",), _PYTEST_KEYS),
                SettingsSource("tox.ini", ("pytest",), _PYTEST_KEYS),
            ),
            SettingsSource(
                "conftest.py",
                matters=r"collect_ignore\w*|pytest_(collect|ignore|runtest|pyfunc|sessionf|cmdl)\w*",
                shared=True,
            ),
        ),
        extras=(
            Extra(
                ("--junitxml={out}/junit.xml", "-o", "junit_family=xunit1"),
                unless=("--junit",),
                through="PYTEST_ADDOPTS",
                report="junit.xml",
            ),
            Extra(
                ("-o", "cache_dir={cache}/pytest"), through="PYTEST_ADDOPTS", unless_set="no:cacheprovider"
            ),
        ),
        env={"COVERAGE_FILE": "{out}/.coverage", "HYPOTHESIS_STORAGE_DIRECTORY": "{cache}/hypothesis"},
        leftovers=(".pytest_cache", "coverage.xml", "htmlcov", ".benchmarks"),
        broken=(3, 4),
        select=by_id,
        select_file=relative_path,
        keep_going="--continue-on-collection-errors --maxfail=0",
        stops_early=r"\s(-[a-z]*x[a-z]*|--exitfirst|--maxfail\S*|--sw|--stepwise)\b",
        meter=Meter(
            Extra(("--cov-report=xml:{out}/coverage.xml",), ("--no-cov",), "PYTEST_ADDOPTS", "coverage.xml"),
            start=("--cov", "--cov-fail-under=0"),
            own_report=(r"--cov-report[= ]xml(?::(\S+))?", "coverage.xml"),
            stop="--no-cov",
            active=r"--cov(?![-\w])",
            packages=("pytest-cov",),
            settings=not_nested(*_COVERAGE_SETTINGS),
            threshold=_has_threshold,
        ),
    ),
    Tool(
        "tox",
        "python",
        "test",
        "tox -e py",
        package="tox",
        wraps=True,
        settings=(
            # What an environment runs is followed as a script is.
            SettingsSource("tox.ini", ("testenv",), "(?!)", shared=True),
            SettingsSource("pyproject.toml", ("tool", "tox"), "(?!)", shared=True),
        ),
        env={"TOX_WORK_DIR": "{cache}/tox"},
    ),
    Tool(
        "unittest",
        "python",
        "test",
        "python3 -m unittest discover",
        extras=(Extra(("-v",), unless=("-v", "-q")),),
        select=by_id,
        select_file=_module,
        stops_early=r"\s(-f|--failfast)\b",
    ),
    Tool(
        "ruff",
        "python",
        "lint_type",
        "ruff check .",
        calls=("ruff check",),
        package="ruff",
        settings=(
            *settings_files("ruff.toml", ".ruff.toml", matters=_RUFF_KEYS),
            _in_toml("ruff", _RUFF_KEYS),
        ),
        extras=(
            Extra(("--no-fix", "--no-fix-only"), unless=("--fix", "--no-fix", "--diff")),
            Extra(
                ("--output-format=json", "--output-file={out}/ruff.json"),
                unless=("--output", "-o", "--diff", "--statistics"),
                report="ruff.json",
            ),
        ),
        obeys_gitignore=True,
        env={"RUFF_CACHE_DIR": "{cache}/ruff"},
        broken=(2,),
    ),
    Tool(
        "mypy",
        "python",
        "lint_type",
        "mypy",
        package="mypy",
        checks_types=True,
        reads_packages=True,
        settings=not_nested(
            *settings_files("mypy.ini", ".mypy.ini", matters=r"(?!.*\.(python_version|pretty|show_\w+)$).*"),
            _in_toml("mypy", r"(?!python_version|pretty|show_).*"),
            SettingsSource("setup.cfg", ("mypy",), r"(?!python_version|pretty|show_).*"),
        ),
        extras=(Extra(("--no-pretty",), unless=("--pretty", "--output", "-O")),),
        env={"MYPY_CACHE_DIR": "{cache}/mypy"},
        broken=(2,),
    ),
    Tool(
        "pyright",
        "python",
        "lint_type",
        "pyright",
        calls=("pyright", "basedpyright"),
        package="pyright",
        checks_types=True,
        reads_packages=True,
        # Editors read these too, so they alone do not show that the project runs the tool.
        settings=not_nested(
            SettingsSource("pyrightconfig.json", matters="(?!pythonVersion|venv).*"),
            SettingsSource("pyproject.toml", ("tool", "pyright"), "(?!pythonVersion|venv).*", declares=False),
            unless="extends",
        ),
        env={"PYRIGHT_PYTHON_IGNORE_WARNINGS": "1"},
        broken=(2, 3, 4),
    ),
    Tool(
        "flake8",
        "python",
        "lint_type",
        "flake8",
        package="flake8",
        settings=not_nested(
            *(
                SettingsSource(name, ("flake8",), declares=False)
                for name in (".flake8", "setup.cfg", "tox.ini")
            )
        ),
    ),
)
