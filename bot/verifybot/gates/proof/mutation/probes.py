"""Writes source files with probes, which tell what each test runs, and whether a fault really ran."""

from collections.abc import Iterable
from functools import cached_property
from itertools import count

from verifybot.gates.proof.mutation.selection import Mutation, SourceFile, mutator_of
from verifybot.languages.syntax.mutants import Mutant, Span
from verifybot.runs.scratch_copy import ScratchCopy

Hits = dict[int, set[str]]
"""By probe, the names that tests go by in the notes."""


class Probes:
    def __init__(self, copy: ScratchCopy, sources: Iterable[SourceFile]) -> None:
        self._copy, self._numbers = copy, count(1)
        self.sources = {source.path: source for source in sources}
        self.on_load = {path: next(self._numbers) for path in self.sources}
        self.at = {
            path: {span: next(self._numbers) for span in dict.fromkeys(m.span for m in source.mutants)}
            for path, source in self.sources.items()
        }
        self.files = {path: self._written(path, self.at[path]) for path in self.sources}
        """With all probes and no fault."""
        self.switches = {
            path: {m: next(self._numbers) for m in each.mutants if mutator_of(path).can_switch(each.text, m)}
            for path, each in self.sources.items()
        }
        """The numbers that turn faults on in `switched`."""

    @cached_property
    def switched(self) -> dict[str, bytes]:
        """The files that have switches, with those and all probes."""
        return {
            path: self._written(path, self.at[path], None, own) for path, own in self.switches.items() if own
        }

    def switch_of(self, fault: Mutation) -> int | None:
        return self.switches[fault.path].get(fault.mutant) if fault.mutant else None

    def of(self, fault: Mutation) -> int | None:
        return self.at[fault.path][fault.mutant.span] if fault.mutant else None

    def faulty(self, fault: Mutation) -> tuple[bytes, int | None]:
        """The file, and a probe that only this very version of it has. No stale copy can set that off."""
        if fault.mutant is None:
            return fault.undone, None
        number = next(self._numbers)
        return self._written(fault.path, {fault.mutant.span: number}, fault.mutant), number

    def hits(self) -> Hits:
        """Those since the last call."""
        found: Hits = {}
        for number, _, test in (line.partition(" ") for line in self._copy.new_notes()):
            if number.isascii() and number.isdigit() and len(number) < 10:
                found.setdefault(int(number), set()).add(test)
        return found

    def _written(
        self,
        path: str,
        probes: dict[Span, int],
        fault: Mutant | None = None,
        switches: dict[Mutant, int] | None = None,
    ) -> bytes:
        mutator, loaded = mutator_of(path), self.on_load[path]
        call = f"_probe{loaded}_"
        text = mutator.edited(self.sources[path].text, probes, call, fault, switches)
        return mutator.with_probe(text, call, self._copy.notes, loaded).encode()
