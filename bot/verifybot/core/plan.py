"""Which commands a verification runs, where each comes from, and what is left out and why."""

from dataclasses import dataclass, replace

from verifybot.core.capabilities import Choice, PolicyMode, Resource
from verifybot.core.capabilities import Level as Level
from verifybot.core.text.strings import shorten

DEFAULT_TIMEOUT = 1200
WORKSPACE = "$GITHUB_WORKSPACE"
"""Stands for the checkout's root in the value of a check's variable."""


@dataclass(frozen=True, slots=True)
class SetupStep:
    """A command that a workflow runs before a check, in a form that touches only a fresh checkout."""

    cwd: str
    ecosystem: str
    """Empty for one that only prepares files."""
    command: str
    """Empty for an install that could not be followed. What is detected takes its place."""


@dataclass(frozen=True, slots=True)
class Origin:
    """What a workflow says of a check, besides its command."""

    line: int
    jobs: tuple[str, ...]
    """The keys of the jobs that run it."""
    via: tuple[str, ...] = ()
    """The files, such as tox.ini, that lead from the step to the command."""
    setup: tuple[SetupStep, ...] = ()
    versions: tuple[tuple[str, str], ...] = ()
    """Each ecosystem, with the version of its language, if that is not the machine's usual one."""
    lacks: tuple[str, ...] = ()
    """What CI has by then and we may not, such as a system's package."""
    name: str = ""
    """That of the workflow's own check, which a command of the config may repeat."""


@dataclass(frozen=True, slots=True)
class Check:
    """A shell command that answers for a gate."""

    name: str
    gate: str
    command: str
    source: str
    """The file that declares it."""
    cwd: str = "."
    """Relative to the repository's root."""
    reports: tuple[str, ...] = ()
    """Files, or globs, below `cwd` that the command writes."""
    timeout: float = DEFAULT_TIMEOUT
    after: tuple[str, ...] = ()
    """The names of checks that must have ended before it starts on the same tree."""
    measures: bool = False
    """Whether its test runner is asked to measure coverage as well."""
    configured: bool = False
    """Whether the config gives the command, as against detection."""
    needs: tuple[str, ...] = ()
    """Those of `after` that must have passed."""
    advisory: bool = False
    """Whether its failure only warns."""
    claims: tuple[Resource, ...] = ()
    once: bool = False
    """It may run on the candidate only, and only one time: it was authorized, or it builds on others."""
    env: tuple[tuple[str, str], ...] = ()
    before: tuple["Check", ...] = ()
    """The builds that must have run in whichever checkout it runs."""
    builds: bool = False
    origin: Origin | None = None
    """Set if it comes from a workflow."""

    @property
    def place(self) -> str:
        return f"{self.source}:{self.origin.line}" if self.origin and not self.configured else self.source

    def calling(self, command: str, cwd: str) -> "Check":
        """A part of this check: one of the calls behind its command, or some of its tests."""
        reports = self.reports if cwd == self.cwd else ()
        return replace(self, command=command, cwd=cwd, reports=reports, measures=False)

    @property
    def title(self) -> str:
        """How messages name it."""
        command = shorten(" ".join(self.command.split()), 120)
        return f"`{command}`" if self.cwd == "." else f"`{command}` in {self.cwd}"


@dataclass(frozen=True, slots=True)
class Omitted:
    """A check that will not run."""

    name: str
    gate: str
    reason: str
    fix: str = ""


@dataclass(frozen=True, slots=True)
class CiCheck:
    """A check run of the repository's own CI that answers for a gate."""

    gate: str
    name: str
    """`*` stands for any text."""
    app: str
    timeout: float
    configured: bool = True
    required: bool = True
    """Otherwise it counts if it ran, and is only named if it did not."""
    filtered: str = ""
    """Why the change does not start its workflow, if it does not."""
    skipped_as: str = ""
    """The name of the skipped check by which an earlier job's path filter shows that it left this one out."""
    open_ended: bool = False
    """Only the end of its workflow shows that no more checks of that name will come."""
    copies: int = 1
    """How many workflows post that name."""
    artifacts: tuple[str, ...] = ()
    """The names of those that may hold its reports."""
    cwd: str = "."


@dataclass(frozen=True, slots=True)
class Plan:
    checks: tuple[Check, ...] = ()
    skipped: tuple[Omitted, ...] = ()
    """Checks that this change does not need."""
    blocked: tuple[Omitted, ...] = ()
    """Checks that this change needs and that cannot run. Their gates are unverified."""
    left_out: tuple[Omitted, ...] = ()
    """What CI runs and we do not, and the reverse. It is named, and decides nothing."""
    from_ci: tuple[CiCheck, ...] = ()
    trials: tuple[Check, ...] = ()
    """Test commands that CI answers for. Only proof runs them, for those of their tests that can run here."""
    level: Level = Level.AFFECTED
    """The level that runs, which may be higher than the one asked for."""
    sources: tuple[str, ...] = ()
    """The files of rules that were applied."""
    required: Level = Level.AFFECTED
    """The level that the change must pass."""
    required_because: str = ""
    mode: PolicyMode = PolicyMode.LEGACY
    capabilities: tuple[Choice, ...] = ()
    whole: bool = False
    """Whether authoritative declarations name every test that there is to run."""
    unclaimed: tuple[str, ...] = ()
    """The changed paths that no capability is for, if any is declared."""
    notes: tuple[str, ...] = ()

    def checks_for(self, gate: str) -> list[Check]:
        return [check for check in self.checks if check.gate == gate]
