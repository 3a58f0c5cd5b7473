"""The `contract` gate: does the change deliver what its contract, task list or issue asks for?

`selection` says which contracts and tasks are judged, and `asked/` checks task lists and issues. Most of it
is loaded only if the change has one.
"""

from collections.abc import Sequence

from verifybot.core.change import FileChange
from verifybot.core.gate_data import GateData
from verifybot.core.report import Outcome
from verifybot.core.text.patterns import Permission
from verifybot.gates.context import Context
from verifybot.gates.contract.selection import select
from verifybot.rules.contract.paths import is_task_list
from verifybot.rules.request import Issue


def run(context: Context) -> Outcome:
    parts = [_contracts(context)]
    if is_asked_for(context):
        from verifybot.gates.contract.asked import hold_to_what_was_asked

        parts += hold_to_what_was_asked(context, _task_lists(context), _issues(context))
    return _together(parts) if parts[1:] else parts[0]


def is_asked_for(context: Context) -> bool:
    """Whether the change is held to a task list or an issue, for which its tests' proof is evidence."""
    return bool(_task_lists(context) or _issues(context)) and not context.request.tasks


def _issues(context: Context) -> Sequence[Issue]:
    return context.request.issues if context.config.gates.contract.issues != "off" else ()


def _contracts(context: Context) -> Outcome:
    selection = select(context)
    if selection.jobs:
        from verifybot.gates.contract.verification import verify_jobs

        return verify_jobs(context, selection)
    summary = "No contract could be read" if selection.findings else "No task contract applies to this change"
    data: GateData = {"contracts": [], "tasks": []}
    return Outcome(summary, selection.findings, unread=selection.unread, skipped=True, data=data)


def _task_lists(context: Context) -> list[FileChange]:
    settings = context.config.gates.contract
    found = [file for file in context.change.files if file.is_file and is_task_list(file.path)]
    if not found or settings.task_lists == "off":
        return []
    ignored = Permission(settings.ignore_paths)
    return [file for file in found if file.path not in ignored]


def _together(parts: Sequence[Outcome]) -> Outcome:
    data: GateData = {}
    for part in parts:
        data.update(part.data)
    if "criteria" in data:
        data["criteria"] = [each for part in parts for each in part.data.get("criteria", ())]
    worded = parts[1:] if parts[0].skipped and not parts[0].findings else parts
    return Outcome(
        "; ".join(part.summary for part in worded),
        [finding for part in parts for finding in part.findings],
        parts[0].evidence,
        [file for part in parts for file in part.unread],
        skipped=all(part.skipped for part in parts),
        not_run=[text for part in parts for text in part.not_run],
        data=data,
        sections=[section for part in parts for section in part.sections],
        shown=[clause for part in parts for clause in part.shown],
    )
