"""One folder of a commit, with its manifests parsed. A file that does not parse reads as empty."""

import configparser
import json
import posixpath
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any

from verifybot.git.tree import Tree
from verifybot.model.errors import ConfigError
from verifybot.model.paths import folder_of, inside, is_below

_JSON_EXTRAS = re.compile(r'("(?:[^"\\\n]|\\.)*+")|//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)')
_TRAILING_COMMA = re.compile(r'("(?:[^"\\\n]|\\.)*+")|,(?=\s*+[}\]])')


@dataclass(frozen=True)
class Folder:
    tree: Tree
    path: str
    """`.` for the repository's root."""

    def join(self, name: str) -> str:
        return name if self.path == "." else posixpath.normpath(f"{self.path}/{name}")

    def at(self, relative: str) -> "Folder | None":
        """The folder that a path from here names; None if it leaves the repository."""
        path = inside(self.path, relative)
        return None if path is None else Folder(self.tree, path)

    def upwards(self) -> Iterator["Folder"]:
        """This folder, then each one above it."""
        yield self
        if self.path != ".":
            yield from Folder(self.tree, folder_of(self.path)).upwards()

    def relative(self, path: str) -> str:
        return path if self.path == "." else path[len(self.path) + 1 :]

    @property
    def files(self) -> list[str]:
        """Every file below the folder, relative to it."""
        return _listing(self)[0]

    def has(self, name: str) -> bool:
        return self.join(name) in self.tree

    def find(self, *globs: str) -> str | None:
        """The first file directly in the folder that matches one of `globs`."""
        return next((name for glob in globs for name in _listing(self)[1] if fnmatchcase(name, glob)), None)

    def text(self, name: str) -> str:
        return self.tree.text(self.join(name)) if self.has(name) else ""

    def data(self, name: str, *keys: str) -> Any:
        """What a TOML, JSON, INI or YAML file holds at `keys`; None if it holds nothing there."""
        return dig(parse(name, self.text(name)), *keys)

    def table(self, name: str, *keys: str) -> dict[str, Any]:
        value = self.data(name, *keys)
        return value if isinstance(value, dict) else {}

    def grep(self, pattern: str, glob: str) -> list[str]:
        """The files below the folder with a matching line, relative to it."""
        hits = self.tree.grep(pattern, f":(top){self.join(glob)}")
        return [self.relative(path) for path in hits if is_below(path, self.path)]


@lru_cache(maxsize=512)
def _listing(folder: Folder) -> tuple[list[str], list[str]]:
    """The files below a folder, and those directly in it."""
    prefix = "" if folder.path == "." else f"{folder.path}/"
    files = [path[len(prefix) :] for path in folder.tree.entries if path.startswith(prefix)]
    return files, [name for name in files if "/" not in name]


def dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def strings(value: Any) -> list[str]:
    """The strings of a list, the keys of a table or the lines of a string: whichever a manifest has there."""
    if isinstance(value, str):
        return [line.strip() for line in value.splitlines() if line.strip()]
    return [item for item in value if isinstance(item, str)] if isinstance(value, list | dict) else []


def without_comments(source: str) -> str:
    """JSON or JavaScript, less its comments."""
    return _JSON_EXTRAS.sub(lambda match: match[1] or "", source)


@lru_cache(maxsize=512)
def parse(name: str, text: str) -> Any:
    """A file's data by its name's ending; None if it is empty, broken or of no such kind."""
    try:
        if name.endswith((".toml", "uv.lock", "poetry.lock")):
            return tomllib.loads(text)
        if name.endswith((".json", ".jsonc", ".eslintrc")):
            return json.loads(_TRAILING_COMMA.sub(lambda match: match[1] or "", without_comments(text)))
        if name.endswith((".ini", ".cfg", ".flake8", ".coveragerc")):
            reader = configparser.RawConfigParser(strict=False, allow_no_value=True)
            reader.read_string(text)
            return {section: dict(reader[section]) for section in reader.sections()}
        if name.endswith((".yml", ".yaml")) and text:
            from verifybot.model.yaml import load_yaml

            return load_yaml(text.encode(), name).value
    except (ValueError, RecursionError, AttributeError, configparser.Error, ConfigError):
        pass
    return None
