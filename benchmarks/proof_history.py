"""Verifies real bug fixes: is the proving test named, what is warned of, and how long does it take?

    python -m benchmarks.proof_history [--config FILE] [--fixes 12] CLONE

It takes the latest commits that call themselves a fix, edit source and test files and nothing that builds
them, and whose tests pass. It checks each one out and runs its tests in your environment, so use a
throwaway clone that you trust.
"""

import argparse
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.common import print_table
from benchmarks.proof_common import check, gate, git
from verifybot.core.text.paths import is_source, is_test_code, is_test_file

_FIX = re.compile(r"(?i)^(?!docs?|tests?|chore|ci|refactor|feat)(?!.*(?:typo|lint|mypy|typing)).*\bfix")


class Trial(NamedTuple):
    named: bool
    warned: bool
    cold: float
    warm_base: float
    again: float


def fixes(clone: Path, tip: str) -> Iterator[str]:
    for line in git(clone, "log", "--no-merges", "--format=%h %s", tip).splitlines():
        commit, _, subject = line.partition(" ")
        if _FIX.match(subject):
            paths = git(clone, "diff-tree", "-r", "--name-only", "--no-commit-id", commit).split("\n")[:-1]
            code = [path for path in paths if is_source(path) and not is_test_code(path)]
            rest = [path for path in paths if not is_source(path) and not path.endswith((".md", ".rst"))]
            if code and any(map(is_test_file, paths)) and not rest:
                yield commit


def added_time(report: dict) -> float:
    """What the gate adds to the wall clock, after the test gate has ended, in milliseconds."""
    return max(0, gate(report, "proof")["durationMs"] - gate(report, "test")["durationMs"])


def trial(clone: Path, commit: str, options: list[str]) -> Trial | None:
    def forget() -> None:
        shutil.rmtree(clone / ".git/verifybot", ignore_errors=True)

    forget()
    git(clone, "checkout", "-qf", commit)
    cold = check(clone, "--since", "HEAD^", *options)
    proof, tests = gate(cold, "proof"), gate(cold, "test")
    if tests["status"] not in ("pass", "warn"):
        return None
    again = check(clone, "--since", "HEAD^", *options)
    forget()
    git(clone, "checkout", "-qf", f"{commit}^")
    check(clone, "--since", "HEAD", "--level", "candidate", *options)
    git(clone, "checkout", "-qf", commit)
    warm = check(clone, "--since", "HEAD^", *options)
    warnings = [finding for finding in proof["findings"] if finding["severity"] != "suggestion"]
    named = any(test["failure"] == "assertion" for test in proof["provingTests"])
    found = Trial(
        named, bool(warnings), *(added_time(run) / tests["durationMs"] for run in (cold, warm, again))
    )
    runs = ", ".join(f"{each['role']} {each['durationMs']} ms" for each in cold["checks"])
    print(
        f"- {commit}: {found.cold:.2f} cold, {found.warm_base:.2f} warm ({runs}). {proof['summary']}",
        flush=True,
    )
    for finding in warnings:
        print(f"  - {finding['rule']}: {finding['message']}")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--fixes", type=int, default=12)
    parser.add_argument("--config", type=Path)
    args = parser.parse_args()
    options = ["--config", str(args.config.resolve())] if args.config else []
    tip = git(args.clone, "rev-parse", "--short=10", "origin/HEAD").strip()
    trials, left_out = [], 0
    for commit in fixes(args.clone, tip):
        found = trial(args.clone, commit, options)
        trials += [found] if found else []
        left_out += not found
        if len(trials) == args.fixes:
            break
    named, warned, *times = zip(*trials, strict=True)
    counts = (len(trials), left_out, sum(named), sum(warned), sum(ratio > 1 for ratio in times[0]))
    print()
    print_table(
        (
            "Repository",
            "Fixes",
            "Left out",
            "Proving test named",
            "Warned",
            "Cold, above 1",
            "Cold",
            "Warm base",
            "Again",
        ),
        [(f"{args.clone.name} {tip}", *counts, *(f"{median(each):.2f}" for each in times))],
    )
    print("Times are medians of what the gate adds, as a share of the test gate's time with nothing stored.")


if __name__ == "__main__":
    main()
