"""What Python's programs, actions and pre-commit hooks do in a workflow."""

import re
import shlex
from collections.abc import Mapping, Sequence

from verifybot.languages.python.hatch import hatch_tasks
from verifybot.languages.python.install_steps import installing
from verifybot.languages.python.nox import nox_tasks
from verifybot.languages.python.requirements import groups, package_name
from verifybot.languages.python.tox import tox_tasks
from verifybot.languages.toolchains.folder import Folder
from verifybot.languages.toolchains.vocabulary import Hook, Vocabulary


def _pinned(package: str, version: str, folder: Folder) -> str:
    """An action's `version` is a number, a range or nothing. With nothing it takes the project's own."""
    listed = (
        line for group in groups(folder) for line in group.requirements if package_name(line) == package
    )
    version = version or next(listed, package)[len(package) :]
    version = re.sub(r"^v?(?=\d)", "==", version.replace(" ", ""))
    return shlex.quote(package + (version if re.fullmatch(r"[=<>~!][\w.,=<>~!*]+", version) else ""))


def _ruff_action(inputs: Mapping[str, str], folder: Folder) -> str:
    package = _pinned("ruff", inputs.get("version", ""), folder)
    return f"pip install {package}\nruff {inputs.get('args', 'check')} {inputs.get('src', '.')}"


def _black_action(inputs: Mapping[str, str], folder: Folder) -> str:
    package = _pinned("black", inputs.get("version", ""), folder)
    return f"pip install {package}\nblack {inputs.get('options', '--check --diff')} {inputs.get('src', '.')}"


def _listed(option: str, paths: Sequence[str]) -> list[str]:
    return [f"{option}={','.join(paths)}"]


_RUFF = Hook("ruff", "ruff check --force-exclude", lambda paths: _listed("--extend-exclude", paths))
_BLACK = Hook(
    "black", "black --check", lambda paths: [f"--extend-exclude=^/({'|'.join(map(re.escape, paths))})"]
)

VOCABULARY = Vocabulary(
    "python",
    runtime="Python",
    version_command=("python3", "--version"),
    version_folders=(
        "$PYENV_ROOT/versions/{}.*/bin",
        "$HOME/.pyenv/versions/{}.*/bin",
        "$HOME/.local/share/uv/python/cpython-{}.*/bin",
        "$HOME/.asdf/installs/python/{}.*/bin",
        "$HOME/.local/share/mise/installs/python/{}.*/bin",
        "$RUNNER_TOOL_CACHE/Python/{}.*/*/bin",
    ),
    version_keys=r"py(thon)?([-_]?ver(sion)?)?",
    version_inputs=dict.fromkeys(
        ("actions/setup-python", "astral-sh/setup-uv", "pdm-project/setup-pdm"), "python-version"
    ),
    actions={
        "astral-sh/ruff-action": _ruff_action,
        "chartboost/ruff-action": _ruff_action,
        "psf/black": _black_action,
        "py-actions/flake8": lambda inputs, _: f"pip install flake8\nflake8 {inputs.get('args', '')}",
    },
    tests=r"(\S*manage\.py|django(-admin)?) test|nose2|nosetests|trial|behave|doctest|stestr run|green",
    lints=r"pylint|pycodestyle|pydocstyle|pyflakes|ty check|pyrefly check|bandit|codespell|vulture|deptry"
    r"|lint-imports|interrogate|yamllint|mypy\.stubtest|stubtest|slotscheck|cog .*--check|ruff(?! format)"
    r"|\S*manage\.py (check|makemigrations .*--check)",
    formats=r"black|isort|ruff format|yapf|autopep8|autoflake|docformatter|mdformat|pyupgrade",
    builds=r"setup\.py build_ext|\S*manage\.py (migrate|collectstatic|compilemessages)|pybabel compile",
    quiet=r"pip[\d.]* (?!install|uninstall)\S+|uv (python|venv|cache|tree|pip (list|freeze|show|tree))"
    r"|venv|virtualenv"
    r"|poetry (config|env|self|show)|pdm (config|use|info)|pipx (inject|ensurepath)|ensurepip|site",
    aside=r"python[\d.]* -\w*c|build|twine|(uv|poetry|pdm|hatch|flit) (build|lock|check|export|version)"
    r"|setup\.py (sdist"
    r"|bdist\w*|check)"
    r"|sphinx\S*|mkdocs|zensical|pdoc|towncrier|check-manifest|check-wheel-contents|pip[-_]audit|safety|asv"
    r"|coverage \w+|diff-cover|codecov|coveralls|genbadge|cibuildwheel|pyinstaller",
    system=r"conda|mamba|micromamba|pyenv|pixi|playwright install\S*|maturin",
    thresholds=r"coverage (combine|report)",
    installing=installing,
    task_runners={"tox": tox_tasks, "nox": nox_tasks, "hatch": hatch_tasks},
    hooks={
        "ruff": _RUFF,
        "ruff-check": _RUFF,
        "ruff-format": Hook(
            "ruff", "ruff format --check --force-exclude", lambda paths: _listed("--exclude", paths)
        ),
        "black": _BLACK,
        "black-jupyter": _BLACK,
        "flake8": Hook(
            "flake8", "flake8", lambda paths: _listed("--extend-exclude", [f"./{p}" for p in paths])
        ),
        "isort": Hook(
            "isort", "isort --check-only", lambda paths: [f"--extend-skip={path}" for path in paths]
        ),
    },
)
