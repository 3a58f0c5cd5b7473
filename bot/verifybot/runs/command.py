"""What an executor is asked to run: a command, or a checkout's set-up."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from verifybot.runs.process import NO_LOG, CommandLog
from verifybot.runs.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Command:
    script: str
    """Shell text."""
    timeout: float
    cwd: str = "."
    """Relative to the workspace's root."""
    env: Mapping[str, str] = field(default_factory=dict)
    prepend: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Folders to put in front of search paths such as PATH and PYTHONPATH."""
    installs: bool = False
    """It fetches dependencies, so it may reach package registries."""
    log: CommandLog = field(default=NO_LOG, repr=False)
    acts_outside: bool = False
    """It is part of a set-up, and works outside the workspace. No cached install stands in for it."""
    names_outside: bool = False
    """It may do so. What it builds from the project's code is therefore not cached."""
    part_of: str = ""
    """The set-up command that it does a part of."""
    reads: Sequence[Path] = ()
    """Files of ours that it needs."""

    @property
    def shown(self) -> str:
        return self.part_of or self.script


@dataclass(frozen=True, slots=True)
class Setup:
    """The commands that make a fresh checkout ready."""

    commands: tuple[Command, ...]
    key: str
    """A digest of the commands and of the lock files and manifests that they read."""
    base: Callable[[], Workspace] | None = None
    """Makes a fresh, trusted checkout of the merge base. Given only when its set-up has the same key."""
    stops: tuple[int, ...] | None = None
    """After how many commands the result may be cached. By default, after all."""


class CacheScope(NamedTuple):
    """Where installs are kept, and for whom."""

    data_dir: Path
    repository: str
    base_branch: str = ""
    change: str = ""
    """Names a pull request, whose installs then serve no other."""
    budget: float = math.inf
    """The bytes that the folder will be pruned to."""
