"""The base class for a kind of project: how it is detected, installed and checked."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from verifybot.core.text.paths import is_test_file
from verifybot.languages.toolchains.folder import Folder
from verifybot.languages.toolchains.shell import Call
from verifybot.languages.toolchains.tool import SettingsSource, Tool

SCRATCH = "$VERIFYBOT_SCRATCH"
"""Stands, in commands and variables, for the workspace's folder outside the repository."""


class Detected(NamedTuple):
    name: str
    gate: str
    command: str
    source: str
    reports: tuple[str, ...] = ()
    env: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Install:
    """How a project's dependencies get into a fresh checkout, and how commands then find them."""

    cwd: str
    commands: tuple[str, ...]
    inputs: tuple[str, ...]
    """What decides the installed versions: lock files' ids and lists of requirements."""
    env: dict[str, str] = field(default_factory=dict)
    path: tuple[str, ...] = ()
    warm_up: str = ""
    """Does once, when the dependencies are in place, what each tree's first command would do."""


@dataclass(frozen=True)
class Split:
    """An install command in two parts: for the dependencies, and for the project itself."""

    first: str
    then: str
    env: Mapping[str, str] = field(default_factory=dict)
    """For the first part."""
    needed: bool = True
    """False if the command installs nothing of the project, so that it could as well stay whole."""


@dataclass(frozen=True)
class Aid:
    """What all set-up commands are given, to be quicker."""

    env: Mapping[str, str] = field(default_factory=dict)
    prepend: Mapping[str, Sequence[str]] = field(default_factory=dict)
    files: tuple[Path, ...] = ()
    """Ours, which they must be able to read."""
    for_many: Mapping[str, str] = field(default_factory=dict)
    """Variables that make the install slower and its use quicker, for one that serves many changes."""


class Ecosystem:
    name: str
    manifests: tuple[str, ...]
    """The file names that make a folder a project."""
    one_environment = False
    """Whether what a job installs, in whichever folder, lands in one place."""
    runtime: str
    """The program without which nothing of the kind runs."""
    launch_settings: tuple[tuple[str, SettingsSource], ...] = ()
    """By program, settings that can change what any command does, whichever tool it calls."""
    fetching = ""
    """A pattern for the calls that install a project's dependencies."""
    machine_wide = ""
    """A pattern for the calls that install for the whole machine, or for the user."""
    user_settings: tuple[str, ...] = ()
    """The files that tell its installers where to fetch from. A relative path starts at the home folder."""

    def __init__(self, endings: tuple[str, ...]) -> None:
        self.endings = endings

    def checks(self, folder: Folder) -> list[Detected]:
        """The commands that the project itself declares."""
        raise NotImplementedError

    def install(self, folder: Folder, tools: Collection[Tool]) -> Install | None:
        """`tools` will be run, so the install must bring them even where no manifest asks for them."""
        return None

    def split_install(self, script: str, folder: Folder) -> Split | None:
        """None if `script` is no install of this kind, or cannot be divided."""
        return None

    def setup_aid(self, env: Mapping[str, str]) -> Aid:
        return Aid()

    def install_as_stated(
        self, folder: Folder, tools: Collection[Tool], commands: Sequence[str], version: str
    ) -> Install | None:
        """With a workflow's `commands`, and its `version` of the language. An empty one stands for ours."""
        return self.install(folder, tools)

    def package_name(self, folder: Folder) -> str | None:
        return None

    def dependencies(self, folder: Folder) -> Collection[str]:
        """The names of the packages that it needs, for running or for development."""
        return ()

    def workspace(self, folder: Folder) -> Folder | None:
        """The folder above that lists this project as a member."""
        return None

    def fans_out(self, folder: Folder, command: str) -> bool:
        """Whether a command of a workspace's root only has each member run its own."""
        return False

    def prepares(self, folder: Folder, command: str) -> bool:
        """Whether a command that fans out also does work, such as a build, that the members' own lack."""
        return False

    def shadowing(self, call: Call) -> Sequence[str]:
        """The files in a call's folder that would run in place of its tool."""
        return ()

    def test_files(self, folder: Folder) -> Sequence[str]:
        """Relative to the folder."""
        return [name for name in folder.files if name.endswith(self.endings) and is_test_file(name)]


def lock_ids(folder: Folder, *names: str) -> tuple[str, ...]:
    return tuple(folder.tree.entries[folder.join(name)].blob for name in names if folder.has(name))


def is_member(folder: Folder, root: Folder, globs: Sequence[str]) -> bool:
    """Whether a workspace's list of globs, with `!` for exceptions, names the folder."""
    member = False
    for glob in globs:
        cleaned = glob.lstrip("!").removeprefix("./").rstrip("/")
        pattern = re.escape(cleaned).replace(r"\*\*", ".*").replace(r"\*", "[^/]*")
        if re.fullmatch(pattern, root.relative(folder.path)):
            member = not glob.startswith("!")
    return member
