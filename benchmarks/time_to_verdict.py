"""The time to the verdict with `--head` on real changes, against one install plus the repository's commands.

    python -m benchmarks.time_to_verdict CLONE[@COMMIT,...] ... [--changes N] [--record FILE]

Without commits, it takes each clone's last N changes that edit both code and tests. The floor is a fresh
checkout in which the planned install and commands run one after the other, with uv in place of pip.
Floor and check take turns, with the package managers' downloads at hand and no stored evidence.
Have uv on the PATH for projects that use it.
"""

import argparse
import json
import os
import re
import resource
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from uv import find_uv_bin

from benchmarks.common import ENV, VERIFYBOT, print_table
from verifybot import engine
from verifybot.core.git.changes import Refs
from verifybot.core.git.repo import Repo
from verifybot.core.plan import Check
from verifybot.core.store.files import FileStore
from verifybot.core.text.paths import is_source, is_test_code
from verifybot.host import Host
from verifybot.languages.toolchains.ecosystem import SCRATCH
from verifybot.rules.request import Request


class Cost(NamedTuple):
    wall: float
    cpu: float

    @staticmethod
    def now() -> "Cost":
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        return Cost(time.monotonic(), used.ru_utime + used.ru_stime)

    def since(self, start: "Cost") -> "Cost":
        return Cost(self.wall - start.wall, self.cpu - start.cpu)


def git(clone: Path, *args: str) -> str:
    return subprocess.run(
        ["git", *args], cwd=clone, env=ENV, capture_output=True, text=True, check=True
    ).stdout


def changes_with_tests(clone: Path) -> Iterator[str]:
    for commit in git(clone, "rev-list", "--first-parent", "--min-parents=1", "HEAD").split():
        paths = filter(is_source, git(clone, "diff", "--name-only", f"{commit}^", commit).splitlines())
        if set(map(is_test_code, paths)) == {True, False}:
            yield commit[:7]


def floor(clone: Path, commit: str, scratch: Path, *, only_install: bool = False) -> dict[str, Any]:
    request = Request(refs=Refs(f"{commit}^", commit))
    with engine.prepare(Repo.discover(clone), request, Host(FileStore(scratch / "store"))) as context:
        installs = context.runs.sites.installs(context.tested)
        planned = sorted(context.plan.checks, key=lambda check: not check.builds)
    checks = dict.fromkeys((check.cwd, with_variables(check)) for check in planned)
    root = scratch / "checkout"
    git(clone, "clone", "-q", "--shared", "--no-checkout", ".", str(root))
    git(root, "checkout", "-q", commit)
    added = {name: value for install in installs for name, value in install.env.items()}
    folders = [*(folder for install in installs for folder in install.path), f"{root}/node_modules/.bin"]
    added |= {"PATH": os.pathsep.join([*folders, ENV["PATH"]]), "CI": "true", SCRATCH[1:]: SCRATCH}
    env = ENV | {name: value.replace(SCRATCH, str(scratch)) for name, value in added.items()}

    def run(scripts: list[tuple[str, str]]) -> tuple[Cost, bool]:
        start = Cost.now()
        ended = [
            subprocess.run(["bash", "-ec", script], cwd=root / cwd, env=env, capture_output=True).returncode
            for cwd, script in scripts
        ]
        return Cost.now().since(start), not any(ended)

    install, installed = run([(each.cwd, with_uv(script)) for each in installs for script in each.commands])
    commands, passed = run([] if only_install else list(checks))
    return {"install": install, "commands": commands, "floor passed": installed and passed}


def with_variables(check: Check) -> str:
    return "".join(f"export {name}={shlex.quote(value)}; " for name, value in check.env) + check.command


def with_uv(script: str) -> str:
    script = re.sub(r"(?<!uv )\b(python3? -m )?pip3? install", f"{find_uv_bin()} pip install", script)
    return script.replace(" -m venv ", " -m venv --without-pip ")


def check(clone: Path, commit: str, scratch: Path) -> tuple[Cost, str, list[str]]:
    """The cost of the verdict, the verdict, and what was started when. The advice is not waited for."""
    import psutil

    shutil.rmtree(clone / ".git" / "verifybot", ignore_errors=True)
    argv = [VERIFYBOT, "check", "--format", "json", "--base", f"{commit}^", "--head", commit]
    env, start, steps = ENV | {"VERIFYBOT_CACHE_HOME": str(scratch / "cache")}, Cost.now(), []
    with (
        (scratch / "report").open("w") as report,
        subprocess.Popen(
            argv, cwd=clone, env=env, stdout=report, stderr=subprocess.PIPE, text=True
        ) as process,
    ):
        for line in process.stderr or ():
            seconds = time.monotonic() - start.wall
            if early := re.match(r"verdict: (\w+)", line):
                cost = Cost(seconds, sum(psutil.Process(process.pid).cpu_times()[:4]))
                process.terminate()
                process.communicate()
                return cost, early[1], steps
            steps.append(f"{seconds:.1f} {line.strip()}")
    return Cost.now().since(start), json.loads((scratch / "report").read_text())["status"], steps


def measure(clone: Path, commit: str, is_first: bool) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        if is_first:  # so that neither side pays for downloads
            floor(clone, commit, Path(folder), only_install=True)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        cold, verdict, cold_steps = check(clone, commit, Path(folder))
        row = floor(clone, commit, Path(folder))
        kept, _, kept_steps = check(clone, commit, Path(folder))
    row |= {"cold": cold, "kept": kept, "steps": {"cold": cold_steps, "kept": kept_steps}}
    return {"change": f"{clone.name} {commit}", "verdict": verdict, **row}


def show(rows: list[dict[str, Any]]) -> None:
    costs = ("install", "commands", "cold", "kept")
    print_table(
        ["Change", "Verdict", "Floor passed", *(f"{name}: wall, CPU" for name in costs)],
        (
            [
                row["change"],
                row["verdict"],
                row["floor passed"],
                *("{:.1f}, {:.1f}".format(*row[c]) for c in costs),
            ]
            for row in rows
        ),
    )
    summary, rows = [], [row for row in rows if row["floor passed"]] or rows  # a failure may end early
    for name in ("cold", "kept"):
        parts = ("install", "commands") if "cold" in name else ("commands",)
        ratios = [
            [row[name][kind] / sum(row[part][kind] for part in parts) for row in rows] for kind in (0, 1)
        ]
        figures = (f"{pick(each):.2f}" for each in ratios for pick in (statistics.median, max))
        summary.append([name, " + ".join(parts), *figures])
    print_table(["Check", "Floor", "Wall: median", "worst", "CPU: median", "worst"], summary)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "clones", nargs="+", metavar="CLONE[@COMMIT,...]", help="their stored evidence is deleted"
    )
    parser.add_argument("--changes", type=int, default=3)
    parser.add_argument("--record", type=Path, help="a file of results so far, to go on from")
    args = parser.parse_args()
    record: Path | None = args.record
    rows = list(map(json.loads, record.read_text().splitlines())) if record and record.exists() else []
    for named in args.clones:
        path, _, listed = named.partition("@")
        clone = Path(path).resolve()
        found = (commit for _, commit in zip(range(args.changes), changes_with_tests(clone), strict=False))
        for commit in listed.split(",") if listed else found:
            if not any(row["change"] == f"{clone.name} {commit}" for row in rows):
                rows.append(
                    measure(
                        clone, commit, not any(row["change"].startswith(f"{clone.name} ") for row in rows)
                    )
                )
                print(json.dumps(rows[-1]), file=sys.stderr)
                if record:
                    record.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    show(rows)


if __name__ == "__main__":
    main()
