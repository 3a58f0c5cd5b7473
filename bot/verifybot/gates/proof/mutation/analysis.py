"""Shares the budget among the kinds of faults, stores what became of them, and adds that to the outcome."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace

from verifybot.core.clock import ms_since
from verifybot.core.errors import CannotVerify
from verifybot.core.findings import digest
from verifybot.core.report import Outcome
from verifybot.core.text.strings import plural
from verifybot.gates.proof.definitions import Edited
from verifybot.gates.proof.mutation.own_tests import own_tests, proved_by_assertion
from verifybot.gates.proof.mutation.probes import Probes
from verifybot.gates.proof.mutation.report import MOST_SHOWN, Survivors, unnoticed_hunk, weakened
from verifybot.gates.proof.mutation.results import ALL, NOTICED, UNREACHED, Tally
from verifybot.gates.proof.mutation.runner import Ending
from verifybot.gates.proof.mutation.search import Search
from verifybot.gates.proof.mutation.selection import (
    Mutation,
    SourceFile,
    beside,
    in_changed_lines,
    undone_hunks,
)
from verifybot.gates.proof.mutation.weakened import compare, earlier_tests
from verifybot.gates.proof.observations import Observations
from verifybot.gates.proof.sides import Sides
from verifybot.gates.proof.trials import Trials
from verifybot.languages.output.types import CaseStatus
from verifybot.runs.evidence.captured import Captured
from verifybot.runs.process import Completed

_PARTS = ("changed", "weakened", "hunks")
_WORDS = {"passed": "not noticed", "failed": "noticed", "invalid": "does not compile", "unreached": "not run"}


class Analysis:
    def __init__(
        self, sides: Sides, edited: Edited, found: Observations, budget: float, undoes: bool
    ) -> None:
        self.sides, self.edited, self.found, self.budget = sides, edited, found, budget
        self.settings = sides.context.config.gates.proof
        self.sources, self.faults = in_changed_lines(sides) if self.budget else ([], [])
        self.hunks = list(undone_hunks(sides)) if undoes else []
        olds = (earlier_tests(sides, edited, each, found) for each in found.suites if self.budget)
        self.earlier = next(filter(None, olds), None)

    def added_to(self, first: Outcome) -> Outcome:
        if not (self.faults or self.hunks or self.earlier):
            return first
        context = self.sides.context
        commands = [(each.check.command, each.check.cwd, each.check.env) for each in self.found.suites]
        question = digest(self.sides.base.id, repr((commands, bool(self.hunks), self.settings)))
        run = context.runs.derived(self.found.suites[0].check, "faults", question, self._try)
        evidence = list(dict.fromkeys([*first.evidence, *run.evidence]))
        tallies = {part: Tally(**data) for part, data in json.loads(run.captured.results[0]).items()}
        return self._reported(replace(first, evidence=evidence), tallies)

    def _try(self) -> Captured:
        started, tree = time.monotonic(), self.sides.head.id
        tallies = {part: Tally() for part in _PARTS}
        left = self.budget - self._with_each_suite(
            self.sources, self.faults, Search.changed_lines, self.budget, tallies["changed"]
        )
        if (earlier := self.earlier) and left > 0:
            with self._search(earlier.trials, earlier.sources) as search:
                compare(search, earlier, time.monotonic() + left, tallies["weakened"])
            if sum(bool(each.own(earlier.files)) for each in self.found.suites) > 1:
                tallies["weakened"].doubt()
        if self.hunks:
            self._with_each_suite([], self.hunks, Search.plain, self.settings.revert_budget, tallies["hunks"])
        for tally in tallies.values() if self.found.has_other_suites else ():
            tally.doubt()
        stored = json.dumps({part: asdict(tally) for part, tally in tallies.items()}).encode()
        return Captured(Completed(0, self._listing(tallies), ms_since(started)), tree, results=(stored,))

    @contextmanager
    def _search(self, trials: Trials, sources: Sequence[SourceFile]) -> Iterator[Search]:
        context = self.sides.context
        # Advice waits for every gate that runs commands, but for a contract that only advises.
        is_last = "contract" not in context.gates or context.config.gates.decides("contract")
        with context.runs.launcher.copy_for(trials.check, self.sides.head, is_last=is_last) as copy:
            if copy.site.problem:
                raise CannotVerify(f"No fault was tried. {copy.site.problem.message}")
            own = own_tests(self.sides, self.edited, trials, self.found)
            yield Search(self.sides, trials, own, copy, Probes(copy, sources))

    def _with_each_suite(
        self,
        sources: Sequence[SourceFile],
        faults: Sequence[Mutation],
        how: Callable[[Search, Sequence[Mutation], float, Tally], None],
        seconds: float,
        tally: Tally,
    ) -> float:
        """Returns the seconds that it took, once the copy had its dependencies."""
        spent = 0.0
        for trials in self.found.suites:
            own, latest = [fault for fault in tally.open(faults) if trials.may_run(fault.path)], Tally()
            if own and spent < seconds:
                with self._search(trials, sources) as search:
                    started = time.monotonic()
                    how(search, own, started + seconds - spent, latest)
                    spent += time.monotonic() - started
            tally.add(latest, own)
        return spent

    def _listing(self, tallies: dict[str, Tally]) -> str:
        faults = (self.faults, self.earlier.faults if self.earlier else [], self.hunks)
        counts = tallies["weakened"].compared
        lines = ["old and new tests were compared on {} of {} faults".format(*counts)] if counts else []
        lines += (
            f"{_WORDS.get(ending, ending)}: {fault.path}:{fault.lines.start} {fault.after or 'undone'}"
            for part, own in zip(_PARTS, faults, strict=True)
            for fault in own
            if (ending := tallies[part].endings.get(fault.id))
            if ending != UNREACHED or tallies[part].scopes[fault.id] == ALL
        )
        return "\n".join(lines)

    def _reported(self, first: Outcome, tallies: dict[str, Tally]) -> Outcome:
        changed, undone = tallies["changed"], tallies["hunks"]
        survivors = Survivors(self.sides, self.faults, changed)
        shown = [*weakened(self.earlier, tallies["weakened"])] if self.earlier else []
        shown += survivors.findings(beside(self.sources, self.faults), proved=proved_by_assertion(self.found))
        hunks = [
            fault for fault in undone.having(self.hunks, Ending.PASSED) if undone.scopes[fault.id] == ALL
        ]
        findings = [*shown[:MOST_SHOWN], *survivors.never_run(self._has_skips()), *map(unnoticed_hunk, hunks)]
        noticed = len(survivors.noticed) + len(undone.having(self.hunks, *NOTICED))
        tried, untried = noticed + len(survivors.missed) + len(hunks), len(survivors.untried)
        line = (
            [f"the tests noticed {noticed:,} of {plural(tried, 'fault')} in the changed code"]
            if tried
            else []
        )
        not_run = list(first.not_run)
        if untried:
            why = changed.trouble or f"`gates.proof.mutation_budget` is {self.budget:g} s"
            not_run.append(f"{untried:,} of {plural(tried + untried, 'fault')} gave no result: {why}.")
        if left := len(undone.open(self.hunks)) - len(hunks):
            why = undone.trouble or f"`gates.proof.revert_budget` is {self.settings.revert_budget:g} s"
            not_run.append(f"{left:,} of {plural(len(self.hunks), 'hunk')} gave no result: {why}.")
        compared, reached = tallies["weakened"].compared or (0, None)
        if self.earlier and not compared and reached != 0:
            not_run.append("The edited tests were not compared with the old ones.")
        return replace(
            first,
            summary="; ".join([first.summary, *line]),
            findings=[*first.findings, *findings],
            not_run=not_run,
            shown=[*first.shown, *(() if self.found.changed else line)],  # a bent test notices faults too
            skipped=first.skipped and not (tried or findings),
            data={**first.data, "faults": {"tried": tried, "noticed": noticed, "untried": untried + left}},
        )

    def _has_skips(self) -> bool:
        """Whether a test that is skipped here may be the one that runs the changed code elsewhere."""
        files = {case.path for each in self.found.suites for case in each.head.having(CaseStatus.SKIPPED)}
        names = {fault.mutant.routine.name for fault in self.faults if fault.mutant} - {""}
        texts = (self.sides.head.text(path) for path in files if path)
        return not files.isdisjoint(self.sides.tests) or any(name in text for text in texts for name in names)
