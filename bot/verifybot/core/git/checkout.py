"""Fresh checkouts that borrow a repository's objects and write nothing to it."""

import os
import re
import shutil
from dataclasses import replace
from pathlib import Path

from verifybot.core.git.repo import Repo
from verifybot.core.text.strings import decode


def check_out(repo: Repo, commit: str, root: Path, index: Path) -> Repo:
    """Writes `commit`'s files to `root`, and returns a view of them for `snapshot.modified_since`.

    `root` gets a git directory of its own, because builds and tests often ask git for a version or for the
    project's address. Code that runs there can edit that directory, so we never use it: the view is `repo`'s
    own git directory with a private `index`.
    """
    root.mkdir(parents=True, exist_ok=True)
    view = replace(repo, work_tree=root)
    settings = (("core.sparseCheckout", "false"), ("submodule.recurse", "false"), ("checkout.workers", "0"))
    view.with_index(index).with_settings(*settings).run("read-tree", "--reset", "-u", commit)

    git_dir = root / ".git"
    (git_dir / "objects" / "info").mkdir(parents=True)
    (git_dir / "refs").mkdir()
    alternates = b"".join(os.fsencode(folder) + b"\n" for folder in repo.object_dirs)
    (git_dir / "objects" / "info" / "alternates").write_bytes(alternates)
    (git_dir / "HEAD").write_text(f"{commit}\n")
    sha256 = "[extensions]\n\tobjectFormat = sha256\n" if len(commit) == 64 else ""
    core = f"[core]\n\trepositoryFormatVersion = {1 if sha256 else 0}\n"
    (git_dir / "config").write_text(core + sha256 + _origin(repo))
    (git_dir / "packed-refs").write_bytes(
        repo.run("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
    )
    shutil.copy2(index, git_dir / "index")
    if repo.shallow_commits():
        shutil.copy(repo.common_dir / "shallow", git_dir / "shallow")
    return view


def _origin(repo: Repo) -> str:
    """Without a login. Nothing can be pushed to it."""
    url = decode(repo.attempt("config", "--get", "remote.origin.url").stdout).strip()
    found = re.fullmatch(r"(?:(?:https?|ssh)://)?(?:[^/]*@)?(\w[\w.-]+)(?::\d+)?[:/]([\w./~-]+)", url)
    if found is None or not re.search("[@:]", url):
        return ""
    return f'[remote "origin"]\n\turl = https://{found[1]}/{found[2]}\n\tpushurl = {os.devnull}\n'
