"""The files of a tree as text and as outlines, each read and parsed at most once."""

import posixpath
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

from verifybot.core.change import SUBMODULE_MODE, SYMLINK_MODE
from verifybot.core.findings import digest
from verifybot.core.git.tree import Tree, read_blobs
from verifybot.core.store.base import DAY, DamagedRecord, Store
from verifybot.core.text import manifests
from verifybot.core.text.paths import is_vendored
from verifybot.core.text.patterns import PathScope
from verifybot.core.text.strings import decode
from verifybot.languages.syntax.outline import Outline, Unparsed
from verifybot.languages.syntax.parsing import SIZE_LIMIT, parse
from verifybot.languages.table import ending, is_code

STORE_KIND = "outlines"
_KEEP_FOR = 14 * DAY
_MEMORY = 128 << 20
"""How much source is kept in memory. Past that it is read from git again."""
_FOLDED = bytes(code if code > 127 or chr(code).isalnum() else 32 for code in range(256)).lower()


def words(text: bytes) -> list[bytes]:
    """The words of some source, without case and underscores, so that `user_id` is `userID`."""
    return text.removeprefix(BOM_UTF8).translate(_FOLDED, b"_").split()


@dataclass
class Cache:
    """What is known by blob id, and so holds for every tree of a repository."""

    store: Store | None
    outlines: dict[str, Outline | str] = field(default_factory=dict)
    """An outline, or why there is none."""
    contents: dict[str, bytes] = field(default_factory=dict)
    size: int = 0


class Sources:
    def __init__(self, tree: Tree, cache: Cache) -> None:
        self.tree = tree
        self.cache = cache
        self.unread: dict[str, str] = {}
        """The files that were asked for and gave no outline, with the reason."""
        self._outlines: dict[str, Outline | None] = {}
        self._tables: dict[str, dict[str, Any]] = {}
        self._mentions: dict[bytes, set[str]] = {}

    @cached_property
    def blobs(self) -> dict[str, str]:
        """Regular files only."""
        entries = self.tree.entries.items()
        return {path: e.blob for path, e in entries if e.mode not in (SYMLINK_MODE, SUBMODULE_MODE)}

    @cached_property
    def folders(self) -> dict[str, list[str]]:
        """The paths of the files directly in each folder. The root is the empty name."""
        folders: dict[str, list[str]] = {"": []}
        for path in self.tree.entries:
            folder = path.rpartition("/")[0]
            folders.setdefault(folder, []).append(path)
            while (folder := folder.rpartition("/")[0]) not in folders:
                folders[folder] = []
        return folders

    @cached_property
    def _links(self) -> set[str]:
        return self.tree.entries.keys() - self.blobs.keys()

    def is_linked(self, path: str) -> bool:
        """Whether the path is, or leads through, a symbolic link or a submodule."""
        return bool(self._links) and any(above in self._links for above in (path, *folders_above(path)))

    def is_ignored(self, path: str) -> bool:
        """By a `.gitignore`. A folder that holds tracked files is not, whatever pattern its name matches."""
        folders = list(folders_above(path))
        tracked = next((folder for folder in folders if folder in self.folders), "")
        for folder in folders:
            ignored = _ignoring(self.text(join(folder, ".gitignore")))
            if path.removeprefix(folder).lstrip("/") in ignored and (
                tracked == folder or tracked.removeprefix(folder).lstrip("/") + "/" not in ignored
            ):
                return True
        return False

    def called(self, *names: str) -> list[str]:
        """The repository's own files that have one of these names."""
        return [path for path in self.blobs if path.rpartition("/")[2] in names and not is_vendored(path)]

    def stream(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Each file's content, with one git process for all that are not in memory."""
        wanted: dict[str, list[str]] = {}
        for path in paths:
            if (blob := self.blobs.get(path)) in self.cache.contents:
                yield path, self.cache.contents[blob]
            elif blob:
                wanted.setdefault(blob, []).append(path)
        for blob, whole in read_blobs(self.tree.repo, wanted):
            content = whole[: SIZE_LIMIT + 1]
            if self.cache.size < _MEMORY:
                self.cache.contents[blob] = content
                self.cache.size += len(content)
            for path in wanted[blob]:
                yield path, content

    def preload(self, paths: Iterable[str]) -> None:
        for _ in self.stream(paths):
            pass

    def content(self, path: str) -> bytes:
        """Empty if there is no such file, and cut just past the size limit."""
        if (blob := self.blobs.get(path)) in self.cache.contents:
            return self.cache.contents[blob]
        if blob and is_code(path) and self.cache.size < _MEMORY:
            self.preload(filter(is_code, self.folders.get(posixpath.dirname(path), [])))  # often wanted next
        return dict(self.stream([path])).get(path, b"")

    def text(self, path: str) -> str:
        return decode(self.content(path)).replace("\r\n", "\n")

    def table(self, path: str) -> dict[str, Any]:
        """What a manifest holds; empty if it is missing or broken."""
        if path not in self._tables:
            self._tables[path] = manifests.table(manifests.parse(path, self.text(path)))
        return self._tables[path]

    def mentioning(self, names: Iterable[str]) -> dict[str, set[str]]:
        """For each name, the code files that hold all its words."""
        asked = {name: words(name.encode("utf-8", "replace")) for name in names}
        self.search_for(" ".join(asked))
        holders = {name: [self._mentions[word] for word in found] or [set()] for name, found in asked.items()}
        return {name: set.intersection(*sets) if sets[1:] else sets[0] for name, sets in holders.items()}

    def search_for(self, text: str) -> None:
        """Prepares `mentioning` for all words of `text`. Any new word costs a pass over all code."""
        if new := set(words(text.encode("utf-8", "replace"))).difference(self._mentions):
            self._mentions |= {word: set() for word in new}
            for path, content in self.stream(self._own_code):
                for word in new.intersection(words(content)):
                    self._mentions[word].add(path)

    @cached_property
    def _own_code(self) -> list[str]:
        return [path for path in self.blobs if is_code(path) and not is_vendored(path)]

    def outline(self, path: str) -> Outline | None:
        """None if there is no such file, or if it cannot be read; `unread` then says why."""
        if path not in self._outlines:
            found = self._load(path) if path in self.blobs else "it is a link" if path in self.tree else None
            if isinstance(found, str):
                self.unread[path] = found
            self._outlines[path] = None if isinstance(found, str) else found
        return self._outlines[path]

    def _load(self, path: str) -> Outline | str:
        key = digest(_version(), self.blobs[path], ending(path))[:40]
        if key not in self.cache.outlines:
            store = self.cache.store if is_code(path) else None
            try:
                self.cache.outlines[key] = (store and _stored(store, key)) or self._parse(path, store, key)
            except Unparsed as error:
                self.cache.outlines[key] = str(error)
        return self.cache.outlines[key]

    def _parse(self, path: str, store: Store | None, key: str) -> Outline:
        outline = parse(path, self.content(path))
        if store:
            with suppress(OSError):  # a read-only repository is only slower
                store.put(STORE_KIND, key, outline.to_json(), keep_for=_KEEP_FOR)
        return outline


@lru_cache(maxsize=64)
def _ignoring(text: str) -> PathScope:
    return PathScope.lenient(text.splitlines())


def _stored(store: Store, key: str) -> Outline | None:
    try:
        record = store.get(STORE_KIND, key)
        return Outline.from_json(record) if record else None
    except (DamagedRecord, OSError, KeyError, TypeError, ValueError):
        return None


_PARSER_FILES = ("description", "parser", "modules", "expressions")


@cache
def _version() -> str:
    """The format version of stored outlines is the code that makes them, so none can be stale."""
    here = Path(__file__).parent
    files = [here / f"{name}.py" for name in ("outline", "parsing", "nodes")]
    files += sorted(file for name in _PARSER_FILES for file in here.parent.glob(f"*/{name}.py"))
    return digest(*(file.read_text("utf-8") for file in files))


def folders_above(path: str) -> Iterator[str]:
    """From the path's own folder up to the root, which is the empty name."""
    while path:
        path = path.rpartition("/")[0]
        yield path


@lru_cache(maxsize=1 << 14)
def join(*parts: str) -> str:
    """A normalised path in which the root is the empty name. One that leaves the tree starts with `..`."""
    path = posixpath.normpath(posixpath.join("", *parts))
    return "" if path == "." else path
