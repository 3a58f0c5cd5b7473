"""Faults a second, beside mutmut and Stryker on the same lines and tests. And is the budget kept?

    python -m benchmarks.mutation_speed [--functions 40] [--peers FOLDER] [pytest|mocha|jest|vitest]...

The change adds one module and its tests. Our time is what the faults add to a whole check, with the copy, the
runner's start and the run that finds which test reaches which line. A peer's is that of its whole command.
The peers are installed into FOLDER.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.common import ENV, TINY, make_repository, print_table
from benchmarks.proof_common import check, gate

_PYTHON = """\
def fee{n}(grams, express):
    price = grams * {n} + 3
    if grams > 100:
        price -= 2
    if express and price < 5000:
        return price * 2
    return price


"""
_PYTHON_TEST = """

def test_fee{n}():
    assert shop.fee{n}(10, False) == {small}
    assert shop.fee{n}(101, False) == {large}
    assert shop.fee{n}(10, True) == 2 * {small}
"""
_SCRIPT = """\
function fee{n}(grams, express) {{
  let price = grams * {n} + 3;
  if (grams > 100) {{
    price -= 2;
  }}
  if (express && price < 5000) {{
    return price * 2;
  }}
  return price;
}}
"""
_SCRIPT_TEST = """\
it("fee{n}", () => {{
  assert.equal(shop.fee{n}(10, false), {small});
  assert.equal(shop.fee{n}(101, false), {large});
  assert.equal(shop.fee{n}(10, true), 2 * {small});
}});
"""
_RUNNERS = ("pytest", "mocha", "jest", "vitest")
_PACKAGES = [
    *("mocha@11", "jest@30", "vitest@4"),
    *(f"@stryker-mutator/{name}@9" for name in ("core", "mocha-runner", "jest-runner", "vitest-runner")),
]


def filled(template: str, functions: int) -> str:
    numbers = range(2, functions + 2)
    return "".join(template.format(n=n, small=10 * n + 3, large=101 * n + 1) for n in numbers)


def project(runner: str, functions: int) -> tuple[dict[str, str], dict[str, str]]:
    """The base's files and the change's."""
    ignored = {".gitignore": "node_modules\n.venv\nmutants\n__pycache__\n"}
    if runner == "pytest":
        settings = (
            '[tool.pytest.ini_options]\npythonpath = ["src"]\n[tool.mutmut]\npaths_to_mutate = ["src"]\n'
        )
        return {**ignored, "pyproject.toml": settings, "tests/test_shop.py": ""}, {
            "src/shop.py": filled(_PYTHON, functions),
            "tests/test_shop.py": "import shop\n" + filled(_PYTHON_TEST, functions),
        }
    names = "{ " + filled("fee{n}, ", functions) + "}"
    exports = f"module.exports = {names};\n"
    top = 'const assert = require("assert");\nconst shop = require("../src/shop");\n'
    if runner == "vitest":
        exports = f"export {names};\n"
        top = 'import assert from "assert";\nimport { it } from "vitest";\n'
        top += 'import * as shop from "../src/shop";\n'
    package = {"scripts": {"test": "vitest run" if runner == "vitest" else runner}}
    stryker = {"testRunner": runner, "mutate": ["src/shop.js"], "reporters": ["clear-text"]}
    stryker["plugins"] = [f"@stryker-mutator/{runner}-runner"]
    return {**ignored, "package.json": json.dumps(package), "stryker.conf.json": json.dumps(stryker)}, {
        "src/shop.js": filled(_SCRIPT, functions) + exports,
        "test/shop.test.js": top + filled(_SCRIPT_TEST, functions),
    }


def installed(peers: Path, runner: str) -> Path:
    """The environment in which both the peer and we run the tests."""
    folder = peers / (".venv" if runner == "pytest" else "node_modules")
    if not folder.exists():
        peers.mkdir(parents=True, exist_ok=True)
        commands = [["npm", "install", "--prefix", ".", "--silent", *_PACKAGES]]
        if runner == "pytest":
            pip = [f"{folder}/bin/pip", "install", "--quiet", "mutmut==3.*", "pytest"]
            commands = [[sys.executable, "-m", "venv", str(folder)], pip]
        for command in commands:
            subprocess.run(command, cwd=peers, check=True, stdout=sys.stderr)
    return folder


def ours(folder: Path, budget: float) -> tuple[int, float, float]:
    """The faults tried, the seconds that their record gives, and those of the whole check."""
    config = folder.parent / "config.yml"
    config.write_text(json.dumps({"gates": {"proof": {"mutation_budget": budget}}}))
    shutil.rmtree(folder / ".git/verifybot", ignore_errors=True)
    started = time.monotonic()
    report = check(folder, "--base", "main", "--config", str(config))
    whole = time.monotonic() - started
    recorded = sum(each["durationMs"] for each in report["checks"] if each["role"] == "faults") / 1000
    return gate(report, "proof").get("faults", {}).get("tried", 0), recorded, whole


def theirs(folder: Path, runner: str) -> tuple[int, float]:
    command, count = (["node_modules/.bin/stryker", "run"], r"with (\d+) mutant")
    if runner == "pytest":
        command, count = ([".venv/bin/mutmut", "run"], r"(\d+)/\1 ")
    started = time.monotonic()
    done = subprocess.run(command, cwd=folder, env=ENV, capture_output=True, text=True, check=True)
    return int(re.findall(count, done.stdout)[-1]), time.monotonic() - started


def compared(runner: str, functions: int, peers: Path) -> tuple[object, ...]:
    base, change = (
        {path: text.encode() for path, text in each.items()} for each in project(runner, functions)
    )
    with tempfile.TemporaryDirectory() as scratch:
        folder = make_repository(Path(scratch, "shop"), base, [change])
        if not TINY:
            (folder / (tools := installed(peers, runner)).name).symlink_to(tools)
        without = min(ours(folder, 0)[2] for _ in range(1 if TINY else 2))
        tried, recorded, whole = ours(folder, 600)
        added = max(recorded, whole - without)
        copying, short = (recorded, recorded) if TINY else (ours(folder, each)[1] for each in (0.001, 2))
        count, took = (tried, added) if TINY else theirs(folder, runner)
    return (
        runner,
        f"{tried} in {added:.1f} s",
        "not run" if TINY else f"{count} in {took:.1f} s",
        *(f"{tried / each / (count / took):.2f}" for each in (added, whole)),
        f"{short:.1f} s, of which {copying:.1f} s make the copy",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runners", nargs="*", default=_RUNNERS)
    parser.add_argument("--functions", type=int, default=40)
    parser.add_argument("--peers", type=Path, default=Path.home() / ".cache/verifybot-peers")
    args = parser.parse_args()
    print_table(
        ("Runner", "verifybot", "Peer", "Ratio of rates", "Counting our whole check", "With a budget of 2 s"),
        (compared(runner, args.functions, args.peers.resolve()) for runner in args.runners),
    )


if __name__ == "__main__":
    main()
