"""What the repository's commands get of the job's environment."""

import os
import re
import threading
from dataclasses import replace

from verifybot.core.errors import CannotVerify
from verifybot.github.action import runner
from verifybot.github.action.state import ActionState
from verifybot.host import Host
from verifybot.rules.parents import Parents
from verifybot.runs.command import Command
from verifybot.runs.executor import Executor
from verifybot.runs.process import Completed
from verifybot.runs.workspace import Workspace

PRIVILEGED = (
    "A `pull_request_target` job holds the repository's secrets, so it runs no code of the pull request. "
    "Use `pull_request`, or ask only for gates that run none, as in `gates: security policy review`."
)
_TOKENS = re.compile(r"(GITHUB|GH|GH_ENTERPRISE|GITHUB_ENTERPRISE|ACTIONS_\w+)_TOKEN")


class _NoCommands(Executor):
    def run(self, command: Command, workspace: Workspace, cancel: threading.Event) -> Completed:
        raise CannotVerify(PRIVILEGED)


def is_privileged() -> bool:
    return runner.variable("GITHUB_EVENT_NAME") == "pull_request_target"


def in_job(host: Host, work: ActionState) -> Host:
    """`host`, with no token for its commands and none of the runner's channels."""
    tokens = {name for name in os.environ if name in work.hidden or _TOKENS.fullmatch(name)}
    env = {
        name: value
        for name, value in host.executor.env.items()
        if name not in (*tokens, *runner.CHANNELS) and not name.startswith("VERIFYBOT_ACTION_")
    }
    host = replace(host, secrets=(*host.secrets, *filter(None, map(os.environ.get, tokens))))
    host = replace(host, parents=Parents(runner.variable("GITHUB_REPOSITORY"), work.parents))
    if is_privileged():  # a reviewer may be an agent that runs what it reads
        return replace(host, executor=_NoCommands(env), reviewer=None)
    return replace(host, executor=Executor(env))
