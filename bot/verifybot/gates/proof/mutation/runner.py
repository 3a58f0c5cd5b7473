"""Runs one test command in the copy, as cheaply as its runner allows: in a worker, alone, or whole."""

import json
import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from enum import StrEnum
from typing import NamedTuple

from verifybot.core.plan import Check
from verifybot.core.text.paths import is_test_code
from verifybot.gates.proof.mutation.probes import Hits, Probes
from verifybot.gates.proof.mutation.selection import Mutation
from verifybot.gates.proof.trials import Trials
from verifybot.gates.test.suites import MOST_RERUNS, Results, builds_for
from verifybot.languages.syntax import Unparsed
from verifybot.languages.syntax.mutants import Mutator
from verifybot.languages.table import LANGUAGES
from verifybot.languages.toolchains.folder import Folder
from verifybot.languages.toolchains.narrowing import narrowed, narrowed_to_files
from verifybot.languages.toolchains.resolve import Step, resolve
from verifybot.runs.scratch_copy import RunnerProcess, ScratchCopy

TestSet = tuple[tuple[str, ...], ...] | None
"""Tests, by their selectors. None stands for all."""
_THRESHOLD = re.compile(r"(?i)coverage.*(?:threshold|not reached|fail.under)")


class Ending(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    """An assertion did."""
    CRASHED = "crashed"
    HUNG = "hung"
    INVALID = "invalid"
    """It does not compile."""
    UNABLE = "unable"
    """The run shows nothing."""


class Execution(NamedTuple):
    ending: Ending
    tests: TestSet
    """Those that ran, up to the first failure."""
    seconds: float = 0
    alone: bool = True
    """It had a process of its own."""
    stale: bool = False
    """It failed in surroundings that a worker had used before. From now on, the worker makes new ones."""


class MutantRunner:
    def __init__(
        self,
        copy: ScratchCopy,
        trials: Trials,
        probes: Probes,
        deadline: float,
        files: Sequence[str] = (),
        overlay: Mapping[str, bytes | None] | None = None,
    ) -> None:
        """`files` are the only test files to run. `overlay` has files that replace the candidate's."""
        self._copy, self._trials, self.probes, self.deadline = copy, trials, probes, deadline
        self._unmutated = {**probes.files, **(overlay or {})}
        behind = trials.head.run.behind
        tools = {step.tool for step in behind.runners}
        mutators = (each.mutator() for each in LANGUAGES if not tools.isdisjoint(each.tools()))
        self._mutators = [each for each in mutators if each] or [Mutator()]
        self._builds = [*builds_for(trials.context, trials.check, copy.site.tree), *trials.check.before]
        self._worker: RunnerProcess | None = None
        self.keep_to(files)
        self._on_start: Hits = {}
        self._start_seconds = 0.0
        """What a worker took to load or compile the tests, which a run without it must do again."""

    def keep_to(self, files: Sequence[str]) -> None:
        """From now on only these test files are run, or with none all."""
        behind = self._trials.head.run.behind
        self._files, self._step, self._wants_worker = files, self._call(behind.runners, files), True
        self._may_build = not files and bool(self._builds or any(step.may_build for step in behind.work))
        self.can_run = bool(self._step or not files)
        if not self._mutators[0].LOADS_ON_DEMAND:
            self.close()

    @property
    def left(self) -> float:
        return self.deadline - time.monotonic()

    @property
    def can_select(self) -> bool:
        return self._step is not None

    def close(self) -> None:
        if self._worker:
            self._worker.stop()
        self._worker = None

    def trace(self, tests: TestSet) -> tuple[Execution, Hits]:
        """Runs the tests with no fault. Where a cheap way fails or sees nothing, the next is taken."""
        while True:
            self.probes.hits()
            attempt = self.run(tests, self.left)
            hits = self.probes.hits()
            if attempt.stale:
                continue
            for number, names in self._on_start.items() if not attempt.alone else ():
                hits.setdefault(number, set()).update(names)
            blind = not hits and bool(self.probes.sources) and attempt.alone and self._may_build
            if tests is not None or self.left <= 0 or (attempt.ending is Ending.PASSED and not blind):
                return attempt, hits
            if not attempt.alone:
                self.close()
                self._wants_worker = False
            elif self._step and self._may_build:
                self._step = None
            else:
                return attempt, hits

    def attempt(self, fault: Mutation, tests: TestSet, limit: float, *, alone: bool) -> Execution:
        """A pass only counts if the fault ran. With `alone`, a worker's does not count at all."""
        try:
            content, probe = self.probes.faulty(fault)
        except Unparsed:
            return Execution(Ending.INVALID, tests)
        switch = self.probes.switch_of(fault)
        suits_worker = switch if self._mutators[0].SWITCHES else probe
        for own_process in (False, True) if suits_worker else (True,):
            attempt = self.run(tests, limit, {fault.path: content}, alone=own_process, switch=switch)
            ran = probe is None or not {probe, switch}.isdisjoint(self.probes.hits())
            if attempt.ending is not Ending.PASSED or (ran and (attempt.alone or not alone)):
                return attempt
            if attempt.alone:
                break
        return Execution(Ending.UNABLE, tests)

    def run(
        self,
        tests: TestSet,
        limit: float,
        files: Mapping[str, bytes] | None = None,
        *,
        alone: bool = False,
        switch: int | None = None,
    ) -> Execution:
        """A run that the deadline cuts short shows nothing."""
        worker = None if alone else self._started()
        limit += 0 if worker else 3 * self._start_seconds
        if (allowed := min(limit, self.left)) <= 0:
            return Execution(Ending.UNABLE, tests)
        switches = worker and self._mutators[0].SWITCHES
        self._copy.write({**self._unmutated, **(self.probes.switched if switches else files or {})})
        started = time.monotonic()
        if worker:
            done = self._ask(worker, tests, list(files or ()), switch, allowed)
            if done.ending is Ending.UNABLE:
                return self.run(tests, limit, files, alone=True)
        else:
            done = Execution(self._launch(tests, allowed), tests)
        ending = Ending.UNABLE if done.ending is Ending.HUNG and allowed < limit else done.ending
        return done._replace(ending=ending, seconds=time.monotonic() - started, alone=worker is None)

    def selector(self, name: str) -> tuple[str, ...] | None:
        """For what a probe calls a test: its selector, its file or folder, or its file and titles as JSON."""
        step, tree = self._step, self._copy.site.tree
        if not (step and step.tool and step.tool.select_file) or name in ("", "*"):
            return None
        if name.startswith('["/'):
            with suppress(ValueError, RecursionError):
                file, *titles = map(str, json.loads(name))
                return (*own, *titles) if (own := self.selector(file)) else None
            return None
        if not name.startswith("/"):
            return (name,)
        path = name.removeprefix(f"{self._copy.site.root}/")
        if not name.endswith("/") and not (path in tree and is_test_code(path)):
            return None
        return step.tool.select_file(path, step.cwd, ()) if not path.startswith("/") else None

    def _call(self, runners: Sequence[Step], files: Sequence[str]) -> Step | None:
        """The one call that runs the tests, if it can stand alone."""
        if len(runners) != 1 or not runners[0].standalone:
            return None
        step, tree = runners[0], self._copy.site.tree
        if not files:
            return step
        command = narrowed_to_files(step, files, tree, self._trials.head.cases)
        return next(iter(resolve(command, Folder(tree, step.cwd)).runners), None) if command else None

    def _started(self) -> RunnerProcess | None:
        if self._worker or not (self._wants_worker and self._step) or self.left <= 0:
            return self._worker
        step, site, self._wants_worker = self._step, self._copy.site, False
        if self._mutators[0].LOADS_ON_DEMAND:
            step = self._trials.head.run.behind.runners[0]
        started = time.monotonic()
        self._copy.write({**self._unmutated, **self.probes.switched})
        check = self._trials.check.calling(" ".join(step.call.words), step.cwd)
        self._worker = self._copy.start(check, lambda folder: self._mutators[0].worker(step, folder))
        if self._worker:
            if (
                self._worker.ask({"files": [str(site.root / p) for p in self.probes.files]}, self.left)
                is None
            ):
                self.close()
            self._on_start, self._wants_worker = self.probes.hits(), self._worker is not None
            self._start_seconds = time.monotonic() - started
        return self._worker

    def _ask(
        self, worker: RunnerProcess, tests: TestSet, changed: list[str], switch: int | None, limit: float
    ) -> Execution:
        root = self._copy.site.root
        request = {"tests": tests, "changed": [str(root / p) for p in changed], "root": str(root)}
        reply = worker.ask({**request, "within": self._files, "switch": switch, "limit": limit}, limit + 0.2)
        if reply is None:
            ending = Ending.HUNG if worker.is_alive else Ending.UNABLE
            self.close()
            self._wants_worker = bool(changed)
            return Execution(ending, tests)
        last, names = reply.get("last"), reply.get("ran")
        ran = tests[: last + 1] if tests and isinstance(last, int) and last >= 0 else tests
        if isinstance(names, list) and names and all(found := [self.selector(str(each)) for each in names]):
            ran = tuple(filter(None, found))
        with suppress(ValueError):
            return Execution(Ending(str(reply.get("status"))), ran, stale=reply.get("stale") is True)
        return Execution(Ending.UNABLE, tests)

    def _launch(self, tests: TestSet, limit: float) -> Ending:
        until = time.monotonic() + limit
        for build in () if self._step else self._builds:
            if (code := self._copy.run(build, max(0.1, until - time.monotonic())).exit_code) != 0:
                return Ending.INVALID if code else Ending.UNABLE
        return self._ending(Results(self._copy.run(self._check(tests), max(0.1, until - time.monotonic()))))

    def _check(self, tests: TestSet) -> Check:
        step, check = self._step, self._trials.check
        if step is None:
            return check
        few = tests and len(tests) <= MOST_RERUNS and narrowed(step, tests, self._copy.site.tree)
        command = f"{few or ' '.join(step.call.words)} {self._mutators[0].stopping_early(step)}"
        return check.calling(command, step.cwd)

    def _ending(self, results: Results) -> Ending:
        run = results.run
        if run.exit_code is None:
            return Ending.HUNG if run.captured.completed.stopped.startswith("timed out") else Ending.UNABLE
        if run.exit_code == 0 or (not results.failed and results.suite and _THRESHOLD.search(run.output)):
            return Ending.PASSED
        if any(re.search(each.COMPILE_ERROR, run.output) for each in self._mutators):
            return Ending.INVALID
        if not results.failed:  # beside a runner, a linter or a compiler may be what minds
            return Ending.INVALID if run.behind.runners and len(run.behind.work) > 1 else Ending.FAILED
        crash = "|".join(each.CRASH for each in self._mutators)
        crashed = all(case.load_error or re.search(crash, case.message) for case in results.failed)
        return Ending.CRASHED if crashed else Ending.FAILED
