"""`verifybot serve`."""

import argparse
import os
import socket
import sys

from verifybot.model.errors import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", metavar="H", default="127.0.0.1", help="default: 127.0.0.1")
    parser.add_argument(
        "--port", metavar="P", type=int, default=8000, help="default: 8000; 0 picks a free one"
    )
    parser.add_argument(
        "--workers",
        metavar="N",
        type=int,
        default=2,
        help="verifications at a time (default: 2); 0 only queues",
    )


def run(args: argparse.Namespace) -> int:
    from dataclasses import replace

    from verifybot.service.connection import require_redis
    from verifybot.service.private_redis import start_private_redis
    from verifybot.service.settings import Settings
    from verifybot.service.supervisor import Child, Supervisor
    from verifybot.web.app import run_web
    from verifybot_workers.main import prepare_host, workers

    settings = Settings.load(os.environ)
    if not settings.webhook_secret:
        raise UsageError("Set VERIFYBOT_WEBHOOK_SECRET to the secret on the App's settings page.")
    prepare_host(settings)
    with _listen(args.host, args.port) as listener, Supervisor() as supervisor:
        if settings.redis_url:
            require_redis(settings.redis_url)
        else:
            settings = replace(settings, redis_url=start_private_redis(supervisor, settings.data_dir))
        supervisor.start(*workers(settings, args.workers))
        supervisor.start(Child("web", lambda: run_web(settings, listener)))
        print(f"verifybot: listening on http://{args.host}:{listener.getsockname()[1]}", file=sys.stderr)
        supervisor.watch()
    return 0


def _listen(host: str, port: int) -> socket.socket:
    """The supervisor holds the socket, so deliveries wait while a web process is being replaced."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise UsageError(
            f"Cannot listen on {host}:{port}: {error}. Choose another --host or --port."
        ) from None
