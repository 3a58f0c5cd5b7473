"""Runs one test command, or the part of it that matters, on other trees than the candidate."""

import posixpath
from dataclasses import replace

from verifybot.gates.commands import Judged
from verifybot.gates.context import Context
from verifybot.gates.proof.scope import Scope
from verifybot.gates.test.suites import suite_of
from verifybot.git.compose import copy_of
from verifybot.git.tree import Tree
from verifybot.model.findings import Finding, unverified
from verifybot.model.paths import is_below
from verifybot.model.plan import Check
from verifybot.results.types import Case, CaseStatus, UnreadableReport
from verifybot.runs.run import Run
from verifybot.toolchains.folder import Folder
from verifybot.toolchains.narrowing import narrowed
from verifybot.toolchains.resolve import Step, resolve

_ENDINGS = {"python": (".py",), "go": (".go",), "rust": (".rs",), "node": ("js", "jsx", "ts", "tsx")}


class Results:
    def __init__(self, run: Run) -> None:
        self.run = run
        try:
            self.suite = None if run.captured.problem else suite_of(run)
        except UnreadableReport:
            self.suite = None
        self.cases = {case.id: case for case in self.suite.cases} if self.suite else {}
        self.failed = self.having(CaseStatus.FAILED)

    def having(self, status: CaseStatus) -> list[Case]:
        return [case for case in self.cases.values() if case.status is status]

    def status(self, case: Case) -> CaseStatus | None:
        """None if it did not run. A quiet runner names only the tests that did not pass."""
        if case.id in self.cases:
            return self.cases[case.id].status
        return CaseStatus.PASSED if self.suite and self.suite.unlisted_passed else None

    @property
    def is_whole(self) -> bool:
        """Whether a test that it does not list was really left out."""
        stopped = self.suite is not None and (self.suite.cut_short or any(c.load_error for c in self.failed))
        return not self.run.captured.problem and not (self.run.exit_code and (stopped or not self.cases))

    def unusable(self, what: str) -> Finding:
        """`what` are the tests and the code that were tried."""
        problem = self.run.captured.problem
        cause = next((case.message for case in self.failed), f"{self.run.title} gave no results.")
        return unverified(
            "proof/no-result",
            f"{what} could not be tried: {problem.message if problem else cause}",
            problem.fix if problem else "Make the tests run on a fresh checkout, with `setup` in the config.",
            detail=self.run.tail,
        )


class Trials:
    """One at a time, and only after the test gate: two runs of a suite may want the same port or file."""

    def __init__(self, context: Context, check: Check, judged: Judged) -> None:
        self.context, self.check, self.judged = context, check, judged
        head = context.runs.run(check)
        self.head = Results(head)
        if head.exit_code and head.captured.started_meter and not self.head.failed:
            self.head = Results(context.runs.run(replace(check, measures=False)))
        if "test" not in context.gates:
            judged.note(self.head.run)
        self._runners = head.behind.runners
        self.ecosystems = {step.tool.ecosystem for step in self._runners if step.tool}

    def own(self, scope: Scope) -> Scope:
        """Without the files that belong to another command."""
        if scope is None or not self._runners or self.ecosystems - _ENDINGS.keys():
            return scope
        endings = tuple(ending for name in self.ecosystems for ending in _ENDINGS[name])
        return [p for p in scope if p.endswith(endings) and any(is_below(p, s.cwd) for s in self._runners)]

    def on(self, tree: Tree, scope: Scope, role: str, timeout: float | None = None) -> Results:
        check = self._narrowed(tree, scope) or replace(self.check, measures=False)
        return self._run(replace(check, timeout=min(check.timeout, timeout or check.timeout)), tree, role)

    def on_base(self) -> Results:
        """The whole command, as the coverage gate and earlier verifications ran it."""
        results = self._run(self.check, self.context.merge_base, "base")
        if results.run.exit_code and results.run.captured.started_meter and not results.failed:
            return self._run(replace(self.check, measures=False), self.context.merge_base, "base")
        return results

    def control(self, scope: Scope) -> Results:
        """The candidate in a checkout, which lacks what git ignores in the working tree."""
        return self.on(copy_of(self.context.head), scope, "rerun")

    def keep(self, results: Results) -> None:
        """On a mixed tree a failure is an answer, and worth storing."""
        if results.run.tree is not self.context.merge_base:
            self.context.runs.vouch([results.run], sound=True)

    def _run(self, check: Check, tree: Tree, role: str) -> Results:
        for earlier in self.context.plan.checks_for("test") if self.check.configured else ():
            builds = not resolve(earlier.command, Folder(tree, earlier.cwd)).runners
            if earlier.name in self.check.after and builds and not earlier.once:
                self.judged.note(self.context.runs.run(earlier, tree, role))
        return Results(self.judged.note(self.context.runs.run(check, tree, role)))

    def _narrowed(self, tree: Tree, scope: Scope) -> Check | None:
        behind = resolve(self.check.command, Folder(tree, self.check.cwd))
        if len(behind.runners) != 1:
            return None
        step = behind.runners[0]
        assert step.tool
        if not step.standalone or any(map(_may_build, behind.work[: behind.work.index(step)])):
            return None
        selectors = [self._selector(step, path) for path in scope or ()]
        command = narrowed(step, selectors, tree) if selectors else None
        if step.tool.name == "pytest":  # else one file that does not load keeps all others from running
            command = f"{command or ' '.join(step.call.words)} --continue-on-collection-errors --maxfail=0"
        reports = self.check.reports if step.cwd == self.check.cwd else ()
        only = replace(self.check, command=command or "", cwd=step.cwd, reports=reports, measures=False)
        return only if command else None

    def _selector(self, step: Step, path: str) -> tuple[str, ...]:
        """A whole file, as `Case.selector` would name it. Empty if the runner cannot be told."""
        assert step.tool
        relative = posixpath.relpath(f"/{path}", f"/{step.cwd}")
        if step.tool.name == "unittest":
            return self._module(path)
        if step.tool.name == "pytest":
            return (f"./{relative}",)
        if step.tool.ecosystem == "go":
            return (f"./{posixpath.dirname(relative)}",)
        return (path,) if step.tool.ecosystem == "node" else ()

    def _module(self, path: str) -> tuple[str, ...]:
        """Its name depends on where discovery starts, which the head's results show."""
        parts = path.removesuffix(".py").split("/")
        names = (".".join(parts[start:]) for start in range(len(parts)))
        return tuple(name for name in names if any(id.startswith(f"{name}.") for id in self.head.cases))[:1]


def _may_build(step: Step) -> bool:
    return step.tool is None or (step.tool.name == "tsc" and "--noEmit" not in step.call.argv)
