"""Where a repository's commands run. `Executor` runs them as they are; the sandbox is its subclass."""

import os
import shutil
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

from verifybot.core.git.repo import LOCATION_VARIABLES
from verifybot.runs.command import CacheScope, Command, Setup
from verifybot.runs.diagnosis import failed_fetch, missing_toolchain
from verifybot.runs.process import Completed, run_process
from verifybot.runs.workspace import Workspace


class Executor:
    isolated = False
    """Whether one workspace's commands are kept from everything outside that workspace."""

    secrets: tuple[str, ...] = ()
    """Values that commands are given, and that must appear in no output."""

    without_submodules = False
    """Whether the operator has said that no command needs a submodule."""

    def __init__(self, env: Mapping[str, str] | None = None, cache: CacheScope | None = None) -> None:
        """`env` is all that commands inherit. By default it is this process's environment."""
        self._cache = cache
        inherited = os.environ if env is None else env
        self.env = {name: value for name, value in inherited.items() if name not in LOCATION_VARIABLES}

    def environment(self, command: Command) -> dict[str, str]:
        env = {**self.env, **command.env}
        for name, folders in command.prepend.items():
            env[name] = os.pathsep.join(filter(None, [*folders, env.get(name)]))
        return env

    def which(self, program: str, first: Sequence[str] = ()) -> str | None:
        """Where commands would find `program`, looking in the folders `first` before the PATH."""
        return shutil.which(program, path=os.pathsep.join([*first, self.env.get("PATH", os.defpath)]))

    def visible(self, workspace: Workspace) -> tuple[Path, Path]:
        """The workspace's root and scratch folder, as its commands see them."""
        return workspace.root, workspace.scratch

    def refuse(self, workspace: Workspace) -> str:
        """Why nothing can run in this checkout, and the way out; empty if commands can run."""
        return ""

    def diagnose(self, workspace: Workspace, completed: Completed) -> str:
        """Why this executor, and not the code, made a command fail, and the way out; empty if it did not."""
        fix = "Put what the project asks for on the PATH."
        return missing_toolchain(completed.output, fix) or failed_fetch(completed.output)

    def shell(self, command: Command) -> list[str]:
        """A failure anywhere in the script fails it: `pytest | tee log` must not hide pytest's exit code."""
        if bash := self.which("bash"):
            return [bash, "--noprofile", "--norc", "-e", "-o", "pipefail", "-c", command.script]
        return ["/bin/sh", "-e", "-c", command.script]

    def run(self, command: Command, workspace: Workspace, cancel: threading.Event) -> Completed:
        self._prepare(workspace)
        return self._run(command, workspace, cancel)

    def _prepare(self, workspace: Workspace) -> None:
        """Makes ready for commands what we have put in the workspace."""

    def _run(self, command: Command, workspace: Workspace, cancel: threading.Event) -> Completed:
        return run_process(
            self.shell(command),
            cwd=workspace.root / command.cwd,
            env=self.environment(command),
            timeout=command.timeout,
            cancel=cancel,
            log=command.log,
        )

    def set_up(self, setup: Setup, workspace: Workspace, cancel: threading.Event) -> list[Completed]:
        """Runs the commands in order, up to the first that fails. A cached install may stand in for them."""
        from verifybot.runs.install_cache.caches import Caches, InstallRequest, name_for  # few runs install

        stops = (len(setup.commands),) if setup.stops is None else setup.stops
        # What earlier commands left in a workspace would be an input that no cache entry records.
        if self._cache and any(stops) and not any(workspace.scratch.iterdir()):
            keys = {
                stop: name_for(setup.key, self._setting(setup.commands[:stop], workspace)) for stop in stops
            }
            install = InstallRequest(
                setup,
                keys,
                self._prepare,
                lambda one, place: self._run(one, place, cancel),
                cancel,
                not self.isolated,
            )
            return Caches(self._cache).set_up(install, workspace)
        results = []
        for command in setup.commands:
            results.append(self.run(command, workspace, cancel))
            if results[-1].exit_code != 0:
                break
        return results

    def _setting(self, commands: Sequence[Command], workspace: Workspace) -> object:
        """All that decides what `commands` install, other than `Setup.key` and the checkout's files."""
        from verifybot.runs.evidence.machine import variables

        text = repr((commands, workspace.root, workspace.scratch))
        blank = " " * len(os.fsencode(workspace.name))
        return text.replace(workspace.name, blank), variables(self.env, text)
