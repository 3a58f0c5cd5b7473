"""One worker process. It does not fork for a job, so its tokens, connections and imports stay warm."""

import logging
import threading
from contextlib import ExitStack
from typing import ClassVar

from rq import SimpleWorker
from rq.serializers import JSONSerializer

from verifybot.github.client import GitHubApp
from verifybot.service.connection import connect
from verifybot.service.queue import Lane, TaskQueue
from verifybot.service.settings import Settings
from verifybot_workers.context import Services
from verifybot_workers.jobs import perform
from verifybot_workers.repeating import repeating
from verifybot_workers.sweep import sweep_host

log = logging.getLogger(__name__)

_REDIS_PATIENCE = 60
_OFFER_SECONDS = 0.25
_TURNS_PER_PROCESS = {"quick": 100_000, "slow": 500}
"""The supervisor then starts a new one, which gives back whatever memory large changes took."""


class Worker(SimpleWorker):
    current: ClassVar["Worker"]
    max_connection_wait_time = 2

    def __init__(self, services: Services, lane: Lane) -> None:
        connection = connect(services.settings.redis_url, patience=_REDIS_PATIENCE)  # RQ alters its timeouts
        name = services.queue.turns[lane].name
        super().__init__([name], connection=connection, serializer=JSONSerializer, worker_ttl=30)
        self.services = services
        self.cancel = threading.Event()

    def handle_warm_shutdown_request(self) -> None:
        """The running task goes back to the queue, and its commands are ended."""
        self.cancel.set()


def take_turn(lane: Lane) -> None:
    """The one RQ job."""
    worker = Worker.current
    services = worker.services
    worker.cancel = threading.Event()
    if claim := services.queue.claim(lane, services.settings.lease):
        perform(services, claim, worker.cancel)
        services.queue.offer_turns()


def run_worker(settings: Settings, lane: Lane, *, keeps_house: bool = False) -> None:
    """`keeps_house` is for one worker on each host."""
    redis = connect(settings.redis_url, patience=_REDIS_PATIENCE)
    app = GitHubApp(settings.app_id, settings.private_key, settings.api_url, timeout=settings.github_timeout)
    services = Services(settings, redis, TaskQueue(redis), app)
    Worker.current = Worker(services, lane)
    with ExitStack() as stack:
        stack.callback(app.close)
        if keeps_house:
            stack.enter_context(repeating(services.queue.offer_turns, _OFFER_SECONDS))
            stack.enter_context(
                repeating(lambda: sweep_host(services), settings.sweep_interval, at_once=True)
            )
        Worker.current.work(logging_level="WARNING", max_jobs=_TURNS_PER_PROCESS[lane])
