"""The table of gates. A gate is a module in `gates/` with `run(context) -> Outcome`, and a row in `Gates`."""

# ruff: noqa: RUF009

from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from verifybot.rules.config.base import ConfigSection, GateSection, Mode
from verifybot.rules.config.commands import CoverageSection, DelegableSection, SecuritySection, TestSection
from verifybot.rules.config.contract import ContractSection
from verifybot.rules.config.ownership import PolicySection
from verifybot.rules.config.proof import ProofSection
from verifybot.rules.config.review import ReviewSection


class Gate(NamedTuple):
    name: str
    default: Mode
    asks: str
    runs_code: bool = False
    """Whether it runs the repository's code even with nothing configured. It is given `Context.as_merged`."""
    reads_history: bool = False
    """Whether it has work to do when commits undo each other and leave an empty diff."""
    after: tuple[str, ...] = ()
    """The gates that it waits for, if they are part of the verification. It may read their results.

    If it runs code too, its `meanwhile(context)` is called first.
    """
    defers_to: tuple[str, ...] = ()
    """The gates whose findings it does not repeat."""


def _row(section: type[GateSection], default: Mode, asks: str, **traits: Any) -> Any:
    """A gate with no settings of its own takes `GateSection`."""
    return field(default_factory=section, metadata={"gate": Gate("", default, asks, **traits)})


_MASKED = ("security",)
"""For gates that send or store source text: the secrets that `security` finds are masked in it."""


@dataclass(frozen=True)
class Gates(ConfigSection):
    test: TestSection = _row(TestSection, "blocking", "Do the tests pass?", runs_code=True)
    lint_type: DelegableSection = _row(
        DelegableSection, "blocking", "Are there new lint or type errors?", runs_code=True
    )
    security: SecuritySection = _row(
        SecuritySection, "blocking", "Does the branch add a secret or a sensitive file?", reads_history=True
    )
    policy: PolicySection = _row(
        PolicySection, "blocking", "Does it stay within the paths that it may touch?"
    )
    contract: ContractSection = _row(
        ContractSection,
        "blocking",
        "Does it deliver what its contract, task list or issue asks for?",
        after=(*_MASKED, "test", "proof"),
    )
    review: ReviewSection = _row(
        ReviewSection,
        "signal",
        "What is wrong with the branch as a whole?",
        after=(*_MASKED, "coverage"),
        defers_to=("policy", "contract"),
    )
    proof: ProofSection = _row(
        ProofSection,
        "approval",
        "Do the tests prove the change, and are its claims true?",
        runs_code=True,
        after=(*_MASKED, "test", "coverage"),
    )
    coverage: CoverageSection = _row(
        CoverageSection, "signal", "Did coverage drop, and which changed lines never ran?", runs_code=True
    )

    def section(self, gate: str) -> GateSection:
        section: GateSection = getattr(self, gate)
        return section

    def mode(self, gate: str) -> Mode:
        return self.section(gate).mode or GATES[gate].default

    def decides(self, gate: str) -> bool:
        """Whether the gate can keep a change from passing."""
        return self.mode(gate) in ("blocking", "approval")


GATES: dict[str, Gate] = {row.name: row.metadata["gate"]._replace(name=row.name) for row in fields(Gates)}
