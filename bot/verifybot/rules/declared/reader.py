"""Reads declarations, or says everything that is wrong with them."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from verifybot.core.capabilities import SCHEMA, Capability, Declaration, PolicyMode
from verifybot.core.errors import ConfigError
from verifybot.core.git.tree import Tree
from verifybot.core.text.paths import folder_of
from verifybot.core.text.strings import holds_ascii
from verifybot.core.text.yaml import SIZE_LIMIT, YamlDocument, load_yaml
from verifybot.rules.declared import later, v1
from verifybot.rules.declared.validators import Faults

MOST_CAPABILITIES = 300


class _Version(NamedTuple):
    number: int
    list_key: str
    faults: Callable[[Mapping[str, Any]], Faults]
    capabilities: Callable[[Mapping[str, Any], str], list[Capability]]
    warnings: Callable[[Mapping[str, Any]], Faults] = lambda top: iter(())


_VERSIONS = {
    f"{SCHEMA}v{version.number}": version
    for version in (
        _Version(1, "capabilities", v1.faults, v1.capabilities),
        _Version(2, "capabilities", later.v2_faults, later.v2_capabilities),
        _Version(3, "capabilities", later.v3_faults, later.v3_capabilities),
        _Version(4, "testing", later.v4_faults, later.v4_capabilities, later.v4_warnings),
    )
}


def read_all(files: Mapping[str, Tree]) -> tuple[Declaration, ...]:
    """Each path is read from its own tree. Raises one `ConfigError` for the faults of all."""
    found, faults = [], []
    for path, tree in sorted(files.items()):
        try:
            found.append(read_declaration(tree.read(path) or b"", path, tree))
        except ConfigError as error:
            faults.append(str(error))
    if faults:
        raise ConfigError("\n".join(faults))
    return _told_apart(list(filter(None, found)))


def read_declaration(data: bytes, file: str, tree: Tree) -> Declaration | None:
    """None for a file that only shares the name. Raises `ConfigError`."""
    document = _document(data, file)
    if document is None:
        return None
    top = document.value
    version = _VERSIONS.get(str(top.get("schemaVersion")))
    if version is None:
        message = f"this is missing or unsupported. Write one of {SCHEMA}v1 to v{len(_VERSIONS)}."
        raise ConfigError(document.fault(("schemaVersion",), message))
    if isinstance(listed := top.get(version.list_key), list) and len(listed) > MOST_CAPABILITIES:
        message = f"this is past the limit of {MOST_CAPABILITIES} entries. Split the file by project."
        raise ConfigError(document.fault((version.list_key,), message))
    _refuse(document, version.faults(top))
    capabilities = version.capabilities(top, file)
    _refuse(document, _escapes(capabilities, version.list_key, tree))
    mode = PolicyMode(top["mode"]) if version.number == 1 else PolicyMode.AUGMENT
    warnings = tuple(document.fault(at, message) for at, message in version.warnings(top))
    return Declaration(file, version.number, mode, tuple(capabilities), warnings)


def _document(data: bytes, file: str) -> YamlDocument | None:
    """A file that names the schema and is too broken to show it under the right key is ours all the same."""
    if not holds_ascii(data[:SIZE_LIMIT], SCHEMA):
        return None
    document = load_yaml(data, file)
    if not isinstance(document.value, dict):
        raise ConfigError(document.fault((), "the file must be a mapping that starts with `schemaVersion:`."))
    values = (value for value in document.value.values() if isinstance(value, str))
    return document if any(value.lower().lstrip(" “‘").startswith(SCHEMA) for value in values) else None


def _refuse(document: YamlDocument, faults: Faults) -> None:
    if listed := sorted(dict.fromkeys(faults), key=lambda fault: document.line(fault[0])):
        raise ConfigError("\n".join(document.fault(at, message) for at, message in listed))


def _escapes(capabilities: Sequence[Capability], key: str, tree: Tree) -> Faults:
    for index, capability in enumerate(capabilities):
        for call in filter(None, (capability.full, capability.narrower)):
            if tree.real_path(call.cwd) is None:
                yield (key, index), f"its `cwd`, {call.cwd}, is a link that leaves the repository."


def _told_apart(declarations: Sequence[Declaration]) -> tuple[Declaration, ...]:
    """An id that several files use gets its folder in front, except at the root."""
    uses = Counter(capability.id for each in declarations for capability in each.capabilities)

    def renamed(capability: Capability) -> Capability:
        def name(own: str) -> str:
            return f"{folder}/{own}" if uses[own] > 1 and folder != "." else own

        folder = folder_of(capability.file)
        return replace(
            capability,
            id=name(capability.id),
            depends_on=tuple(map(name, capability.depends_on)),
            supersedes=tuple(map(name, capability.supersedes)),
        )

    folders = Counter(folder_of(each.file) for each in declarations)
    if twice := [each.file for each in declarations if folders[folder_of(each.file)] > 1]:
        raise ConfigError(f"{twice[0]}: {twice[1]} is in the same folder. Keep one of the two.")
    return tuple(replace(each, capabilities=tuple(map(renamed, each.capabilities))) for each in declarations)
