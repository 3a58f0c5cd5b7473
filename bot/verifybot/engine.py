"""Change + Plan -> Report. The CLI and the App's worker both come through `verify`."""

import tempfile
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from verifybot.execution.workspace import remove_tree
from verifybot.gates import GATES, Gate
from verifybot.gates.context import Context
from verifybot.git.changes import load_change
from verifybot.git.repo import Repo
from verifybot.git.snapshot import with_scratch_objects
from verifybot.git.tree import Tree
from verifybot.model.errors import Cancelled, UsageError, VerifybotError
from verifybot.model.findings import unverified
from verifybot.model.plan import Level, Plan
from verifybot.model.report import GateResult, Outcome, Report, judge
from verifybot.model.text import did_you_mean
from verifybot.policy.request import Request
from verifybot.policy.rules import load_rules
from verifybot.runs.host import Host, Progress
from verifybot.secrets.redact import Redactor


def verify(repo: Repo, request: Request, host: Host) -> Report:
    """Raises a `VerifybotError` if the change or its rules cannot be read, and `Cancelled` on request."""
    started = time.monotonic()
    with prepare(repo, request, host) as context:
        outcomes = _run_side_by_side(context)
    waivers = {waiver.fingerprint: waiver for waiver in (*context.rules.waivers(), *request.waivers)}
    results: list[GateResult] = []
    for gate, (outcome, elapsed) in outcomes.items():
        result = judge(gate.name, outcome, blocking=gate.mode(context.config) == "blocking", waivers=waivers)
        results.append(replace(result, duration_ms=elapsed))
    return Report(
        change=context.change,
        plan=context.plan,
        gates=tuple(results),
        partial=bool(request.gates) or request.level is Level.MINIMAL,
        notes=(),
        total_duration_ms=_since(started),
    )


@contextmanager
def prepare(repo: Repo, request: Request, host: Host) -> Iterator[Context]:
    """The change, its rules and its plan, with nothing run yet."""
    for name in request.gates:
        if name not in GATES:
            hint = did_you_mean(name, GATES) or f" The gates are: {', '.join(GATES)}."
            raise UsageError(f"There is no gate named `{name}`.{hint}")
    folder = Path(tempfile.mkdtemp(prefix="verifybot-", dir=host.work_dir)).resolve()
    try:
        repo = with_scratch_objects(repo, folder)
        change = load_change(repo, request.refs, folder / "index")
        head, merge_base, tip = (Tree(repo, c) for c in (change.candidate, change.merge_base, change.base))
        rules = load_rules(request, tip=tip, merge_base=merge_base, head=head)
        yield Context(
            request, host, repo, change, head, merge_base, tip, rules, Plan(), Redactor(host.secrets), None
        )
    finally:
        remove_tree(folder)


def _run_side_by_side(context: Context) -> dict[Gate, tuple[Outcome, int]]:
    asked = context.request.gates
    gates = [g for g in GATES.values() if (g.name in asked if asked else g.mode(context.config) != "off")]
    outcomes: dict[Gate, tuple[Outcome, int]] = {}

    def work(gate: Gate) -> None:
        started = time.monotonic()
        context.host.progress(Progress(gate.name, "started"))
        try:
            outcomes[gate] = _outcome(gate, context), _since(started)
        except Cancelled:
            return

    threads = [threading.Thread(target=work, args=(gate,), name=gate.name) for gate in gates]
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    except BaseException:  # Ctrl-C, or the worker's time limit
        context.host.cancel.set()
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join()
        raise
    if context.host.cancel.is_set():
        raise Cancelled
    return {gate: outcomes[gate] for gate in gates}


def _outcome(gate: Gate, context: Context) -> Outcome:
    if gate.name in context.request.given:
        return context.request.given[gate.name]
    try:
        outcome: Outcome = import_module(f"verifybot.gates.{gate.name}").run(context)
    except VerifybotError as error:
        return Outcome(
            "Could not be verified", [unverified(f"{gate.name}/error", str(error), "Run it again.")]
        )
    except Exception as error:
        message = f"The gate crashed: {type(error).__name__}: {error}"
        fix = "This is a fault in verifybot. Report it with the traceback in the JSON output."
        return Outcome(
            "Crashed", [unverified(f"{gate.name}/crash", message, fix, detail=traceback.format_exc())]
        )
    return outcome


def _since(started: float) -> int:
    return round((time.monotonic() - started) * 1000)
