"""Times a replay of a repository's last 200 changes with the default gates.

    python -m benchmarks.replay_speed PATH...

Each repository is cloned first, so nothing is stored for it. The floor is `git log -p` over the same changes.
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter

from benchmarks.common import ENV, VERIFYBOT, print_table, seconds


def measure(source: str) -> list[object]:
    with tempfile.TemporaryDirectory() as folder:

        def run(*argv: str) -> bytes:
            return subprocess.run(argv, cwd=folder, env=ENV, capture_output=True, check=True).stdout

        subprocess.run(["git", "clone", "-q", "--no-checkout", source, folder], env=ENV, check=True)
        replay = (VERIFYBOT, "replay", "--last", "200", "--format", "json")
        floor = seconds(lambda: run("git", "log", "-p", "--first-parent", "-200"))
        first, again = seconds(lambda: run(*replay)), seconds(lambda: run(*replay))
        verdicts = Counter(change["status"] for change in json.loads(run(*replay))["changes"])
        files = run("git", "ls-tree", "-r", "HEAD").count(b"\n")
    said = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())
    return [source, files, f"{first:.1f} s", f"{first / floor:.0f}", f"{again:.1f} s", said]


if __name__ == "__main__":
    head = ["Repository", "Files", "200 changes", "Ratio to the floor", "Resumed", "Verdicts"]
    print_table(head, map(measure, sys.argv[1:]))
