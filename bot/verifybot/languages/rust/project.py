"""Cargo packages and workspaces."""

from collections.abc import Collection, Sequence

from verifybot.core.text.manifests import dig, strings
from verifybot.languages.toolchains.ecosystem import Detected, Ecosystem, Install, is_member, lock_ids
from verifybot.languages.toolchains.folder import Folder
from verifybot.languages.toolchains.settings import declaration
from verifybot.languages.toolchains.tool import SettingsSource, Tool
from verifybot.languages.toolchains.tools import TOOLS

_MANIFEST = "Cargo.toml"
_KINDS = ("dependencies", "dev-dependencies", "build-dependencies")


class Rust(Ecosystem):
    name = "rust"
    runtime = "cargo"
    machine_wide = r"cargo (install|fetch)\b|rustup "
    manifests = (_MANIFEST,)
    launch_settings = (
        (
            "Cargo",
            SettingsSource("config.toml", matters=r"target\..*\.runner|build\.rustflags", declares=False),
        ),
    )

    def checks(self, folder: Folder) -> list[Detected]:
        if not folder.table(_MANIFEST, "package"):
            return []  # a workspace's root that is no package: its members are projects of their own
        source = folder.join(_MANIFEST)
        clippy = declaration(TOOLS["cargo clippy"], folder) or declaration(
            TOOLS["cargo clippy"], self.workspace(folder) or folder
        )
        lint = TOOLS["cargo clippy" if clippy else "cargo check"]
        tests = [Detected("cargo test", "test", TOOLS["cargo test"].command, source)]
        return [
            *(tests if self.test_files(folder) else []),
            Detected(lint.name, lint.gate, lint.command, clippy or source),
        ]

    def test_files(self, folder: Folder) -> Sequence[str]:
        return folder.grep(r"^\s*(#\[([a-z_]+::)?(rs)?test\b|//[/!] *```(rust)?\s*$)", "*.rs")

    def install(self, folder: Folder, tools: Collection[Tool]) -> Install | None:
        root = self.workspace(folder) or folder
        if not root.has(_MANIFEST):
            return None
        return Install(root.path, ("cargo fetch",), lock_ids(root, "Cargo.lock", _MANIFEST))

    def package_name(self, folder: Folder) -> str | None:
        name = folder.data(_MANIFEST, "package", "name")
        return name if isinstance(name, str) else None

    def dependencies(self, folder: Folder) -> Collection[str]:
        sections = [folder.table(_MANIFEST), *folder.table(_MANIFEST, "target").values()]
        tables = [
            table for section in sections for kind in _KINDS if isinstance(table := dig(section, kind), dict)
        ]
        shared = (self.workspace(folder) or folder).table(_MANIFEST, "workspace", "dependencies")
        return {
            str(dig(shared.get(name) if dig(entry, "workspace") else entry, "package") or name)
            for table in tables
            for name, entry in table.items()
        }

    def workspace(self, folder: Folder) -> Folder | None:
        for root in list(folder.upwards())[1:]:
            if is_member(folder, root, strings(root.data(_MANIFEST, "workspace", "members"))):
                return root
        return None
