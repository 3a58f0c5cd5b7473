"""Python projects: pytest, unittest, tox, ruff, mypy, pyright and flake8; pip, uv and Poetry."""

import posixpath
import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from verifybot.core.text.manifests import dig, strings
from verifybot.languages.python import installing
from verifybot.languages.python.install_steps import MANAGERS, joined
from verifybot.languages.python.requirements import Group, groups, package_name
from verifybot.languages.python.tox import tox_variables
from verifybot.languages.python.vocabulary import VOCABULARY
from verifybot.languages.toolchains.ecosystem import (
    SCRATCH,
    Aid,
    Detected,
    Ecosystem,
    Install,
    Split,
    is_member,
    lock_ids,
)
from verifybot.languages.toolchains.folder import Folder
from verifybot.languages.toolchains.settings import declaration
from verifybot.languages.toolchains.shell import Call
from verifybot.languages.toolchains.tool import Tool
from verifybot.languages.toolchains.tools import TOOLS, tools_of
from verifybot.languages.toolchains.vocabulary import machine_version, other_version

_FOR_TESTS = re.compile(r"(?i)(^|[^a-z])(tests?|testing)([^a-z]|$)")
_FOR_DEVELOPMENT = re.compile(r"(?i)(^|[^a-z])(dev|develop|development)([^a-z]|$)")
_MAIN_FILES = ("requirements.txt", "requirements/base.txt", "requirements/common.txt")
_NOT_TYPED = r"(^|/)(tests?|docs?|examples?|build|venv)/|(^|/)(setup|conftest|noxfile|test_[^/]*)\.py$"
_PATH = re.compile(r"\s*(?:-e|--editable)?[ =]*(?:file:)?(\.\.?/[^\s\[#]*)")
_MYPY_CALL = re.compile(r"(?m)(?<![\w-])(?<!install )mypy(?: +--?[\w=.-]+)*((?: +[\w.][\w./-]*)+) *$")
_OF_A_PACKAGE = (("build-system",), ("tool", "uv", "package"), ("project", "entry-points"))
_COMPILED = (".pyx", ".c", ".cpp", ".rs")
_MANAGERS = f"{SCRATCH}/python-tools"


class Python(Ecosystem):
    name = "python"
    runtime = "python3"
    one_environment = True
    manifests = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini", "tox.ini")
    user_settings = ("/etc/pip.conf", ".pip/pip.conf", ".config/pip/pip.conf", ".config/uv/uv.toml")
    fetching = (
        r"(python[\d.]* -m )?((uv )?pip[\d.]*|uv|poetry|pdm|pipenv|flit) (install|sync)\b|tox .*--notest"
    )
    machine_wide = (
        r"(pipx|conda|mamba|micromamba|pyenv|uv (tool|python)|hatch env) |.*\bpip[\d.]* install .*--user\b"
    )

    def checks(self, folder: Folder) -> list[Detected]:
        found = self._tests(folder)
        for tool in (
            tools_of("python", "lint_type") if any(f.endswith(self.endings) for f in folder.files) else ()
        ):
            if source := self._declared(tool, folder) or _hook(tool, folder)[0]:
                command = tool.command + (_mypy_targets(folder) if tool.name == "mypy" else "")
                found.append(Detected(tool.name, tool.gate, command, source))
        if uses_poetry(folder):
            return [check._replace(command=f"poetry run {check.command}") for check in found]
        return found

    def _declared(self, tool: Tool, folder: Folder) -> str | None:
        for place in filter(None, (folder, self.workspace(folder))):
            needing = (g.source for g in groups(place) if g.kind != "tox" and tool.package in g.packages)
            if source := declaration(tool, place) or next(map(place.join, needing), None):
                return source
        return None

    def _tests(self, folder: Folder) -> list[Detected]:
        files = self.test_files(folder)
        pytest, tox = TOOLS["pytest"], TOOLS["tox"]
        settings = (folder.text(place.file) for place in pytest.settings)
        if not files and not any(re.search("python_files|--doctest-", text) for text in settings):
            return []
        conftest = next((folder.join(name) for name in folder.files if name.endswith("/conftest.py")), None)
        if source := self._declared(pytest, folder):
            return [Detected("pytest", "test", pytest.command, source, env=tox_variables(folder))]
        if source := declaration(tox, folder):
            return [Detected("tox", "test", tox.command, source)]
        if source := conftest or next(map(folder.join, _importing(folder, "pytest", files)), None):
            return [Detected("pytest", "test", pytest.command, source)]
        if folder.has("manage.py"):
            return [Detected("django", "test", "python3 manage.py test", folder.join("manage.py"))]
        return _unittest_checks(folder, _importing(folder, "unittest", files))

    def install(self, folder: Folder, tools: Collection[Tool]) -> Install | None:
        root = self.workspace(folder) or folder
        commands = _detected_commands(root, tools)
        installer = "uv pip" if root.has("uv.lock") else "pip"
        return virtual_environment(root, commands, tools, installer) if commands or tools else None

    def install_as_stated(
        self, folder: Folder, tools: Collection[Tool], commands: Sequence[str], version: str
    ) -> Install:
        managers = [
            _manager(name) for name in MANAGERS if any(re.search(rf"(^|&& ){name} ", c) for c in commands)
        ]
        detected = _detected_commands(folder, tools) if "" in commands else []
        detected = [each.replace("uv sync", "uv sync --inexact") for each in detected]
        wanted = list(dict.fromkeys([*managers, *detected, *joined(filter(None, commands))]))
        install = virtual_environment(folder, wanted, tools)
        create, *rest = install.commands
        python = {"UV_PYTHON": f"{install.env['VIRTUAL_ENV']}/bin/python", "UV_NO_SYNC": "1"}
        versions = _versions(version, folder)
        tries = [create.replace("python3", f"python{each}", 1) for each in versions]
        kept = tuple(filter(None, (other_version(VOCABULARY, each) for each in versions)))
        return replace(
            install,
            commands=(" || ".join([*tries, create]), *rest),
            inputs=(*install.inputs, *kept),
            env=install.env | python,
            path=(*install.path, *kept),
        )

    def shadowing(self, call: Call) -> Sequence[str]:
        """`python -m pytest` prefers a `pytest.py` in the folder where it runs."""
        return (f"{call.argv[0]}.py", f"{call.argv[0]}/__init__.py") if "-m" in call.words else ()

    def split_install(self, script: str, folder: Folder) -> Split | None:
        return installing.split_install(script, folder, self.package_name)

    def setup_aid(self, env: Mapping[str, str]) -> Aid:
        return installing.uv_aid(env)

    def package_name(self, folder: Folder) -> str | None:
        data = folder.table("pyproject.toml")
        name = dig(data, "project", "name") or dig(data, "tool", "poetry", "name")
        coded = re.search(r"""\bname *= *["']([\w.-]+)""", folder.text("setup.py").partition("setup(")[2])
        name = name or folder.data("setup.cfg", "metadata", "name") or (coded and coded[1])
        return package_name(str(name or "")) or None

    def dependencies(self, folder: Folder) -> Collection[str]:
        places = filter(None, (folder, self.workspace(folder)))
        listed = [group for place in places for group in groups(place)]
        paths = (found[1] for group in listed for line in group.requirements if (found := _PATH.match(line)))
        local = (self.package_name(other) for other in map(folder.at, paths) if other and other != folder)
        return {name for group in listed for name in group.packages}.union(filter(None, local))

    def workspace(self, folder: Folder) -> Folder | None:
        for root in list(folder.upwards())[1:]:
            table = root.table("pyproject.toml", "tool", "uv", "workspace")
            globs = [*strings(table.get("members")), *(f"!{glob}" for glob in strings(table.get("exclude")))]
            if is_member(folder, root, globs):
                return root
        return None


def uses_poetry(folder: Folder) -> bool:
    return folder.has("poetry.lock") or bool(folder.data("pyproject.toml", "tool", "poetry", "dependencies"))


def source_roots(folder: Folder) -> list[str]:
    """Folders that may go first on the import path, since the project has nothing that must be built."""
    if any(name.endswith(_COMPILED) for name in folder.files) or folder.has("src/__init__.py"):
        return []
    if any(re.match(r"src/.*\.py$", name) for name in folder.files):
        return [folder.join("src")]
    return [folder.path] if folder.has("setup.py") or folder.table("pyproject.toml", "project") else []


def virtual_environment(
    root: Folder, commands: list[str], tools: Collection[Tool], installer: str = "pip"
) -> Install:
    """Runs `commands` in a new environment outside the tree, then adds the tools that they did not bring."""
    venv = f"{SCRATCH}/venv" + ("" if root.path == "." else "-" + re.sub(r"\W", "-", root.path))
    create = [] if installer != "pip" else [f'python3 -m venv "{venv}"']
    for tool in sorted(tools, key=lambda tool: tool.name):
        wanted = tool.package + _hook(tool, root)[1]
        commands = [*commands, f'test -x "{venv}/bin/{tool.package}" || {installer} install {wanted}']
        commands += ["tox -e py --notest"] if tool.name == "tox" else []
    listed = [line for group in groups(root) for line in group.requirements]
    return Install(
        root.path,
        (*create, *commands),
        (*lock_ids(root, "uv.lock", "poetry.lock", ".python-version"), *listed),
        {"VIRTUAL_ENV": venv, "UV_PROJECT_ENVIRONMENT": venv, "TOX_WORK_DIR": f"{SCRATCH}/tox"},
        (f"{venv}/bin", f"{_MANAGERS}/only"),
        installing.warm_up(venv) if TOOLS["pytest"] in tools else "",
    )


def _versions(stated: str, folder: Folder) -> list[str]:
    """Those to try before ours: the workflow's Python, then the project's oldest if ours is older."""
    floor = re.search(r">= ?(3\.\d+)", str(folder.data("pyproject.toml", "project", "requires-python")))
    own = machine_version(VOCABULARY)
    too_old = floor and own and int(floor[1][2:]) > int(own.partition(".")[2])
    return list(
        dict.fromkeys(filter(None, [stated * (stated != own), floor[1] if floor and too_old else ""]))
    )


def _detected_commands(root: Folder, tools: Collection[Tool]) -> list[str]:
    chosen = _chosen_groups(root, tools)
    if root.has("uv.lock"):
        flags = [f"--{group.kind}={group.name}" for group in chosen if group.kind in ("extra", "group")]
        whole = ["--all-packages"] if root.data("pyproject.toml", "tool", "uv", "workspace") else []
        return [_manager("uv"), shlex.join(["uv", "sync", "--frozen", *whole, *dict.fromkeys(flags)])]
    if uses_poetry(root):
        options = {"extra": "--extras", "group": "--with"}
        flags = [f"{options[group.kind]}={group.name}" for group in chosen if group.kind in options]
        return [_manager("poetry"), shlex.join(["poetry", "install", "-n", *dict.fromkeys(flags)])]
    wanted = _pip_arguments(root, chosen)
    return [shlex.join(["pip", "install", *wanted])] if wanted else []


def _manager(name: str) -> str:
    """Installs a package manager where the machine has none, away from the project's own environment."""
    return (
        f'{name} --version || {{ python3 -m venv "{_MANAGERS}" && "{_MANAGERS}/bin/pip" install {name} && '
        f'mkdir -p "{_MANAGERS}/only" && ln -sf "../bin/{name}" "{_MANAGERS}/only/"; }}'
    )


def _chosen_groups(folder: Folder, tools: Collection[Tool]) -> list[Group]:
    """The groups meant for tests, else for development; and for each tool, the smallest group that has it."""
    optional = [group for group in groups(folder) if group.kind != "main" and group.name not in _MAIN_FILES]
    chosen = [group for group in groups(folder) if group not in optional]
    chosen += [group for group in optional if _FOR_TESTS.search(group.name)] or [
        group for group in optional if _FOR_DEVELOPMENT.search(group.name) or group.kind == "tox"
    ]
    extras = re.findall(r"[\w.-]+", " ".join(strings(folder.data("tox.ini", "testenv", "extras"))))
    chosen += [g for g in optional if g.kind == "extra" and g.name in extras and g not in chosen]
    plug_ins = [name for tool in tools if tool.meter for name in tool.meter.packages]
    for package in sorted({*(tool.package for tool in tools), *plug_ins}):
        having = [group for group in optional if package in group.packages]
        if having and not any(package in group.packages for group in chosen):
            chosen.append(min(having, key=lambda group: len(group.requirements)))
    return chosen


def _pip_arguments(folder: Folder, chosen: list[Group]) -> list[str]:
    words = [word for group in chosen if group.kind == "file" for word in ("-r", group.name)]
    signs = (folder.data("pyproject.toml", *keys) for keys in _OF_A_PACKAGE)
    builds = folder.has("setup.py") or any(each not in (None, False) for each in signs)
    # An application may use [project] only to list its requirements, and have nothing that builds.
    listed = ("group", "tox") if builds else ("group", "tox", "main", "extra")
    words += dict.fromkeys(line for group in chosen if group.kind in listed for line in group.requirements)
    if builds:
        extras = ",".join(group.name for group in chosen if group.kind == "extra")
        words += ["-e", f".[{extras}]" if extras else "."]
    return words


def _hook(tool: Tool, folder: Folder) -> tuple[str | None, str]:
    """The pre-commit config that runs ruff, and the version that it pins. Other hooks need their own env."""
    repos = folder.data(".pre-commit-config.yaml", "repos") if tool.name == "ruff" else None
    for repo in repos if isinstance(repos, list) else ():
        hooks = dig(repo, "hooks")
        if isinstance(hooks, list) and any(dig(hook, "id") in ("ruff", "ruff-check") for hook in hooks):
            version = re.fullmatch(r"v?(\d+\.\d+\.\d+)", str(dig(repo, "rev")))
            return folder.join(".pre-commit-config.yaml"), f"=={version[1]}" if version else ""
    return None, ""


def _mypy_targets(folder: Folder) -> str:
    places = (
        ("pyproject.toml", "tool", "mypy"),
        ("mypy.ini", "mypy"),
        (".mypy.ini", "mypy"),
        ("setup.cfg", "mypy"),
    )
    if any({"files", "packages", "modules"} & folder.table(*place).keys() for place in places):
        return ""
    workflows = (name for name in folder.files if name.startswith(".github/workflows/"))
    for name in ("Makefile", "tox.ini", *workflows):
        for call in _MYPY_CALL.findall(folder.text(name)):
            if all(folder.has(word) or ((at := folder.at(word)) and at.files) for word in call.split()):
                return " " + " ".join(call.split())
    if any(re.match(r"src/.*\.py$", name) for name in folder.files):
        return " src"
    return f" . --exclude {shlex.quote(_NOT_TYPED)}"


def _importing(folder: Folder, module: str, files: Collection[str]) -> list[str]:
    return [name for name in folder.grep(rf"^\s*(import|from)\s+{module}\b", "*test*.py") if name in files]


def _unittest_checks(folder: Folder, files: list[str]) -> list[Detected]:
    """Discovery enters only packages, so each plain folder that holds tests needs a run of its own."""
    starts: dict[str, list[str]] = {}
    for name in files:
        start = posixpath.dirname(name)
        while start and folder.has(f"{start}/__init__.py"):
            start = posixpath.dirname(start)
        starts.setdefault(start, []).append(name)
    checks = []
    for start, names in starts.items():
        usual = all(posixpath.basename(name).startswith("test") for name in names)
        options = [*(["-s", start] if start else []), *([] if usual else ["-p", "*test*.py"])]
        command = f"{TOOLS['unittest'].command} {shlex.join(options)}".strip()
        checks.append(Detected(f"unittest {start}".strip(), "test", command, folder.join(names[0])))
    return checks
