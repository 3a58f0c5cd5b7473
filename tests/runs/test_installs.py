"""Trees share one install, and each executes its own code. The commands write down which code they met."""

import json
import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.runs.sandbox.registry import Registry
from tests.runs.sandbox.worker import Worker, wait_for
from tests.support.repos import VERIFYBOT
from tests.support.samples import NODE_MODULES, config, package
from verifybot.core.git.changes import Refs
from verifybot.core.git.repo import Repo
from verifybot.core.store.files import FileStore
from verifybot.engine import verify
from verifybot.host import Host
from verifybot.rules.request import Request
from verifybot.runs.install_cache.caches import RESTORED

OLD_ERROR = "echo 'a.txt:1:1: error: old'; exit 1"
BACKEND = """
    import os, subprocess, zipfile

    def wheel(folder, files):
        facts = "Name: shop\\nVersion: 1\\nRequires-Dist: greeting\\n"
        files["shop-1.dist-info/METADATA"] = "Metadata-Version: 2.1\\n" + facts
        files["shop-1.dist-info/WHEEL"] = "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n"
        files["shop-1.dist-info/entry_points.txt"] = "[console_scripts]\\nshop = shop:main\\n"
        with zipfile.ZipFile(f"{folder}/shop-1-py3-none-any.whl", "w") as archive:
            for name, text in {**files, "shop-1.dist-info/RECORD": ""}.items():
                archive.writestr(name, text)
        return "shop-1-py3-none-any.whl"

    def build_wheel(folder, *args, **more):
        return wheel(folder, {"shop.py": open("src/shop.py").read()})

    def build_editable(folder, *args, **more):
        subprocess.run(["gcc", "-shared", "-o", "src/native.so", "src/native.c"], check=True)
        finder = f"import sys; sys.path.append({os.path.abspath('src')!r})"
        return wheel(folder, {"shop.pth": "import shop_finder", "shop_finder.py": finder})
"""
SHOP = """
    import ctypes, os, greeting
    def main():
        native = os.path.dirname(__file__) + "/native.so"
        print("%s", ctypes.CDLL(native).number() if os.path.exists(native) else "-")
"""
PYPROJECT = """
    [project]
    name = "shop"
    version = "1"
    dependencies = ["greeting"]
    [build-system]
    requires = []
    build-backend = "backend"
    backend-path = ["tools"]
"""
PYTHON = {
    "pyproject.toml": PYPROJECT,
    "tools/backend.py": BACKEND,
    "src/shop.py": SHOP % "old",
    "src/native.c": "int number() { return 1; }",
}


@pytest.fixture
def registry():
    yield (registry := Registry(secure=False))
    registry.close()


class Shop:
    def __init__(self, project, folder, monkeypatch):
        self.project, self.folder = project, folder
        self.cache = folder / "cache" / "verifybot"
        for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("VERIFYBOT_CACHE_HOME", str(folder / "cache"))
        monkeypatch.setenv("UV_CACHE_DIR", str(folder / "uv"))
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        self.count = f"echo install >>{folder}/installs"

    def start(self, files, setup, command):
        """The linter fails, so it runs on the base too."""
        lint = {"run": f"{{ {command}; }} >>{self.folder}/met; {OLD_ERROR}"}
        self.project.branch({"a.txt": "a", **files, **config(setup=setup, gates={"lint_type": lint})})

    def check(self, files=None):
        """What the trees' commands printed."""
        (self.folder / "met").write_text("")
        self.project.commit(files)
        self.result = self.project.check("--head", "HEAD", "--no-reuse", gates=["lint_type"])
        return sorted((self.folder / "met").read_text().splitlines()) or self.result.stdout

    @property
    def installs(self):
        return len((self.folder / "installs").read_text().split())

    @property
    def entries(self):
        return list(self.cache.glob("caches/*/*/*/*/manifest.json"))


@pytest.fixture
def shop(project, tmp_path, monkeypatch):
    return Shop(project, tmp_path, monkeypatch)


def downloads(registry, ending):
    return [headers for _, path, headers in registry.requests if path.endswith(ending)]


@pytest.mark.parametrize("how", ["-e .", "."])
def test_python_trees_share_the_dependencies_and_run_their_own_code(shop, registry, monkeypatch, how):
    monkeypatch.setenv("PIP_INDEX_URL", f"{registry.url}/simple")
    one, two = ("1", "2") if "-e" in how else "--"
    shop.start(PYTHON, [shop.count, f"pip install {how}"], "shop")
    assert shop.check({"src/shop.py": SHOP % "new"}) == [f"new {one}", f"old {one}"]
    assert shop.check({"src/native.c": "int number() { return 2; }"}) == [f"new {two}", f"old {one}"]
    assert shop.installs == 1
    assert {headers["user-agent"][:3] for headers in downloads(registry, "/")} == {"uv/"}


def test_uv_follows_pips_settings_and_leaves_to_pip_what_it_would_do_otherwise(shop, registry, monkeypatch):
    password = os.urandom(8).hex()
    index = registry.url.replace("//", f"//me:{password}@")
    (conf := shop.folder / "pip.conf").write_text(f"[install]\nindex_url = {index}/simple\n")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(conf))
    monkeypatch.setenv("UV_INDEX_URL", f"{registry.url}/not-pips")
    shop.start(
        {"Makefile": b"deps:\n\tpython -m pip install greeting\n"},
        ["make deps"],
        "cat $VIRTUAL_ENV/lib/*/*/greeting-*/INSTALLER; echo",
    )
    assert shop.check({"a.txt": "b"}) == ["uv", "uv"]
    assert password not in shop.result.stdout and downloads(registry, "/")[0]["authorization"]
    monkeypatch.setenv("PIP_PRE", "1")
    assert set(shop.check({"a.txt": "c"})) == {"", "pip"}


@pytest.mark.parametrize("manager", ["npm", "pnpm"])
def test_a_workspace_is_installed_once_and_built_for_each_tree(shop, monkeypatch, manager):
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{NODE_MODULES}/.bin")
    core = {
        "name": "core",
        "version": "1.0.0",
        "bin": {"core": "cli.js"},
        "scripts": {"postinstall": shop.count},
    }
    prepare = 'echo "it\'s $npm_package_name $(core)" >node_modules/built'
    needs = {"core": "workspace:*" if manager == "pnpm" else "*"}
    files = {
        **package(workspaces=["core"], dependencies=needs, scripts={"prepare": prepare}),
        "pnpm-workspace.yaml": "packages: [core]",
        "core/package.json": json.dumps(core),
        "core/cli.js": "#!/usr/bin/env node\nconsole.log(require('./word.js'))",
        "core/word.js": "module.exports = 'old'",
    }
    shop.start(files, [f"{manager} install --offline"], 'echo "$(core), $(cat node_modules/built)"')
    assert shop.check({"core/word.js": "module.exports = 'new'"}) == [
        "new, it's sample new",
        "old, it's sample old",
    ]
    assert shop.installs == 1


def test_a_set_up_of_unknown_commands_is_shared_until_what_it_read_changes(shop):
    script = f"""
        {shop.count}; mkdir deps; cp lock deps/; ln -s "$PWD/src" deps/link
        gcc -x c - -o deps/show <<END
        #include <stdlib.h>
        int main() {{ return system("cat $PWD/src/word"); }}
        END
    """
    show = "deps/show; cat deps/link/word deps/lock; echo; echo spoiled >>deps/lock"
    shop.start({"get.sh": script, "lock": "1", "src/word": "old "}, ["sh get.sh"], show)
    for _ in range(2):
        assert shop.check({"src/word": "new "}) == ["new new 1", "old old 1"]
    assert shop.installs == 1
    assert shop.check({"lock": "2"}) == ["new new 2", "old old 1"]
    assert shop.installs == 2


@pytest.mark.parametrize(
    ("script", "met", "installs"),
    [("mkdir .git/hooks; echo a >.git/hooks/h", ["a", "a"], 1), ("git show HEAD:a.txt >h", ["a", "b"], 2)],
)
def test_writing_a_git_hook_is_shared_and_asking_git_is_not(shop, script, met, installs):
    shop.start({}, [f"{shop.count}; {script}"], "echo $(cat .git/hooks/h h 2>/dev/null)")
    assert (shop.check({"a.txt": "b"}), shop.installs) == (met, installs)


def test_what_cannot_be_moved_or_lies_outside_is_done_for_each_tree(shop):
    shop.start({}, [shop.count, r"printf '\0%s' $PWD >packed"], "grep -c $PWD packed")
    assert (shop.check({"a.txt": "b"}), shop.installs, shop.entries) == (["1", "1"], 2, [])


def test_a_build_that_may_have_left_its_code_outside_is_not_reused(shop):
    shop.start({"word.py": "old"}, [f"touch deps; cat word.py >{shop.folder}/built"], "true")
    shop.check({"word.py": "new"})
    assert (shop.result.status, shop.entries) == ("passed", [])


def test_a_command_that_works_outside_the_checkout_runs_after_each_restore(shop, monkeypatch):
    (program := shop.folder / "bin" / "createdb").parent.mkdir()
    program.write_text(f"#!/bin/sh\necho made >>{shop.folder}/met\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")
    shop.start({}, ["createdb shop", f"{shop.count}; echo here >deps"], "cat deps")
    assert (shop.check({"a.txt": "b"}), shop.installs) == (["here", "here", "made", "made"], 1)


def test_runs_at_once_share_an_install_and_a_killed_one_leaves_none(shop):
    go = shop.folder / "go"
    script = f"echo half >deps; {shop.count}; until [ -e {go} ]; do sleep 0.05; done; echo whole >deps"
    shop.start({}, [script], "cat deps")
    shop.project.commit({"a.txt": "b"})
    arguments = ["check", "--head", "HEAD", "--gate", "lint_type", "--no-reuse"]
    env = {**os.environ, "TMPDIR": str(shop.folder)}
    with subprocess.Popen([VERIFYBOT, *arguments], cwd=shop.project.path, env=env) as killed:
        wait_for((shop.folder / "installs").exists)
        killed.send_signal(signal.SIGKILL)
    go.touch()
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: shop.project.run(*arguments, env=env), range(2)))
    assert (set((shop.folder / "met").read_text().split()), shop.installs) == ({"whole"}, 2)


def test_installs_are_kept_within_the_budget(shop, monkeypatch):
    shop.start({}, [f"{shop.count}; echo here >deps"], "cat deps")
    monkeypatch.setenv("VERIFYBOT_DISK_BUDGET_GB", "0")
    assert (shop.check({"a.txt": "b"}), shop.installs, shop.entries) == (["here", "here"], 1, [])
    monkeypatch.setenv("VERIFYBOT_CACHE_HOME", "/dev/null")
    assert (shop.check(), shop.installs) == (["here", "here"], 3)
    monkeypatch.setenv("VERIFYBOT_DISK_BUDGET_GB", "lots")
    assert "VERIFYBOT_DISK_BUDGET_GB must be a number" in shop.project.run("check").stderr


def test_the_sandbox_shares_an_install_in_the_same_way(registry, tmp_path):
    worker = Worker(tmp_path).configure(
        public_registries=False,
        registries=[{"url": registry.url}],
        env={"PIP_INDEX_URL": f"{registry.url}/simple", "PIP_TRUSTED_HOST": "127.0.0.1"},
    )
    show = 'echo "met $(shop) $(cat built $VIRTUAL_ENV/lib/*/*/greeting-*/INSTALLER | xargs)"; ' + OLD_ERROR
    setup = ["pip install -e .", "npm install --offline"]
    files = package(scripts={"prepare": "shop >built"}) | config(
        setup=setup, gates={"lint_type": {"run": show}}
    )
    worker.project.branch(PYTHON | files | {"a.txt": "a"}).commit({"src/shop.py": SHOP % "new"})
    host = Host(FileStore(tmp_path / "store"), worker.executor(), work_dir=worker.data)
    report = verify(
        Repo.discover(worker.project.path), Request(refs=Refs("main", "HEAD"), gates=("lint_type",)), host
    )
    met = [each.output.splitlines()[0] for each in report.checks if each.role != "setup"]
    assert met == ["met new 1 new 1 uv", "met old 1 old 1 uv"], report.checks
    made = [each.output for each in report.checks if "-m venv" in each.command]
    assert made == [RESTORED.strip()] * 2  # it was made once, on a checkout of the base
