"""Runs a check on a tree once, however many gates ask for it, and not at all if evidence for it is stored."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar

from verifybot.core.findings import digest, unverified
from verifybot.core.git.tree import Tree
from verifybot.core.once import Once
from verifybot.core.plan import Check, Plan
from verifybot.runs.evidence.captured import Captured
from verifybot.runs.evidence.history import Attempt
from verifybot.runs.evidence.ledger import Binding, Ledger
from verifybot.runs.host import Progress
from verifybot.runs.identity import IdentityBuilder
from verifybot.runs.launch import Launcher
from verifybot.runs.run import Run, report_patterns
from verifybot.runs.sites import Sites, evidence_of

T = TypeVar("T")
R = TypeVar("R")


def side_by_side(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    if len(items) < 2:
        return [work(item) for item in items]
    with ThreadPoolExecutor(min(len(items), 64)) as pool:
        return list(pool.map(work, items))


class Runs:
    def __init__(self, plan: Plan, head: Tree, sites: Sites, binder: IdentityBuilder, ledger: Ledger) -> None:
        self.sites, self.ledger = sites, ledger
        self.launcher = Launcher(sites, plan.checks)
        self._plan, self._head, self._binder = plan, head, binder
        self._obtained: Once[tuple[Captured, str]] = Once()
        self._built: Once[Captured] = Once()

    def run(self, check: Check, tree: Tree | None = None, role: str = "head") -> Run:
        """`tree` is the candidate unless given. A `rerun` is never answered by an earlier run."""
        tree = tree or self._head
        for earlier in self._plan.checks if role == "head" else ():
            if earlier.name in check.after and earlier.gate in (check.gate, "test"):
                self.run(earlier)
        asked = (
            check.command,
            check.cwd,
            check.env,
            check.measures,
            check.claims,
            tree.commit,
            role == "rerun",
        )
        captured, key = self._obtained.get(asked, lambda: self._obtain(check, tree, role))
        self.launcher.under_way.set()
        self.launcher.past_install.set()
        return _run(check, tree, role, captured, key)

    def derived(self, check: Check, role: str, question: str, answer: Callable[[], Captured]) -> Run:
        """What many runs of a check on the candidate show together. It is stored as one run would be."""
        binding = self._bind(check, self._head)
        if binding is None:
            return _run(check, self._head, role, answer(), "")
        binding = binding._replace(key=digest(binding.key, role, question), in_place=False)
        captured = self.ledger.obtain(binding, answer, lambda: None, anew=False)
        self.launcher.log_for(check, role).end(captured.completed, reused=captured.reused)
        return _run(check, self._head, role, captured, binding.key)

    def stored(self, check: Check, base: Tree | None = None) -> Run | None:
        """The stored result for a check on the candidate, or on `base`. Nothing is run."""
        binding = self._bind(check, base or self._head)
        captured = self.ledger.look_up(binding) if binding else None
        return _run(check, base or self._head, "base" if base else "head", captured, "") if captured else None

    def mark_reusable(self, runs: Iterable[Run], *, sound: bool) -> None:
        """Tells whether a check came out well. If not, its run on the candidate is not reused."""
        for run in runs:
            if sound or run.tree is self._head:
                self.ledger.mark_reusable(run.key, sound)

    def _bind(self, check: Check, tree: Tree) -> Binding | None:
        # A scanner's output may hold secrets of shapes that we cannot mask, so it is never stored.
        return None if check.gate == "security" else self._binder.bind(check, tree, self._reports(check))

    def _reports(self, check: Check) -> list[str]:
        """Those of every check that shares the run."""
        sharing = (
            other for other in self._plan.checks if (other.command, other.cwd) == (check.command, check.cwd)
        )
        return sorted({pattern for each in (check, *sharing) for pattern in report_patterns(each)})

    def _obtain(self, check: Check, tree: Tree, role: str) -> tuple[Captured, str]:
        def execute() -> Captured:
            captured = self._launch(check, tree, role)
            if role == "head":
                done = _run(check, tree, role, captured, "").evidence[-1:]
                status = done[0].status if done and done[0].role == role else "error"
                self.ledger.remember(
                    check.name, Attempt(tree.id, status, captured.completed.duration_ms, captured.touched)
                )
            return captured

        def waiting() -> None:
            self.sites.host.progress(
                Progress(check.gate, "running", f"waiting for another run of {check.title}")
            )

        binding = None if role == "rerun" else self._bind(check, tree)
        if binding is None:
            return execute(), ""
        captured = self.ledger.obtain(binding, execute, waiting, anew=self._is_awaited(check))
        if captured.reused:
            self.launcher.log_for(check, role).end(captured.completed, reused=True)
        return captured, binding.key

    def _launch(self, check: Check, tree: Tree, role: str) -> Captured:
        """A build runs once in each checkout, and stored evidence never stands in for what it writes."""

        def built(build: Check) -> Captured:
            key = (build.origin.name if build.origin else build.command, tree.commit)
            return self._built.get(key, lambda: self.launcher.launch(build, tree, role, []))

        earlier = [(build, built(build)) for build in check.before]
        captured = (
            built(check) if check.builds else self.launcher.launch(check, tree, role, self._reports(check))
        )
        broken = next((build for build, done in earlier if done.completed.exit_code != 0), None)
        if broken and captured.completed.exit_code and not captured.problem:
            message = f"{check.title} gave no result: it comes after {broken.title}, which failed."
            problem = unverified(f"{check.gate}/not-built", message, f"Make {broken.title} pass.")
            return replace(captured, completed=replace(captured.completed, exit_code=None), problem=problem)
        return captured

    def _is_awaited(self, check: Check) -> bool:
        """Whether a later check must really run. This one may build for it, so it must really run too."""
        later = (other for other in self._plan.checks_for(check.gate) if check.name in other.after)
        builders = (other for other in later if other.configured or check.name in other.needs)
        return any(self.stored(other) is None or self._is_awaited(other) for other in builders)


def _run(check: Check, tree: Tree, role: str, captured: Captured, key: str) -> Run:
    if captured.problem and captured.problem.rule.startswith("setup/"):
        return Run(check, tree, captured, captured.setup, key)
    own = replace(
        evidence_of(check.name, check.command, captured.completed, captured.tree, role),
        reused=captured.reused,
    )
    if captured.problem:
        own = replace(own, status="error")
    if captured.reported_ms is not None:
        own = replace(own, duration_ms=captured.reported_ms, timing_source="verifier-reported")
    return Run(check, tree, captured, (*captured.setup, own), key)
