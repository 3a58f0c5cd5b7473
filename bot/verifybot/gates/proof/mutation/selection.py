"""Chooses the faults to try, in an order that only the content decides."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, zip_longest

from verifybot.core.change import FileChange
from verifybot.core.findings import digest
from verifybot.core.git.patch import undo
from verifybot.core.git.tree import Tree
from verifybot.core.text.paths import is_sample_data
from verifybot.core.text.strings import decode
from verifybot.gates.proof.sides import Sides
from verifybot.languages.syntax import Unparsed
from verifybot.languages.syntax.mutants import FaultKind, Mutant, Mutator, Routine
from verifybot.languages.syntax.parsing import SIZE_LIMIT
from verifybot.languages.syntax.tokens import same_program, tokens
from verifybot.languages.table import ending, has_parser, language_of

_GENERATED = re.compile(r"(?i)code generated .* do not edit|@generated")
_NOT_PRODUCT = re.compile(
    r"(?:^|/)(?:bench\w*|scripts?|demos?|migrations|\.\w+)/|\.config\.\w+$|^[^/]*file\.\w+$"
)


@dataclass(frozen=True)
class SourceFile:
    path: str
    text: str
    mutants: tuple[Mutant, ...]
    around: frozenset[Mutant] = frozenset()
    """Those of `mutants` that are outside the changed functions."""


@dataclass(frozen=True, eq=False)
class Mutation:
    """One fault: a small edit, or else one hunk undone."""

    path: str
    lines: range
    before: str
    after: str = ""
    """With `before`, its line as it is and as it becomes."""
    mutant: Mutant | None = None
    undone: bytes = b""
    """The whole file, for a hunk."""
    spare: bool = False
    """Its line has a better one. It is only tried before a warning is given."""

    @cached_property
    def id(self) -> str:
        return digest(self.path, repr((self.lines, self.mutant)))[:12]

    @property
    def line(self) -> tuple[str, int]:
        return self.path, self.lines.start

    @property
    def function(self) -> tuple[str, Routine | None]:
        return self.path, self.mutant.routine if self.mutant else None


def mutator_of(path: str) -> Mutator:
    return language_of(path).mutator() or Mutator()


def read_source(tree: Tree, path: str) -> SourceFile | None:
    """None if no fault can be put into it."""
    language, content = language_of(path), tree.read(path) or b""
    mutator = language.mutator() if has_parser(path) and len(content) <= SIZE_LIMIT else None
    if not mutator or is_sample_data(path) or _NOT_PRODUCT.search(path) or tree.real_path(path) != path:
        return None
    try:
        text = content.decode("utf-8-sig")
        if _GENERATED.search(text[:1000]):
            return None
        mutants = mutator.mutants(text + "\n", language.grammars[ending(path)])
    except (Unparsed, UnicodeDecodeError, RecursionError):
        return None
    return SourceFile(path, text, tuple(mutants)) if mutants else None


def mutation_of(source: SourceFile, mutant: Mutant, *, spare: bool = False) -> Mutation:
    text = source.text
    start, end = text.rfind("\n", 0, mutant.start) + 1, (text + "\n").find("\n", mutant.end)
    before, after = text[start:end], text[start : mutant.start] + mutant.text + text[mutant.end : end]
    before, after = " ".join(before.split()), " ".join(after.split())
    return Mutation(source.path, mutant.lines, before, after, mutant, spare=spare)


def in_turn(faults: Iterable[Mutation]) -> list[Mutation]:
    """Each function gets its most telling fault before any gets a second."""
    groups: dict[object, list[Mutation]] = {}
    for fault in sorted(faults, key=lambda each: each.mutant.kind if each.mutant else 0):
        groups.setdefault(fault.function, []).append(fault)
    return [fault for fault in chain.from_iterable(zip_longest(*groups.values())) if fault]


def in_changed_lines(sides: Sides) -> tuple[list[SourceFile], list[Mutation]]:
    """The faults, and their files with the changed functions' mutants and the others' results."""
    sources, faults = [], []
    for file in sides.code:
        if (
            file.is_file
            and sides.context.added_lines(file.path)
            and (source := read_source(sides.head, file.path))
        ):
            own = list(_of_file(sides, file, source))
            changed = {fault.function[1] for fault in own}
            kept = tuple(m for m in source.mutants if m.routine in changed or m.kind is FaultKind.RESULT)
            around = frozenset(mutant for mutant in kept if mutant.routine not in changed)
            sources += [SourceFile(source.path, source.text, kept, around)] if own else []
            faults += own
    return sources, [*in_turn(f for f in faults if not f.spare), *in_turn(f for f in faults if f.spare)]


def beside(sources: Iterable[SourceFile], faults: Iterable[Mutation]) -> list[Mutation]:
    """The files' other faults. They tell whether tests that miss the changed lines check anything at all."""
    taken = {fault.id for fault in faults}
    found = (mutation_of(source, mutant) for source in sources for mutant in source.mutants)
    others = [fault for fault in found if fault.id not in taken]
    return sorted(others, key=lambda each: not each.mutant or each.mutant.kind is not FaultKind.RESULT)


def _of_file(sides: Sides, file: FileChange, source: SourceFile) -> Iterator[Mutation]:
    """A line that only moved, and a function that only got another layout or message, are not changed."""
    old, lines = sides.base.text(file.old_path), source.text.split("\n")
    hunks, old_lines, old_words = sides.context.hunks(file.path), old.split("\n"), _words(file.path, old)
    removed = {_words(file.path, old_lines[number - 1]) for hunk in hunks for number in hunk.old}
    changed = {n for hunk in hunks for n in hunk.new if _words(file.path, lines[n - 1]) not in {"", *removed}}
    touched = [mutant for mutant in source.mutants if not changed.isdisjoint(mutant.lines)]
    same = {
        routine
        for routine in {mutant.routine for mutant in touched}
        if _words(file.path, "\n".join(lines[routine.line - 1 : routine.end_line])) in old_words
    }
    taken = set()
    for mutant in sorted(touched, key=lambda each: each.kind):
        if mutant.routine not in same:
            line = min(changed.intersection(mutant.lines))
            yield mutation_of(source, mutant, spare=line in taken)
            taken.add(line)


def _words(path: str, text: str) -> str:
    text = re.sub(mutator_of(path).MESSAGE, "", text)
    return re.sub(r"""[(),;"'\\]""", "", "".join(tokens(path, text)))


def undone_hunks(sides: Sides) -> Iterator[Mutation]:
    """A new file is left out: undoing it would only show that it is imported."""
    for file in sides.code:
        if file.is_file and file.old_blob and file.blob and not language_of(file.path).inline_tests:
            old, new = sides.base.read(file.old_path) or b"", sides.head.read(file.path) or b""
            for hunk in sides.context.hunks(file.path):
                content = undo(hunk, old, new)
                if not same_program(file.path, decode(content), decode(new)):
                    text = "".join(decode(new).split("\n")[hunk.new.start - 1 : hunk.new.stop - 1])
                    yield Mutation(file.path, hunk.new, "".join(text.split()), undone=content)
