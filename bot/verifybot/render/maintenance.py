"""A maintenance pass as text, JSON and Markdown."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from verifybot.maintenance.result import Coverage, Mismatch, Pass
from verifybot.model.text import last_lines, plural, printable
from verifybot.render.escape import code, escape, fence, prose

SCHEMA = 1


def headline(report: Pass) -> str:
    covered = (
        f"{sum(one.covered for one in report.features)} of {plural(len(report.features), 'feature')} covered"
    )
    corrections = sum(len(edit.corrections) for edit in report.edits)
    counts = ((corrections, "proven correction"), (len(report.regressions), "regression"))
    return f"{report.outcome}: " + ", ".join([*(plural(*count) for count in counts if count[0]), covered])


def as_json(report: Pass) -> str:
    def feature(one: Coverage) -> dict[str, Any]:
        drive = one.drive and {
            "command": one.drive.command,
            "exitCode": one.drive.exit_code,
            "durationMs": one.drive.duration_ms,
            "output": one.drive.output,
        }
        return {**asdict(one), "covered": one.covered, "drive": drive}

    findings = [
        {name: getattr(one, name) for name in ("rule", "path", "line", "message", "fix")}
        for one in report.findings
    ]
    plain = ("edits", "regressions", "problems", "unmapped")
    data = {
        "schema": SCHEMA,
        **{name: getattr(report, name) for name in ("outcome", "skill", "commit", "blockers")},
        "features": list(map(feature, report.features)),
        **{name: list(map(asdict, getattr(report, name))) for name in plain},
        "findings": findings,
        "notes": report.notes,
        "evidenceFiles": report.evidence_files,
        "patch": report.patch,
        "totalDurationMs": report.duration_ms,
    }
    return json.dumps(data, indent=2) + "\n"


def as_text(report: Pass) -> str:
    rows = [("Feature", "Source", "Live", "")]
    rows += [(one.id, _source(one), one.live, _own_note(one, report)) for one in report.features]
    widths = [max(len(row[column]) for row in rows) for column in range(3)]
    table = ["  ".join([*map(str.ljust, row, widths), row[3]]).rstrip() for row in rows]
    corrections = [
        line
        for edit in report.edits
        for one in edit.corrections
        for line in (f"{edit.path}: {one.summary} ({one.cause})", *(f"  {proof}" for proof in one.evidence))
    ]
    sections = {
        f"Feature map {report.skill}": table,
        "Corrections": corrections,
        "Regressions": list(_mismatch_lines(report.regressions)),
        "For a person": list(_mismatch_lines(report.problems)),
        "Blocked by": _other_blockers(report),
        "Not in the map": [f"{one.kind} {one.name} ({one.path}:{one.line})" for one in report.unmapped],
        "Notes": _notes(report),
    }
    parts = [
        "\n".join([title, *(f"  {line}" for line in lines)]) for title, lines in sections.items() if lines
    ]
    # The patch keeps its line endings, so that it can be piped to `git apply`.
    patch = "\r\n".join(map(printable, report.patch.split("\r\n")))
    return (
        "\n\n".join(filter(None, [*map(printable, parts), patch.removesuffix("\n"), headline(report)])) + "\n"
    )


def as_markdown(report: Pass) -> str:
    """For the pull request and the check run."""
    corrections = [
        line
        for edit in report.edits
        for one in edit.corrections
        for line in (
            f"- {code(edit.path.removeprefix(report.skill + '/'))}: {prose(one.summary)} ({one.cause})",
            *(f"  - {prose(proof)}" for proof in one.evidence),
        )
    ]
    table = ["| Feature | Source | Live | |", "|---|---|---|---|"]
    table += [
        f"| {escape(one.id)} | {_source(one)} | {one.live} | {prose(_own_note(one, report), in_table=True)} |"
        for one in report.features
    ]
    sections = {
        "Corrections": corrections,
        "Blocked by": [f"- {prose(blocker)}" for blocker in report.blockers],
        "Not covered": [f"- {escape(one.id)}" for one in report.features if report.edits and not one.covered],
        "Left for a person": [
            f"- {prose(f'{one.feature or one.path}: {one.message} {one.fix}')}"
            for one in (*report.regressions, *report.problems)
            if report.edits
        ],
        "Coverage": table,
        "Not in the map": [
            f"- {one.kind} {code(one.name)} ({code(f'{one.path}:{one.line}')})" for one in report.unmapped
        ],
        "Notes": [f"- {prose(note)}" for note in _notes(report)],
    }
    lead = f"The feature map {code(report.skill)} at {report.commit[:10]} is **{headline(report)}**."
    return "\n\n".join(
        [lead, *(f"### {title}\n\n" + "\n".join(rows) for title, rows in sections.items() if rows)]
    )


def as_issue(skill: str, mismatches: Sequence[Mismatch]) -> str:
    parts = [
        f"The app no longer does what the feature map {code(skill)} says. The map was not edited to fit."
    ]
    for one in mismatches:
        parts.append(
            f"### {escape(one.feature or one.path)}: {one.cause}\n\n{prose(one.message)} {prose(one.fix)}"
        )
        parts += [fence(last_lines(one.output, 15, 1500))] if one.output else []
    return "\n\n".join([*parts, "Each pass updates this issue, and closes it once all of these pass."])


def _source(feature: Coverage) -> str:
    found = sum(bool(one.source) for one in feature.references)
    return "stale" if feature.stale else f"{found} of {plural(len(feature.references), 'name')} found"


def _own_note(feature: Coverage, report: Pass) -> str:
    """A note that the blockers give in full is not repeated on every row."""
    return "" if any(one.endswith(f". {feature.note}") for one in report.blockers) else feature.note


def _other_blockers(report: Pass) -> list[str]:
    listed = (*report.regressions, *report.problems)
    return [blocker for blocker in report.blockers if not any(one.message in blocker for one in listed)]


def _notes(report: Pass) -> list[str]:
    return [*(f"{one.location}: {one.message} {one.fix}" for one in report.findings), *report.notes]


def _mismatch_lines(mismatches: Sequence[Mismatch]) -> Iterator[str]:
    for one in mismatches:
        yield f"{one.feature or one.path or 'The map'} ({one.cause}): {one.message}"
        yield from (f"  | {line}" for line in last_lines(one.output, 8).split("\n") if one.output)
        yield f"  {one.fix}"
