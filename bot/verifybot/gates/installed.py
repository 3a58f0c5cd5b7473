"""In the user's own environment, a declared package that is not installed is no fault of the change."""

import re
from collections.abc import Sequence

from verifybot.gates.context import Context
from verifybot.model.findings import Finding, unverified
from verifybot.model.text import shorten
from verifybot.runs.run import Run
from verifybot.toolchains.folder import Folder
from verifybot.toolchains.projects import find_projects

_PYTHON = re.compile(
    r"""(?:No module named|for module named) ['"](\w+)['"]|Import "(\w+)" could not be resolved"""
)
_NODE = re.compile(r"Cannot find (?:module|package) '((?:@[\w.-]+/)?\w[\w.-]*)")


def absent_packages(context: Context, run: Run, errors: Sequence[str]) -> list[str]:
    """For each error, the declared package that it misses; or an empty text."""
    found = [_PYTHON.search(text) or _NODE.search(text) for text in errors]
    root = context.head.repo.work_tree
    if not (context.change.in_place and root and any(found)):
        return [""] * len(errors)
    from verifybot.syntax.resolvers.python_packages import may_provide  # slow to import

    projects = find_projects(context.head)
    declared = {name for project in projects for name in project.ecosystem.dependencies(project.folder)}
    declared -= {project.ecosystem.package_name(project.folder) for project in projects}
    above = [root / folder.path for folder in Folder(context.head, run.check.cwd).upwards()]
    paths = [f"/{path}" for tree in (context.head, context.merge_base) for path in tree.entries]

    def is_absent(name: str, kind: re.Pattern[str]) -> bool:
        if kind is _NODE:
            return name in declared and not any((each / "node_modules" / name).exists() for each in above)
        is_ours = any(path.endswith((f"/{name}.py", f"/{name}/__init__.py")) for path in paths)
        return name.replace("_", "-").lower() in declared or (not is_ours and may_provide(declared, name))

    names = [(match[match.lastindex or 0], match.re) if match else None for match in found]
    absent = {each for each in set(names) if each and is_absent(*each)}
    return [each[0] if each in absent else "" for each in names]


def not_installed(run: Run, package: str, work: str) -> Finding:
    return unverified(
        f"{run.check.gate}/missing-dependency",
        f"{run.title} could not {work}: `{shorten(package, 80)}` is declared, but not installed.",
        "Install the project's dependencies, or verify a fresh checkout with `--head HEAD`.",
        detail=run.tail,
    )
