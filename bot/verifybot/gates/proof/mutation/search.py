"""Widens the search for a test that notices each fault: the change's own tests, those near it, then all."""

import posixpath
import time
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing

from verifybot.core.text.paths import folder_of, is_test_file
from verifybot.gates.proof.mutation.probes import Probes
from verifybot.gates.proof.mutation.results import ALL, NEAR, OWN, Tally
from verifybot.gates.proof.mutation.runner import Ending, MutantRunner, TestSet
from verifybot.gates.proof.mutation.selection import Mutation, beside
from verifybot.gates.proof.mutation.stage import Stage
from verifybot.gates.proof.sides import Sides
from verifybot.gates.proof.trials import Trials
from verifybot.languages.table import language_of
from verifybot.runs.scratch_copy import ScratchCopy

_MOST_NEAR = 12


def _stand_ins(faults: Sequence[Mutation], taken: Sequence[Mutation], tally: Tally) -> list[Mutation]:
    """The next fault of each line on which none has compiled."""
    valid = {fault.line for fault in taken if tally.endings.get(fault.id) != Ending.INVALID}
    rest = (fault for fault in reversed(faults) if fault.line not in valid and fault not in taken)
    return list({fault.line: fault for fault in rest}.values())


class Search:
    """With one test command."""

    def __init__(self, sides: Sides, trials: Trials, own: TestSet, copy: ScratchCopy, probes: Probes) -> None:
        self.sides, self.trials, self._copy, self._probes = sides, trials, copy, probes
        self.own = own

    def runner(
        self, deadline: float, files: Sequence[str] = (), overlay: Mapping[str, bytes | None] | None = None
    ) -> closing[MutantRunner]:
        return closing(MutantRunner(self._copy, self.trials, self._probes, deadline, files, overlay))

    def changed_lines(self, faults: Sequence[Mutation], deadline: float, tally: Tally) -> None:
        """One fault a line. The others are only tried where a warning would otherwise rest on too little."""
        first = [fault for fault in faults if not fault.spare]
        with closing(self.stages(deadline, tally)) as stages:
            for stage, scope in stages:
                stage.try_all(tally.open(first))
                while others := _stand_ins(faults, first, tally):
                    first += others
                    stage.try_all(others)
                asserted = {fault.function for fault in tally.having(faults, Ending.FAILED)}
                doubted = {fault.function for fault in tally.having(faults, Ending.PASSED)} - asserted
                all_weak = scope == OWN and not asserted
                stage.try_all(
                    tally.open(f for f in faults if f.spare and (all_weak or f.function in doubted))
                )
                if all_weak and {Ending.FAILED, Ending.PASSED}.isdisjoint(tally.by_own.values()):
                    stage.try_until_asserted(beside(self._probes.sources.values(), faults))
                spares = tally.having(
                    (f for f in faults if f.spare and f.function not in asserted), Ending.PASSED
                )
                if not (tally.open(first) or spares):
                    return

    def plain(self, faults: Sequence[Mutation], deadline: float, tally: Tally) -> None:
        with closing(self.stages(deadline, tally, own=False)) as stages:
            for stage, _ in stages:
                stage.try_all(tally.open(faults))
                if not tally.open(faults):
                    return

    def stages(
        self, deadline: float, tally: Tally, *, own: bool = True
    ) -> Generator[tuple[Stage, str], None, None]:
        """A suite that is slow for the time that is left does not go first."""
        seconds = self.trials.head.run.captured.completed.duration_ms / 1000
        near = self._near() if seconds > (deadline - time.monotonic()) / 3 else []
        with self.runner(deadline, near) as runner:
            for files in (near, []) if near else ([],):
                if near and not files:
                    if seconds > runner.left:
                        return
                    runner.keep_to(files)
                first = [(self.own, OWN)] if own and self.own and runner.can_select else []
                for tests, scope in [*first, (None, NEAR if files else ALL)] if runner.can_run else ():
                    if runner.left > 0 and (stage := Stage(runner, tests, scope, tally)).works:
                        yield stage, scope
                own = False

    def _near(self) -> list[str]:
        """The changed test files, then those named after a file with faults, or naming its functions."""
        head, sources = self.sides.head, self._probes.sources.values()
        ran = {case.path for case in self.trials.head.cases.values()}
        files = [path for path in head.entries if is_test_file(path) and (path in ran or None in ran)]
        stems = {posixpath.basename(source.path).partition(".")[0].strip("_") for source in sources}
        folders = {folder_of(each.path) for each in sources if language_of(each.path).folder_is_module}
        names = {m.routine.name for each in sources for m in each.mutants if m not in each.around}
        naming = set(head.holding(name.encode() for name in sorted(names) if len(name) > 3))
        ranked = [
            *(path for path in files if path in self.sides.tests),
            *(p for p in files if folder_of(p) in folders or any(s in posixpath.basename(p) for s in stems)),
            *(path for path in files if path in naming),
        ]
        near = (self.trials.own(list(dict.fromkeys(ranked))) or [])[:_MOST_NEAR]
        return [] if ran <= set(near) else near
