"""Reads inherited configs for the command line: with git, from beside the clone's remote."""

import tempfile
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from verifybot.core.findings import digest
from verifybot.core.git.repo import GitError, Repo
from verifybot.core.git.siblings import NoLogin, Remote, remote_of, sibling_tip
from verifybot.core.store.base import DAY, DamagedRecord, Record, Store
from verifybot.rules.load import config_file
from verifybot.rules.parents import Answer, Parents
from verifybot.rules.request import ConfigFile

_KIND = "parents"
_SECONDS_TO_READ, _SECONDS_TO_LOOK = 30, 5
_BETWEEN_LOOKS = 3600


class _NotThere(Exception):
    pass


class RemoteParents(Parents):
    """A parent that is named, or was seen before, is fetched every time, and must be readable.

    Most owners have no default parent. So that is looked for only now and then, and a machine that has never
    seen one goes on working without a network.
    """

    def __init__(self, repo: Repo, store: Store, *, look_now: bool) -> None:
        super().__init__()
        self._repo, self._store, self._look_now = repo, store, look_now

    @cached_property
    def _remote(self) -> Remote | None:
        return remote_of(self._repo)

    @property
    def repository(self) -> str:
        return f"{self._remote.owner}/{self._remote.name}" if self._remote else ""

    def fetch(self, name: str, named: bool) -> Answer:
        key, last = digest(self.owner.lower(), name), None
        with suppress(DamagedRecord, OSError):
            last = self._store.get(_KIND, key)
        was_seen = bool(last and last.get("found"))
        required = named or was_seen
        if last and not required and not self._look_now:
            self.doubt = last.get("doubt", "")
            return None
        try:
            answer = self._read(name, _SECONDS_TO_READ if required else _SECONDS_TO_LOOK)
        except _NotThere:
            answer = None
            if was_seen and not named:  # GitHub says the same to a login that has lost its access
                gone = "It is gone, or your git login no longer reads it."
                if not self._look_now:
                    return f"{gone} If it is gone, run `verifybot doctor` once."
                self.doubt = f"The config of {self.owner}/{name} no longer applies. {gone}"
        except GitError as error:
            if required:
                return f"Check the network and your git login, or apply a file with --config. {error}"
            answer = None
            if not isinstance(error, NoLogin):
                self.doubt = (
                    f"{self.owner}/{name} could not be reached. If it holds a config, that was not applied. "
                    "`verifybot doctor` asks again."
                )
        record: Record = {"found": bool(answer), "doubt": self.doubt}
        with suppress(OSError):
            self._store.put(_KIND, key, record, keep_for=30 * DAY if answer else _BETWEEN_LOOKS)
        return answer

    def config_of(self, name: str, *, named: bool) -> ConfigFile | None:
        if named and self.answers.get(name) is None:  # a look that found none may have been an old one
            self.answers.pop(name, None)
        return super().config_of(name, named=named)

    def _read(self, name: str, seconds: float) -> Answer:
        assert self._remote
        with tempfile.TemporaryDirectory(prefix="verifybot-") as folder:
            tip = sibling_tip(self._repo, self._remote, name, Path(folder), seconds)
            if tip is None:
                raise _NotThere
            found = config_file(tip)
        return self.file(name, found.name, found.content) if found else None
