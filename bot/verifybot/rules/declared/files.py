"""Finds the declarations that judge a change. A repository without one loads no reader."""

import posixpath
from collections.abc import Container, Iterable

from verifybot.core.capabilities import SCHEMA, Declaration, PolicyMode
from verifybot.core.errors import ConfigError
from verifybot.core.git.tree import Tree
from verifybot.core.text.paths import folder_of, is_below, is_sample_data
from verifybot.core.text.strings import holds_ascii
from verifybot.rules.request import Request

NAMES = ("verification.yml", "verification.yaml")


def may_declare(path: str) -> bool:
    """By its name and place. Only its `schemaVersion` shows that it does."""
    return path.endswith(NAMES) and posixpath.basename(path) in NAMES and not is_sample_data(path)


def applied_declarations(
    request: Request, *, tip: Tree, merge_base: Tree, head: Tree
) -> tuple[Declaration, ...]:
    """The base's, with the branch's own edits if they were accepted. Raises `ConfigError`."""
    files = {path: tip for path in tip.entries if may_declare(path)}
    if request.accepted_by:
        for path in filter(may_declare, head.entries.keys() | merge_base.entries.keys()):
            if head.read(path) != merge_base.read(path):
                files[path] = head
    if not files:
        return ()
    from verifybot.rules.declared.reader import read_all

    try:
        return read_all(files)
    except ConfigError as error:
        fix = f"Nothing was run. Correct the file on a branch, and verify that with {request.accept_hint}."
        raise ConfigError(f"{error}\n{'Nothing was run.' if request.accepted_by else fix}") from None


def unapplied_edits(paths: Iterable[str], head: Tree, request: Request) -> list[str]:
    """Those of the changed `paths` that declare a policy which does not judge this change."""
    edited = () if request.accepted_by else filter(may_declare, paths)
    return [path for path in edited if holds_ascii(head.read(path), SCHEMA)]


def unrecognised(tree: Tree, applied: Container[str]) -> list[str]:
    """Files that are written like a declaration, and whose version is missing or misspelt."""
    others = (path for path in tree.entries if may_declare(path) and path not in applied)
    return [path for path in others if holds_ascii(tree.read(path), r"(?m)^[\x80-\xff]*capabilities *:")]


def authority_over(path: str, declarations: Iterable[Declaration]) -> Declaration | None:
    """The declaration nearest above `path`, if it replaces detection."""
    above = [each for each in declarations if is_below(path, folder_of(each.file))]
    nearest = max(above, key=lambda each: each.file.count("/"), default=None)
    return nearest if nearest and nearest.mode is PolicyMode.AUTHORITATIVE else None
