"""The places where commands run: the user's working tree, or a fresh checkout with its dependencies."""

import os
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from verifybot.core.change import Change
from verifybot.core.findings import Evidence, Finding, stated, unverified
from verifybot.core.git.checkout import check_out
from verifybot.core.git.repo import Repo
from verifybot.core.git.snapshot import modified_since, untracked_since
from verifybot.core.git.submodules import gather
from verifybot.core.git.tree import Tree
from verifybot.core.once import Once
from verifybot.core.plan import DEFAULT_TIMEOUT, Check
from verifybot.core.text.strings import excerpt, shorten, some, strip_ansi
from verifybot.languages.toolchains.ecosystem import SCRATCH, Install
from verifybot.languages.toolchains.folder import Folder
from verifybot.languages.toolchains.projects import find_projects
from verifybot.runs import borrow
from verifybot.runs.command import Command
from verifybot.runs.host import RunHost
from verifybot.runs.installs import find_installs, serving
from verifybot.runs.process import Completed
from verifybot.runs.setup import only_fetches, plan_setup, setup_key
from verifybot.runs.workspace import Workspace


@dataclass
class Site:
    tree: Tree
    workspace: Workspace
    view: Repo
    """With `index`, what tells whether a command changed the files."""
    index: Path
    root: Path
    scratch: Path
    """`root` and `scratch` are as commands see them."""
    cache: Path
    in_place: bool = False
    local_tree: Path | None = None
    """The working tree whose dependencies are used, if none were installed."""
    installs: Sequence[Install] = ()
    import_folders: Sequence[str] = ()
    evidence: list[Evidence] = field(default_factory=list)
    is_contained: bool = False
    """Its set-up is known to change nothing outside it."""
    problem: Finding | None = None
    """Why no command can run here."""
    expected_changes: frozenset[str] = frozenset()
    """Files that the set-up wrote."""
    blamed: set[str] = field(default_factory=set)
    """Files that are already put down to an earlier command here."""
    clock: int = 0
    """The latest time that we gave to a file here."""

    def command(self, script: str, cwd: str, timeout: float, own: Install | None = None) -> Command:
        """A command with this site's dependencies in reach."""
        installs = [own] if own else serving(self.installs, cwd)
        env = {SCRATCH[1:]: str(self.scratch), "CI": "true", **(borrow.NO_INSTALL if self.local_tree else {})}
        for install in reversed(installs):
            env |= {name: self._placed(value) for name, value in install.env.items()}
        above = [folder.path for folder in Folder(self.tree, cwd).upwards()]
        path = [str(self.root / folder / "node_modules" / ".bin") for folder in above]
        path += [self._placed(folder) for install in installs for folder in install.path]
        if self.local_tree and "VIRTUAL_ENV" not in os.environ:
            venvs = (
                self.local_tree / folder / name / "bin" for folder in above for name in (".venv", "venv")
            )
            path += [str(venv) for venv in venvs if (venv / "python3").exists()][:1]
        if self.in_place:
            env["PYTHONDONTWRITEBYTECODE"] = "1"
        prepend = {"PATH": path}
        if self.import_folders:
            prepend["PYTHONPATH"] = [str(self.root / folder) for folder in self.import_folders]
        return Command(script, timeout, cwd, env, prepend, installs=own is not None)

    def _placed(self, text: str) -> str:
        return text.replace(SCRATCH, str(self.scratch))

    def modified(self) -> list[str]:
        """An empty file does not count: it is where the shell is sending our own output."""
        changed = (
            path for path in modified_since(self.view, self.index) if path not in self.expected_changes
        )
        return [path for path in changed if not self.in_place or self.tree.read(path)]

    def created(self) -> list[str]:
        return [path for path in untracked_since(self.view, self.index) if path not in self.expected_changes]


class Sites:
    def __init__(
        self,
        change: Change,
        trees: tuple[Tree, Tree],
        host: RunHost,
        folder: Path,
        checks: Sequence[Check],
        setup: Sequence[str] | None,
    ) -> None:
        """`trees` are what is tested and its baseline. `folder` holds the working tree's `index`."""
        self.change, self.host, self._folder = change, host, folder
        self._head, self._merge_base = trees
        self._checks, self._setup = checks, setup
        self._sites: Once[Site] = Once()
        self._installing: Site | None = None
        """The candidate's, once it is known to need an install."""
        self._submodules: Once[dict[str, Tree | None]] = Once()

    def get(self, tree: Tree, say: Callable[[str], None], private: str = "") -> Site:
        """The site for `tree`, made on first use. Each `private` name gets a checkout of its own."""
        return self._sites.get((tree.commit, private), lambda: self._open(tree, say, private))

    def prepare(self, tree: Tree) -> None:
        """Makes the site for `tree` while commands run on the candidate, if that cannot disturb them."""
        if (
            (head := self._installing)
            and not self.get(head.tree, lambda _: None).problem
            and head.is_contained
        ):
            self.get(tree, lambda _: None)

    def working_tree(self) -> Site:
        return self.get(self._head, lambda _: None)

    def installs(self, tree: Tree, checks: Sequence[Check] = ()) -> list[Install]:
        """For `checks`, or by default for all that may run."""
        return find_installs(tree, checks or self._checks, self._setup, self.host.executor)

    def missing_submodules(self, tree: Tree) -> list[str]:
        """The paths of those that are empty where commands run on `tree`."""
        found, root = self._submodules_of(tree), tree.repo.work_tree
        if root and self.change.in_place and tree.commit == self.change.candidate:
            return [path for path in found if not any((root / path).glob("*"))]
        return [path for path, content in found.items() if content is None]

    def _submodules_of(self, tree: Tree) -> dict[str, Tree | None]:
        if self.host.executor.without_submodules:
            return {}
        return self._submodules.get(tree.commit, lambda: gather(tree, self.host.submodules))

    def _open(self, tree: Tree, say: Callable[[str], None], private: str) -> Site:
        if self.change.in_place and tree.commit == self.change.candidate and not private:
            return self._in_place()
        site = self._check_out(tree)
        if refusal := self.host.executor.refuse(site.workspace):
            site.problem = stated("setup/unsupported", refusal)
        elif not (self.change.in_place and self._borrow(site)):
            site.installs = self.installs(tree)
            self._install(site, say)
        return site

    def _in_place(self) -> Site:
        repo = self._head.repo
        assert repo.work_tree
        root, scratch = repo.work_tree.resolve(), Path(tempfile.mkdtemp(dir=self._folder))
        workspace = Workspace(root, scratch, self.change.candidate, trusted=False)
        cache = self.host.cache_dir or scratch / "cache"
        return Site(self._head, workspace, repo, self._folder / "index", root, scratch, cache, True, root)

    def _check_out(self, tree: Tree) -> Site:
        home = Path(tempfile.mkdtemp(dir=self._folder))
        (home / "scratch").mkdir()
        view = check_out(tree.repo, tree.commit, home / "repository", home / "index")
        borrowed = list(tree.repo.object_dirs)
        for number, (path, content) in enumerate(self._submodules_of(tree).items()):
            place = home.resolve() / "repository" / path
            if content and place.resolve() == place:  # a crafted tree may have put a link on the way
                check_out(content.repo, content.commit, place, home / f"index-{number}")
                borrowed += content.repo.object_dirs
        trusted = tree.commit in (self.change.merge_base, self.change.base)
        workspace = Workspace(home / "repository", home / "scratch", tree.commit, trusted, tuple(borrowed))
        root, scratch = self.host.executor.visible(workspace)
        return Site(tree, workspace, view, home / "index", root, scratch, scratch / "cache")

    def _borrow(self, site: Site) -> bool:
        """Uses the working tree's dependencies, if the checkout asks for the same ones."""
        wanted, present = ([install.inputs for install in self.installs(t)] for t in (site.tree, self._head))
        if self._setup or wanted != present:
            return False
        assert self._head.repo.work_tree
        site.local_tree = self._head.repo.work_tree.resolve()
        projects = find_projects(site.tree)
        folders: list[str] = []
        for project in (project for project in projects if project.ecosystem.name == "python"):
            probe = replace(site.command(borrow.PROBE, project.path, 60), cwd=".")
            probed = self.host.executor.run(
                probe, replace(site.workspace, root=site.scratch), self.host.cancel
            )
            found = borrow.import_folders(probed, site.local_tree)
            if found is None:
                site.local_tree = None
                return False
            folders += found
        site.import_folders = list(dict.fromkeys(folders))
        site.expected_changes = borrow.copy_versions(site.local_tree, site.root, site.tree, self._head)
        for project in (project for project in projects if project.ecosystem.name == "node"):
            borrow.copy_modules(site.local_tree, site.root, project.path, self._folder / "borrowed")
        return True

    def _install(self, site: Site, say: Callable[[str], None]) -> None:
        executor = self.host.executor

        def command_for(script: str, install: Install) -> Command:
            return site.command(script, install.cwd, DEFAULT_TIMEOUT, own=install)

        if not any(install.commands for install in site.installs):
            return
        self._installing = site if site.tree is self._head else self._installing
        say("installing dependencies" + ("" if site.tree is self._head else f" for {site.tree.commit[:10]}"))
        setup = plan_setup(site.tree, site.installs, command_for, executor)
        site.is_contained = executor.isolated or only_fetches(setup, site.tree)
        trusts_base = executor.isolated and not site.workspace.trusted
        if trusts_base and setup_key(site.installs) == setup_key(self.installs(self._merge_base)):
            setup = replace(setup, base=lambda: self._check_out(self._merge_base).workspace)
        commands = tuple(
            replace(each, log=self.host.open_log(each.shown, "setup")) for each in setup.commands
        )
        results = executor.set_up(replace(setup, commands=commands), site.workspace, self.host.cancel)
        ran: dict[tuple[str, str], Completed] = {}
        for command, done in zip(commands, results, strict=False):
            command.log.end(done)
            first = ran.get((command.cwd, command.part_of), Completed(0, "", 0))
            ran[command.cwd, command.shown] = replace(
                done, output=first.output + done.output, duration_ms=first.duration_ms + done.duration_ms
            )
            if done.exit_code != 0:
                cause = executor.diagnose(site.workspace, done)
                if not cause and (missing := self.missing_submodules(site.tree)):
                    cause = f"Here {lacking(missing)}"
                site.problem = _setup_failed(command, done, cause)
        site.evidence += (
            evidence_of("setup", text, done, site.tree.id, "setup") for (_, text), done in ran.items()
        )
        site.expected_changes = frozenset([*site.modified(), *site.created()])


def evidence_of(name: str, command: str, done: Completed, tree: str, role: str) -> Evidence:
    status = "error" if done.exit_code is None else "failed" if done.exit_code else "passed"
    return Evidence(name, command, status, done.exit_code, done.duration_ms, tree, role, excerpt_of(done))


def excerpt_of(done: Completed) -> str:
    return excerpt(strip_ansi(done.output))


def lacking(submodules: Sequence[str]) -> str:
    """The likely cause of a failure, and the way out."""
    return (
        f"the submodule at {some(submodules)} is not checked out, and may be the cause. "
        "Fetch it, with the commit that is pinned: `git submodule update --init --recursive`, "
        "or `submodules: recursive` for actions/checkout."
    )


def _setup_failed(command: Command, done: Completed, cause: str) -> Finding:
    ended = done.stopped or f"exited with {done.exit_code}"
    return unverified(
        "setup/failed",
        f"Dependencies could not be installed: `{shorten(command.shown, 200)}` {ended}.",
        cause
        or "Make that command work on a fresh checkout, or give the right one as `setup` in the config.",
        detail=excerpt_of(done),
    )
