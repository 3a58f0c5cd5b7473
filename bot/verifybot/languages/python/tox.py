"""Reads what tox would install and run, without running tox."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from verifybot.core.plan import WORKSPACE
from verifybot.core.text.manifests import dig, parse, strings, table
from verifybot.languages.toolchains.folder import Folder
from verifybot.languages.toolchains.vocabulary import (
    UNKNOWN_MARK,
    RunnerTask,
    TaskCall,
    option_values,
    split_at_dashes,
)

_PYTHON_FACTOR = re.compile(r"(?:py|cpython)?(3)\.?(\d+)|py3?|pypy[\d.]*|(?:py)?[23][\d.]*t?|graalpy.*")
_CONDITION = re.compile(r"([\w{}.,!-]+):\s+(.*)")
_SUBSTITUTION = re.compile(r"(?<!\\)\{([^{}]*)\}")
_MOST_ENVIRONMENTS = 500
_LONGEST = 20_000


def tox_tasks(call: TaskCall) -> list[RunnerTask] | None:
    """None if the project has no settings for tox."""
    own, posargs = split_at_dashes(call.args)
    config = _ToxConfig(call.folder)
    if not config.sections:
        return None
    if {"--notest", "--version", "-l", "-a", "--listenvs"} & set(own) or own[:1] in (["list"], ["config"]):
        return []
    return [_ToxEnvironment(config, name, call, posargs).task() for name in _chosen(config, own, call)]


def tox_variables(folder: Folder) -> tuple[tuple[str, str], ...]:
    """Those that tox gives the tests, and that mean the same without it. None builds on the user's own."""
    config = _ToxConfig(folder)
    outside = dict.fromkeys(re.findall(r"\{env:(\w+)", str(config.sections)), UNKNOWN_MARK)
    found = _ToxEnvironment(config, "py", TaskCall((), folder, outside), None).variables()
    return tuple(
        sorted((n, value) for n, value in found.items() if UNKNOWN_MARK not in value and n != "PATH")
    )


class _ToxConfig:
    """Both of tox's formats, as sections with INI's names and keys that have no underscore."""

    def __init__(self, folder: Folder) -> None:
        native = folder.table("pyproject.toml", "tool", "tox")
        places = (
            ("tox.ini", _ini(folder.text("tox.ini"))),
            ("setup.cfg", _ini(folder.text("setup.cfg").replace("[tox:tox]", "[tox]"))),
            ("pyproject.toml", _ini(str(native.get("legacy_tox_ini", ""))) or _toml(native)),
            ("tox.toml", _toml(folder.table("tox.toml"))),
        )
        name, sections = next((each for each in places if each[1]), ("", {}))
        self.path = folder.join(name)
        self.sections = {
            name: {key.replace("_", ""): value for key, value in table(section).items()}
            for title, section in sections.items()
            for name in _expand(title)
        }

    def environments(self) -> list[str]:
        return _names(dig(self.sections, "tox", "envlist"))


def _ini(text: str) -> dict[str, Any]:
    sections = table(parse("tox.ini", text))
    return sections if any(name == "tox" or name.startswith("testenv") for name in sections) else {}


def _toml(data: dict[str, Any]) -> dict[str, Any]:
    own = {f"testenv:{name}": section for name, section in table(data, "env").items()}
    return {"tox": data, "testenv": data.get("env_run_base"), "gh": data.get("gh"), **own} if data else {}


def _names(listed: Any) -> list[str]:
    lines = (re.sub(r"#.*", "", line) for line in strings(listed))
    words = (word for line in lines for word in re.findall(r"(?:\{[^}]*\}|[^,\s{])+", line))
    return [name for word in words for name in _expand(word)][:_MOST_ENVIRONMENTS]


def _expand(name: str) -> list[str]:
    """`py3{9,10-11}` is `py39`, `py310` and `py311`."""
    names = [""]
    for index, part in enumerate(re.split(r"\{([^{}]*)\}", name)):
        choices = (
            [each for choice in part.split(",") for each in _range(choice.strip())] if index % 2 else [part]
        )
        names = [start + choice for start in names for choice in choices][:_MOST_ENVIRONMENTS]
    return names


def _range(choice: str) -> list[str]:
    ends = re.fullmatch(r"(\d{1,3})-(\d{1,3})", choice)
    return [str(number) for number in range(int(ends[1]), int(ends[2]) + 1)] if ends else [choice]


def _chosen(config: _ToxConfig, args: list[str], call: TaskCall) -> list[str]:
    joined = [word[2:] for word in args if re.match(r"-e[^=]", word)]
    if named := _names([*option_values(args, "-e"), *joined] or call.env.get("TOXENV")):
        return _for_one_python(named, call.version)
    listed = config.environments()
    defined = [name.partition(":")[2] for name in config.sections if name.startswith("testenv:")]
    every = list(dict.fromkeys([*listed, *defined]))
    if factors := option_values(args, "-f"):
        wanted = {part for factor in factors for part in factor.split("-")}
        return _for_one_python([name for name in every if wanted <= set(name.split("-"))], call.version) or [
            "py"
        ]
    if labels := set(option_values(args, "-m")):
        labelled = [n for n in every if labels & set(_names(dig(config.sections, f"testenv:{n}", "labels")))]
        return _for_one_python(labelled, call.version) or [UNKNOWN_MARK]
    mapped = [
        set(name.split("-")) for key in ("gh-actions", "gh") for name in _mapped(config, key, call.version)
    ]
    if mapped:
        listed = [name for name in every if any(factors <= set(name.split("-")) for factors in mapped)]
    return _for_one_python(listed, call.version) or ["py"]


def _mapped(config: _ToxConfig, section: str, version: str) -> list[str]:
    """What the plug-ins tox-gh-actions and tox-gh run for a version of Python."""
    written = dig(config.sections, section, "python")
    if isinstance(written, dict):
        return _names(written.get(version))
    pairs = (re.split(r"\s*[:=]\s*", line, maxsplit=1) for line in strings(written))
    return [name for pair in pairs if pair[0] == version for name in _names(pair[1:])]


def _for_one_python(names: list[str], version: str) -> list[str]:
    """Those for this version of Python, else for the last one listed, and those that name no version."""
    factors = {name: next(filter(_PYTHON_FACTOR.fullmatch, name.split("-")), "") for name in names}
    plain = [f for f in factors.values() if f and not re.search("pypy|graal|t$", f)]
    own = [f for f in plain if f.removeprefix("py").replace(".", "") == version.replace(".", "")]
    best = (own or plain[-1:] or [f for f in factors.values() if f] or [""])[0]
    return [name for name, factor in factors.items() if factor in ("", best)]


class _ToxEnvironment:
    def __init__(self, config: _ToxConfig, name: str, call: TaskCall, posargs: list[str] | None) -> None:
        self._config, self._name, self._call, self._posargs = config, name, call, posargs
        self._factors = {*name.split("-"), "linux"}
        self._root = "."
        self._references = 0

    def task(self) -> RunnerTask:
        if self._lines("ignoreoutcome") == ["true"]:
            return RunnerTask(self._config.path, self._name, "")
        moved = "".join(self._lines("changedir"))
        cwd = posixpath.normpath(moved) if moved and UNKNOWN_MARK not in moved else "."
        installs = tuple(self._installs())
        exports = [f"export {name}={shlex.quote(value)}" for name, value in self.variables().items()]
        self._root = posixpath.relpath("/", f"/{cwd}")
        commands = [line for key in ("commandspre", "commands") for line in self._lines(key)]
        script = "\n".join([*exports, *[f"cd {shlex.quote(cwd)}"] * (cwd != "."), *_as_shell(commands)])
        return RunnerTask(
            self._config.path, self._name, script if UNKNOWN_MARK not in self._name else None, installs
        )

    def _installs(self) -> Iterator[str]:
        extras, groups = (_names(self._lines(key)) for key in ("extras", "dependencygroups"))
        bare = "true" in (
            *self._lines("skipinstall"),
            str(dig(self._config.sections, "tox", "skipsdist")).lower(),
        )
        bare = (bare and "true" not in self._lines("usedevelop")) or self._lines("package") == ["skip"]
        if self._lines("runner") == ["uv-venv-lock-runner"]:
            flags = [*(f"--extra={name}" for name in extras), *(f"--group={name}" for name in groups)]
            yield shlex.join(["uv", "sync", "--frozen", *flags])
            return
        words = [
            word
            for line in self._lines("deps")
            for word in (re.split(r"(?<=^-[rce])\s*|\s+", line) if line.startswith("-") else [line])
        ]
        words += [f"--group={name}" for name in groups]
        words += [] if bare else ["-e", f".[{','.join(extras)}]" if extras else "."]
        yield from [shlex.join(["pip", "install", *words])] if words else []

    def variables(self) -> dict[str, str]:
        self._root = posixpath.normpath(f"{WORKSPACE}/{self._call.folder.path}")
        pairs = (line.partition("=") for line in self._lines("setenv"))
        return {name.strip(): value.strip() for name, _, value in pairs if name.strip().isidentifier()}

    def _lines(self, key: str, section: str = "") -> list[str]:
        """A setting's lines that apply to this environment, with their substitutions made."""
        holders = [section] if section else [f"testenv:{self._name}", "testenv"]
        values = (dig(self._config.sections, holder, key) for holder in holders)
        value = next((each for each in values if each is not None), "")
        if isinstance(value, dict):
            lines = [f"{name}={item}" for name, item in value.items() if isinstance(item, str)]
        elif isinstance(value, list):
            lines = [self._words(item) if isinstance(item, list) else _plain(item) for item in value]
        else:
            text = re.sub(r"\\\n", " ", re.sub(r"(?m)(^|\s)#.*", "", str(value)))
            lines = list(filter(None, map(self._applying, strings(text))))
        lines = [line for each in lines for line in strings(self._substituted(each))]
        return [line.lower() if line.lower() in ("true", "false") else line for line in lines]

    def _words(self, command: list[Any]) -> str:
        """A command of the TOML format, as a line of the INI format."""
        words = []
        for word in command:
            if dig(word, "replace") == "posargs":
                words += self._posargs or strings(word.get("default"))
            elif re.fullmatch(r"\{posargs.*\}", _plain(word)):
                words += self._posargs or word[9:-1].split()
            else:
                words.append(self._substituted(_plain(word)))
        return shlex.join(words)

    def _applying(self, line: str) -> str:
        if not (condition := _CONDITION.fullmatch(line)):
            return line
        choices = (choice.split("-") for choice in _names(condition[1]))
        holds = any(
            all((f.lstrip("!") in self._factors) != f.startswith("!") for f in each) for each in choices
        )
        return condition[2] if holds else ""

    def _substituted(self, text: str) -> str:
        for _ in range(5):
            text = _SUBSTITUTION.sub(lambda match: self._value(match[1]), text[:_LONGEST])
        return re.sub(r"\\([{}])", r"\1", text.replace("\0/", "").replace("\0", UNKNOWN_MARK))

    def _value(self, written: str) -> str:
        if reference := re.fullmatch(r"\[([^\]]+)\]([\w-]+)", written):
            self._references += 1
            key = reference[2].replace("_", "")
            return "\n".join(self._lines(key, reference[1])) if self._references < 50 else UNKNOWN_MARK
        kind, _, rest = written.partition(":")
        if kind == "posargs":
            return shlex.join(self._posargs) if self._posargs else rest
        if kind == "env":
            name, _, default = rest.partition(":")
            return self._call.env.get(name, default)
        known = {
            "envpython": "python",
            "envname": self._name,
            "/": "/",
            "": ":",
            "tty": rest.partition(":")[2],
        }
        known |= dict.fromkeys(("toxinidir", "toxroot"), self._root)
        # Programs and packages are found by name in the one environment that we make.
        known |= dict.fromkeys(("envbindir", "envsitepackagesdir"), "\0")
        key, files = kind.replace("_", ""), self._call.folder.files
        if key == "envsitepackagesdir" and any(re.fullmatch(r"src/\w+/__init__\.py", f) for f in files):
            return f"{self._root}/src"  # our install is editable
        return known.get(key, UNKNOWN_MARK)


def _plain(value: Any) -> str:
    return value if isinstance(value, str) else UNKNOWN_MARK


def _as_shell(commands: list[str]) -> Iterator[str]:
    """tox uses no shell, and lets a command that starts with `-` fail."""
    for line in commands:
        with suppress(ValueError):
            words = shlex.split(line)
            yield from [] if line.startswith("-") else [shlex.join(words)]
            continue
        yield UNKNOWN_MARK
