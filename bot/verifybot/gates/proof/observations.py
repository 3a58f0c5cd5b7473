"""Collects what the proof gate's runs showed, over all test commands."""

from collections.abc import Collection
from dataclasses import dataclass, field

from verifybot.core.findings import Finding, Severity
from verifybot.gates.commands import Judged
from verifybot.gates.context import Context
from verifybot.gates.proof.definitions import Written
from verifybot.gates.proof.trials import Trials
from verifybot.languages.output.types import Case


@dataclass
class Observations(Judged):
    proving: list[Case] = field(default_factory=list)
    """Tests that pass on the head, as they fail on the base's code."""
    needing: list[Case] = field(default_factory=list)
    """Tests and files that fail there only for want of a name that the change adds."""
    changed: list[Case] = field(default_factory=list)
    """The base's tests, as they fail on the new code."""
    rewritten: set[Case] = field(default_factory=set)
    """Those of `proving` that took the place of one in `changed`."""
    lost: list[Case] = field(default_factory=list)
    held: dict[Finding, Collection[str]] = field(default_factory=dict)
    """Those of `findings` that wait for approval, each with the files of its tests."""
    tried_new: bool = False
    """Whether the change's tests gave results on the base's code."""
    suites: list[Trials] = field(default_factory=list)
    """The test commands that can run on other trees."""
    crossed: list[Trials] = field(default_factory=list)
    """The test commands whose old tests were tried."""
    has_other_suites: bool = False
    tailored: bool = False
    """The new code seems written for its tests, so they prove nothing."""
    tried_old: set[Written | None] = field(default_factory=set)
    """The base's tests that passed, failed because of the code, or are already reported as untried."""
    unchecked: bool = False
    """Whether the change edits old tests or their helpers, and only CI runs them."""
    not_run: list[str] = field(default_factory=list)

    def hold(self, finding: Finding, tests: Collection[str]) -> None:
        self.findings.append(finding)
        self.held[finding] = tests

    @property
    def proof(self) -> list[Case]:
        """Those of `proving` that may be called so."""
        return [] if self.tailored else [case for case in self.proving if case not in self.rewritten]

    @property
    def unsure(self) -> bool:
        return any(finding.unverified for finding in self.findings)


def weight(context: Context) -> Severity:
    """Of a fact that may well be meant. It is a warning, unless the repository asks for more."""
    return Severity.BLOCKING if context.is_blocking("proof") else Severity.IMPORTANT
