"""Picks the Python and Node that a repository's version files ask for, among those that the worker has."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from verifybot.execution.process import run_process
from verifybot.execution.workspace import read_within
from verifybot.model.errors import CannotVerify
from verifybot.model.text import decode, printable, shorten
from verifybot.sandbox.diagnosis import USE_CI
from verifybot.sandbox.toolchains import Toolchains

Version = tuple[int, ...]

_NODE_LTS = ("argon", "boron", "carbon", "dubnium", "erbium", "fermium", "gallium", "hydrogen", "iron", "jod")
_NODE_LTS_MAJORS = {f"lts/{name}": 4 + 2 * n for n, name in enumerate((*_NODE_LTS, "krypton"))}
_ANY = ("system", "node", "stable", "latest", "current", "default")


@dataclass(frozen=True, slots=True)
class _Language:
    name: str
    program: str
    files: tuple[str, ...]
    plugins: tuple[str, ...]
    """Its names in `.tool-versions`."""


_LANGUAGES = (
    _Language("Python", "python3", (".python-version",), ("python",)),
    _Language("Node", "node", (".nvmrc", ".node-version"), ("nodejs", "node")),
)


def pinned(tools: Toolchains, root: Path, cwd: str = ".") -> Toolchains:
    """`tools` with the versions asked for in `cwd` in front. Raises `CannotVerify` if one is missing."""
    chosen = []
    for language in _LANGUAGES:
        if not (pin := _read_pin(language, root, cwd)):
            continue
        file, wanted = pin
        folders = [folder for folder in (*tools.path, *tools.spare) if _version(folder / language.program)]
        have = {folder: _version(folder / language.program) for folder in folders}
        fitting = [folder for word in wanted for folder in folders if _fits(word, have[folder])]
        if not fitting:
            versions = ", ".join(".".join(map(str, version)) for version in sorted(set(have.values())))
            raise CannotVerify(
                f"Toolchain missing: {file} asks for {language.name} {printable(shorten(wanted[0], 40))}, "
                f"and this worker has {versions or 'none'}. Its operator can add it under `toolchains`. "
                + USE_CI
            )
        if fitting[0] != folders[0] or fitting[0] not in tools.path:
            chosen.append(fitting[0])
    # A system folder holds both languages, so it must not get in front of the other one's choice.
    return (
        tools.preferring(sorted(chosen, key=lambda folder: folder.is_relative_to("/usr")))
        if chosen
        else tools
    )


def _read_pin(language: _Language, root: Path, cwd: str) -> tuple[Path, list[str]] | None:
    for folder in (Path(cwd), *Path(cwd).parents):
        for name in (*language.files, ".tool-versions"):
            text = decode(read_within(root, root / folder / name, 1 << 20) or b"").lower()
            rows = [row for line in text.splitlines() if (row := line.partition("#")[0].split())]
            if name == ".tool-versions":
                rows = [row[1:] for row in rows if row[0] in language.plugins]
            if words := [word for row in rows for word in row]:
                return folder / name, words[:20]
    return None


def _fits(word: str, version: Version) -> bool:
    if word in ("lts/*", "lts"):
        return version[0] % 2 == 0
    if word in _NODE_LTS_MAJORS:
        return version[0] == _NODE_LTS_MAJORS[word]
    if match := re.fullmatch(r"(?:v|c?python[-@]?)?([0-9]{1,4}(?:\.[0-9]{1,4}){0,2})(?:\.[x*])*", word):
        wanted = tuple(map(int, match[1].split(".")))
        return version[: len(wanted)] == wanted
    return word in _ANY


@cache
def _version(program: Path) -> Version:
    """Empty if there is no such program. It is the operator's, so it may run outside the sandbox."""
    done = run_process([str(program), "--version"], cwd=Path("/"), env={}, timeout=30)
    match = re.search(r"(\d+)\.(\d+)\.(\d+)", done.output) if done.exit_code == 0 else None
    return tuple(map(int, match.groups())) if match else ()
