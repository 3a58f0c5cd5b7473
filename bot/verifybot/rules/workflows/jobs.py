"""A workflow's jobs as data, with their expressions filled in."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from verifybot.core.text.manifests import strings
from verifybot.rules.workflows.expressions import UNKNOWN_MARK
from verifybot.rules.workflows.triggers import Trigger


@dataclass(frozen=True, slots=True)
class JobStep:
    """A step that runs. Those of a local composite action stand in the place of the step that uses it."""

    path: str
    line: int
    name: str = ""
    run: str = ""
    shell: str = ""
    uses: str = ""
    """The action, in lower case and without its version."""
    inputs: Mapping[str, str] = field(default_factory=dict)
    cwd: str = "."
    env: Mapping[str, str] = field(default_factory=dict)
    """The workflow's, the job's and its own."""
    own_env: tuple[str, ...] = ()
    """The names that the step sets itself."""
    optional: bool = False
    """Its failure does not fail the job."""


@dataclass(frozen=True, slots=True)
class Artifact:
    name: str
    """A glob: `*` stands for what only a run knows."""
    paths: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Leg:
    """A job for one entry of its matrix."""

    check_name: str
    """The name of the check that it posts, with `*` for what only a run knows."""
    steps: tuple[JobStep, ...]
    needs: str = ""
    """What its commands need that we cannot give, as in "the service postgres"."""
    elsewhere: str = ""
    """Why its commands say nothing about this machine, as in "it runs on windows-latest"."""

    matrix: Mapping[str, str] = field(default_factory=dict)

    @property
    def obstacle(self) -> str:
        """Why we cannot run it; empty if nothing in the job's own settings is in the way."""
        return self.elsewhere or (self.needs and f"it needs {self.needs}")

    @property
    def uploads(self) -> list[Artifact]:
        return [
            Artifact(
                each.get("name", "artifact").replace(UNKNOWN_MARK, "*"), tuple(strings(each.get("path")))
            )
            for each in (step.inputs for step in self.steps if step.uses == "actions/upload-artifact")
        ]


@dataclass(frozen=True, slots=True, eq=False)
class WorkflowJob:
    """One that pull requests start. Each job of a local reusable workflow is one by itself."""

    workflow: str
    """The workflow that the event starts."""
    path: str
    line: int
    """`path` and `line` are where its steps are defined."""
    id: str
    trigger: Trigger
    legs: tuple[Leg, ...]
    services: tuple[str, ...] = ()
    skipped_as: str = ""
    """If only an earlier job's path filter can skip it: the name of the one check that it then posts."""
    optional: bool = False
    """It has `continue-on-error`."""
    conditional: bool = False
    """It may be skipped although its workflow runs."""

    @property
    def check_names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(leg.check_name for leg in self.legs))

    @property
    def obstacle(self) -> str:
        """Why none of its legs can run here; empty if one can."""
        reasons = sorted(self.legs, key=lambda leg: (bool(leg.obstacle), bool(leg.elsewhere)))
        return reasons[0].obstacle

    def filtered_out(self, changed: Collection[str]) -> str:
        """Why a change to these paths does not start it; empty if it does."""
        is_started = not changed or self.trigger.admits(changed)
        return "" if is_started else f"the path filter of {self.workflow} leaves this change out"

    @property
    def key(self) -> str:
        return f"{self.workflow} {self.path}:{self.line}"
