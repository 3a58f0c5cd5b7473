"""The JSON report. `schemas/report.schema.json` describes it."""

import json
from typing import Any

from verifybot.core.findings import Evidence, Finding
from verifybot.core.report import GateResult, Report
from verifybot.render import assurance, evidence
from verifybot.render.prompt import prompt_fields

SCHEMA = 1


def render(report: Report) -> str:
    return json.dumps(to_data(report), indent=2) + "\n"


def to_data(report: Report) -> dict[str, Any]:
    change = report.change
    return {
        "schema": SCHEMA,
        "status": report.verdict,
        "needsApproval": report.needs_approval,
        "partial": report.partial,
        **assurance.fields(report),
        "base": change.base,
        "mergeBase": change.merge_base,
        "head": change.head,
        "tree": change.tree,
        "mergedTree": change.merge and change.merge.tree,
        "dirty": change.dirty,
        "behind": change.behind,
        "conflicts": change.conflicts,
        "changedFiles": len(change.files),
        "notes": report.notes,
        "gates": [_gate(gate) | prompt_fields(report, gate) for gate in report.gates],
        "checks": [_check(check) for check in report.checks],
        "totalDurationMs": report.total_duration_ms,
        **evidence.report_data(report),
    }


def _gate(gate: GateResult) -> dict[str, Any]:
    return {
        "name": gate.name,
        "blocking": gate.blocking,
        "status": gate.status,
        "summary": gate.summary,
        "durationMs": gate.duration_ms,
        "unread": [{"path": file.path, "reason": file.reason} for file in gate.unread],
        "notRun": gate.not_run,
        "shown": gate.shown,
        "findings": [_finding(finding) for finding in gate.findings],
        **gate.data,
    }


def _finding(finding: Finding) -> dict[str, Any]:
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "path": finding.path,
        "line": finding.line,
        "message": finding.message,
        "fix": finding.fix,
        "fingerprint": finding.fingerprint,
        "detail": finding.detail,
        "url": finding.url or None,
        "unverified": finding.unverified,
        "approvable": finding.approvable,
        "waived": {"reason": finding.waiver.reason, "by": finding.waiver.by} if finding.waiver else None,
    }


def _check(check: Evidence) -> dict[str, Any]:
    return {
        "name": check.name,
        "command": check.command,
        "role": check.role,
        "tree": check.tree,
        "status": check.status,
        "exitCode": check.exit_code,
        "durationMs": check.duration_ms,
        "timingSource": check.timing_source,
        "reused": check.reused,
        "output": check.output,
    }
