"""The table of gates. A gate is a module with `run(context) -> Outcome`, and a row here."""

from typing import NamedTuple

from verifybot.policy.config.schema import Config
from verifybot.policy.config.section import Mode


class Gate(NamedTuple):
    name: str
    default: Mode
    runs_code: bool
    """Whether it runs the repository's code even with nothing configured."""
    asks: str
    reads_history: bool = False
    """Whether it has work to do when commits undo each other and leave an empty diff."""

    def mode(self, config: Config) -> Mode:
        return config.gates.section(self.name).mode or self.default


GATES = {
    gate.name: gate
    for gate in (
        Gate("test", "blocking", True, "Do the tests pass?"),
        Gate("lint_type", "blocking", True, "Are there new lint or type errors?"),
        Gate(
            "security",
            "blocking",
            False,
            "Does the branch add a secret or a sensitive file?",
            reads_history=True,
        ),
        Gate("policy", "blocking", False, "Does it stay within the paths that it may touch?"),
        Gate("contract", "blocking", False, "Was what the task contract promises delivered?"),
        Gate("review", "signal", False, "What is wrong with the branch as a whole?"),
        Gate("proof", "signal", True, "Do the tests prove the change, and are its claims true?"),
        Gate("coverage", "signal", True, "Did coverage drop, and which changed lines never ran?"),
    )
}
