"""This host's folders: who is using one, and pruning them to the budget.

A folder in use is held with a shared `flock`, which ends with its holder, so pruning needs no bookkeeping.
"""

import fcntl
import os
import time
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from verifybot import sandbox
from verifybot.execution.workspace import remove_tree

_FRESH_SECONDS = 5


def mirror_folder(data_dir: Path, repository_id: int) -> Path:
    return data_dir / "mirrors" / f"{repository_id}.git"


@contextmanager
def using(folder: Path) -> Iterator[Path]:
    """Makes the folder if it is missing, and keeps it from being pruned."""
    while True:
        folder.mkdir(parents=True, exist_ok=True)
        with _locked(folder, fcntl.LOCK_SH) as held:
            if held:
                os.utime(folder)
                yield folder
                return


@contextmanager
def work_folder(data_dir: Path) -> Iterator[Path]:
    with using(data_dir / "work" / os.urandom(6).hex()) as folder:
        try:
            yield folder
        finally:
            remove_tree(folder)


def discard(folder: Path) -> bool:
    """Deletes a folder, unless it is in use."""
    with _locked(folder, fcntl.LOCK_EX | fcntl.LOCK_NB) as held:
        if held:  # moved first, so that a crash leaves no half of a mirror
            remove_tree(folder.rename(folder.with_name(f"discarded-{os.urandom(6).hex()}")))
        return held


def prune(data_dir: Path, budget: int, installed: Container[str]) -> None:
    """Removes what dead workers left and the mirrors of repositories that are gone, then the least used."""
    for folder in (data_dir / "work").glob("*"):
        discard(folder)
    mirrors = []
    for folder in (data_dir / "mirrors").glob("*"):
        with suppress(FileNotFoundError):
            used = folder.stat().st_mtime
            if folder.stem in installed or used > time.time() - _FRESH_SECONDS or not discard(folder):
                mirrors.append((used, folder, _size(folder)))
    total = sum(size for _, _, size in mirrors)
    # Mirrors may have half; caches get the rest.
    for _, folder, size in sorted(mirrors):
        if total > budget // 2 and discard(folder):
            total -= size
    sandbox.prune(data_dir, max(0, budget - total))


@contextmanager
def _locked(folder: Path, how: int) -> Iterator[bool]:
    handle = None
    try:
        try:
            handle = os.open(folder, os.O_RDONLY)
            fcntl.flock(handle, how)
            held = os.path.samestat(os.fstat(handle), folder.stat())  # it may have been discarded meanwhile
        except (FileNotFoundError, BlockingIOError):
            held = False
        yield held
    finally:
        if handle is not None:
            os.close(handle)


def _size(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                total += os.lstat(os.path.join(parent, name)).st_blocks * 512
    return total
