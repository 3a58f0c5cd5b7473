"""Reads a map. Whatever is wrong with it becomes a finding, and the rest is kept."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from verifybot.featuremap.locate import home_of
from verifybot.featuremap.pages import DRIVING, FEATURE_PARTS, SKILL_PARTS, Page
from verifybot.git.history import blob_sizes
from verifybot.git.tree import Tree
from verifybot.model.change import SUBMODULE_MODE
from verifybot.model.errors import ConfigError
from verifybot.model.findings import Finding, Severity
from verifybot.model.markdown import Block, Item, Row, only, read_markdown
from verifybot.model.paths import inside
from verifybot.model.text import decode
from verifybot.model.yaml import load_yaml

FILE_LIMIT = 256 << 10
ERROR, WARNING = Severity.BLOCKING, Severity.SUGGESTION


class Entry(NamedTuple):
    """A link from the index to a file beside it."""

    path: str
    block: Block


@dataclass(frozen=True)
class FeatureMap:
    folder: str
    skill: Page | None
    index: Page | None
    features: tuple[Page, ...]
    others: tuple[Page, ...]
    """Files in features/ that describe no feature."""
    entries: tuple[Entry, ...]
    findings: tuple[Finding, ...]

    @property
    def home(self) -> str:
        return home_of(self.folder)

    @property
    def pages(self) -> list[Page]:
        return [page for page in (self.skill, self.index, *self.features, *self.others) if page]

    def page(self, path: str) -> Page | None:
        return next((page for page in self.pages if page.path == path), None)


def read_map(tree: Tree, folder: str) -> FeatureMap:
    shelf = f"{folder}/features"
    own = [path for path in tree.entries if path.startswith(folder + "/") and path.lower().endswith(".md")]
    skill_path = next((path for path in own if path.lower() == f"{folder}/skill.md".lower()), "")
    listed = [path for path in own if posixpath.dirname(path) == shelf]
    index_path = next((path for path in listed if path.lower().endswith("/readme.md")), "")
    # A feature in a folder below features/ counts once it has a feature's sections.
    deeper = [path for path in own if path.startswith(shelf + "/") and path not in listed]
    findings: list[Finding] = []
    pages = _read_pages(tree, [*filter(None, [skill_path]), *listed, *deeper], findings)
    skill, index = pages.pop(skill_path, None), pages.pop(index_path, None)
    features = tuple(page for page in pages.values() if any(map(page.has, FEATURE_PARTS)))
    others = tuple(page for page in pages.values() if not any(map(page.has, FEATURE_PARTS)))
    for path, wanted in ((skill_path, f"{folder}/SKILL.md"), (index_path, f"{shelf}/README.md")):
        if not path:
            findings.append(Finding("map/missing-file", ERROR, "This file is missing.", "Add it.", wanted))
    if not features:
        fix = "Add a file for each feature, with a `## Driving it with ...` section."
        findings.append(Finding("map/no-features", ERROR, "No file describes a feature.", fix, shelf))
    entries = tuple(_entries(index, shelf)) if index else ()
    findings += _skill_findings(skill) if skill else ()
    findings += (finding for page in features for finding in _feature_findings(page))
    findings += _index_findings(tree, index, features, entries) if index else ()
    for page in (page for page in others if page.path in listed):
        message = "This file has none of a feature's sections, so it is not driven."
        findings.append(
            Finding("map/not-a-feature", WARNING, message, "Add them, if it is a feature.", page.path)
        )
    return FeatureMap(folder, skill, index, features, others, entries, tuple(findings))


def link_target(page: Page, target: str) -> str | None:
    """The repository's path that a link leads to; None for an address, a fragment or a path outside."""
    path = re.split("[#?]", target)[0]
    if not path or re.match(r"(?i)[a-z][a-z\d+.-]*:", path):
        return None
    return inside(posixpath.dirname(page.path), path)


def _read_pages(tree: Tree, paths: list[str], findings: list[Finding]) -> dict[str, Page]:
    paths = [path for path in paths if tree.entries[path].mode != SUBMODULE_MODE]
    sizes = blob_sizes(tree.repo, (tree.entries[path].blob for path in paths))
    small = [path for path in paths if sizes[tree.entries[path].blob] <= FILE_LIMIT]
    tree.preload(small)
    pages = {}
    for path in paths:
        data = tree.read(path) if path in small else None
        if data is None or len(data) > FILE_LIMIT:
            message = f"This file is over {FILE_LIMIT >> 10} KiB, or a link that leaves the repository."
            findings.append(Finding("map/unread", ERROR, message, "Make it a smaller, plain file.", path))
            continue
        try:
            data.decode()
        except UnicodeDecodeError:
            findings.append(Finding("map/encoding", ERROR, "This file is not UTF-8.", "Save it so.", path))
        pages[path] = _page(path, data)
    return pages


@lru_cache(maxsize=256)
def _page(path: str, data: bytes) -> Page:
    """A pass reads the map again after each correction, and most of it has not changed."""
    text = re.sub(r"\r\n?", "\n", decode(data))
    return Page(path, text, read_markdown(text))


def _entries(index: Page, shelf: str) -> Iterator[Entry]:
    for block in index.document.blocks:
        paths = (link_target(index, link.target) for link in index.document.links([block]))
        for path in dict.fromkeys(paths):
            if path and path != index.path and path.startswith(shelf + "/") and path.lower().endswith(".md"):
                yield Entry(path, block)


def _skill_findings(skill: Page) -> Iterator[Finding]:
    if fault := _front_matter_fault(skill):
        fix = "Start the file with `name:` and `description:` between two lines of `---`."
        yield Finding("map/front-matter", ERROR, fault, fix, skill.path, 1)
    yield from _section_findings(skill, list(SKILL_PARTS))


def _front_matter_fault(skill: Page) -> str:
    matter = skill.document.front_matter
    if matter is None:
        return "The front matter is missing."
    try:
        fields = load_yaml(matter.encode(), skill.path).value
    except ConfigError:
        # Agents accept a bare description that holds a colon, though YAML does not.
        fields = dict(re.findall(r"(?m)^(\w+): +(\S.*)", matter))
    if not isinstance(fields, dict):
        return "The front matter is not a mapping."
    missing = [f"`{key}`" for key in ("name", "description") if not fields.get(key)]
    return f"The front matter lacks {' and '.join(missing)}." if missing else ""


def _section_findings(page: Page, expected: list[str]) -> Iterator[Finding]:
    found = [(name, section.heading.line) for name, section in page.parts if name in expected]
    names = [name for name, _ in found]
    for name in expected:
        if name not in names:
            severity, message = ERROR if name == DRIVING else WARNING, f"There is no `{name}` section."
            yield Finding("map/missing-section", severity, message, "Add it as an H2.", page.path)
    for at, (name, line) in enumerate(found):
        # One driving section for each harness is a layout, not a slip.
        if name in names[:at] and name != DRIVING:
            message = f"The `{name}` section is repeated."
            yield Finding("map/repeated-section", WARNING, message, "Merge the two.", page.path, line)
    if (once := list(dict.fromkeys(names))) != sorted(once, key=expected.index):
        fix = f"The usual order is {', '.join(expected)}."
        yield Finding("map/section-order", WARNING, "The sections are out of order.", fix, page.path)


def _feature_findings(page: Page) -> Iterator[Finding]:
    yield from _section_findings(page, list(FEATURE_PARTS))
    seen: set[str] = set()
    for item in only(Item, page.blocks("Sub-features")):
        if item.depth == 1 and (match := re.match(r"`([a-z\d]+(?:-[a-z\d]+)+)`", item.text)):
            if match[1] in seen:
                message = f"The sub-feature id `{match[1]}` is repeated."
                yield Finding("map/repeated-id", WARNING, message, "Rename one.", page.path, item.line)
            seen.add(match[1])


def _index_findings(
    tree: Tree, index: Page, features: tuple[Page, ...], entries: tuple[Entry, ...]
) -> Iterator[Finding]:
    for path, block in entries:
        if path not in tree:
            message = f"The index links to {posixpath.basename(path)}, which does not exist."
            yield Finding("map/dead-entry", ERROR, message, "Mend the link.", index.path, block.line)
    linked = {entry.path for entry in entries}
    listings = Counter(entry.path for entry in entries if is_listing(entry, entries))
    for page in features:
        if page.path not in linked:
            yield Finding("map/unindexed", WARNING, "The index lacks this feature.", "Link it.", page.path)
        elif listings[page.path] > 1:
            message = f"The index lists {page.id} {listings[page.path]} times."
            yield Finding("map/duplicate-entry", WARNING, message, "Keep one entry.", index.path)


def is_listing(entry: Entry, entries: tuple[Entry, ...]) -> bool:
    """Whether a bullet or row is there to list this one file, as against mentioning it."""
    block = entry.block
    if sum(other.block is block for other in entries) > 1:
        return False
    return bool(re.match(r"[*_]*\[", block.text)) if isinstance(block, Item) else isinstance(block, Row)
