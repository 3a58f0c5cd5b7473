"""Describes one edit to the config, workflows or tool settings that check a change."""

from typing import NamedTuple

from verifybot.core.git.patch import hunks
from verifybot.gates.context import Context


class RuleEdit(NamedTuple):
    path: str
    what: str
    """Completes the sentence "The change ..."."""
    decisive: bool
    """Whether it changes what a blocking gate really runs."""
    word: str = ""
    """Marks the line to point at."""
    minor: bool = False
    """It is listed, and is no warning: nothing suggests that less is checked."""

    @property
    def weight(self) -> tuple[bool, bool]:
        return self.decisive, not self.minor

    def line(self, context: Context) -> int | None:
        """The first added line that holds `word`, else the first added line."""
        change = context.change
        # One file's patch is much cheaper than that of a whole large change.
        own = hunks(context.repo, change.merge_base, change.candidate, paths=[self.path])
        added = [number for hunk in own for number in hunk.new]
        lines = context.head.text(self.path).split("\n")
        marked = (number for number in added if self.word in "".join(lines[number - 1 : number]))
        return next(marked, added[0] if added else None)
