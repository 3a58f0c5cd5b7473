"""Verifies real bug fixes: is the proving test named, what is warned of, and how long does it take?

    python benchmarks/proof_history.py [--config FILE] CLONE COMMIT...

It checks each commit out and runs its tests in your environment. Use a throwaway clone that you trust.
"""

import argparse
import shutil
from pathlib import Path
from statistics import median

from common import print_table
from proof_common import check, gate, git


def added_time(report: dict) -> float:
    """What the gate adds to the wall clock, after the test gate has ended, in milliseconds."""
    return max(0, gate(report, "proof")["durationMs"] - gate(report, "test")["durationMs"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("commits", nargs="+")
    parser.add_argument("--config", type=Path)
    args = parser.parse_args()
    options = ["--since", "HEAD^", *(["--config", str(args.config.resolve())] if args.config else [])]
    named, warned, ratios, again = 0, 0, [], []
    for commit in args.commits:
        shutil.rmtree(args.clone / ".git/verifybot", ignore_errors=True)
        git(args.clone, "checkout", "-qf", commit)
        cold = check(args.clone, *options)
        warm = check(args.clone, *options) if commit in args.commits[:3] else None
        proof, suite = gate(cold, "proof"), gate(cold, "test")["durationMs"]
        warnings = [f for f in proof["findings"] if f["severity"] != "suggestion"]
        named += any(test["failure"] == "assertion" for test in proof["provingTests"])
        warned += bool(warnings)
        ratios.append(added_time(cold) / suite)
        again += [added_time(warm) / suite] if warm else []
        print(
            f"- {commit}: test {gate(cold, 'test')['status']}; {ratios[-1]:.2f}; {proof['summary']}",
            flush=True,
        )
        for finding in warnings:
            print(f"  - {finding['rule']}: {finding['message']}")
    print()
    times = (f"{median(column):.2f}" for column in (ratios, again))
    print_table(
        (
            "Repository",
            "Fixes",
            "Proving test named",
            "With a warning",
            "Added, cold",
            "Added, verified again",
        ),
        [(args.clone.name, len(args.commits), named, warned, *times)],
    )
    print("Times are medians, as a share of the test gate's time with nothing stored.")
    print("Only the first three fixes are verified again.")


if __name__ == "__main__":
    main()
