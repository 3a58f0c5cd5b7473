"""Chooses the commands of a feature map that a maintenance pass runs."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

from verifybot.core.git.tree import Tree
from verifybot.core.text.markdown import Fence, code_spans
from verifybot.core.text.paths import inside
from verifybot.featuremap.checks import expectations
from verifybot.featuremap.hazards import hazard
from verifybot.featuremap.names import Name, is_script
from verifybot.featuremap.pages import DRIVING, Page
from verifybot.featuremap.programs import own_programs, wrapper
from verifybot.featuremap.reader import FeatureMap
from verifybot.featuremap.scripts import assignments, file_assignments, installs
from verifybot.featuremap.sources import ProductSources
from verifybot.featuremap.steps.commands import MapVocabulary
from verifybot.featuremap.steps.model import MapStep, StepCommand
from verifybot.featuremap.steps.sections import baseline_steps, block_steps, read_steps
from verifybot.featuremap.steps.shell import as_shell
from verifybot.languages.toolchains.folder import Folder
from verifybot.languages.toolchains.resolve import resolve
from verifybot.languages.toolchains.shell import Call, calls
from verifybot.rules.config.maintain import MaintainSection

_GIVEN = {"TMPDIR", "EVIDENCE_DIR", "HOME", "PWD", "RUN_ID"}
_INTERPRETERS = ("bash", "sh", "node", "bun", "deno", "tsx", "ruby", "go", "source", ".")
_MOST_COMMANDS = 1000
_TOO_MANY = f"comes after the first {_MOST_COMMANDS:,} commands of its page"


@dataclass(frozen=True)
class Script:
    steps: tuple[MapStep, ...] = ()
    path: str = ""
    files: tuple[str, ...] = ()
    """The repository's files that it runs, also by way of package scripts and make targets."""
    harness: tuple[str, ...] = ()
    """The skill's own scripts that it leads to."""
    skips_a_check: bool = False
    has_idle_steps: bool = False
    """Its prose gives commands that only `drive: steps` runs."""

    @staticmethod
    def of(block: str) -> "Script":
        """For shell that is not in the map."""
        return Script((MapStep(0, 0, "", (StepCommand(block, manner="block"),)),))

    @cached_property
    def commands(self) -> list[tuple[MapStep, StepCommand]]:
        """Those that run."""
        found = [(step, one) for step in self.steps for one in step.commands if not one.skipped]
        return found if any(one.text for _, one in found) else []

    @cached_property
    def blocks(self) -> tuple[str, ...]:
        return tuple(as_shell(command) for _, command in self.commands)

    @property
    def text(self) -> str:
        """As the map gives it."""
        return "\n".join(command.text.rstrip("\n") for _, command in self.commands if command.text)

    @property
    def undone(self) -> list[MapStep]:
        """The steps in which no command was found."""
        return [step for step in self.steps if step.incomplete and step.unread and not step.commands]

    @property
    def skipped(self) -> list[str]:
        """For each command that is not run, its place and the reason."""
        return [
            f"The {'block' if step.is_block else 'command'} at {self.path}:{step.line} was skipped: "
            f"it {one.skipped}."
            for step in self.steps
            for one in step.commands
            if one.skipped
        ]


@dataclass(frozen=True, slots=True)
class DrivePlan:
    launch: Script
    doctor: Script
    cleanup: Script
    features: dict[str, Script]
    """By the feature's path."""
    evidence: tuple[str, ...]
    folder: str
    home: str
    installs: bool
    """Launch fetches dependencies, so it may reach package registries, and none are installed for it."""
    refusal: str
    """Without its Launch, a drive would meet whatever else listens on the machine."""
    programs: dict[str, str]
    """The product's own, each with a script that runs it from the checkout."""
    helpers: dict[str, str]
    """Likewise for the skill's executables."""
    entry_points: frozenset[str]
    """The files that users run."""

    @property
    def frame(self) -> tuple[Script, Script, Script]:
        return self.launch, self.doctor, self.cleanup

    def scripts(self, path: str) -> tuple[Script, ...]:
        """A feature's; for any other file, those of SKILL.md."""
        return (self.features[path],) if path in self.features else self.frame

    def harness(self, path: str) -> list[str]:
        """The skill's own scripts that this page's blocks lead to."""
        return list(dict.fromkeys(file for script in self.scripts(path) for file in script.harness))


def make_plan(tree: Tree, feature_map: FeatureMap, settings: MaintainSection) -> DrivePlan:
    skill, home, known = feature_map.skill, feature_map.home, set(_GIVEN)
    vocabulary = MapVocabulary(ProductSources(tree, feature_map.folder), home, skill, feature_map.index)
    inline = settings.drive in ("steps", "reviewer")

    def script(page: Page | None, part: str, configured: str | None) -> Script:
        if configured:
            return _with_files(Script.of(configured), vocabulary)
        return _script(page, part, known, vocabulary, inline=inline) if page else Script()

    launch = script(skill, "Launch", settings.launch)
    refusal = next((one for one in launch.skipped if "foreground" in one or not launch.blocks), "")
    if inline and feature_map.index and not settings.launch:
        launch = replace(
            launch, steps=(*_guarded(baseline_steps(feature_map.index, vocabulary), known), *launch.steps)
        )
    known |= _set_by(launch, tree)
    doctor = script(skill, "Doctor", settings.doctor)
    known |= _set_by(doctor, tree)
    programs = own_programs(tree, home)
    up = "../" * len(home.split("/")) * (home != ".")
    return DrivePlan(
        launch,
        doctor,
        script(skill, "Cleanup", settings.cleanup),
        {page.path: script(page, DRIVING, settings.features.get(page.id)) for page in feature_map.features},
        evidence=(*settings.evidence, *(_evidence_folders(skill) if skill else ())),
        folder=feature_map.folder,
        home=home,
        installs=any(map(installs, [launch.text, *map(tree.text, launch.harness)])),
        refusal=refusal,
        programs={name: wrapper(program) for name, program in programs.items()},
        helpers={name: vocabulary.helper_wrapper(up + path) for name, path in vocabulary.helpers.items()},
        entry_points=frozenset(_entry_points(feature_map, vocabulary)),
    )


def _script(page: Page, part: str, known: set[str], vocabulary: MapVocabulary, *, inline: bool) -> Script:
    written = read_steps(page, part, vocabulary)
    steps = tuple(_guarded(written if inline else block_steps(page, part), known))
    skipped = [one for step in steps for one in step.commands if one.skipped]
    checks = any(
        one.expectations or expectations(one.text) or _files(one.text, vocabulary) for one in skipped
    )
    idle = not inline and any(one.text and one.manner != "block" for step in written for one in step.commands)
    checks |= any("written for" in one.skipped or one.skipped == _TOO_MANY for one in skipped)
    script = Script(steps, page.path, skips_a_check=checks)
    return _with_files(replace(script, has_idle_steps=idle), vocabulary)


def _guarded(steps: Sequence[MapStep], known: set[str]) -> Iterator[MapStep]:
    assigned, reason, numbers = set(known), "", count(1)
    for step in steps:
        commands = []
        for command in step.commands:
            if command.text:  # without one, it looks at what the last command did
                text = f"{{ {command.text}\n}} &" if command.manner == "server" else command.text
                reason = command.skipped or hazard(text, assigned)
            reason = _TOO_MANY if next(numbers) > _MOST_COMMANDS else reason
            assigned |= set() if reason else assignments(command.text)
            commands.append(replace(command, skipped=reason))
        yield replace(step, commands=tuple(commands))


def _with_files(script: Script, vocabulary: MapVocabulary) -> Script:
    files = _files(script.text, vocabulary)
    return replace(script, files=tuple(files), harness=_reached(files, vocabulary.sources))


def _files(text: str, vocabulary: MapVocabulary) -> list[str]:
    behind = resolve(text, Folder(vocabulary.sources.tree, vocabulary.home))
    scripts = [file for file, _ in behind.definitions if is_script(file)]
    inner = (call for definition in behind.definitions.values() for call in calls(definition))
    return list(dict.fromkeys([*_called([*calls(text), *inner], vocabulary), *scripts]))


def _called(found: Iterable[Call], vocabulary: MapVocabulary) -> Iterator[str]:
    """The repository's files that these commands run, by themselves or through an interpreter."""
    sources = vocabulary.sources
    for call in (call for call in found if call.argv):
        operands = [word for word in call.argv[1:] if not word.startswith("-") and word != "run"]
        word = operands[0] if operands and call.program in _INTERPRETERS else call.argv[0]
        names = [
            Name("path", re.sub(r"^\$\{?\w+\}?/", "", word)),
            *[Name("module", word)] * ("-m" in call.words),
        ]
        paths = (vocabulary.helpers.get(word), *map(sources.file, names))
        yield from [path for path in paths if path and path in sources.tree][:1]


def _entry_points(feature_map: FeatureMap, vocabulary: MapVocabulary) -> Iterator[str]:
    folder = Folder(vocabulary.sources.tree, vocabulary.home)
    yield from (folder.join(one.file) for one in own_programs(folder.tree, folder.path).values() if one.file)
    for block in (block for page in feature_map.features for block in page.blocks("How to get to it")):
        texts = [block.text] if isinstance(block, Fence) else code_spans(block.text)
        found = _called((call for text in texts for call in calls(text) if call.argv[1:]), vocabulary)
        yield from (path for path in found if not path.startswith(feature_map.folder + "/"))


def _reached(programs: Iterable[str], sources: ProductSources) -> tuple[str, ...]:
    start = sources.folder + "/"
    found = [path for path in programs if path.startswith(start)]
    others = (
        [path for path in sources.tree.entries if path.startswith(start) and is_script(path)] if found else []
    )
    for path in found:  # it grows: a script may call its neighbours
        text = sources.tree.text(path)
        found += [other for other in others if other not in found and other.rpartition("/")[2] in text]
    return tuple(found)


def _set_by(script: Script, tree: Tree) -> set[str]:
    return assignments(script.text).union(*(file_assignments(p, tree.text(p)) for p in script.harness))


def _evidence_folders(skill: Page) -> list[str]:
    spans = (s for b in skill.blocks("Evidence") if not isinstance(b, Fence) for s in code_spans(b.text))
    folders = (match[0] for span in spans if (match := re.match(r"(?:\.?\w[\w.-]*/)+(?=<|$)", span)))
    return [folder for folder in dict.fromkeys(folders) if inside(".", folder)]
