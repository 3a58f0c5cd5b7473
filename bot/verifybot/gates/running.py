"""Puts the Runs service together for one verification."""

from typing import TYPE_CHECKING

from verifybot.evidence.ledger import Ledger
from verifybot.model.findings import digest
from verifybot.model.paths import PathScope
from verifybot.model.plan import Check
from verifybot.policy.commands import declared_checks
from verifybot.runs.identity import Binder
from verifybot.runs.service import Runs
from verifybot.runs.sites import Sites
from verifybot.store.base import DAY

if TYPE_CHECKING:
    from verifybot.gates.context import Context


def start_runs(context: "Context") -> Runs:
    host, config = context.host, context.config
    # A gate may run commands that are not in the plan, and these need what the tests need.
    checks = context.plan.checks or declared_checks(context.rules, ["test"]) or [Check("any", "", "any", "")]
    sites = Sites(
        context.change, (context.head, context.merge_base), host, context.folder, checks, config.setup
    )
    binder = Binder(sites, _policy(context), PathScope(config.evidence.task_files))
    keep_for = config.evidence.retention_days * DAY
    ledger = Ledger(
        host.store, context.redactor.redact, host.cancel, reuse=context.request.reuse, keep_for=keep_for
    )
    return Runs(context.plan, context.head, sites, binder, ledger)


def _policy(context: "Context") -> str:
    """The rules that come from the base's tip. Whatever else declares a command is part of the tree."""
    rules = context.rules
    return digest(rules.file.content.hex() if rules.file else "", repr(rules.declarations))
