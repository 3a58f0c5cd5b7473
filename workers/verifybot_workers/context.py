"""The services and the task that a running job is given."""

import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from redis import Redis

from verifybot.github.api.client import GitHubApp, Permissions
from verifybot.github.api.repository import RepositoryClient
from verifybot.github.app.budget import HistoryBudget
from verifybot.github.app.history import RunHistory
from verifybot.github.app.queue import Lane, Lease, Task, TaskQueue
from verifybot.github.app.settings import AppSettings
from verifybot_workers.store import RedisStore
from verifybot_workers.subjects import Result

TRIES_AFTER_404 = 8
"""They take about a minute. The last one takes GitHub at its word."""

READS_CONTENTS = {"contents": "read", "metadata": "read"}


class Later(Exception):
    """Raised by a job that wants to be run again."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


@dataclass(frozen=True)
class Services:
    """One for each worker process."""

    settings: AppSettings
    redis: Redis
    queue: TaskQueue
    app: GitHubApp
    on_result: Callable[["Job", Result], None] = lambda job, result: None
    """Sees each run that ends with a verdict."""

    def store(self, repository_id: int) -> RedisStore:
        budget = HistoryBudget(self.redis, self.settings.history_budget)
        return RedisStore(self.redis, repository_id, self.settings.lease, budget)


@dataclass(frozen=True)
class Job:
    services: Services
    claim: Lease
    task: Task
    permissions: Permissions
    cancel: threading.Event
    """Set when the task is replaced or withdrawn, and when the worker stops."""

    @property
    def settings(self) -> AppSettings:
        return self.services.settings

    @property
    def queue(self) -> TaskQueue:
        return self.services.queue

    @property
    def secrets(self) -> tuple[str, ...]:
        return (*self.settings.secrets, *self.services.app.secrets())

    @cached_property
    def store(self) -> RedisStore:
        return self.services.store(self.task.repository_id)

    @cached_property
    def history(self) -> RunHistory:
        return RunHistory(self.services.redis, self.settings, self.task.repository_id)

    @cached_property
    def github(self) -> RepositoryClient:
        app, task = self.services.app, self.task
        client = app.installation(task.installation, task.repository_id, self.permissions)
        return RepositoryClient(
            client,
            task.repository,
            app.id,
            before_write=self.store.confirm_locks,
            doubts_404=self.claim.tries < TRIES_AFTER_404,
        )

    def lock(self) -> AbstractContextManager[None]:
        """Held for each change to a repository's subjects and each write to GitHub, never for a run."""
        return self.store.lock("repository", "all", self.cancel)

    def follow_up(
        self, kind: str, key: str, lane: Lane = "quick", args: Mapping[str, Any] | None = None
    ) -> Task:
        """Another task for the same repository."""
        return replace(self.task, kind=kind, key=key, lane=lane, args=args or {})
