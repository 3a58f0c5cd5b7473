"""Stand-ins for a model: a loopback server for each provider's protocol, and a scripted reviewer command.

with FakeModel("openai") as model:
    model.answer = {"findings": [...]}
    project.check(env=model.env)

command = scripted(tmp_path, {"branch-review": {"findings": [...]}})
project.check(env=command.env); command.requests
"""

import json
import shlex
import sys
import threading
import uuid
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

NOTHING = {"findings": []}
KEY = "-".join(["model", "key", "for", "tests", "5d1c"])


def reviewer_env(**settings):
    return {f"VERIFYBOT_REVIEWER_{name.upper()}": str(value) for name, value in settings.items()}


@dataclass
class Says:
    """A well-formed reply with this text. `stop` is `end`, `length` or `refusal`."""

    text: str
    stop: str = "end"


@dataclass
class Raw:
    """Any HTTP response. With `drip`, the body never ends; with `cut`, it ends early."""

    status: int
    body: str | dict = ""
    headers: dict = field(default_factory=dict)
    drip: bool = False
    cut: bool = False


@dataclass
class Seen:
    path: str
    headers: dict
    body: dict

    @property
    def system(self):
        return self.body.get("system") or self.body["messages"][0]["content"]

    @property
    def user(self):
        return self.body["messages"][-1]["content"]


class FakeModel:
    """`answer` is JSON data, a `Says` or a `Raw`, or a function from a `Seen` request to one of these."""

    def __init__(self, provider="openai", answer=NOTHING):
        self.provider = provider
        self.answer = answer
        self.usage = (100, 20)
        self.requests = []
        self.closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}" + "/v1" * (provider == "openai")
        self.name = f"model-{uuid.uuid4().hex[:8]}"  # a port comes round again, and with it cached answers
        self.env = reviewer_env(provider=provider, model=self.name, url=self.url, key=KEY)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def sent(self):
        """All that it has been sent, as one text."""
        return "\n".join(f"{seen.system}\n{seen.user}" for seen in self.requests)

    def respond(self, seen):
        self.requests.append(seen)
        if fault := self._fault(seen):
            return fault
        answer = self.answer(seen) if callable(self.answer) else self.answer
        if isinstance(answer, Raw):
            return answer
        says = answer if isinstance(answer, Says) else Says(json.dumps(answer))
        reply = _openai(says, *self.usage) if self.provider == "openai" else _anthropic(says, *self.usage)
        if not seen.body.get("stream"):
            return Raw(200, reply)
        events = "".join(f"data: {json.dumps(event)}\n\n" for event in _events(self.provider, reply, says))
        return Raw(200, events, {"content-type": "text/event-stream"})

    def _fault(self, seen):
        """What the real services insist on."""
        openai = self.provider == "openai"
        if seen.path.partition("?")[0] != ("/v1/chat/completions" if openai else "/v1/messages"):
            return error(404, "Unknown path")
        bearer = seen.headers.get("authorization", "").removeprefix("Bearer ")
        key = bearer if openai else seen.headers.get("x-api-key", bearer)
        if key != KEY:
            return error(401, f"Incorrect API key provided: {key}")
        if not openai and not ("anthropic-version" in seen.headers and "max_tokens" in seen.body):
            return error(400, "anthropic-version and max_tokens are required")
        shape = seen.body.get("response_format", {}).get("json_schema") or seen.body.get("output_config", {})
        return None if _is_strict(shape) else error(400, "Invalid schema: an object must be closed")


def error(status, message):
    body = {"type": "error", "error": {"type": "api_error", "message": message}}
    return Raw(status, body, {"retry-after-ms": "1"})


def _is_strict(schema):
    if not isinstance(schema, dict):
        return True
    if schema.get("type") == "object" and (
        schema.get("additionalProperties") is not False or schema["required"] != list(schema["properties"])
    ):
        return False
    return all(map(_is_strict, schema.values()))


def _openai(says, read, written):
    refused = says.stop == "refusal"
    message = {"role": "assistant", "content": None if refused else says.text}
    message["refusal"] = says.text if refused else None
    choice = {"index": 0, "message": message, "finish_reason": "length" if says.stop == "length" else "stop"}
    usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    return {"id": "1", "object": "chat.completion", "choices": [choice], "usage": usage}


def _anthropic(says, read, written):
    return {
        "id": "1",
        "type": "message",
        "role": "assistant",
        "content": [
            {"type": "thinking", "thinking": "Well.", "signature": ""},
            {"type": "text", "text": says.text},
        ],
        "stop_reason": {"end": "end_turn", "length": "max_tokens", "refusal": "refusal"}[says.stop],
        "usage": {"input_tokens": read, "output_tokens": written},
    }


def _events(provider, reply, says):
    if provider == "openai":
        return [{"choices": [{"delta": {"content": says.text}}], "usage": None}, {**reply, "choices": []}]
    return [
        {"type": "message_start", "message": {"usage": {**reply["usage"], "output_tokens": 1}}},
        {"type": "content_block_delta", "delta": {"type": "text_delta", "text": says.text}},
        {"type": "message_delta", "usage": {"output_tokens": reply["usage"]["output_tokens"]}},
    ]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        model = self.server.model
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        raw = model.respond(
            Seen(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        )
        data = (raw.body if isinstance(raw.body, str) else json.dumps(raw.body)).encode()
        size = len(data) + (1 << 20) * (raw.drip or raw.cut)
        try:
            self.send_response(raw.status)
            for name, value in {
                "content-type": "application/json",
                "content-length": size,
                **raw.headers,
            }.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)
            while raw.drip and not model.closing.wait(0.05):
                self.wfile.write(b" ")
        except OSError:
            pass  # the client gave up

    def log_message(self, *args):
        pass


_SCRIPT = """
import json, os, sys
request = json.load(sys.stdin)
try:
    with open(os.path.join(LOG, f"{len(os.listdir(LOG)):04}-{os.getpid()}.json"), "w") as file:
        json.dump(request, file)
except OSError:
    pass  # a sandbox shows no such folder
answer = ANSWERS.get(request["task"], {"findings": []})
if isinstance(answer, list):
    answer = next((then for text, then in answer if text in request["prompt"]), {"findings": []})
print(answer if isinstance(answer, str) else json.dumps(answer))
"""


@dataclass
class Scripted:
    env: dict
    log: Path

    @property
    def requests(self):
        """The JSON requests that it has read, outside a sandbox."""
        return [json.loads(path.read_text()) for path in sorted(self.log.iterdir())]

    @property
    def sent(self):
        return "\n".join(f"{request['instructions']}\n{request['prompt']}" for request in self.requests)


def scripted(folder, answers=None, **settings):
    """A reviewer command that needs no library, and also runs in the worker's sandbox.

    `answers` holds, by the task's name, JSON data, text to print as it is, or a list of
    `(text in the material, answer)` of which the first that fits is given. The default is no findings.
    """
    log = Path(folder) / "reviewer-requests"
    log.mkdir(parents=True, exist_ok=True)
    code = f"LOG = {str(log)!r}\nANSWERS = {answers or {}!r}\n{_SCRIPT}"
    command = shlex.join([str(Path(sys.executable).resolve()), "-I", "-S", "-c", code])
    return Scripted(reviewer_env(command=command, **settings), log)
