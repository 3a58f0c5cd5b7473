import json
import random

import pytest

from verifybot.core.git.repo import Repo
from verifybot.core.git.tree import Tree
from verifybot.languages.toolchains.folder import Folder
from verifybot.languages.toolchains.resolve import resolve, with_arguments
from verifybot.languages.toolchains.shell import split

SCRIPTS = {
    "test": "npm run lint && npm run unit",
    "lint": "eslint .",
    "unit": "c8 jest",
    "loop": "npm run loop",
}
FILES = {
    "package.json": json.dumps({"scripts": SCRIPTS}),
    "web/package.json": json.dumps({"scripts": {"test": "vitest run"}}),
    "Makefile": "PY ?= python3\ntest: test lint\n\t@$(PY) -m pytest\nlint:\n\t-ruff check .\n",
    "ci.sh": "#!/bin/sh\nexport A=1\nif true; then go test ./...; fi\n./ci.sh\n",
}


@pytest.fixture
def root(project):
    return Folder(Tree(Repo.discover(project.path), project.commit(FILES)), ".")


def test_a_command_is_followed_to_its_tools(root):
    wanted = {
        "A=1 uv run --group qa python -X dev -m pytest -q": ["pytest"],
        "npm test": ["eslint", "jest"],
        "npm --prefix web test": ["vitest"],
        "(cd web && pnpm test) 2>&1 | tee log": ["vitest"],
        "(cd web; pnpm test); npm run lint": ["vitest", "eslint"],
        'out="$(pytest)"; echo "$out"': ["pytest"],
        "cat <<E\nmypy\nE": [],
        "yarn tsc": ["tsc"],
        "make": ["ruff", "pytest"],
        "bash ci.sh": ["go test"],
        "npm run loop": [],
        "echo 'pytest; jest' # mypy": [],
        "pytest --version": [],
    }
    assert {command: [tool.name for tool in resolve(command, root).tools] for command in wanted} == wanted


def test_pnpms_short_form_never_gets_options(project):
    scripts = {"test": "vitest run", "test:a": "vitest run", "ci": "pnpm test"}
    tree = Tree(
        Repo.discover(project.path), project.commit({"package.json": json.dumps({"scripts": scripts})})
    )
    wanted = {"pnpm test": "pnpm run test -x", "pnpm test:a": "pnpm test:a -x", "pnpm ci": None}
    for command, whole in (wanted | {"pnpm -s test": None}).items():
        (step,) = resolve(command, Folder(tree, ".")).runners
        assert (None if step.append is None else with_arguments(command, " -x")) == whole


def test_any_text_resolves_without_a_crash_and_words_keep_their_spelling(root):
    pieces = [
        *"'\"\\$(){}|&;<>#\n= -",
        "npm ",
        "yarn ",
        "run ",
        "make ",
        "cd ",
        "-C ",
        "python ",
        "-m ",
        "do ",
        "test ",
    ]
    pieces += ["timeout ", "sh ", "-c ", "../", "--prefix ", "env ", "-f ", "tox ", "node "]
    chance = random.Random(2)
    for _ in range(3000):
        script = "".join(chance.choices(pieces, k=chance.randint(1, 10)))
        assert all(
            word in script or "\\\n" in script or "<<" in script
            for call in split(script)
            for word in call.words
        )
        assert all(not step.cwd.startswith("..") for step in resolve(script, root).steps), script
