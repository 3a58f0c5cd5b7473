"""The unchanged files that a branch may have broken. Parsing only these keeps a large tree cheap."""

import posixpath
import re
from collections.abc import Iterator

from verifybot.gates.review.branch import Branch, Edit, is_fixture
from verifybot.model.change import FileStatus
from verifybot.model.paths import is_test_code
from verifybot.syntax import Outline, is_code

_USER_LIMIT = 3000
_SPEAKS_FOR_FOLDER = ("__init__", "index", "mod", "lib", "src")
_MANIFEST = r"""(?x) (?:^|/) (?: package\.json | [jt]sconfig[^/]*\.json | go\.mod | Cargo\.toml
  | pyproject\.toml | setup\.(?:py|cfg) | requirements[^/]*\.txt )$"""


def possible_users(branch: Branch) -> list[str]:
    found: set[str] = set()
    for edit in branch.each(branch.edits):
        found |= _users_of_names(branch, edit)
    for file in branch.context.change.files:
        gone = file.status in (FileStatus.DELETED, FileStatus.RENAMED)
        if gone and (is_code(file.old_path) or file.old_path.endswith((".css", ".json", ".vue", ".svg"))):
            found |= _importers(branch, file.old_path)
        if file.old_blob and re.search(_MANIFEST, file.old_path):
            found |= _users_of_manifest(branch, file.old_path)
    users = sorted(path for path in found - {file.path for file in branch.code} if not is_fixture(path))
    branch.head.unread |= dict.fromkeys(
        users[_USER_LIMIT:], f"over {_USER_LIMIT:,} files may use what changed"
    )
    return users[:_USER_LIMIT]


def _surface(outline: Outline) -> set[tuple[object, ...]]:
    """What other files can depend on. Each entry starts with its name and the name of its type."""
    return {
        (
            d.name,
            d.owner or (around[-1].name if around else ""),
            d.kind,
            d.exported,
            d.parameters,
            d.bases,
            d.body == "abstract",
        )
        for around, d in outline.walk()
        if d.kind != "test"
    } | {
        (i.alias or i.name, "", "import", i.exported, i.module, i.name)
        for i in outline.imports
        if not i.local
    }


def lost_names(edit: Edit) -> set[str]:
    """The top-level names that the edit takes from a file, or changes."""
    before = _surface(edit.old) - (_surface(edit.new) if edit.path == edit.old_path else set())
    return {str(name) for name, owner, *_ in before if name and not owner}


def _users_of_names(branch: Branch, edit: Edit) -> set[str]:
    old, new, path = _surface(edit.old), _surface(edit.new), edit.old_path
    found: set[str] = set()
    for name, owner, kind, exported, *_ in old - new if edit.path == path else old:
        if name in ("*", "default"):
            found |= _importers(branch, path)
        elif name and (exported or path.endswith((".py", ".go", ".rs"))):
            users = _naming(branch, str(name), path) & branch.mentions(str(owner or name))
            near = path.endswith(".go") or is_test_code(path) or not exported
            found |= users & _importers(branch, path) if near and not owner else users
            found |= _through_aliases(branch, str(name), users) if exported and kind != "import" else set()
    for _, owner, *rest in new - old:
        if rest[-1] is True and owner and path.endswith(".rs"):  # a trait asks for more than it did
            found |= _naming(branch, str(owner), path)
    return found


def _naming(branch: Branch, name: str, like: str) -> set[str]:
    return {path for path in branch.mentions(name, like) if name in branch.head.text(path)}


def _through_aliases(branch: Branch, name: str, users: set[str]) -> set[str]:
    """Files that know a name only as a re-export renames it."""
    renamed = re.compile(rf"{re.escape(name)} as (\w+)")
    aliases = {(alias, path) for path in users for alias in renamed.findall(branch.head.text(path))}
    return {user for alias, path in aliases for user in _naming(branch, alias, path)}


def _importers(branch: Branch, path: str) -> set[str]:
    """Files that hold a module's name, or stand where they need not name it."""
    folder = posixpath.dirname(path)
    like = path if is_code(path) else "a.ts"
    names = list(_module_names(path))
    found = set().union(*(branch.mentions(name, like) for name in names))
    if path.endswith(".go"):
        found |= {file for file in branch.head.folders.get(folder, ()) if file.endswith(".go")}
        found |= set() if folder else branch.mentions("package", like)
    elif len(names) > 1 or path.endswith(".rs"):
        below = folder + "/" * bool(folder)
        unnamed = re.compile(r"""(?m)^\s*from \.+ import|["']\.\.?(?:/\.\.)*/?["']|\b(?:super|crate)::""")
        inside = (file for file in branch.head.blobs if file.startswith(below) and is_code(file))
        found |= {file for file in inside if unnamed.search(branch.head.text(file))}
    return found


def _module_names(path: str) -> Iterator[str]:
    parts = path.split("/")
    names = parts[:-1][-1:] if path.endswith(".go") else [*parts[:-1], parts[-1].partition(".")[0]]
    for name in reversed(names):
        yield name
        if name not in _SPEAKS_FOR_FOLDER:
            return


def _users_of_manifest(branch: Branch, path: str) -> set[str]:
    """Files below a manifest that hold a name which it no longer does."""
    old, new = (
        set(re.findall(r"[@#~]?[A-Za-z][\w./-]*|[@#~]/", i.text(path))) for i in (branch.base, branch.head)
    )
    names = [
        re.sub(r"(?i)^py(?:thon-)?|/\*?$", "", name) or name
        for name in old - new
        if not re.fullmatch(r"v\d.*", name)
    ]
    if not names or branch.too_large:
        return set()
    folder = path.removesuffix(posixpath.basename(path))
    found = set().union(*branch.head.mentioning(names).values())
    if "config" in posixpath.basename(path):  # an alias such as `@/` holds no word
        found |= {
            file
            for file in branch.mentions("from", "a.ts")
            if any(n in branch.head.text(file) for n in old - new)
        }
    return {file for file in found if file.startswith(folder)}
