"""The fields that describe one tool. Each language lists its own in its `tools.py`."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from verifybot.languages.toolchains import early_stops, selection
from verifybot.languages.toolchains.folder import Folder


class SettingsSource(NamedTuple):
    """A place where a tool's settings may stand."""

    file: str
    """A glob of the file's name."""
    section: tuple[str, ...] = ()
    matters: str = ".*"
    """A regex of the key paths, joined by dots, that decide what is checked."""
    declares: bool = True
    """Whether a project that has these settings thereby says that it uses the tool."""
    shared: bool = False
    """Whether the file holds much else, with no section to tell the two apart."""
    nested: str = ""
    """A regex of the calls and settings under which such a file is read in the folders below the call's."""


def settings_files(*names: str, declares: bool = True, matters: str = ".*") -> tuple[SettingsSource, ...]:
    return tuple(SettingsSource(name, matters=matters, declares=declares) for name in names)


def not_nested(*places: SettingsSource, unless: str = "(?!)") -> tuple[SettingsSource, ...]:
    return tuple(place._replace(nested=unless) for place in places)


class WorkerCall(NamedTuple):
    """A worker answers the requests that `runs/scratch_copy.py` describes."""

    program: Path
    """Our file that is copied to the worker's folder."""
    command: str
    imports: str = ""
    """The variable that must list that folder."""


@dataclass(frozen=True)
class Extra:
    """What is added to a call. `{out}` is a new folder for reports; `{cache}` is one that may last."""

    args: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()
    """Starts of arguments that clash with `args`. With one of them the call is left as it is."""
    through: str = ""
    """The variable that carries `args` however the tool is called. Without one they are appended."""
    report: str = ""
    """The file in `{out}` that the tool then writes."""
    unless_set: str = "(?!)"
    """A regex of what clashes with `args`, in the call or in the tool's settings."""


@dataclass(frozen=True)
class Meter:
    """How a test runner measures coverage."""

    extra: Extra
    """Asks for the report."""
    start: tuple[str, ...] = ()
    """Turns measuring on, with no threshold that could fail the tests."""
    own_report: tuple[str, str] = ("(?!)", "")
    """A regex of an option that sends the report elsewhere, with a group for the file; the usual file."""
    stop: str = ""
    """Turns it off again, for a run of a few tests."""
    active: str = "(?!)"
    """A regex of calls and settings that measure already. They keep their own scope and threshold."""
    packages: tuple[str, ...] = ()
    """A project that depends on one of these is measured."""
    declared_by: str = "(?!)"
    """So is one with a match of this regex in its settings, scripts or workflows."""
    settings: tuple[SettingsSource, ...] = ()
    """Those of the measuring itself. They decide only where a threshold can fail the tests."""
    threshold: Callable[[str], bool] | None = None
    """Whether one can, from the text of the call and of the runner's settings, and the call's folder."""
    omits_untested: bool = False
    """Whether the report may leave out a module that has no tests."""


@dataclass(frozen=True, eq=False)
class Tool:
    name: str
    ecosystem: str
    gate: str
    command: str
    """What a project that declares the tool, and no script for it, gets."""
    calls: tuple[str, ...] = ()
    """Programs, with a word that must follow, that are this tool. By default its name."""
    package: str = ""
    """The dependency that installs it."""
    settings: tuple[SettingsSource, ...] = ()
    extras: tuple[Extra, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    """Keeps its caches out of the working tree."""
    leftovers: tuple[str, ...] = ()
    """What it writes to the working tree all the same. Each is removed if the run created it."""
    broken: tuple[int, ...] = ()
    """Exit codes that mean the tool itself could not do its work."""
    stopped_early: Callable[[early_stops.Failure], bool] | None = None
    """For a linter that stops at some errors."""
    select: Callable[[selection.Selectors, str], list[str]] | None = None
    """The arguments that pick out given tests."""
    select_file: Callable[[str, str, Collection[str]], tuple[str, ...]] | None = None
    """The selector of a whole test file, from its path, the call's folder and the ids of all tests."""
    takes_paths: bool = True
    """Whether the bare words of a call name files, and not goals or packages."""
    keep_going: str = ""
    """Arguments without which one file that does not load keeps the others from running."""
    obeys_gitignore: bool = False
    checks_types: bool = False
    reads_packages: bool = False
    """Whether a linter's results depend on more packages than its own."""
    wraps: bool = False
    """Whether it runs other commands, in an environment that it installs itself."""
    settings_read: Callable[[Folder, Sequence[str] | None], set[str]] | None = None
    """All the files, of any name, from which a call takes options. None stands for unknown words."""
    stops_early: str = "(?!)"
    """A regex of calls that end at the first failure, so that the other tests may not have run."""
    meter: Meter | None = None
