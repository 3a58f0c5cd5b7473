"""Decides which cached installs a workspace may reuse, and who may reuse its own."""

import hashlib
import logging
import os
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass

from verifybot.core.text.paths import is_source
from verifybot.runs.command import CacheScope, Command, Setup
from verifybot.runs.install_cache.entries import FORMAT, CachedInstall, InstallCache
from verifybot.runs.install_cache.inputs import HEAD, FolderListing, Reads, digest, unchanged
from verifybot.runs.process import Completed
from verifybot.runs.workspace import Workspace

RESTORED = "Restored from the dependency cache.\n"
_WORTH_A_COPY_MS = 500
_BUILD_SCRIPTS = 3
"""The source files that an install may read, as for a version, and not be taken for a build."""


@dataclass(frozen=True, slots=True)
class InstallRequest:
    setup: Setup
    keys: Mapping[int, str]
    """By the number of commands run, a digest of all that decides the result, other than the checkout."""
    prepare: Callable[[Workspace], None]
    """What must be done to a workspace before `run`, and is no part of the result."""
    run: Callable[[Command, Workspace], Completed]
    cancel: threading.Event
    relocates: bool
    """Whether commands see each workspace at a path of its own."""

    @property
    def first_stop(self) -> int:
        return min(self.keys)


def name_for(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


class Caches:
    """A base branch's code writes what all its pull requests read. A pull request's, what it alone reads."""

    def __init__(self, scope: CacheScope) -> None:
        folder = scope.data_dir.absolute() / "caches" / FORMAT / name_for(scope.repository)
        self._shared = InstallCache(folder / f"base-{name_for(scope.base_branch)}", scope.budget)
        self._own = (
            InstallCache(folder / f"change-{name_for(scope.change)}", scope.budget)
            if scope.change
            else self._shared
        )

    def set_up(self, install: InstallRequest, workspace: Workspace) -> list[Completed]:
        """Runs the commands that no cached install stands in for, up to the first that fails."""
        if install.setup.base and not workspace.trusted and not self._fitting(install, workspace):
            base = install.setup.base()
            if self._would_serve(install, base, workspace):
                self._set_up(install, base, install.first_stop)
        return self._set_up(install, workspace, len(install.setup.commands))

    def _set_up(self, install: InstallRequest, workspace: Workspace, end: int) -> list[Completed]:
        key = install.keys[install.first_stop]
        with ExitStack() as turn:
            if not (fitting := self._fitting(install, workspace)):
                with suppress(OSError):  # whoever is making this install now may spare us ours
                    turn.enter_context(self._written_by(workspace).turn(key, install.cancel))
                fitting = self._fitting(install, workspace)
            progress = _Progress(install, workspace)
            if not any(progress.restore(stop, entry, end) for stop, entry in fitting):
                progress.watch()
                if earlier := self._entries(workspace, key) or self._entries(workspace):
                    earlier[0].share_downloads(workspace, install.cancel)
                progress.advance(install.first_stop, self._written_by(workspace))
        progress.advance(end, self._written_by(workspace))
        return progress.results

    def _written_by(self, workspace: Workspace) -> InstallCache:
        return self._shared if workspace.trusted else self._own

    def _entries(self, workspace: Workspace, key: str = "") -> list[CachedInstall]:
        caches = dict.fromkeys([self._written_by(workspace), self._shared])
        return [entry for cache in caches for entry in cache.entries(key)]

    def _fitting(self, install: InstallRequest, workspace: Workspace) -> list[tuple[int, CachedInstall]]:
        """Each with the number of commands that it stands for, the most first."""
        return [
            (stop, entry)
            for stop, key in sorted(install.keys.items(), reverse=True)
            for entry in self._entries(workspace, key)
            if unchanged(workspace.root, entry.inputs)
        ]

    def _would_serve(self, install: InstallRequest, base: Workspace, head: Workspace) -> bool:
        """Whether an install on `base` may fit `head`, to judge by what the last one read."""
        read = [p for last in self._shared.entries(install.keys[install.first_stop])[:1] for p in last.inputs]
        return unchanged(head.root, {path: digest(base.root, path) for path in read})


class _Progress:
    """How far the set-up of one workspace has got."""

    def __init__(self, install: InstallRequest, workspace: Workspace) -> None:
        self._install, self._workspace = install, workspace
        self.results: list[Completed] = []
        self._inputs: dict[str, str] = {}
        self._watched: tuple[FolderListing, FolderListing, Reads] | None = None

    def watch(self) -> None:
        """Notes how the workspace looks before anything is done to it."""
        if self._watched is None:
            self._install.prepare(self._workspace)
            root = FolderListing(self._workspace.root)
            self._watched = root, FolderListing(self._workspace.scratch), Reads(root)

    def restore(self, stop: int, entry: CachedInstall, end: int) -> bool:
        if any(stop < later <= end for later in self._install.keys):
            self.watch()
        elif stop < end:
            self._install.prepare(self._workspace)
        if not entry.restore(self._workspace, self._install.cancel):
            return False
        self._inputs = dict(entry.inputs)
        self._run(stop, restored=True)
        return True

    def advance(self, end: int, cache: InstallCache) -> None:
        """Runs the commands before `end`, and caches the result at each stop on the way."""
        for stop in sorted(stop for stop in self._install.keys if len(self.results) < stop <= end):
            if not self._is_sound():
                return
            assert self._watched
            start = len(self.results)
            with self._watched[2]:
                self._run(stop)
            if self._is_sound():
                try:
                    self._keep(stop, cache, sum(each.duration_ms for each in self.results[start:]))
                except OSError as error:
                    logging.getLogger(__name__).info("An install could not be cached: %.300r", str(error))
        self._run(end)

    def _is_sound(self) -> bool:
        return all(result.exit_code == 0 for result in self.results)

    def _run(self, end: int, *, restored: bool = False) -> None:
        for command in self._install.setup.commands[len(self.results) : end]:
            if not self._is_sound():
                return
            if restored and not command.acts_outside:
                self.results.append(Completed(0, RESTORED, 0))
            else:
                self.results.append(self._install.run(command, self._workspace))

    def _keep(self, stop: int, cache: InstallCache, took_ms: int) -> None:
        assert self._watched
        root, scratch, reads = self._watched
        in_root, in_scratch = root.outputs(), scratch.outputs()
        # A set-up that left nothing here did its work somewhere else.
        if in_root is None or in_scratch is None or not (in_root or in_scratch):
            return
        inputs = reads.inputs(in_root)
        read = inputs.keys() - self._inputs.keys()
        builds = HEAD in read or sum(map(is_source, read)) > _BUILD_SCRIPTS
        is_idle = took_ms < _WORTH_A_COPY_MS and not any(os.path.isfile(root.folder / p) for p in read)
        if (builds or is_idle) and stop != self._install.first_stop:
            return  # it would spare other trees little, and cost a second copy of the dependencies
        self._inputs |= inputs
        strays = any(command.names_outside for command in self._install.setup.commands[:stop])
        if strays and (HEAD in self._inputs or any(map(is_source, self._inputs))):
            return  # by the next use, another tree's build may be in that place
        outputs, install = {"root": in_root, "scratch": in_scratch}, self._install
        cache.add(
            install.keys[stop], self._workspace, self._inputs, outputs, install.cancel, install.relocates
        )
