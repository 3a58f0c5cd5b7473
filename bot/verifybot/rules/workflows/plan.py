"""Chooses, from all legs of all jobs, the commands to run: each once, from the leg that fits best."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache

from verifybot.core.git.tree import Tree
from verifybot.core.plan import Check
from verifybot.core.text.strings import one_line, shorten
from verifybot.languages.toolchains.folder import Folder
from verifybot.languages.toolchains.resolve import resolve
from verifybot.rules.workflows.actions import checks_out_elsewhere, hosted_hooks, is_chore
from verifybot.rules.workflows.authority import WorkflowPlan
from verifybot.rules.workflows.jobs import Leg, WorkflowJob
from verifybot.rules.workflows.left_out import LeftOut
from verifybot.rules.workflows.legs import LegReader
from verifybot.rules.workflows.options import essence
from verifybot.rules.workflows.reader import read_workflows
from verifybot.rules.workflows.versions import versions_of

_VARIANT = re.compile(
    r"(?i)\b(min(imum|imal)?|lowest|old(est)?|nightly|canary|next|pre-?release|downstream|upstream"
    r"|compat\w*|multiple"
    r"|versions|bench\w*|experimental)\b"
)
_NOT_OUR_BUILD = re.compile(
    r"(?i)docs?\b|site\b|pages|storybook|preview|release|publish|deploy|example|bench|size|wheel|sdist"
)
_BROWSER = re.compile(
    r"(playwright|cypress|browsers) install|setup-(chrome|edge|gecko)|\b(chromium|firefox|webkit)\b"
)
_MOST_LEGS = 40


@lru_cache(maxsize=16)
def workflow_plan(tree: Tree, base: str = "") -> WorkflowPlan:
    """`base` is the branch that the pull request aims at."""
    workflows, root = read_workflows(tree, base), Folder(tree, ".")
    chooser = _Chooser(tree)
    readers: list[tuple[int, LegReader]] = []
    for job in (job for job in (*workflows.jobs, *hosted_hooks(root)) if not job.optional):
        legs = sorted(_legs_for_here(job), key=lambda leg: _misfit(leg, root))[:_MOST_LEGS]
        readers += ((rank, LegReader(job, leg, root)) for rank, leg in enumerate(legs))
        chooser.left_out += [] if legs else [(job, each) for each in _whole(job, root)]
    for rank, reader in sorted(readers, key=lambda each: _preference(*each)):
        chooser.take(reader, is_first=rank == 0)
    return WorkflowPlan(
        workflows.jobs, _named(chooser.checks), tuple(dict.fromkeys(chooser.left_out)), workflows.faults
    )


def _legs_for_here(job: WorkflowJob) -> Iterator[Leg]:
    return (leg for leg in job.legs if not leg.elsewhere and not any(map(checks_out_elsewhere, leg.steps)))


def _whole(job: WorkflowJob, root: Folder) -> list[LeftOut]:
    """A job of which no leg can run here, under each gate that it may answer for."""
    leg = job.legs[0]
    if leg.steps:
        reader = LegReader(job, leg, root)
        found = [check.gate for check in reader.checks if not check.builds]
        gates = {*found, *(each.gate for each in reader.left_out if each.opaque)}
    else:
        gates = set() if is_chore(f"{job.id} {leg.elsewhere}") else {""}
    reason = leg.elsewhere or "it checks out another repository, or this one in another place"
    whole = LeftOut(f"the job `{job.id}`", job.path, job.line, reason)
    return [replace(whole, gate=gate, opaque=bool(leg.elsewhere)) for gate in sorted(gates)] or [whole]


def _misfit(leg: Leg, root: Folder) -> tuple[object, ...]:
    """Of a dependency's versions the newest fits best: all jobs share one environment, and get that one."""
    distance = sum(version.distance for version in versions_of(leg.matrix, leg.steps, root))
    others = (value for key, value in leg.matrix.items() if not versions_of({key: value}, (), root))
    return distance, _is_variant(leg.check_name), [_age(value) for value in others]


def _age(value: str) -> list[float]:
    version = re.fullmatch(r"[=~^v]*(\d[\d.]*)[x*]?", value)
    parts = [-int(part[:9]) for part in re.findall(r"\d+", version[1])] if version else []
    return [*parts, -math.inf] if parts or value == "latest" else [1]


def _is_variant(name: str) -> bool:
    return _VARIANT.search(name.replace("_", " ")) is not None


def _preference(rank: int, reader: LegReader) -> tuple[object, ...]:
    """The job that is most plainly the project's own run goes first."""
    job = reader.job
    origins = [check.origin for check in reader.checks if check.origin]
    lacking = max((len(origin.lacks) + len(origin.versions) for origin in origins), default=0)
    return rank > 0, _is_variant(f"{job.workflow} {job.id}"), reader.publishes, lacking, rank


class _Chooser:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.checks: list[Check] = []
        self.left_out: list[tuple[WorkflowJob, LeftOut]] = []
        self._taken: dict[tuple[str, str], tuple[int, LegReader]] = {}
        """For each call behind a check, that check's index and its leg."""

    def take(self, reader: LegReader, *, is_first: bool) -> None:
        job, said = reader.job, {(each.path, each.line) for _, each in self.left_out}
        self.left_out += ((job, e) for e in reader.left_out if is_first or (e.path, e.line) not in said)
        only_builds = all(check.builds for check in reader.checks)
        for check in reader.checks:
            places = f"{job.workflow} {job.id} {check.cwd}"
            if check.origin and self._is_for_a_browser(check, job):
                apart = LeftOut(check.title, check.source, check.origin.line, "it needs a browser", "test")
                self.left_out.append((job, apart))
            elif not (only_builds and (reader.publishes or _NOT_OUR_BUILD.search(places))):
                self._add(check, reader, is_first=is_first)

    def _is_for_a_browser(self, check: Check, job: WorkflowJob) -> bool:
        """Only beside another job's tests of that folder: a job's quick tests may follow the install too."""
        assert check.origin
        others = (each for each in self.checks if each.origin and job.key not in each.origin.jobs)
        return (
            check.gate == "test"
            and any(map(_BROWSER.search, (check.command, *check.origin.lacks)))
            and any((each.gate, each.cwd) == ("test", check.cwd) for each in others)
        )

    def _add(self, check: Check, reader: LegReader, *, is_first: bool) -> None:
        assert check.origin
        behind = resolve(check.command, Folder(self._tree, check.cwd))
        calls = [(step.cwd, essence(step.call.argv)) for step in behind.work] or [(check.cwd, check.command)]
        earlier = [self._taken.get(call) for call in calls]
        if not all(
            each and (each[1] is not reader or _is_repeat(check, self.checks[each[0]])) for each in earlier
        ):
            self._taken = dict.fromkeys(calls, (len(self.checks), reader)) | self._taken
            self.checks.append(check)
            return
        for index, _ in filter(None, earlier):
            same = self.checks[index]
            assert same.origin
            jobs = tuple(dict.fromkeys([*same.origin.jobs, reader.job.key]))
            self.checks[index] = replace(same, origin=replace(same.origin, jobs=jobs))
        if is_first and check.gate == "test" and same.origin and reader.job.key != same.origin.jobs[0]:
            reason = f"it repeats {same.title} in another set-up"
            self.left_out.append(
                (reader.job, LeftOut(check.title, check.source, check.origin.line, reason, "test"))
            )


def _is_repeat(check: Check, earlier: Check) -> bool:
    """In one job, a call with other variables is another check, unless we left out what prepares for it."""
    assert check.origin and earlier.origin
    own, other = ((each.lacks, each.versions) for each in (check.origin, earlier.origin))
    return check.env == earlier.env or own != other


def _named(checks: Iterable[Check]) -> tuple[Check, ...]:
    named: dict[str, Check] = {}
    for check in checks:
        name = shorten(one_line(check.command), 60) + ("" if check.cwd == "." else f" ({check.cwd})")
        name = next(
            each for n in range(len(named) + 1) if (each := f"{name} {n + 1}" if n else name) not in named
        )
        before = tuple(_as_named(each, named.values()) for each in check.before)
        named[name] = replace(
            check, name=name, before=before, origin=check.origin and replace(check.origin, name=name)
        )
    return tuple(named.values())


def _as_named(build: Check, named: Iterable[Check]) -> Check:
    """The check that runs this build. If another one only includes it, the build by itself."""
    same = next((each for each in named if (each.command, each.cwd) == (build.command, build.cwd)), None)
    name = f"{shorten(one_line(build.command), 60)} ({build.cwd})"
    return same or replace(build, name=name, origin=build.origin and replace(build.origin, name=name))
