"""The executors that a worker uses: the sandbox, and the one for operators who turned it off."""

import os
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from verifybot.core.errors import CannotVerify
from verifybot.core.once import Once
from verifybot.runs.command import CacheScope, Command
from verifybot.runs.executor import Executor
from verifybot.runs.process import Completed
from verifybot.runs.sandbox import diagnosis
from verifybot.runs.sandbox.bubblewrap import HOME, ROOT, SCRATCH, USER, Bubblewrap, View
from verifybot.runs.sandbox.disk import DiskLimit
from verifybot.runs.sandbox.settings import Grants, SandboxSettings, private_paths
from verifybot.runs.sandbox.toolchains import find_toolchains
from verifybot.runs.sandbox.versions import pinned
from verifybot.runs.workspace import Workspace

if TYPE_CHECKING:
    from verifybot.runs.sandbox.proxy import Upstream

_PLAIN = {
    "LANG": "C.UTF-8",
    "HOME": str(HOME),
    "USER": USER,
    "LOGNAME": USER,
    "CI": "true",
    "COREPACK_ENABLE_AUTO_PIN": "0",  # it would edit package.json
    # These would ask a registry for something other than packages.
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "NPM_CONFIG_AUDIT": "false",
    "NPM_CONFIG_UPDATE_NOTIFIER": "false",
    "UV_PYTHON_DOWNLOADS": "never",
    "YARN_ENABLE_TELEMETRY": "0",
}
_OFFLINE = {"UV_OFFLINE": "1"}
"""`uv run` builds the project anew in each checkout, and would give up on a cache that could serve it."""


class Sandbox(Executor):
    isolated = True

    def __init__(
        self,
        environ: Mapping[str, str],
        settings: SandboxSettings,
        grants: Grants,
        data_dir: Path,
        cache: CacheScope,
    ) -> None:
        self._environ = environ
        self._grants = grants
        self._bubblewrap = Bubblewrap(environ, settings)
        self._tools = find_toolchains(environ, settings.toolchains)
        self._hidden = private_paths(environ, data_dir)
        self._upstream: Once[Upstream] = Once()
        self._disks: Once[DiskLimit] = Once()
        self.secrets = grants.secrets
        self.without_submodules = grants.without_submodules
        super().__init__({**_PLAIN, **self._tools.env, **grants.env}, cache)

    def visible(self, workspace: Workspace) -> tuple[Path, Path]:
        return ROOT, SCRATCH

    def which(self, program: str, first: Sequence[str] = ()) -> str | None:
        """`first` names the worker's own folders, since every workspace has the same paths inside."""
        # A link in a workspace may hold a path that exists only inside, so it is not followed.
        places = (os.path.join(folder, program) for folder in first)
        return next(filter(os.path.lexists, places), None) or self._tools.which(program)

    def refuse(self, workspace: Workspace) -> str:
        try:
            pinned(self._tools, workspace.root)
        except CannotVerify as error:
            return str(error)
        return "" if self.without_submodules else diagnosis.missing_submodules(workspace.root)

    def diagnose(self, workspace: Workspace, completed: Completed) -> str:
        return diagnosis.explain_failure(workspace.root, completed)

    def _prepare(self, workspace: Workspace) -> None:
        self._bubblewrap.hand_over([workspace.root, workspace.scratch])

    def _setting(self, commands: Sequence[Command], workspace: Workspace) -> object:
        tools = []
        for cwd in sorted({command.cwd for command in commands}):
            with suppress(CannotVerify):
                tools.append(pinned(self._tools, workspace.root, cwd).identity())
        called = [(one.script, one.cwd, self.environment(one), one.installs) for one in commands]
        return called, tools, [str(one) for one in self._grants.registries]

    def _run(self, command: Command, workspace: Workspace, cancel: threading.Event) -> Completed:
        try:
            tools = pinned(self._tools, workspace.root, command.cwd)
        except CannotVerify as error:
            return Completed(None, "", 0, f"could not be started. {error}".rstrip("."))
        if stated := [each for each in map(Path, command.prepend.get("PATH", ())) if each in tools.spare]:
            tools = tools.preferring(stated)  # the workflow's versions, which must be mounted
        own = {"PATH": os.pathsep.join(map(str, tools.path)), **({} if command.installs else _OFFLINE)}
        folders = [workspace.root.absolute(), workspace.scratch.absolute()]
        view = View(
            tools,
            self.environment(replace(command, env={**own, **command.env})),
            cwd=ROOT / command.cwd,
            writable=dict(zip((ROOT, SCRATCH), folders, strict=True)),
            readable=(*workspace.borrowed, *command.reads),
            hidden=self._hidden,
            log=command.log,
            disk=self._disks.get(workspace.root, lambda: self._bubblewrap.disk_limit(folders)),
        )
        if command.installs:
            return self._install(self.shell(command), view, command.timeout, cancel)
        return self._bubblewrap.run(self.shell(command), view, command.timeout, cancel)

    def _install(self, argv: list[str], view: View, timeout: float, cancel: threading.Event) -> Completed:
        from verifybot.runs.sandbox.network import connected
        from verifybot.runs.sandbox.proxy import Proxy, Upstream

        proxy = Proxy(self._upstream.get(None, lambda: Upstream(self._grants.registries, self._environ)))
        with connected(proxy, argv, view) as (argv, view):
            done = self._bubblewrap.run(argv, view, timeout, cancel)
        notes = [f"\n{diagnosis.REFUSED}{address}" for address in proxy.refused]
        notes += [f"\n{diagnosis.UNREACHABLE}{address}" for address in proxy.failed]
        return replace(done, output=done.output + "".join(notes))


_INHERITED = (
    *("PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "TZ", "TMPDIR"),
    *("PYENV_ROOT", "PYENV_VERSION", "NVM_DIR", "RUSTUP_HOME", "CARGO_HOME", "GOROOT", "JAVA_HOME"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "PIP_CERT", "NODE_EXTRA_CA_CERTS"),
)


class NoSandbox(Executor):
    """Commands run as the worker's user. They inherit none of its secrets, but can go and read them."""

    def __init__(
        self, environ: Mapping[str, str], settings: SandboxSettings, grants: Grants, cache: CacheScope
    ) -> None:
        env = {name: environ[name] for name in _INHERITED if name in environ}
        named = [
            folder / "bin" if (folder / "bin").is_dir() else folder
            for folder in map(Path, settings.toolchains)
        ]
        env["PATH"] = os.pathsep.join([*map(str, named), env.get("PATH", os.defpath)])
        super().__init__({**env, "CI": "true", **grants.env}, cache)
        self._grants = grants
        self.secrets = grants.secrets
        self.without_submodules = grants.without_submodules

    def refuse(self, workspace: Workspace) -> str:
        return "" if self.without_submodules else diagnosis.missing_submodules(workspace.root)

    def diagnose(self, workspace: Workspace, completed: Completed) -> str:
        return diagnosis.explain_unconfined_failure(workspace.root, completed.output)
