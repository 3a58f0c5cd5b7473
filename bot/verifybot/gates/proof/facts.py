"""Checks each claim of the pull request's description against what the gates found."""

import re
from collections.abc import Callable, Iterator

from verifybot.core.claims import CheckedClaim, ClaimStatus, Fact, weigh
from verifybot.core.findings import Finding, Reason
from verifybot.core.git.tree import Tree
from verifybot.core.report import Status, judge
from verifybot.core.text.mentions import mentions_name, named_files
from verifybot.core.text.paths import is_source
from verifybot.core.text.strings import shorten, some
from verifybot.gates import test
from verifybot.gates.proof.counts import as_many_pass, tests_added
from verifybot.gates.proof.definitions import Edited
from verifybot.gates.proof.inventory import listed
from verifybot.gates.proof.observations import Observations, weight
from verifybot.gates.proof.sides import Sides, is_docs, serves_tests
from verifybot.gates.proof.statements import Statement, statements
from verifybot.gates.runner import result_of
from verifybot.languages.syntax import Index, is_code
from verifybot.languages.syntax.tokens import undocumented
from verifybot.languages.toolchains.folder import Folder
from verifybot.languages.toolchains.resolve import resolve
from verifybot.languages.toolchains.tools import TOOLS

_OF_ONE_COMMIT = ("docs only", "tests only", "nothing breaks", "changed")
_WORST_FIRST = (ClaimStatus.CONTRADICTED, ClaimStatus.UNVERIFIED, ClaimStatus.CONFIRMED)
_DOCUMENTS = {"readme": "readme", "change": "change|news|history|release"}
_TYPE_CHECKERS = tuple(tool.name.split()[0] for tool in TOOLS.values() if tool.checks_types)


def weigh_claims(sides: Sides, edited: Edited, found: Observations) -> list[CheckedClaim]:
    """Adds a finding to `found` for each claim that is contradicted, and for a fix that nothing proves."""
    context = sides.context
    said = statements(context.change.description)
    if context.request.refs.description is None and len(context.change.commits) > 1:
        said = [each for each in said if each.kind not in _OF_ONE_COMMIT]  # it need not hold for the branch
    facts = _Facts(sides, edited, found)
    sentences: dict[str, list[CheckedClaim]] = {}
    for each in said:
        claim, status, fact = part = weigh(each.claim, facts.about(each))
        sentences.setdefault(claim.text, []).append(part)
        quoted = f'The description says "{shorten(claim.text, 120)}", but {fact.text}.'
        if status is ClaimStatus.CONTRADICTED:
            fix = "Make it true, or correct the description."
            key = f"{each.kind} {each.subject}"
            false = Reason(f"'{shorten(each.words, 60)}' is false", "{} claims in the description are false")
            found.findings.append(
                Finding("proof/claim-contradicted", weight(context), quoted, fix, key=key, reason=false)
            )
        elif each.kind == "fix" and facts.proves_nothing():
            fix = "Add a test that fails without the fix."
            found.findings.append(Finding("proof/unproved-fix", weight(context), quoted, fix, key="fix"))
    # A sentence that claims several things is as true as the least true of them.
    return [
        min(each, key=lambda p: (_WORST_FIRST.index(p.status), p.fact.ran)) for each in sentences.values()
    ]


class _Facts:
    def __init__(self, sides: Sides, edited: Edited, found: Observations) -> None:
        self.sides, self.edited, self.found, self.context = sides, edited, found, sides.context

    def about(self, statement: Statement) -> Iterator[Fact]:
        count = int(statement.subject) if statement.subject.isdecimal() else 0
        of_cases = "case" in statement.words.lower()
        kinds: dict[str, Callable[[], Fact]] = {
            "fix": self._fix,
            "tests pass": lambda: as_many_pass(self.context, count, self._tests_pass()),
            "old tests pass": lambda: (
                self._old_failure() or as_many_pass(self.context, count, self._tests_pass())
            ),
            "lint passes": lambda: self._lint(statement.subject.lower()),
            "added tests": lambda: tests_added(self.sides, self.edited, count, rows_count=of_cases),
            "documented": lambda: self._documented(statement.subject.lower()),
            "is documented": lambda: self._documented(statement.subject.lower()),
            "nothing breaks": lambda: self._old_failure() or self._api(),
            "docs only": lambda: self._only("documentation and comments", is_docs),
            "tests only": lambda: self._only("tests", lambda path: serves_tests(path) or is_docs(path)),
            "command": lambda: self._command(statement.subject),
            "changed": lambda: self._changed(statement),
        }
        if statement.kind:
            yield kinds[statement.kind]()

    def proves_nothing(self) -> bool:
        sides, found = self.sides, self.found
        if found.proving or found.needing or not sides.changes_code:
            return False
        if sides.tests or sides.support or sides.inline:
            return found.tried_new and not found.unsure
        review_says_so = "review" in self.context.gates and self.context.config.gates.review.require_tests
        return self.context.is_blocking("proof") or not review_says_so

    def _fix(self) -> Fact:
        found = self.found
        if found.tailored:
            return Fact(None, "the code seems written for its tests")
        if own := found.proof:
            return Fact(
                True, f"{listed(own)} failed on the base's code, and passed on the new code", ran=True
            )
        if found.proving:
            return Fact(None, f"only the edit to {listed(found.proving)} speaks for it")
        if found.needing:
            return Fact(None, f"on the base's code the tests stop early: {found.needing[0].message}")
        if found.tried_new:
            return Fact(
                None, "none of the change's tests fails on the base's code, so nothing proves the fix"
            )
        if self.sides.touches_tests:
            return Fact(None, "no test was tried on the base's code")
        return Fact(None, "no test changed, so nothing proves the fix")

    def _gate(self, name: str) -> Fact:
        result = result_of(self.context, name)  # the cross-runs do not wait for the linters
        if result is None and name == "test" and self.context.plan.checks_for(name):
            result = judge(name, test.run(self.context), blocking=True, waivers={})  # with `--gate proof`
            self.found.evidence += result.evidence
        if result is None:
            return Fact(None, f"the `{name}` gate did not run")
        failed = [f for f in result.findings if f.rule == "test/inherited" or f.severity == "blocking"]
        if failed:
            return Fact(False, shorten(failed[0].message, 160).rstrip("."))
        ran = [each for each in result.evidence if each.role == "head"][-1:]
        if result.status not in (Status.PASS, Status.WARN) or any(each.exit_code for each in ran):
            return Fact(None, f"the `{name}` gate says: {result.summary}")
        return Fact(
            True, "".join(f"`{shorten(each.command, 80)}`: " for each in ran) + result.summary, ran=True
        )

    def _tests_pass(self) -> Fact:
        fact, found = self._gate("test"), self.found
        if fact.holds and found.changed:
            return Fact(None, f"only as edited: the base's {listed(found.changed)} failed on the new code")
        if fact.holds and found.unchecked:
            return Fact(None, "only as edited: the base's form of the tests could not be run")
        if fact.holds and found.lost:
            return Fact(None, f"{fact.text}, without {listed(found.lost)}")
        return fact

    def _lint(self, named: str) -> Fact:
        """`named` is a tool, `type` for any type checker, or empty for the whole gate."""
        fact, result = self._gate("lint_type"), result_of(self.context, "lint_type")
        if not named or result is None:
            return fact
        wanted, plan = _TYPE_CHECKERS if named == "type" else (named,), self.context.plan
        behind = (resolve(c.command, Folder(self.sides.head, c.cwd)) for c in plan.checks_for("lint_type"))
        if not any(tool.name.startswith(wanted) for each in behind for tool in each.tools):
            return Fact(
                None, f"{'no type checker was' if named == 'type' else f'{named} was not'} seen to run"
            )
        if own := [f for f in result.findings if f.blocks and f.rule.startswith(wanted)]:
            return Fact(False, shorten(own[0].message, 160).rstrip("."))
        return Fact(fact.holds or None, result.summary, ran=True)

    def _old_failure(self) -> Fact | None:
        changed = self.found.changed
        return Fact(False, f"the base's {listed(changed)} failed on the new code") if changed else None

    def _api(self) -> Fact:
        from verifybot.gates.review import exact_review

        for finding in exact_review(self.context).findings:
            if finding.rule == "review/risk-removed-api":
                removed = finding.message.partition(". ")[0].removeprefix("This ").rstrip(".")
                return Fact(False, f"{finding.path} {removed}")
        return Fact(None, "no public name is removed and no old test was seen to fail, which is no proof")

    def _documented(self, what: str) -> Fact:
        """`what` is the readme, the changelog, or documentation of any kind, which comments may be."""
        files = self.context.change.files
        named = _DOCUMENTS.get("change" if what == "release notes" else what[:6])
        paths = [f.path for f in files if (re.search(named, f.path.lower()) if named else is_docs(f.path))]
        if documents := [path for path in paths if is_docs(path) or not is_source(path)]:
            return Fact(True, f"{some(documents)} changed")
        if named:
            is_kept_here = any(re.search(named, path.lower()) for path in self.sides.head.entries)
            return Fact(False if is_kept_here or what == "readme" else None, f"no {what} file changed")
        if any(
            self._comments(f.path, self.sides.head) != self._comments(f.old_path, self.sides.base)
            for f in files
        ):
            return Fact(None, "only comments in the code changed")
        return Fact(False, "no document and no comment changed")

    @staticmethod
    def _comments(path: str, tree: Tree) -> set[str]:
        text = tree.text(path) if is_source(path) else ""
        return set(text.split("\n")) - set(undocumented(path, text).split("\n"))

    def _only(self, what: str, belongs: Callable[[str], bool]) -> Fact:
        files = [f for f in self.context.change.files if not all(map(belongs, f.paths))]
        others = [file.path for file in files if not self.sides.only_comments(file)]
        if not others:
            return Fact(True, f"only {what} changed")
        code = [p for p in others if is_source(p) and not (what == "tests" and p in self.sides.inline)]
        return Fact(False if code else None, f"{some(code or others)} changed too")

    def _command(self, command: str) -> Fact:
        for check in self.context.plan.checks:
            same = command in (check.command, re.sub(r"^\S+ -m ", "", check.command))
            if same and self.context.plan.checks_for(check.gate) == [check]:
                return self._tests_pass() if check.gate == "test" else self._gate(check.gate)
        return Fact(None, "a command in a description is never run")

    def _changed(self, statement: Statement) -> Fact:
        subject, touched = statement.subject, set(self.context.change.paths())
        if files := [path for path in touched if f"/{subject.strip('./')}/" in f"/{path.lstrip('.')}/"]:
            return Fact(True, f"{some(sorted(files))} changed")
        if unchanged := named_files(subject, self.sides.head.entries):
            # "Add x.py to the linter's list" is about another file.
            listed_elsewhere = statement.verb == "add" or self._mentioned(subject)
            return Fact(None if listed_elsewhere else False, f"{min(unchanged)} is unchanged")
        if "/" in subject and is_source(subject) and not self._mentioned(subject):
            return Fact(False, f"there is no file {subject}")
        return self._definition(re.sub(r"\(.*", "", subject).rpartition(".")[2], subject)

    def _mentioned(self, name: str) -> bool:
        head = self.sides.head
        for file in self.context.change.files[:200]:
            lines = head.text(file.path).split("\n")
            added = (
                line
                for at in self.context.added_lines(file.path)
                for line in lines[at.start - 1 : at.stop - 1]
            )
            if mentions_name("\n".join(added), name):
                return True
        return False

    def _definition(self, name: str, subject: str) -> Fact:
        if not name.isidentifier():
            return Fact(None, f"`{subject}` names no file or function")
        head = Index(self.sides.head, self.context.host.store)
        base, renamed = head.at(self.sides.base), {v: k for k, v in self.context.change.renames().items()}
        places = [path for path in self.sides.head.grep(rf"\b{name}\b") if is_code(path)][:50]
        defined = {path: texts for path in places if (texts := _definitions(head, path, name))}
        for path, texts in defined.items():
            if texts != _definitions(base, renamed.get(path, path), name):
                return Fact(True, f"`{name}` changed in {path}")
        if defined and not self._mentioned(name):
            return Fact(False, f"`{name}` in {some(defined)} is unchanged")
        if not places and subject.endswith(")") and not self._mentioned(name):
            return Fact(False, f"no code has a `{name}`")
        return Fact(None, f"no definition of `{subject}` was seen to change")


def _definitions(index: Index, path: str, name: str) -> list[list[str]]:
    outline, lines = index.outline(path), index.tree.text(path).split("\n")
    found = (each for _, each in outline.walk()) if outline else ()
    return [
        lines[d.line - 1 : d.end_line] for d in found if d.name == name and d.kind in ("function", "class")
    ]
