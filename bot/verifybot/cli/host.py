"""Builds the command line's `Host`: a store in the git directory, and the user's own reviewer."""

import os
import re
from dataclasses import replace
from pathlib import Path

from verifybot.cli.parents import RemoteParents
from verifybot.core.errors import UsageError
from verifybot.core.git.repo import Repo
from verifybot.core.store.files import FileStore
from verifybot.core.store.places import user_cache
from verifybot.host import Host
from verifybot.runs.command import CacheScope
from verifybot.runs.executor import Executor
from verifybot.runs.workspace import remove_tree

_BUDGET = "VERIFYBOT_DISK_BUDGET_GB"


def local_host(repo: Repo, *, look_now: bool = False) -> Host:
    """`look_now` asks for the owner's config even if there was none a moment ago."""
    budget, store = _disk_budget(), FileStore(repo.common_dir / "verifybot")
    installs = CacheScope(user_cache(), str(repo.common_dir), budget=budget)

    def tidy(folder: Path) -> None:
        if not any(folder.glob("*/repository")):
            remove_tree(folder)
            return
        from verifybot.runs.install_cache.entries import prune, throw_away

        prune(installs.data_dir, budget)
        throw_away(folder, installs.data_dir)

    host = Host(
        store,
        Executor(cache=installs),
        remove=tidy,
        cache_dir=repo.git_dir / "verifybot" / "cache",
        parents=RemoteParents(repo, store, look_now=look_now),
    )
    if not any(name.startswith("VERIFYBOT_REVIEWER") for name in os.environ):
        return host
    from verifybot.reviewer.backends import reviewer_from
    from verifybot.reviewer.settings import KeyMissing, without_key

    try:
        reviewer = reviewer_from(os.environ)
    except KeyMissing:
        reviewer, host = None, replace(host, reviewer_lacks_key=True)
    executor = Executor(without_key(os.environ, reviewer.secrets if reviewer else ()), installs)
    return replace(host, executor=executor, reviewer=reviewer)


def _disk_budget() -> int:
    """The bytes that kept installs may take, for all repositories together."""
    text = os.environ.get(_BUDGET, "").strip() or "5"
    if not re.fullmatch(r"\d{1,9}(\.\d*)?|\.\d+", text):
        raise UsageError(f"{_BUDGET} must be a number of gigabytes, such as 5. With 0, no install is kept.")
    return int(float(text) * 1e9)
