"""Node projects: package scripts, Jest, Vitest, Mocha, `node --test`, tsc, ESLint and Biome."""

import json
import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from verifybot.core.text.manifests import dig
from verifybot.languages.javascript import installing
from verifybot.languages.javascript.vocabulary import TOOLS_FOLDER, VOCABULARY
from verifybot.languages.javascript.workspaces import member_globs
from verifybot.languages.toolchains.ecosystem import (
    Aid,
    Detected,
    Ecosystem,
    Install,
    Split,
    is_member,
    lock_ids,
)
from verifybot.languages.toolchains.folder import Folder
from verifybot.languages.toolchains.purposes import rewrites
from verifybot.languages.toolchains.resolve import resolve
from verifybot.languages.toolchains.settings import declaration
from verifybot.languages.toolchains.tool import SettingsSource, Tool
from verifybot.languages.toolchains.tools import TOOLS, tools_of
from verifybot.languages.toolchains.vocabulary import other_version

_MANIFEST = "package.json"
_PNPM_RELEASES = {"5": ("7", "6|7"), "6": ("8", "8"), "9": ("10", "9|1[0-9]")}
"""For each format of the lock file: the release to fetch, and those that can read it."""
_LOCKS = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
}
_KINDS = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_LINT_SCRIPTS = (
    "lint",
    "typecheck",
    "type-check",
    "check-types",
    "check:types",
    "test:types",
    "types",
    "tsc",
)
_PLACEHOLDER = re.compile(r"(?i)\bno (test|lint)|\bnot (yet|implemented)|\btodo\b|\bskip|^\s*$")
_FANS_OUT = re.compile(r"\s(-r|--recursive|--workspaces|-ws|workspaces|--filter)\b|\b(turbo|lerna|nx)\s")
_PLAIN_INSTALL = re.compile(r"\w+( (ci|install|i))?( --\S+)*")
_WHOLE_INSTALL = re.compile(rf"(?!.* --(ignore|omit|prod|filter|workspace|only)){_PLAIN_INSTALL.pattern}")


class Node(Ecosystem):
    name = "node"
    runtime = "node"
    manifests = (_MANIFEST,)
    launch_settings = (
        ("npm", SettingsSource(".npmrc", matters="script-shell|node-options|ignore-scripts", declares=False)),
    )
    user_settings = (".npmrc", ".yarnrc", ".yarnrc.yml", ".bunfig.toml")
    fetching = r"(npm|pnpm|yarn|bun) (ci|install|i)\b|yarn( -|$)"
    machine_wide = (
        r"(npm|pnpm|yarn|bun) (link|global|(.* )?(-g|--global))( |$)|corepack (enable|prepare|install)"
    )

    def checks(self, folder: Folder) -> list[Detected]:
        found = [*self._tests(folder), *self._lints(folder)]
        root = self.workspace(folder)
        if root is None or not found:
            return found
        # Where the root's script calls a tool for the whole workspace, a member needs a script of its own.
        scripts = filter(None, (self._script(root, name, "") for name in ("test", *_LINT_SCRIPTS)))
        covered = {tool for script in scripts for tool in resolve(script.command, root).tools}
        behind = {check: resolve(check.command, folder) for check in found}
        return [
            check for check in found if behind[check].definitions or not covered & set(behind[check].tools)
        ]

    def _script(self, folder: Folder, name: str, gate: str) -> Detected | None:
        body = folder.data(_MANIFEST, "scripts", name)
        manager = self._manager(folder)[0]
        command = f"{manager} test" if name == "test" and manager != "bun" else f"{manager} run {name}"
        if not isinstance(body, str) or (_PLACEHOLDER.search(body) and not resolve(command, folder).work):
            return None
        return Detected(command, gate, command, folder.join(_MANIFEST))

    def _tests(self, folder: Folder) -> list[Detected]:
        if script := self._script(folder, "test", "test"):
            return [script]
        files = self.test_files(folder)
        if not files:
            return []
        for tool in tools_of("node", "test"):
            # A runner that only the workspace's root depends on is the root's to run, with its settings.
            named = any(tool.package in folder.table(_MANIFEST, kind) for kind in _KINDS) and folder.join(
                _MANIFEST
            )
            if source := declaration(tool, folder) or named:
                return [self._direct(folder, tool.name, tool.gate, tool.command, source)]
        for module, name in (("node:test", "node --test"), ("bun:test", "bun test")):
            if using := [hit for hit in folder.grep(f"[\"']{module}[\"']", "*") if hit in files]:
                return [Detected(name, "test", TOOLS[name].command, folder.join(using[0]))]
        return []

    def _lints(self, folder: Folder) -> list[Detected]:
        found: list[Detected] = []
        covered: set[str] = set()
        for name in _LINT_SCRIPTS:
            if script := self._script(folder, name, "lint_type"):
                behind = resolve(script.command, folder)
                tools = {tool.name for tool in behind.tools}
                emits = name in ("types", "tsc") and "--noEmit" not in "".join(behind.definitions.values())
                # A script that fixes what it finds would pass a commit that still has the faults.
                if not rewrites(behind) and not emits and not (tools and tools <= covered):
                    found.append(script)
                    covered |= tools
        for tool in tools_of("node", "lint_type"):
            if tool.name == "tsc" and tool.name not in covered:
                found += self._type_checks(folder)
            elif tool.name not in covered and (source := declaration(tool, folder)):
                found.append(self._direct(folder, tool.name, tool.gate, tool.command, source))
        return found

    def _type_checks(self, folder: Folder) -> list[Detected]:
        needed = self.dependencies(folder)
        if not folder.has("tsconfig.json") or not ("typescript" in needed or folder.grep(".", "*.ts")):
            return []
        if {"svelte-check", "@astrojs/check", "nuxt"} & set(needed):
            return []  # plain tsc cannot read their components; such projects check types with a script
        command = "vue-tsc --noEmit" if "vue-tsc" in needed else TOOLS["tsc"].command
        source = folder.join("tsconfig.json")
        references = folder.data("tsconfig.json", "references")
        own = [folder.data("tsconfig.json", key) for key in ("files", "include")]
        if any(own) or [] not in own or not isinstance(references, list):
            return [self._direct(folder, "tsc", "lint_type", command, source)]
        # A config that only lists others holds no files, so checking it alone would always pass.
        parts = [path for reference in references if isinstance(path := dig(reference, "path"), str)]
        return [
            self._direct(folder, f"tsc {part}", "lint_type", f"{command} -p {shlex.quote(part)}", source)
            for part in parts
        ]

    def _direct(self, folder: Folder, name: str, gate: str, command: str, source: str) -> Detected:
        """Programs are found in node_modules/.bin, except under Yarn 2 and later, which may have none."""
        root = self.workspace(folder) or folder
        return Detected(name, gate, f"yarn {command}" if _is_modern_yarn(root) else command, source)

    def _manager(self, folder: Folder) -> tuple[str, str]:
        """The package manager, and its version if the project pins one."""
        root = self.workspace(folder) or folder
        pinned = re.match(r"(npm|pnpm|yarn|bun)@(\d[\w.-]*)", str(root.data(_MANIFEST, "packageManager")))
        if pinned:
            return pinned[1], pinned[2]
        fallback = "pnpm" if root.has("pnpm-workspace.yaml") else "npm"
        return next((manager for lock, manager in _LOCKS.items() if root.has(lock)), fallback), ""

    def install(self, folder: Folder, tools: Collection[Tool]) -> Install | None:
        root = self.workspace(folder) or folder
        manager, version = self._manager(root)
        locked = any(root.has(lock) for lock, owner in _LOCKS.items() if owner == manager)
        commands = [] if manager == "npm" else [_fetch_manager(root, manager, version)]
        if manager != "npm":
            frozen = "--immutable" if _is_modern_yarn(root) else "--frozen-lockfile"
            commands.append(f"{manager} install {frozen}" if locked else f"{manager} install")
        elif self.dependencies(root) or member_globs(root):
            commands.append(f"npm {'ci' if locked else 'install --no-package-lock'} --no-audit --no-fund")
        if absent := sorted({tool.package for tool in tools} - set(self.dependencies(folder))):
            commands.append(f'npm install --no-audit --no-fund --prefix "{TOOLS_FOLDER}" {" ".join(absent)}')
        listed = json.dumps([root.data(_MANIFEST, kind) for kind in _KINDS], sort_keys=True)
        inputs = (*lock_ids(root, *_LOCKS, ".npmrc", ".nvmrc"), listed)
        return Install(root.path, tuple(commands), inputs, path=(f"{TOOLS_FOLDER}/node_modules/.bin",))

    def install_as_stated(
        self, folder: Folder, tools: Collection[Tool], commands: Sequence[str], version: str
    ) -> Install | None:
        detected = self.install(folder, tools)
        assert detected
        if node := other_version(VOCABULARY, version):
            detected = replace(detected, inputs=(*detected.inputs, node), path=(*detected.path, node))
        stated = [command for command in commands if TOOLS_FOLDER not in command]
        if whole := next(filter(_WHOLE_INSTALL.fullmatch, reversed(stated)), None):  # it does for all jobs
            absent = [command for command in detected.commands if TOOLS_FOLDER in command and "" in stated]
            kept = (c for c in commands if c == whole or (c and not _PLAIN_INSTALL.fullmatch(c)))
            commands, stated = [*absent, *kept], list(filter(None, stated))
        elif not stated or "" in stated:
            return replace(
                detected, commands=tuple(dict.fromkeys([*detected.commands, *filter(None, commands)]))
            )
        root = self.workspace(folder) or folder
        own, pinned = self._manager(root)
        managers = dict.fromkeys(command.rpartition("&& ")[2].split()[0] for command in stated)
        fetched = [_fetch_manager(root, name, pinned * (name == own)) for name in managers if name != "npm"]
        return replace(detected, commands=tuple(dict.fromkeys([*fetched, *commands])))

    def split_install(self, script: str, folder: Folder) -> Split | None:
        return installing.split_install(script, folder)

    def setup_aid(self, env: Mapping[str, str]) -> Aid:
        return installing.AID

    def package_name(self, folder: Folder) -> str | None:
        name = folder.data(_MANIFEST, "name")
        return name if isinstance(name, str) else None

    def dependencies(self, folder: Folder) -> Collection[str]:
        places = filter(None, (folder, self.workspace(folder)))
        return {name for place in places for kind in _KINDS for name in place.table(_MANIFEST, kind)}

    def workspace(self, folder: Folder) -> Folder | None:
        return next(
            (root for root in list(folder.upwards())[1:] if is_member(folder, root, member_globs(root))), None
        )

    def fans_out(self, folder: Folder, command: str) -> bool:
        scripts = " ".join(resolve(command, folder).definitions.values())
        return bool(member_globs(folder)) and _FANS_OUT.search(scripts) is not None

    def prepares(self, folder: Folder, command: str) -> bool:
        if not self.fans_out(folder, command):
            return False
        behind = resolve(command, folder)
        scripts = " ".join(behind.definitions.values())
        needs = [
            dig(tasks, "test", "dependsOn")
            for runner, key in (("turbo", "tasks"), ("turbo", "pipeline"), ("nx", "targetDefaults"))
            if runner in scripts and (tasks := folder.data(f"{runner}.json", key))
        ]
        if any(needs) or folder.data(_MANIFEST, "scripts", "pretest"):
            return True
        return sum(not step.tool or step.may_build for step in behind.work) > 1


def _is_modern_yarn(root: Folder) -> bool:
    return root.has(".yarnrc.yml") or bool(
        re.match(r"yarn@[2-9]", str(root.data(_MANIFEST, "packageManager")))
    )


def _fetch_manager(root: Folder, manager: str, version: str) -> str:
    """Installs the package manager outside the tree, unless the machine has the right one."""
    package, wanted, fitting = manager, "latest", ""
    if manager == "pnpm":
        written = re.match(r"lockfileVersion: ['\"]?(\d)", root.text("pnpm-lock.yaml"))
        wanted, fitting = _PNPM_RELEASES.get(written[1] if written else "", ("10", ""))
    elif manager == "yarn" and _is_modern_yarn(root):
        package, fitting = "@yarnpkg/cli-dist", "[2-9]"
    present = f"{manager} --version" + (f" | grep -E '^({fitting})[.]'" if fitting else "")
    if version:
        wanted, present = version, f'[ "$({manager} --version)" = {version} ]'
    return f'{present} || npm install --no-audit --no-fund --prefix "{TOOLS_FOLDER}" {package}@{wanted}'
