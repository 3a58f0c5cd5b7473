"""A worker's side of the sandbox: a data directory, mirrors, checkouts and the operator's settings."""

import json
import os
import tempfile
import textwrap
import threading
import time
from pathlib import Path

from tests.support.repos import Project
from verifybot.core.git.checkout import check_out
from verifybot.core.git.repo import Repo
from verifybot.runs.command import Command, Setup
from verifybot.runs.sandbox import make_executor
from verifybot.runs.workspace import Workspace


class Worker:
    def __init__(self, folder):
        self.folder = folder
        self.data = folder / "data"
        self.data.mkdir(mode=0o700)
        self.project = Project(self.data / "mirrors" / "shop")
        self.environ = dict(os.environ)
        self.views = {}

    def configure(self, **settings):
        path = self.folder / "sandbox.yml"
        path.write_text(json.dumps(settings))
        self.environ["VERIFYBOT_SANDBOX_CONFIG"] = str(path)
        return self

    def executor(self, repository="acme/shop", scope="pr-1", **more):
        return make_executor(self.environ, self.data, repository=repository, scope=scope, **more)

    def workspace(self, files=None, *, commit=None, trusted=False):
        """A checkout of `commit`, or else of a new commit that changes `files`."""
        commit = commit or self.project.commit(files or {"README.md": "# Shop\n"})
        folder = Path(tempfile.mkdtemp(dir=self.data))
        repo = Repo.bare(self.project.path / ".git")
        self.views[folder / "root"] = check_out(repo, commit, folder / "root", folder / "index")
        (folder / "scratch").mkdir()
        return Workspace(folder / "root", folder / "scratch", commit, trusted, tuple(repo.object_dirs))

    def run(self, script, files=None, **options):
        return run(self.executor(), self.workspace(files), script, **options)


def run(executor, workspace, script, *, timeout=120, cancel=None, **options):
    return executor.run(Command(script, timeout, **options), workspace, cancel or threading.Event())


def set_up(executor, workspace, *scripts, key="lock", base=None, installs=False):
    commands = tuple(Command(script, 240, installs=installs) for script in scripts)
    return executor.set_up(Setup(commands, key, base), workspace, threading.Event())


def output(done):
    assert done.exit_code == 0, f"{done.stopped}\n{done.output}"
    return done.output.strip()


def python(code):
    return f"python3 - <<'END'\n{textwrap.dedent(code)}\nEND"


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def fake(path, says):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\necho {says}\n")
    path.chmod(0o755)
