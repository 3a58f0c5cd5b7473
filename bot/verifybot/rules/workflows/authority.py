"""Settles, for a gate, what the workflows decide and what they leave to detection."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from verifybot.core.git.tree import Tree
from verifybot.core.plan import Check, Omitted
from verifybot.core.text.paths import is_below
from verifybot.languages.toolchains.folder import Folder
from verifybot.languages.toolchains.purposes import Purpose, purpose_of_step
from verifybot.languages.toolchains.resolve import resolve

if TYPE_CHECKING:
    from verifybot.rules.workflows.jobs import WorkflowJob
    from verifybot.rules.workflows.left_out import LeftOut

_SELECTS = re.compile(r"test .*(-[mk] |--doctest|\w/\w)")
"""A command that picks some tests out. It cannot stand for a job that we could not follow."""


@dataclass(frozen=True, slots=True)
class WorkflowPlan:
    jobs: tuple[WorkflowJob, ...] = ()
    checks: tuple[Check, ...] = ()
    left_out: tuple[tuple[WorkflowJob, LeftOut], ...] = ()
    faults: tuple[str, ...] = ()

    def jobs_of(self, check: Check) -> list[WorkflowJob]:
        """Those that run the check's command, or one that comes to the same."""
        return [job for job in self.jobs if check.origin and job.key in check.origin.jobs]


@dataclass
class Settled:
    checks: list[Check] = field(default_factory=list)
    left_out: list[Omitted] = field(default_factory=list)
    """What CI runs and we do not, and what we detected and CI does not run."""
    blocked: list[tuple[WorkflowJob, Omitted]] = field(default_factory=list)
    apart: list[WorkflowJob] = field(default_factory=list)
    """The jobs of which something is left out or blocked."""
    whole: bool = False
    """Whether the workflows name all that the gate has to run."""


def settle(plan: WorkflowPlan, gate: str, detected: Sequence[Check], tree: Tree) -> Settled:
    """Tests are detected unless CI runs some. Linters are detected only if we cannot see what CI runs."""
    own = [check for check in plan.checks if check.gate == gate]
    apart = [each for _, each in plan.left_out if each.gate == gate or (not each.gate and each.opaque)]
    stuck = [each for each in apart if each.needs and not _is_covered(each, own)]
    is_silent = not plan.checks if gate != "test" else not own
    is_open = bool(plan.faults) or any(each.opaque for each in apart)
    spoken = [
        check
        for check in plan.checks
        if not check.builds
        and _speaks_for(check, gate, tree)
        and not (is_open and _SELECTS.search(check.command))
    ]
    spare = [
        check
        for check in detected
        if not any(_overlap(check, other, tree) for other in spoken)
        and not any(_nested(check.cwd, each.cwd) for each in stuck)
    ]
    whole = not is_open and (not is_silent or bool(stuck))
    settled = Settled(own if whole else [*own, *spare], whole=whole)
    settled.apart = list(dict.fromkeys(job for job, each in plan.left_out if each in apart))
    settled.left_out = [each.omitted(gate) for each in apart if each not in stuck]
    settled.left_out += [Omitted("A workflow that cannot be read", gate, fault) for fault in plan.faults]
    settled.left_out += [Omitted(check.title, gate, "no workflow runs it") for check in spare if whole]
    fix = f"Set `gates.{gate}.run` to a command that can run here."
    for job, each in (pair for pair in plan.left_out if pair[1] in stuck):
        place = "" if each.cwd == "." else f" in {each.cwd}"
        reason = f"{each.what}{place} ({each.path}:{each.line}) was not run: {each.reason}."
        settled.blocked.append((job, Omitted(each.what, gate, reason, fix)))
    return settled


def _speaks_for(check: Check, gate: str, tree: Tree) -> bool:
    """A test script may run the linters too."""
    steps = resolve(check.command, Folder(tree, check.cwd)).work
    return check.gate == gate or (gate != "test" and Purpose.LINT in map(purpose_of_step, steps))


def _is_covered(each: LeftOut, own: Sequence[Check]) -> bool:
    return any(is_below(each.cwd, check.cwd) or each.cwd == "." for check in own if not check.builds)


def _nested(one: str, other: str) -> bool:
    return is_below(one, other) or is_below(other, one)


def _overlap(detected: Check, stated: Check, tree: Tree) -> bool:
    """Whether a workflow's command may be for the project that a detected one is for."""
    ours, theirs = (resolve(check.command, Folder(tree, check.cwd)) for check in (detected, stated))
    kinds = [{tool.ecosystem for tool in each.tools} for each in (ours, theirs)]
    places = {step.cwd for step in theirs.work}
    return any(is_below(detected.cwd, place) for place in places) and (
        not all(kinds) or bool(kinds[0] & kinds[1])
    )
