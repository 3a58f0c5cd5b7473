"""Imports, references, calls and trait implementations that the branch breaks, wherever they are."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator

from verifybot.gates.review.branch import Branch
from verifybot.gates.review.users import possible_users
from verifybot.model.findings import Finding, Severity
from verifybot.model.paths import PathScope, is_generated, is_test_code
from verifybot.syntax import Fault, Import, Missing, Module, Symbol, Target, faults
from verifybot.syntax.sources import folders_above, join

_FIXES = {
    "missing": "Correct the name here, or add what it refers to.",
    "removed": "Update this use, or keep the old name available.",
    "undeclared": "Add the package to the project's manifest, or drop the import.",
    "call": "Make the call and the signature agree.",
    "trait": "Implement it, or give it a default in the trait.",
}
_RULES = {
    "missing": "review/missing-import",
    "removed": "review/removed-export",
    "undeclared": "review/undeclared-dependency",
    "call": "review/call-mismatch",
    "trait": "review/missing-trait-item",
}
_PRECEDENTS = 30
"""How many other files are searched for a sign that an absence is old and harmless."""


def broken(branch: Branch) -> Iterator[Finding]:
    paths = {file.path: None for file in branch.code if file.is_file} | possible_users(branch)
    packages: set[str] = set()
    for path, names in branch.each(paths.items()):
        said: set[tuple[str, str]] = set()
        for fault in _introduced(branch, path, names):
            repeated = (fault.kind, fault.subject) in said and fault.kind != "call"
            if repeated or not (finding := _judge(branch, path, fault)):
                continue
            said.add((fault.kind, fault.subject))
            if finding.rule == _RULES["undeclared"]:
                if fault.subject in packages:
                    continue
                packages.add(fault.subject)
            yield finding


def _introduced(branch: Branch, path: str, names: set[str] | None) -> Iterator[Fault]:
    found = list(faults(branch.head, path, names))
    if not found:
        return
    old_path = branch.old_paths.get(path, path)
    before = Counter((fault.kind, fault.subject) for fault in faults(branch.base, old_path, names))
    # Of several equal faults, those on untouched lines are the old ones.
    for fault in sorted(found, key=lambda fault: branch.context.is_added(path, fault.line)):
        before[fault.kind, fault.subject] -= 1
        if before[fault.kind, fault.subject] >= 0:
            continue
        if old_path not in branch.base.unread or branch.context.is_added(path, fault.line):
            yield fault


def _judge(branch: Branch, path: str, fault: Fault) -> Finding | None:
    def finding(kind: str, severity: Severity, message: str = fault.message) -> Finding:
        return Finding(_RULES[kind], severity, message, _FIXES[kind], path, fault.line, key=fault.subject)

    if fault.kind == "trait" or (fault.kind == "call" and fault.certain):
        return finding(fault.kind, Severity.BLOCKING)
    before = _at_base(branch, path, fault)
    if fault.kind == "call":
        # JavaScript takes any number of arguments, so only a changed signature is worth a word.
        changed = (
            isinstance(before, Symbol)
            and isinstance(fault.target, Symbol)
            and before.definition.parameters != fault.target.definition.parameters
        )
        return (
            finding("call", Severity.SUGGESTION)
            if changed and not branch.context.is_added(path, fault.line)
            else None
        )
    if isinstance(fault.target, Missing) and _is_built(branch, fault.target):
        return None
    left_behind = fault.certain and path in branch.old_paths  # the file moved, and not what it names
    if isinstance(before, Symbol | Module) and not left_behind and not _may_have_moved(branch, fault):
        where = (
            fault.target.where
            if isinstance(fault.target, Missing) and fault.target.what != "module"
            else "the tree"
        )
        message = f"`{fault.subject}` is used here, but this branch removes it from {where or 'the root'}."
        return finding("removed", Severity.BLOCKING, message)
    if not fault.certain or _has_precedent(branch, path, fault):
        return None
    if fault.kind == "missing":
        return finding("missing", Severity.BLOCKING)
    optional = isinstance(fault.source, Import) and fault.source.local and path.endswith(".py")
    if optional and is_test_code(path):
        return None  # tests import modules that they have just written
    return finding("undeclared", Severity.SUGGESTION if optional else Severity.IMPORTANT)


def _at_base(branch: Branch, path: str, fault: Fault) -> Target:
    old_path = branch.old_paths.get(path, path)
    if fault.source is None or old_path.rpartition(".")[2] != path.rpartition(".")[2]:
        return None
    if isinstance(fault.source, Import):
        return branch.base.imported(old_path, fault.source)
    return branch.base.referenced(old_path, fault.source)


def _may_have_moved(branch: Branch, fault: Fault) -> bool:
    """A type can get a member from places that are not followed: a trait, a subclass, an assignment."""
    if not isinstance(fault.target, Missing) or fault.target.what != "member":
        return False
    name = re.escape(re.split(r"\.|::", fault.subject)[-1])
    gives = re.compile(
        rf"""\b(?:def|fn|const) {name}\b|\b{name}\s*(?::|=(?![=>]))|["']{name}["']|^\s*impl\b.* for """
    )
    return any(gives.search(line) for edit in branch.edits for _, line in branch.added_text(edit.path))


def _is_built(branch: Branch, missing: Missing) -> bool:
    """Whether the place is one that a build fills: ignored by git, or named like generated code."""
    place = missing.where.partition("::")[0]
    names = [place + ending for ending in ("", ".py", ".ts", ".js", ".go", "/a.go", "/index.js")]
    if missing.what != "module":
        names = [join(place, "a_gen.go"), join(place, "a.pb.go")] if place in branch.head.folders else []
    elif any(map(is_generated, names)):
        return True
    for folder in folders_above(names[0] if names else ""):
        lines = branch.base.text(join(folder, ".gitignore")).split("\n") + branch.head.text(
            join(folder, ".gitignore")
        ).split("\n")
        try:
            ignored = PathScope(line for line in lines if line.strip())
        except ValueError:
            continue
        if any(posixpath.relpath(name or ".", folder or ".") in ignored for name in names):
            return True
    return False


def _has_precedent(branch: Branch, path: str, fault: Fault) -> bool:
    """Whether the base already leans on the same absent thing, which then comes from out of sight."""
    wanted = _identity(fault)
    others = sorted(
        branch.mentions(fault.subject, path), key=lambda p: (-len(posixpath.commonprefix([p, path])), p)
    )
    for other in others[:_PRECEDENTS]:
        if any(_identity(old) == wanted for old in faults(branch.base, branch.old_paths.get(other, other))):
            return True
    return False


def _identity(fault: Fault) -> tuple[str, ...]:
    if isinstance(fault.target, Missing):
        return fault.target.where, "" if fault.target.what == "module" else fault.subject
    return fault.kind, fault.subject
