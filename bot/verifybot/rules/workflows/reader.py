"""Reads a tree's workflows into the `WorkflowJob`s that pull requests start."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from typing import Any

from verifybot.core.errors import ConfigError
from verifybot.core.git.tree import Tree
from verifybot.core.text.manifests import dig, strings, table
from verifybot.core.text.paths import inside
from verifybot.core.text.yaml import KeyPath, YamlDocument, load_yaml
from verifybot.rules.workflows import matrix
from verifybot.rules.workflows.contexts import pull_request
from verifybot.rules.workflows.expressions import (
    UNKNOWN_MARK,
    Contexts,
    Partial,
    as_text,
    may_hold,
    text_of,
    value_of,
)
from verifybot.rules.workflows.jobs import JobStep, Leg, WorkflowJob
from verifybot.rules.workflows.triggers import Trigger, trigger_of
from verifybot.rules.workflows.versions import with_own_versions

WORKFLOW = re.compile(r"\.github/workflows/[^/]+\.ya?ml")

_DEPTH_LIMIT = 5
_MOST_JOBS = 300
_MOST_STEPS = 30_000
_PATH_FILTERS = ("dorny/paths-filter@", "tj-actions/changed-files@")
_FILTER_TERM = re.compile(r"needs\.([\w-]+)\.outputs\.[\w-]+(?: *[!=]= *'[^']*')?")
_PLAIN_IMAGE = re.compile(
    r"(?:docker\.io/)?(?:library/)?(?:python|node|golang|rust|ubuntu|debian)(?:[:@].*)?"
)


@dataclass(frozen=True, slots=True)
class Workflows:
    jobs: tuple[WorkflowJob, ...] = ()
    faults: tuple[str, ...] = ()
    """Why a file could not be read, with its name and line."""


@lru_cache(maxsize=16)
def read_workflows(tree: Tree, base: str = "") -> Workflows:
    """`base` is the branch that the pull request aims at."""
    paths = list(filter(WORKFLOW.fullmatch, tree.entries))
    tree.preload(paths)
    reader = _WorkflowReader(tree)
    jobs: list[WorkflowJob] = []
    for document in map(reader.load, paths):
        if trigger := trigger_of(dig(document.value, "on"), base):
            call = _Caller(document.name, trigger, pull_request(trigger.event))
            jobs += islice(reader.jobs(document, call), max(0, _MOST_JOBS - len(jobs)))
    if len(jobs) >= _MOST_JOBS or reader.steps_left < 0:
        limits = f"{_MOST_JOBS} jobs and {_MOST_STEPS:,} steps, matrices expanded"
        return Workflows(faults=(f".github/workflows: they are past the limits of {limits}.",))
    return Workflows(tuple(jobs), tuple(reader.faults))


@dataclass(frozen=True, slots=True)
class _Caller:
    """What a workflow's jobs get from the event, and from the job that calls it."""

    workflow: str
    trigger: Trigger
    contexts: Contexts
    prefix: str = ""
    depth: int = 0
    skipped_as: str = ""


class _WorkflowReader:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._documents: dict[str, YamlDocument] = {}
        self.faults: list[str] = []
        self.steps_left = _MOST_STEPS

    def load(self, path: str) -> YamlDocument:
        if path not in self._documents:
            try:
                self._documents[path] = load_yaml(self._tree.read(path) or b"", path)
            except ConfigError as error:
                self._documents[path] = YamlDocument(path)
                self.faults.append(str(error))
        return self._documents[path]

    def jobs(self, document: YamlDocument, caller: _Caller) -> Iterator[WorkflowJob]:
        started: dict[str, bool] = {}
        written = table(document.value, "jobs")
        for name, job in written.items():
            started[name] = may_hold(dig(job, "if"), caller.contexts)
        for name, job in written.items():
            waits = "always()" not in as_text(dig(job, "if")) and "cancelled()" not in as_text(dig(job, "if"))
            unmet = waits and not all(started.get(other, True) for other in strings(dig(job, "needs")))
            if isinstance(job, dict) and started[name] and not unmet:
                yield from self._job(document, name, caller)

    def _job(self, document: YamlDocument, name: str, caller: _Caller) -> Iterator[WorkflowJob]:
        job = document.value["jobs"][name]
        called = _local(job.get("uses"))
        legs: list[Leg] = []
        optional: list[Leg] = []
        for entry in matrix.entries(value_of(dig(job, "strategy", "matrix"), caller.contexts)):
            self.steps_left -= 1
            if self.steps_left < 0:
                return
            contexts = {**caller.contexts, "matrix": entry.values}
            title = caller.prefix + _check_name(name, job, entry.label, contexts)
            if called and called in self._tree and caller.depth < _DEPTH_LIMIT:
                inner = self.load(called)
                inputs = _inputs(
                    table(inner.value, "on", "workflow_call"), value_of(job.get("with"), contexts)
                )
                given = {**caller.contexts, "inputs": inputs}
                yield from self.jobs(
                    inner,
                    replace(
                        caller,
                        skipped_as=_skipped_as(document, name, caller),
                        contexts=given,
                        prefix=f"{title} / ",
                        depth=caller.depth + 1,
                    ),
                )
            elif "uses" in job:
                outside = f"it calls {text_of(job['uses'], contexts)}, which is outside the repository"
                legs.append(Leg(f"{title} / *", (), elsewhere=outside))
            else:
                leg = self._leg(document, name, title, contexts)
                (optional if value_of(job.get("continue-on-error"), contexts) is True else legs).append(leg)
        if legs or optional:
            place = (caller.workflow, document.name, document.line(("jobs", name)))
            services, kept = tuple(table(job, "services")), tuple(legs or optional)
            yield WorkflowJob(
                *place,
                name,
                caller.trigger,
                kept,
                services,
                _skipped_as(document, name, caller),
                optional=not legs,
                conditional=bool(caller.depth) or "if" in job or "needs" in job,
            )

    def _leg(self, document: YamlDocument, name: str, title: str, contexts: Contexts) -> Leg:
        job = document.value["jobs"][name]
        contexts = {**contexts, "matrix": with_own_versions(contexts["matrix"])}
        for holder in (document.value, job):
            contexts = _with_env(contexts, holder)
        defaults = table(document.value, "defaults", "run") | table(job, "defaults", "run")
        runner = value_of(job.get("runs-on"), contexts)
        labels = " ".join(strings(dig(runner, "labels") or runner))
        system = next(
            (s for s, sign in (("Windows", "windows"), ("macOS", "macos")) if sign in labels.lower()), ""
        )
        contexts = {**contexts, "runner": Partial(os=system or "Linux", arch="X64")}
        image = text_of(dig(job, "container", "image") or dig(job, "container"), contexts)
        steps = tuple(self._steps(document, ("jobs", name, "steps"), job.get("steps"), contexts, defaults, 0))
        elsewhere = f"it runs on {labels}" if system else ""
        if image and not _PLAIN_IMAGE.fullmatch(image):
            elsewhere = elsewhere or f"it runs in the container {image.partition('@')[0]}".replace(
                UNKNOWN_MARK, "…"
            )
        services = list(table(job, "services"))
        needs = f"the service{'s' * (len(services) > 1)} {', '.join(services)}" if services else ""
        return Leg(
            title, steps, needs, elsewhere, {key: as_text(each) for key, each in contexts["matrix"].items()}
        )

    def _steps(
        self,
        document: YamlDocument,
        at: KeyPath,
        steps: Any,
        outer: Contexts,
        defaults: dict[str, Any],
        depth: int,
    ) -> Iterator[JobStep]:
        for index, written in enumerate(steps if isinstance(steps, list) else ()):
            self.steps_left -= 1
            if self.steps_left < 0 or not isinstance(written, dict):
                continue
            contexts = _with_env(outer, written)
            if not may_hold(written.get("if"), contexts):
                continue
            step = _step(document, (*at, index), {**defaults, **written}, contexts)
            if step.optional and f"steps.{written.get('id')}.outcome" in str(document.value):
                step = replace(step, optional=False)  # a later step fails in its place
            action = self._composite(_local(written.get("uses"))) if depth < _DEPTH_LIMIT else None
            if action is None:
                yield step
                continue
            given = {**contexts, "inputs": _inputs(action.value, dict(step.inputs))}
            inner = self._steps(
                action, ("runs", "steps"), action.value["runs"]["steps"], given, {}, depth + 1
            )
            for each in inner:
                yield replace(
                    each, optional=each.optional or step.optional, own_env=each.own_env + step.own_env
                )

    def _composite(self, folder: str | None) -> YamlDocument | None:
        names = (inside(folder, name) for name in ("action.yml", "action.yaml") if folder)
        action = next((self.load(name) for name in names if name and name in self._tree), None)
        return action if action and dig(action.value, "runs", "steps") else None


def _local(uses: Any) -> str | None:
    """The path that a `uses` names, if it is in this repository."""
    return inside(".", uses[2:] or ".") if isinstance(uses, str) and uses.startswith(("./", "$/")) else None


def _step(document: YamlDocument, at: KeyPath, written: dict[str, Any], contexts: Contexts) -> JobStep:
    line = document.line((*at, "run" if "run" in written else "uses"))
    return JobStep(
        document.name,
        line,
        text_of(written.get("name"), contexts),
        text_of(written.get("run"), contexts),
        text_of(written.get("shell"), contexts),
        as_text(written.get("uses")).partition("@")[0].lower(),
        {name: text_of(value, contexts) for name, value in table(written, "with").items()},
        (text_of(written.get("working-directory"), contexts) if "run" in written else "") or ".",
        contexts["env"],
        tuple(table(written, "env")),
        value_of(written.get("continue-on-error"), contexts) is True,
    )


def _with_env(contexts: Contexts, holder: dict[str, Any]) -> Contexts:
    own = {name: text_of(value, contexts) for name, value in table(holder, "env").items()}
    return {**contexts, "env": {**contexts["env"], **own}} if own else contexts


def _inputs(declaration: Any, given: Any) -> dict[str, Any]:
    defaults = {name: dig(each, "default") for name, each in table(declaration, "inputs").items()}
    return table(value_of(defaults, pull_request("pull_request"))) | table(given)


def _check_name(name: str, job: dict[str, Any], label: str, contexts: Contexts) -> str:
    """A name that uses the matrix itself gets no values added."""
    written = as_text(job.get("name")) or name
    suffix = f" ({label})" if label and not re.search(r"\$\{\{.*\bmatrix\b", written, re.S) else ""
    return (text_of(written, contexts).strip() + suffix).replace(UNKNOWN_MARK, "*")


def _skipped_as(document: YamlDocument, name: str, caller: _Caller) -> str:
    """GitHub expands no matrix, and fills in no expression, in the name of a job that it skips."""
    jobs = document.value["jobs"]
    condition = as_text(jobs[name].get("if"))
    asked = [
        as_text(dig(step, "uses")) for job in _FILTER_TERM.findall(condition) for step in _steps_of(jobs, job)
    ]
    is_only_cause = "&&" not in condition or not re.search(r"\w", _FILTER_TERM.sub("", condition))
    if is_only_cause and any(uses.lower().startswith(_PATH_FILTERS) for uses in asked):
        return caller.prefix + re.sub(
            r"\$\{\{(.*?)\}\}", lambda m: f"*{m[1].strip()}*", as_text(jobs[name].get("name")) or name
        )
    return "" if condition else caller.skipped_as


def _steps_of(jobs: Any, name: str) -> list[Any]:
    return steps if isinstance(steps := dig(jobs, name, "steps"), list) else []
