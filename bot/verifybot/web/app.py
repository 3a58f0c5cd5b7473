"""The routes."""

import logging
import socket

import uvicorn
from redis import RedisError
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from verifybot.github.webhooks import PAYLOAD_BYTES, is_signed
from verifybot.service.connection import connect
from verifybot.service.events import task_for
from verifybot.service.queue import TaskQueue
from verifybot.service.settings import Settings

log = logging.getLogger(__name__)


def create_app(settings: Settings) -> Starlette:
    queue = TaskQueue(connect(settings.redis_url))
    secret = settings.webhook_secret.encode()

    async def webhook(request: Request) -> Response:
        signature = request.headers.get("x-hub-signature-256", "").encode("latin-1")
        body = await _read(request) if signature else b""
        if body is None:
            return PlainTextResponse("The body is larger than GitHub's limit of 25 MB.", 413)
        if not is_signed(secret, body, signature):
            return PlainTextResponse("X-Hub-Signature-256 does not match the webhook secret.", 401)
        event, delivery = (request.headers.get(f"x-github-{name}", "")[:64] for name in ("event", "delivery"))
        try:
            task = task_for(event, body, delivery, settings.app_id)
        except ValueError:
            return PlainTextResponse("The body is not the JSON of this event.", 400)
        if task is None:
            return PlainTextResponse("Nothing to do.")
        try:
            queue.submit(task)
        except RedisError as error:
            log.error("delivery %s was not queued: %s", delivery, error)
            return PlainTextResponse("The queue cannot be reached.", 503)
        return PlainTextResponse("Queued.", 202)

    async def health(request: Request) -> Response:
        return PlainTextResponse("ok")

    return Starlette(routes=[Route("/webhook", webhook, methods=["POST"]), Route("/healthz", health)])


def run_web(settings: Settings, listener: socket.socket) -> None:
    config = uvicorn.Config(create_app(settings), log_config=None, access_log=False, log_level="warning")
    uvicorn.Server(config).run([listener])


async def _read(request: Request) -> bytes | None:
    """None if it is past the limit."""
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > PAYLOAD_BYTES:
        return None
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > PAYLOAD_BYTES:
                return None
    except ClientDisconnect:
        return b""
    return bytes(body)
