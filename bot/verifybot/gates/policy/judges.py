"""Reports every edit to what checks a change: our config, workflows, and tools' scripts and settings."""

import re
from collections.abc import Iterator
from dataclasses import replace

from verifybot.core.errors import ConfigError, UnreadableParent
from verifybot.core.findings import Finding, Severity, unverified
from verifybot.gates.context import Context
from verifybot.gates.policy.declarations import declaration_changes, edited_declarations
from verifybot.gates.policy.edits import RuleEdit
from verifybot.gates.policy.rule_changes import rule_changes
from verifybot.gates.policy.safeguards import safeguard_edit
from verifybot.rules.config.schema import CONFIG_PATHS
from verifybot.rules.declared.files import may_declare
from verifybot.rules.load import config_file, resolve_config


def edits_to_judges(context: Context) -> list[Finding]:
    paths = set(context.change.paths())
    findings: list[Finding] = []
    own_config = None
    if edited := next((path for path in CONFIG_PATHS if path in paths), None):
        try:
            own_config = resolve_config(config_file(context.head), context.host.parents)
        except UnreadableParent as error:
            fix = "Make it readable, or undo the edit. Once merged, it could stop every later verification."
            message = f"The new config could not be checked. {error}"
            findings.append(unverified("policy/unreadable-parent", message, fix, path=edited))
        except ConfigError as error:
            findings += _invalid(edited, error)
    edits = rule_changes(context, own_config)
    for path in edited_declarations(context):
        try:
            edits += declaration_changes(context, path)
        except ConfigError as error:
            findings += _invalid(path, error)
    paths -= {finding.path for finding in findings}
    if edited and edited in paths - {edit.path for edit in edits}:
        edits.append(RuleEdit(edited, "edits verifybot's config", False))
    for other in filter(None, (safeguard_edit(context, path) for path in sorted(paths))):
        if all(edit.weight < other.weight for edit in edits if edit.path == other.path):
            edits.append(other)
    return [*findings, *(_finding(context, edit) for edit in edits)]


def _finding(context: Context, edit: RuleEdit) -> Finding:
    request, path, what, line = context.request, edit.path, edit.what, edit.line(context)
    if request.accepted_by:
        message = f"The change {what}. This was accepted by {request.accepted_by}."
        return Finding(
            "policy/rules-accepted", Severity.SUGGESTION, message, "Nothing.", path, line, key=what
        )
    if edit.decisive and context.config.gates.policy.rule_changes == "incomplete":
        fix = f"Undo that edit. If it is meant, a maintainer accepts it with {request.accept_hint}."
        found = unverified("policy/rules-changed", f"The change {what}.", fix, path=path, line=line)
        return replace(found, approvable=True, symptom=context.edits_digest([path]))
    fix = "Review the edit before you merge."
    if path in CONFIG_PATHS or may_declare(path):
        fix += f" It takes effect once it is merged; {request.accept_hint} verifies with it now."
    key = f"{what}\0{context.head.entries[path].blob if path in context.head else ''}"
    severity = Severity.SUGGESTION if edit.minor else Severity.IMPORTANT
    return Finding("policy/judge-edited", severity, f"The change {what}.", fix, path, line, key)


def _invalid(path: str, error: ConfigError) -> Iterator[Finding]:
    for fault in str(error).splitlines():
        place = re.match(rf"{re.escape(path)}(?::(\d+))?: ", fault)  # else it is in an inherited file
        line = int(place[1]) if place and place[1] else None
        message = f"The new config is invalid: {fault[place.end() if place else 0 :]}"
        fix = "Correct it. Once merged, it would stop every later verification."
        yield Finding("policy/invalid-config", Severity.BLOCKING, message, fix, path, line)
