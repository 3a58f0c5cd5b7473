"""Hands `pip install` and `python -m venv` to uv, where that gives the same result.

Set-up commands have this folder on their import path, so each Python that they start loads this file,
however deep in a script the call is. It runs in the project's Python: standard library only.
Whatever it does not know, or uv cannot do, is left to pip.
"""

from __future__ import annotations

import os
import re
import sys

_AS_VARIABLES = {
    "index-url": ("UV_INDEX_URL",),
    "extra-index-url": ("UV_EXTRA_INDEX_URL",),
    "find-links": ("UV_FIND_LINKS",),
    "trusted-host": ("UV_INSECURE_HOST",),
    "constraint": ("UV_CONSTRAINT", "UV_BUILD_CONSTRAINT"),
    "cert": ("SSL_CERT_FILE",),
    "client-cert": ("SSL_CLIENT_CERT",),
    "uploaded-prior-to": ("UV_EXCLUDE_NEWER",),
    "proxy": ("HTTP_PROXY", "HTTPS_PROXY"),
}
_HARMLESS = (
    r"(default-)?timeout|retries|(no-)?cache-dir|progress-bar|quiet|verbose|no-color|no-input|config-file"
    r"|root-user-action|require-virtualenv|break-system-packages|disable-pip-version-check|no-\S*warn\S*"
)
_SAME_OPTIONS = ("-r", "--requirement", "-c", "--constraint", "-e", "--editable")
_SAME_FLAGS = ("--no-deps", "--no-index", "--no-build-isolation", "--require-hashes")
_LIKE_PIP = ("--no-config", "--no-sources", "--index-strategy=unsafe-best-match")
_WITHOUT = "VERIFYBOT_INSTALL_WITHOUT"
"""Names the repository's own packages, in a run that is to install only what they depend on."""
_PROJECT = r"(\.{1,2}(?:/[^\[]*)?|[\w-]+/[^\[]*)(?:\[(.*)\])?"


def pip_settings() -> dict[str, str]:
    """From the files and variables that pip reads, in its order."""
    import configparser

    env, home = os.environ, os.path.expanduser("~")
    shared = [*(env.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":"), "/Library/Application Support"]
    own = [f"{home}/Library/Application Support", env.get("XDG_CONFIG_HOME") or f"{home}/.config"]
    named = env.get("PIP_CONFIG_FILE", "")
    files = [*(f"{folder}/pip/pip.conf" for folder in shared), "/etc/pip.conf"]
    if not os.path.exists(named):
        files += [f"{home}/.pip/pip.conf", *(f"{folder}/pip/pip.conf" for folder in own)]
    parser = configparser.RawConfigParser()
    parser.read([] if named == os.devnull else [*files, f"{sys.prefix}/pip.conf", named])
    found = [item for part in ("global", "install") if part in parser for item in parser[part].items()]
    found += [(name[4:].lower(), value) for name, value in env.items() if name.startswith("PIP_")]
    return {name.replace("_", "-").lstrip("-"): value for name, value in found if value}


def uv_environment(settings: dict[str, str]) -> dict[str, str] | None:
    """With pip's settings in place of uv's own. None if one of them has no counterpart."""
    kept = ("UV_CACHE_DIR", "UV_LINK_MODE", "UV_COMPILE_BYTECODE")
    env = {name: value for name, value in os.environ.items() if name in kept or not name.startswith("UV_")}
    if bundle := env.get("REQUESTS_CA_BUNDLE") or env.get("CURL_CA_BUNDLE"):
        env["SSL_CERT_FILE"] = bundle
    for name, value in settings.items():
        if name in _AS_VARIABLES:
            joined = ("," if name == "find-links" else " ").join(value.split())
            env.update(dict.fromkeys(_AS_VARIABLES[name], value if "cert" in name else joined))
        elif name != "no-index" and not re.fullmatch(_HARMLESS, name):
            return None
    return env


def uv_arguments(words: list[str]) -> list[str] | None:
    """None if one of pip's would mean something else to uv."""
    ignored = r"-q+|-v+|--quiet|--progress-bar=\w+|--no-cache-dir|--disable-pip-version-check"
    words = [word for word in words if not re.fullmatch(ignored, word)]
    upgraded = [word for word in words if word not in ("-U", "--upgrade")]
    if upgraded != words:  # uv would upgrade their dependencies too
        plain = all(re.fullmatch(r"\w[\w.-]*", word) for word in upgraded)
        return [*upgraded, *(f"--upgrade-package={word}" for word in upgraded)] if plain else None
    if any(word.startswith("-") and word not in (*_SAME_OPTIONS, *_SAME_FLAGS) for word in words):
        return None
    lists = [words[at + 1] for at, word in enumerate(words[:-1]) if word in _SAME_OPTIONS[:4]]
    return words if all(map(_is_plain_list, lists)) else None


def _is_plain_list(path: str) -> bool:
    """Whether a requirements file, with those that it includes, sets no option that uv would ignore."""
    with open(path, encoding="utf-8-sig") as file:
        options = re.findall(r"(?m)^\s*(--[a-z-]+|-[a-z])[ =]*(\S*)", file.read())
    return all(
        _is_plain_list(os.path.join(os.path.dirname(path), value))
        if option in _SAME_OPTIONS[:4]
        else option in ("-e", "--editable", "--hash", "--extra-index-url")
        for option, value in options
    )


def dependencies_of(words: list[str]) -> list[str]:
    """The same arguments, with what each local project needs in place of that project."""
    found: list[str] = []
    for word in words:
        project = re.fullmatch(_PROJECT, word)
        if not project or not os.path.isdir(project[1]):
            found.append(word)
            continue
        found = found[:-1] if found[-1:] in (["-e"], ["--editable"]) else found
        manifests = (os.path.join(project[1], name) for name in ("pyproject.toml", "setup.py"))
        if "--no-deps" not in words:
            found += [part for path in list(filter(os.path.exists, manifests))[:1] for part in ("-r", path)]
            found += [f"--extra={extra.strip()}" for extra in (project[2] or "").split(",") if extra]
    return found


def _uv(python: str, words: list[str], env: dict[str, str]) -> bool:
    import subprocess

    argv = [os.environ["VERIFYBOT_UV"], "pip", "install", "--python", python, *_LIKE_PIP, *words]
    return subprocess.run(argv, env=env).returncode == 0


def _install(words: list[str]) -> bool:
    with open(f"{sys.prefix}/pyvenv.cfg") as file:
        if re.search(r"system-site-packages *= *true", file.read()):
            return False
    settings = pip_settings()
    env, arguments = uv_environment(settings), uv_arguments(words)
    if env is None or arguments is None:
        return False
    if settings.get("no-index", "").lower() in ("1", "true", "yes", "on") and "--no-index" not in arguments:
        arguments.append("--no-index")
    if _WITHOUT not in os.environ:
        return _uv(sys.executable, arguments, env)
    import tempfile

    with tempfile.NamedTemporaryFile("w", suffix=".txt") as overrides:
        overrides.writelines(f"{name} ; sys_platform == 'never'\n" for name in os.environ[_WITHOUT].split())
        overrides.flush()
        return _uv(sys.executable, [*dependencies_of(arguments), "--overrides", overrides.name], env)


def _make_environment(folder: str) -> bool:
    """With the same pip that `venv` would put there."""
    import ensurepip
    import glob
    import sysconfig
    import venv

    bundled = sysconfig.get_config_var("WHEEL_PKG_DIR") or f"{ensurepip.__path__[0]}/_bundled"
    names = ("pip", "setuptools") if sys.version_info[:2] < (3, 12) else ("pip",)
    wheels = [max(glob.glob(f"{bundled}/{name}-*.whl")) for name in names]
    venv.create(folder, symlinks=True)
    env = {name: value for name, value in os.environ.items() if not name.startswith("UV_")}
    return _uv(f"{folder}/bin/python", ["--quiet", "--no-index", *wheels], env)


def _is_done(argv: list[str]) -> bool:
    """Whether the call needs no more work."""
    module = argv[1:2] == ["-m"]
    program, *words = argv[1 + module :] or [""]
    if module and program == "venv" and len(words) == 1 and not words[0].startswith("-"):
        return _make_environment(words[0])
    if re.fullmatch(r"pip[\d.]*", os.path.basename(program)) and words[:1] == ["install"]:
        return _install(words[1:])
    return False


def _main() -> None:
    import contextlib
    import importlib.machinery
    import importlib.util

    others = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
    if (hidden := importlib.machinery.PathFinder.find_spec(__name__, others)) and hidden.loader:
        hidden.loader.exec_module(importlib.util.module_from_spec(hidden))
    argv, done = getattr(sys, "orig_argv", []), False  # Python 3.10 and later
    with contextlib.suppress(Exception):
        done = _is_done(argv)
    # The whole command follows a run for the dependencies alone, so that one need not succeed.
    if done or (_WITHOUT in os.environ and "install" in argv[2:4]):
        os._exit(0)


if __name__ == "sitecustomize":
    _main()
