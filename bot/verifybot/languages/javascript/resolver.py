"""Resolves JavaScript's imports: relative paths, tsconfig paths, `#` imports and workspace packages."""

import re
from collections.abc import Iterator
from itertools import chain

from verifybot.core.text.manifests import leaves, table
from verifybot.languages.javascript.packages import NodePackages, is_builtin, substitutions
from verifybot.languages.syntax.outline import Definition, Import, Parameter
from verifybot.languages.syntax.resolver import Resolver, only, settled, symbol
from verifybot.languages.syntax.sources import Sources, folders_above, join
from verifybot.languages.syntax.targets import Missing, Module, Package, Symbol, Target
from verifybot.languages.table import ending

_ENDINGS = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts", ".d.ts")
_SOURCES_OF = {
    "js": (".ts", ".tsx", ".d.ts"),
    "jsx": (".tsx",),
    "mjs": (".mts", ".d.mts"),
    "cjs": (".cts", ".d.cts"),
}
_BUILD_FOLDER = r"(?:^|/)(?:dist|build|out|lib|es|esm|cjs|node_modules|pkg|\.[\w-]+|[+$]types)(?:/|$)"
_BUILT_ENTRY = re.compile(
    r"^(?:\./)?(?:dist|lib|build|out)/(?:(?:esm?|cjs|types)/)?(.*?)(?:\.d)?(?:\.[cm]?[jt]s)?$"
)
_GLOBALS = frozenset(
    """this undefined arguments globalThis global window self document navigator location console process
    module exports require __dirname __filename Buffer crypto performance fetch Request Response Headers
    FormData Blob File URL URLSearchParams WebSocket EventSource AbortController AbortSignal Event EventTarget
    CustomEvent MessageChannel MessagePort BroadcastChannel Worker TextEncoder TextDecoder ReadableStream
    WritableStream TransformStream DOMException DOMParser ResizeObserver IntersectionObserver atob btoa
    structuredClone queueMicrotask setImmediate setTimeout setInterval clearTimeout clearInterval
    requestAnimationFrame Object Array String Number Boolean Error AggregateError Promise Map Set WeakMap
    WeakSet Symbol BigInt Reflect Proxy Intl Temporal JSON Math Date Iterator Awaited Omit Pick Partial
    Required Readonly Record NonNullable NoInfer Parameters ReturnType Disposable React JSX NodeJS
    describe it test expect suite jest vi before after beforeEach afterEach beforeAll afterAll
    defineProps defineEmits""".split()  # noqa: SIM905
)
"""What a runtime, TypeScript or a test runner provides, and a file may have imported all the same."""
_SPECIFIER = re.compile(r"""(?:from|import|require\()\s*["']([^"'\n]+)""")


class _JavaScriptResolver(Resolver):
    def __init__(self, sources: Sources) -> None:
        super().__init__(sources)
        self._packages = NodePackages(sources)

    def checks_calls(self, path: str) -> bool:
        return "ts" in ending(path)

    def may_omit(self, parameter: Parameter, definition: Definition) -> bool:
        """An argument of type `void` may be left out, and a class's type parameter may stand for `void`."""
        generic = definition.receiver and re.fullmatch(r"[A-Z]|T[A-Z]\w*", parameter.type) is not None
        void = "void" in parameter.type.split("|") and "=>" not in parameter.type
        return parameter.optional or generic or void

    def module(self, path: str, item: Import) -> Target:
        key = ("module", path.rpartition("/")[0], self.checks_calls(path), item.module)
        return self.once(key, lambda: self._locate(path, item.module))

    def _locate(self, path: str, name: str) -> Target:
        if not name or (re.search(r"[?!:]|^/", name) and not name.startswith("node:")):
            return None  # a bundler's or a runtime's own kind of address
        if name.startswith("."):
            return self._first(path, name, [join(path.rpartition("/")[0], name)])
        aliased, base_url = self._packages.aliases(path, name)
        local = self._first(path, name, aliased) if aliased else Missing(name, "")
        if isinstance(local, Missing) and base_url is not None:
            below = self._first(path, name, [join(base_url, name)])
            local = local if isinstance(below, Missing) else below
        if not isinstance(local, Missing):
            return local
        if is_builtin(name):
            return Package(name, True)
        package = re.match(r"(?:@[\w.-]+/)?[a-z0-9][\w.-]*", name)
        declared = self._packages.declares(path, package[0]) if package else None
        if package and (home := self._packages.workspace(path, package[0])) is not None:
            return self._entry(path, home, "." + name[package.end() :])
        if aliased and not declared and not any(alias.endswith(f"/{name}") for alias in aliased):
            return local
        if not package or self._may_be_alias(package[0], declared):
            return None
        return Package(package[0], declared)

    def _may_be_alias(self, name: str, declared: bool | None) -> bool:
        """Bundlers' settings are code, and often make a folder importable by its name."""
        tail = "/" + name.lstrip("@").partition("/")[0]
        return not declared and any(f"/{folder}".endswith(tail) for folder in self.sources.folders)

    def _first(self, path: str, name: str, stems: list[str]) -> Target:
        found = [self._file(path, stem) for stem in stems]
        target = next((target for target in found if not isinstance(target, Missing)), found[0])
        if isinstance(target, Missing):
            absent = re.search(_BUILD_FOLDER, target.where)
            built = absent and target.where[: absent.end()].rstrip("/") not in self.sources.folders
            return target._replace(name=name, certain=not built and not self._packages.redirects_files(path))
        return target

    def _file(self, path: str, stem: str) -> Target:
        if stem.startswith("..") or self.sources.is_linked(stem):
            return None
        bare = stem.rpartition(".")[0]
        compiled_from = [bare + source for source in _SOURCES_OF.get(ending(stem), ())]
        named = [*compiled_from, stem] if self.checks_calls(path) else [stem, *compiled_from]
        index = f"{stem}/index".lstrip("/")
        for file in chain(named, (start + e for start in (stem, index) for e in _ENDINGS)):
            if file in self.sources.blobs:
                if (
                    self.checks_calls(path)
                    and (types := file.removesuffix(".js") + ".d.ts") in self.sources.blobs
                ):
                    return Module(types)
                return Module(file) if file.endswith(_ENDINGS) else None
        # `./a` may be a.json, a.vue, a.ios.js or a folder with a package.json.
        nearby = [*self.sources.folders.get(stem.rpartition("/")[0], ()), *self.sources.folders.get(stem, ())]
        starts = (f"{stem}.", f"{index}.", join(stem, "package.json"))
        if any(
            file.startswith(starts) and not re.search(r"\.(?:test|spec|stories|md)\b", file)
            for file in nearby
        ):
            return None
        return Missing(stem, stem, what="module")

    def _entry(self, path: str, home: str, subpath: str) -> Target:
        """A workspace package's entry. Where that is built, the source that it is usually built from."""
        manifest = self._packages.manifest(home)
        exports = manifest.get("exports")
        if isinstance(exports, dict) and any(key.startswith(".") for key in exports):
            entries = substitutions(exports, subpath)
        elif subpath == ".":
            entries = [
                *leaves([exports, *map(manifest.get, ("source", "types", "module", "main"))]),
                "index",
            ]
        else:
            entries = [subpath]
        guesses = [_BUILT_ENTRY.sub(r"src/\1", entry) for entry in entries[:1]] + ["src/index"] * (
            subpath == "."
        )
        found = (self._file(path, join(home, entry)) for entry in (*entries[:1], *guesses, *entries[1:]))
        absent = Missing(join(str(manifest.get("name")), subpath), join(home, subpath), False, "module")
        return next((target for target in found if not isinstance(target, Missing)), absent)

    def in_module(self, module: Module, name: str) -> Target:
        path, outline = module.path, self.sources.outline(module.path)
        if outline is None or name == "hasOwnProperty":
            return None
        if any(definition.exported for definition in outline.named(name)):
            return symbol(path, outline.named(name))
        if passed_on := [item for item in outline.imports if item.exported and item.alias == name]:
            return only([settled(self.imported(path, item)) for item in passed_on])
        stars = [item for item in outline.imports if item.name == "*" and name != "default"]
        if starred := self.through_stars(path, stars, name):
            return only([target for target in starred if target is not None])
        if not outline.opaque and ".d." not in path:
            return Missing(name, path)
        whole = name == "default" or "default" in outline.exports() or ".d." in path
        return None if whole else Missing(name, path, certain=False)

    def imported(self, path: str, item: Import) -> Target:
        if not item.module:
            return self.once(("file", path, item.name), lambda: self.in_file(path, item.name))
        return super().imported(path, item)

    def in_file(self, path: str, name: str) -> Target:
        outline = self.sources.outline(path)
        if outline is None:
            return None
        # `export {a as b} from` binds nothing here.
        imports = [i for i in outline.imports if i.alias == name and not (i.local or i.exported)]
        if not imports and not outline.named(name):
            return None if name in _GLOBALS else Missing(name, path, certain=False)
        return symbol(path, outline.named(name)) or only([settled(self.imported(path, i)) for i in imports])

    def public_modules(self, path: str) -> list[str]:
        home = next((folder for folder in folders_above(path) if self._packages.manifest(folder)), "")
        manifest = self._packages.manifest(home)
        if manifest.get("private") or not manifest.keys() & {"main", "exports", "module"}:
            return []
        subpaths = [key for key in table(manifest, "exports") if key.startswith("./") and "*" not in key]
        entries = (self._entry(path, home, subpath) for subpath in (".", *subpaths))
        # An entry offers what lies in its folder and below; the others need no parsing.
        return [
            e.path for e in entries if isinstance(e, Module) and path.startswith(e.path.rpartition("/")[0])
        ]

    def loaded(self, path: str, item: Import) -> str | None:
        if item.name not in ("", "*") and self.checks_calls(path):
            target = self.imported(path, item)
            if not isinstance(target, Symbol) or target.definition.kind in ("type", "interface"):
                return None  # the compiler drops an import of types
        return super().loaded(path, item)

    def sketch(self, text: str) -> Iterator[Import]:
        return (Import(module, "", "", 0) for module in _SPECIFIER.findall(text))


create = _JavaScriptResolver
