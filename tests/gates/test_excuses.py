"""A command that exits non-zero passes only when every failure in it is accounted for."""

import json

import pytest

from tests.languages.toolchains.projects import LINTERS, NODE_PATH
from tests.support.repos import CONFIG
from tests.support.samples import CALC, PYTEST, gates, with_node_tools
from verifybot.gates.symptoms import steady

EDIT = {"notes.txt": "x\n"}
CART = """
    def cart(item, items=None):
        items = [] if items is None else items
        items.append(item)
        return items
"""
CART_TESTS = """
    import unittest
    from cart import cart

    class Cart(unittest.TestCase):
        def test_1(self):
            assert cart(1) == [1]

        def test_2(self):
            assert cart(2) == [2]
"""


def verdict(project, gate="test", *args):
    result = project.check(*args, gates=[gate], env=NODE_PATH)
    return result.status, [rule for rule, _, _ in result.found(gate)]


def script(body):
    """A command that we cannot look into."""
    return {"tool.py": f"import os, sys\n{body}\n"}


@pytest.mark.parametrize("command", ["pytest", "python3 -m unittest", "export A=1; pytest"])
def test_a_test_that_fails_only_after_another_is_not_flaky(project, command):
    project.branch({"cart.py": CART, "test_cart.py": CART_TESTS, **gates(test={"run": command})})
    project.commit({"cart.py": CART.replace("items=None", "items=[]")})
    assert verdict(project) == ("failed", ["test/failed"])


@pytest.mark.parametrize("args", [[], ["--head", "HEAD"]])
def test_a_test_that_passes_on_what_the_first_run_left_is_not_flaky(project, args):
    tests = "import os, lib\ndef test_a(): assert lib.ready()\ndef test_b(): open('made', 'w')\n"
    project.branch({"pytest.ini": "", ".gitignore": "made\n", "test_a.py": tests, "lib.py": "ready = object"})
    project.commit({"lib.py": "import os\ndef ready(): return os.path.exists('made')\n"})
    assert verdict(project, "test", *args) == ("failed", ["test/failed"])


def counting(log, body):
    """Tests that know, as `run`, how many times they have been started."""
    return f"log = open({str(log)!r}, 'a')\nrun = log.tell() + 1\nlog.write('.')\nlog.close()\n{body}"


def test_a_pass_in_another_order_does_not_clear_a_failure(project, tmp_path):
    shuffle = counting(tmp_path / "log", "def pytest_collection_modifyitems(items):\n")
    shuffle += "    if run > 1: items.reverse()\n"
    tests = "import lib\ndef test_1(): lib.use()\ndef test_2(): assert not lib.seen\n"
    project.branch({"conftest.py": shuffle, "test_a.py": tests, "lib.py": "seen = []\ndef use(): pass\n"})
    project.commit({"lib.py": "seen = []\ndef use(): seen.append(1)\n"})
    assert verdict(project) == ("failed", ["test/failed"])


def test_a_command_that_fails_one_test_or_another_always_fails(project, tmp_path):
    tests = counting(tmp_path / "log", "def test_1(): assert run > 1\ndef test_2(): assert run == 1\n")
    project.branch({"pytest.ini": "", "test_a.py": tests}).commit(EDIT)
    assert verdict(project) == ("failed", ["test/failed"])


@pytest.mark.parametrize(("after", "status"), [("true", "passed"), ("false", "failed")])
def test_a_flaky_test_is_cleared_with_the_steps_that_it_held_up(project, tmp_path, after, status):
    tests = counting(tmp_path / "log", "def test_1(): assert run > 1\n")
    project.branch({"test_a.py": tests, **gates(test={"run": f"pytest -x && env {after}"})}).commit(EDIT)
    assert verdict(project)[0] == status
    (tmp_path / "log").unlink()
    shown = project.run("check", "--gate", "test", "--format", "markdown").stdout
    assert ("passed it in a second whole run" in shown) == (status == "passed")


def junit(*cases, code=1):
    report = f"<testsuite>{''.join(cases)}</testsuite>"
    return script(f"open('out.xml', 'w').write({report!r})\nsys.exit({code})")


def case(inner=""):
    return f'<testcase classname="A" name="[1] 0">{inner}</testcase>'


REPORTED = {"run": "python3 tool.py", "report": "out.xml", "inherited": "warn"}
FAILURE = '<failure message="no"/>'


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (junit(case(), code=0), junit(case(FAILURE), case()), ("failed", ["test/failed"])),
        (junit(case(), code=0), junit(case("<flakyFailure/>"), code=0), ("passed", ["test/flaky"])),
        (
            junit(case(), code=0),
            junit(case("<flakyFailure/>")),
            ("failed", ["test/command-failed", "test/flaky"]),
        ),
        (junit(case(FAILURE), case()), junit(case(FAILURE), case()), ("passed", ["test/inherited"])),
        (junit(case(FAILURE), case()), junit(case(), case(FAILURE)), ("failed", ["test/failed"])),
        (junit(case(FAILURE)), junit(case(FAILURE), code=2), ("failed", ["test/failed"])),
    ],
    ids=["namesake", "marked retry", "retry and exit", "inherited", "other namesake", "other exit code"],
)
def test_a_report_excuses_only_what_it_shows(project, before, after, expected):
    project.branch({**before, **gates(test=REPORTED)}).commit({**after, **EDIT})
    assert verdict(project) == expected


def test_a_base_that_fails_for_another_reason_excuses_nothing(project):
    tests = "from calc import add\ndef test_a():\n    assert add(1, 2) == int(open('local/sum').read())\n"
    files = {"calc.py": CALC, "test_a.py": tests, ".gitignore": "local\n", "local/sum": "3", "pytest.ini": ""}
    project.branch({**files, **gates(test={"inherited": "warn"})})
    project.commit({"calc.py": CALC.replace("a + b", "a - b")})
    assert verdict(project) == ("failed", ["test/failed"])


def test_a_test_that_fails_on_the_base_only_by_itself_is_not_inherited(project):
    tests = "import lib\ndef test_1(): lib.use()\ndef test_2(): assert len(lib.seen) == 1\n"
    files = {"pytest.ini": "", "test_a.py": tests, "lib.py": "seen = []\ndef use(): seen.append(1)\n"}
    project.branch({**files, **gates(test={"inherited": "warn"})})
    project.commit({"lib.py": "seen = []\ndef use(): pass\n"})
    assert verdict(project) == ("failed", ["test/failed"])


def waive(project, gate, section):
    """Puts a waiver of the gate's first finding into the base's config."""
    fingerprint = project.check(gates=[gate]).findings(gate)[0]["fingerprint"]
    project.git("switch", "-q", "main")
    waivers = [{"fingerprint": fingerprint, "reason": "It is known"}]
    project.commit({CONFIG: json.dumps({"gates": {gate: section}, "waivers": waivers})})
    project.git("switch", "-q", "feature")
    project.git("rebase", "-q", "main")


@pytest.mark.parametrize("gate", ["test", "lint_type"])
@pytest.mark.parametrize("later", ["print('no disk')\nsys.exit(1)", "print('no service')\nsys.exit(2)"])
def test_a_waiver_of_a_command_covers_that_failure_only(project, gate, later):
    section = {"run": "python3 tool.py"}
    known = "import time\nprint(f'no service at {os.getcwd()} after {time.time() % 9:.3f}s')\nsys.exit(1)"
    project.branch({**script(known), **gates(**{gate: section})}).commit(EDIT)
    waive(project, gate, section)
    assert verdict(project, gate)[0] == verdict(project, gate, "--head", "HEAD")[0] == "passed"
    assert verdict(project.write(script(later)), gate)[0] != "passed"


@pytest.mark.parametrize("digit", "7aF")
def test_an_id_is_no_part_of_how_something_failed(digit):
    assert steady("no row " + "-".join(digit * count for count in (8, 4, 4, 4, 12))) == "no row …"


def test_a_waiver_of_a_test_covers_that_failure_only(project):
    project.branch(PYTEST).commit({"calc.py": CALC.replace("a + b", "a - b")})
    waive(project, "test", {})
    assert verdict(project) == ("passed", ["test/failed"])
    project.commit({"calc.py": CALC.replace("a + b", "a * b * 9")})
    assert verdict(project) == ("failed", ["test/failed"])


def linter(code, *lines):
    return script(f"print({chr(10).join(lines)!r})\nsys.exit({code})")


LONG, PYLINT = "a.md:1:81 MD013/line-length Line length", "a.py:{}:0: W0611: Unused import {} (unused-import)"
RATED = "Your code has been rated at {}/10"
OLD_ERROR = "a.py:1:0: E0401: Unable to import 'os' (import-error)"
LINTED = {
    "a warning fails it": (linter(0), linter(4, PYLINT.format(2, "re")), "failed"),
    "beside an old error": (linter(2, OLD_ERROR), linter(6, OLD_ERROR, PYLINT.format(2, "re")), "failed"),
    "old warnings": (
        linter(4, PYLINT.format(1, "os"), RATED.format("5.00")),
        linter(4, PYLINT.format(1, "os"), RATED.format("6.00") + " (previous run: 5.00/10)"),
        "passed",
    ),
    "it put up with them": (linter(0, LONG), linter(1, LONG), "failed"),
    "no column": (linter(1, LONG), linter(1, LONG, "a.md:3 MD012/no-multiple-blanks Blank"), "failed"),
    "an unread line": (linter(1, LONG), linter(1, LONG, "blank lines in a.md, line 3"), "incomplete"),
    "a crash after it": (linter(1, LONG), linter(1, LONG, "KeyError: 'rule'"), "incomplete"),
    "another exit code": (linter(1, LONG), linter(2, LONG), "incomplete"),
    "the same frame": (
        linter(1, "Read 1 file in 0.2s", LONG),
        linter(1, "Read 2 files in 1s", LONG),
        "passed",
    ),
    "reworded": (
        linter(1, 'a.py(1,1): error TS2322: Type \'"a" | "b"\' is wrong.'),
        linter(1, "a.py(1,1): error TS2322: Type 'B | A' is wrong."),
        "passed",
    ),
}


@pytest.mark.parametrize(("before", "after", "status"), LINTED.values(), ids=LINTED)
def test_old_debt_must_explain_all_that_a_linter_says(project, before, after, status):
    files = {"a.py": "import os\n", "a.md": "long\n", **gates(lint_type={"run": "python3 tool.py"})}
    project.branch({**files, **before}).commit(
        {"a.py": "import os\nimport re\n", "a.md": "long\n\n\n", **after}
    )
    assert verdict(project, "lint_type")[0] == status


def functions(**bodies):
    return "".join(f"def {name}() -> None:\n    {body}\n\n\n" for name, body in bodies.items())


WRONG, RIGHT = 'total: int = "x"', "total: int = 1"
PLACES = {
    "another function": ({"a.py": functions(one=RIGHT, two='count: int = "x"')}, 1),
    "the same line in another function": ({"a.py": functions(one=RIGHT, two=WRONG)}, 1),
    "a new function": ({"a.py": functions(one=RIGHT, two="pass", three=WRONG)}, 1),
    "a new file": ({"a.py": functions(one=RIGHT, two="pass"), "b.py": functions(one=WRONG)}, 1),
    "reordered": ({"a.py": functions(two="pass\n    pass\n    pass", one=WRONG)}, 0),
    "renamed": ({"a.py": functions(first=WRONG, two="pass")}, 0),
    "moved away": ({"a.py": functions(two="pass"), "b.py": "A = 1\n" * 9 + functions(one=WRONG)}, 0),
    "indented": ({"a.py": functions(one=f"if input():\n        {WRONG}", two="pass")}, 0),
    "edited": ({"a.py": functions(one='amount: int = "x"', two="pass")}, 0),
}


@pytest.mark.parametrize(("edit", "code"), PLACES.values(), ids=PLACES)
def test_old_debt_stays_with_its_definition(project, edit, code):
    project.branch({"mypy.ini": "[mypy]\n", "a.py": functions(one=WRONG, two="pass")}).commit(edit)
    assert project.check(gates=["lint_type"]).code == code


@pytest.mark.parametrize(
    "edit",
    [
        {"a.py": "from pkg.sub.mod import two\nA = 1\n"},
        {"a.py": "A = 1\n", "b.py": "from pkg.sub.mod import one\n"},
    ],
)
def test_an_unused_import_does_not_pay_for_another(project, edit):
    project.branch({"ruff.toml": '[lint]\nselect = ["F"]\n', "a.py": "from pkg.sub.mod import one\nA = 1\n"})
    assert verdict(project.write(edit), "lint_type") == ("failed", ["ruff/F401"])


def test_an_old_error_that_tsc_words_differently_is_old(project):
    files = {**LINTERS["tsc"][0], "z.ts": 'declare const v: "p" | "q";\nexport const n: number[] = [[v]];\n'}
    with_node_tools(project).branch(files).commit({"a.ts": 'export const a: "q" | "p" = "q";\n'})
    result = project.check(gates=["lint_type"], env=NODE_PATH)
    assert (result.code, "1 old error" in result.gate("lint_type")["summary"]) == (0, True)


def test_a_rewritten_file_keeps_its_many_old_errors(project):
    def lines(value):
        return "".join(
            f"name_{n} = [{', '.join(f'{n + 1}{k}' for k in range(60))}, {value}]\n" for n in range(300)
        )

    project.branch({"ruff.toml": '[lint]\nselect = ["E501"]\n', "a.py": lines(1)}).commit({"a.py": lines(22)})
    assert "300 old errors" in project.check(gates=["lint_type"]).gate("lint_type")["summary"]
    assert "a.py:20 E501" in project.run("check", "--gate", "lint_type", "--format", "markdown").stdout
