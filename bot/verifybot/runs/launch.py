"""Executes one check in one checkout, and gathers what it wrote."""

import itertools
import os
import shlex
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path

from verifybot.core.errors import Cancelled
from verifybot.core.findings import Finding, digest, stated, unverified
from verifybot.core.git.snapshot import untracked_since
from verifybot.core.git.tree import Tree
from verifybot.core.once import Once
from verifybot.core.plan import WORKSPACE, Check
from verifybot.core.text.paths import is_generated
from verifybot.core.text.strings import some
from verifybot.languages.python.project import source_roots
from verifybot.languages.toolchains.folder import Folder
from verifybot.languages.toolchains.purposes import rewrites
from verifybot.languages.toolchains.resolve import Resolution, resolve, with_arguments
from verifybot.runs import summary
from verifybot.runs.command import Command
from verifybot.runs.evidence.captured import Captured
from verifybot.runs.host import Progress
from verifybot.runs.instrument import Instruments, instrument
from verifybot.runs.leftovers import Leftovers, ReportWatch
from verifybot.runs.mtimes import drop_if_stale
from verifybot.runs.process import NO_LOG, CommandLog, Completed
from verifybot.runs.resources import Claims, namespaces
from verifybot.runs.run import is_among, names_report
from verifybot.runs.scratch_copy import ScratchCopy
from verifybot.runs.sites import Site, Sites, evidence_of, excerpt_of, lacking
from verifybot.runs.workspace import read_within

_AT_ONCE = max(4, os.cpu_count() or 1)
_GOES_BY_TIMES = "CARGO_TARGET_DIR"
_PLACES = {"base": " on the base", "rerun": " again"}


class Launcher:
    def __init__(self, sites: Sites, planned: Sequence[Check]) -> None:
        self._sites, self._host, self._planned = sites, sites.host, planned
        self._slots = threading.Semaphore(_AT_ONCE)
        self._claims = Claims(self._host.store, self._host.cancel)
        self._report_locks: dict[tuple[str, str], threading.Lock] = {}
        self.under_way = threading.Event()
        """Set once a command or its install has been started, or stored evidence has answered."""
        self.past_install = threading.Event()
        """Likewise, but not for an install."""
        self._fresh: Once[None] = Once()
        self._numbers = itertools.count(1)
        self._litter: Leftovers | None = None

    def launch(self, check: Check, tree: Tree, role: str, reports: list[str]) -> Captured:
        """`reports` are the patterns of the files that it should write into the tree."""

        def say(text: str) -> None:
            self._host.progress(Progress(check.gate, "running", text))
            self.under_way.set()

        if self._host.cancel.is_set():
            raise Cancelled
        behind = resolve(check.command, Folder(tree, check.cwd))
        site = self._sites.get(tree, say, private=check.command if rewrites(behind) else "")
        if site.problem:
            return Captured(Completed(None, "", 0), tree.id, problem=site.problem, setup=tuple(site.evidence))
        out, asked = f"out-{next(self._numbers)}", summary.SummaryRequest(tree.id)
        command, added = self._command(check, behind, site, out)
        command = replace(command, env={**command.env, **asked.variables(str(site.scratch / out))})
        if site.in_place and (target := added.env.get(_GOES_BY_TIMES)):
            self._fresh.get(target, lambda: drop_if_stale(Path(target), site.root, tree))
        patterns = sorted({*reports, *added.own_reports, *added.own_coverage})
        with ExitStack() as held:
            held.enter_context(self._claims.hold(check))
            for pattern in patterns:  # two commands that write one report must not overlap
                held.enter_context(self._report_locks.setdefault((tree.commit, pattern), threading.Lock()))
            held.enter_context(self._slots)
            leftovers = self._expect_litter(site, behind)
            backup = site.workspace.scratch / f"{out}-kept" if site.in_place else None
            watch = ReportWatch(site.workspace.root, patterns, backup)
            held.callback(watch.restore)
            say(f"running {check.title}{_PLACES.get(role, '')}")
            log = self.log_for(check, role)
            self.past_install.set()
            done = self._host.executor.run(replace(command, log=log), site.workspace, self._host.cancel)
            log.end(done)
            written = watch.written()
        if missing := self._wanted_submodules(check, tree, done):
            problem = stated(
                "setup/submodule", f"{check.title} failed, but {lacking(missing)}", excerpt_of(done)
            )
            ran = replace(evidence_of(check.name, check.command, done, tree.id, role), status="error")
            return Captured(Completed(None, "", 0), tree.id, problem=problem, setup=(*site.evidence, ran))
        changed = [path for path in site.modified() if path not in written and self._counts(path)]
        changed = [] if check.origin and rewrites(behind) else changed  # CI takes its exit code alone
        new = [
            path for path in site.created() if path not in written and not leftovers & set(path.split("/"))
        ]
        touched = [path for path in (*changed, *new) if path not in site.blamed]
        site.blamed.update(touched)
        own = [path for path in added.own_coverage if path in written]
        return Captured(
            done,
            tree.id,
            str(site.root),
            {path: data for path, data in written.items() if path not in own or is_among(path, reports)},
            results=_read(site, out, added.results),
            coverage=_read(site, out, added.coverage) or tuple(written[path] for path in own),
            started_meter=added.started_meter,
            reported_ms=asked.reported_ms(b"".join(_read(site, out, [summary.NAME])), done),
            problem=self._problem(check, site, done, changed),
            touched=tuple(touched[:20]),
            setup=tuple(site.evidence),
        )

    @contextmanager
    def copy_for(self, check: Check, tree: Tree, *, is_last: bool) -> Iterator[ScratchCopy]:
        """A checkout of `tree` that no other run sees, while the check's resources are held.

        The last to run on `tree` gets the one that the others used, with its install and its build caches.
        """
        takes_over = is_last and not self._sites.change.in_place
        site = self._sites.get(tree, lambda _: None, private="" if takes_over else "copy")

        def command_for(each: Check) -> Command:
            behind = resolve(each.command, Folder(tree, each.cwd))
            return self._command(replace(each, measures=False), behind, site, "out-copy")[0]

        with self._claims.hold(check), closing(ScratchCopy(site, self._host, command_for)) as copy:
            yield copy

    def log_for(self, check: Check, role: str) -> CommandLog:
        """A scanner's output may hold secrets of shapes that we cannot mask."""
        return NO_LOG if check.gate == "security" else self._host.open_log(check.command, role)

    def tidy(self) -> list[str]:
        """Clears the working tree of what known tools left, and returns the new files that remain."""
        if self._litter is None:
            return []
        self._litter.remove()
        home = self._sites.working_tree()
        return untracked_since(home.view, home.index)

    def _command(self, check: Check, behind: Resolution, site: Site, out: str) -> tuple[Command, Instruments]:
        # Cargo shares a target folder safely and gains much by it; other tools' caches are one a project.
        shared = any(tool.ecosystem == "rust" for tool in behind.tools) or check.cwd == "."
        cache = site.cache if shared else site.cache / digest(check.cwd)[:12]
        place = str(site.scratch / out)
        own = {name: value.replace(WORKSPACE, str(site.root)) for name, value in check.env}
        inherited = {**self._host.executor.env, **own}
        added = instrument(
            behind, site.tree, check.measures, out=place, cache=str(cache), inherited=inherited
        )
        script = f"mkdir -p {shlex.quote(place)}; {with_arguments(check.command, added.suffix)}"
        command = site.command(script, check.cwd, check.timeout)
        # The user's environment may hold an install of another checkout, or none at all.
        python = [step for step in behind.runners if step.tool and step.tool.ecosystem == "python"]
        roots = [
            root for step in python if not site.installs for root in source_roots(Folder(site.tree, step.cwd))
        ]
        imports = [*(str(site.root / root) for root in roots), *command.prepend.get("PYTHONPATH", ())]
        prepend = {**command.prepend, "PYTHONPATH": imports} if imports else command.prepend
        return replace(
            command, env={**own, **command.env, **added.env, **namespaces(check)}, prepend=prepend
        ), added

    def _expect_litter(self, site: Site, behind: Resolution) -> set[str]:
        """Returns the names of what the command's tools are known to leave."""
        places = [(step.cwd, name) for step in behind.steps if step.tool for name in step.tool.leftovers]
        if site.in_place:
            self._litter = self._litter or Leftovers()
            for cwd, name in places:
                self._litter.expect(
                    site.root / above.path / name for above in Folder(site.tree, cwd).upwards()
                )
        return {"__pycache__", *(name for _, name in places)}

    def _wanted_submodules(self, check: Check, tree: Tree, done: Completed) -> list[str]:
        """The missing ones that may be why a command failed.

        A linter fails over old debt too, so there only those that it names count.
        """
        missing = self._sites.missing_submodules(tree) if done.exit_code else []
        scans = check.gate in ("lint_type", "security")
        return [path for path in missing if not scans or path.rpartition("/")[2] in done.output]

    def _counts(self, path: str) -> bool:
        """Whether a change to this file voids a run."""
        return not is_generated(path) and not any(names_report(check, path) for check in self._planned)

    def _problem(self, check: Check, site: Site, done: Completed, changed: list[str]) -> Finding | None:
        if done.stopped.startswith("timed out"):
            fix = f"Find what hangs, or raise `gates.{check.gate}.timeout`."
            return unverified(
                f"{check.gate}/timeout", f"{check.title} {done.stopped}.", fix, detail=excerpt_of(done)
            )
        cause = self._host.executor.diagnose(site.workspace, done) if done.exit_code != 0 else ""
        if done.stopped or cause:
            reason = f"{check.title} {done.stopped or 'cannot run here'}. {cause}"
            return stated(
                f"{check.gate}/{'stopped' if done.stopped else 'unsupported'}", reason, excerpt_of(done)
            )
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
