"""What a language tells the reader of workflows: what its programs are for, and how to follow them."""

import glob
import os
import re
import subprocess
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from verifybot.languages.toolchains.folder import Folder

UNKNOWN_MARK = "__UNKNOWN__"
"""Stands in a command for a value that only a real run has."""


class RunnerTask(NamedTuple):
    """What a task runner such as tox would do for one name, as shell."""

    path: str
    name: str
    script: str | None
    """None if it could not be read."""
    installs: tuple[str, ...] = ()


class TaskCall(NamedTuple):
    args: Sequence[str]
    folder: Folder
    env: Mapping[str, str] = {}
    version: str = ""
    """That of the language, as in `3.12`."""


class Installing(NamedTuple):
    """A call, split into what it installs and what it then runs."""

    installs: tuple[str, ...] = ()
    """Commands that write only to a fresh checkout and to its own environment."""
    then: str = ""


class FanOut(NamedTuple):
    """A call that has the members of a workspace run scripts of their own."""

    calls: Sequence[tuple[str, str]]
    """Each member's folder, with the command there."""
    is_all: bool
    """Whether these are exactly what the call does."""


class Hook(NamedTuple):
    """A pre-commit hook as a plain command that only checks."""

    package: str
    command: str
    exclude: Callable[[Sequence[str]], list[str]]
    """The arguments that leave out some files and folders."""
    endings: tuple[str, ...] = (".py", ".pyi")


@dataclass(frozen=True)
class Vocabulary:
    """Each regex is matched at the start of a call's words, which have single spaces between them."""

    ecosystem: str
    runtime: str = ""
    """The language's name, if `version_command` asks for its version."""
    version_command: tuple[str, ...] = ()
    version_parts: int = 2
    """How many numbers of a version tell its releases apart."""
    version_folders: tuple[str, ...] = ()
    """Globs for the folders of programs that version managers keep, with `{}` for the version."""
    version_keys: str = "(?!)"
    """The keys of a matrix that hold its version."""
    version_inputs: Mapping[str, str] = field(default_factory=dict)
    """The actions that set the language up, each with its input for the version."""
    actions: Mapping[str, Callable[[Mapping[str, str], Folder], str]] = field(default_factory=dict)
    """The actions that only run a tool. Each gives the shell for its inputs."""
    tests: str = "(?!)"
    lints: str = "(?!)"
    """With `tests`, the programs that are not in the table of tools."""
    formats: str = "(?!)"
    """Formatters. They check only when they are told to."""
    builds: str = "(?!)"
    quiet: str = "(?!)"
    """Calls that print, or that set up what we provide ourselves."""
    aside: str = "(?!)"
    """Calls that make packages, documentation or reports."""
    system: str = "(?!)"
    """Calls that install outside the project, or need such a thing."""
    thresholds: str = "(?!)"
    """Calls that may fail over the coverage that the call before them measured."""
    installing: Callable[[Sequence[str], Folder], Installing | None] = lambda words, folder: None
    """Takes a call's words as they are written."""
    fan_out: Callable[[Sequence[str], Folder], FanOut | None] = lambda argv, folder: None
    task_runners: Mapping[str, Callable[[TaskCall], list[RunnerTask] | None]] = field(default_factory=dict)
    hooks: Mapping[str, Hook] = field(default_factory=dict)


def take_options(args: Sequence[str], valued: str) -> tuple[list[tuple[str, str]], list[str]]:
    """The options before the first other word, and the rest. `valued` is a regex of those with a value."""
    options, rest = [], list(args)
    while rest and rest[0].startswith("-") and rest[0] != "--":
        name, joined, value = rest.pop(0).partition("=")
        options.append((name, rest.pop(0) if not joined and rest and re.fullmatch(valued, name) else value))
    return options, rest


def option_values(args: Sequence[str], *names: str) -> list[str]:
    """What follows any of these options, up to the next option."""
    values, taking = [], False
    for word in args:
        name, joined, value = word.partition("=")
        if word.startswith("-"):
            taking = name in names and not joined
            values += [value] if name in names and joined else []
        elif taking:
            values.append(word)
    return values


def split_at_dashes(args: Sequence[str]) -> tuple[list[str], list[str] | None]:
    """A task runner's own arguments, and those after `--` if there is one."""
    words = list(args)
    return (words[: words.index("--")], words[words.index("--") + 1 :]) if "--" in words else (words, None)


def machine_version(language: Vocabulary) -> str:
    return version_number(_said(language.version_command), language.version_parts)


def other_version(language: Vocabulary, number: str) -> str:
    """The folder of its newest release on this machine. Empty if there is none, or it is the usual one."""
    if not number or number == machine_version(language):
        return ""
    patterns = (os.path.expandvars(each.format(number)) for each in language.version_folders)
    found = (folder for pattern in patterns if os.path.isabs(pattern) for folder in glob.glob(pattern))
    return max(found, key=lambda folder: list(map(int, re.findall(r"\d+", folder))), default="")


@cache
def _said(command: tuple[str, ...]) -> str:
    """Asked outside the repository, whose files could tell a version manager to fetch another."""
    try:
        return subprocess.run(
            command, cwd="/", capture_output=True, text=True, timeout=20, check=False
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ""


def version_number(text: str, parts: int) -> str:
    found = re.search(r"(?<![\d.])" + r"\.".join([r"\d{1,3}"] * parts), text)
    return found[0] if found and not text.startswith("lts") else ""
