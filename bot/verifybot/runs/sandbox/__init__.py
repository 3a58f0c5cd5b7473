"""Runs a repository's commands where they cannot reach the worker's keys, data or network."""

import re
from collections.abc import Mapping
from pathlib import Path

from verifybot.core.errors import CannotVerify, VerifybotError
from verifybot.core.text.strings import last_lines
from verifybot.runs.command import CacheScope
from verifybot.runs.executor import Executor
from verifybot.runs.sandbox.bubblewrap import Bubblewrap, View
from verifybot.runs.sandbox.executor import NoSandbox, Sandbox
from verifybot.runs.sandbox.settings import SandboxSettings, grants_for, read_settings, sandbox_wanted
from verifybot.runs.sandbox.toolchains import find_toolchains

__all__ = ["make_executor", "probe", "working_settings"]

_CURES = {
    "Unknown option": "Install bubblewrap 0.8 or newer.",
    "[Cc]an't mount proc|max_user_namespaces": "In Docker, add the `security_opt` lines of compose.yaml.",
    "namespace|uid map|RTM_NEW|Operation not permitted|Permission denied": (
        "Allow unprivileged user namespaces: in Docker, add the `security_opt` lines of compose.yaml and do "
        "not run as root; on Ubuntu, put `kernel.apparmor_restrict_unprivileged_userns=0` in a file "
        "/etc/sysctl.d/60-verifybot.conf and run `sysctl --system`."
    ),
}
_LAST_RESORT = "If you trust everyone who can open a pull request, VERIFYBOT_SANDBOX=none runs without one."
_passed: set[object] = set()
"""Trials that need no repeating. Should the sandbox break later, each command says that it could not run."""


def make_executor(
    environ: Mapping[str, str], data_dir: Path, *, repository: str, scope: str, base_branch: str = ""
) -> Executor:
    """`repository` is `owner/name`, and `scope` names a pull request or merge group into `base_branch`.

    Raises `CannotVerify`, with the fix, if the sandbox does not work or its settings are invalid.
    """
    settings = working_settings(environ)
    grants = grants_for(settings, repository)
    cache = CacheScope(data_dir, repository.lower(), base_branch, scope)
    if not sandbox_wanted(environ):
        return NoSandbox(environ, settings, grants, cache)
    return Sandbox(environ, settings, grants, data_dir, cache)


def probe(environ: Mapping[str, str]) -> str | None:
    """Why this worker can run no repository's code, and the fix; None if it can."""
    try:
        working_settings(environ)
    except CannotVerify as error:
        return str(error)
    return None


def working_settings(environ: Mapping[str, str]) -> SandboxSettings:
    """The operator's settings, once they are known to work. Raises `CannotVerify`, with the fix."""
    try:
        wanted, settings = sandbox_wanted(environ), read_settings(environ)
    except VerifybotError as error:
        raise CannotVerify(f"The sandbox's settings are invalid. {error}") from None
    if wanted and (problem := _try_out(environ, settings)):
        raise CannotVerify(
            f"The sandbox does not work, so no repository code is run. {problem} {_LAST_RESORT}"
        )
    return settings


def _try_out(environ: Mapping[str, str], settings: SandboxSettings) -> str:
    try:
        bubblewrap = Bubblewrap(environ, settings)
    except CannotVerify as error:
        return str(error)
    if (trial := (environ.get("PATH", ""), settings.toolchains, settings.user_id)) in _passed:
        return ""
    view = View(find_toolchains(environ, settings.toolchains), {})
    done = bubblewrap.run(["/bin/sh", "-c", "exit 42"], view, timeout=60)
    if done.exit_code == 42:
        _passed.add(trial)
        return ""
    said = last_lines(done.output, 1) or done.stopped
    cure = next((cure for sign, cure in _CURES.items() if re.search(sign, said)), "See docs/sandbox.md.")
    return f"A trial run said “{said}”. {cure}"
