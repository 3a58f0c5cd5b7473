"""Checks the files and exports that a task's reports declare, whether or not the contract lists them."""

import re
from collections.abc import Iterator

from verifybot.core.claims import denies
from verifybot.core.findings import Severity
from verifybot.core.text.markdown import Fence
from verifybot.core.text.mentions import covered_files, named_files, paths_in
from verifybot.core.text.paths import inside, is_generated
from verifybot.core.text.strings import some
from verifybot.gates.contract.audit import DECLARATION, EXPORTS, Audit
from verifybot.gates.contract.exports import departures, find_export
from verifybot.languages.syntax import Missing, Symbol, is_code
from verifybot.rules.contract.names import is_file_name
from verifybot.rules.contract.paths import MANIFEST, base_of
from verifybot.rules.contract.reports import Declared, TaskReport, declared_signatures
from verifybot.rules.contract.tasks import Export


def check_extras(audit: Audit) -> None:
    paper, promised = audit.reports.declaration, {export.name for _, export in audit.task.promises}
    extras = list(_listed_files(audit))
    for name, declared in declared_signatures(paper).items():
        if name in audit.symbols:
            _signature(audit, name, declared, audit.symbols[name])
        elif name.isidentifier() and name not in promised and _is_delivered(audit, name, declared):
            extras.append(name)
    if extras:
        says = f"declares more than the contract asks for: {some((f'`{extra}`' for extra in extras), 5)}."
        fix = "Add them to the contract if others will rely on them."
        audit.remark(DECLARATION, "declared-extra", (paper.path, None), says, fix, Severity.SUGGESTION)


def absent_subject(audit: Audit, text: str) -> str | None:
    """The file with which a line of a report begins, if that is no output and is nowhere to be found."""
    word, context = _subject(text), audit.context
    if word is None or denies(text) or covered_files(word, audit.facts["file"]):
        return None
    path = inside(base_of(audit.contract.path), word)
    if path is None or path in context.head or is_generated(path) or audit.index.is_ignored(path):
        return None
    return None if covered_files(word, {*context.head.entries, *context.change.paths()}) else word


def absent_export(audit: Audit, text: str) -> str | None:
    """The export with which a line of a report begins, if no code has that name."""
    named = re.match(r"\W*?(?=`\w+[`(]|\w+\(|(\w+)[:：] *`[^`]*\b\1\b)`?([A-Za-z_]\w*)", text, re.ASCII)
    if not named or any(MANIFEST not in path for path in audit.context.head.holding([named[2].encode()])):
        return None
    return named[2]


def _subject(text: str) -> str | None:
    word = next(iter(paths_in(text)), "")
    before, found, _ = text.replace("\\", "/").partition(word) if word else ("", "", "")
    leads = found and re.fullmatch(r"[\W\d]*(?:(?i:created|added|new|file)\W+)?", before)
    return word if leads and is_file_name(word) and MANIFEST not in word else None


def _listed_files(audit: Audit) -> Iterator[str]:
    """Reports those that are absent, unless a tick makes that the self-check's matter. Yields the others."""
    reports = audit.reports
    said = {_subject(claim.text) for paper in reports for claim, ticked in paper.boxes if ticked}
    for paper in (reports.declaration, reports.completion):
        for block in (each for each in paper.under("files") or () if not isinstance(each, Fence)):
            if (word := absent_subject(audit, block.text)) and word not in said:
                said.add(word)
                _undelivered(audit, paper, block.line, f"the file `{word}`", "it does not exist")
            elif paper is reports.declaration and (word := _subject(block.text)):
                path = inside(base_of(audit.contract.path), word)
                if path and path in audit.context.head and path not in audit.task.paths:
                    yield path


def _is_delivered(audit: Audit, name: str, declared: Declared) -> bool:
    """It is looked for in the file that the declaration gives, and in the task's outputs."""
    named = named_files(declared.file, audit.context.head.entries) if declared.file else set()
    export = Export(name, declared.signature, declared.line)
    targets = {path: find_export(audit.index, path, export) for path in (*named, *audit.task.paths)}
    if symbol := next((target for target in targets.values() if isinstance(target, Symbol)), None):
        _signature(audit, name, declared, symbol)
        return True
    if not all(isinstance(target, Missing) for target in targets.values()):
        return True
    outlines = filter(
        None, (audit.index.outline(p) for p in {*targets, *audit.context.change.paths()} if is_code(p))
    )
    if any(each.name == name and (around or each.exported) for o in outlines for around, each in o.walk()):
        return True  # a method, or it lives in another of the change's files
    _undelivered(audit, audit.reports.declaration, declared.line, f"the export `{name}`", "no output has it")
    return False


def _signature(audit: Audit, name: str, declared: Declared, symbol: Symbol) -> None:
    """Where the code departs from the contract too, that has been said."""
    if any(problem.check == EXPORTS and problem.entry == name for problem in audit.problems):
        return
    for difference in departures(audit.index, Export(name, declared.signature, declared.line), symbol)[:1]:
        _undelivered(audit, audit.reports.declaration, declared.line, difference.expected, difference.actual)


def _undelivered(audit: Audit, paper: TaskReport, line: int, what: str, actual: str) -> None:
    audit.report(
        DECLARATION,
        "undelivered",
        (paper.path, line),
        expected=f"{what}, as its {paper.path.rpartition('/')[2]} says",
        actual=actual,
        fix="Deliver it, or correct the report.",
        severity=Severity.IMPORTANT,
    )
