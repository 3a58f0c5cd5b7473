"""Any command that reads a JSON request on its standard input and prints a JSON answer."""

import json
import shlex
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from verifybot.core.errors import CannotVerify
from verifybot.core.findings import digest
from verifybot.core.text.strings import decode, last_lines
from verifybot.reviewer.backends.providers import NO_KEY, PROVIDERS, usage_in
from verifybot.reviewer.budget import Usage
from verifybot.reviewer.protocol import REPLY_LIMIT, ReviewCall
from verifybot.reviewer.settings import PREFIX, ReviewerSettings
from verifybot.reviewer.task import NotReviewed
from verifybot.runs.command import Command
from verifybot.runs.executor import Executor
from verifybot.runs.process import Completed
from verifybot.runs.workspace import Workspace, read_within

_FORMAT = 1


class CommandReviewer:
    """Runs the command as this user, with this user's variables and logins."""

    reads_files = True

    def __init__(self, settings: ReviewerSettings, environ: Mapping[str, str]) -> None:
        self.settings = settings
        self.name = f"{settings.model} through a command" if settings.model else "the reviewer command"
        self.identity = digest(settings.command, settings.provider, settings.url, settings.model)
        self.limits = settings.limits
        self.secrets = settings.secrets
        self._environ = {name: value for name, value in environ.items() if not name.startswith("VERIFYBOT_")}

    def reply(self, call: ReviewCall) -> str:
        with call.budget.spend(call.most) as bill:
            scratch = self.prepare(call)
            env = self.model_variables(self.settings.url, self.settings.key or NO_KEY)
            # It starts beside the copy, not in it, where `python -m` or `npx` would load the branch's code.
            place = Workspace(call.copy().parent, scratch, commit="", trusted=False)
            done = Executor(self._environ).run(self.command(scratch, env), place, call.cancel)
            text, usage = self.collect(done, scratch)
            bill.usage = usage or bill.usage
        return text

    def prepare(self, call: ReviewCall) -> Path:
        """A new scratch folder that holds the request."""
        prompt, scratch = call.prompt, Path(tempfile.mkdtemp(prefix="request-", dir=call.folder))
        request = {
            "schema": _FORMAT,
            "task": prompt.task,
            "model": self.settings.model,
            "instructions": prompt.system,
            "material": [asdict(material) for material in prompt.material],
            "prompt": prompt.user,
            "answerSchema": prompt.schema,
            "repository": call.copy().name,
        }
        (scratch / "request.json").write_text(json.dumps(request))
        return scratch

    def model_variables(self, url: str, key: str) -> dict[str, str]:
        provider = PROVIDERS.get(self.settings.provider)
        return dict(zip(provider.variables, (url, key), strict=True)) if provider else {}

    def command(self, scratch: Path, env: Mapping[str, str]) -> Command:
        request, reply = (shlex.quote(str(scratch / name)) for name in ("request.json", "reply.json"))
        return Command(f"exec <{request} >{reply}\n{self.settings.command}", self.limits.timeout, env=env)

    def collect(self, done: Completed, scratch: Path) -> tuple[str, Usage | None]:
        """The answer's text, and what the command says that it used."""
        if done.exit_code != 0:
            said = last_lines(done.output, 1, 200)
            ending = done.stopped or f"exited with code {done.exit_code}{f' ({said})' if said else ''}"
            fix = f"Verify again, or have the operator check {PREFIX}COMMAND and {PREFIX}TIMEOUT."
            raise NotReviewed(f"the reviewer command {ending}", fix)
        try:
            text = decode(read_within(scratch, scratch / "reply.json", REPLY_LIMIT) or b"")
        except CannotVerify:
            raise NotReviewed(f"the reply was larger than {REPLY_LIMIT >> 20} MiB") from None
        with suppress(ValueError, RecursionError):
            reply = json.loads(text)
            if isinstance(reply, dict) and reply.get("refusal"):
                raise NotReviewed("the reviewer refused", "Have a person review these files.")
            if isinstance(reply, dict) and reply.keys() - {"usage"} == {"answer"}:
                answer = reply["answer"]
                return answer if isinstance(answer, str) else json.dumps(answer), usage_in(reply.get("usage"))
        return text, None
