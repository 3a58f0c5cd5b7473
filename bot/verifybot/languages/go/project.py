"""Go projects: detects modules, and their test and lint commands."""

import re
from collections.abc import Collection

from verifybot.languages.toolchains.ecosystem import Detected, Ecosystem, Install, lock_ids
from verifybot.languages.toolchains.folder import Folder
from verifybot.languages.toolchains.tool import Tool
from verifybot.languages.toolchains.tools import TOOLS


class Go(Ecosystem):
    name = "go"
    runtime = "go"
    machine_wide = r"go (install|mod download)\b"
    manifests = ("go.mod",)

    def checks(self, folder: Folder) -> list[Detected]:
        modules = tuple(name.removesuffix("go.mod") for name in folder.files if name.endswith("/go.mod"))
        own = [name for name in folder.files if name.endswith(".go") and not name.startswith(modules)]
        if not folder.has("go.mod") or not own:
            return []
        names = ["go test", "go vet"] if any(name.endswith("_test.go") for name in own) else ["go vet"]
        return [
            Detected(name, TOOLS[name].gate, TOOLS[name].command, folder.join("go.mod")) for name in names
        ]

    def install(self, folder: Folder, tools: Collection[Tool]) -> Install | None:
        if not folder.has("go.sum"):
            return None
        return Install(folder.path, ("go mod download",), lock_ids(folder, "go.mod", "go.sum"))

    def package_name(self, folder: Folder) -> str | None:
        declared = re.search(r'(?m)^module\s+"?([^\s"]+)', folder.text("go.mod"))
        return declared[1] if declared else None

    def dependencies(self, folder: Folder) -> Collection[str]:
        required = set(re.findall(r"(?m)^(?:require)?[ \t]+(\S+)[ \t]+v\d", folder.text("go.mod")))
        root = self.workspace(folder)
        # Inside a go.work, a module may import its neighbours without requiring them.
        neighbours = (self.package_name(other) for other in _used(root)) if root else ()
        return required | {name for name in neighbours if name and folder.grep(re.escape(f'"{name}'), "*.go")}

    def workspace(self, folder: Folder) -> Folder | None:
        return next((root for root in folder.upwards() if folder in _used(root)), None)


def _used(root: Folder) -> list[Folder]:
    paths = re.findall(r"(?m)^(?:use)?[ \t]+(\.\S*)", root.text("go.work"))
    return [folder for path in paths if (folder := root.at(path))]
