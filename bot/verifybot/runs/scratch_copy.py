"""A checkout whose files are rewritten between runs, and a process in it that serves many runs.

A worker finds two pipes, `requests` and `replies`, in the folder that VERIFYBOT_WORKER names. Each line is a
JSON object. The first request lists the `files` that may change, and gets an empty reply. Each later one has
`tests` (selectors, or null for all that are `within` the listed files, if any), the `changed` files, the
checkout's `root`, a `limit` in seconds, and the `switch` of the fault, if it has one. Its reply has a
`status`. That of a failure may have the index of the `last` test that ran, or the names of all that `ran`,
and `stale` if what earlier runs left behind may be the cause.
"""

import json
import os
import select
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from verifybot.core.errors import Cancelled
from verifybot.core.plan import Check
from verifybot.languages.toolchains.tool import WorkerCall
from verifybot.runs.command import Command
from verifybot.runs.evidence.captured import Captured
from verifybot.runs.host import RunHost
from verifybot.runs.run import Run
from verifybot.runs.sites import Site
from verifybot.runs.workspace import read_within, write_within

_LONGEST_REPLY = 1 << 20


class ScratchCopy:
    def __init__(self, site: Site, host: RunHost, command_for: Callable[[Check], Command]) -> None:
        self.site, self._host, self._command_for = site, host, command_for
        self._written: dict[str, bytes | None] = {}
        self._workers: list[RunnerProcess] = []
        self._notes = f"notes-{os.urandom(4).hex()}"
        self._read = 0
        self.notes = str(site.scratch / self._notes)
        """A file to which commands may add lines, as they see it."""

    def write(self, files: Mapping[str, bytes | None]) -> None:
        """All other files become those of the tree again. None removes one."""
        for path in {*files, *self._written}:
            content = files[path] if path in files else self.site.tree.read(path)
            if path not in self._written or self._written[path] != content:
                # Bytecode and other caches go by a file's size, and by its time in whole seconds.
                self.site.clock = max(self.site.clock, int(time.time())) + 1
                write_within(self.site.workspace.root, path, content, self.site.clock)
                self._written[path] = content

    def new_notes(self) -> list[str]:
        scratch = self.site.workspace.scratch
        data = (read_within(scratch, scratch / self._notes) or b"")[self._read :]
        self._read += len(data)
        return data.decode(errors="replace").split("\n")[:-1]

    def run(self, check: Check, timeout: float) -> Run:
        command = self._command_for(replace(check, timeout=timeout))
        done = self._host.executor.run(command, self.site.workspace, self._host.cancel)
        tree = self.site.tree
        return Run(replace(check, reports=()), tree, Captured(done, tree.id, str(self.site.root)), (), "")

    def start(self, check: Check, call: Callable[[Path], WorkerCall | None]) -> "RunnerProcess | None":
        """In the surroundings of `check`. `call` is given the worker's folder, as commands see it."""
        name = f"worker-{os.urandom(8).hex()}"
        seen, folder = self.site.scratch / name, self.site.workspace.scratch / name
        if (how := call(seen)) is None:
            return None
        write_within(folder.parent, f"{name}/{how.program.name}", how.program.read_bytes(), self.site.clock)
        command = self._command_for(check)
        prepend = {**command.prepend}
        if how.imports:
            prepend[how.imports] = [*prepend.get(how.imports, ()), str(seen)]
        env = {**command.env, "VERIFYBOT_WORKER": str(seen)}
        command = replace(command, script=how.command, env=env, prepend=prepend)
        self._workers.append(RunnerProcess(command, self.site, self._host, folder))
        return self._workers[-1]

    def close(self) -> None:
        for worker in self._workers:
            worker.stop()
        with suppress(OSError):
            self.write({})


class RunnerProcess:
    def __init__(self, command: Command, site: Site, host: RunHost, folder: Path) -> None:
        self._cancel, self._stop, self._pipes = host.cancel, threading.Event(), []
        handle = os.open(
            folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
        )  # another worker may be running
        try:
            for name in ("requests", "replies"):
                os.mkfifo(name, dir_fd=handle)
                self._pipes.append(os.open(name, os.O_RDWR | os.O_NONBLOCK | os.O_NOFOLLOW, dir_fd=handle))
        finally:
            os.close(handle)

        def work() -> None:
            with suppress(Cancelled):
                host.executor.run(command, site.workspace, self._stop)

        self._thread = threading.Thread(target=work)
        self._thread.start()

    @property
    def is_alive(self) -> bool:
        return self._thread.is_alive()

    def ask(self, request: Mapping[str, Any], timeout: float) -> dict[str, Any] | None:
        """None if it ended, or gave no proper reply in time."""
        unsent, reply, deadline = json.dumps(request).encode() + b"\n", b"", time.monotonic() + timeout
        requests, replies = self._pipes
        while not reply.endswith(b"\n") and len(reply) < _LONGEST_REPLY:
            if self._cancel.is_set():
                raise Cancelled
            readable, writable, _ = select.select([replies], [requests] if unsent else [], [], 0.05)
            with suppress(BlockingIOError):
                unsent = unsent[os.write(requests, unsent) :] if writable else unsent
                reply += os.read(replies, _LONGEST_REPLY) if readable else b""
            if not readable and (not self.is_alive or time.monotonic() > deadline):
                return None
        with suppress(ValueError, RecursionError):
            return answer if isinstance(answer := json.loads(reply), dict) else None
        return None

    def stop(self) -> None:
        self._stop.set()
        self._thread.join()
        while self._pipes:
            os.close(self._pipes.pop())
