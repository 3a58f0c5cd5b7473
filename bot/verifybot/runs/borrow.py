"""Lets a second checkout use the dependencies in the user's working tree, and none of that tree's code.

An editable install or a workspace link names the working tree. Left as it is, it would make a run on the
merge base execute the change.
"""

import json
import os
import shlex
import shutil
from pathlib import Path

from verifybot.execution.process import Completed
from verifybot.git.tree import Tree

_PROBE = """
import json, os, sys
folders = list(sys.path[1:])
for name, module in list(sys.modules.items()):
    if name.startswith("__editable__"):
        folders += map(os.path.dirname, getattr(module, "MAPPING", {}).values())
finders = [getattr(finder, "__module__", "") for finder in sys.meta_path]
first = finders[: finders.index("_frozen_importlib_external")]
hooked = any("editable" in name or "loader" in name for name in first) or "editables.redirector" in finders
print(json.dumps({"prefix": sys.prefix, "folders": folders, "hooked": hooked}))
"""
PROBE = f"python3 -c {shlex.quote(_PROBE)}"
"""Asks the user's Python where it imports from. Run it outside any checkout."""


def import_folders(probed: Completed, working_tree: Path) -> list[str] | None:
    """The folders of the working tree that Python imports from; None if that cannot be redirected."""
    try:
        facts = json.loads(probed.output.splitlines()[-1])
    except (ValueError, IndexError):
        return None
    if facts["hooked"]:
        return None
    folders = [Path(folder).resolve() for folder in facts["folders"] if folder]
    prefix = Path(facts["prefix"]).resolve()
    inside = [f for f in folders if f.is_relative_to(working_tree) and not f.is_relative_to(prefix)]
    return [str(folder.relative_to(working_tree)) for folder in inside]


def copy_versions(working_tree: Path, checkout: Path, tree: Tree, head: Tree) -> frozenset[str]:
    """An editable install writes a package's `_version.py`, which git ignores and the package imports."""
    packages = (path for path in tree.entries if path.endswith("/__init__.py"))
    wanted = (path.removesuffix("__init__.py") + "_version.py" for path in packages)
    copied = frozenset(p for p in wanted if p not in tree and p not in head and (working_tree / p).is_file())
    for path in copied:
        shutil.copyfile(working_tree / path, checkout / path)
    return copied


def link_modules(working_tree: Path, checkout: Path, project: str) -> None:
    """Gives the checkout a `node_modules` of links. Those to the repository's own packages stay inside it."""
    source, target = working_tree / project / "node_modules", checkout / project / "node_modules"
    if source.is_dir() and target.parent.is_dir() and not target.exists():
        _link(source, target, working_tree, checkout)


def _link(source: Path, target: Path, working_tree: Path, checkout: Path) -> None:
    target.mkdir()
    for entry in os.scandir(source):
        if entry.name.startswith((".cache", ".vite", ".tmp")):
            continue  # tools write there, and what they kept is about the working tree
        if (entry.name.startswith("@") or entry.name == ".bin") and entry.is_dir():
            _link(Path(entry.path), target / entry.name, working_tree, checkout)
            continue
        real = Path(entry.path).resolve()
        if real.is_relative_to(working_tree) and "node_modules" not in real.relative_to(working_tree).parts:
            real = checkout / real.relative_to(working_tree)
        (target / entry.name).symlink_to(real)
