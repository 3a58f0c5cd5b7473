"""Runs a test command, or part of it, on trees that mix the base and the change."""

from collections.abc import Sequence
from dataclasses import replace

from verifybot.core.findings import Finding, unverified
from verifybot.core.git.compose import copy_of
from verifybot.core.git.tree import Tree
from verifybot.core.plan import DEFAULT_TIMEOUT, Check
from verifybot.core.text.paths import is_below
from verifybot.gates.commands import Judged
from verifybot.gates.context import Context
from verifybot.gates.proof.scope import Scope
from verifybot.gates.test.suites import Results, only_these, run_elsewhere, run_tests
from verifybot.languages.output.types import Case
from verifybot.languages.table import LANGUAGES, language_of
from verifybot.languages.toolchains.folder import Folder
from verifybot.languages.toolchains.narrowing import narrowed_to_files
from verifybot.languages.toolchains.resolve import resolve

_SLOWER, _SPARE_SECONDS = 4, 64


class Trials:
    """After the test gate, and outside the sandbox one at a time: two runs may want the same port or file."""

    def __init__(self, context: Context, check: Check, judged: Judged) -> None:
        self.context, self.check, self.judged = context, check, judged
        # The test gate shows the head's run, if it is part of this verification.
        self.head = Results(run_tests(context, check, Judged() if "test" in context.gates else judged))
        self.lacks_ci = check in context.plan.trials
        """Whether a test may fail only for want of what CI gives it."""
        self._runners = self.head.run.behind.runners
        tools = {step.tool for step in self._runners}
        self._languages = [each for each in LANGUAGES if not tools.isdisjoint(each.tools())]

    def own(self, scope: Scope) -> Scope:
        """Without the files that belong to another command. Where we read no source, all may be its own."""
        if scope is None or not self._runners or any(not each.grammars for each in self._languages):
            return scope
        endings = tuple(ending for each in self._languages for ending in each.endings)
        return [p for p in scope if p.endswith(endings) and any(is_below(p, s.cwd) for s in self._runners)]

    def may_run(self, source: str) -> bool:
        """Whether its tests could run a source file directly."""
        return not self._languages or language_of(source) in self._languages

    def on(self, tree: Tree, scope: Scope, role: str) -> Results:
        check = self._narrowed(tree, scope) or replace(self.check, measures=False)
        return self._run(replace(check, timeout=self._timeout()), tree, role)

    def on_base(self, scope: Scope = None) -> Results:
        """The whole command runs as the coverage gate and earlier verifications ran it."""
        base = self.context.merge_base
        return self.on(base, scope, "base") if scope else self._run(self.check, base, "base")

    def again(self, first: Results, cases: Sequence[Case] = ()) -> Results:
        """A second opinion on a failure. A stored one was only kept because it had that."""
        if first.run.captured.reused:
            return first
        check = only_these(first.run, cases) or replace(first.run.check, measures=False)
        return self._run(check, first.run.tree, "rerun")

    def control(self, scope: Scope) -> Results:
        """The candidate in a checkout, which lacks what git ignores in the working tree."""
        return self.on(copy_of(self.context.head), scope, "rerun")

    def keep(self, results: Results) -> None:
        """On a mixed tree a failure is an answer, and worth storing."""
        if results.run.tree not in (self.context.merge_base, self.context.head):
            self.context.runs.mark_reusable([results.run], sound=True)

    def _timeout(self) -> float:
        """An old test may never end on new code. In steps, since the limit is part of the evidence's key."""
        if self.check.timeout != DEFAULT_TIMEOUT or self.context.change.in_place:
            return self.check.timeout  # in a working tree the head had its build caches
        seconds = _SPARE_SECONDS + _SLOWER * self.head.run.captured.completed.duration_ms // 1000
        return min(self.check.timeout, 1 << seconds.bit_length())

    def _run(self, check: Check, tree: Tree, role: str) -> Results:
        return Results(run_elsewhere(self.context, check, self.judged, tree, role))

    def _narrowed(self, tree: Tree, scope: Scope) -> Check | None:
        behind = resolve(self.check.command, Folder(tree, self.check.cwd))
        if len(behind.runners) != 1:
            return None
        step = behind.runners[0]
        if not step.standalone or any(each.may_build for each in behind.work[: behind.work.index(step)]):
            return None
        command = narrowed_to_files(step, scope or (), tree, self.head.cases)
        return self.check.calling(command, step.cwd) if command else None


def unusable(results: Results, what: str) -> Finding:
    """`what` are the tests and the code that were tried."""
    problem = results.run.captured.problem
    cause = next((case.message for case in results.failed), f"{results.run.title} gave no results.")
    return unverified(
        "proof/no-result",
        f"{what} could not be tried: {problem.message if problem else cause}",
        problem.fix if problem else "Make the tests run on a fresh checkout, with `setup` in the config.",
        detail=results.run.excerpt,
    )
