"""What the common actions do, as far as a plan needs to know."""

import re

from verifybot.core.git.tree import Tree
from verifybot.core.text.manifests import dig, strings
from verifybot.languages.toolchains.folder import Folder
from verifybot.languages.toolchains.pre_commit import CONFIG
from verifybot.languages.toolchains.purposes import Purpose
from verifybot.languages.toolchains.vocabularies import VOCABULARIES
from verifybot.rules.workflows.jobs import JobStep, Leg, WorkflowJob
from verifybot.rules.workflows.triggers import Trigger

_RUN_A_TOOL = {name: script for each in VOCABULARIES for name, script in each.actions.items()}
_RUN_HOOKS = ("pre-commit/action", "j178/prek-action", "tox-dev/action-pre-commit-uv")
_PURPOSES = (
    (
        Purpose.QUIET,
        r"^actions/|^github/|cache|codecov|coveralls|checkout|harden-runner|paths-filter|changed-files",
    ),
    (
        Purpose.QUIET,
        r"(setup|install)-(uv|poetry|pdm|pnpm|bun|hatch|biome)|pnpm/|toolchain|nox$|hatch$|label",
    ),
    (
        Purpose.SERVICE,
        r"redis|mongo|postgres|mysql|mariadb|elasticsearch|rabbitmq|localstack|compose|kind-action",
    ),
    (
        Purpose.PUBLISH,
        r"publish|deploy|release|autofix|auto-commit|add-and-commit|create-pull-request|pages|login",
    ),
    (
        Purpose.ASIDE,
        r"report|comment|summary|upload|bench|codspeed|inspect|size|alls-green|semantic|title|commit",
    ),
    (Purpose.INSTALL, r"(npm|yarn|pnpm)-install"),
    (Purpose.SYSTEM, r"setup|install|apt"),
    (Purpose.ASIDE, r"spell|typos|zizmor|actionlint|markdown|link|shellcheck|hadolint|yaml|licen[sc]e|scan"),
    (Purpose.LINT, r"lint|check|pyright|mypy|format|prettier"),
    (Purpose.TEST, r"test|tox|cypress"),
)


def script_of(step: JobStep, root: Folder) -> str | None:
    """The shell for an action that only runs a tool."""
    if step.uses in _RUN_HOOKS:
        return f"pre-commit run {step.inputs.get('extra_args', step.inputs.get('extra-args', ''))}"
    return _RUN_A_TOOL[step.uses](step.inputs, root) if step.uses in _RUN_A_TOOL else None


def purpose_of_action(step: JobStep) -> Purpose:
    return next((kind for kind, pattern in _PURPOSES if re.search(pattern, step.uses)), Purpose.UNKNOWN)


def signs_in(step: JobStep) -> bool:
    """Whether it gets credentials for the job's later steps, which no `secrets.` then shows."""
    asks = re.search(r"getIDToken|ACTIONS_ID_TOKEN_REQUEST", f"{step.run} {step.inputs.get('script')}")
    return bool(
        asks or re.search(r"credentials|/auth$|azure/login|vault-action|(load|get)-secrets", step.uses)
    )


def is_chore(name: str) -> bool:
    """Whether an outside workflow is, by its name, for something else than tests and linters."""
    chores = r"label|release|publish|deploy|codeql|dependa|merge|stale|change|title|score|docs|review"
    return re.search(chores, name.lower()) is not None


def checks_out_elsewhere(step: JobStep) -> bool:
    """Whether the job's commands would run in something else than this repository's root."""
    other = re.fullmatch(r"[\w.-]+/[\w.-]+", step.inputs.get("repository", "")) is not None
    return step.uses == "actions/checkout" and other != (step.inputs.get("path", ".") not in (".", "./"))


def hosted_hooks(root: Folder) -> list[WorkflowJob]:
    """pre-commit.ci as a job with that one step, if the hooks' config has its settings or its updates."""
    settings = root.data(CONFIG, "ci")
    if not isinstance(settings, dict) and not (root.has(CONFIG) and _is_kept_by_the_service(root.tree)):
        return []
    line = root.text(CONFIG).partition("\nci:")[0].count("\n") + 2 if "\nci:" in root.text(CONFIG) else 1
    step = JobStep(CONFIG, line, run="pre-commit run", env={"SKIP": ",".join(strings(dig(settings, "skip")))})
    return [WorkflowJob(CONFIG, CONFIG, line, "pre-commit.ci", Trigger("pull_request"), (Leg("", (step,)),))]


def _is_kept_by_the_service(tree: Tree) -> bool:
    authors = tree.repo.text("log", "-5", "--format=%an", tree.commit, "--", CONFIG)
    return "pre-commit-ci[bot]" in authors.splitlines()
