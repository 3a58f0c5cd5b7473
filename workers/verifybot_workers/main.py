"""`verifybot-worker`: more workers for an App whose Redis they can reach."""

import argparse
import logging
import os
import sys
from collections.abc import Sequence
from functools import partial

from verifybot import sandbox
from verifybot.model.errors import UsageError, VerifybotError
from verifybot.service.connection import require_redis
from verifybot.service.settings import Settings
from verifybot.service.supervisor import Child, Supervisor
from verifybot_workers.worker import run_worker

log = logging.getLogger(__name__)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="verifybot-worker", description="Run the GitHub App's workers.")
    parser.add_argument(
        "--workers", metavar="N", type=int, default=2, help="verifications at a time (default: 2)"
    )
    args = parser.parse_args(argv)
    try:
        settings = Settings.load(os.environ)
        if not settings.redis_url:
            raise UsageError("Set VERIFYBOT_REDIS_URL to the Redis that `verifybot serve` uses.")
        require_redis(settings.redis_url)
        prepare_host(settings)
        with Supervisor() as supervisor:
            supervisor.start(*workers(settings, args.workers))
            supervisor.watch()
    except VerifybotError as error:
        print(f"verifybot-worker: {error}", file=sys.stderr)
        return error.exit_code
    return 0


def prepare_host(settings: Settings) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(processName)s: %(message)s")
    for name in ("verifybot", "verifybot_workers"):
        logging.getLogger(name).setLevel(logging.INFO)
    os.umask(0o022)  # the sandbox's user reads the mirrors' objects
    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    if problem := sandbox.probe(os.environ):
        log.error("No repository's code will be run. %s", problem)


def workers(settings: Settings, count: int) -> list[Child]:
    """`count` workers for verifications, and one for quick tasks beside every four of them."""
    quick = [
        Child(f"quick-{index + 1}", partial(run_worker, settings, "quick", keeps_house=index == 0))
        for index in range((count + 3) // 4)
    ]
    return quick + [
        Child(f"slow-{index + 1}", partial(run_worker, settings, "slow")) for index in range(count)
    ]


if __name__ == "__main__":
    sys.exit(main())
