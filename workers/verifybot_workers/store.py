"""The Store in Redis, one namespace a repository, shared by every worker host."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import cast

from redis import Redis
from redis.exceptions import LockError

from verifybot.model.errors import Cancelled
from verifybot.service.queue import PREFIX
from verifybot.store.base import Store
from verifybot_workers.repeating import repeating


class RedisStore(Store):
    def __init__(self, redis: Redis, repository_id: int, lease: float) -> None:
        """A lock is freed `lease` seconds after its holder's last sign of life."""
        self._redis = redis
        self._records = f"{PREFIX}store:{repository_id}:"
        self._locks = f"{PREFIX}lock:{repository_id}:"
        self._lease = lease

    def keys(self, kind: str) -> list[str]:
        names = self._redis.scan_iter(self.reference(kind, "*"), 1000)
        return sorted({name.decode().rpartition(":")[2] for name in names})

    def reference(self, kind: str, key: str) -> str:
        return f"{self._records}{kind}:{key}"

    def clear(self) -> None:
        for name in self._redis.scan_iter(f"{self._records}*", 1000):
            self._redis.unlink(name)

    def _read(self, kind: str, key: str) -> bytes | None:
        return cast(bytes | None, self._redis.get(self.reference(kind, key)))

    def _write(self, kind: str, key: str, data: bytes, keep_for: float | None) -> None:
        expiry = None if keep_for is None else max(1, round(keep_for * 1000))
        self._redis.set(self.reference(kind, key), data, px=expiry)

    def _remove(self, kind: str, key: str) -> bool:
        return bool(self._redis.delete(self.reference(kind, key)))

    @contextmanager
    def _lock(self, kind: str, key: str, cancel: threading.Event) -> Iterator[None]:
        lock = self._redis.lock(f"{self._locks}{kind}:{key}", timeout=self._lease, thread_local=False)
        while not lock.acquire(blocking=False):
            if cancel.wait(0.02):
                raise Cancelled
        try:
            with repeating(lock.reacquire, self._lease / 4):
                yield
        finally:
            with suppress(LockError):  # it lapsed while Redis was away
                lock.release()
