"""`verifybot init`."""

import argparse
import os
import tempfile
from pathlib import Path

from verifybot.cli.arguments import add_directory
from verifybot.git.repo import Repo
from verifybot.git.snapshot import snapshot_tree, with_scratch_objects
from verifybot.git.tree import Tree
from verifybot.model.errors import UsageError
from verifybot.policy.config.schema import CONFIG_PATHS
from verifybot.policy.starter import starter_config


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_directory(parser)


def run(args: argparse.Namespace) -> int:
    repo = Repo.discover(args.folder)
    if repo.work_tree is None:
        raise UsageError(f"{repo.git_dir} has no working tree to write a config to.")
    for name in CONFIG_PATHS:
        if os.path.lexists(repo.work_tree / name):
            raise UsageError(f"{name} exists already, and was left as it is. Edit it, or delete it first.")
    with tempfile.TemporaryDirectory(prefix="verifybot-") as scratch:
        private = with_scratch_objects(repo, Path(scratch))
        text = starter_config(Tree(private, snapshot_tree(private, Path(scratch, "index"))))
    path = repo.work_tree / CONFIG_PATHS[0]
    path.parent.mkdir(exist_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write(text)
    print(f"Wrote {CONFIG_PATHS[0]}. It applies once it is on the base branch.")
    print("To try it before that: verifybot check --accept-rules")
    return 0
