"""The table of commands, from which the help is made too."""

from collections.abc import Callable
from typing import NamedTuple

from verifybot.policy.config.gates import GATES
from verifybot_workers.commands import handlers
from verifybot_workers.commands.call import Call, Who
from verifybot_workers.maintain.job import maintain_now


class Command(NamedTuple):
    name: str
    arguments: str
    """Each word needs a value. `REASON`, and a word that ends in `...`, take the rest of the line."""
    who: Who
    does: str
    handler: Callable[[Call], str | None]

    @property
    def usage(self) -> str:
        return " ".join(filter(None, ["/verify", self.name, self.arguments]))

    def accepts(self, words: list[str]) -> bool:
        needed = len(self.arguments.split())
        return len(words) >= needed if self.arguments.endswith(("...", "REASON")) else len(words) == needed


def help_text() -> str:
    rows = [f"| `{command.usage}` | {command.does} | {command.who.value} |" for command in COMMANDS]
    gates = ", ".join(f"`{name}`" for name in GATES)
    return "\n".join(
        ["| Command | What it does | Who may |", "|---|---|---|", *rows, "", f"The gates are {gates}."]
    )


AGAIN = Command("", "", Who.AUTHOR, "Verify again", handlers.again)
SOME_GATES = Command(
    "", "GATE...", Who.AUTHOR, "Run only these gates and reply; the verdict stays", handlers.gates
)
COMMANDS = (
    AGAIN,
    SOME_GATES,
    Command("full", "", Who.WRITER, "Verify at the candidate level, reusing nothing", handlers.full),
    Command("doctor", "", Who.WRITER, "Show the plan as the sandbox sees it", handlers.doctor),
    Command("explain", "FINDING", Who.WRITER, "Show a finding's evidence and fix", handlers.explain),
    Command("waive", "FINDING REASON", Who.MAINTAINER, "Accept a finding; it stays visible", handlers.waive),
    Command("unwaive", "FINDING", Who.MAINTAINER, "Take a waiver back", handlers.unwaive),
    Command(
        "accept-rules", "", Who.MAINTAINER, "Verify this content under its own rules", handlers.accept_rules
    ),
    Command(
        "authorize", "ID", Who.MAINTAINER, "Let a declared capability run on this content", handlers.authorize
    ),
    Command(
        "object", "TASK REASON", Who.AUTHOR, "Dispute a task's contract; its loop pauses", handlers.object_to
    ),
    Command("resume", "TASK", Who.MAINTAINER, "Go on with a task's fix loop", handlers.resume),
    Command("maintain", "", Who.WRITER, "Check the feature map now", maintain_now),
    Command("help", "", Who.ANYONE, "Show this table", lambda call: help_text()),
)
