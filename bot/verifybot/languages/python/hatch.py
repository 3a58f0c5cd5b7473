"""Reads what `hatch run`, `hatch test` and `hatch fmt` would install and run."""

import re
import shlex
from collections.abc import Iterator
from typing import Any

from verifybot.core.text.manifests import strings, table
from verifybot.languages.toolchains.vocabulary import UNKNOWN_MARK, RunnerTask, TaskCall, take_options

_VALUED = r"-e|--env|-py|--python|-i|--include|-x|--exclude"
_OF_HATCH_TEST = re.compile(r"-[acpr]|--(all|cover|cover-quiet|parallel|randomize)")
_TEST_PACKAGES = ("pytest", "pytest-mock", "pytest-rerunfailures", "pytest-xdist")
_DEPTH_LIMIT = 5


def hatch_tasks(call: TaskCall) -> list[RunnerTask] | None:
    options, rest = take_options(call.args, _VALUED)
    path = "hatch.toml" if call.folder.table("hatch.toml", "envs") else "pyproject.toml"
    environments = call.folder.table(path, *(() if path == "hatch.toml" else ("tool", "hatch")), "envs")
    name = dict(options).get("-e") or dict(options).get("--env") or call.env.get("HATCH_ENV", "default")
    if rest[:1] == ["test"]:
        settings = {"dependencies": list(_TEST_PACKAGES), **table(environments, "hatch-test")}
        options, words = take_options(rest[1:], _VALUED)
        passed = [
            f"{k}={v}" if v else k
            for k, v in options
            if not re.fullmatch(_VALUED, k) and not _OF_HATCH_TEST.fullmatch(k)
        ]
        words = [*passed, *(words or strings(settings.get("default-args", ["tests"])))]
        name, words = "hatch-test", ["run" if "run" in table(settings, "scripts") else "pytest", *words]
    elif rest[:1] == ["run"] and (
        words := [word for word in rest[1:] if word[:1] != "+" and not re.match(r"-\w+=", word)]
    ):
        if named := re.fullmatch(r"([\w.-]+):(.*)", words[0]):
            name, words[0] = named[1], named[2]
        settings = _settings(environments, name if name in environments else name.partition(".")[0])
    else:
        # `hatch fmt` brings its own settings for ruff, so plain ruff would judge differently.
        return [] if rest[:1] in ([], ["env"], ["python"], ["config"]) else None
    exports = [
        f"export {key}={shlex.quote(str(value))}" for key, value in table(settings, "env-vars").items()
    ]
    lines = _expanded(table(settings, "scripts"), words[0], shlex.join(words[1:]), 0)
    script = "\n".join([*(line for line in exports if "{" not in line), *lines])
    return [RunnerTask(call.folder.join(path), f"{name}:{words[0]}", script, _installs(settings))]


def _settings(environments: dict[str, Any], name: str) -> dict[str, Any]:
    """An environment's own, over those of its templates."""
    settings: dict[str, Any] = {}
    for _ in range(_DEPTH_LIMIT):
        own = table(environments, name)
        settings = own | settings | {"scripts": table(own, "scripts") | table(settings, "scripts")}
        if own.get("detached") or name == (name := str(own.get("template", "default"))):
            break
    return settings


def _installs(settings: dict[str, Any]) -> tuple[str, ...]:
    words = [*strings(settings.get("dependencies")), *strings(settings.get("extra-dependencies"))]
    words += [f"--group={name}" for name in strings(settings.get("dependency-groups"))]
    if not settings.get("detached") and not settings.get("skip-install"):
        extras = ",".join(strings(settings.get("features")))
        words += ["-e", f".[{extras}]" if extras else "."]
    return (re.sub(r"\{[^}]*\}", UNKNOWN_MARK, shlex.join(["pip", "install", *words])),) if words else ()


def _expanded(scripts: dict[str, Any], name: str, args: str, depth: int) -> Iterator[str]:
    if name not in scripts or depth > _DEPTH_LIMIT:
        yield f"{name} {args}".strip()
        return
    for line in strings(scripts[name])[:20]:
        filled = re.sub(r"\{args(?::([^{}]*))?\}", lambda match: args or match[1] or "", line)
        filled = re.sub(r"\{env:\w+:([^{}]*)\}", r"\1", filled).replace("{root}", ".")
        first, _, rest = re.sub(r"(?<!\$)\{[^{}]*\}", UNKNOWN_MARK, filled).partition(" ")
        if first != "-":  # such a command may fail
            yield from _expanded({k: v for k, v in scripts.items() if k != name}, first, rest, depth + 1)
