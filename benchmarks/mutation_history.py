"""Tries faults in real merged changes, as they are and with their tests' assertions hollowed out.

    python -m benchmarks.mutation_history [--config FILE] [--changes 10] [--only COMMIT]... CLONE

It takes the latest commits that edit a function and add an assertion, and whose tests pass. It prints every
finding, since only a reader can tell a real gap. It checks each commit out and runs its tests in your
environment, so use a throwaway clone that you trust.
"""

import argparse
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from ast_grep_py import SgNode, SgRoot

from benchmarks.common import print_table
from benchmarks.proof_common import check, gate, git
from verifybot.core.text.paths import is_source, is_test_code, is_test_file

_GRAMMARS = {".py": "python", ".js": "javascript", ".ts": "typescript", ".go": "go"}
_DECLARES = re.compile(r"(?:it|test)\b[\w.]*\(")
_ABOUT_FAULTS = re.compile(r"function-|weak|unnoticed")


def tests_in(root: SgNode, grammar: str) -> list[SgNode]:
    if grammar == "python":
        found = root.find_all(kind="function_definition", regex=r"^(async )?def test")
        return [up if (up := each.parent()).kind() == "decorated_definition" else each for each in found]
    if grammar == "go":
        return root.find_all(kind="function_declaration", regex="^func (Test|Example)")
    calls = [each for each in root.find_all(kind="call_expression") if _DECLARES.match(each.text())]
    # A table of cases stands in the `describe` around the loop that declares its tests.
    loops = (up for each in calls for up in each.ancestors() if up.kind() == "for_in_statement")
    return [*calls, *(each.parent() for each in loops)]


def hollow_edits(test: SgNode, grammar: str) -> Iterator[tuple[SgNode, str]]:
    """The code under test still runs, and each assertion holds whatever it gives."""
    return hollow_statements(test) if grammar == "python" else hollow_calls(test, grammar)


def hollow_statements(test: SgNode) -> Iterator[tuple[SgNode, str]]:
    for node in test.find_all(kind="assert_statement"):
        yield node, f"assert [{node.children()[1].text()}] is not None"
    for node in test.find_all(kind="call", regex=r"^(self\.)?assert(_[a-z]|[A-QS-V])\w*\("):
        yield node.field("function"), "(lambda *_, **__: None)"
    for node in test.find_all(kind="call", regex=r"^pytest\.(raises|warns)\("):
        caught = "BaseException" if "raises" in node.text() else "UserWarning"
        if node.parent().kind() == "with_item":
            yield node, f"__import__('contextlib').suppress({caught})"
        elif node.parent().kind() == "as_pattern":
            yield node, f"pytest.{node.text()[7:].partition('(')[0]}({caught})"


def hollow_calls(test: SgNode, grammar: str) -> Iterator[tuple[SgNode, str]]:
    yield from ((node, "// Shows:") for node in test.find_all(kind="comment", regex="^// Output:"))
    for node in test.find_all(kind="call_expression"):
        called, arguments = node.field("function").text(), node.field("arguments").text()
        if grammar == "go":
            if re.fullmatch(r"\w+\.(?:Error|Fatal)f?", called) and called.startswith(("t.", "tb.")):
                yield node.field("function"), "t.Logf" if called.endswith("f") else "t.Log"
            elif re.fullmatch(r"(?:is[A-Z]|assert|require)[\w.]*", called):
                yield node.field("function"), "func(...interface{}) {}"
        elif re.search(r"(?s).\.expect$", called):  # supertest
            ends = re.search(r"\bdone\)$", arguments)
            yield node.field("arguments"), "(() => {}).end(() => done())" if ends else "(() => {})"
        elif called.startswith("expect(") and node.parent().kind() != "member_expression":
            subject = node.find(kind="call_expression", has={"field": "function", "regex": "^expect$"})
            yield node, f"expect([{subject.field('arguments').text()[1:-1]}]).toBeDefined()"
        elif re.match(r"assert\b", called):
            throws = "void (f => { try { f() } catch {} })" if "hrow" in called else "Array.of"
            yield node.field("function"), throws


def hollowed(path: Path, added: set[int]) -> str:
    """In the tests that hold an added line."""
    text, grammar = path.read_text(), _GRAMMARS[path.suffix]
    edits = {
        (node.range().start.index, node.range().end.index, new)
        for test in tests_in(SgRoot(text, grammar).root(), grammar)
        if added & set(range(test.range().start.line + 1, test.range().end.line + 2))
        for node, new in hollow_edits(test, grammar)
    }
    limit = len(text)
    for start, end, new in sorted(edits, reverse=True):
        if end <= limit:
            text, limit = text[:start] + new + text[end:], start
    return text


def hollow_out(clone: Path, commit: str) -> bool:
    for name in git(clone, "diff", "--name-only", "--diff-filter=AM", f"{commit}^", commit).splitlines():
        if is_test_code(name) and (path := clone / name).suffix in _GRAMMARS:
            patch = git(clone, "diff", "-U0", f"{commit}^", commit, "--", name)
            hunks = re.findall(r"(?m)^@@ \S+ \+(\d+)(?:,(\d+))?", patch)
            added = {int(start) + n for start, count in hunks for n in range(int(count or 1))}
            path.write_text(hollowed(path, added))
    return bool(git(clone, "diff", "--name-only"))


def changes(clone: Path) -> Iterator[str]:
    for line in git(
        clone, "log", "--no-merges", "--min-parents=1", "--format=%h %s", "origin/HEAD"
    ).splitlines():
        commit, _, subject = line.partition(" ")
        paths = git(clone, "diff", "--name-only", f"{commit}^", commit).splitlines()
        is_chore = re.match(r"(?i)(?:chore|style|lint|ci|docs?|build)\b", subject)
        has_code = any(is_source(path) and not is_test_code(path) for path in paths)
        if has_code and not is_chore and any(map(is_test_file, paths)):
            yield commit


def verified(clone: Path, commit: str, label: str, options: list[str]) -> list[dict] | None:
    """The gate's findings. None if the tests fail, or if no line of a function changed."""
    report = check(clone, "--since", f"{commit}^", *options)
    proof = gate(report, "proof")
    if gate(report, "test")["status"] not in ("pass", "warn") or "faults" not in proof:
        print(
            f"- {commit} {label}: left out. {gate(report, 'test')['summary']}; {proof['summary']}", flush=True
        )
        return None
    took = sum(each["durationMs"] for each in report["checks"] if each["role"] == "faults")
    print(f"- {commit} {label}: {proof['faults']} in {took} ms. {proof['summary']}. {proof['notRun']}")
    for each in proof["findings"]:
        print(f"  - {each['severity']} {each['rule']} {each['path']}:{each['line']} {each['message']}")
    print(end="", flush=True)
    return proof["findings"]


def trial(clone: Path, commit: str, options: list[str]) -> tuple[int, ...] | None:
    shutil.rmtree(clone / ".git/verifybot", ignore_errors=True)
    git(clone, "checkout", "-qf", commit)
    if not hollow_out(clone, commit):
        return None
    git(clone, "checkout", "-qf", commit)
    if (merged := verified(clone, commit, "as merged", options)) is None:
        return None
    hollow_out(clone, commit)
    hollow = verified(clone, commit, "hollowed", options)
    git(clone, "checkout", "-qf", commit)
    shown = [each for each in merged if _ABOUT_FAULTS.search(each["rule"])]
    warnings = [each for each in hollow or () if each["severity"] != "suggestion"]
    return (
        len(shown),
        any(each["severity"] != "suggestion" for each in shown),
        hollow is not None,
        bool(warnings),
        any(_ABOUT_FAULTS.search(each["rule"]) for each in warnings),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--changes", type=int, default=10)
    parser.add_argument("--only", action="append")
    parser.add_argument("--config", type=Path)
    args = parser.parse_args()
    options = ["--config", str(args.config.resolve())] if args.config else []
    trials = []
    for commit in args.only or changes(args.clone):
        trials += filter(None, [trial(args.clone, commit, options)])
        if len(trials) == args.changes:
            break
    print()
    print_table(
        ("Repository", "Changes", "Findings", "Warned", "Hollowed", "Of those, warned", "By a fault"),
        [(args.clone.name, len(trials), *map(sum, zip(*trials, strict=True)))],
    )


if __name__ == "__main__":
    main()
