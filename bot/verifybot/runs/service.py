"""Runs a check on a tree once, however many gates ask for it."""

import itertools
import os
import shlex
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from typing import TypeVar

from verifybot.execution.executor import Command
from verifybot.execution.process import Completed
from verifybot.execution.workspace import read_within
from verifybot.git.snapshot import untracked_since
from verifybot.git.tree import Tree
from verifybot.model.findings import Finding, digest, unverified
from verifybot.model.once import Once
from verifybot.model.paths import is_generated
from verifybot.model.plan import Check, Plan
from verifybot.model.text import last_lines, some, strip_ansi
from verifybot.runs.host import Host, Progress
from verifybot.runs.instrument import Instruments, instrument
from verifybot.runs.run import Captured, Run, names_report, report_patterns
from verifybot.runs.sites import Site, Sites, evidence_of
from verifybot.runs.traces import Litter, ReportWatch
from verifybot.toolchains.ecosystems.python import source_roots
from verifybot.toolchains.folder import Folder
from verifybot.toolchains.resolve import Resolution, resolve

T = TypeVar("T")
R = TypeVar("R")

_AT_ONCE = max(4, os.cpu_count() or 1)
_PLACES = {"head": "", "base": " on the merge base", "rerun": " again"}


def side_by_side(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    if len(items) < 2:
        return [work(item) for item in items]
    with ThreadPoolExecutor(min(len(items), 64)) as pool:
        return list(pool.map(work, items))


class Runs:
    def __init__(self, plan: Plan, head: Tree, sites: Sites, host: Host) -> None:
        self._plan, self._head, self.sites, self._host = plan, head, sites, host
        self._captured: Once[Captured] = Once()
        self._slots = threading.Semaphore(_AT_ONCE)
        self._report_locks: dict[tuple[str, str], threading.Lock] = {}
        self._numbers = itertools.count(1)
        self._litter = Litter()
        self._working_tree: Site | None = None

    def run(self, check: Check, tree: Tree | None = None, role: str = "head") -> Run:
        """`tree` is the candidate unless given. A `rerun` is never answered by an earlier run."""
        tree = tree or self._head
        for earlier in self._plan.checks if role == "head" else ():
            if earlier.name in check.after and earlier.gate in (check.gate, "test"):
                self.run(earlier)
        key = (check.command, check.cwd, check.measures, tree.commit, role == "rerun")
        captured = self._captured.get(key, lambda: self._capture(check, tree, role))
        if captured.problem and captured.problem.rule.startswith("setup/"):
            return Run(check, tree, captured, captured.setup)
        own = replace(
            evidence_of(check.name, check.command, captured.completed, tree, role), reused=captured.reused
        )
        return Run(
            check,
            tree,
            captured,
            (*captured.setup, replace(own, status="error") if captured.problem else own),
        )

    def close(self) -> list[str]:
        """Clears the working tree of what known tools left, and returns the new files that remain."""
        self._litter.remove()
        site = self._working_tree
        return untracked_since(site.view, site.index) if site else []

    def _capture(self, check: Check, tree: Tree, role: str) -> Captured:
        def say(text: str) -> None:
            self._host.progress(Progress(check.gate, "running", text))

        behind = resolve(check.command, Folder(tree, check.cwd))
        site = self.sites.get(tree, say, private=check.command if behind.rewrites else "")
        if site.problem:
            return Captured(Completed(None, "", 0), problem=site.problem, setup=tuple(site.evidence))
        out = f"out-{next(self._numbers)}"
        command, added = self._command(check, behind, site, out)
        sharing = [
            other for other in self._plan.checks if (other.command, other.cwd) == (check.command, check.cwd)
        ]
        patterns = sorted(
            {*added.own_reports, *(p for each in (check, *sharing) for p in report_patterns(each))}
        )
        with ExitStack() as held:
            for pattern in patterns:  # two commands that write one report must not overlap
                held.enter_context(self._report_locks.setdefault((tree.commit, pattern), threading.Lock()))
            held.enter_context(self._slots)
            if site.in_place:
                self._expect_litter(site, behind)
            backup = site.workspace.scratch / f"{out}-kept" if site.in_place else None
            watch = ReportWatch(site.workspace.root, patterns, backup)
            held.callback(watch.restore)
            say(f"running {check.title}{_PLACES.get(role, '')}")
            done = self._host.executor.run(command, site.workspace, self._host.cancel)
            reports = watch.written()
        return Captured(
            done,
            str(site.root),
            reports,
            results=_read(site, out, added.results),
            coverage=_read(site, out, added.coverage),
            started_meter=added.started_meter,
            problem=self._problem(check, site, done, reports),
            setup=tuple(site.evidence),
        )

    def _command(self, check: Check, behind: Resolution, site: Site, out: str) -> tuple[Command, Instruments]:
        folder = Folder(site.tree, check.cwd)
        # Cargo shares a target folder safely and gains much by it; other tools' caches are one a project.
        shared = any(tool.ecosystem == "rust" for tool in behind.tools) or check.cwd == "."
        cache = site.cache if shared else site.cache / digest(check.cwd)[:12]
        place = str(site.scratch / out)
        added = instrument(
            behind,
            folder,
            measure=check.measures,
            out=place,
            cache=str(cache),
            inherited=self._host.executor.env,
        )
        script = f"mkdir -p {shlex.quote(place)}; {check.command}{added.suffix}"
        command = site.command(script, check.cwd, check.timeout)
        prepend = dict(command.prepend)
        if not site.installs and any(
            step.tool and step.tool.ecosystem == "python" for step in behind.runners
        ):
            # The user's environment may hold an install of another checkout, or none at all.
            roots = [
                str(site.root / root)
                for step in behind.runners
                for root in source_roots(Folder(site.tree, step.cwd))
            ]
            prepend |= {"PYTHONPATH": [*roots, *prepend.get("PYTHONPATH", ())]} if roots else {}
        return replace(command, env={**command.env, **added.env}, prepend=prepend), added

    def _expect_litter(self, site: Site, behind: Resolution) -> None:
        self._working_tree = site
        for step in behind.steps:
            above = [folder.path for folder in Folder(site.tree, step.cwd).upwards()]
            self._litter.expect(
                site.root / path / name for path in above for name in (step.tool.litter if step.tool else ())
            )

    def _problem(self, check: Check, site: Site, done: Completed, reports: Iterable[str]) -> Finding | None:
        tail = last_lines(strip_ansi(done.output[-20_000:]))
        cause = self._host.executor.diagnose(site.workspace, done) if done.exit_code != 0 else ""
        if done.stopped:
            slow = done.stopped.startswith("timed out")
            fix = f"Find what hangs, or raise `gates.{check.gate}.timeout`." if slow else "See the message."
            rule = f"{check.gate}/{'timeout' if slow else 'stopped'}"
            return unverified(rule, f"{check.title} {done.stopped}.", cause or fix, detail=tail)
        if cause:
            return unverified(
                f"{check.gate}/unsupported", f"{check.title} cannot run here.", cause, detail=tail
            )
        changed = [
            path
            for path in site.modified()
            if path not in reports
            and not is_generated(path)
            and not any(names_report(c, path) for c in self._plan.checks)
        ]
        if changed:
            return unverified(
                f"{check.gate}/changed-files",
                f"{some(changed)} changed while {check.title} ran, so the run is no evidence.",
                "Commit what the command rewrites, or call it in a form that only checks.",
                path=changed[0],
            )
        return None


def _read(site: Site, out: str, names: Iterable[str]) -> tuple[bytes, ...]:
    scratch = site.workspace.scratch
    return tuple(data for name in names if (data := read_within(scratch, scratch / out / name)))
