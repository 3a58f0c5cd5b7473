"""A maintenance pass as text, JSON and Markdown."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import Any

from verifybot.core.sections import Block, Bullets, Listing, Section, Subheading, Table
from verifybot.core.text.strings import excerpt, one_line, plural, printable
from verifybot.featuremap.maintenance.result import (
    Correction,
    FailedCheck,
    FeatureCoverage,
    Mismatch,
    Pass,
    StepReport,
)
from verifybot.featuremap.maintenance.stored import EvidenceFile
from verifybot.render import html, sections
from verifybot.render.escape import code, escape, fence, prose

SCHEMA = 1


def headline(report: Pass) -> str:
    covered = (
        f"{sum(one.covered for one in report.features)} of {plural(len(report.features), 'feature')} covered"
    )
    marks = [one.needs_review for edit in report.edits for one in edit.corrections]
    counts = (
        (marks.count(False), "proven correction"),
        (marks.count(True), "expectation to review", "expectations to review"),
        (len(report.regressions), "regression"),
    )
    return f"{report.outcome}: " + ", ".join([*(plural(*count) for count in counts if count[0]), covered])


def as_json(report: Pass, record: str) -> str:
    def feature(one: FeatureCoverage) -> dict[str, Any]:
        drive = one.drive and {
            "command": one.drive.command,
            "exitCode": one.drive.exit_code,
            "durationMs": one.drive.duration_ms,
            "output": one.drive.output,
            "couldFail": one.drive.could_fail,
            "failedCheck": one.drive.failure and _failed_check(one.drive.failure),
        }
        return {**asdict(one), "covered": one.covered, "drive": drive}

    findings = [
        {name: getattr(one, name) for name in ("rule", "path", "line", "message", "fix")}
        for one in report.findings
    ]
    edits = [
        {"path": edit.path, "corrections": [_correction(one) for one in edit.corrections]}
        for edit in report.edits
    ]
    plain = ("regressions", "problems", "unmapped")
    data = {
        "schema": SCHEMA,
        **{name: getattr(report, name) for name in ("outcome", "skill", "commit", "checked", "blockers")},
        "nextStep": report.next_step,
        "features": list(map(feature, report.features)),
        "edits": edits,
        **{name: list(map(asdict, getattr(report, name))) for name in plain},
        "findings": findings,
        "notes": report.notes,
        "evidenceFiles": report.evidence_files,
        "evidenceRecord": record,
        "patch": report.patch,
        "totalDurationMs": report.duration_ms,
    }
    return json.dumps(data, indent=2) + "\n"


def _failed_check(failure: FailedCheck) -> dict[str, str]:
    return {"check": failure.text, "expected": failure.expected, "got": failure.got}


def _correction(one: Correction) -> dict[str, Any]:
    return {
        "cause": one.cause,
        "summary": one.summary,
        "evidence": one.evidence,
        "needsReview": one.needs_review,
    }


def _opening(report: Pass) -> str:
    return f"{report.checked} Next: {report.next_step}" if report.next_step else ""


def as_text(report: Pass) -> str:
    shown = [_coverage(report, f"Feature map {report.skill}"), *_sections(report), *_steps(report)]
    parts = ("\n".join([one_line(section.title), *sections.plain(section)]) for section in shown)
    # The patch keeps its line endings, so that it can be piped to `git apply`.
    patch = "\r\n".join(map(printable, report.patch.split("\r\n")))
    return (
        "\n\n".join(
            filter(None, [one_line(_opening(report)), *parts, patch.removesuffix("\n"), headline(report)])
        )
        + "\n"
    )


def as_markdown(report: Pass) -> str:
    """For the pull request and the check run."""
    lead = f"The feature map {code(report.skill)} at {report.commit[:10]} is **{headline(report)}**."
    shown = [*_sections(report), _coverage(report, "Coverage"), *_steps(report)]
    if report.source_only:
        lead = f"The source agrees with the feature map {code(report.skill)}. {report.checked}"
        shown = [section for section in _sections(report) if section.title != "Blocked by"]
    opening = "" if report.source_only else prose(_opening(report))
    return "\n\n".join(filter(None, [opening, lead, *(sections.headed(section, 3) for section in shown)]))


def as_document(report: Pass, files: Sequence[EvidenceFile]) -> dict[str, Any]:
    """For its page."""
    shown = [*_sections(report), _coverage(report, "Coverage"), *_steps(report)]
    shown += [Section("The corrections as a patch", (Listing(report.patch),))] if report.patch else []
    images = [file for file in files if file.kind.startswith("image/")]
    evidence = tuple(_evidence(report, [file for file in files if file not in images]))
    shown += [Section("Evidence", evidence)] if evidence else []
    next_step = "" if report.source_only else report.next_step
    lead = f"A pass over the feature map `{report.skill}`. {report.checked}"
    return html.plain_document(shown, next_step, lead) | {"images": list(map(asdict, images))}


def _evidence(report: Pass, files: Sequence[EvidenceFile]) -> Iterator[Block]:
    for one in report.features:
        if one.drive and one.drive.output:
            yield from (Subheading(f"What {one.id} printed"), Listing(one.drive.output))
    for file in files:
        yield Subheading(file.name)
        yield Listing(excerpt(file.content, 100, 10_000)) if file.kind == "text" else file.content


def as_issue(skill: str, mismatches: Sequence[Mismatch]) -> str:
    parts = [
        f"The app no longer does what the feature map {code(skill)} says. The map was not edited to fit."
    ]
    for one in mismatches:
        parts.append(f"### {escape(one.subject)}: {one.cause}\n\n{prose(one.message)} {prose(one.fix)}")
        parts += [fence(excerpt(one.output, 15, 1500))] if one.output else []
    return "\n\n".join([*parts, "Each pass updates this issue, and closes it once all of these pass."])


def _coverage(report: Pass, title: str) -> Section:
    rows = tuple((one.id, _source(one), one.live, _own_note(one, report)) for one in report.features)
    return Section(title, (Table(("Feature", "Source", "Live", ""), rows),))


def _steps(report: Pass) -> Iterator[Section]:
    """A feature that is one shell block has nothing to add to its row."""
    told = [
        one for one in report.features if any(step.checked or step.unread or step.label for step in one.steps)
    ]
    blocks = (block for one in told for block in (Subheading(one.id), Bullets(tuple(map(_step, one.steps)))))
    if told:
        yield Section("Steps", tuple(blocks))


def _step(step: StepReport) -> str:
    name = step.label or (f"`{step.commands[0].partition(chr(10))[0]}`" if step.commands else "A step")
    checked = f"Checked {'; '.join(step.checked)}." * bool(step.checked)
    unread = f"Not understood: {' / '.join(step.unread)}" * bool(step.unread)
    status = f"{step.status.replace('-', ' ').capitalize()}." * (
        step.status != "not-understood" or not unread
    )
    return " ".join(filter(None, [f"{name} (line {step.line}):", status, checked, step.note, unread]))


def _sections(report: Pass) -> list[Section]:
    listed = (*report.regressions, *report.problems)
    advice = (f"{one.location}: {one.message} {one.fix}" for one in report.findings)
    parts = {
        "Corrections": _corrections(report),
        "Regressions": _mismatches(report.regressions),
        "For a person": _mismatches(report.problems),
        "Blocked by": _bullets(b for b in report.blockers if not any(one.message in b for one in listed)),
        "Not covered": _bullets(one.id for one in report.features if report.edits and not one.covered),
        "Not in the map": _bullets(f"{s.kind} `{s.name}` ({s.path}:{s.line})" for s in report.unmapped),
        "Notes": _bullets([*advice, *report.notes]),
    }
    return [Section(title, blocks) for title, found in parts.items() if (blocks := tuple(found))]


def _bullets(items: Iterable[str]) -> Iterator[Block]:
    if listed := tuple(items):
        yield Bullets(listed)


def _corrections(report: Pass) -> Iterator[Block]:
    for edit in report.edits:
        for one in edit.corrections:
            eye = " This changes what the map expects: a person must review it." * one.needs_review
            yield f"{edit.path}: {one.summary} ({one.cause}){eye}"
            yield from _bullets(one.evidence)


def _mismatches(mismatches: Sequence[Mismatch]) -> Iterator[Block]:
    for one in mismatches:
        yield Bullets((f"{one.subject} ({one.cause}): {one.message} {one.fix}",))
        if one.output:
            yield Listing(excerpt(one.output, 8, 1500))


def _source(feature: FeatureCoverage) -> str:
    found = sum(bool(one.source) for one in feature.references)
    return "stale" if feature.stale else f"{found} of {plural(len(feature.references), 'name')} found"


def _own_note(feature: FeatureCoverage, report: Pass) -> str:
    """A note that the blockers give in full is not repeated on every row."""
    return "" if any(one.endswith(f". {feature.note}") for one in report.blockers) else feature.note
