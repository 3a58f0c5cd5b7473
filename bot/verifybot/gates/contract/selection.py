"""Which contracts apply to a change. With none in the repository, that is one pass over its paths."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from verifybot.contract import revisions
from verifybot.contract.places import (
    CONTRACT,
    MANIFEST,
    WRITTEN_REPORT,
    contracts_among,
    manifest_around,
    manifest_of,
)
from verifybot.gates.context import Context
from verifybot.git.history import versions
from verifybot.git.tree import Tree
from verifybot.model.errors import UsageError
from verifybot.model.findings import Finding, Unread
from verifybot.model.once import Once
from verifybot.model.paths import PathScope, inside, is_vendored
from verifybot.model.text import did_you_mean, some

if TYPE_CHECKING:
    from verifybot.gates.contract.jobs import Job


@dataclass
class Selection:
    jobs: "list[Job]" = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    """About contracts that are gone, or cannot be read."""
    unread: list[Unread] = field(default_factory=list)


@dataclass(frozen=True)
class Sighting:
    """A path at which a contract is, was, or ought to be."""

    path: str
    named: bool
    """By the config."""
    touched: bool
    """The branch changes it, or its manifest."""
    earlier: tuple[tuple[str, str], ...]
    """Its versions in the branch's own commits: each commit's label, and the blob."""


_selections: WeakKeyDictionary[Tree, Once[Selection]] = WeakKeyDictionary()


def select(context: Context) -> Selection:
    """Worked out once a run, whichever gates ask."""
    return _selections.setdefault(context.head, Once()).get((), lambda: _select(context))


def require_tasks(context: Context) -> None:
    """Raises `UsageError` if the request names a task that no contract has."""
    for name in (*context.request.tasks, *context.request.resume):
        known = [task for job in select(context).jobs for task in job.contract.tasks]
        if name not in known:
            listed = (
                f" The tasks are: {some(known, 12)}." if known else " No task contract could be read here."
            )
            raise UsageError(f"There is no task `{name}`.{did_you_mean(name, known) or listed}")


def _select(context: Context) -> Selection:
    selection = Selection()
    if sightings := list(_sightings(context)):
        from verifybot.gates.contract.jobs import add_jobs

        add_jobs(context, sightings, selection)
    return selection


def _sightings(context: Context) -> Iterator[Sighting]:
    settings, change = context.config.gates.contract, context.change
    changed = {path for path in change.paths() if not path.endswith(f"{MANIFEST}/{WRITTEN_REPORT}")}
    manifests = set(filter(None, map(manifest_around, changed)))
    earlier: dict[str, list[tuple[str, str]]] = {}
    if len(change.commits) > 1 and revisions.branch_touched_contracts(context.repo, change):
        for version in versions(context.repo, change.commits):
            if contracts_among([version.file.path]):
                earlier.setdefault(version.file.path, []).append((version.commit.label, version.file.blob))
    present = contracts_among(context.tip.entries) | contracts_among(changed)
    named = {path for entry in settings.manifests for path in _named(entry, present)}
    paths = present | named | earlier.keys()
    paths |= {f"{manifest}/{CONTRACT}" for manifest in manifests - set(map(manifest_of, paths))}
    ignored = PathScope(settings.ignore_paths)
    for path in sorted(paths):
        if path in named or not (is_vendored(path) or path in ignored):
            touched = path in changed or path in earlier or manifest_of(path) in manifests
            yield Sighting(path, path in named, touched, tuple(earlier.get(path, ())))


def _named(entry: str, present: set[str]) -> list[str]:
    path = inside(".", entry) or "."
    if path.lower().endswith((".yaml", ".yml")):
        return [path]
    manifest = path if posixpath.basename(path) == MANIFEST else manifest_of(f"{path}/{CONTRACT}")
    return [other for other in present if manifest_of(other) == manifest] or [f"{manifest}/{CONTRACT}"]
