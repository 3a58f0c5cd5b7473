"""Which programs a sandbox has, and the named errors for what it lacks."""

import os
import threading

import pytest

from tests.runs.sandbox.worker import fake, output, run
from verifybot.runs.command import Command

LFS = {".gitattributes": "*.png filter=lfs diff=lfs -text\r\n/models/** filter=lfs\r\n"}


@pytest.fixture
def home(worker):
    """A closed home directory with pyenv, nvm, a lone program and credentials."""
    (home := worker.folder / "home").mkdir(mode=0o700)
    for version in ("3.9.1", "3.12.4", "3.12.10"):
        fake(home / f".pyenv/versions/{version}/bin/python3", f"Python {version}")
    for version in ("v97.1.0", "v98.2.0"):
        fake(home / f".nvm/versions/node/{version}/bin/node", version)
    fake(home / ".pyenv/shims/python3", "shim")
    (home / ".pyenv/version").write_text("3.12\n")
    fake(home / ".local/bin/uv", "uv")
    fake(home / ".local/bin/deploy", "private")
    fake(home / ".cargo/bin/rustup", "rustup")
    fake(home / ".cargo/bin/cargo", "cargo")
    fake(home / "sdk/bin/compile", "compiled")
    for name in (".cargo/credentials.toml", ".npmrc"):
        (home / name).write_text("private")
    folders = (".pyenv/shims", ".nvm/versions/node/v97.1.0/bin", ".local/bin", ".cargo/bin")
    path = os.pathsep.join([*(str(home / folder) for folder in folders), "/usr/bin", "/bin"])
    worker.environ = {"PATH": path, "HOME": str(home)}
    return home


def test_the_workers_real_toolchains_need_no_setting(worker):
    files = {
        "go.mod": "module shop\n",
        "main.go": 'package main\nfunc main() { println("go") }\n',
        "main.rs": 'fn main() { println!("rust"); }',
    }
    script = """
        python3 -c 'import ssl, sqlite3; print("python")'; node -p '"node"'
        go list; rustc -o /tmp/main main.rs; /tmp/main
    """
    assert output(worker.run(script, files)).split() == ["python", "node", "shop", "rust"]


def test_a_home_directory_shows_only_its_toolchains(worker, home):
    executor = worker.configure(toolchains=[str(home / "sdk")]).executor()
    script = f"python3; node; uv; cargo; compile; grep -rl private {home} || echo nothing else"
    seen = output(run(executor, worker.workspace(), script)).split("\n")
    assert seen == ["Python 3.12.10", "v97.1.0", "uv", "cargo", "compiled", "nothing else"]
    assert executor.which("uv") == str(home / ".local/bin/uv")
    assert executor.which("deploy") is None
    assert executor.which("deploy", [str(home / ".local/bin")])


def test_a_workflows_version_is_shown_only_if_it_is_one_of_the_workers(worker, home):
    folders = [str(home / "sdk/bin"), str(home / ".nvm/versions/node/v98.2.0/bin")]
    command = Command("node; compile 2>/dev/null || echo hidden", 60, prepend={"PATH": folders})
    done = worker.executor().run(command, worker.workspace(), threading.Event())
    assert output(done) == "v98.2.0\nhidden"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({".python-version": "3.9\n", ".nvmrc": "v98\n"}, "Python 3.9.1\nv98.2.0"),
        ({".python-version": b"\xef\xbb\xbf# ours\r\n\r\n3.12.4\r\n"}, "Python 3.12.4\nv97.1.0"),
        ({".python-version": "3.1\n3.9\n", ".node-version": "98.2.0"}, "Python 3.9.1\nv98.2.0"),
        (
            {".tool-versions": "ruby 3.3\nnodejs 98.2.0\n", "api/.python-version": "3.9"},
            "Python 3.9.1\nv98.2.0",
        ),
        ({".nvmrc": "node", ".python-version": ""}, "Python 3.12.10\nv97.1.0"),
    ],
)
def test_version_files_choose_among_the_workers_versions(worker, home, files, expected):
    executor, workspace = worker.executor(), worker.workspace({"api/a": "", **files})
    assert executor.refuse(workspace) == ""
    assert output(run(executor, workspace, "python3; node", cwd="api")) == expected


@pytest.mark.parametrize("wanted", ["3.1", "3.12.5", "pypy3.12", "../../bin"])
def test_a_missing_version_is_named_and_no_other_stands_in(worker, home, wanted):
    executor, workspace = worker.executor(), worker.workspace({".python-version": wanted})
    error = executor.refuse(workspace)
    assert error.startswith(f"Toolchain missing: .python-version asks for Python {wanted}, ")
    assert "3.12.4, 3.12.10" in error and "from_checks" in error
    assert run(executor, workspace, "true").exit_code is None


def test_submodules_are_refused_unless_the_operator_says_that_no_check_needs_them(worker):
    commit = worker.project.commit(
        {".gitmodules": '[submodule "lib"]\n\tpath = vendor/lib\n\turl = ../lib\n'}
    )
    assert worker.executor().refuse(worker.workspace(commit=commit)) == ""  # a stale entry
    worker.project.git("update-index", "--add", "--cacheinfo", f"160000,{commit},vendor/lib")
    worker.project.git("commit", "-qm", "Add a submodule")
    workspace = worker.workspace(commit=worker.project.git("rev-parse", "HEAD"))
    error = worker.executor().refuse(workspace)
    assert error.startswith("Submodules are not fetched: vendor/lib ") and "from_checks" in error
    worker.configure(repositories=[{"name": "acme/shop", "without_submodules": True}])
    assert worker.executor().refuse(workspace) == ""


@pytest.mark.parametrize(
    ("files", "script", "named"),
    [
        (LFS, "echo 'cannot identify image img/logo.png'; exit 1", "Git LFS files are not fetched"),
        (LFS, "echo 'bad header in /workspace/repo/models/small'; exit 1", "Git LFS files are not fetched"),
        (LFS, "echo 'version https://git-lfs.github.com/spec/v1'; exit 1", "Git LFS files are not fetched"),
        (LFS, "echo 'AssertionError: 1 != 2'; exit 1", ""),
        ({}, "no-such-runner --all", "Program missing: the sandbox has no `no-such-runner`"),
        ({}, "echo 'getaddrinfo EAI_AGAIN db'; exit 1", "No network"),
        ({}, "echo 'go: go.mod requires go >= 1.99 (running go 1.22)'; exit 1", "Toolchain missing"),
        ({".gitattributes": "# *.png filter=lfs\n"}, "echo 'logo.png is too wide'; exit 1", ""),
    ],
)
def test_a_failure_is_put_down_to_the_sandbox_only_with_a_sign_of_that(worker, files, script, named):
    executor, workspace = worker.executor(), worker.workspace(files)
    error = executor.diagnose(workspace, run(executor, workspace, script))
    assert error.startswith(named) and "from_checks" in error if named else error == ""
