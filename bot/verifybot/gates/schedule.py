"""Runs the gates side by side: first all that decides the verdict, then the parts that only advise."""

import threading
import time
from collections.abc import Callable, Iterable
from contextlib import nullcontext, suppress

from verifybot.core.errors import Cancelled
from verifybot.core.report import GateResult
from verifybot.gates.context import Context
from verifybot.gates.runner import result_of
from verifybot.rules.config.gates import GATES

_GRACE_SECONDS = 3
"""A verdict waits this long for advisory gates that have no second part, to be reported only once."""

Results = tuple[GateResult, ...]


def run_gates(context: Context, on_verdict: Callable[[Results], None] | None) -> Results:
    """`on_verdict` gets the results so far, if the deciding ones are there well before the rest."""
    schedule = _Schedule(context)
    try:
        schedule.start()
        if on_verdict:
            schedule.wait(schedule.is_decided)
            until = time.monotonic() + _GRACE_SECONDS
            schedule.wait(lambda: bool(context.advice) or time.monotonic() > until)
            if schedule.is_decided() and schedule.is_running() and not context.host.cancel.is_set():
                on_verdict(schedule.so_far())
        schedule.wait(lambda: False)
    except BaseException:  # Ctrl-C, or the worker's time limit
        context.host.cancel.set()
        schedule.wait(lambda: False)
        raise
    if context.host.cancel.is_set():
        raise Cancelled
    return tuple(schedule.results[name] for name in context.gates)


class _Schedule:
    def __init__(self, context: Context) -> None:
        self._context = context
        self.results: dict[str, GateResult] = {}
        # No report may be shown before the secrets that `security` finds can be masked.
        self._deciding = {n for n in context.gates if n == "security" or context.config.gates.decides(n)}
        self._threads: list[threading.Thread] = []
        self._ended: set[str] = set()
        self._progressed = threading.Event()
        # Outside the sandbox, two runs of one suite could meet on a port or a file.
        self._turn = nullcontext() if context.host.executor.isolated else threading.Lock()

    def start(self) -> None:
        context = self._context
        first = [name for name in context.gates if context.plan.checks_for(name)]
        self._start(first)
        if first and context.change.files and not context.request.hold_code:
            # The commands take longest, and the other gates would keep the interpreter from starting them.
            context.runs.launcher.past_install.wait(0.6)
        self._start(name for name in context.gates if name not in first)

    def is_decided(self) -> bool:
        return all(name in self.results for name in self._deciding)

    def is_running(self) -> bool:
        return any(thread.ident and thread.name not in self._ended for thread in self._threads)

    def wait(self, enough: Callable[[], bool]) -> None:
        while self.is_running() and not enough():
            self._progressed.wait(0.2)  # a signal that lands on another thread waits until this one wakes
            self._progressed.clear()

    def so_far(self) -> Results:
        return tuple(self.results[name] for name in self._context.gates if name in self.results)

    def _start(self, names: Iterable[str]) -> None:
        for name in names:
            self._threads.append(thread := threading.Thread(target=self._work, args=(name,), name=name))
            thread.start()

    def _work(self, name: str) -> None:
        context = self._context
        try:
            with suppress(Cancelled):
                self._note(result_of(context, name))
                if advice := context.advice.get(name):
                    for other in self._deciding | {n for n in context.gates if GATES[n].runs_code}:
                        result_of(context, other)
                    with self._turn:
                        self._note(advice())
        finally:
            self._ended.add(name)
            self._progressed.set()

    def _note(self, result: GateResult | None) -> None:
        assert result
        self.results[result.name] = result
        self._progressed.set()
