"""Periodic work: for the App as a whole as a task, and for each host's disk in a thread."""

import logging
from datetime import UTC, datetime, timedelta
from itertools import takewhile
from typing import cast

from verifybot.github.errors import Refused
from verifybot.github.models import Delivery
from verifybot.service.queue import PREFIX, Task
from verifybot.store.base import DAY
from verifybot_workers import disk
from verifybot_workers.context import Job, Later, Services
from verifybot_workers.installations import installed
from verifybot_workers.maintain.schedule import offer_looks

log = logging.getLogger(__name__)

_CURSOR = f"{PREFIX}sweep:cursor"
_SYNCHRONISED = f"{PREFIX}sweep:synchronised"
_LOG_DELAY = timedelta(minutes=2)  # GitHub lists a delivery only some time after it
_MOST_REDELIVERIES = 30
_HOPELESS = (400, 413)


def sweep_host(services: Services) -> None:
    """Each host calls this once an interval."""
    settings = services.settings
    if services.redis.set(f"{PREFIX}sweep:due", 1, nx=True, px=round(settings.sweep_interval * 900)):
        services.queue.submit(Task("sweep", "all"))
    disk.prune(settings.data_dir, settings.disk_budget, set(map(str, installed(services))))


def sweep(job: Job) -> None:
    services = job.services
    if not services.redis.exists(_SYNCHRONISED):
        known = {entry.installation for entry in installed(services).values()}
        for installation in known.union(services.app.installations()):
            services.queue.submit(Task("installation", str(installation), installation))
        services.redis.set(_SYNCHRONISED, 1, ex=DAY)
    offer_looks(services)
    _redeliver(services)


def _redeliver(services: Services) -> None:
    """GitHub never repeats a delivery by itself."""
    cursor = cast(bytes | None, services.redis.get(_CURSOR))
    since = datetime.fromtimestamp(float(cursor or 0), UTC) - _LOG_DELAY
    recent = list(takewhile(lambda delivery: delivery.delivered_at >= since, services.app.deliveries()))
    settled = {d.guid for d in recent if 200 <= d.status_code < 300 or d.status_code in _HOPELESS}
    failed = {d.guid: d for d in reversed(recent) if d.guid not in settled}  # each one's newest attempt
    asked = 0
    for delivery in failed.values():
        asked += _ask_again(services, delivery)
        if asked == _MOST_REDELIVERIES:
            raise Later(0)  # let other tasks in
    if recent:
        oldest_open = min(
            (delivery.delivered_at for delivery in failed.values()), default=recent[0].delivered_at
        )
        services.redis.set(_CURSOR, oldest_open.timestamp())


def _ask_again(services: Services, delivery: Delivery) -> bool:
    key = f"{PREFIX}sweep:asked:{delivery.guid}"
    if services.redis.exists(key):
        return False
    pause = 1.5 * services.settings.sweep_interval
    try:
        services.app.redeliver(delivery)
        log.info("asked GitHub to repeat delivery %s", delivery.guid)
    except Refused as error:  # too old
        log.warning("delivery %s is lost: %s", delivery.guid, error)
        pause = 7 * DAY
    services.redis.set(key, 1, px=round(pause * 1000))
    return True
