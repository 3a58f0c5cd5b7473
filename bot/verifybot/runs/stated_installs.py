"""Joins what the workflows' jobs install into one set-up for a checkout."""

import posixpath
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from verifybot.core.git.tree import Tree
from verifybot.core.plan import Check, Origin, SetupStep
from verifybot.core.text.paths import innermost
from verifybot.languages.toolchains.ecosystem import Install
from verifybot.languages.toolchains.ecosystems import ECOSYSTEMS
from verifybot.languages.toolchains.folder import Folder
from verifybot.languages.toolchains.projects import Project, find_projects
from verifybot.languages.toolchains.tool import Tool
from verifybot.rules.workflows.plan import workflow_plan

Needs = Mapping[Project, set[Tool]]


class StatedInstalls(NamedTuple):
    installs: list[Install]
    rest: dict[Project, set[Tool]]
    """The projects of which the workflows say nothing."""


@dataclass
class _Wanted:
    commands: list[str] = field(default_factory=list)
    tools: set[Tool] = field(default_factory=set)
    versions: list[tuple[bool, str]] = field(default_factory=list)
    """For each check, whether it is no test, and its version of the language; empty for the machine's."""
    stated: bool = False

    def install(self, project: Project) -> Install | None:
        version = min(self.versions, default=(True, ""))[1]
        commands = list(dict.fromkeys(self.commands))
        return project.ecosystem.install_as_stated(project.folder, self.tools, commands, version)


def stated_installs(tree: Tree, checks: Sequence[tuple[Check, Needs]]) -> StatedInstalls:
    """The tests' installs come last, so that their versions stay."""
    wanted: dict[Project, _Wanted] = {}
    files: list[SetupStep] = []
    for check, needs in sorted(checks, key=lambda each: each[0].gate == "lint_type")[::-1]:
        origin = _origin(tree, check)
        files += (step for step in origin.setup if step.command and not step.ecosystem)
        _add(wanted, check, origin, needs, list(_placed(tree, check, origin)))
    installs = [each.install(project) for project, each in wanted.items() if each.stated]
    prepared = tuple(dict.fromkeys(_from(".", step) for step in files))
    installs += [Install(".", prepared, ())] if prepared else []
    rest = {project: each.tools for project, each in wanted.items() if not each.stated}
    return StatedInstalls(list(filter(None, installs)), rest)


def _add(
    wanted: dict[Project, _Wanted],
    check: Check,
    origin: Origin,
    needs: Needs,
    placed: list[tuple[Project, str]],
) -> None:
    homes = {}
    for home, command in placed:
        homes[home.ecosystem] = entry = wanted.setdefault(home, _Wanted())
        entry.commands.append(command)
        entry.stated = True
    is_unread = any(not step.command and not step.ecosystem for step in origin.setup)
    for project, tools in needs.items():
        kind = project.ecosystem
        if kind in homes and kind.one_environment:
            entry = homes[kind]
        elif homes and not tools and not is_unread and project not in wanted:
            continue  # a project beside the one that the job installs
        else:
            entry = wanted.setdefault(project, _Wanted())
        version = dict(origin.versions).get(kind.name, "")
        entry.tools |= tools
        entry.commands += [""] if is_unread or kind not in homes else []
        entry.versions.append((check.gate == "lint_type", version))
        entry.stated |= bool(version and kind.install(project.folder, ()))


def _origin(tree: Tree, check: Check) -> Origin:
    """A tree's code needs what its own workflows install, whoever set the commands."""
    if check.origin is None:
        return Origin(0, ())
    own = (other.origin for other in workflow_plan(tree).checks if other.name == check.origin.name)
    return next(own, None) or check.origin


def _placed(tree: Tree, check: Check, origin: Origin) -> Iterator[tuple[Project, str]]:
    """Each install command, with the project in whose folder it starts."""
    for step in (step for step in origin.setup if step.ecosystem and Folder(tree, step.cwd).files):
        kind = ECOSYSTEMS[step.ecosystem]
        place = check.cwd if kind.one_environment else step.cwd
        homes = (project.path for project in find_projects(tree) if project.ecosystem is kind)
        folder = Folder(tree, innermost(homes, place) or ".")
        if not kind.one_environment and Folder(tree, place).find(*kind.manifests):
            folder = Folder(tree, place)
        home = Project(kind.workspace(folder) or folder, kind)
        yield home, step.command and _from(home.path, step)


def _from(start: str, step: SetupStep) -> str:
    way = posixpath.relpath(f"/{step.cwd}", f"/{start}")
    return step.command if way == "." else f"cd {shlex.quote(way)} && {step.command}"
