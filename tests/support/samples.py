"""Small projects that tests start from."""

import json
import os

from tests.support.repos import CONFIG, ROOT

NODE_MODULES = ROOT / "tests/npm/tools/node_modules"

CALC = "def add(a, b):\n    return a + b\n\n\ndef double(a):\n    return a * 2\n"
CALC_TESTS = """
    from calc import add, double


    def test_add():
        assert add(1, 2) == 3


    def test_double():
        assert double(2) == 4
"""
PYTEST = {"pytest.ini": "[pytest]\npythonpath = .\n", "calc.py": CALC, "tests/test_calc.py": CALC_TESTS}


def config(**keys):
    """JSON is YAML."""
    return {CONFIG: json.dumps(keys)}


def gates(**sections):
    return config(gates=sections)


def package(**keys):
    return {"package.json": json.dumps({"name": "sample", "private": True, **keys}, indent=2)}


def with_node_tools(project):
    """Installs the test suite's own JavaScript tools in the project, as links."""
    assert NODE_MODULES.is_dir(), "run script/test, which installs them"
    (project.path / ".git/info/exclude").write_text("node_modules\n")
    modules = project.path / "node_modules"
    modules.mkdir()
    for entry in NODE_MODULES.iterdir():
        (modules / entry.name).symlink_to(entry)
    return project


def contents(folder):
    """Every file and folder outside the git directory, with its content."""
    found = {}
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name != ".git"]
        found |= {os.path.join(parent, name): None for name in folders}
        for path in (os.path.join(parent, name) for name in files):
            with open(path, "rb") as file:
                found[path] = file.read()
    return found
