"""Runs the gates on a change and builds the report. Every caller comes through `verify`."""

import sysconfig
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from verifybot.core.change import Change
from verifybot.core.clock import ms_since
from verifybot.core.errors import UsageError
from verifybot.core.git.changes import load_change
from verifybot.core.git.repo import Repo
from verifybot.core.git.snapshot import with_scratch_objects
from verifybot.core.git.tree import Tree
from verifybot.core.plan import Level
from verifybot.core.report import EvidenceStatus, GateResult, Report, map_text, verdict_of
from verifybot.core.text.strings import did_you_mean
from verifybot.gates.context import Context
from verifybot.gates.contract.selection import require_tasks
from verifybot.gates.notes import notes_on, routine_notes
from verifybot.gates.runner import load_gates
from verifybot.gates.schedule import run_gates
from verifybot.host import Host
from verifybot.rules.config.gates import GATES
from verifybot.rules.config.schema import Config
from verifybot.rules.load import Revisions, load_config, load_rules
from verifybot.rules.planner import make_plan
from verifybot.rules.request import Request
from verifybot.runs.signals import interruptions_cancel


def verify(repo: Repo, request: Request, host: Host) -> Report:
    """Raises a `VerifybotError` if the change or its rules cannot be read, and `Cancelled` on request."""
    started = time.monotonic()
    sysconfig.get_config_vars()  # in Python 3.11, a thread that asks while another loads them gets none
    threading.Thread(target=load_gates, args=(request.gates or ("test", "lint_type"),)).start()
    with interruptions_cancel(host.cancel), prepare(repo, request, host) as context:
        require_tasks(context)
        if host.read_ci:
            context.ci.update(host.read_ci(context.plan.from_ci))

        def hand_over(results: tuple[GateResult, ...]) -> None:
            assert host.on_verdict
            host.on_verdict(_report(context, results, started, [], EvidenceStatus()))

        try:
            results = run_gates(context, hand_over if host.on_verdict else None)
        finally:
            runs = context.started_runs
            left_behind = runs.launcher.tidy() if runs else []
        summary = {
            "tree": context.change.as_merged.tree,
            "level": context.plan.level,
            "status": verdict_of(results),
        }
        evidence_status = runs.ledger.close(summary) if runs else EvidenceStatus()
        return _report(context, results, started, left_behind, evidence_status)


def _report(
    context: Context,
    results: tuple[GateResult, ...],
    started: float,
    left_behind: list[str],
    evidence_status: EvidenceStatus,
) -> Report:
    request, routine = context.request, tuple(routine_notes(context))
    report = Report(
        change=context.change,
        plan=context.plan,
        gates=results,
        partial=bool(request.gates or request.tasks) or request.level is Level.MINIMAL,
        notes=(*notes_on(context, left_behind), *routine, *evidence_status.notes()),
        total_duration_ms=ms_since(started),
        evidence_status=evidence_status,
        options=_options(context),
        routine_notes=routine,
    )
    return map_text(report, context.redactor.redact)


def config_for(repo: Repo, request: Request, host: Host) -> Config:
    """The config that `verify` would apply, for a caller that has keys of its own in it."""
    with _opened(repo, request, host) as (_, _, trees):
        return load_config(request, trees, host.parents).config


@contextmanager
def _opened(repo: Repo, request: Request, host: Host) -> Iterator[tuple[Path, Change, Revisions]]:
    """A scratch folder, the change, and its trees, which last as long as the folder."""
    with host.scratch_folder() as folder:
        repo = with_scratch_objects(repo, folder)
        change = load_change(repo, request.refs, folder / "index")
        commits = (change.base, change.as_merged.merge_base, change.as_merged.candidate)
        trees = {commit: Tree(repo, commit) for commit in commits}
        yield folder, change, Revisions(*(trees[commit] for commit in commits))


@contextmanager
def prepare(repo: Repo, request: Request, host: Host) -> Iterator[Context]:
    """The change, its rules and its plan, with nothing run yet."""
    check_gate_names(request.gates)
    with _opened(repo, request, host) as (folder, change, trees):
        tip, baseline, tested = trees
        repo, known = tip.repo, {tree.commit: tree for tree in trees}
        head, merge_base = (known.get(at) or Tree(repo, at) for at in (change.candidate, change.merge_base))
        rules = load_rules(request, trees, host.parents, change.base_name)
        gates = _chosen(request, rules.config)
        plan = make_plan(
            rules, change.as_merged, tested, request, gates, host.executor.which, bool(host.read_ci)
        )
        redactor = host.start_redacting()
        shown = replace(host, progress=lambda e: host.progress(e._replace(text=redactor.redact(e.text))))
        yield Context(
            request,
            shown,
            repo,
            change,
            head,
            merge_base,
            tip,
            tested,
            baseline,
            rules,
            gates,
            plan,
            redactor,
            folder,
        )


def check_gate_names(names: Iterable[str]) -> None:
    for name in names:
        if name not in GATES:
            hint = did_you_mean(name, GATES) or f" The gates are: {', '.join(GATES)}."
            raise UsageError(f"There is no gate named `{name}`.{hint}")


def _chosen(request: Request, config: Config) -> tuple[str, ...]:
    """A gate that is asked for by name runs even if the config turns it off."""
    if request.gates:
        return tuple(name for name in GATES if name in request.gates)
    return tuple(name for name in GATES if config.gates.mode(name) != "off")


def _options(context: Context) -> tuple[str, ...]:
    request, change = context.request, context.change
    options = [word for gate in request.gates for word in ("--gate", gate)]
    options += [f"--task={task}" for task in request.tasks]
    options += ["--level", context.plan.level] if context.plan.level is not Level.AFFECTED else []
    options += [word for name in request.authorized for word in ("--authorize", name)]
    options += ["--config", request.config.name] if request.config else []
    options += ["--accept-rules"] if request.accepted_by else []
    options += ["--approve"] if request.approved_by else []
    if context.config.gates.policy.rules:
        options += [
            f"--{name}={value}"
            for name, value in (("branch", change.branch), ("author", change.author))
            if value
        ]
    return tuple(options)
