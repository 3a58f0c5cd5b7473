"""The versions that a Python project asks for, and the packages that the user's interpreter has."""

import json
import re
import shlex
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from verifybot.core.git.tree import Tree
from verifybot.core.text.manifests import dig, parse, table
from verifybot.core.text.paths import is_test_code
from verifybot.languages.python.install_steps import MANAGERS
from verifybot.languages.python.requirements import groups, package_name, poetry_requirements
from verifybot.languages.toolchains.environment import CallSite, Environment, Pin, locked_pins
from verifybot.languages.toolchains.folder import Folder

_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml")
_PINNED_FILE = re.compile(r"[\w.-]*constraints[\w.-]*\.txt|requirements[\w.-]*\.lock")
_PROBE = """
import json, os, sys
names = [name for folder in sys.path[1:] if os.path.isdir(folder) for name in os.listdir(folder)]
print(json.dumps([sys.version_info[:3], [name for name in names if name.endswith("-info")]]))
"""
_OF_A_PLUG_IN = re.compile(
    r"fixture '(?P<fixture>\w+)' not found|'(?P<mark>\w+)' not found in `markers`"
    r"|async def functions are not natively supported"
)
_PLUG_INS = {
    "pytest-cov": "cov|no_cover",
    "pytest-xdist": "worker_id|testrun_uid|xdist_group",
    "pytest-timeout": "timeout",
    "pytest-mock": r"(\w+_)?mocker",
    "anyio": r"anyio\w*|asyncio|free_(tcp|udp)_port\w*",
    "faker": r"faker\w*",
    "pyfakefs": r"fs(_\w+)?",
    "respx": "respx(_mock)?",
    "syrupy": "snapshot",
    **dict.fromkeys(("pytest", "pytest-randomly", "pytest-sugar", "flake8-pytest-style"), ""),
}
"""What some plug-ins provide. Any other with pytest in its name may provide anything."""


class PythonEnvironment(Environment):
    ecosystem = "python"
    missing_import = (
        r"""(?:No module named|for module named) ['"](\w+)['"]|Import "(\w+)" could not be resolved"""
    )
    groups_may_disagree = True

    def pins(self, folder: Folder) -> Iterator[Pin]:
        yield from _required(folder)
        yield from _locked(folder)

    def excludes(self, pin: Pin, version: str) -> bool:
        from packaging.specifiers import SpecifierSet
        from packaging.version import Version

        try:
            choices = map(SpecifierSet, pin.wanted.split("||"))
            return not any(each.contains(Version(version), prereleases=True) for each in choices)
        except ValueError:
            return False

    def installed(self, pins: Sequence[Pin], site: CallSite) -> Iterator[tuple[Pin, str]]:
        from packaging.markers import Marker  # slow to import

        if found := _interpreter(site):
            for pin in pins:
                if pin.package in found.versions and (
                    not pin.marker or Marker(pin.marker).evaluate(found.markers)
                ):
                    yield pin, found.versions[pin.package]

    def is_absent(
        self, name: str, declared: Collection[str], above: Sequence[Path], trees: Sequence[Tree]
    ) -> bool:
        from verifybot.languages.python.packages import may_provide  # slow to import

        files = (f"/{name}.py", f"/{name}/__init__.py")
        is_ours = any(f"/{path}".endswith(files) for tree in trees for path in tree.entries)
        return name.replace("_", "-").lower() in declared or (not is_ours and may_provide(declared, name))

    def absent_plug_ins(
        self,
        errors: Sequence[str],
        runners: Sequence[CallSite],
        declared: Callable[[], set[str]],
        trees: Sequence[Tree],
    ) -> list[str]:
        """pytest names the fixture or the mark that it lacks, and not the plug-in that has it."""
        found = [_OF_A_PLUG_IN.search(text) for text in errors]
        site = next((each for each in runners if each.step.tool and each.step.tool.name == "pytest"), None)
        installed = _interpreter(site) if site and any(found) else None
        if installed is None:
            return [""] * len(errors)
        absent = sorted(declared() - installed.versions.keys())

        @cache
        def provider(name: str) -> str:
            defined = rf"""(def +{name} *\(|name *= *["']{name}["'])"""
            ours = (tree.grep(defined, "*.py") for tree in trees)
            if any(is_test_code(path) for paths in ours for path in paths):
                return ""
            known = (each for each in absent if re.fullmatch(_PLUG_INS.get(each, "(?!)"), name))
            alike = (each for each in absent if name.replace("_", "-") in each)
            others = (each for each in absent if "pytest" in each and each not in _PLUG_INS)
            return next(chain(known, alike, others), "")

        return [provider(match["fixture"] or match["mark"] or "asyncio") if match else "" for match in found]


def _required(folder: Folder) -> Iterator[Pin]:
    lines = [(group.source, line) for group in groups(folder) for line in group.requirements]
    for name in filter(_PINNED_FILE.fullmatch, folder.files):
        lines += [(name, line) for line in folder.text(name).split("\n")]
    for name, line in [*lines, *(("pyproject.toml", line) for line in poetry_requirements(folder))]:
        from packaging.requirements import InvalidRequirement, Requirement  # slow to import

        try:
            wanted = Requirement(re.split(r"\s(?:--|#)|\\", line)[0].strip())
        except InvalidRequirement:
            continue  # an option, a path or an address
        if wanted.specifier:
            marker = str(wanted.marker or "")
            yield Pin(package_name(wanted.name), str(wanted.specifier), folder.join(name), marker=marker)


def _locked(folder: Folder) -> Iterator[Pin]:
    for name in _LOCKS:
        data = parse("lock.toml", folder.text(name))
        listed = dig(data, "package") or dig(data, "packages")
        locked = [
            (package_name(str(dig(each, "name"))), f"=={each['version']}")
            for each in (listed if isinstance(listed, list) else ())
            if dig(each, "version") and not {"editable", "virtual"} & table(each, "source").keys()
        ]
        yield from locked_pins(locked, folder.join(name))
    pipenv = parse("lock.json", folder.text("Pipfile.lock"))
    for name, entry in (table(pipenv, "develop") | table(pipenv, "default")).items():
        if isinstance(version := dig(entry, "version"), str):
            yield Pin(package_name(name), version, folder.join("Pipfile.lock"))


class _Interpreter(NamedTuple):
    versions: dict[str, str]
    markers: dict[str, str]
    """Those in which it may differ from our own interpreter."""


def _interpreter(site: CallSite) -> _Interpreter | None:
    """The one behind a call; None if it does not answer."""
    words = [word for word in site.step.call.words if not re.match(r"\w+=", word)]
    if manager := next((word for word in words if word in MANAGERS), None):
        start = f"{manager} run {'--no-sync ' * (manager == 'uv')}python3"
    elif re.search(r"(?:^|/)python[\d.]*$", words[0]):
        start = words[0]
    else:  # a tool may live in another environment than the first python3 on the PATH
        program = f'"$(command -v {words[0] if site.step.tool else "python3"})"'
        start = f'p="$(dirname {program})/python3"; [ -x "$p" ] || p=python3; "$p"'
    output = site.ask(f"{start} -c {shlex.quote(_PROBE)}")
    try:
        version, names = json.loads(output.splitlines()[-1])
    except (ValueError, IndexError, TypeError):
        return None
    found = (re.match(r"(.+?)-(\d[^-]*?)(?:-.*)?\.(?:dist|egg)-info$", name) for name in reversed(names))
    full = ".".join(map(str, version))
    return _Interpreter(
        {package_name(match[1]): match[2] for match in found if match},
        {"python_full_version": full, "python_version": full.rpartition(".")[0]},
    )
