"""Everything that a gate may look at."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from verifybot.git.patch import added_lines
from verifybot.git.repo import Repo
from verifybot.git.tree import Tree
from verifybot.model.change import Change
from verifybot.model.once import Once
from verifybot.model.plan import Plan
from verifybot.policy.config.schema import Config
from verifybot.policy.request import Request
from verifybot.policy.rules import Rules
from verifybot.runs.host import Host
from verifybot.secrets.redact import Redactor

if TYPE_CHECKING:
    from verifybot.runs.service import Runs


@dataclass(frozen=True)
class Context:
    request: Request
    host: Host
    repo: Repo
    change: Change
    head: Tree
    """The candidate, uncommitted work included."""
    merge_base: Tree
    tip: Tree
    """The base branch as it is now."""
    rules: Rules
    plan: Plan
    redactor: Redactor
    """The engine applies it to the whole report, so gates need only tell it the values they find."""
    _runs: "Runs | None"
    _added: Once[dict[str, list[range]]] = field(default_factory=Once)

    @property
    def config(self) -> Config:
        return self.rules.config

    @property
    def runs(self) -> "Runs":
        assert self._runs, "only a gate with planned checks runs commands"
        return self._runs

    def added_lines(self, path: str) -> list[range]:
        """The lines of the candidate's file that the merge base lacks."""
        change = self.change
        return self._added.get((), lambda: added_lines(self.repo, change.merge_base, change.candidate)).get(
            path, []
        )

    def is_added(self, path: str, line: int) -> bool:
        return any(line in lines for lines in self.added_lines(path))
