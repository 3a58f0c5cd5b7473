"""What became of each fault, and how many of the tests had their chance at it."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from verifybot.gates.proof.mutation.runner import Ending
from verifybot.gates.proof.mutation.selection import Mutation

NOTICED = (Ending.FAILED, Ending.CRASHED, Ending.HUNG)
UNREACHED = "unreached"
OWN, NEAR, ALL = "own", "near", "all"
"""How far a search went: the tests that the change wrote, the files near the change, or every test."""


@dataclass
class Tally:
    """What became of each fault, by its id. It is stored as JSON."""

    endings: dict[str, str] = field(default_factory=dict)
    scopes: dict[str, str] = field(default_factory=dict)
    by_own: dict[str, str] = field(default_factory=dict)
    """The endings under the change's own tests alone."""
    ran: list[str] = field(default_factory=list)
    """The files that were loaded, and as `path:line` the functions that ran."""
    trouble: str = ""
    compared: list[int] = field(default_factory=list)
    """On how many faults old and new tests were compared, and how many the old ones reach."""

    def having(self, faults: Iterable[Mutation], *endings: str) -> list[Mutation]:
        return [fault for fault in faults if self.endings.get(fault.id) in endings]

    def open(self, faults: Iterable[Mutation]) -> list[Mutation]:
        return [fault for fault in faults if self.endings.get(fault.id) not in (*NOTICED, Ending.INVALID)]

    def add(self, later: "Tally", faults: Iterable[Mutation]) -> None:
        """Takes in another test command's results. A fault only got as far as the shorter search."""
        for id in (fault.id for fault in faults):
            ending, scope = later.endings.get(id, UNREACHED), later.scopes.get(id, OWN)
            if ending != UNREACHED or id not in self.endings:
                self.endings[id] = ending
            self.scopes[id] = min(scope, self.scopes.get(id, ALL), key=(OWN, NEAR, ALL).index)
        self.by_own |= later.by_own
        self.ran, self.trouble = sorted({*self.ran, *later.ran}), self.trouble or later.trouble

    def doubt(self) -> None:
        """There are tests that were not asked."""
        self.scopes = {id: NEAR if scope == ALL else scope for id, scope in self.scopes.items()}
