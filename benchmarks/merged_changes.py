"""Verifies one merged change of each clone with no config, and then the same change with faults planted.

    python -m benchmarks.merged_changes CLONE[@COMMIT]... [--plant] [--reports FOLDER]

With no commit it takes the latest that edits code and tests, else the latest that edits code. It installs
and runs the clones' own code, outside any sandbox. pip, uv and npm are told to take only the packages that
were out by the day after the commit, as its own CI did.
"""

import argparse
import json
import os
import re
import resource
import subprocess
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from benchmarks.common import ENV, VERIFYBOT, print_table
from verifybot.core.text.paths import is_test_code, is_test_file

_CODE = re.compile(
    r"(?!.*(docs?|examples?|bench\w*|scripts)/|.*(\.d\.ts|setup\.py|\.config\.\w+)$).*\.(py|[cm]?[jt]sx?)$"
)
_CUT_OFFS = ("PIP_UPLOADED_PRIOR_TO", "UV_EXCLUDE_NEWER", "npm_config_before")
_FAILING_TEST = {
    "python": '\n\nclass TestPlanted(__import__("unittest").TestCase):\n'
    "    def test_planted(self) -> None:\n        self.assertEqual(1, 2)\n",
    "node": '\nthrow new Error("planted");\n',
}
_LINT_ERROR = {
    "python": "\n\ndef _planted() -> int:\n    return planted_name\n",
    "node": "\nfunction planted() {\n  debugger;\n  return plantedName;\n}\n",
}


def git(clone: Path, *args: str, stdin: str = "", env: dict[str, str] | None = None) -> str:
    identity = ["-c", "user.name=Trial", "-c", "user.email=trial@example.com"]
    done = subprocess.run(
        ["git", *identity, *args],
        cwd=clone,
        env=ENV | (env or {}),
        input=stdin.encode(),
        capture_output=True,
        check=True,
    )
    return done.stdout.decode(errors="replace")


def edited(clone: Path, commit: str) -> tuple[list[str], list[str]]:
    """The code and the tests that a commit adds or edits."""
    paths = git(clone, "diff", "--name-only", "--diff-filter=AM", f"{commit}^", commit).splitlines()
    code = list(filter(_CODE.fullmatch, paths))
    return [path for path in code if not is_test_code(path)], list(filter(is_test_file, code))


def latest_change(clone: Path) -> str:
    commits = git(clone, "rev-list", "--first-parent", "--min-parents=1", "-60", "HEAD").split()
    with_code = [commit for commit in commits if edited(clone, commit)[0]]
    return next((commit for commit in with_code if edited(clone, commit)[1]), (with_code or commits)[0])


def planted(clone: Path, commit: str) -> str:
    """A commit on top of `commit`, with a failing test and a lint error. No branch points at it."""
    code, tests = edited(clone, commit)
    listed = filter(_CODE.fullmatch, git(clone, "ls-tree", "-r", "--name-only", commit).splitlines())
    tests = tests or list(filter(is_test_file, listed))
    with tempfile.TemporaryDirectory() as scratch:
        index = {"GIT_INDEX_FILE": os.path.join(scratch, "index")}
        git(clone, "read-tree", commit, env=index)
        for paths, faults in ((tests, _FAILING_TEST), (code, _LINT_ERROR)):
            for path in paths[:1]:
                text = (
                    git(clone, "show", f"{commit}:{path}")
                    + faults["python" if path.endswith(".py") else "node"]
                )
                blob = git(clone, "hash-object", "-w", "--stdin", stdin=text).strip()
                mode = git(clone, "ls-tree", commit, path).split()[0]
                git(clone, "update-index", "--cacheinfo", f"{mode},{blob},{path}", env=index)
        tree = git(clone, "write-tree", env=index).strip()
    date = {"GIT_COMMITTER_DATE": git(clone, "log", "-1", "--format=%cI", commit).strip()}
    message = "Plant a failing test and a lint error"
    return git(clone, "commit-tree", tree, "-p", commit, "-m", message, env=date).strip()


def verify(clone: Path, base: str, head: str, *options: str) -> dict[str, Any]:
    """After a pass the advice is not waited for, so that report only names the gates that ran commands."""
    argv = [VERIFYBOT, "check", "--base", base, "--head", head, "--format", "json", *options]
    merged = datetime.fromtimestamp(int(git(clone, "log", "-1", "--format=%ct", head)), UTC)
    env = ENV | dict.fromkeys(_CUT_OFFS, f"{merged + timedelta(days=1):%Y-%m-%dT%H:%M:%SZ}")
    if "uv.lock" in git(clone, "ls-tree", "--name-only", head).split():
        del env["UV_EXCLUDE_NEWER"]  # it would outdate the lock file
    said = ""
    with (
        tempfile.TemporaryFile() as out,
        subprocess.Popen(argv, cwd=clone, env=env, stdout=out, stderr=subprocess.PIPE, text=True) as process,
    ):
        for line in process.stderr or ():
            said += line
            if line.startswith("verdict: passed"):
                process.terminate()
                process.communicate()
                ran = set(re.findall(r"(?m)^(\w+): running", said.replace("coverage:", "test:")))
                gates = [{"name": name, "status": "pass", "blocking": True} for name in ran]
                return {"status": "passed", "gates": gates, "stderr": said}
        process.wait()
        out.seek(0)
        report: dict[str, Any] = json.loads(out.read() or '{"status": "error", "gates": []}')
    return report | {"stderr": said}


def causes(report: dict[str, Any]) -> str:
    held = (gate for gate in report["gates"] if gate["blocking"] and gate["status"] in ("block", "error"))
    return "; ".join(gate["findings"][0]["rule"] for gate in held if gate["findings"])


def cpu_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def trials(args: argparse.Namespace) -> Iterator[list[str]]:
    for given in args.clones:
        path, _, commit = given.partition("@")
        clone = Path(path)
        commit = git(clone, "rev-parse", commit or latest_change(clone)).strip()
        started, used = time.monotonic(), cpu_seconds()
        if args.plant:
            report = verify(
                clone, f"{commit}^", planted(clone, commit), "--gate", "test", "--gate", "lint_type"
            )
        else:
            report = verify(clone, f"{commit}^", commit)
        if args.reports:
            (args.reports / f"{clone.name}.json").write_text(json.dumps(report))
        statuses = {gate["name"]: gate["status"] for gate in report["gates"]}
        verdict = "needs approval" if report.get("needsApproval") else report["status"]
        times = [f"{time.monotonic() - started:.0f} s", f"{cpu_seconds() - used:.0f} s"]
        gates = [statuses.get(name, "") for name in ("test", "lint_type")]
        yield [
            clone.name,
            commit[:10],
            "yes" if all(edited(clone, commit)) else "no",
            verdict,
            *gates,
            *times,
            causes(report),
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", nargs="+")
    parser.add_argument("--plant", action="store_true", help="verify each change with the faults planted")
    parser.add_argument("--reports", type=Path, help="a folder that keeps each JSON report")
    header = ("Repository", "Commit", "Code and tests", "Verdict", "Tests", "Lint", "Time", "CPU", "Causes")
    print_table(header, trials(parser.parse_args()))


if __name__ == "__main__":
    main()
